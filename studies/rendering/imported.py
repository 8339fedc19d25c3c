"""The jobs that write a moment for computing elsewhere, and that read what came back."""

from typing import Any

import agents
from saliency.explanation import Scoring
from saliency.imported.moments import save_moment
from saliency.imported.results import ResultFile, imported_scores
from saliency.shot import Shot
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.rendering.frozen_agents import load_agent
from studies.storage.files import fetch, scratch, store


def write_moment(job: Job, progress: Progress) -> dict[str, Any]:
    with scratch() as folder:
        save_moment(_shot(job), folder / "moment.npz")
        return {"files": [store(f"moments/{job.key}.npz", folder / "moment.npz")]}


def read_results(job: Job, progress: Progress) -> dict[str, Any]:
    asked = job.payload
    with scratch() as folder:
        files = [ResultFile(name, fetch(upload, folder)) for name, upload in asked["results"]]
        lent = ResultFile(asked["lent"][0], fetch(asked["lent"][1], folder)) if "lent" in asked else None
        imported_scores(_shot(job), Scoring.model_validate(asked["scoring"]), files, lent).save(folder / "scores.npz")
        return {"files": [store(f"scores/{job.key}.npz", folder / "scores.npz")]}


def _shot(job: Job) -> Shot:
    shot = job.payload["shot"]
    recording = agents.Recording.model_validate(shot["recording"])
    return Shot(load_agent(**job.payload["agent"]), recording, shot["start"], shot["stop"])
