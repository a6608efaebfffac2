"""`cueline plan`."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from engine.cli.scene_options import add_scene_options, plan_from
from engine.cli.terminal import printable


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("plan", help="show a scene's windows and captions, without making sound")
    add_scene_options(parser)
    parser.add_argument("--json", action="store_true", help="print the duration, events and windows as JSON")
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="also save the scene: .json .txt .csv .tsv .jams .vtt")
    parser.set_defaults(run=_plan)


def _plan(args: argparse.Namespace) -> None:
    plan = plan_from(args)
    if args.out:
        plan.save(args.out)
    for note in plan.notes:
        print(printable(note), file=sys.stderr)
    if args.json:
        print(json.dumps(plan.to_dict(), indent=2))
        return
    for window in plan.windows:
        print(f"{window.start:9.3f} {window.end:9.3f}  {printable(window.caption) or '(quiet)'}")
