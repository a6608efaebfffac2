"""Preparing data in other processes, so that a GPU need not wait for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from torch.utils.data import DataLoader

from engine.errors import CuelineError


def made_ahead[Item, Made](make: Callable[[Item], Made], items: Sequence[Item], workers: int) -> Iterator[Made]:
    """In order. With no workers, each is made when it is asked for. Workers are forked, so they share the recordings."""
    dataset: Any = items
    context = "fork" if workers else None
    for made in DataLoader(dataset, None, collate_fn=partial(_tried, make), num_workers=workers, multiprocessing_context=context):
        if isinstance(made, CuelineError):
            raise made
        yield made


def _tried[Made](make: Callable[[Any], Made], item: object) -> Made | CuelineError:
    """The loader would bury a message for the user in a traceback."""
    try:
        return make(item)
    except CuelineError as error:
        return error
