"""For proxies and monitors: can an answer be stored now?"""

import logging
import threading

from django.db import Error as DatabaseError
from django.db.models import F
from django.http import HttpRequest, JsonResponse

from studies.database import writing_within
from studies.models import Participant, Response, StoredFile

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 3
BALLAST = "x" * 32_000  # more pages than an answer writes, so that a disk with room for only a few counts as full


class Probe:
    """One request at a time tries to write. Those that come meanwhile get the last verdict, and hold no thread."""

    def __init__(self) -> None:
        self._turn, self._ok = threading.Lock(), True

    def ok(self) -> bool:
        if self._turn.acquire(blocking=False):
            try:
                _write()
                self._ok = True
            except DatabaseError as error:
                if self._ok:
                    log.error("answers cannot be stored: %s", error)
                self._ok = False
            finally:
                self._turn.release()
        return self._ok


def _write() -> None:
    """A real commit, which leaves nothing behind."""
    with writing_within(PATIENCE_SECONDS):
        # These match no row, but need the same locks and rights as an answer.
        Response.objects.filter(pk=0).update(attempt=F("attempt"))
        Participant.objects.filter(pk=0).update(position=F("position"))
        StoredFile.objects.create(name="health", obstacle=BALLAST).delete()


_probe = Probe()


def health(request: HttpRequest) -> JsonResponse:
    ok = _probe.ok()
    return JsonResponse({"ok": ok}, status=200 if ok else 503)
