"""One file that holds a scene, its settings, its references and the takes that were kept."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.errors import CuelineError
from engine.formats.archive import Unpacker, nests_deeper, packing, unpacking
from engine.formats.read import PROJECT
from engine.formats.references import unpacked_folder
from engine.formats.stored import VERSION, StoredProject, StoredTake, packed, unpacked
from engine.scene import Scene
from engine.settings import Settings
from engine.take import Mix, Take

LARGEST = 16_000_000_000  # bytes, unpacked
LARGEST_JSON = 64_000_000  # bytes, of all the scenes and plans
LARGEST_EDITOR = 4_000_000
MOST_MEMBERS = 50_000
DEEPEST = 32  # levels of JSON


@dataclass(frozen=True, eq=False)
class Project:
    scene: Scene
    settings: Settings = field(default_factory=Settings)
    mix: Mix = "blend"
    loop: bool = False
    takes: Sequence[Take] = ()  # oldest first
    editor: dict[str, Any] = field(default_factory=dict)  # the page's own state, as JSON
    drafts: Sequence[Scene] = ()  # scenes that `with_take` replaced before they had a take

    def with_take(self, take: Take) -> Project:
        """A copy that also keeps `take`, and goes on from its scene and settings."""
        takes = (*self.takes, take)
        drafts = self.drafts if any(kept.plan.scene == self.scene for kept in takes) else (*self.drafts, self.scene)
        return replace(
            self, scene=take.plan.scene, settings=take.settings, mix=take.mix, loop=take.loop, takes=takes, drafts=drafts
        )

    def save(
        self, path: str | Path, *, largest: int = LARGEST, largest_json: int = LARGEST_JSON, most_members: int = MOST_MEMBERS
    ) -> None:
        """An existing file is replaced only once the new one is whole, and within the limits, which are those of `load`."""
        path = Path(path)
        check_name(path)
        with _about(path), packing(path, largest, most_members) as packer:
            _check_editor(self.editor)
            stored = StoredProject(
                cueline=VERSION,
                scene=packed(self.scene, packer),
                settings=self.settings,
                mix=self.mix,
                loop=self.loop,
                takes=[StoredTake.of(take, packer) for take in self.takes],
                editor=self.editor,
                drafts=[packed(scene, packer) for scene in self.drafts],
            )
            content = stored.model_dump_json().encode()
            if len(content) > largest_json:
                raise CuelineError(f"Its scenes and plans take more than {largest_json / 1e6:g} MB. Keep fewer takes in it.")
            packer.document(content)

    @classmethod
    def load(
        cls,
        path: str | Path,
        folder: str | Path | None = None,
        *,
        largest: int = LARGEST,
        largest_json: int = LARGEST_JSON,
        most_members: int = MOST_MEMBERS,
        deepest: int = DEEPEST,
    ) -> Project:
        """References are unpacked into `folder`, or else to one that lasts until the program ends."""
        with _opened(Path(path), folder, largest, largest_json, most_members, deepest) as (stored, unpacker):
            scene, drafts = unpacked(stored.scene, unpacker), tuple(unpacked(draft, unpacker) for draft in stored.drafts)
            takes = tuple(take.restored(unpacker) for take in stored.takes)
            return cls(scene, stored.settings, stored.mix, stored.loop, takes, stored.editor, drafts)


def read_scene(path: Path) -> tuple[Scene, Mapping[str, str]]:
    """A project's scene, and the LLM's replies for its last take. No audio is read."""
    with _opened(path, None, LARGEST, LARGEST_JSON, MOST_MEMBERS, DEEPEST) as (stored, unpacker):
        return unpacked(stored.scene, unpacker), stored.takes[-1].plan.replies if stored.takes else {}


def check_name(path: Path) -> None:
    if path.suffix.lower() != PROJECT:
        raise CuelineError(f"A project's name ends with {PROJECT}, and {path.name} does not.")


@contextmanager
def _opened(
    path: Path, folder: str | Path | None, largest: int, largest_json: int, most_members: int, deepest: int
) -> Iterator[tuple[StoredProject, Unpacker]]:
    with _about(path), unpacking(path, Path(folder or unpacked_folder().name), largest, most_members) as unpacker:
        document = unpacker.document(min(largest_json, largest), deepest)
        version = document.get("cueline") if isinstance(document, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise CuelineError(
                f"It is in version {version!s:.20} of the format, and this Cueline reads {VERSION}. Update Cueline."
            )
        if version != VERSION:
            raise CuelineError("This zip file is not a Cueline project.")
        stored = StoredProject.model_validate(document)
        _check_editor(stored.editor)
        yield stored, unpacker


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where, why = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ").rstrip(".")
        raise CuelineError(" ".join(f"{path.name}: It is not valid at {where:.100}: {why:.200}.".split())) from None
    except CuelineError as error:
        raise CuelineError(f"{path.name}: {error}") from None


def _check_editor(editor: dict[str, Any]) -> None:
    try:
        content = json.dumps(editor, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError):
        raise CuelineError("The editor's state is not plain JSON.") from None
    if len(content) > LARGEST_EDITOR or nests_deeper(json.loads(content), DEEPEST - 1):
        raise CuelineError(f"The editor's state may have {LARGEST_EDITOR / 1e6:g} MB, and {DEEPEST - 1} levels of nesting.")
