"""An endless supply of captioned clips: single sounds, mixtures, sequences and silence. No caption holds a time."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from statistics import median

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.mel import FRAME_RATE, STACK
from engine.models.starter_network import LONGEST_CLIP
from engine.planning.words import is_one_blow
from engine.style import pieces
from engine.training import wordings
from engine.training.corpus import SPEEDS, Recording
from engine.training.echo import with_echo, with_reflections
from engine.training.objective import StyleSource

SHORTEST_CLIP = 4  # latent frames
FULL_SHARE = 80 * 100  # spectrogram frames with which a label is drawn as often as any other
TONALITIES = (0.2, 0.4)  # between which a label's share grows
AMBIENCE_GAIN = 10 ** (-6 / 10)  # backgrounds sit under events, alone as in a mixture
REFERENCE_SHARE = 0.15
COLOURS = (1.2, 2.5)  # dB in each term of the random equaliser: without a reference, and with one to tell it
PITCHES = (0.0, 0.06)  # deviation of the log of a change of pitch, likewise
ECHO_SHARE = 0.85
REPEATED_SHARE = 0.4  # of the blows that can be repeated
GAPS = (30, 75)  # spectrogram frames between them
NOISY = 0.15  # the tonality under which a one-shot is a plain burst
JOIN = 12  # spectrogram frames of cross-fade where a recording is extended


@dataclass(frozen=True)
class Example:
    power: Tensor  # (STACK * frames, bands)
    caption: str
    style: StyleSource | None = None
    label: str | None = None  # of a single sound
    rate: float = 0  # of a single sound's beat

    @property
    def frames(self) -> int:
        return len(self.power) // STACK


class Examples:
    def __init__(self, recordings: Sequence[Recording], draw: Random) -> None:
        self._draw = draw
        self._by_label: dict[str, list[Recording]] = defaultdict(list)
        self._by_source: dict[tuple[str, str, float], list[Recording]] = defaultdict(list)
        for recording in recordings:
            self._by_label[recording.label].append(recording)
            self._by_source[recording.source].append(recording)
        self._labels = list(self._by_label)
        self._shares = [_share(same) for same in self._by_label.values()]
        self._background_shares = [
            share * (0.02 if wordings.is_one_shot(label) else 1.0 if same[-1].ambience else 0.25)
            for share, (label, same) in zip(self._shares, self._by_label.items(), strict=True)
        ]

    def batch(self, frames: int) -> list[Example]:
        """Examples whose lengths add up to exactly `frames`."""
        examples = []
        while frames:
            make = self._draw.choices([self._single, self._mixture, self._sequence, self._silence], [90, 7, 2.5, 0.5])[0]
            examples.append(make(min(self._length(), frames)))
            frames -= examples[-1].frames
        return examples

    def _length(self) -> int:
        """Mostly short: what a caption sounds like is learnt clip by clip, and paid for frame by frame."""
        low, high = self._draw.choices([(0.2, 1), (1, 2), (2, 4), (4, 10.5)], [27, 42, 25, 6])[0]
        return min(round(self._draw.uniform(low, high) * FRAME_RATE), LONGEST_CLIP)

    def _single(self, frames: int) -> Example:
        recording = self._pick(self._shares, frames)
        if self._draw.random() < (0.2 if _takes_echo(recording) else 0.6):
            frames = min(frames, max(len(recording.power) // STACK, SHORTEST_CLIP))
        return self._sound(recording, frames, 0, frames)

    def _mixture(self, frames: int) -> Example:
        shares = [self._background_shares, self._shares, self._shares][: 3 if self._draw.random() < 0.08 else 2]
        layers = [self._sound(self._pick(share, frames), frames, 0, frames) for share in shares]
        return self._join(layers, wordings.together([layer.caption for layer in layers], self._draw))

    def _sequence(self, frames: int) -> Example:
        """Sounds and gaps in turn, half of the time over one background."""
        if frames < 2 * FRAME_RATE:
            return self._single(frames)
        cuts = sorted(self._draw.sample(range(12, frames - 11, 12), min(self._draw.randint(1, 3), frames // 25)))
        layers, gap = [], self._draw.random() < 0.5
        for start, end in zip([0, *cuts], [*cuts, frames], strict=True):
            if not gap:
                layers.append(self._sound(self._pick(self._shares, end - start), frames, start, end))
            gap = not gap and self._draw.random() < 0.7
        caption = wordings.in_turn([layer.caption for layer in layers], self._draw)
        if self._draw.random() < 0.5:
            layers.append(self._sound(self._pick(self._background_shares, frames), frames, 0, frames))
            caption = wordings.together([caption, layers[-1].caption], self._draw)
        return self._join(layers, caption)

    def _silence(self, frames: int) -> Example:
        return Example(torch.zeros(STACK * min(frames, 2 * FRAME_RATE), mel.BANDS), wordings.silence(self._draw))

    def _join(self, layers: list[Example], caption: str) -> Example:
        return Example(torch.stack([layer.power for layer in layers]).sum(0), caption, self._draw.choice(layers).style)

    def _pick(self, shares: list[float], frames: int) -> Recording:
        """A label by its share, then one of its recordings, by preference one long enough and with a clear start."""
        same = self._by_label[self._draw.choices(self._labels, shares)[0]]
        weights = [min(len(r.power) / (STACK * frames), 1) ** 2 * (1 if r.clear_start else 0.1) for r in same]
        return self._draw.choices(same, weights)[0]

    def _sound(self, recording: Recording, frames: int, start: int, end: int) -> Example:
        """One sound from `start` to `end` of a clip that is otherwise silent."""
        length = STACK * (end - start)
        offset = self._offset(recording, length)
        styled = self._draw.random() < REFERENCE_SHARE
        voice = self._voice(COLOURS[styled], PITCHES[styled])
        text = wordings.describe(recording.label, recording.caption, self._draw)
        heard, rate = recording.power[offset : offset + length].float(), recording.rate
        repeated = (
            wordings.can_repeat(recording.label, recording.caption)
            and length > max(GAPS)
            and self._draw.random() < REPEATED_SHARE
        )
        if repeated or (_takes_echo(recording) and is_one_blow(text)):
            heard, rate = heard[: next((onset - offset for onset in recording.onsets if onset > offset), length)], 0
        power = voice(self._extend(recording, heard, length))
        if repeated:
            text = wordings.describe_repeated(recording.label, self._draw)
            power, rate = self._repeat(power)
        elif _takes_echo(recording) and self._draw.random() < ECHO_SHARE:
            power = with_echo(power, self._draw)
        power *= min(pieces.level_gain(power), 16) * 10 ** self._draw.uniform(-0.1, 0.1)
        if recording.ambience:
            power *= AMBIENCE_GAIN
        style = None
        if styled:
            piece = pieces.as_piece(voice(self._elsewhere(recording, offset, offset + length)))
            style = StyleSource(text, piece, range(start, end))
        return Example(F.pad(power, (0, 0, STACK * start, STACK * (frames - end))), text, style, recording.label, rate)

    def _repeat(self, blow: Tensor) -> tuple[Tensor, float]:
        """The blow over and over, a little unevenly, and how many times a second."""
        gap, blow = self._draw.uniform(*GAPS), with_reflections(blow, self._draw)
        power, start = torch.zeros_like(blow), 0
        while start < len(power):
            power[start:] += blow[: len(power) - start] * self._draw.uniform(0.5, 1)
            start += round(gap * self._draw.uniform(0.93, 1.07))
        return power, STACK * FRAME_RATE / gap

    def _offset(self, recording: Recording, length: int) -> int:
        """Events start on an onset, so that a window's sound starts with the window. Steady sounds start anywhere."""
        spare = max(len(recording.power) - length, 0)
        steady = len(recording.onsets) == 1 and not wordings.is_one_shot(recording.label)
        if recording.ambience or (steady and self._draw.random() < 0.7):
            return self._draw.randint(0, spare)
        return self._draw.choice([onset for onset in recording.onsets if onset <= spare]) + self._draw.randint(0, 1)

    def _extend(self, recording: Recording, power: Tensor, length: int) -> Tensor:
        """Fills `length` with more of the same source, or with silence after a one-shot."""
        while len(power) < length and not wordings.is_one_shot(recording.label):
            other = self._draw.choice(self._by_source[recording.source])
            more = other.power[self._offset(other, len(other.power) // 2) :].float()
            if recording.ambience and min(len(power), len(more)) > 3 * JOIN:
                power, more = power[:-JOIN], more[JOIN:]  # the edges of a recording may fade
                power[-JOIN:] = power[-JOIN:].lerp(more[:JOIN], torch.linspace(0, 1, JOIN)[:, None])
                more = more[JOIN:]
            else:
                more = F.pad(more, (0, 0, self._draw.randint(1, 12), 0))
            power = torch.cat([power, more])
        return F.pad(power[:length], (0, 0, 0, max(length - len(power), 0)))

    def _elsewhere(self, recording: Recording, start: int, end: int) -> Tensor:
        """Another piece of the same source, so that the adapter learns a voice and not a copy."""
        parts = [recording.power[:start], recording.power[end:]]
        parts = [part for part in parts if len(part) >= 40 and pieces.level_gain(part.float()) < 16]
        parts = parts or [r.power for r in self._by_source[recording.source] if r is not recording]
        part = self._draw.choice(parts or [recording.power])
        offset = self._draw.randint(0, max(len(part) - pieces.PIECE, 0))
        return part[offset : offset + pieces.PIECE].float()

    def _voice(self, colour: float, pitch: float) -> Callable[[Tensor], Tensor]:
        """A random equaliser and change of pitch, shared by a sound and its reference."""
        ramp = torch.linspace(0, math.pi, mel.BANDS)
        decibels = torch.stack([self._draw.gauss(0, colour) * torch.cos(order * ramp) for order in (1, 2, 3)]).sum(0)
        # Whole bands, since interpolating between them would blur the harmonics.
        bands = torch.bucketize(
            mel.centres() * math.exp(self._draw.gauss(0, pitch)), (mel.centres()[1:] + mel.centres()[:-1]) / 2
        )
        return lambda power: power[:, bands] * 10 ** (decibels / 10)


def _takes_echo(recording: Recording) -> bool:
    """A blow is given a room to fill its clip with, so that the length asked for sets how long it rings.

    Bells and glass ring by themselves, and would only be smeared.
    """
    return wordings.is_one_shot(recording.label) and recording.tonality < NOISY


def _share(recordings: Sequence[Recording]) -> float:
    """Thin labels get more than their minutes would earn, but not so much that a lone clip is learnt by heart.

    Tonal ones get more too, since harmonics take far longer to learn than noise.
    """
    lowest, highest = TONALITIES
    tonality = min(max(median(recording.tonality for recording in recordings), lowest), highest)
    return min(sum(len(recording.power) for recording in recordings) / len(SPEEDS), FULL_SHARE) ** 0.8 * tonality
