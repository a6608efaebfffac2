"""The options that say which scene is meant, shared by `plan` and `render`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli.edits import assigned, revised
from engine.errors import CuelineError
from engine.plan import Plan
from engine.planning.llm import LlmPlanner, replay
from engine.planning.planner import make_plan
from engine.planning.text import gives_times, parse_scene
from engine.scene import Scene

if TYPE_CHECKING:
    from engine.formats import Timeline


def add_scene_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT", help="the scene in words; with --timeline, its caption")
    parser.add_argument("--timeline", type=Path, metavar="FILE", help="labels, regions, subtitles, markers, a scene or a project")
    parser.add_argument("--clip", metavar="NAME", help="which clip, in a file of many")
    parser.add_argument("--shift", action="store_true", help="move the timeline's first label to zero")
    parser.add_argument("--duration", type=float, metavar="S", help="default: the last event's end, or 10")
    parser.add_argument(
        "--set", action="append", metavar="N.FIELD=VALUE", help="change event N, as in 2.gain=-6; may be repeated"
    )
    parser.add_argument("--llm", metavar="MODEL", help="send the scene's words to this language model (default: $CUELINE_LLM)")
    parser.add_argument("--llm-url", metavar="URL", help="its OpenAI-compatible server (default: $CUELINE_LLM_URL, or OpenAI)")


def plan_from(args: argparse.Namespace, kept: Timeline | None = None, duration: float | None = None) -> Plan:
    """`kept` is a project's scene, which words revise and a file replaces. `duration` serves if nothing else gives one."""
    llm = LlmPlanner.from_environment(args.llm, args.llm_url)
    if args.llm_url and not llm:
        raise CuelineError("--llm-url needs --llm, with the model's name.")
    plan = _plan_given(args, llm, kept, duration)
    scene = plan.scene
    if kept and kept.saved and args.text is not None and not args.timeline:
        scene = revised(kept.saved, scene)
    if args.set:
        scene = assigned(scene, args.set, may_grow=args.duration is None)
    if scene == plan.scene:
        return plan
    again = _planned(scene, llm, plan.replies)
    return replace(again, notes=tuple(dict.fromkeys([*plan.notes, *again.notes])))


def _plan_given(args: argparse.Namespace, llm: LlmPlanner | None, kept: Timeline | None, duration: float | None) -> Plan:
    if args.timeline:
        from engine.formats import read_timeline  # its libraries would slow the planning of plain text

        return _plan_timeline(read_timeline(args.timeline), args, llm, duration)
    if args.clip or args.shift:
        raise CuelineError("--clip and --shift need --timeline.")
    if args.text is not None:
        duration = duration if args.duration is None else args.duration
        return llm.plan_text(args.text, duration) if llm else make_plan(parse_scene(args.text, duration))
    if kept:
        return _plan_timeline(kept, args, llm, duration)
    raise CuelineError('Describe a scene, as in "an owl hoots from 2 to 5 s", or give --timeline FILE.')


def _plan_timeline(timeline: Timeline, args: argparse.Namespace, llm: LlmPlanner | None, duration: float | None) -> Plan:
    scene = timeline.scene(args.clip, duration if args.duration is None and not timeline.duration else args.duration, args.shift)
    if args.text:
        scene = _with_text(scene, args.text)
    plan = _planned(scene, llm, timeline.replies)
    return replace(plan, notes=(*timeline.notes(args.clip, args.shift), *plan.notes))


def _planned(scene: Scene, llm: LlmPlanner | None, replies: Mapping[str, str]) -> Plan:
    if llm:
        return llm.plan(scene, saved=replies)
    return replay(scene, replies) if replies else make_plan(scene)


def _with_text(scene: Scene, text: str) -> Scene:
    """Words with no times become the caption. Timed ones join the file's events."""
    if not gives_times(text):
        return Scene(**{**dict(scene), "caption": text})
    typed = parse_scene(text, scene.duration)
    return Scene(**{**dict(scene), "caption": typed.caption or scene.caption, "events": [*scene.events, *typed.events]})
