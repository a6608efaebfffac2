"""Draws the contour of a sound's loudness from its words and its other hints, 10 ms at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.attention import places_in
from engine.models.beat import HARMONICS, waves_of
from engine.models.drawing import drawn, on_arrays, remembered_by
from engine.models.dynamics import LOUDEST, QUIETEST
from engine.models.guess import meanings_of
from engine.models.hint_rows import BEAT, CONTOUR, OVERALL, PITCH
from engine.models.mel import FRAME_RATE, STACK
from engine.models.pitch import centre_of
from engine.models.traits import LONGEST, TRAITS

RECENT = 8  # spectrogram frames that each next one is told of outright
FINEST, STRETCH, REACH = 0.04, 6.0, 32  # a change is scored in REACH classes each way, fine up to FINEST and then ever coarser
EDGES = (1, 3, 9, 27)  # latent frames over which a start is forgotten, and an end is felt coming
ON_THE_BEAT = 1.0  # guidance, without which a clock would skip ticks and add others
UNLIKELY = 9.0  # how far under the best score a change is ruled out; a strike is rare, so this is far


class Phrasing(nn.Module):
    """Scores each next change of loudness. Its memory steps only once a latent frame, which makes it quicker to train."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        width = width // 2
        self.theme = nn.Sequential(nn.Linear(text_width + 1, 2 * width), nn.SiLU(), nn.Linear(2 * width, width))
        self.setting = nn.Linear(STACK + 2 * HARMONICS + 4 + TRAITS + 2 * len(EDGES), width)
        self.past = nn.Linear(2 * RECENT, width)
        self.memory = nn.GRU(width, width)
        self.scores = nn.Sequential(
            nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 2 * REACH + 1)
        )

    def loss(self, words: Sequence[Tensor], hints: Sequence[Tensor]) -> Tensor:
        """`hints` holds each sound's rows as measured."""
        lengths = torch.tensor([len(rows) for rows in hints])
        owners, ages = torch.repeat_interleave(lengths), places_in(lengths.tolist())
        rows = torch.cat(list(hints))
        has_tune = torch.tensor([centre_of(own[:, PITCH]) > 0 for own in hints])
        rows[~has_tune[owners], PITCH] = torch.nan  # as in a render
        themes = self.themes(words, (lengths / FRAME_RATE).tolist())
        windows = torch.cat([F.pad(own[:, CONTOUR].flatten(), (RECENT, 0)).unfold(0, RECENT + 1, 1) for own in hints])
        heard = self.settings(themes[owners], rows, ages, lengths[owners] - 1 - ages)
        heard = heard + self.past(torch.from_numpy(_cues(windows[:, :-1].numpy())).to(themes)).view_as(heard)
        remembered = remembered_by(self.memory, heard[:, 0], lengths.tolist())
        logits = self.scores(torch.cat([heard, remembered[:, None].expand_as(heard)], 2))
        changes = (STRETCH * ((windows[:, -1] - windows[:, -2]) / FINEST).asinh()).round().clamp(-REACH, REACH)
        return F.cross_entropy(logits.flatten(0, 1), changes.long().to(logits.device) + REACH)

    def themes(self, words: Sequence[Tensor], seconds: Sequence[float]) -> Tensor:
        meanings = meanings_of(words)
        return self.theme(torch.cat([meanings, 4 * meanings.new_tensor(seconds)[:, None].clamp(max=LONGEST).log()], 1))

    def settings(self, themes: Tensor, rows: Tensor, ages: Tensor, left: Tensor) -> Tensor:
        """(latent frames, STACK, width): all that is known ahead."""
        beats, pitches = rows[:, BEAT].nan_to_num(), rows[:, PITCH]
        edges = (-torch.stack([ages, left], 1)[:, :, None].clamp(min=0) / torch.tensor(EDGES)).exp().flatten(1)
        kinds = torch.stack([beats[:, 0] > 0, beats[:, 0].log1p() / 2, pitches == 0, pitches > 0], 1)
        slow = torch.cat([kinds, rows[:, OVERALL], edges], 1)[:, None].expand(-1, STACK, -1)
        given = torch.cat([torch.eye(STACK).expand(len(rows), -1, -1), waves_of(beats), slow], 2)
        return themes[:, None] + self.setting(2 * given.to(themes))


def _cues(recent: np.ndarray) -> np.ndarray:
    """From rows of the latest loudnesses: the last, all of them compressed, and their distances from the last."""
    last = recent[:, -1:]
    return np.concatenate([last, np.arcsinh(np.concatenate([recent, recent[:, :-1] - last], 1) / FINEST) / 2], 1)


class Phrase:
    """One sound's contour. Each frame is drawn when first asked for, as a tune's is."""

    def __init__(self, phrasing: Phrasing, words: Tensor, seconds: float, seeds: Sequence[int]) -> None:
        self._phrasing, self._seeds = phrasing, seeds
        self._theme = phrasing.themes([words], [seconds])
        self._past, self._scores = on_arrays(phrasing.past), on_arrays(*phrasing.scores)
        self._recent = [0.0] * RECENT
        self._memory: Tensor | None = None
        self._contours: dict[int, list[float]] = {}

    def at(self, frames: range, whole: range, rows: Tensor) -> Tensor:
        """(frames, STACK). `whole` is all of the sound's frames, and `rows` holds its other hints."""
        draw, places = np.random.default_rng([*self._seeds, frames.start, 1]), torch.tensor(frames)
        beatless = rows.clone()
        beatless[:, BEAT] = 0
        ages, left = places - whole.start, whole.stop - 1 - places
        settings = torch.stack([self._phrasing.settings(self._theme, given, ages, left) for given in (rows, beatless)], 2)
        for frame, own in zip(frames, settings.numpy(), strict=True):
            if frame not in self._contours:
                self._contours[frame] = self._next_frame(own, draw)
        return torch.tensor([self._contours[frame] for frame in frames])

    def _next_frame(self, settings: np.ndarray, draw: np.random.Generator) -> list[float]:
        """`settings` is (STACK, 2, width): with the sound's beat, and without."""
        for index, setting in enumerate(settings):
            heard = setting + self._past(_cues(np.array([self._recent], np.float32)))
            if not index:
                output, self._memory = self._phrasing.memory(torch.from_numpy(heard[None]), self._memory)
                remembered = output.numpy()[0]
            on_beat, beatless = self._scores(np.concatenate([heard, remembered], 1))
            # Guidance must not revive a change that is ruled out.
            logits = np.where(on_beat < on_beat.max() - UNLIKELY, -np.inf, on_beat + ON_THE_BEAT * (on_beat - beatless))
            change = FINEST * math.sinh((drawn(logits, UNLIKELY, draw) - REACH) / STRETCH)
            self._recent = [*self._recent[1:], min(max(self._recent[-1] + change, QUIETEST), LOUDEST)]
        return self._recent[-STACK:]
