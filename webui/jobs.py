"""Running the model for a visitor. Every render that the server makes goes through here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from engine.plan import Plan
from engine.render import Engine
from engine.take import Progress
from webui.limits import LIMITS

QUEUE = "renders"  # the page and the API wait in one line
AT_ONCE = 2  # so that one long scene does not hold up everybody


def stream(engine: Engine, plan: Plan, seed: int | None, **options: Any) -> Iterator[Progress]:
    """As `Engine.stream`, within the server's limits."""
    LIMITS.check(plan.scene)
    return engine.stream(plan, seed, **options)
