"""`cueline render`. Every option is checked before the model loads, so that a mistake costs no waiting."""

from __future__ import annotations

import argparse
from pathlib import Path

from engine.cli.scene_options import add_scene_options


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("render", help="turn a scene into an audio file")
    add_scene_options(parser)
    parser.set_defaults(run=_render)

    add = parser.add_argument_group("sound").add_argument
    add("--seed", type=int, metavar="N", help="default: picked at random, and printed")
    add("--model", metavar="M", help='"starter", a hub name or a folder')
    add("--adapter", type=Path, metavar="FILE", help="one made by train-adapter for this model")
    add("--reference", type=Path, metavar="FILE", help="a recording whose character the sounds take on")
    add("--strength", type=float, default=1.0, metavar="X", help="of the reference, from 0 to 2 (default: 1)")
    add("--mix", choices=("blend", "stems"), help="all the sounds in one pass (the default), or each as its own clip")
    add("--loop", action=argparse.BooleanOptionalAction, help="make the end run into the start")
    add("--mute", action="append", metavar="TEXT", help="silence the lane with these words; may be repeated")
    add("--solo", action="append", metavar="TEXT", help="silence all other lanes; may be repeated")

    add = parser.add_argument_group("editing").add_argument
    add("--project", type=Path, metavar="FILE", help="a .cueline file to go on from, and to keep the result in")
    add("--previous", type=int, metavar="N", help="go on from the project's take N, counted from 1 (default: its last)")
    add("--redo", metavar="START-END", help="make this stretch of that take anew, as in 3-5.5")
    add("--event", type=int, metavar="N", help="make only event N anew, counted from 1")
    add("--takes", type=int, metavar="N", help="make N variations, as numbered files")

    add = parser.add_argument_group("delivery").add_argument
    add("-o", "--out", type=Path, help="a .wav, .flac, .mp3 or .opus file; with --video also .mp4, .mov, .mkv or .webm")
    add("--stems", type=Path, metavar="DIR", help="a file for each lane, in this folder or .zip")
    add("--one-shots", type=Path, metavar="DIR", help="each take, or its --event, trimmed, in this folder or .zip")
    add("--video", type=Path, metavar="FILE", help="the picture, which gives the default duration, start and frame rate")
    add("--spectrogram", type=Path, metavar="PNG", help="also draw the take against its events")
    add("--depth", choices=("16", "24", "float"), default="24", help="of a lossless file (default: 24)")
    add("--rate", type=int, choices=(44100, 48000), help="default: the model's, or 48000 in a video")
    add("--loudness", type=float, metavar="LUFS", help="such as -23 or -16, with true peaks under -1 dB")
    add("--start", metavar="TIME", help="where a DAW places the file: seconds, or a timecode such as 01:00:00:00")
    add("--fps", metavar="RATE", help="of timecodes, such as 24, 25, 29.97 or 29.97df")


def _render(args: argparse.Namespace) -> None:
    from engine.cli.outputs import Outputs
    from engine.cli.request import Request, open_project

    project = open_project(args.project)
    outputs = Outputs(args, project)
    request = Request(args, project, outputs.delivery, outputs.video)
    outputs.spare(request.recordings)
    outputs.save(request.takes(), request.event)
