"""Recordings as training holds them: spectrograms at the standard level, with their pauses shortened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from engine.audio.read import read_mono
from engine.errors import CuelineError
from engine.models import mel, rhythm
from engine.models.traits import tonality
from engine.style import pieces
from engine.training.manifest import Entry
from engine.training.wordings import is_one_shot
from engine.training.workers import made_ahead

SPEEDS = (0.93, 0.965, 1.0, 1.035, 1.07)  # at which each recording is played, so that it is harder to learn by heart
READ_AT = 48_000  # Hz; a slowed recording needs what lay above the starter's highest band
STRIKE = 0.9  # the mean rise of the bands' log magnitudes, about 8 dB


@dataclass(frozen=True)
class Recording:
    label: str
    caption: str
    group: str
    licence: str
    ambience: bool
    speed: float
    power: Tensor  # (frames, bands), in bfloat16 to halve the memory
    onsets: list[int]
    clear_start: bool  # false for a one-shot that is never heard being struck, such as a distant peal
    tonality: float
    rate: float  # of its beat, or 0

    @property
    def source(self) -> tuple[str, str, float]:
        """What recordings in one voice have in common."""
        return self.label, self.group, self.speed


def load_recordings(entries: Sequence[Entry], workers: int = 0) -> list[Recording]:
    loaded = made_ahead(_load, entries, workers)
    with tqdm(loaded, "Reading recordings", len(entries), unit="file", leave=False, delay=1) as progress:
        # What comes from a worker keeps a file open until it is copied.
        return [replace(recording, power=recording.power.clone()) for speeds in progress for recording in speeds]


def _load(entry: Entry) -> list[Recording]:
    wave = read_mono(entry.path, READ_AT)
    if not wave.any():
        raise CuelineError(f"{entry.path} is silent. Take it out of the manifest.")
    return [_played(entry, wave, speed) for speed in SPEEDS]


def _played(entry: Entry, wave: np.ndarray, speed: float) -> Recording:
    power = mel.band_power(torch.from_numpy(soxr.resample(wave, READ_AT * speed, mel.RATE)))
    strikes = None
    if entry.ambience:
        power = power[pieces.extent(power, 25, 25)]
    elif is_one_shot(entry.label):
        strikes = _strikes(power * pieces.level_gain(power))
        extent = pieces.extent(power, 18, 50)
        first = strikes[0] if strikes else extent.start
        power, strikes = power[first : extent.stop], [strike - first for strike in strikes]
    else:
        power = power[pieces.without_pauses(power)]
    power = power * pieces.level_gain(power)
    return Recording(
        entry.label,
        entry.caption,
        entry.group,
        entry.licence,
        entry.ambience,
        speed,
        power.bfloat16(),
        onsets=strikes or pieces.onsets(power),
        clear_start=strikes != [],
        tonality=float(tonality(power)),
        rate=rhythm.rate_of(power),
    )


def _strikes(power: Tensor) -> list[int]:
    """The frame before each loud blow, even one that lands while the last is still ringing."""
    log_mel = mel.to_log(power).T
    before = F.avg_pool1d(F.pad(log_mel, (3, 0), "replicate"), 4, 1)
    after = F.avg_pool1d(F.pad(log_mel, (0, 5), "replicate"), 4, 1)[:, 2:]
    rise = (after - before).clamp(min=0).mean(0)
    rise[-8:] = 0  # a file that is cut off ends in a click
    loud = F.max_pool1d(F.pad(pieces.sounding(power, 8).float(), (0, 11))[None], 12, 1)[0] > 0
    steepest = rise == F.max_pool1d(rise[None], 31, 1, 15)[0]
    strikes = ((rise > STRIKE) & loud & steepest).nonzero()[:, 0].tolist()
    # A file that was cut right at its blow shows no rise, only a loud start and a quiet end.
    if loud[0] and not pieces.sounding(power, 20)[-max(len(power) // 8, 1) :].any():
        return [0, *(strike for strike in strikes if strike > 15)]
    return strikes
