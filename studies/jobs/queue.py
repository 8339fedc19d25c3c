"""Jobs live in the database. A worker holds one under a lease, and a lease that runs out frees the job again."""

import hashlib
import json
import random
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from studies.models import Job, Protocol
from studies.models.protocols import new_token

MAX_ATTEMPTS = 3
UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)
MEND = "mend"  # the kind that goes first, since a participant may be waiting
DISK_FULL = "the disk is full"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def enqueue(kind: str, key: str, payload: dict[str, Any], game: str = "") -> Job:
    return Job.objects.get_or_create(key=key, defaults={"kind": kind, "payload": payload, "game": game})[0]


def requeue(jobs: QuerySet[Job]) -> None:
    jobs.update(state=Job.State.QUEUED, attempts=0, error="", progress=0, result=None)


def claimable() -> QuerySet[Job]:
    return Job.objects.filter(Q(state=Job.State.QUEUED) | Q(state=Job.State.RUNNING, leased_until__lt=timezone.now()))


def claim(games: Collection[str] = (), declined: Collection[str] = ()) -> Job | None:
    """A job that nobody holds, now held by the caller. Those of these games come before a study's others. Those with a
    `declined` key are left to other workers, until the queue has stood still for as long as a lease."""
    claimable().filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        error=f"its worker stopped {MAX_ATTEMPTS} times before finishing. It may have run out of memory",
    )
    waiting = claimable().filter(attempts__lt=MAX_ATTEMPTS).order_by("pk").values_list("pk", flat=True)
    lately = timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    if declined and Job.objects.filter(Q(state=Job.State.RUNNING) | Q(finished_at__gt=lately)).exists():
        waiting = waiting.exclude(key__in=declined)
    while pk := _next(waiting, games):
        holder = new_token()
        # Of two workers that picked the same job, only one still finds it claimable here.
        taken = claimable().filter(pk=pk)
        if taken.update(state=Job.State.RUNNING, holder=holder, attempts=F("attempts") + 1, leased_until=_lease()):
            return Job.objects.filter(pk=pk, holder=holder).first()
    return None


def _next(waiting: QuerySet[Job, int], games: Collection[str]) -> int | None:
    """The studies that are rendering draw lots, so that a small one does not wait for all of a large one. The console's
    own jobs count as one more study. The winner gives its oldest job, if it has none of those games."""
    rivals = [None, *Protocol.objects.filter(state=Protocol.State.RENDERING).values_list("pk", flat=True)]
    drawn = random.sample(rivals, len(rivals))
    lots = (jobs.filter(protocols=protocol) for protocol in drawn for jobs in (waiting.filter(game__in=games), waiting))
    return next(filter(None, (jobs.first() for jobs in (waiting.filter(kind=MEND), *lots, waiting))), None)


def renew(job: Job, progress: float) -> None:
    _held(job).update(leased_until=_lease(), progress=progress)


def finish(job: Job, result: dict[str, Any]) -> None:
    _held(job).update(state=Job.State.DONE, result=result, progress=1, error="", finished_at=timezone.now())


def fail(job: Job, error: str) -> None:
    _held(job).update(state=Job.State.FAILED, error=_storable(error), finished_at=timezone.now())


def postpone(job: Job, error: str) -> None:
    """For trouble that is not the job's own, such as a full disk: tries again after a lease, without counting."""
    _held(job).update(attempts=F("attempts") - 1, leased_until=_lease(), error=error)


def release(job: Job, error: str = "") -> None:
    """Lets another worker take the job at once."""
    _held(job).update(state=Job.State.QUEUED, error=_storable(error))


def _storable(error: str) -> str:
    """An error may quote a damaged file. Postgres stores no NUL, and neither database half of a surrogate pair."""
    return error.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def decline(job: Job) -> None:
    """Lets another worker take the job at once, without counting."""
    _held(job).update(state=Job.State.QUEUED, attempts=F("attempts") - 1, finished_at=timezone.now())


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, holder=job.holder, state=Job.State.RUNNING)


def _lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
