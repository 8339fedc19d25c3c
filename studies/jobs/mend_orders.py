"""Queues the jobs that mend files."""

from collections.abc import Iterable

from studies.jobs import queue
from studies.jobs.payloads import Mending
from studies.models import Job, StoredFile
from studies.storage import hashes


def mend_key(name: str) -> str:
    return queue.digest(queue.MEND, hashes.stem_of(name))


def mend(names: Iterable[str]) -> list[Job]:
    """One job for the files that were made together. What failed before is tried again."""
    stems = {}
    for name in names:
        StoredFile.objects.filter(name=name).exclude(obstacle="").update(obstacle="")
        stems[mend_key(name)] = hashes.stem_of(name)
    jobs = [queue.enqueue(queue.MEND, key, Mending(stem=stem).stored()) for key, stem in stems.items()]
    for job in jobs:
        queue.requeue(Job.objects.filter(pk=job.pk).exclude(state__in=queue.UNFINISHED))
        job.refresh_from_db()
    return jobs
