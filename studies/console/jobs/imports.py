"""The jobs that look into uploads."""

from pathlib import Path
from typing import Any, Literal

from django.contrib.auth.models import User

import agents
from studies.jobs.console_payloads import AgentImport, PackImport
from studies.jobs.kinds import Progress
from studies.models import Job
from studies.outputs import packs
from studies.storage.files import fetch, scratch, store


def agent(job: Job, progress: Progress, payload: AgentImport) -> dict[str, Any]:
    with scratch() as folder:
        file = _fetched(payload.upload, payload.file, folder / "upload")
        normalise: Path | Literal[False] | None = False if payload.no_normalise else None
        if payload.normalise:
            normalise = _fetched(payload.normalise, payload.normalise_file, folder / "other")
        chosen = payload.model_dump(include={"game", "settings", "network"})
        added = agents.add(payload.name, file, folder / "agents", normalise=normalise, **chosen)
        assert added.card.path and added.tryout
        stored = store(f"incoming/{job.key}.safetensors", added.card.path)
    tried = {"score": added.tryout.score, "random_score": added.tryout.random_score}
    return {"file": stored, "format": added.format, "warnings": list(added.warnings), **tried}


def pack(job: Job, progress: Progress, payload: PackImport) -> dict[str, Any]:
    with scratch() as folder:
        file = _fetched(payload.upload, payload.file, folder / "upload")
        protocol = packs.unpack(file, User.objects.get(pk=payload.user))
    return {"slug": protocol.study.slug}


def _fetched(stored: str, name: str, folder: Path) -> Path:
    """Under the name that its owner knows it by, which errors repeat."""
    folder.mkdir()
    return fetch(stored, folder).rename(folder / Path(name).name[-60:])
