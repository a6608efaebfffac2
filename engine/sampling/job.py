"""What every part of one render shares."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.models.model import Model
from engine.scene import Event, Reference
from engine.settings import Settings
from engine.source import Asked
from engine.style.reference import Voice
from engine.style.voices import Voices, digest


@dataclass(frozen=True)
class Job:
    model: Model
    settings: Settings
    voices: Voices
    reference: Reference | None = None  # the scene's
    heard: dict[Reference, Voice] = field(default_factory=dict)

    def reference_of(self, sound: Event) -> Reference | None:
        reference = sound.reference or self.reference
        return reference if reference and reference.strength else None

    def hear_references(self, sounds: Iterable[Event]) -> None:
        """Called before any sampling, so that a bad file costs no waiting."""
        for reference in filter(None, map(self.reference_of, sounds)):
            if reference not in self.heard:
                self.heard[reference] = self.voices[reference]

    def asked(self, sound: Event) -> Asked:
        reference = self.reference_of(sound)
        return Asked(sound.text, sound.start, sound.end, digest(reference) if reference else "", sound.id)
