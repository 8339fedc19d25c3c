"""The jobs that score and draw agents' clips."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings

import agents
import saliency
from agents.playing.replaying import played_on
from saliency.explanation import Explanation, Scoring
from saliency.parts import has_parts, render_parts
from saliency.shot import Drawable
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.protocols.content import Drawn, Panel
from studies.rendering.frozen_agents import load_agent
from studies.rendering.method_panels import captioned, store_parts
from studies.rendering.pictures import store_picture, store_thumbnail
from studies.storage.files import fetch, scratch, store


def score(job: Job, progress: Progress) -> dict[str, Any]:
    shot = job.payload["shot"]
    scores = saliency.score(
        load_agent(**job.payload["agent"]),
        agents.Recording.model_validate(shot["recording"]),
        shot["start"],
        shot["stop"],
        Scoring.model_validate(job.payload["scoring"]),
        cache=settings.HOME / "cache",
        device=settings.DEVICE,
        progress=progress,
    )
    return store_scores(job, scores)


def store_scores(job: Job, scores: saliency.Scores) -> dict[str, Any]:
    with scratch() as folder:
        scores.save(folder / "scores.npz")
        return {"files": [store(f"scores/{job.key}.npz", folder / "scores.npz")]}


def find_scale(job: Job, progress: Progress) -> dict[str, Any]:
    def parts(folder: Path) -> Iterator[saliency.Scores]:
        for name, start, stop in job.payload["parts"]:
            yield saliency.Scores.load(fetch(name, folder)).span(start, stop)

    with scratch() as folder:
        scale = saliency.colour_scale(Explanation.model_validate(job.payload["explanation"]), parts(folder))
    return {"scale": scale.model_dump(mode="json")}


def draw(job: Job, progress: Progress) -> dict[str, Any]:
    asked, agent = job.payload, load_agent(**job.payload["agent"])
    with scratch() as folder:
        shots = [
            saliency.Shot(
                agent,
                agents.Recording.model_validate(shot["recording"]),
                shot["start"],
                shot["stop"],
                shot["scores"] and saliency.Scores.load(fetch(shot["scores"], folder)),
                shot.get("paused", False),
            )
            for shot in asked["shots"]
        ]
    return store_drawing(job, shots).as_result()


def draw_sequel(job: Job, progress: Progress) -> dict[str, Any]:
    """A stored game may end soon after its decision, so the agent plays on from there."""
    asked, agent = job.payload, load_agent(**job.payload["agent"])
    game = played_on(agent, agents.Recording.model_validate(asked["recording"]), asked["stop"])
    return store_drawing(job, [saliency.Shot(agent, game, asked["start"], min(asked["stop"], len(game)))]).as_result()


def store_drawing(job: Job, shots: Sequence[Drawable]) -> Drawn:
    """With the job's explanation and colour scale."""
    name, explanation = f"stimuli/{job.key}", Explanation.model_validate(job.payload["explanation"])
    scale = job.payload["scale"] and saliency.Scale.model_validate(job.payload["scale"])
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
            size = {"width": made.width, "height": made.height, "seconds": made.frames / made.fps}
            panels = (Panel(kind="video", file=store(f"{name}.mp4", video), **size),)
            thumbnail = store_thumbnail(name, video)
    return Drawn(captioned(panels, shots, explanation), thumbnail)
