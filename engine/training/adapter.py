"""`cueline train-adapter`: teaching a frozen model to follow references, from a folder of recordings."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from tqdm import tqdm

from engine.errors import CuelineError
from engine.models import mel
from engine.models.model import Model
from engine.models.precision import computing_as
from engine.scene import Reference
from engine.style import pieces
from engine.style.adapter_files import load_adapter, new_adapter, save_adapter
from engine.style.reference import latents_of, prepare
from engine.training.manifest import for_training, read_manifest
from engine.training.objective import Clips, StyleSource, flow_loss, styles_of

ENDINGS = {".aif", ".aiff", ".flac", ".m4a", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".wav", ".webm"}
LEARNING_RATE = 1e-3
SAVE_EVERY = 50  # steps


@dataclass(frozen=True)
class _Source:
    """One recording's pieces, as the model makes them and as the reference encoder hears them."""

    caption: str
    latents: list[Tensor]
    spectrograms: list[Tensor]


def train_adapter(model: Model, folder: Path, out: Path, *, steps: int, batch: int) -> None:
    """Goes on from `out` if it exists, else from the model's own adapter if it has one."""
    adapter = (load_adapter(out, model) if out.exists() else model.adapter or new_adapter(model)).requires_grad_(True)
    with tqdm(captioned_files(folder).items(), "Reading recordings", unit="file", leave=False, delay=1) as files:
        sources = [_read(model, path, caption) for path, caption in files]
    captions = sorted({source.caption for source in sources})
    words = {caption: model.encode_text([caption])[0] for caption in captions}
    optimiser = torch.optim.AdamW(adapter.parameters(), LEARNING_RATE, betas=(0.9, 0.99))
    draw = Random(0)
    recent: deque[float] = deque(maxlen=100)
    progress = tqdm(range(steps), "Training the adapter", unit="step")
    for step in progress:
        latents, clips = _batch(model, draw.choices(sources, k=batch), draw)
        with computing_as(model.dit.project_in):
            loss = flow_loss(model, adapter, lambda texts: [words[text] for text in texts], latents, clips, draw).loss
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(adapter.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 20, 1, 2 * (1 - step / steps))
        optimiser.step()
        recent.append(loss.item())
        progress.set_postfix(loss=f"{sum(recent) / len(recent):.4f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            save_adapter(out, adapter)


def captioned_files(folder: Path) -> dict[Path, str]:
    """By the folder's manifest if it has one. Otherwise a file is captioned by its subfolder's name, or by its own."""
    if (folder / "manifest.csv").exists():
        return {entry.path: entry.caption for entry in for_training(read_manifest(folder))}
    files = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in ENDINGS and path.is_file())
    if not files:
        raise CuelineError(f"There are no recordings in {folder}.")
    names = {path: path.stem if path.parent == folder else path.parent.name for path in files}
    return {path: " ".join(re.findall(r"[^\W\d_]+", name)) or "a sound" for path, name in names.items()}


@torch.no_grad()
def _read(model: Model, path: Path, caption: str) -> _Source:
    waves = prepare(Reference(file=path))
    return _Source(
        caption, [latents_of(wave, model) for wave in waves], [pieces.as_piece(mel.band_power(wave)) for wave in waves]
    )


def _batch(model: Model, sources: list[_Source], draw: Random) -> tuple[Tensor, Clips]:
    """The reference is another piece of the same recording, wherever there is one."""
    latents, styles = [], []
    for source in sources:
        order = draw.sample(range(len(source.latents)), len(source.latents))
        latents.append(source.latents[order[0]])
        styles.append(StyleSource(source.caption, source.spectrograms[order[-1]], range(len(latents[-1]))))
    lengths = [len(own) for own in latents]
    seconds, keep = [length * model.hop / model.rate for length in lengths], torch.zeros(sum(lengths), dtype=torch.bool)
    return torch.cat(latents), Clips(lengths, seconds, [source.caption for source in sources], keep, styles_of(styles))
