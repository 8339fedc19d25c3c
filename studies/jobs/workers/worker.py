"""Runs one job at a time."""

import errno
import json
import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection

from saliency.errors import AbsentMethod
from studies.jobs import queue
from studies.jobs.integrity.mending import perform
from studies.jobs.kinds import REFUSALS, Progress
from studies.jobs.rendering.assembly import advance_all
from studies.models import Job
from studies.storage import hashes

log = logging.getLogger(__name__)
_games: deque[str] = deque(maxlen=8)  # the last ones that this process has played
_declined: set[str] = set()  # the keys of the jobs whose plugin this process lacks


def work_once() -> bool:
    """Runs the next job and plans what follows from it. Returns whether there was one."""
    close_old_connections()
    if job := queue.claim(list(_games), list(_declined)):
        _games.extend({job.game} - {"", *_games})
        _run(job)
    advance_all()
    return job is not None


def _run(job: Job) -> None:
    try:
        with _leased(job) as progress:
            result = perform(job, progress)
            json.dumps(result, allow_nan=False)  # A result that cannot be stored is the job's fault.
            hashes.record(result.get("files", ()))
    except REFUSALS as error:
        if isinstance(error, AbsentMethod) and job.key not in _declined:
            _declined.add(job.key)
            queue.decline(job)
        else:
            _declined.discard(job.key)
            queue.fail(job, str(error))
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            queue.postpone(job, queue.DISK_FULL)
            return
        log.exception("job %s (%s) failed", job.pk, job.kind)
        again = queue.release if job.attempts < queue.MAX_ATTEMPTS else queue.fail
        again(job, f"{type(error).__name__}: {error}")
    except (KeyboardInterrupt, SystemExit):
        queue.release(job)
        raise
    else:
        queue.finish(job, result)


@contextmanager
def _leased(job: Job) -> Iterator[Progress]:
    """Renews the lease, and stores the progress, for as long as this process lives."""
    share, stop = 0.0, threading.Event()

    def report(done: int, total: int) -> None:
        nonlocal share
        share = done / max(total, 1)

    def beat() -> None:
        while not stop.wait(min(2, settings.JOB_LEASE_SECONDS / 4)):
            with suppress(DatabaseError):  # the database may be restarting; the next beat tries again
                close_old_connections()
                queue.renew(job, share)
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield report
    finally:
        stop.set()
        thread.join()
