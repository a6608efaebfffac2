"""Stable Audio 3 small as a Cueline model."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
import torch
from torch import Tensor
from transformers import AutoTokenizer, T5GemmaConfig, T5GemmaEncoderModel

from engine.errors import CuelineError
from engine.models import int8
from engine.models.dit import fourier_features
from engine.models.model import Decoder, Velocity
from engine.models.precision import computing_as, fast_dtype, store_matrices_as
from engine.models.quiet import quiet_loading
from engine.models.stable_audio.checkpoint import DURATION_FEATURES, empty_network, fill
from engine.models.stable_audio.config import WEIGHTS, read_config
from engine.models.stable_audio.decoder import BlockDecoder
from engine.models.stable_audio.quickening import QuickDiT, quick_autoencoder, quick_dit
from engine.style.adapter import PromptAdapter

PREFIX = "TrackType: SFX, "  # as the maker advises
HEADROOM = 6.0  # seconds generated past the end
VALID_HEADROOM = 64  # frames of it that self-attention may read
PROBE, PROBE_SECONDS = "a dog barks while rain falls", 1.5
WORKING_MEMORY = 1e9  # bytes, beyond the weights: the text encoder and a render


class StableAudio:
    terms = (
        "Powered by Stability AI. Under the Stability AI Community License: commercial users must register, and it ends "
        "above USD 1M of yearly revenue. The text encoder is under the Gemma terms."
    )
    sounds: Sequence[str] = ()
    steps = 8
    guidance = 1.0
    guided_above = 0.0
    centring = 0.0
    band_power: Callable[[Tensor], Tensor] | None = None
    layers = 1  # it knows mixtures, and each further layer would cost a whole pass
    match = 0.0  # what it does to these latents has not been heard
    renoises = True

    def __init__(self, folder: Path, name: str, device: torch.device, exact: bool) -> None:
        self._config = config = read_config(folder)
        self.name, self.device, self.rate, self.channels = name, device, config.rate, config.channels
        self.hop, self.longest_clip = config.hop, config.longest_clip
        self.text_tokens: int | None = config.text_tokens
        self.adapter: PromptAdapter | None = None
        text_dtype = torch.float32 if exact else fast_dtype(device)
        # On CUDA the maker uses float16, which errs less than bfloat16. Its text encoder would overflow in it.
        dtype = torch.float16 if device.type == "cuda" and not exact else text_dtype
        tries_int8 = not exact and int8.is_fast(device)
        self._network = empty_network(config, torch.float32 if tries_int8 else dtype)
        weights = sum(parameter.nbytes + tries_int8 * parameter.numel() for parameter in self._network.parameters())
        _check_memory(weights + WORKING_MEMORY, name, device)
        fill(self._network, folder / WEIGHTS, device)
        self.dit, self.velocity = self._network.dit, self._network.dit.forward
        self._load_text_encoder(folder / config.text_folder, text_dtype)
        self._quick: QuickDiT | None = None
        if tries_int8:
            with torch.no_grad():
                self._quick = quick_dit(
                    self.dit, self.encode_text([PROBE])[0], self.duration_tokens(torch.tensor([PROBE_SECONDS]))
                )
                self._network.autoencoder = quick_autoencoder(self._network.autoencoder)
            store_matrices_as(self.dit, dtype)
            store_matrices_as(self._network.autoencoder, dtype)

    def _load_text_encoder(self, folder: Path, dtype: torch.dtype) -> None:
        if not (folder / "config.json").is_file():
            raise CuelineError(f"{self.name} lacks its text encoder, which belongs in {folder}.")
        config = T5GemmaConfig.from_pretrained(folder)
        config.is_encoder_decoder = False
        with quiet_loading():  # the file also holds a decoder, which would be reported as unexpected
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            # Only eager attention applies the cap on logits.
            loaded: Any = T5GemmaEncoderModel.from_pretrained(
                folder, config=config, dtype=dtype, attn_implementation="eager", use_safetensors=True, output_loading_info=True
            )
        self._text, report = loaded
        if report["missing_keys"]:
            raise CuelineError(f"The text encoder in {folder} lacks {min(report['missing_keys'])}. Download it again.")
        self._text.to(self.device).eval().requires_grad_(False)

    def sigmas(self, steps: int, first: float = 1.0) -> list[float]:
        return [first, *(torch.linspace(first, 0, steps + 1)[1:-1] * 8.2 - 2).sigmoid().tolist(), 0.0]

    def clip_frames(self, seconds: float) -> tuple[int, int]:
        frames = math.ceil(int((seconds + HEADROOM) * self.rate) / self.hop)
        frames = min(frames + -frames % self._config.decoder.chunk, self.longest_clip)
        return frames, min(frames, math.ceil(int(seconds * self.rate) / self.hop) + VALID_HEADROOM)

    def frames_to_decode(self, samples: int) -> int:
        """The last chunk's samples depend on the chunk after it."""
        chunk = self._config.decoder.chunk
        frames = math.ceil(samples / (self.hop * chunk)) * chunk
        return frames if frames == self.longest_clip else frames + chunk

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        return self.encode_prompts(
            [text if not text or text.lower().startswith("tracktype:") else PREFIX + text for text in texts]
        )

    def tokenise(self, prompts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Token ids and their mask, padded only as far as the longest."""
        batch = self._tokenizer(
            list(prompts),
            add_special_tokens=False,
            padding=True,
            truncation=True,
            max_length=self.text_tokens,
            return_tensors="pt",
        )
        return batch.input_ids.to(self.device), batch.attention_mask.to(self.device)

    def encode_prompts(self, prompts: Sequence[str]) -> list[Tensor]:
        """Each prompt's tokens, then one padding vector that stands for all of its padding."""
        padding = self._network.padding[None]
        if not any(prompts):
            return [padding] * len(prompts)
        ids, mask = self.tokenise(prompts)
        states = self._text(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return [torch.cat([row[real], padding]) for row, real in zip(states, mask.bool(), strict=True)]

    def duration_tokens(self, seconds: Tensor) -> Tensor:
        low, high = self._config.seconds_range
        share = (seconds.clamp(low, high) - low) / (high - low)
        return self._network.duration(fourier_features(share, replace(self._config.dit, fourier_features=DURATION_FEATURES)))

    def hints(self, words: Tensor, seconds: float, seeds: Sequence[int], like: Tensor | None, weight: float) -> None:
        return None

    def tempered(self, clean: Tensor, push: Tensor, sigma: float) -> Tensor:
        return push

    def bounded(self, latents: Tensor) -> Tensor:
        return latents

    def as_bright_as(self, latents: Tensor, hints: Tensor) -> Tensor:
        return latents

    def dying_away(self, latents: Tensor) -> Tensor:
        return latents

    def quick_velocities(self, steps: int) -> Mapping[float, Velocity]:
        if not self._quick:
            return {}
        float_error = float(self.dit.project_in.weight.dtype == torch.bfloat16)
        return dict.fromkeys(self._quick.noise_levels(self.sigmas(steps), float_error), self._quick.dit.forward)

    def encode(self, wave: Tensor) -> Tensor:
        with computing_as(self._network.autoencoder.encoder.project):
            return self._network.autoencoder.encode(wave.to(self.device).expand(self.channels, -1))

    def decoder(self, seeds: Sequence[int]) -> Decoder:
        return BlockDecoder(self._network.autoencoder, seeds)

    def unknown(self, texts: Sequence[str]) -> dict[str, str]:
        return {}


def _check_memory(needed: float, name: str, device: torch.device) -> None:
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else psutil.virtual_memory().available
    if free < needed:
        raise CuelineError(
            f"{name} needs about {needed / 1e9:.1f} GB of memory on the {device.type.upper()}, and {free / 1e9:.1f} GB is free. "
            "Close other programs, or use the starter."
        )
