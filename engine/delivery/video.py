"""Reading a video's length and timecode, and giving it a new sound while its picture is copied untouched."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np

from engine.audio.read import open_media
from engine.delivery.master import Master
from engine.delivery.options import Delivery
from engine.delivery.sound import credit
from engine.errors import CuelineError
from engine.files import replacing, writing
from engine.timecode import parse_timecode

if TYPE_CHECKING:
    from engine.take import Take

# File ending: (container, its sound's encoder)
CONTAINERS = {
    ".mp4": ("mp4", "aac"),
    ".m4v": ("mp4", "aac"),
    ".mov": ("mov", "pcm"),
    ".mkv": ("matroska", "flac"),
    ".webm": ("webm", "libopus"),
}
READABLE = "mov,matroska,avi,mxf,mpegts,mpeg,ogg,flv,asf"  # FFmpeg would also take a still, a text file or a playlist for video
RATE = 48_000  # what goes with picture, unless another is asked for


@dataclass(frozen=True)
class Video:
    duration: float  # seconds, from its first frame
    frame_rate: Fraction
    start: str | None  # the timecode of its first frame
    has_sound: bool
    codec: str  # the picture's
    offset: float = 0.0  # seconds on the file's own clock at its first frame


def read_video(path: str | Path) -> Video:
    """Every packet is read, but none decoded: a header may give no length, or the sound's, or that of a file since cut short."""
    path = Path(path)
    with _opened(path) as (container, picture):
        stated, tick = picture.guessed_rate or picture.average_rate, picture.time_base
        if not stated or not tick:
            raise CuelineError(f"{path.name} has no frame rate.")
        rate = Fraction(stated.numerator, stated.denominator)
        end = max((_end_of(packet, 1 / rate / tick) for packet in container.demux(picture) if packet.size), default=0)
        offset = (picture.start_time or 0) * tick
        duration, promised = end * tick - offset, (picture.duration or 0) * tick
        if duration <= 0 or duration < promised - max(promised / 20, 3 / rate):
            raise CuelineError(
                f"{path.name} is truncated: it breaks off after {max(float(duration), 0):.1f} s. Copy or export it again."
            )
        if abs((frames := round(duration * rate)) - duration * rate) < 0.1:  # Matroska rounds times to the millisecond
            duration = frames / rate
        start = _timecode(container, rate)
        return Video(
            float(duration), rate, start, bool(container.streams.audio), picture.cctx.codec.canonical_name, float(offset)
        )


def check_video(video: Path, out: Path, delivery: Delivery) -> None:
    """Raises a `CuelineError` if `save_video` could not write `out`."""
    if out.suffix.lower() not in CONTAINERS:
        raise CuelineError(f"Cannot tell a video format from the name {out.name}. End it with one of {', '.join(CONTAINERS)}.")
    format, encoder = CONTAINERS[out.suffix.lower()]
    delivery.check(encoder)
    with _opened(video) as (_, picture):
        if out.exists() and out.samefile(video):
            raise CuelineError(f"{out.name} is the video itself, whose own sound would be lost. Choose another name.")
        try:
            with av.open(BytesIO(), "w", format) as trial:
                _copy_stream(picture, trial)
                trial.start_encoding()
        except (ValueError, av.FFmpegError):
            codec = picture.cctx.codec.canonical_name
            raise CuelineError(
                f"A {out.suffix} file cannot hold the {codec} picture of {video.name}. Try .mov or .mkv."
            ) from None


def save_video(take: Take, video: Path, out: Path, delivery: Delivery) -> list[str]:
    check_video(video, out, delivery)
    facts, (format, encoder) = read_video(video), CONTAINERS[out.suffix.lower()]
    encoding = delivery.encoding(encoder, RATE, len(take.audio))
    options = {"movflags": "+faststart"} if format in ("mp4", "mov") else {}

    def mux(blocks: Iterator[np.ndarray]) -> None:
        with _opened(video) as (source, picture), writing(out):
            try:
                with av.open(f"file:{draft}", "w", format, container_options=options) as container:
                    tags = {name.lower(): value for name, value in source.metadata.items()}
                    container.metadata.update(tags, comment=f"{tags.get('comment', '')} {credit(take)}".strip())
                    copy = _copy_stream(picture, container)
                    if facts.start:
                        copy.metadata["timecode"] = facts.start
                    sound = encoding.packets(encoding.add_stream(container), blocks)
                    container.start_encoding()
                    for packet in heapq.merge(_from_zero(source, picture, copy), sound, key=_due):
                        container.mux(packet)
            except av.ArgumentError:
                raise CuelineError(
                    f"The frames of {video.name} cannot be copied: their times are missing or out of order."
                ) from None

    with replacing(out) as draft:
        master = Master(take.audio, take.rate, encoding, delivery.loudness, take.loop)
        master.write(draft, mux)
    if (over := take.plan.duration - facts.duration) > 1 / facts.frame_rate:
        return [*master.notes, f"The sound runs {over:.2f} s past the end of the picture."]
    return master.notes


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    try:
        with open_media(path, READABLE) as container:
            pictures = [
                stream for stream in container.streams.video if not stream.disposition & av.stream.Disposition.attached_pic
            ]
            if not pictures or not pictures[0].cctx:
                raise CuelineError(f"{path.name} has no picture in it.")
            yield container, pictures[0]
    except (av.FFmpegError, EOFError, OSError) as error:
        raise CuelineError(f"{path.name} is not a video, or is truncated or damaged.") from error


def _copy_stream(picture: av.VideoStream, container: av.container.OutputContainer) -> av.VideoStream:
    copy = container.add_stream_from_template(picture, opaque=True)
    if container.format.name in ("mp4", "mov") and picture.cctx.name == "hevc" and picture.cctx.codec_tag == "hvc1":
        copy.cctx.codec_tag = "hvc1"  # FFmpeg's own choice, hev1, does not play in QuickTime
    return copy


def _from_zero(source: av.container.InputContainer, picture: av.VideoStream, copy: av.VideoStream) -> Iterator[av.Packet]:
    """The picture's packets, with its first frame where the sound starts."""
    offset = picture.start_time or 0
    for packet in source.demux(picture):
        if packet.size:
            packet.pts, packet.dts = (None if time is None else time - offset for time in (packet.pts, packet.dts))
            packet.stream = copy
            yield packet


def _due(packet: av.Packet) -> float:
    return float((packet.dts or packet.pts or 0) * (packet.time_base or 0))


def _end_of(packet: av.Packet, frame: Fraction) -> Fraction | int:
    return 0 if packet.is_discard else (packet.pts or packet.dts or 0) + (packet.duration or frame)


def _timecode(container: av.container.InputContainer, rate: Fraction) -> str | None:
    for tags in (*(stream.metadata for stream in container.streams), container.metadata):
        if text := tags.get("timecode") or tags.get("TIMECODE"):
            with suppress(CuelineError):  # a tag is free text
                parse_timecode(text, rate)
                return text.strip()
    return None
