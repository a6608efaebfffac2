"""Timing control by decoupling and aggregating attention, written as routes between rows.

Sequence 0 of the packing is the base, and any others are its windows' sub-latents.
Text 0 is the whole caption, and the others are the windows' captions.
"""

from __future__ import annotations

from collections.abc import Sequence

from engine.models.attention import Packing, Route


def routes(
    packing: Packing, texts: Packing, windows: Sequence[range], alpha: float, beta: float
) -> tuple[list[Route], list[Route]]:
    """The routes of self-attention and of cross-attention. `windows` are rows of the base, ahead of any headroom."""
    everything, memory, frames = packing.rows(0), packing.memory(0), packing.frames(0)
    frames, outside = range(frames.start, windows[-1].stop), [*memory, *range(windows[-1].stop, frames.stop)]
    hearing = [Route(outside, everything), Route(frames, everything, 1 - beta)]
    reading = [Route(outside, texts.rows(0)), Route(frames, texts.rows(0), alpha)]
    for index, window in enumerate(windows, 1):
        words = texts.rows(index)
        reading.append(Route(window, words, 1 - alpha))
        if len(packing.lengths) == 1:
            hearing.append(Route(window, [*memory, *window], beta))
        else:
            own = packing.rows(index)
            hearing += [Route(own, own), Route(packing.frames(index), own, beta, targets=window)]
            reading += [Route(packing.memory(index), words), Route(window, words, targets=packing.frames(index))]
    return hearing, reading
