"""The starter's loss: captions, no caption, style and inpainting all in one run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor

from engine.models import mel
from engine.models.dynamics import FAST_BEAT, contour_of
from engine.models.hint_rows import CONTOUR, OVERALL, PITCH, open_rows, rows_of
from engine.models.mel import FRAME_RATE
from engine.models.mel_codec import MelCodec
from engine.models.pitch import pitches_of
from engine.models.precision import computing_in
from engine.models.rhythm import cycles_of
from engine.models.starter_network import StarterNetwork
from engine.models.traits import traits_of
from engine.planning.words import is_one_blow
from engine.training.examples import Example
from engine.training.objective import Target, flow_loss

UNCAPTIONED_SHARE = 0.08
INPAINTED_SHARE = 0.08
UNHINTED_SHARE = 0.15  # a window with several sounds gets no hints
OPEN_TRAIT_SHARE = 0.1
OPEN_PITCH_SHARES = (0.7, 0.05)  # of sounds with no pitch at all, which is how a render treats them, and of the others
OPEN_CONTOUR_SHARE = 0.3  # besides the sounds that a render gives none
GUESSING_WEIGHT = 0.02
NAMING_WEIGHT = 0.02
DESCRIBING_WEIGHT = 0.3
DETAIL_WEIGHT = 0.2
DETAIL_CROP = 16  # latent frames
DETAIL_SHARE = 1 / 6  # of a batch's frames


def losses(
    network: StarterNetwork,
    encode_text: Callable[[Sequence[str]], list[Tensor]],
    batch: list[Example],
    labels: Sequence[str],
    draw: Random,
) -> tuple[Tensor, Tensor]:
    """The flow loss, and the sum of the others: the codec's detail, the guesses at hints, and two that help a short run along."""
    device = network.codec.mean.device
    batch = [Example(example.power, "", rate=example.rate) if draw.random() < UNCAPTIONED_SHARE else example for example in batch]
    power = torch.cat([example.power for example in batch]).to(device)
    with computing_in(torch.float32, device):
        latents = network.codec.compress(power)
    targets = [
        Target(own, len(own) / FRAME_RATE, example.caption, example.style, _kept_frames(len(own), draw).to(device))
        for example, own in zip(batch, latents.split([example.frames for example in batch]), strict=True)
    ]
    with computing_in(torch.float32, torch.device("cpu")):
        measured = [_measured(example) for example in batch]
    hints = torch.cat([_partly_open(rows, example, draw) for rows, example in zip(measured, batch, strict=True)])
    traits = torch.stack([rows[0, OVERALL] for rows in measured])
    flow, states, styles = flow_loss(network, network.adapter, encode_text, targets, draw, hints.to(device))
    with computing_in(torch.float32, device):
        helping = NAMING_WEIGHT * _naming_loss(states, batch, labels)
        helping += DETAIL_WEIGHT * _detail_loss(network, power, latents, draw)
        words, seconds = encode_text([target.caption for target in targets]), [target.seconds for target in targets]
        helping += GUESSING_WEIGHT * network.beat.loss(words, [example.rate for example in batch])
        helping += GUESSING_WEIGHT * network.traits.loss(words, seconds, traits.to(device))
        helping += GUESSING_WEIGHT * network.melody.loss(words, [rows[:, PITCH].long() for rows in measured])
        helping += GUESSING_WEIGHT * network.phrasing.loss(words, measured)
        if styles:
            heard = torch.stack([example.style.piece for example in batch if example.style]).to(device)
            helping += DESCRIBING_WEIGHT * _describing_loss(network.codec, torch.stack(styles).float(), heard)
    return flow, helping


def _measured(example: Example) -> Tensor:
    """All of its hints."""
    cycles = cycles_of(example.power, example.rate)[:: mel.STACK] if example.rate else torch.zeros(example.frames)
    rows = rows_of(example.rate, cycles, traits_of(example.power))
    rows[:, PITCH], rows[:, CONTOUR] = pitches_of(example.power), contour_of(example.power).view(-1, mel.STACK)
    return rows


def _partly_open(hints: Tensor, example: Example, draw: Random) -> Tensor:
    if draw.random() < UNHINTED_SHARE:
        return open_rows(len(hints))
    hints = hints.clone()
    for trait in hints[:, OVERALL].T:
        if draw.random() < OPEN_TRAIT_SHARE:
            trait.fill_(torch.nan)
    if draw.random() < OPEN_PITCH_SHARES[bool(hints[:, PITCH].any())]:
        hints[:, PITCH] = torch.nan
    if draw.random() < OPEN_CONTOUR_SHARE or example.rate >= FAST_BEAT or is_one_blow(example.caption):
        hints[:, CONTOUR] = torch.nan
    return hints


def _detail_loss(network: StarterNetwork, power: Tensor, latents: Tensor, draw: Random) -> Tensor:
    """Gaussian likelihood of the real spectrogram, weighted by the deviation so that easy silence does not rule it."""
    length = min(DETAIL_CROP, len(latents))
    starts = [draw.randint(0, len(latents) - length) for _ in range(math.ceil(DETAIL_SHARE * len(latents) / length))]
    crops = torch.tensor(starts)[:, None] + torch.arange(length)
    expected, roughness = network.detail(network.codec, latents[crops])
    errors = (mel.to_log(power.reshape(len(latents), -1)[crops]) - expected) / network.codec.grain_deviations
    return (((errors / roughness).square() / 2 + roughness.log()) * roughness.detach()).mean()


def _describing_loss(codec: MelCodec, styles: Tensor, heard: Tensor) -> Tensor:
    """Asks a style vector for the mean and spread of its reference's latents, so it is worth reading from the first step."""
    latents = codec.compress(heard).unflatten(0, (len(heard), -1)) / codec.latent_deviations
    description = torch.cat([1.5 * latents.mean(1), 2 * latents.std(1)[:, : codec.channels // 2] - 1.2], 1)
    shared = min(styles.shape[1], description.shape[1])
    return (styles[:, :shared] - description[:, :shared]).square().mean()


def _naming_loss(states: Sequence[Tensor], batch: list[Example], labels: Sequence[str]) -> Tensor:
    """Asks the second block to name each single sound, which teaches it early that many wordings mean one thing."""
    named = [(state.mean(0), labels.index(example.label)) for state, example in zip(states, batch, strict=True) if example.label]
    if not named:
        return states[0].new_zeros(())
    pooled = torch.stack([state for state, _ in named])
    codes = torch.randn(pooled.shape[1], len(labels), generator=torch.Generator().manual_seed(0)).to(pooled.device)
    answers = torch.tensor([answer for _, answer in named], device=pooled.device)
    return torch.nn.functional.cross_entropy(pooled @ codes * 2 / pooled.shape[1] ** 0.5, answers)


def _kept_frames(frames: int, draw: Random) -> Tensor:
    """Usually none. Otherwise all but a hole, which may reach the start or the end."""
    keep = torch.zeros(frames, dtype=torch.bool)
    if draw.random() < INPAINTED_SHARE:
        hole = max(round(frames * draw.uniform(0.4, 0.9)), 1)
        start = draw.choice([0, frames - hole, draw.randint(0, frames - hole), draw.randint(0, frames - hole)])
        keep[:start] = keep[start + hole :] = True
    return keep
