"""Hands out a study's moments, for explanations that are computed elsewhere."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from agents.files import replacing
from studies.errors import StudyError
from studies.jobs import queue
from studies.jobs.rendering.keeping import Inputs, Kept
from studies.jobs.rendering.work import Waiting, Work, files_of
from studies.models import Job, Protocol, Study
from studies.protocols.content import Remarks
from studies.protocols.frozen import thaw
from studies.protocols.published import defaults_for, published
from studies.services import publish
from studies.sources.agent.imported_plan import Gaps, ImportedFiles, ImportPlan, Uses
from studies.sources.agent.moment_plan import played
from studies.sources.agent.payloads import MomentFile
from studies.sources.agent.plan import AgentPlan
from studies.sources.games.rejections import Rejections
from studies.storage import hashes
from studies.studyfile import Bundle
from studies.studyfile.defaults import with_defaults


@dataclass(frozen=True)
class Exchange:
    """What the console shows of a protocol that imports results."""

    folders: list[str]
    moments: int  # none in a study that came from a pack
    gaps: Gaps | None  # if they are why it is not ready


class _Request:
    """The jobs that `publish` would ask for, so that both get the same moments and neither searches twice."""

    def __init__(self, bundle: Bundle) -> None:
        study = Study.objects.filter(slug=bundle.slug).first()
        bundle = replace(bundle, study=with_defaults(bundle.study, defaults_for(bundle))).with_examples
        self._rejected = Rejections.of(before) if study and (before := publish.candidate(study)) else Rejections()
        self._kept = Kept(published(study), Inputs(bundle, {}, self._rejected.reasons))
        self._bundle, self._jobs = bundle, Job.objects.none()
        self._blocks = [trials for trials in bundle.study.blocks if trials.clips in played(bundle.study)]
        if not self._blocks:
            raise StudyError("this study shows no clips of an `agent`, so it has no moments")
        self.uses: Uses = []
        self.stored: dict[str, str] = {}

    def pending(self) -> QuerySet[Job] | None:
        if failed := self._jobs.filter(state=Job.State.FAILED).first():
            raise StudyError(failed.error)
        if self._jobs.filter(state__in=queue.UNFINISHED).exists():
            return self._jobs.all()
        work = Work(None)
        try:
            self.uses = AgentPlan(self._bundle, self._rejected, work, Remarks(), self._kept).shown(self._blocks)
            self.stored = ImportPlan(self._bundle, work).moment_files(self.uses)
            if not _remake_lost(work.jobs.filter(kind=MomentFile.kind)):
                return None
        except Waiting:
            pass
        self._jobs = work.jobs
        return self._jobs.all()


def write_folder(
    bundle: Bundle, out: Path, watch: Callable[[publish.Status], None], warn: Callable[[str], None]
) -> tuple[list[Path], Gaps]:
    """Returns the files, and how the results in the study's folder fit them. No study is stored or changed."""
    request = _Request(bundle)
    out.mkdir(parents=True, exist_ok=True)
    publish.keep_agents(bundle)
    publish.attend(request.pending, watch, warn)
    files = {out / f"{stem}.npz": name for stem, name in request.stored.items()}
    for path, name in files.items():
        with default_storage.open(name) as source, replacing(path) as draft, draft.open("wb") as target:
            shutil.copyfileobj(source, target)
    return list(files), ImportedFiles(request.uses, bundle.imported_files).gaps()


def exchange(protocol: Protocol) -> Exchange | None:
    if protocol.state == Protocol.State.RENDERING or not (folders := thaw(protocol).imported_folders):
        return None
    awaited = protocol.findings.get("awaited")
    return Exchange(folders, protocol.jobs.filter(kind=MomentFile.kind).count(), Gaps(**awaited) if awaited else None)


def write_archive(protocol: Protocol, out: IO[bytes], *, only_missing: bool) -> None:
    jobs = protocol.jobs.filter(kind=MomentFile.kind)
    if only_missing:
        stems = set(protocol.findings.get("awaited", {}).get("stems", []))
        jobs = jobs.filter(pk__in=[job.pk for job in jobs if job.payload["stem"] in stems])
    if not jobs.exists():
        raise StudyError("no moments were written for this protocol. `secondguess moments` writes them")
    if _remake_lost(jobs):
        raise StudyError("some of the moments are being written again. Try again in a minute")
    with ZipFile(out, "w") as archive:
        for job in jobs.order_by("pk"):
            with (
                default_storage.open(files_of(job)[0]) as source,
                archive.open(f"{MomentFile.model_validate(job.payload).stem}.npz", "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)


def _remake_lost(jobs: QuerySet[Job]) -> bool:
    """Whether any file is not there yet. No participant has seen one, so it can simply be written again."""
    waiting = jobs.defer("payload")
    lost = [job.pk for job in waiting if not job.result or hashes.check(files_of(job)[0]).fault]
    queue.requeue(Job.objects.filter(pk__in=lost).exclude(state__in=queue.UNFINISHED))
    return bool(lost)
