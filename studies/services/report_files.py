"""Where the console's exports and reports lie. Each file or folder has its job's key at the start of its name.
What belongs to no job is deleted, so whatever a worker leaves, even a killed one, goes once the key is taken away."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.storage import default_storage

from studies.errors import StudyError
from studies.models import Job
from studies.storage.files import store

STORED = "reports"
UNFINISHED = "unfinished-reports"  # in the worker's data folder, where it can be found again


@contextmanager
def workroom(job: Job) -> Iterator[Path]:
    (room := settings.HOME / UNFINISHED).mkdir(exist_ok=True)
    try:
        with TemporaryDirectory(dir=room, prefix=f"{job.key}-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError:
        check_wanted(job)  # if it is not, its files were deleted under its hands, which is no fault
        raise
    finally:
        sweep()


def scratch_of(study: int, pool: str) -> Path:
    """Where a command keeps a full export while it makes a public one. An erasure deletes what a killed one left."""
    return settings.HOME / "unfinished-exports" / f"{study}-{pool}"


def check_wanted(job: Job) -> None:
    if not Job.objects.filter(key=job.key).exists():
        raise StudyError("this report is no longer wanted")


def keep(job: Job, name: str, path: Path) -> str:
    return store(f"{STORED}/{job.key}/{name}", path)


def sweep() -> None:
    """The files are listed before the jobs, so that those of a job that starts meanwhile are safe."""
    stored, unfinished = _listed(STORED), list((settings.HOME / UNFINISHED).glob("*"))
    keys = tuple(Job.objects.filter(kind="report").values_list("key", flat=True))
    for folder in unfinished:
        if not folder.name.startswith(keys):
            shutil.rmtree(folder, ignore_errors=True)
    for name in stored:
        if not name.removeprefix(f"{STORED}/").startswith(keys):
            try:
                default_storage.delete(name)
            except OSError as error:
                if error.errno != errno.ENOTEMPTY:  # a worker has just written there, and sweeps when it ends
                    raise


def _listed(folder: str) -> list[str]:
    """All that lies in it, each folder after its files."""
    found = []
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        found += [f"{folder}/{name}" for name in files]
        for name in folders:
            found += [*_listed(f"{folder}/{name}"), f"{folder}/{name}"]
    return found
