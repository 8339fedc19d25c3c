"""Celery only wakes workers. A lost message delays work until the next sweep and loses nothing."""

import logging
import threading
import time
from typing import Any

from celery.signals import worker_ready
from kombu.exceptions import OperationalError

from secondguess.celery import app
from studies.jobs import queue
from studies.jobs.workers.worker import work_once

log = logging.getLogger(__name__)
SWEEP_SECONDS = 1


@app.task(name="secondguess.work")
def work() -> None:
    if work_once():
        # One for this worker, and one more so that idle workers join a new batch without waiting for a sweep.
        for _ in range(min(2, queue.claimable().count())):
            wake()


def wake() -> None:
    try:
        work.apply_async(expires=30 * SWEEP_SECONDS, retry=False)
    except OperationalError as error:
        log.warning("the broker cannot be reached: %s", error)


@worker_ready.connect
def start_sweeping(**_: Any) -> None:
    """Each wake-up takes any job that is waiting or whose lease ran out, and passes itself on while there is work."""

    def sweep() -> None:
        while True:
            wake()
            time.sleep(SWEEP_SECONDS)

    threading.Thread(target=sweep, daemon=True).start()
