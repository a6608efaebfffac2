"""Times the whole product as a user meets it: `python -m bench.product [ROW ...] [--ways WAY ...] [--usual-only]`."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.ways import Api, CommandLine, Page, Python, Setting, Size, Way

WAYS: dict[str, type[Way]] = {"python": Python, "command": CommandLine, "page": Page, "api": Api}
ROWS = ("start-up", "planning", "rendering", "restyling", "spectrogram", "import", "export")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.product", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--usual-only", action="store_true", help="leave out the tenfold size")
    parser.add_argument("--model", default="starter", metavar="M")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row is called {min(unknown)}")
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        setting = Setting(args.model, Path(folder), cleanup)
        ways = [WAYS[name](setting) for name in args.ways]
        print(f"{'seconds':28}", *(f"{name:>8}" for name in args.ways))
        for row in sorted(args.rows or ROWS, key=ROWS.index):
            for times in (1,) if args.usual_only or row == "start-up" else (1, 10):
                size = Size(times)
                print(f"{row:13}{size.label(row):15}", *(_cell(way.prepare(row, size)) for way in ways), flush=True)


def _cell(action: Callable[[], object] | None) -> str:
    if action is None:
        return f"{'–':>8}"
    began = time.perf_counter()
    action()
    return f"{time.perf_counter() - began:8.2f}"


if __name__ == "__main__":
    main()
