"""`cueline train` and `cueline train-adapter`."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("train", help="train a starter on a folder of recordings; run it again to resume")
    parser.add_argument("corpus", type=Path, help="a folder with a manifest.csv that has the columns path and label")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="DIR", help="for the model and its checkpoint")
    parser.add_argument("--steps", type=_positive, default=6000, metavar="N", help="the step to stop at (default: 6000)")
    parser.add_argument("--batch", type=_positive, default=3072, metavar="N", help="latent frames in a step (default: 3072)")
    parser.add_argument("--licence", action="append", default=[], metavar="NAME", help='train only on these, such as "CC BY"')
    parser.add_argument("--from", dest="start_from", metavar="M", help='go on from "starter", or from a folder')
    parser.add_argument("--compile", action="store_true", help="about a fifth faster; needs a C++ compiler")
    parser.set_defaults(run=_train)

    parser = commands.add_parser("train-adapter", help="teach a frozen model to follow references")
    parser.add_argument("recordings", type=Path, help="a folder of recordings named after their sounds, or with a manifest.csv")
    parser.add_argument(
        "-o", "--out", type=Path, required=True, metavar="FILE", help="a .safetensors file; continued if it exists"
    )
    parser.add_argument("--model", metavar="M", help='"starter", a hub name or a folder')
    parser.add_argument("--steps", type=_positive, default=2000, metavar="N", help="default: 2000")
    parser.add_argument("--batch", type=_positive, default=16, metavar="N", help="pieces of 2 s in a step (default: 16)")
    parser.set_defaults(run=_train_adapter)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above zero")
    return int(text)


def _train(args: argparse.Namespace) -> None:
    from engine.models.loading import find_model
    from engine.models.precision import best_device
    from engine.training.starter import train

    train(
        args.corpus,
        args.out,
        steps=args.steps,
        batch_frames=args.batch,
        device=best_device(),
        licences=args.licence,
        start_from=find_model(args.start_from) if args.start_from else None,
        compiled=args.compile,
    )
    print(f"Trained. Use it with --model {args.out}")


def _train_adapter(args: argparse.Namespace) -> None:
    from engine.render import Engine
    from engine.training.adapter import train_adapter

    engine = Engine(args.model)
    train_adapter(engine.model, args.recordings, args.out, steps=args.steps, batch=args.batch)
    print(f"Trained for {engine.name}. Use it with --adapter {args.out}")
