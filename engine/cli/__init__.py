"""The `cueline` command. Heavy imports wait inside the commands, so that help and planning answer at once."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

from engine.cli import plan, render, train
from engine.errors import CuelineError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CuelineError(f"{message}. See {self.prog} --help.")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is ours, and looking for garbage among torch's modules would cost it seconds
        gc.set_threshold(100_000)
        atexit.register(_leave_quickly)
    parser = _Parser(prog="cueline", description="Sound that happens when you say. With no command, opens the page.")
    parser.add_argument("--model", dest="page_model", metavar="M", help="the page's model (default: $CUELINE_MODEL)")
    parser.add_argument("--host", help="the address that the page listens on (default: this machine only)")
    parser.add_argument("--port", type=int, help="the page's port (default: 7860)")
    parser.set_defaults(run=_open_page)
    commands = parser.add_subparsers(title="commands")
    for command in (plan, render, train):
        command.add_command(commands)
    try:
        args = parser.parse_args(arguments)
        args.run(args)
    except CuelineError as error:
        print("cueline:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _leave_quickly() -> None:
    """Skips the last collection, unless torch has loaded Triton, which would print a page about what was left unfreed."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()


def _open_page(args: argparse.Namespace) -> None:
    import webui

    webui.launch(args.page_model, args.host, args.port)
