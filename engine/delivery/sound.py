"""A take as one audio file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from engine.audio.write import Encoding, encode, encoder_for
from engine.delivery.markers import add_markers
from engine.delivery.master import Master
from engine.delivery.options import Delivery
from engine.files import replacing
from engine.scene import Event

if TYPE_CHECKING:
    from engine.take import Take


def save_sound(take: Take, path: Path, delivery: Delivery) -> list[str]:
    encoding = delivery.encoding(encoder_for(path), take.rate, len(take.audio))
    with replacing(path) as draft:
        master = Master(take.audio, take.rate, encoding, delivery.loudness, take.loop)
        write_mix(draft, master, tags_for(credit(take), encoding, delivery), take.plan.events, take.loop)
    return master.notes


def write_mix(path: Path, master: Master, tags: dict[str, str], events: Sequence[Event] = (), loop: bool = False) -> None:
    master.write(path, lambda blocks: encode(path, blocks, master.encoding, tags))
    if master.encoding.encoder == "pcm":
        add_markers(path, events, master.encoding.rate, master.length, loop)


def credit(take: Take, event_seed: int | None = None) -> str:
    seeds = f"seed {take.seed}" + ("" if event_seed is None else f", event seed {event_seed}")
    return f"Made with Cueline: model {take.model}, {seeds}. {take.terms}".strip()


def tags_for(credit: str, encoding: Encoding, delivery: Delivery) -> dict[str, str]:
    tags = {"comment": credit}
    if not encoding.is_lossy:
        tags["time_reference"] = str(round(delivery.start_seconds * encoding.rate))
    if encoding.encoder == "pcm":  # these go in the bext chunk, which is ASCII
        tags |= {"originator": "Cueline", "description": credit.encode("ascii", "replace").decode()}
    return tags
