"""The sampler's settings. The defaults are the ones that measured best."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from engine.validated import Validated


class Settings(Validated):
    timing: Literal["in-place", "sub-latents", "off"] = "in-place"
    alpha: float = Field(0.0, ge=0, le=1)  # the whole caption's share of cross-attention
    beta: float = Field(0.8, ge=0, le=1)  # a window's own share of self-attention
    consistency: float = Field(0.1, ge=0, le=1)  # λ: how far a continuing sound is drawn towards its first stretch
    composition: Literal["cross-fade", "centre", "edge"] = "cross-fade"  # whose prediction counts in an overlap
    restyle: Literal["adapter", "guidance", "both"] = "adapter"  # a model with no adapter always uses guidance
    steps: int | None = Field(None, ge=1, le=100)  # None leaves these four to the model
    match: float | None = Field(None, ge=0, le=1)  # how far each step draws a sound's latents to its reference's
    layers: int | None = Field(None, ge=1, le=16)  # latents that overlapping sounds are shared among
    guidance: float | None = Field(None, ge=1, le=15)
