"""A take's spectrogram with its events, as a picture file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from engine.audio.spectrogram import LOUDEST, QUIETEST, landmarks, spectrogram
from engine.errors import CuelineError
from engine.files import replacing
from engine.scene import Event
from engine.take import Take

COLOUR_MAP = "magma"
LANE_COLOURS = ("#f5a742", "#4cc9b0", "#6ea8fe", "#f47c9b", "#b194fa", "#a5d65c", "#52c7ea", "#ee8d63", "#e3cf57", "#dc8ee8")
FORMATS = (".png", ".jpg", ".svg", ".pdf")
COLUMNS = 1600
MOST_NAMED_LANES = 24  # beyond this a lane is too thin for its name
LONGEST_NAME = 32


@dataclass(frozen=True)
class Lane:
    """The events that share a text."""

    name: str  # short, and on one line
    colour: str
    events: Sequence[Event]

    @property
    def edges(self) -> list[float]:
        return [time for event in self.events for time in (event.start, event.end)]


def lanes_of(events: Sequence[Event]) -> list[Lane]:
    by_text = defaultdict(list)
    for event in events:
        by_text[event.text].append(event)
    return [
        Lane(_short(text), LANE_COLOURS[index % len(LANE_COLOURS)], members)
        for index, (text, members) in enumerate(by_text.items())
    ]


def save_picture(take: Take, path: str | Path) -> None:
    """Writes the format that the file's ending names."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise CuelineError(f"Cannot tell a picture format from the name {path.name}. End it with one of {', '.join(FORMATS)}.")
    with replacing(path) as draft:
        draw_picture(take).savefig(draft, dpi=130)


def draw_picture(take: Take) -> Figure:
    lanes = lanes_of(take.plan.events)
    lanes_height = 0.28 * min(max(len(lanes), 1), MOST_NAMED_LANES)
    figure = Figure(figsize=(13, 4.4 + lanes_height), layout="constrained")  # not pyplot, whose state is global
    above, below = figure.subplots(2, sharex=True, height_ratios=[lanes_height, 3.6])
    above.set_title(f"{take.model}, seed {take.seed}", loc="right", fontsize=9, color="0.4", parse_math=False)
    _draw_lanes(above, lanes)

    levels = spectrogram(take.audio, take.rate, COLUMNS)
    extent = (0, take.plan.duration, 0, 1)
    image = below.imshow(levels, cmap=COLOUR_MAP, vmin=QUIETEST, vmax=LOUDEST, origin="lower", aspect="auto", extent=extent)
    for lane in lanes:
        below.add_collection(LineCollection([[(time, 0), (time, 1)] for time in lane.edges], colors=lane.colour, linewidths=0.9))
    marks = landmarks(take.rate)
    below.set_yticks(list(marks.values()), list(marks))
    below.set(xlim=extent[:2], ylim=extent[2:], xlabel="Time (s)", ylabel="Frequency (Hz)")
    figure.colorbar(image, ax=below, label="Level (dB)", pad=0.01)
    return figure


def _draw_lanes(axes: Axes, lanes: list[Lane]) -> None:
    for row, lane in enumerate(lanes):
        axes.broken_barh([(event.start, event.end - event.start) for event in lane.events], (row - 0.4, 0.8), color=lane.colour)
    named = lanes if len(lanes) <= MOST_NAMED_LANES else []
    axes.set_yticks(range(len(named)), [lane.name for lane in named], parse_math=False)  # a "$" is not mathematics
    axes.set_ylim(max(len(lanes), 1) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.set_frame_on(False)


def _short(text: str) -> str:
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return line if len(line) <= LONGEST_NAME else line[: LONGEST_NAME - 1] + "…"
