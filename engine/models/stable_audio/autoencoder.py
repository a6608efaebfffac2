"""SAME-S: a transformer that attends within short chunks, so time and memory are linear in length."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.dit import BiasedLinear, feed_forward, rotate, rotation_at
from engine.models.stable_audio.config import CoderConfig, Config

CHUNKS_AT_ONCE = {"cpu": 16}  # few enough to stay in the processor's cache; an accelerator takes 256


class _DynamicTanh(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.alpha, self.gamma, self.beta = (nn.Parameter(torch.empty(size)) for size in (1, width, width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.beta, self.gamma, (x * self.alpha).tanh_())


class _Layer(nn.Module):
    def __init__(self, config: CoderConfig) -> None:
        super().__init__()
        self.head_width = config.head_width
        self.self_norm, self.ff_norm = _DynamicTanh(config.width), _DynamicTanh(config.width)
        self.self_q_norm, self.self_k_norm = _DynamicTanh(config.head_width), _DynamicTanh(config.head_width)
        self.self_qkv = nn.Linear(config.width, 5 * config.width, bias=False)
        self.self_out = nn.Linear(config.width, config.width, bias=False)
        self.ff_in = BiasedLinear(config.width, 2 * config.hidden)
        self.ff_out = BiasedLinear(config.hidden, config.width)

    def forward(self, x: Tensor, rotation: Tensor) -> Tensor:
        """(chunks, tokens, width). The attention is differential: one map less another, over the same values."""
        q, k, v, q2, k2 = self.self_qkv(self.self_norm(x)).unflatten(2, (5, -1, self.head_width)).unbind(2)

        def attend(q: Tensor, k: Tensor) -> Tensor:
            q, k = rotate(self.self_q_norm(q), rotation), rotate(self.self_k_norm(k), rotation)
            return F.scaled_dot_product_attention(q.to(v).transpose(1, 2), k.to(v).transpose(1, 2), v.transpose(1, 2))

        x = x + self.self_out((attend(q, k) - attend(q2, k2)).transpose(1, 2).flatten(2))
        return x + feed_forward(self.ff_norm(x), self.ff_in, self.ff_out)


class _Coder(nn.Module):
    """Each frame is its input tokens followed by learnt ones, which come out as the result."""

    def __init__(self, config: CoderConfig, project: nn.Linear, mapping: nn.Conv1d) -> None:
        super().__init__()
        self.config, self.project, self.mapping = config, project, mapping
        self.new_tokens = nn.Parameter(torch.empty(1, 1, config.width))
        self.blocks = nn.ModuleList(_Layer(config) for _ in range(config.depth))

    def transform(self, given: Tensor, new: Tensor) -> Tensor:
        """The second half of the layers uses chunks shifted by half, with the two ends repeated to fill them."""
        x = torch.cat([given, new], 1).flatten(0, 1)
        chunk, layers = self.config.chunk * (self.config.stride + 1), list(self.blocks)
        shift = chunk // 2
        x = self._in_chunks(x, chunk, layers[: len(layers) // 2])
        x = self._in_chunks(torch.cat([x[:shift], x, x[-shift:]]), chunk, layers[len(layers) // 2 :])[shift:-shift]
        return x.unflatten(0, (len(given), -1))[:, given.shape[1] :]

    def _in_chunks(self, x: Tensor, chunk: int, layers: Sequence[nn.Module]) -> Tensor:
        rotation = rotation_at(torch.arange(chunk, device=x.device), self.config.head_width // 2, 10_000)
        for chunks in x.unflatten(0, (-1, chunk)).split(CHUNKS_AT_ONCE.get(x.device.type, 256)):
            result = chunks
            for layer in layers:
                result = layer(result, rotation)
            chunks.copy_(result)
        return x


class Autoencoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        patches, latents, inner, outer = config.channels * config.patch, config.dit.channels, config.encoder, config.decoder
        self.encoder = _Coder(
            inner, nn.Linear(inner.width, latents), nn.Conv1d(patches, inner.width, inner.kernel, padding="same")
        )
        self.decoder = _Coder(
            outer, nn.Linear(latents, outer.width), nn.Conv1d(outer.width, patches, outer.kernel, padding="same")
        )
        self.scaling_factor, self.bias = (nn.Parameter(torch.empty(1, latents, 1)) for _ in range(2))
        self.running_std = nn.Parameter(torch.empty(1))

    def encode(self, audio: Tensor) -> Tensor:
        """(channels, samples) to (frames, latent channels), zero-padded to whole chunks."""
        config, coder = self.config, self.encoder
        audio = F.pad(audio, (0, -audio.shape[1] % (config.hop * coder.config.chunk)))
        patches = audio.unflatten(1, (-1, config.patch)).transpose(1, 2).flatten(0, 1)
        given = coder.mapping(patches).T.float().unflatten(0, (-1, coder.config.stride))
        latents = coder.project(coder.transform(given, coder.new_tokens.expand(len(given), 1, -1))[:, 0])
        return (latents * self.scaling_factor.flatten() + self.bias.flatten()) / self.running_std

    def decode(self, latents: Tensor, latent_noise: Tensor, token_noise: Tensor) -> Tensor:
        """(frames, latent channels) to (channels, samples). `token_noise` is (frames in whole chunks, stride, width)."""
        config, coder = self.config, self.decoder
        given = coder.project((latents + config.latent_noise * latent_noise) * self.running_std).float()
        given = F.pad(given, (0, 0, 0, len(token_noise) - len(given)))[:, None]
        tokens = coder.transform(given, coder.new_tokens + coder.config.token_noise * token_noise)
        patches = coder.mapping(tokens.flatten(0, 1).T).float()
        return patches.unflatten(0, (config.channels, config.patch)).transpose(1, 2).flatten(1)
