"""What a render gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from engine.audio.edges import RELEASE
from engine.delivery import Delivery, save_sound, save_stems, save_video
from engine.mixing import Mixer
from engine.plan import Plan
from engine.settings import Settings
from engine.source import Source

Mix = Literal["blend", "stems"]


@dataclass(frozen=True, eq=False)
class Take:
    audio: np.ndarray  # float32, (channels, round(duration * rate))
    rate: int
    seed: int
    plan: Plan
    model: str
    notes: tuple[str, ...] = ()  # the plan's notes, and any sound that the model does not know
    terms: str = ""  # the model's
    settings: Settings = field(default_factory=Settings)
    mix: Mix = "blend"
    loop: bool = False
    sources: tuple[Source, ...] = ()  # with stems one for each of `plan.sounds`, and in a blend one for each layer

    @property
    def stems(self) -> Mapping[str, np.ndarray]:
        """Each lane's share of `audio`, mixed when it is looked up. A blend has none."""
        return Mixer(self.plan, self.sources, self.rate, self.loop) if self.mix == "stems" else {}

    def clip(self, index: int) -> np.ndarray:
        """One event from its onset: with stems alone and with its tail, and in a blend with whatever overlaps it."""
        if self.mix == "stems":
            return self.sources[index].values
        sound = self.plan.sounds[index]
        return self.audio[:, round(sound.start * self.rate) : round((sound.end + RELEASE) * self.rate)]

    def save(self, path: str | Path, **delivery: Any) -> list[str]:
        """Writes the format that the file's ending names. An LLM's replies go beside it, so that the seed gives it again.

        Like the next two, it takes the fields of `Delivery`, and returns notes such as that a loudness was out of reach.
        """
        path = Path(path)
        notes = save_sound(self, path, Delivery(**delivery))
        if self.plan.replies:
            self.plan.save(path.with_name(f"{path.name}.json"))
        return notes

    def save_stems(self, path: str | Path, *, format: str = "wav", with_mix: bool = True, **delivery: Any) -> list[str]:
        """Writes each lane at full length, the mix that they sum to, and label files, to a folder or a .zip."""
        return save_stems(self, Path(path), Delivery(**delivery), format, with_mix)

    def save_video(self, video: str | Path, out: str | Path, **delivery: Any) -> list[str]:
        """Writes `video` to `out` with this take as its only sound. The picture is copied, not encoded again."""
        return save_video(self, Path(video), Path(out), Delivery(**delivery))


@dataclass(frozen=True)
class Progress:
    """A render under way. `take.audio[:, :ready]` is final. Only the last report's take has its sources."""

    take: Take
    ready: int
    fraction: float
