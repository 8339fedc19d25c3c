"""Checks and mends from the command line, which waits for the outcome."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings

from studies.errors import StudyError
from studies.jobs import mend_orders, queue
from studies.jobs.integrity import copies, survey
from studies.jobs.integrity.survey import Lost, Progress
from studies.jobs.workers.embedded import Children
from studies.models import Job, Protocol
from studies.storage import hashes

PATIENCE_SECONDS = 20
LISTED = 20


@dataclass(frozen=True)
class Repair:
    mended: list[str]  # a sentence for each file
    lost: list[Lost]


def repair(files: survey.Files, archive: Path | None = None, progress: Progress = lambda done, total: None) -> Repair:
    """Files are taken from `archive`, a backup or a study pack, where it has them."""
    found = survey.inspect(files)
    before = {one.file: hashes.known(one.file).sha256 for one in found}
    if archive:
        copies.from_archive(archive, set(before))
    # Here, since a worker may be on another machine.
    wanted = {name for name in before if hashes.known(name).fault and not copies.from_this_machine(name)}
    if mend_orders.mend(wanted):
        _wait(progress)
    mended, lost = [], []
    for one in found:
        if (now := hashes.known(one.file)).fault:
            failed = Job.objects.filter(key=mend_orders.mend_key(one.file)).values_list("error", flat=True).first()
            idle = "No worker has mended it yet. Is `secondguess worker` running?"
            lost.append(replace(one, obstacle=now.obstacle or failed or idle))
        else:
            same = one.file not in wanted or now.sha256 in (before[one.file], hashes.key_of(one.file))
            how = "is back" if same else "was drawn again, and is not known to be the same byte for byte"
            mended.append(f"{one.study}: {one.what} was {one.fault}, and {how}")
    return Repair(mended, lost)


def make_whole(protocol: Protocol, warn: Callable[[str], None]) -> None:
    """Before a protocol is opened or packed."""
    outcome = repair(survey.files_of([protocol.pk], [protocol.pk]))
    for line in listed(outcome.mended):
        warn(line)
    if outcome.lost:
        raise StudyError("\n".join(["some stored files are lost:", *listed(outcome.lost)]))


def listed(files: list[str] | list[Lost]) -> list[str]:
    more = [f"and {len(files) - LISTED:,} more"] if len(files) > LISTED else []
    return [*map(str, files[:LISTED]), *more]


def _wait(progress: Progress) -> None:
    waiting = Job.objects.filter(kind=queue.MEND, state__in=queue.UNFINISHED)
    total, busy_at = waiting.count(), time.monotonic()
    with ExitStack() as stack:
        stack.callback((children := Children()).stop)
        while (left := waiting.count()) and time.monotonic() - busy_at < PATIENCE_SECONDS:
            if not settings.REDIS_URL:
                children.tend()
            if not settings.REDIS_URL or Job.objects.filter(state=Job.State.RUNNING).exists():
                busy_at = time.monotonic()
            if waiting.filter(error=queue.DISK_FULL).exists():
                return
            progress(max(total - left, 0), total)
            time.sleep(0.25)
