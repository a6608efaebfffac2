"""A step's examples, measured and laid end to end: all that can be done without the network."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor

from engine.models import mel
from engine.models.dynamics import FAST_BEAT, contour_of
from engine.models.hint_rows import CONTOUR, OVERALL, PITCH, open_rows, rows_of
from engine.models.pitch import pitches_of
from engine.models.rhythm import cycles_of
from engine.models.traits import traits_of
from engine.planning.words import is_one_blow
from engine.training.examples import Example
from engine.training.objective import Clips, styles_of

UNCAPTIONED_SHARE = 0.08
INPAINTED_SHARE = 0.08
UNHINTED_SHARE = 0.15  # a window with several sounds gets no hints
OPEN_TRAIT_SHARE = 0.1
OPEN_PITCH_SHARES = (0.7, 0.05)  # of sounds with no pitch at all, which is how a render treats them, and of the others
OPEN_CONTOUR_SHARE = 0.3  # besides the sounds that a render gives none


@dataclass(frozen=True)
class Batch:
    clips: Clips
    power: Tensor  # in bfloat16, to halve what passes between processes
    measured: Tensor  # every hint, a row for each latent frame
    hints: Tensor  # those that the DiT is given
    labels: list[str | None]
    rates: list[float]


def batch_of(examples: list[Example], draw: Random) -> Batch:
    examples = [Example(e.power, "", rate=e.rate) if draw.random() < UNCAPTIONED_SHARE else e for e in examples]
    measured = [_measured(example) for example in examples]
    clips = Clips(
        lengths=[example.frames for example in examples],
        seconds=[example.frames / mel.FRAME_RATE for example in examples],
        captions=[example.caption for example in examples],
        keep=torch.cat([_kept_frames(example.frames, draw) for example in examples]),
        styles=styles_of([example.style for example in examples]),
    )
    return Batch(
        clips,
        power=torch.cat([example.power.bfloat16() for example in examples]),
        measured=torch.cat(measured),
        hints=torch.cat([_partly_open(rows, example, draw) for rows, example in zip(measured, examples, strict=True)]),
        labels=[example.label for example in examples],
        rates=[example.rate for example in examples],
    )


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


def _kept_frames(frames: int, draw: Random) -> Tensor:
    """Usually none. Otherwise all but a hole, which may reach the start or the end."""
    keep = torch.zeros(frames, dtype=torch.bool)
    if draw.random() < INPAINTED_SHARE:
        hole = max(round(frames * draw.uniform(0.4, 0.9)), 1)
        start = draw.choice([0, frames - hole, draw.randint(0, frames - hole), draw.randint(0, frames - hole)])
        keep[:start] = keep[start + hole :] = True
    return keep
