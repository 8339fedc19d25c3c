"""Lets a plan ask for jobs' results as if they were there. The plan is simply run again until they all are."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from django.db.models import QuerySet
from pydantic_core import to_jsonable_python

from saliency.explanation import VERSION
from studies.errors import StudyError
from studies.jobs import mend_orders, queue
from studies.jobs.payloads import Payload
from studies.models import Job, Protocol
from studies.storage import hashes

In = TypeVar("In")
Out = TypeVar("Out")


class Waiting(Exception):
    """A job that is needed has not finished."""


class FilesAwaited(StudyError):
    """The researcher has to bring more files. `awaited` is kept among the protocol's findings."""

    def __init__(self, message: str, awaited: dict[str, Any]) -> None:
        super().__init__(message)
        self.awaited = awaited


class Work:
    def __init__(self, protocol: Protocol | None) -> None:
        """Without a protocol the jobs belong to none, until one asks for the same."""
        self.protocol = protocol
        self._jobs = {job.key: job for job in protocol.jobs.defer("payload")} if protocol else {}

    @property
    def jobs(self) -> QuerySet[Job]:
        """Those that have been asked for."""
        return Job.objects.filter(key__in=self._jobs)

    def result(self, kind: str, **payload: Any) -> dict[str, Any]:
        """The payload holds all that affects the result, so equal requests share one job across all studies."""
        return self._result(kind, to_jsonable_python(payload), "")

    def result_of(self, payload: Payload) -> dict[str, Any]:
        return self._result(payload.kind, payload.stored(), "" if payload.game_seed is None else str(payload.game_seed))

    def _result(self, kind: str, payload: dict[str, Any], game: str) -> dict[str, Any]:
        if (result := self._job(kind, queue.digest(kind, VERSION, payload), payload, game).result) is None:
            raise Waiting
        return result

    def _job(self, kind: str, key: str, payload: dict[str, Any], game: str) -> Job:
        if key in self._jobs:
            return self._jobs[key]
        job = queue.enqueue(kind, key, payload, game)
        if job.state == Job.State.FAILED:
            queue.requeue(Job.objects.filter(pk=job.pk))
        # Lost scores and games can wait until a job needs them.
        elif lost := [name for name in files_of(job) if name.startswith("stimuli/") and not hashes.looks_whole(name)]:
            mending = self._jobs.get(mend_orders.mend_key(lost[0])) or self._add(*mend_orders.mend(lost))
            if mending.state != Job.State.DONE:
                raise Waiting
            # It could not be made as it was. Others may have seen it under that name, so this protocol gets its own.
            return self._job(kind, queue.digest(key, "anew"), payload, game)
        return self._add(job)

    def _add(self, job: Job) -> Job:
        if self.protocol:
            self.protocol.jobs.add(job)
        self._jobs[job.key] = job
        return job


def files_of(job: Job) -> list[str]:
    return (job.result or {}).get("files", [])


def remembered(function: Callable[..., Out]) -> Callable[..., Out]:
    """Like `functools.cache`, and remembers having to wait too. Every clip of a set asks for the same scale."""

    @cache
    def attempt(*arguments: Any) -> tuple[Out] | None:
        try:
            return (function(*arguments),)
        except Waiting:
            return None

    def call(*arguments: Any) -> Out:
        if (outcome := attempt(*arguments)) is None:
            raise Waiting
        return outcome[0]

    return call


def each(function: Callable[[In], Out], values: Iterable[In]) -> list[Out]:
    """Like `map`, but goes on past a value that has to wait, so that all jobs that can start are queued."""
    results, waiting = [], False
    for value in values:
        try:
            results.append(function(value))
        except Waiting:
            waiting = True
    if waiting:
        raise Waiting
    return results
