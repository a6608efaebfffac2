"""The interactive spectrogram, as a figure for plotly.js. Plotly's own classes would take a second to load and check it."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from engine.audio.picture import COLOUR_MAP, MOST_NAMED_LANES, Lane, lanes_of
from engine.audio.spectrogram import BANDS, LOUDEST, QUIETEST, band_centres, landmarks, spectrogram
from engine.take import Take

COLUMNS = 1200
COLOUR_SCALE = [[share, to_hex(colormaps[COLOUR_MAP](share))] for share in np.linspace(0, 1, 17).tolist()]


def spectrogram_plot(take: Take, start: int, end: int) -> dict[str, Any]:
    """The stretch between two samples, in the same number of columns however long it is."""
    lanes = lanes_of(take.plan.events)
    step = (end - start) / take.rate / COLUMNS
    bands = [f"{centre:.0f} Hz" for centre in band_centres(take.rate)]
    marks = landmarks(take.rate)
    levels = spectrogram(take.audio, take.rate, COLUMNS, start, end).round().astype(np.int8)
    heat = {
        "type": "heatmap",
        "z": {"dtype": "i1", "shape": f"{BANDS},{COLUMNS}", "bdata": b64encode(levels.tobytes()).decode()},
        "x0": start / take.rate + step / 2,
        "dx": step,
        "y": bands,
        "zmin": QUIETEST,
        "zmax": LOUDEST,
        "colorscale": COLOUR_SCALE,
        "colorbar": {"ticksuffix": " dB", "thickness": 10, "outlinewidth": 0},
        "hovertemplate": "%{x:.2f} s, %{y}: %{z} dB<extra></extra>",
    }
    layout = {
        "margin": {"l": 56, "r": 8, "t": 8, "b": 44},
        "xaxis": {
            "title": {"text": "Time (s)"},
            "range": [start / take.rate, end / take.rate],
            "showgrid": False,
            "zeroline": False,
        },
        "yaxis": {
            "title": {"text": "Frequency (Hz)"},
            "type": "category",  # evenly spaced rows are drawn as one picture, and others cell by cell
            "tickvals": [bands[int(height * BANDS)] for height in marks.values()],
            "ticktext": list(marks),
            "showgrid": False,
        },
        "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
        "showlegend": len(lanes) <= MOST_NAMED_LANES,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
    }
    return {"data": [heat, *_boundaries(lanes)], "layout": layout}


def _boundaries(lanes: list[Lane]) -> list[dict[str, Any]]:
    """A frame around each event. A trace is costly, so lanes too many to name share one for each colour."""
    groups: dict[object, list[Lane]] = {}
    for index, lane in enumerate(lanes):
        groups.setdefault(index if len(lanes) <= MOST_NAMED_LANES else lane.colour, []).append(lane)
    traces = []
    for index, group in enumerate(groups.values()):
        events = [event for lane in group for event in lane.events]
        top = 0.99 - 0.012 * index
        traces.append(
            {
                "type": "scatter",
                "x": [time for event in events for time in (event.start, event.start, event.end, event.end, None)],
                "y": [0, top, top, 0, None] * len(events),
                "yaxis": "y2",
                "mode": "lines",
                "line": {"color": group[0].colour, "width": 1.5},
                "name": escape(group[0].name, quote=False),  # plotly reads a subset of HTML
                "hoverinfo": "skip",
            }
        )
    return traces
