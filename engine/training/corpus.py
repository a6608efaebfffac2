"""Recordings as training holds them: spectrograms at the standard level, with their pauses shortened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import tqdm

from engine.audio.read import read_mono
from engine.errors import CuelineError
from engine.models import mel
from engine.style import pieces
from engine.training.manifest import Entry
from engine.training.wordings import is_one_shot


@dataclass(frozen=True)
class Recording:
    label: str
    caption: str
    group: str
    licence: str
    ambience: bool
    power: Tensor  # (frames, bands), in bfloat16 to halve the memory
    onsets: list[int]


def load_recordings(entries: Sequence[Entry]) -> list[Recording]:
    with tqdm(entries, "Reading recordings", unit="file", leave=False, delay=1) as progress:
        return [_load(entry) for entry in progress]


def _load(entry: Entry) -> Recording:
    wave = read_mono(entry.path, mel.RATE)
    if not wave.any():
        raise CuelineError(f"{entry.path} is silent. Take it out of the manifest.")
    power = mel.band_power(torch.from_numpy(wave))
    if entry.ambience:
        power = power[pieces.extent(power, 25, 25)]
    elif is_one_shot(entry.label):
        power = power[pieces.extent(power, 18, 50)]
    else:
        power = power[pieces.without_pauses(power)]
    levelled = (power * pieces.level_gain(power)).bfloat16()
    return Recording(entry.label, entry.caption, entry.group, entry.licence, entry.ambience, levelled, pieces.onsets(power))
