"""What `cueline render` is asked to make, and the project that keeps it."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from engine.cli.edits import event_index, listed
from engine.cli.scene_options import plan_from
from engine.delivery import Delivery, Video
from engine.errors import CuelineError
from engine.files import check_writable
from engine.formats.cells import read_time
from engine.formats.native import timeline_of
from engine.plan import Plan
from engine.project import Project, check_name
from engine.scene import SEEDS, Reference, lane_of, quoted
from engine.take import Mix, Take
from engine.timecode import timecodes_as_seconds

if TYPE_CHECKING:
    from engine.render import Options

MOST_TAKES = 99


class Request:
    def __init__(self, args: argparse.Namespace, project: Project | None, delivery: Delivery, video: Video | None) -> None:
        args = _without_timecodes(args, delivery)
        self._args, self._project = args, project
        if args.takes is not None and not 1 <= args.takes <= MOST_TAKES:
            raise CuelineError(f"--takes is from 1 to {MOST_TAKES}, not {args.takes}.")
        if args.seed is not None and not 0 <= args.seed <= SEEDS.stop - (args.takes or 1):
            raise CuelineError(f"A seed is a whole number from 0 to {SEEDS.stop - (args.takes or 1)}, not {args.seed}.")
        previous = _previous(project, args.previous)
        kept = None
        if project:
            scene = previous.plan.scene if previous and args.previous else project.scene
            kept = timeline_of(scene, previous.plan.replies if previous else {})
        self._plan = _with_options(plan_from(args, kept, video.duration if video else None), args)
        self.event = _event_index(self._plan, args.event)
        self._options: Options = {
            "mix": _mix(args) or (project.mix if project else None),
            "loop": project.loop if project and args.loop is None else args.loop,
            "settings": project.settings if project else None,
            "previous": previous,
            "redo": _stretch(args, self._plan, previous) if args.redo else None,
        }
        if previous and args.previous:  # an earlier take brings back how it was made, too
            self._options |= {"mix": _mix(args), "loop": args.loop, "settings": None}
        # Any other name in a project could be a path or a download, which a file must not choose.
        self._model = args.model or args.page_model or ("starter" if previous and previous.model == "starter" else None)
        for file in self.recordings:
            if not file.is_file():
                raise CuelineError(f"Cannot read the reference {file}: there is no such file.")

    @property
    def recordings(self) -> set[Path]:
        return {owner.reference.file for owner in (self._plan.scene, *self._plan.events) if owner.reference}

    def takes(self) -> Iterator[Take]:
        """Each is in the project before it is given out, so that a failed export loses nothing."""
        for take in [kept] if (kept := self._unchanged()) else self._rendered():
            if self._args.project:
                project = self._project or Project(take.plan.scene)
                if not (project.takes and _are_alike(project.takes[-1], take)):
                    self._project = project.with_take(take)
                    self._project.save(self._args.project)
            yield take

    def _unchanged(self) -> Take | None:
        """The earlier take, if it is all that is asked for. It then needs no model, not even the one that made it."""
        args, options = self._args, self._options
        if not (take := options["previous"]) or args.takes or args.event or args.redo or args.adapter:
            return None
        asked = (
            self._plan.scene,
            self._plan.replies,
            options["mix"],
            options["loop"],
            options["settings"],
            args.seed,
            self._model,
        )
        made = (take.plan.scene, take.plan.replies, take.mix, take.loop, take.settings, take.seed, take.model)
        return take if all(wish in (None, fact) for wish, fact in zip(asked, made, strict=True)) else None

    def _rendered(self) -> Iterator[Take]:
        from engine.render import Engine  # it imports torch

        args, plan, options = self._args, self._plan, self._options
        engine = Engine(self._model, adapter=args.adapter)
        with tqdm(total=1, bar_format="Rendering {percentage:3.0f}% {bar} {remaining} left", leave=False, disable=None) as bar:
            if args.takes:
                for take in engine.variations(plan, args.takes, args.seed, event=self.event, **options):
                    bar.clear()
                    yield take
                    bar.update(1 / args.takes)
                return
            if self.event is not None:
                options["redo"] = self.event
            for progress in engine.stream(plan, args.seed, **options):
                bar.update(progress.fraction - bar.n)
        yield progress.take


def open_project(path: Path | None) -> Project | None:
    if path is None:
        return None
    check_name(path)
    check_writable(path)
    return Project.load(path) if path.exists() else None


def _without_timecodes(args: argparse.Namespace, delivery: Delivery) -> argparse.Namespace:
    def plain(text: str | None) -> str | None:
        return text and timecodes_as_seconds(text, delivery.start_seconds, delivery.fps)

    assignments = [plain(text) if text.partition("=")[0].endswith((".start", ".end")) else text for text in args.set or ()]
    return argparse.Namespace(**vars(args) | {"text": plain(args.text), "redo": plain(args.redo), "set": assignments})


def _previous(project: Project | None, number: int | None) -> Take | None:
    takes = project.takes if project else ()
    if number is None:
        return takes[-1] if takes else None
    if not 1 <= number <= len(takes):
        raise CuelineError(
            f"--previous {number} names no take: {f'the project has {len(takes)}' if takes else 'it needs a --project with one'}."
        )
    return takes[number - 1]


def _with_options(plan: Plan, args: argparse.Namespace) -> Plan:
    changes: dict[str, object] = {
        name: tuple(_lane(plan, words) for words in asked if words.strip())
        for name, asked in (("mute", args.mute), ("solo", args.solo))
        if asked
    }
    if args.reference:
        from engine.style.reference import check_reference  # it imports torch

        changes["reference"] = reference = Reference(file=args.reference, strength=args.strength)
        check_reference(reference)
    return replace(plan, scene=plan.scene.model_copy(update=changes))


def _lane(plan: Plan, words: str) -> str:
    lanes, wanted = {lane_of(sound.text): sound.text for sound in plan.sounds}, lane_of(words)
    found = [lanes[wanted]] if wanted in lanes else [text for lane, text in lanes.items() if wanted in lane]
    if len(found) != 1:
        raise CuelineError(f"{quoted(words)} names no single lane. Choose from {listed(found or list(lanes.values()))}.")
    return found[0]


def _mix(args: argparse.Namespace) -> Mix | None:
    needing = [f"--{name}" for name in ("stems", "mute", "solo") if getattr(args, name)]
    if needing and args.mix == "blend":
        raise CuelineError(f"{needing[0]} needs separate stems, so it cannot go with --mix blend.")
    # In a blend, an event's one-shot would hold whatever overlaps it.
    return args.mix or ("stems" if needing or (args.one_shots and args.event and not args.project) else None)


def _event_index(plan: Plan, number: int | None) -> int | None:
    if number is None:
        return None
    if (event := plan.events[event_index(plan.scene, number)]).locked or event.seed is not None:
        raise CuelineError(f"{quoted(event.text)} {'is locked' if event.locked else 'has a set seed'}, so it cannot be redone.")
    return number - 1


def _stretch(args: argparse.Namespace, plan: Plan, previous: Take | None) -> tuple[float, float]:
    if args.event is not None:
        raise CuelineError("Give --redo or --event, not both.")
    if previous is None:
        raise CuelineError("--redo needs a --project that already has a take.")
    times = [time.strip() for time in args.redo.split("-")]
    if len(times) != 2:
        raise CuelineError(f"--redo takes a start and an end, as in 3-5.5, not {quoted(args.redo)}.")
    start, end = map(read_time, times)
    if not 0 <= start < min(end, plan.duration):
        raise CuelineError(f"Cannot redo from {start:g} s to {end:g} s in a scene of {plan.duration:g} s.")
    return start, end


def _are_alike(kept: Take, take: Take) -> bool:
    """A render that only exports a kept take again adds nothing to the project."""
    same_request = (kept.plan.scene, kept.settings, kept.mix, kept.loop) == (take.plan.scene, take.settings, take.mix, take.loop)
    return same_request and np.array_equal(kept.audio, take.audio)
