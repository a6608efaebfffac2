"""Takes against real recordings: in what the judge cannot hear, and in being varied and new."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from random import Random
from statistics import mean, median
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F
from scipy.signal import resample_poly, welch

from bench.listening import SCENE_SEED, SHARED, alone, judge, single_takes
from engine import Settings
from engine.audio.read import read_mono
from engine.models import mel
from engine.style import pieces
from engine.training.manifest import read_manifest

if TYPE_CHECKING:
    from engine.render import Engine

STRUCK = ("door knock", "gunshot", "bell")
STRIKES = 60  # takes of each; the median of six swings twofold with the seeds
LOOKS = 200  # a second, in an envelope

ByLabel = Mapping[str, Sequence[np.ndarray]]


def realism(engine: Engine, settings: Settings) -> dict[str, float]:
    made = defaultdict(list)
    for label, audio in single_takes(engine, settings):
        made[label].append(_as_corpus(audio, engine.rate))
    test, train = _recordings(for_training=False), _recordings(for_training=True)
    drawn = {label: Random(SCENE_SEED).sample(clips, len(made[label])) for label, clips in train.items()}
    heard_made, heard_test, heard_drawn = (
        {label: [judge().embed(wave, mel.RATE) for wave in waves] for label, waves in clips.items()}
        for clips in (made, test, drawn)
    )
    highs = [_median(_high_share, made[label]) - _median(_high_share, test[label]) for label in made]
    figures = {
        "labels whose share above 8 kHz is within 6 dB, %": 100 * mean(abs(difference) <= 6 for difference in highs),
        "the same for real training clips, %": 100
        * mean(abs(_median(_high_share, drawn[label]) - _median(_high_share, test[label])) <= 6 for label in made),
        "median difference in that share, dB": median(highs),
    }
    for label in STRUCK:
        takes = (engine.render(alone(label), SCENE_SEED + take, settings=settings) for take in range(STRIKES))
        times = _median_attack_and_decay(_as_corpus(take.audio, take.rate) for take in takes)
        for split, clips in (("test", test), ("training", train)):
            attack, decay = times / _median_attack_and_decay(clips[label])
            figures |= {
                f"{label}: attack, times the {split} split's": attack,
                f"{label}: decay, times the {split} split's": decay,
            }
    ours, theirs = (judge().frechet(_rows(clips), _rows(heard_test)) for clips in (heard_made, heard_drawn))
    return figures | {
        "Fréchet distance, times that of real training clips": ours / theirs,
        "likeness of two seeds": _likeness(heard_made),
        "likeness of two real recordings": _likeness(heard_drawn),
        "takes nearer to a training clip than 1% of test clips are, %": _replayed(made, test, train),
    }


def _as_corpus(audio: np.ndarray, rate: int) -> np.ndarray:
    return resample_poly(audio.mean(0), mel.RATE, rate)


def _recordings(for_training: bool) -> dict[str, list[np.ndarray]]:
    clips: dict[str, list[np.ndarray]] = {label: [] for label in judge().captions()}
    for entry in read_manifest(SHARED / "corpus"):
        if entry.for_training == for_training and entry.label in clips:
            clips[entry.label].append(read_mono(entry.path, mel.RATE))
    return clips


def _median(measure: Callable[[np.ndarray], float], waves: Iterable[np.ndarray]) -> float:
    return median(map(measure, waves))


def _high_share(wave: np.ndarray) -> float:
    frequencies, power = welch(wave, mel.RATE, nperseg=1024)
    return float(10 * np.log10(power[frequencies >= 8000].sum() / power.sum() + 1e-12))


def _median_attack_and_decay(waves: Iterable[np.ndarray]) -> np.ndarray:
    return np.median([_attack_and_decay(wave) for wave in waves], 0)


def _attack_and_decay(wave: np.ndarray) -> tuple[float, float]:
    """Seconds from 20 dB under the loudest moment up to it, and from it down as far."""
    hop = mel.RATE // LOOKS
    envelope = np.pad(wave[: len(wave) // hop * hop].reshape(-1, hop).std(1), 1)
    peak, quiet = envelope.argmax(), np.flatnonzero(envelope < envelope.max() / 10)
    return (peak - quiet[quiet < peak][-1]) / LOOKS, (quiet[quiet > peak][0] - peak) / LOOKS


def _rows(embeddings: ByLabel) -> np.ndarray:
    return np.concatenate([np.stack(rows) for rows in embeddings.values()])


def _likeness(embeddings: ByLabel) -> float:
    return mean(judge().similarity(a, b) for rows in embeddings.values() for a, b in combinations(rows, 2))


def _replayed(made: ByLabel, test: ByLabel, train: ByLabel) -> float:
    """By the distance from a clip's first second of sound to the nearest second of any training clip of its label."""
    distances: dict[bool, list[float]] = {True: [], False: []}
    for label, clips in train.items():
        known = torch.cat([_seconds(wave) for wave in clips])
        for is_made, waves in ((True, made[label]), (False, test[label])):
            distances[is_made] += torch.cdist(torch.stack([_seconds(wave)[0] for wave in waves]), known).amin(1).tolist()
    return float(100 * np.mean(np.array(distances[True]) < np.percentile(distances[False], 1)))


def _seconds(wave: np.ndarray) -> torch.Tensor:
    """Every second of its log-mel spectrogram, 40 ms apart, at the standard level and with pauses shortened."""
    power = mel.band_power(torch.from_numpy(wave).float())
    power = power[pieces.without_pauses(power)]
    power = F.pad(power * pieces.level_gain(power), (0, 0, 0, max(100 - len(power), 0)))
    return F.avg_pool2d(mel.to_log(power)[None], (4, 2))[0].unfold(0, 25, 1).flatten(1)
