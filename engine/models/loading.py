"""Finding the model that a name stands for. One that was asked for is never replaced by another."""

from __future__ import annotations

from pathlib import Path

import torch

from engine.errors import CuelineError
from engine.models import hub
from engine.models.model import Model
from engine.models.stable_audio.config import CONFIG
from engine.models.starter import SHIPPED, Starter


def default_model() -> str:
    return hub.STABLE_AUDIO if hub.is_cached(hub.STABLE_AUDIO) or hub.may_download(hub.STABLE_AUDIO) else "starter"


def find_model(name: str | Path) -> Path:
    folder = SHIPPED if name == "starter" else Path(name).expanduser()
    if folder.is_dir():
        return folder
    if isinstance(name, str) and name.count("/") == 1 and not name.startswith(("/", ".", "~")):
        return hub.download(name)
    raise CuelineError(f'There is no model called "{name}". Give "starter", a folder, or a name such as {hub.STABLE_AUDIO}.')


def load_model(name: str | Path | None, device: torch.device, exact: bool = False) -> Model:
    """`exact` computes in float32 throughout."""
    name = name or default_model()
    folder = find_model(name)
    shown = folder.resolve().name if Path(name).expanduser() == folder else str(name)
    if not (folder / CONFIG).is_file():
        return Starter(folder, shown, device, exact)
    from engine.models.stable_audio.model import StableAudio  # its text encoder's code is slow to import

    return StableAudio(folder, shown, device, exact)
