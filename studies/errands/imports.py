"""The jobs that look into uploads."""

from pathlib import Path
from typing import Any, Literal

from django.contrib.auth.models import User

import agents
from studies import packs
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.storage.files import fetch, scratch, store


def agent(job: Job, progress: Progress) -> dict[str, Any]:
    asked = job.payload
    with scratch() as folder:
        file, agents_folder = _upload(job, folder), folder / "agents"
        normalise: Path | Literal[False] | None = False if asked.get("no_normalise") else None
        if "normalise" in asked:
            normalise = _fetched(asked["normalise"], asked["normalise_file"], folder / "other")
        chosen: dict[str, Any] = {key: asked.get(key) for key in ("game", "settings", "network")}
        added = agents.add(asked["name"], file, agents_folder, normalise=normalise, **chosen)
        assert added.card.path and added.tryout
        stored = store(f"incoming/{job.key}.safetensors", added.card.path)
    tried = {"score": added.tryout.score, "random_score": added.tryout.random_score}
    return {"file": stored, "format": added.format, "warnings": list(added.warnings), **tried}


def pack(job: Job, progress: Progress) -> dict[str, Any]:
    with scratch() as folder:
        protocol = packs.unpack(_upload(job, folder), User.objects.get(pk=job.payload["user"]))
    return {"slug": protocol.study.slug}


def _upload(job: Job, folder: Path) -> Path:
    return _fetched(job.payload["upload"], job.payload["file"], folder / "upload")


def _fetched(stored: str, name: str, folder: Path) -> Path:
    """Under the name that its owner knows it by, which errors repeat."""
    folder.mkdir()
    return fetch(stored, folder).rename(folder / Path(name).name[-60:])
