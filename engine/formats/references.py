"""Pointing a scene's references at other files, as it goes into a file or comes out of one."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.files import replacing
from engine.scene import Event, Scene

_PREFIX = "cueline-unpacked-"


def with_reference[Styled: (Scene, Event)](owner: Styled, move: Callable[[Path], Path | str]) -> Styled:
    if owner.reference is None:
        return owner
    return owner.model_copy(update={"reference": owner.reference.model_copy(update={"file": Path(move(owner.reference.file))})})


def with_references(scene: Scene, move: Callable[[Path], Path | str]) -> Scene:
    return with_reference(scene, move).model_copy(update={"events": tuple(with_reference(event, move) for event in scene.events)})


@cache
def unpacked_folder() -> TemporaryDirectory[str]:
    """It lasts until the program ends, since a path can be copied to any number of scenes."""
    return TemporaryDirectory(prefix=_PREFIX)


def with_lasting_references(scene: Scene, path: Path) -> Scene:
    """Recordings that came out of a project are copied beside the file at `path`, which will outlive them."""

    @cache
    def lasting(file: Path) -> Path:
        if not file.parent.parent.name.startswith(_PREFIX):
            return file
        with replacing(copy := path.with_name(f"{path.stem} references") / file.parent.name[:8] / file.name) as draft:
            shutil.copyfile(file, draft)
        return copy

    return with_references(scene, lasting)
