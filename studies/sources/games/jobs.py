"""Finds a set's colour scale, and stores scores and drawings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import saliency
from saliency.parts import Film, has_parts, render_parts
from saliency.shot import Drawable
from studies.jobs.kinds import Progress
from studies.jobs.rendering.pictures import store_picture, store_thumbnail
from studies.models import Job
from studies.protocols.content import Drawn
from studies.sources.games.method_panels import captioned, store_parts, store_video
from studies.sources.games.payloads import ColourScale, Drawing
from studies.storage.files import fetch, scratch, store


def store_scores(job: Job, scores: saliency.Scores) -> dict[str, Any]:
    with scratch() as folder:
        scores.save(folder / "scores.npz")
        return {"files": [store(f"scores/{job.key}.npz", folder / "scores.npz")]}


def find_scale(job: Job, progress: Progress, payload: ColourScale) -> dict[str, Any]:
    def parts(folder: Path) -> Iterator[saliency.Scores]:
        for name, start, stop in payload.parts:
            yield saliency.Scores.load(fetch(name, folder)).span(start, stop)

    with scratch() as folder:
        scale = saliency.colour_scale(payload.explanation, parts(folder))
    return {"scale": scale.model_dump(mode="json")}


def store_drawing(job: Job, payload: Drawing, shots: Sequence[Drawable]) -> Drawn:
    name, explanation = f"stimuli/{job.key}", payload.explanation
    scale: Any = payload.scale and saliency.Scale.model_validate(payload.scale)
    with scratch() as folder:
        if explanation.layout == "stills":
            stills = saliency.render_stills(shots[0], explanation, scale)
            panels = tuple(store_picture(f"{name}-{index}", still) for index, still in enumerate(stills))
            thumbnail = store_thumbnail(name, stills[-1])
        elif has_parts(shots, explanation):
            parts = render_parts(shots, explanation, scale, folder)
            return store_parts(name, parts, shots, explanation)
        else:
            video = folder / "clip.mp4"
            made = saliency.render(shots, explanation, scale, video)
            panels = (store_video(name, Film(file=video, made=made)),)
            thumbnail = store_thumbnail(name, video)
    return Drawn(captioned(panels, shots, explanation), thumbnail)
