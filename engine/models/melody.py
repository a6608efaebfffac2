"""Draws the course of a sound's pitch from its words, one latent frame after another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.drawing import drawn, remembered_by
from engine.models.guess import Guess, meanings_of
from engine.models.pitch import PITCHES, centre_of

STEP = 20  # pitches each way; all larger moves are scored alike
SPAN, COARSE = 120, 4  # pitches each way from the centre that are scored apart, and in groups of how many
ENDINGS = (2, 6, 18)  # latent frames over which an end is felt coming
LIKELY = 0.6  # the share of a sound's recordings that must have a pitch for its takes to get one
TEMPERATURE = 0.9
UNLIKELY = 6.0  # how far under the best score a pitch is ruled out
LONGEST_REST, EDGE = 7, 3  # latent frames: without a pitch, and at the end that must have one, so that a sound fills its time


class Melody(nn.Module):
    """A next pitch is scored by its distance from the last one and from the sound's centre, so a shape serves any centre."""

    def __init__(self, text_width: int, width: int) -> None:
        super().__init__()
        self.guess = Guess(text_width, width)
        width = width // 2
        self.theme = nn.Sequential(nn.Linear(text_width + 1, width), nn.SiLU(), nn.Linear(width, width))
        self.moves = nn.Embedding(2 * STEP + 1, width)
        self.situation = nn.Linear(3 + len(ENDINGS), width)
        self.memory = nn.GRU(width, width)
        self.scores = nn.Sequential(
            nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, 1 + (2 * STEP + 1) + (2 * SPAN // COARSE + 1))
        )

    def centre_for(self, words: Tensor, draw: np.random.Generator) -> int:
        place = self.guess.place_for(words, LIKELY, draw)
        return 0 if place is None else 1 + int(place * PITCHES)

    def loss(self, words: Sequence[Tensor], courses: Sequence[Tensor]) -> Tensor:
        centres = [centre_of(pitches) for pitches in courses]
        loss = self.guess.loss(words, [(centre - 1) / PITCHES if centre else None for centre in centres])
        pitched = [index for index, centre in enumerate(centres) if centre]
        if not pitched:
            return loss
        device, lengths = words[0].device, [len(courses[index]) for index in pitched]
        themes = self.themes([words[index] for index in pitched], [centres[index] for index in pitched])
        pasts = torch.cat([_pasts(courses[index], centres[index]) for index in pitched]).to(device)
        heard = self.hear(themes.repeat_interleave(torch.tensor(lengths, device=device), 0), pasts)
        answers = torch.cat([courses[index] for index in pitched]).to(device)
        return loss + F.cross_entropy(self.logits(heard, remembered_by(self.memory, heard, lengths), pasts), answers)

    def themes(self, words: Sequence[Tensor], centres: Sequence[int]) -> Tensor:
        meanings = meanings_of(words)
        return self.theme(torch.cat([meanings, 24 * meanings.new_tensor(centres)[:, None] / PITCHES - 10], 1))

    def hear(self, themes: Tensor, pasts: Tensor) -> Tensor:
        centre, held, moved, sounding, left = pasts.unbind(1)
        situation = torch.stack([(held - centre) / 15, moved.clamp(-STEP, STEP) / 4, 3 * sounding], 1)
        endings = (-left[:, None] / pasts.new_tensor(ENDINGS)).exp()
        return themes + self.moves(moved.clamp(-STEP, STEP) + STEP) + self.situation(torch.cat([situation, 3 * endings], 1))

    def logits(self, heard: Tensor, remembered: Tensor, pasts: Tensor) -> Tensor:
        """(frames, 1 + PITCHES)."""
        none, near, around = self.scores(torch.cat([heard, remembered], 1)).tensor_split([1, 2 * STEP + 2], 1)
        from_centre, from_held = torch.arange(1, PITCHES + 1, device=pasts.device) - pasts.T[:2, :, None]
        by_move = near.gather(1, from_held.clamp(-STEP, STEP) + STEP)
        return torch.cat([none, by_move + around.gather(1, (from_centre.clamp(-SPAN, SPAN) + SPAN) // COARSE)], 1)


def _pasts(pitches: Tensor, centre: int) -> Tensor:
    """What each frame goes by: the centre, the last pitch heard, its move, whether it still sounds, and the frames left."""
    places = torch.arange(len(pitches))
    before = torch.cat([torch.tensor([centre]), pitches[:-1]])
    held = before[(places * (before > 0)).cummax(0).values]
    sounding = (before > 0) & (places > 0)
    return torch.stack([torch.full_like(held, centre), held, held.diff(prepend=held[:1]), sounding, places.flip(0)], 1)


class Tune:
    """One sound's pitches. Each is drawn when first asked for, so overlapping segments agree and a long sound starts at once."""

    def __init__(self, melody: Melody, words: Tensor, centre: int, seeds: Sequence[int]) -> None:
        self._melody, self._centre, self._seeds = melody, centre, seeds
        self._theme = melody.themes([words], [centre])
        self._past = (centre, 0, False)
        self._rest = LONGEST_REST - 1
        self._memory: Tensor | None = None
        self._pitches: dict[int, int] = {}

    def at(self, frames: range, end: int, known: Mapping[int, int]) -> list[int]:
        """`end` is the frame after the sound's last. It goes on from any pitches that are `known`, by their frame."""
        draw = np.random.default_rng([*self._seeds, frames.start])
        for frame in frames:
            if frame not in self._pitches:
                left = max(end - 1 - frame, 0)
                logits = self._next_logits(left) / TEMPERATURE
                if self._rest >= LONGEST_REST or 0 < left <= EDGE:
                    logits[0] = -np.inf
                pitch = self._pitches[frame] = known.get(frame, drawn(logits, UNLIKELY, draw))
                held, self._rest = self._past[0], 0 if pitch else self._rest + 1
                self._past = (pitch, pitch - held, True) if pitch else (held, 0, False)
        return [self._pitches[frame] for frame in frames]

    def _next_logits(self, left: int) -> np.ndarray:
        past = torch.tensor([[self._centre, *self._past, left]])
        heard = self._melody.hear(self._theme, past)
        remembered, self._memory = self._melody.memory(heard, self._memory)
        return self._melody.logits(heard, remembered, past)[0].numpy()
