"""The files that `cueline render` is asked to write."""

from __future__ import annotations

import argparse
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from engine.audio.write import ENCODERS, encoder_for
from engine.cli.terminal import printable
from engine.delivery import Delivery, Video, read_video, save_one_shots
from engine.delivery.bundle import check_destination, is_zip
from engine.delivery.video import CONTAINERS, RATE, check_video
from engine.errors import CuelineError
from engine.files import check_writable
from engine.project import Project
from engine.take import Take
from engine.timecode import parse_timecode


class Outputs:
    def __init__(self, args: argparse.Namespace, project: Project | None) -> None:
        self._args, self._numbers = args, range(1, args.takes + 1) if args.takes else [None]
        if not (args.out or args.stems or args.one_shots or args.project):
            raise CuelineError("Say where the sound goes, with -o FILE, --stems DIR, --one-shots DIR or --project FILE.")
        self.video = read_video(args.video) if args.video else None
        self.delivery = _delivery(args, self.video, project)
        self._ending = args.out.suffix.lower() if args.out else ".wav"
        if self._ending in CONTAINERS:
            if not args.video:
                raise CuelineError(f"{args.out.name} is a video, so it needs a picture. Give one with --video FILE.")
            check_video(args.video, args.out, self.delivery)
        elif args.out:
            self.delivery.check(encoder_for(args.out))
        if args.spectrogram:
            from engine.audio.picture import FORMATS

            if args.spectrogram.suffix.lower() not in FORMATS:
                raise CuelineError(f"End the name of --spectrogram with one of {', '.join(FORMATS)}.")
        for file in filter(None, (args.out, args.spectrogram)):
            check_writable(file)
        for bundle in filter(None, (args.stems, args.one_shots)):
            check_destination(bundle)
        if args.stems and args.stems == args.one_shots and is_zip(args.stems):
            raise CuelineError("--stems and --one-shots cannot share a .zip file.")

    def spare(self, recordings: Iterable[Path]) -> None:
        """Refuses to write over a file that the scene is made from."""
        args = self._args
        inputs = {file.resolve() for file in (*recordings, args.timeline, args.video) if file}
        for number in self._numbers:
            if args.out and (out := _numbered(args.out, number)).resolve() in inputs:
                raise CuelineError(f"{out} is one of this scene's own sources. Choose another name for -o.")
            if args.stems and _numbered(args.stems, number).resolve() in {
                file.parent for file in inputs if file.suffix.lower() in ENCODERS
            }:
                raise CuelineError(
                    f"{args.stems} holds this scene's recordings, which a stem could replace. Choose another folder."
                )

    def save(self, takes: Iterable[Take], event: int | None) -> None:
        shots = ((take, event) for take in self._saving(takes))  # one take at a time, however many there are
        if self._args.one_shots:
            format = self._ending[1:] if self._ending in ENCODERS else "wav"
            _tell(save_one_shots(shots, self._args.one_shots, format=format, **dict(self.delivery)))
        else:
            deque(shots, maxlen=0)

    def _saving(self, takes: Iterable[Take]) -> Iterator[Take]:
        args, delivery = self._args, dict(self.delivery)
        for take, number in zip(takes, self._numbers, strict=True):
            notes = list(take.notes if number in (None, 1) else ())
            out, stems, picture = (path and _numbered(path, number) for path in (args.out, args.stems, args.spectrogram))
            if out:
                notes += (
                    take.save_video(args.video, out, **delivery) if self._ending in CONTAINERS else take.save(out, **delivery)
                )
            if stems:
                format = "flac" if self._ending == ".flac" else "wav"
                notes += take.save_stems(stems, format=format, with_mix=is_zip(stems), **delivery)
            _tell(dict.fromkeys(notes))
            where = out or stems or args.one_shots or args.project
            print(printable(f"{where}: {take.plan.duration:g} s, seed {take.seed}, model {take.model}. {take.terms}"))
            if picture:
                from engine.audio.picture import save_picture

                save_picture(take, picture)
            yield take


def _delivery(args: argparse.Namespace, video: Video | None, project: Project | None) -> Delivery:
    start, fps = _timecode_of(video, project)
    start, fps, rate = args.start or start, args.fps or fps, args.rate or (RATE if video else None)
    depth = int(args.depth) if args.depth.isdecimal() else args.depth
    return Delivery(depth=depth, rate=rate, loudness=args.loudness, start=start or 0.0, fps=fps)


def _timecode_of(video: Video | None, project: Project | None) -> tuple[str | None, str | None]:
    """The start and frame rate of the picture, or else of the page's ruler when the project was saved."""
    ruler = project.editor.get("timecode") if project else None
    start, fps = (str(ruler.get("start")), ruler.get("fps")) if isinstance(ruler, dict) else (None, None)
    if video:
        start, fps = video.start or start, video.frame_rate
    for known in filter(None, (start, "00:00:00:00")):
        with suppress(CuelineError):  # not every video's rate has timecode, and another program may have written the project
            counting = f"{fps}{'df' if ';' in known else ''}"
            parse_timecode(known, counting)
            return known, counting
    return None, None


def _numbered(path: Path, number: int | None) -> Path:
    if number is None:
        return path
    return path.with_stem(f"{path.stem}-{number:02}") if path.suffix else path / f"{number:02}"


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)
