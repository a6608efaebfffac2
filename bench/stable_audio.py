"""Cueline with timing control against stock diffusers with none. Run as `python -m bench.stable_audio [SECONDS ...]`.

Both run Stable Audio 3 small at full size with random weights, from text to waveform, at the same steps and latent length.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from bench.random_stable_audio import stock_pipeline, write_checkpoint
from bench.speed import in_fresh_process, peak_memory
from engine import Event, Scene, Settings
from engine.models import int8
from engine.models.precision import best_device, fast_dtype
from engine.models.stable_audio.config import Config, read_config
from engine.render import Engine

CAPTION = "TrackType: SFX, a dog barks, then a door slams while rain falls"
Measured = tuple[float, float]  # the fastest run's seconds, and the process's peak memory in bytes


def five_windows(seconds: float) -> Scene:
    shares = [("rain falls", 0, 1), ("a dog barks", 0.2, 0.4), ("a door slams", 0.6, 0.8)]
    return Scene(events=[Event(text=text, start=start * seconds, end=end * seconds) for text, start, end in shares])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="*", default=[10, 30, 120])
    lengths = parser.parse_args().seconds
    with TemporaryDirectory() as name:
        folder = Path(name)
        in_fresh_process(write_checkpoint, folder)
        dtypes = [torch.float32, torch.bfloat16, *[torch.float16] * (best_device().type != "cpu")]
        dtype = min(dtypes, key=lambda dtype: in_fresh_process(_stock, folder, dtype, 1, 16)[0])
        peak = _peak_flops()
        print(f"{best_device()}, {torch.get_num_threads()} threads; stock is fastest in {dtype}; peak {peak / 1e9:.0f} GFLOPS")
        for seconds in lengths:
            frames, ours, sub_latents = in_fresh_process(_cueline, folder, seconds)
            stock = in_fresh_process(_stock, folder, dtype, seconds, frames)
            share = _flops(read_config(folder), seconds, frames) / ours[0] / peak
            print(
                f"{seconds:g} s, {frames} frames: stock {stock[0]:.1f} s, {stock[1] / 1e9:.2f} GB; "
                f"Cueline {ours[0]:.1f} s, {ours[1] / 1e9:.2f} GB, {stock[0] / ours[0]:.2f} times faster, {share:.0%} of peak; "
                f"sub-latents {sub_latents[0]:.1f} s, {stock[0] / sub_latents[0]:.2f} times",
                flush=True,
            )


def _cueline(folder: Path, seconds: float) -> tuple[int, Measured, Measured]:
    engine, scene = Engine(folder), five_windows(seconds)
    print(f"int8 serves {len(engine.model.quick_velocities(engine.model.steps))} of {engine.model.steps} steps", flush=True)
    engine.render(five_windows(1), 0, settings=Settings(steps=1))
    in_place = _measure(partial(engine.render, scene, 0), seconds)
    sub_latents = _measure(partial(engine.render, scene, 0, settings=Settings(timing="sub-latents")), float("inf"))
    return engine.model.clip_frames(seconds)[0], in_place, sub_latents


def _stock(folder: Path, dtype: torch.dtype, seconds: float, frames: int) -> Measured:
    config, pipeline = read_config(folder), stock_pipeline(folder, dtype, best_device())
    pipeline(CAPTION, duration=1, num_inference_steps=1)
    headroom = (frames - 0.5) * config.hop / config.rate - seconds
    steps = 8 if seconds > 1 else 1  # the shortest clip only chooses the dtype
    return _measure(partial(pipeline, CAPTION, seconds, steps, silence_padding_duration=headroom, output_type="np"), seconds)


def _measure(run: Callable[[], object], seconds: float) -> Measured:
    """Short jobs are run twice."""
    times = []
    for _ in range(2 if seconds <= 10 else 1):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times), peak_memory()


def _peak_flops() -> float:
    """In the fastest format that Cueline may use."""
    device = best_device()
    matrix = torch.ones(2048, 2048, dtype=fast_dtype(device), device=device)
    multiply = int8.Int8Linear(matrix.float(), None, spiky=False) if int8.is_fast(device) else matrix.matmul
    return 2 * 2048**3 / min(_measure(lambda: multiply(matrix)[0, 0].item(), 0)[0] for _ in range(5))


def _flops(config: Config, seconds: float, frames: int) -> float:
    """The matrix products that the job cannot do without: eight passes of the DiT, and decoding the kept frames."""
    dit, coder = config.dit, config.decoder
    rows = frames + dit.memory_tokens
    one_pass = rows * dit.depth * dit.width * (6 * dit.width + 3 * dit.hidden + 2 * rows)
    tokens = seconds * config.rate / config.hop * (coder.stride + 1)
    return 2 * (8 * one_pass + tokens * coder.depth * coder.width * (6 * coder.width + 3 * coder.hidden))


if __name__ == "__main__":
    main()
