"""The diffusion transformer: Stable Audio 3's architecture at any size, over packed sequences.

Who attends to whom is left to the caller, which is where timing control and reference guidance enter.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.attention import Packing

# (block index, queries, keys, values) -> one row of output per query
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class DiTConfig:
    channels: int
    width: int
    depth: int
    heads: int
    hidden: int
    text_width: int
    memory_tokens: int
    rotary_width: int
    rotary_base: float
    fourier_features: int
    highest_frequency: float


@dataclass(frozen=True)
class Conditioning:
    """All that one pass needs besides the latents and the noise level. It holds for every step of a render."""

    frame_rows: Tensor  # the rows that are latent frames, not memory tokens
    memory_rows: Tensor
    runs: list[int]  # the lengths of the stretches of frames that are unbroken in time
    rotation: Tensor  # (2, rows, 1, rotary width / 2): cosines and sines
    text: list[tuple[Tensor, Tensor]]  # keys and values for each block
    settings: Tensor  # (settings, width): duration plus style, the inputs of adaLN
    setting_of_row: Tensor
    known: list[Tensor]  # for each block, the embeddings of "memory token", "to generate", then each kept frame
    known_of_row: Tensor
    valid: Tensor | None  # (rows, 1, 1); self-attention zeroes the values of the other rows
    hints: Tensor | None = None  # for the starter, a row for each frame; NaN leaves a value open

    def twice(self) -> Conditioning:
        """For two copies of the rows, end to end. The text is left as it is."""
        rows = len(self.setting_of_row)
        return replace(
            self,
            frame_rows=torch.cat([self.frame_rows, self.frame_rows + rows]),
            memory_rows=torch.cat([self.memory_rows, self.memory_rows + rows]),
            runs=self.runs * 2,
            rotation=self.rotation.repeat(1, 2, 1, 1),
            setting_of_row=self.setting_of_row.repeat(2),
            known_of_row=self.known_of_row.repeat(2),
            valid=None if self.valid is None else self.valid.repeat(2, 1, 1),
            hints=None if self.hints is None else self.hints.repeat(2, 1),
        )


def fourier_features(x: Tensor, config: DiTConfig) -> Tensor:
    """Cosines then sines of `x` at geometrically spaced frequencies, in float32 since the angles are large."""
    ramp = torch.linspace(0, 1, config.fourier_features // 2, device=x.device)
    frequencies = torch.exp(ramp * (math.log(config.highest_frequency) - math.log(0.5)) + math.log(0.5))
    angles = x.float()[:, None] * frequencies * 2 * math.pi
    return torch.cat([angles.cos(), angles.sin()], -1)


def _mlp(inputs: int, hidden: int, outputs: int, bias: bool) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden, bias), nn.SiLU(), nn.Linear(hidden, outputs, bias))


def rotation_at(positions: Tensor, width: int, base: float) -> Tensor:
    angles = positions[:, None, None] * (1 / base ** (torch.arange(0, width, 2, device=positions.device) / width))
    return torch.stack([angles.cos(), angles.sin()])


def rotate(x: Tensor, rotation: Tensor) -> Tensor:
    cos, sin = rotation
    half = cos.shape[-1]
    first, second, rest = x.split([half, half, x.shape[-1] - 2 * half], -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin, rest], -1)


class BiasedLinear(nn.Linear):
    """The bias is added apart, since on a CPU `addmm` first spreads it with a slow bfloat16 copy."""

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight).add_(self.bias)


def feed_forward(x: Tensor, widen: nn.Module, narrow: nn.Module) -> Tensor:
    """SwiGLU."""
    value, switch = widen(x).chunk(2, -1)
    return narrow(F.silu(switch).mul_(value))


class Block(nn.Module):
    """One layer, cut into the three stretches that lie around its two attentions."""

    def __init__(self, config: DiTConfig) -> None:
        super().__init__()
        width = config.width
        self.heads = config.heads
        self.modulation = nn.Parameter(torch.zeros(6 * width))
        self.self_norm, self.cross_norm, self.ff_norm = (nn.RMSNorm(width, 1e-5) for _ in range(3))
        self.self_q_norm, self.self_k_norm, self.cross_q_norm, self.cross_k_norm = (
            nn.RMSNorm(width // config.heads, 1e-6) for _ in range(4)
        )
        self.self_qkv = nn.Linear(width, 3 * width, bias=False)
        self.self_out = nn.Linear(width, width, bias=False)
        self.cross_q = nn.Linear(width, width, bias=False)
        self.cross_kv = nn.Linear(width, 2 * width, bias=False)
        self.cross_out = nn.Linear(width, width, bias=False)
        self.embed_known = _mlp(config.channels + 1, width, width, bias=True)
        self.ff_in = BiasedLinear(width, 2 * config.hidden)
        self.ff_out = BiasedLinear(config.hidden, width)

    def text_keys_and_values(self, text: Tensor) -> tuple[Tensor, Tensor]:
        k, v = self.cross_kv(text).unflatten(1, (2, self.heads, -1)).unbind(1)
        return self.cross_k_norm(k.float()).to(v), v

    def before_self_attention(self, x: Tensor, scale: Tensor, shift: Tensor, rotation: Tensor) -> tuple[Tensor, ...]:
        q, k, v = self.self_qkv(shift.addcmul(self.self_norm(x), scale)).unflatten(1, (3, self.heads, -1)).unbind(1)
        q, k = self.self_q_norm(q.float()), self.self_k_norm(k.float())
        return rotate(q, rotation).to(v), rotate(k, rotation).to(v), v

    def before_cross_attention(self, x: Tensor, heard: Tensor, gate: Tensor) -> tuple[Tensor, Tensor]:
        x = x.addcmul(self.self_out(heard), gate)
        q = self.cross_q(self.cross_norm(x)).unflatten(1, (self.heads, -1))
        return x, self.cross_q_norm(q.float()).to(q)

    def finish(self, x: Tensor, read: Tensor, known: Tensor, scale: Tensor, shift: Tensor, gate: Tensor) -> Tensor:
        x = x + self.cross_out(read) + known
        return x.addcmul(feed_forward(shift.addcmul(self.ff_norm(x), scale), self.ff_in, self.ff_out), gate)

    def modulate(self, shared: Tensor, setting_of_row: Tensor) -> list[Tensor]:
        """Scale, shift and gate of self-attention, then of the feed-forward layer: worked out per setting, given per row."""
        parts = (self.modulation + shared).chunk(6, -1)
        shaped = [part for scale, shift, gate in (parts[:3], parts[3:]) for part in (1 + scale, shift, (1 - gate).sigmoid())]
        return shaped if len(shared) == 1 else [part.index_select(0, setting_of_row) for part in shaped]


class DiT(nn.Module):
    def __init__(self, config: DiTConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.embed_time = _mlp(config.fourier_features, width, width, bias=True)
        self.embed_text = _mlp(config.text_width, width, width, bias=False)
        self.embed_duration = _mlp(config.text_width, width, width, bias=False)
        self.to_modulation = _mlp(width, width, 6 * width, bias=True)
        self.memory = nn.Parameter(torch.randn(config.memory_tokens, width))
        self.project_in = nn.Linear(config.channels, width, bias=False)
        self.project_out = nn.Linear(width, config.channels, bias=False)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.depth))

    @property
    def layers(self) -> list[Block]:
        return [block for block in self.blocks if isinstance(block, Block)]

    def condition(
        self,
        packing: Packing,
        text: Tensor,
        settings: Tensor,
        setting_of_row: Tensor,
        known: tuple[Tensor, Tensor] | None = None,
        valid: Tensor | None = None,
    ) -> Conditioning:
        """Does once what no step changes. `known` is a mask over the frames and those frames' latents, for inpainting."""
        config, device = self.config, text.device
        positions = packing.positions().to(device)
        is_frame = positions >= config.memory_tokens
        frame_rows = is_frame.nonzero()[:, 0]

        known_of_row = is_frame.long()
        known_inputs = torch.zeros(1, config.channels + 1, device=device)
        if known is not None:
            keep, latents = known
            known_of_row[frame_rows[keep]] = 2 + torch.arange(len(latents), device=device)
            known_inputs = torch.cat([known_inputs, F.pad(latents, (1, 0), value=1)])

        text = self.embed_text(text)
        return Conditioning(
            frame_rows=frame_rows,
            runs=packing.runs(),
            memory_rows=(~is_frame).nonzero()[:, 0],
            rotation=rotation_at(positions, config.rotary_width, config.rotary_base),
            text=[block.text_keys_and_values(text) for block in self.layers],
            settings=settings,
            setting_of_row=setting_of_row,
            known=[F.pad(block.embed_known(known_inputs).float(), (0, 0, 1, 0)) for block in self.layers],
            known_of_row=known_of_row,
            valid=None if valid is None else (~is_frame).index_put((frame_rows,), valid.to(device))[:, None, None],
        )

    def forward(self, latents: Tensor, sigma: Tensor, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor:
        """Maps packed frames (frames, channels) to the same shape. `sigma` has one value, or one per setting."""
        return self.project_out(self.transform(self.project_in(latents).float(), sigma, given, attend_self, attend_text)).float()

    def transform(self, x: Tensor, sigma: Tensor, given: Conditioning, attend_self: Attend, attend_text: Attend) -> Tensor:
        """All the blocks, on (frames, width)."""
        if len(self.memory):
            memory = self.memory.repeat(len(given.memory_rows) // len(self.memory), 1)
            x = torch.cat([x, memory])[torch.cat([given.frame_rows, given.memory_rows]).argsort()]
        shared = self.to_modulation(given.settings + self.embed_time(fourier_features(sigma, self.config))).float()
        for index, block in enumerate(self.layers):
            scale, shift, gate, *ff_modulation = block.modulate(shared, given.setting_of_row)
            q, k, v = block.before_self_attention(x, scale, shift, given.rotation)
            heard = attend_self(index, q, k, v if given.valid is None else v * given.valid)
            x, q = block.before_cross_attention(x, heard, gate)
            read = attend_text(index, q, *given.text[index])
            x = block.finish(x, read, given.known[index].index_select(0, given.known_of_row), *ff_modulation)
        return x.index_select(0, given.frame_rows)
