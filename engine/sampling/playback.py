"""From a layer's latents to its samples."""

from __future__ import annotations

from collections import deque

import numpy as np
import torch

from engine.audio.edges import edge_gains
from engine.looping import Seam
from engine.models.model import Decoder
from engine.sampling.segments import common
from engine.sampling.track import Run, Track, as_slice

MARGIN = 4  # frames decoded beyond a stretch, since a decoder's own ends are poor


class Playback:
    """Adds the stretch `samples` of a track into `audio`, which begins where the stretch does."""

    def __init__(self, track: Track, audio: np.ndarray, samples: range, seam: Seam | None = None) -> None:
        hop = track.job.model.hop
        self._track, self._audio, self._samples, self._seam = track, audio, samples, seam
        self._frames = range(samples.start // hop - MARGIN, -(-samples.stop // hop) + MARGIN)
        self._waiting = deque(track.runs_in(self._frames))
        self._left, self._written = range(0), 0  # the first waiting run's frames, and its next sample
        self._decode: Decoder
        self._begin()

    def advance(self, final: int) -> int:
        """Decodes up to the frame `final`, and gives the first sample that is not whole."""
        model = self._track.job.model
        while self._waiting and self._left and self._left.start < final:
            block = self._left[: min(final - self._left.start, model.longest_clip)]
            self._left = self._left[len(block) :]
            latents = torch.from_numpy(self._track.latents[as_slice(block)]).to(model.device)
            self._add(self._waiting[0], self._decode(latents, not self._left), block.stop)
            if not self._left:
                self._waiting.popleft()
                self._begin()
        return min(self._written, self._samples.stop) if self._waiting else self._samples.stop

    def _begin(self) -> None:
        if self._waiting:
            model = self._track.job.model
            self._left = common(self._waiting[0].frames, self._frames)
            self._written = self._left.start * model.hop
            self._decode = model.decoder((*self._track.seeds, self._left.start))

    def _add(self, run: Run, sound: np.ndarray, final: int) -> None:
        track, model = self._track, self._track.job.model
        first, self._written = self._written, self._written + sound.shape[1]
        samples = common(range(first, self._written), self._samples)
        if not samples:
            return
        frames = range(max(samples.start // model.hop - 1, run.frames.start), final)
        gains = np.interp(np.arange(samples.start, samples.stop) / model.hop - 0.5, frames, track.gains[as_slice(frames)])
        opening, closing = run.spans[0].window, run.spans[-1].window
        gains *= edge_gains(samples, opening.start, closing.end, round(track.duration * model.rate), model.rate)
        if self._seam:
            gains *= self._seam.gains(samples, opening.sounds, closing.sounds, model.rate)
        at = samples.start - self._samples.start
        self._audio[:, at : at + len(samples)] += sound[:, samples.start - first : samples.stop - first] * gains.astype(
            np.float32
        )
