"""Without a broker, jobs run in child processes that end when the queue has been empty for a while."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from django.db import Error as DatabaseError

from studies.jobs import queue
from studies.jobs.rendering.assembly import unfinished
from studies.jobs.workers.worker import work_once

log = logging.getLogger(__name__)
IDLE_SECONDS = 5.0
# Many small passes scale better over processes than over threads.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would hand each large array back to the system and ask for it again, which takes a third of a gradient's time.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def end_of_input() -> threading.Event:
    """A parent holds the other end of its child's input, which the system closes however the parent ends. Its process
    ID would not do: in a virtual environment on Windows, a launcher stands between the two."""
    ended, pipe = threading.Event(), os.dup(0)
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)  # on Windows, loading a library can hang while the standard input is being read

    def watch() -> None:
        with suppress(OSError):
            os.read(pipe, 1)
        ended.set()

    threading.Thread(target=watch, daemon=True).start()
    return ended


def work(parent: threading.Event | None = None) -> None:
    """Works for good, or as a child until the work has gone or the event says that the parent has."""
    busy_at = time.monotonic()
    while parent is None or (not parent.is_set() and time.monotonic() - busy_at < IDLE_SECONDS):
        try:
            worked = work_once()
            if worked or (parent and unfinished().exists()):
                busy_at = time.monotonic()
        except DatabaseError as error:
            log.warning("waiting for the database: %s", error)
            time.sleep(2)
            continue
        if not worked:
            time.sleep(0.25 if parent else 1)


class Children:
    """Call `tend` every so often. It starts a child for each waiting job, up to one a core."""

    def __init__(self, most: int | None = None) -> None:
        self._most = most or cores()
        self._running: list[subprocess.Popen[bytes]] = []

    def tend(self) -> None:
        for ended in [child for child in self._running if child.poll() is not None]:
            ended.communicate()  # closes the pipe
            self._running.remove(ended)
        wanted = len(self._running) + queue.claimable().count()
        wanted = wanted or unfinished().exists()
        for _ in range(min(self._most, wanted) - len(self._running)):
            # -P keeps the current folder, where a researcher may have an `analysis` of their own, off the path.
            command = [sys.executable, "-P", "-m", "secondguess", "worker", "--child"]
            environment = KEEP_MEMORY | os.environ | ONE_THREAD
            self._running.append(subprocess.Popen(command, env=environment, stdin=PIPE, stdout=DEVNULL))

    def stop(self) -> None:
        for child in self._running:
            child.terminate()
        for child in self._running:
            child.communicate()
