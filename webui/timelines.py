"""Routes that import and export timeline files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from engine.formats import FORMATS, Timeline, read_timeline, save_scene
from engine.formats.timeline import LATE_START
from webui.draft import Draft, show_scene
from webui.shelf import Shelf
from webui.uploads import called, save_body
from webui.workers import Workers

TITLES = {
    "cueline": "Cueline scene",
    "audacity": "Audacity labels",
    "reaper": "Reaper regions",
    "desed": "DESED table",
    "jams": "JAMS",
    "webvtt": "WebVTT",
}
EXPORTS = [{"name": name, "title": TITLES.get(name, name), "ending": ending} for name, ending in FORMATS.items()]
UNNAMED = "\0"  # stands in for a missing name, which a scene does not allow but the editor does


def timeline_routes(shelf: Shelf, workers: Workers) -> APIRouter:
    router = APIRouter()

    @router.post("/upload/timeline")
    async def upload(request: Request, name: str, clip: str | None = None, shift: bool = False) -> dict[str, Any]:
        """Gives the scene, or the clips to choose among."""
        with shelf.scratch() as folder:
            path = Path(folder, "timeline" + next((ending for ending in FORMATS.values() if name.lower().endswith(ending)), ""))
            await save_body(request, path)
            with called(name, path):
                timeline = await workers.run(request, read_timeline, path)
        if clip is None and len(timeline.clips) > 1:
            return {"clips": timeline.clips}
        return await workers.run(request, _imported, timeline, clip, shift)

    @router.post("/export/{format}")
    def export(format: str, draft: Draft) -> Response:
        with shelf.scratch() as folder:
            path = Path(folder, "scene")
            save_scene(draft.scene(), path, format)
            return Response(path.read_bytes(), media_type="application/octet-stream")

    return router


def _imported(timeline: Timeline, clip: str | None, shift: bool) -> dict[str, Any]:
    by_clip = {name: [cue if cue.text else replace(cue, text=UNNAMED) for cue in cues] for name, cues in timeline.by_clip.items()}
    timeline = replace(timeline, by_clip=by_clip)
    scene, notes = timeline.scene(clip, shift=shift), timeline.notes(clip, shift)
    if scene.reference or any(event.reference for event in scene.events):  # they are paths, which a visitor may not choose
        notes.append("The file names reference recordings, which are not inside it. Attach them again.")
    shown = show_scene(scene)
    for event in shown["events"]:
        event["text"] = event["text"].replace(UNNAMED, "")
    first = min((event.start for event in scene.events), default=0)
    return {"scene": shown, "notes": notes, "lateStart": first if first > LATE_START else None}
