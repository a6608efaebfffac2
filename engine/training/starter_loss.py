"""The starter's loss: captions, no caption, style and inpainting all in one run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from engine.models import mel
from engine.models.hint_rows import OVERALL, PITCH
from engine.models.mel_codec import MelCodec
from engine.models.precision import computing_in
from engine.models.starter_network import StarterNetwork
from engine.training.batches import Batch
from engine.training.objective import EncodeText, flow_loss

GUESSING_WEIGHT = 0.02
MOST_GUESSED = 192  # examples of a batch; the networks that draw hints are small, and take them one by one
NAMING_WEIGHT = 0.02
DESCRIBING_WEIGHT = 0.3
DETAIL_WEIGHT = 0.2
DETAIL_CROP = 16  # latent frames
DETAIL_SHARE = 1 / 6  # of a batch's frames


def losses(
    network: StarterNetwork, encode_text: EncodeText, batch: Batch, labels: Sequence[str], draw: Random, guessing: bool
) -> tuple[Tensor, Tensor]:
    """The flow loss, and the sum of the others: the codec's detail, the guesses at hints, and two that help a short run along."""
    device = network.codec.mean.device
    power = batch.power.to(device).float()
    with computing_in(torch.float32, device):
        latents = network.codec.compress(power)
    flow, states, styles = flow_loss(network, network.adapter, encode_text, latents, batch.clips, draw, batch.hints.to(device))
    with computing_in(torch.float32, device):
        helping = NAMING_WEIGHT * _naming_loss(states, batch.labels, labels)
        helping += DETAIL_WEIGHT * _detail_loss(network, power, latents, draw)
        if guessing:
            helping += GUESSING_WEIGHT * _guessing_loss(network, encode_text, batch)
        if batch.clips.styles:
            helping += DESCRIBING_WEIGHT * _describing_loss(network.codec, styles, batch.clips.styles.pieces.to(device))
    return flow, helping


def _guessing_loss(network: StarterNetwork, encode_text: EncodeText, batch: Batch) -> Tensor:
    some = slice(MOST_GUESSED)
    words, measured = encode_text(batch.clips.captions[some]), batch.measured.split(batch.clips.lengths)[some]
    traits = torch.stack([rows[0, OVERALL] for rows in measured]).to(words[0].device)
    return (
        network.beat.loss(words, batch.rates[some])
        + network.traits.loss(words, batch.clips.seconds[some], traits)
        + network.melody.loss(words, [rows[:, PITCH].long() for rows in measured])
        + network.phrasing.loss(words, measured)
    )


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


def _naming_loss(states: Tensor, own_labels: Sequence[str | None], labels: Sequence[str]) -> Tensor:
    """Asks the second block to name each single sound, which teaches it early that many wordings mean one thing."""
    named = {index: labels.index(label) for index, label in enumerate(own_labels) if label}
    if not named:
        return states.new_zeros(())
    codes = torch.randn(states.shape[1], len(labels), generator=torch.Generator().manual_seed(0)).to(states.device)
    answers = torch.tensor(list(named.values()), device=states.device)
    return torch.nn.functional.cross_entropy(states[list(named)] @ codes * 2 / states.shape[1] ** 0.5, answers)
