"""Runs app.py on a machine that has a Space's variables but no GPU. All else is the real `spaces` package."""

from __future__ import annotations

import importlib
import os
import runpy
from unittest.mock import patch

import torch


def _do_without_a_gpu() -> None:
    """The weights go to ZeroGPU's pretended CUDA and are packed, as on a Space. The worker computes with a copy on the CPU."""
    from webui import zerogpu

    class OnTheCpu(zerogpu.ZeroGpuEngine):
        def __init__(self, model: str) -> None:
            self.packed = zerogpu.Engine(model, "cuda")
            super().__init__(model, "cpu")

    patch("webui.zerogpu.ZeroGpuEngine", OnTheCpu).start()
    patch("spaces.zero.torch.init").start()
    patch("spaces.zero.torch.move").start()


if __name__ == "__main__":
    if not torch.version.cuda:  # a CPU build lacks what `spaces` reads of CUDA
        patch("torch.version.cuda", "13.0").start()
        patch("torch._C._cuda_init", create=True).start()
        patch("torch.cuda._is_in_bad_fork", bool).start()  # gives False, and can be pickled
    importlib.import_module("webui")  # before `spaces`, as in app.py
    # On a Space, Gradio opens a port that reloads code for anyone who can reach it. Here no proxy shields that port.
    patch("spaces.reloading.start_reload_server").start()
    if "SPACES_ZERO_GPU" in os.environ:
        _do_without_a_gpu()
    runpy.run_path("app.py", run_name="__main__")
