"""The options that say which scene is meant, shared by `plan` and `render`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from engine.errors import CuelineError
from engine.plan import Plan
from engine.planning.llm import LlmPlanner, replay
from engine.planning.planner import make_plan
from engine.planning.text import gives_times, parse_scene
from engine.scene import Scene


def add_scene_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT", help="the scene in words; with --timeline, its caption")
    parser.add_argument("--timeline", type=Path, metavar="FILE", help="labels, regions, subtitles, markers or a saved scene")
    parser.add_argument("--clip", metavar="NAME", help="which clip, in a file of many")
    parser.add_argument("--shift", action="store_true", help="move the timeline's first label to zero")
    parser.add_argument("--duration", type=float, metavar="S", help="default: the last event's end, or 10")
    parser.add_argument("--llm", metavar="MODEL", help="send the scene's words to this language model (default: $CUELINE_LLM)")
    parser.add_argument("--llm-url", metavar="URL", help="its OpenAI-compatible server (default: $CUELINE_LLM_URL, or OpenAI)")


def plan_from(args: argparse.Namespace) -> Plan:
    llm = LlmPlanner.from_environment(args.llm, args.llm_url)
    if args.llm_url and not llm:
        raise CuelineError("--llm-url needs --llm, with the model's name.")
    if args.timeline:
        return _plan_timeline(args, llm)
    if args.clip or args.shift:
        raise CuelineError("--clip and --shift need --timeline.")
    if args.text is None:
        raise CuelineError('Describe a scene, as in "an owl hoots from 2 to 5 s", or give --timeline FILE.')
    return llm.plan_text(args.text, args.duration) if llm else make_plan(parse_scene(args.text, args.duration))


def _plan_timeline(args: argparse.Namespace, llm: LlmPlanner | None) -> Plan:
    from engine.formats import read_timeline  # its libraries would slow the planning of plain text

    timeline = read_timeline(args.timeline)
    scene = timeline.scene(args.clip, args.duration, args.shift)
    if args.text:
        scene = _with_text(scene, args.text)
    if llm:
        plan = llm.plan(scene, saved=timeline.replies)
    else:
        plan = replay(scene, timeline.replies) if timeline.replies else make_plan(scene)
    return replace(plan, notes=(*timeline.notes(args.clip, args.shift), *plan.notes))


def _with_text(scene: Scene, text: str) -> Scene:
    """Words with no times become the caption. Timed ones join the file's events."""
    if not gives_times(text):
        return Scene(**{**dict(scene), "caption": text})
    typed = parse_scene(text, scene.duration)
    return Scene(**{**dict(scene), "caption": typed.caption or scene.caption, "events": [*scene.events, *typed.events]})
