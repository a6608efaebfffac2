"""Variations as short numbered files, which a game can play the moment that something happens."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.audio.edges import ramp
from engine.audio.write import ENCODERS
from engine.delivery.bundle import bundling
from engine.delivery.master import Master
from engine.delivery.options import Delivery
from engine.delivery.sound import credit, tags_for, write_mix
from engine.errors import CuelineError
from engine.scene import quoted

if TYPE_CHECKING:
    from engine.take import Take

QUIET = 10 ** (-60 / 20)  # of the clip's peak
HIGHEST = 10 ** (-1.5 / 20)
FADE_IN, FADE_OUT = 0.001, 0.01  # seconds


def save_one_shots(
    shots: Iterable[tuple[Take, int | None]], path: str | Path, *, format: str = "wav", **fields: Any
) -> list[str]:
    """Each shot is a take with the index of its event, or with None for all of it. `path` is a folder or a .zip."""
    delivery, ending, notes = Delivery(**fields), f".{format}", []
    if ending not in ENCODERS:
        raise CuelineError(f"{quoted(format)} is not a format. Use one of {', '.join(name[1:] for name in ENCODERS)}.")
    with bundling(Path(path)) as bundle:
        for take, index in shots:
            sounds = take.plan.sounds
            if index is not None and index not in range(len(sounds)):
                raise CuelineError(f"There is no event at index {index}: the take has {len(sounds)}.")
            if index is None:
                name, clip, seed = take.plan.scene.caption or sounds[0].text, take.audio, None
            else:
                name, clip, seed = sounds[index].text, take.clip(index), take.sources[index].seed if take.mix == "stems" else None
            if not clip.any():
                notes.append(f"{quoted(name)} is silent with seed {take.seed}, and was left out.")
                continue
            if index is not None and take.mix == "blend" and _is_overlapped(take, index):
                notes.append(f"In a blend, {quoted(name)} comes with the sounds that overlap it. Use stems to get it alone.")
            loop = take.loop and index is None  # trimming would break it
            encoding = delivery.encoding(ENCODERS[ending], take.rate, len(clip))
            master = Master(clip if loop else _trimmed(clip, take.rate), take.rate, encoding, delivery.loudness, loop)
            file = bundle.new(name, ending, numbered=True)
            write_mix(file, master, tags_for(credit(take, seed), encoding, delivery), loop=loop)
            notes += [f"{file.name}: {note}" for note in master.notes]
        if not any(bundle):
            raise CuelineError("There is no sound to save as one-shots.")
    return list(dict.fromkeys(notes))


def _is_overlapped(take: Take, index: int) -> bool:
    sounds = take.plan.sounds
    own = sounds[index]
    return any(other is not own and other.start < own.end and own.start < other.end for other in sounds)


def _trimmed(clip: np.ndarray, rate: int) -> np.ndarray:
    levels = np.abs(clip).max(0)
    heard = levels > levels.max() * QUIET
    # An event's own clip has not been through the mix's limiter.
    clip = clip[:, heard.argmax() : len(heard) - heard[::-1].argmax()] * np.float32(min(HIGHEST / levels.max(), 1))
    rise, fall = (min(round(seconds * rate), clip.shape[1] // 4) for seconds in (FADE_IN, FADE_OUT))
    clip[:, :rise] *= ramp(rise)
    clip[:, clip.shape[1] - fall :] *= ramp(fall)[::-1] ** 2
    return clip
