"""A take's lanes as files that sum to its mix."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from engine.audio.write import ENCODERS, encode
from engine.delivery.bundle import bundling
from engine.delivery.markers import add_markers
from engine.delivery.master import Master
from engine.delivery.options import Delivery
from engine.delivery.sound import credit, tags_for, write_mix
from engine.errors import CuelineError
from engine.formats.tables import audacity_labels, reaper_regions
from engine.scene import lane_of, quoted

if TYPE_CHECKING:
    from engine.take import Take

FORMATS = ("wav", "flac")


def save_stems(take: Take, path: Path, delivery: Delivery, format: str = "wav", with_mix: bool = True) -> list[str]:
    if take.mix != "stems":
        raise CuelineError('A blend has no stems. Render the scene with mix="stems".')
    if format not in FORMATS:
        raise CuelineError(f"Stems are {' or '.join(FORMATS)}, so that they sum to the mix, and not {quoted(format)}.")
    ending, stems, events = f".{format}", take.stems, take.plan.events
    encoding = delivery.encoding(ENCODERS[ending], take.rate, len(take.audio))
    tags = tags_for(credit(take), encoding, delivery)
    with bundling(path) as bundle:
        master = Master(take.audio, take.rate, encoding, delivery.loudness, take.loop, stems.values())
        if with_mix:
            write_mix(bundle.new("mix", ending), master, tags, events, take.loop)
        for number, name in enumerate(stems, 1):
            file = bundle.new(name, ending)
            encode(file, master.blocks(stems[name]), encoding, tags, dither_seed=number)  # the same dither would add up
            if format == "wav":
                own = [event for event in events if lane_of(event.text) == lane_of(name)]
                add_markers(file, own, encoding.rate, master.length, take.loop)
        if events:
            bundle.new("labels", ".txt").write_text(audacity_labels(take.plan.scene), encoding="utf-8")
            bundle.new("regions", ".csv").write_text(reaper_regions(take.plan.scene, delivery.start_seconds), encoding="utf-8")
    return master.notes
