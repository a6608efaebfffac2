"""Holding the starter's guided predictions to what real sound does.

Guidance magnifies how a sound differs from the average one. Left alone, it makes a dark sound lose its highs altogether,
and a knock or a shot its tail, and it buries footsteps in the rumble that many of their recordings have.
"""

from __future__ import annotations

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models import mel
from engine.models.hint_rows import OVERALL
from engine.models.mel_codec import MelCodec
from engine.models.smoothing import running_mean
from engine.models.traits import HIGHS, lack_of_highs

GENTLE = 0.2  # the share of the push that acts on level, which is the first channel, and on all else in the first steps
OUTLINED_ABOVE = 0.9  # the noise level above which only a sound's broad shape is decided
QUIET = 2.0  # the fall in log magnitude, about 17 dB, at which half of a downward push is held back
LOUDEST = 0.02  # the share of a spectrogram that stands above the level which that fall is measured from
BROAD = 8  # bands each way; a narrower push shapes harmonics, and is let through
RUMBLE = 6  # bands, up to about 200 Hz, over which a steady upward push is let through more and more
LOUDEST_BAND = 10 ** (-18 / 10)  # mean square; a real sound at the standard level seldom has more in one band
QUIETEST = -6.0  # a hair under the log magnitude of silence
SHELF = 6000  # Hz from which the highs are turned up or down
MOST_SHELVING = 3.0  # log power in one step, about 13 dB
BLOW = 24  # spectrogram frames that a blow takes, and over which a decay's level is judged
RIPPLE = 0.1  # log magnitude by which a decay may climb back, about 1 dB
LEAST_FALL = 1.6  # of a decay over its window, likewise: about 14 dB


def tempered(codec: MelCodec, clean: Tensor, push: Tensor, sigma: float) -> Tensor:
    """`push` is what guidance would add to one window's predicted latents."""
    push = torch.cat([GENTLE * push[:, :1], push[:, 1:]], 1) * (GENTLE if sigma > OUTLINED_ABOVE else 1)
    outline = codec.outline(clean)
    loud = outline.flatten().topk(round(LOUDEST * outline.numel()), sorted=False).values.min()
    is_quiet = (loud - _broadly(outline) - QUIET).sigmoid()
    change = codec.outline(clean + push) - outline
    is_rumble = (1 - torch.arange(mel.BANDS) / RUMBLE).clamp(min=0).repeat(mel.STACK).to(outline)
    return push - codec.project(is_quiet * _broadly(change).clamp(max=0) + is_rumble * change.mean(0).clamp(min=0))


def bounded(codec: MelCodec, latents: Tensor) -> Tensor:
    """Guidance overshoots, and on a log scale a small overshoot is a spike that drowns the rest of the sound."""
    outline = codec.outline(latents)
    return latents + codec.project(outline.minimum(_ceiling().to(outline)).clamp(min=QUIETEST) - outline)


def as_bright_as(codec: MelCodec, latents: Tensor, hints: Tensor) -> Tensor:
    """Turns the highs up or down to the share that was drawn, which the DiT follows only loosely."""
    power = mel.from_log(codec.outline(latents)).reshape(-1, mel.BANDS)
    shelf = ((mel.centres() * mel.RATE / mel.FFT / SHELF).log() / math.log(HIGHS / SHELF)).clamp(0, 1).to(power)
    gain = lack_of_highs(power, hints[0, OVERALL]).nan_to_num().clamp(-MOST_SHELVING, MOST_SHELVING)
    change = mel.to_log(power * (gain * shelf).exp()) - mel.to_log(power)
    return latents + codec.project(change.reshape(-1, mel.STACKED))


def dying_away(codec: MelCodec, latents: Tensor) -> Tensor:
    """Turns down whatever fails to fall after the first blow."""
    level = codec.outline(latents).reshape(-1, mel.BANDS).mean(1)
    if len(level) <= BLOW:
        return latents
    level = level + torch.linspace(0, LEAST_FALL, len(level)).to(level)
    lowest_so_far = level.unfold(0, BLOW, 1).mean(1).cummin(0).values[:-1]
    excess = F.pad((level[BLOW:] - lowest_so_far - RIPPLE).clamp(min=0), (BLOW, 0))
    return latents - codec.project(excess.repeat_interleave(mel.BANDS).reshape(-1, mel.STACKED))


@cache
def _ceiling() -> Tensor:
    return mel.to_log(LOUDEST_BAND / mel.frame_power(torch.eye(mel.BANDS))).repeat(mel.STACK)


def _broadly(stacked: Tensor) -> Tensor:
    return (stacked.unflatten(1, (mel.STACK, mel.BANDS)) @ _broadening().to(stacked)).flatten(1)


@cache
def _broadening() -> Tensor:
    """As a matrix, the running mean takes a quarter of the time."""
    return running_mean(torch.eye(mel.BANDS), BROAD)
