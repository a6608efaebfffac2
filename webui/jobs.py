"""Running the model for a visitor. Every render that the server makes goes through here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from engine.plan import Plan
from engine.render import Engine
from engine.take import Progress
from webui.limits import LIMITS


def stream(engine: Engine, plan: Plan, seed: int | None, **options: Any) -> Iterator[Progress]:
    """As `Engine.stream`."""
    LIMITS.check(plan.scene)
    return engine.stream(plan, seed, **options)
