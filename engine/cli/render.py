"""`cueline render`."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from engine.cli.scene_options import add_scene_options, plan_from
from engine.scene import Reference


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("render", help="turn a scene into an audio file")
    add_scene_options(parser)
    parser.add_argument("-o", "--out", type=Path, required=True, help="a .wav, .flac, .mp3 or .opus file")
    parser.add_argument("--seed", type=int, metavar="N", help="default: picked at random, and printed")
    parser.add_argument("--model", metavar="M", help='"starter", a hub name or a folder')
    parser.add_argument("--adapter", type=Path, metavar="FILE", help="one made by train-adapter for this model")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="a recording whose character the sounds take on")
    parser.add_argument("--strength", type=float, default=1.0, help="of the reference, from 0 to 2 (default: 1)")
    parser.add_argument("--spectrogram", type=Path, metavar="PNG", help="also draw the take against its events")
    parser.set_defaults(run=_render)


def _render(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from engine.audio.write import encoder_for

    plan = plan_from(args)
    encoder_for(args.out)
    if args.reference:
        reference = Reference(file=args.reference, strength=args.strength)
        plan = replace(plan, scene=plan.scene.model_copy(update={"reference": reference}))

    from engine.render import Engine

    engine = Engine(args.model or args.page_model, adapter=args.adapter)
    with tqdm(total=1, bar_format="Rendering {percentage:3.0f}% {bar} {remaining} left", leave=False, disable=None) as bar:
        for progress in engine.stream(plan, args.seed):
            bar.update(progress.fraction - bar.n)
    take = progress.take
    take.save(args.out)
    for note in take.notes:
        print(note, file=sys.stderr)
    print(f"{args.out}: {plan.duration:g} s, seed {take.seed}, model {engine.name}. {engine.terms}")
    if args.spectrogram:
        from engine.audio.picture import save_picture

        save_picture(take, args.spectrogram)
