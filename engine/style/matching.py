"""Drawing a window's predicted latents towards a recording's. It passes on timbre and texture, and no timing."""

from __future__ import annotations

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

OVERALL = 0.6  # the pull on the mean and spread, as a share of that on single frames
SPREAD_BELOW = 0.62  # the noise level under which a prediction has detail to scale
SPREAD_LIMITS = (0.6, 1.6)  # on one step's scaling
FREE_BELOW = 0.3  # the noise level under which frames are left to the model
NEIGHBOURS, OUTLINE, OUTLINE_WEIGHT = 3, 24, 0.6  # a frame is also known by so many channels of so many frames on each side
SOFTNESS = 0.02  # of the recording's variance
SPARED = 2.0  # times the push of guidance; more than once, since later steps have no guidance and still pull
BALANCING = 5  # Sinkhorn iterations


@dataclass(frozen=True)
class Matching:
    recording: Tensor  # (frames, channels)
    weight: float

    def impose(self, clean: Tensor, push: Tensor, sigma: float) -> Tensor:
        """`push` is what guidance added to `clean`. It is kept out of the pull, so that the words still count."""
        clean = clean - SPARED * push
        clean = clean.lerp(self._with_its_statistics(clean, sigma), OVERALL * self.weight)
        if sigma >= FREE_BELOW:
            clean = clean.lerp(self._attended(clean), self.weight)
        return clean + SPARED * push

    def _with_its_statistics(self, clean: Tensor, sigma: float) -> Tensor:
        detail = clean - clean.mean(0)
        if sigma < SPREAD_BELOW:
            detail *= (self.recording.std(0, correction=0) / (clean.std(0, correction=0) + 1e-3)).clamp(*SPREAD_LIMITS)
        return detail + self.recording.mean(0)

    def _attended(self, clean: Tensor) -> Tensor:
        """For each frame, a mean of the recording's frames that are like it. Balancing keeps a few from serving for all."""
        recording = self.recording
        distances = torch.cdist(_outlined(clean - clean.mean(0)), _outlined(recording - recording.mean(0))).square()
        logits = -distances / (SOFTNESS * recording.var(0, correction=0).sum() + 1e-6)
        for _ in range(BALANCING):
            logits = logits.log_softmax(1).log_softmax(0)
        return logits.softmax(1) @ recording


def _outlined(latents: Tensor) -> Tensor:
    around = F.pad(latents[:, :OUTLINE].T, (NEIGHBOURS, NEIGHBOURS), "replicate").unfold(1, 2 * NEIGHBOURS + 1, 1)
    return torch.cat([latents, OUTLINE_WEIGHT * around.transpose(0, 1).flatten(1)], 1)
