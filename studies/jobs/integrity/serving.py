"""Opens a stimulus for a browser. One that is damaged is never sent, and one that is lost is reported and mended."""

import logging
import time
from contextlib import suppress

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError

from studies.jobs import mend_orders
from studies.models import StoredFile
from studies.storage import hashes
from studies.storage.hashes import Fault

log = logging.getLogger(__name__)
TRUST_SECONDS = 60
HASHED_BYTES = 20_000_000  # a larger file would keep a request waiting, so only its size is compared
_trusted: dict[str, tuple[int, float]] = {}  # by name: the size, and until when it alone will do


def open_intact(name: str) -> File:
    """Raises FileNotFoundError for a damaged file too."""
    try:
        file = default_storage.open(name)
    except FileNotFoundError:
        _report(hashes.known(name), Fault.MISSING)
        raise
    size, until = _trusted.get(name, (0, 0))
    if size == file.size and time.monotonic() < until:
        return file
    if not _intact(state := hashes.known(name), file):
        file.close()
        _report(state, Fault.DAMAGED)
        raise FileNotFoundError(name)
    if state.sha256 and not state.fault:
        _trusted[name] = file.size, time.monotonic() + TRUST_SECONDS
    else:
        with suppress(DatabaseError):  # it has been put back, or it has no hash yet: a job judges it
            if state.fault or (state._state.adding and StoredFile.objects.get_or_create(name=name)[1]):
                mend_orders.mend([name])
    file.seek(0)
    return file


def _intact(state: StoredFile, file: File) -> bool:
    if not state.sha256:
        return not state.fault
    if file.size > HASHED_BYTES:
        return file.size == state.size and not state.fault
    return hashes.measure(state.name, file).sha256 == state.sha256


def _report(state: StoredFile, fault: Fault) -> None:
    _trusted.pop(state.name, None)
    if not state.obstacle:
        log.warning("the stored file %s is %s, and will be made again if it can be", state.name, fault)
        with suppress(DatabaseError):
            StoredFile.objects.update_or_create(name=state.name, defaults={"fault": fault})
            mend_orders.mend([state.name])
