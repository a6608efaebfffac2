"""What a render gives back."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.audio.write import write_audio
from engine.plan import Plan


@dataclass(frozen=True, eq=False)
class Take:
    audio: np.ndarray  # float32, (channels, round(duration * rate))
    rate: int
    seed: int
    plan: Plan
    model: str
    notes: tuple[str, ...] = ()  # the plan's notes, and any sound that the model does not know

    def save(self, path: str | Path) -> None:
        """Writes the format that the file's ending names. An LLM's replies go beside it, so that the seed gives it again."""
        path = Path(path)
        write_audio(path, self.audio, self.rate)
        if self.plan.replies:
            self.plan.save(path.with_name(f"{path.name}.json"))


@dataclass(frozen=True)
class Progress:
    """A render under way. `take.audio[:, :ready]` is final."""

    take: Take
    ready: int
    fraction: float
