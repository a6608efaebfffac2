"""Preparing a user's recording: 2 s pieces of its sound, without its silences, at the standard level."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.audio.read import read_mono
from engine.errors import CuelineError
from engine.models import mel
from engine.models.model import Model
from engine.scene import Reference
from engine.style import pieces

LONGEST = 600.0  # seconds
SHORTEST = 0.1
SILENT = 10 ** (-80 / 20)
MOST_PIECES = 8
MOST_ENCODED = 3  # by the model's own codec, which may be slow
WEAKEST_PIECE = 10 ** (-12 / 10)  # of the strongest piece's energy


@dataclass(frozen=True, eq=False)
class Voice:
    """A reference as one model hears it: encoded once, and reused."""

    vectors: Tensor  # for the adapter
    latents: Tensor  # of the strongest piece, for reference guidance
    frames: Tensor  # the latents of a few pieces, for matching


def check_reference(reference: Reference) -> None:
    """Raises a `CuelineError` that says why, if the recording cannot be used."""
    _read(reference)


def prepare(reference: Reference) -> list[Tensor]:
    """Waveforms of up to 2 s at the spectrogram's rate, strongest first."""
    wave = _read(reference)
    power = mel.band_power(wave)
    kept = pieces.without_pauses(power)
    starts = {*range(0, len(kept) - pieces.PIECE, pieces.PIECE), max(len(kept) - pieces.PIECE, 0)}
    cuts = [kept[start : start + pieces.PIECE] for start in sorted(starts)]
    energies = torch.stack([pieces.heard_power(power[cut]).mean() for cut in cuts])
    strongest = [
        cuts[i] for i in energies.argsort(descending=True)[:MOST_PIECES] if energies[i] >= energies.max() * WEAKEST_PIECE
    ]
    hops = torch.nn.functional.pad(wave, (0, len(power) * mel.HOP - len(wave))).view(-1, mel.HOP)
    return [hops[cut].flatten() * pieces.level_gain(power[cut]) ** 0.5 for cut in strongest]


def encode_reference(reference: Reference, model: Model) -> Voice:
    waves = prepare(reference)
    vectors = torch.zeros(0)
    if model.adapter:
        spectrograms = torch.stack([pieces.as_piece(mel.band_power(wave)) for wave in waves])
        vectors = model.adapter.encoder(spectrograms.to(model.device)).flatten(0, 1)
    latents = [latents_of(wave, model) for wave in waves[:MOST_ENCODED]]
    return Voice(vectors, latents[0], torch.cat(latents))


def latents_of(piece: Tensor, model: Model) -> Tensor:
    if model.rate == mel.RATE:
        return model.encode(piece)
    from scipy.signal import resample_poly  # slow to import

    return model.encode(torch.from_numpy(resample_poly(piece.numpy(), model.rate, mel.RATE)))


def _read(reference: Reference) -> Tensor:
    name = reference.file.name
    whole = torch.from_numpy(read_mono(reference.file, mel.RATE, LONGEST))
    wave = whole[round(reference.start * mel.RATE) : None if reference.end is None else round(reference.end * mel.RATE)]
    if len(wave) < SHORTEST * mel.RATE:
        raise CuelineError(f"{name} gives only {len(wave) / mel.RATE:.2f} s of sound. A reference needs {SHORTEST:g} s or more.")
    wave = wave - wave.mean()
    peak = wave.abs().max()
    if not peak.isfinite():
        raise CuelineError(f"{name} is damaged: some of its samples are not numbers.")
    if peak < SILENT:
        raise CuelineError(f"{name} is silent{'' if len(wave) == len(whole) else ' in the part chosen'}.")
    return wave / peak
