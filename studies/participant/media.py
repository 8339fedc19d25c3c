"""Clips and pictures, under addresses that say nothing but whose turn they belong to."""

import mimetypes
import re
from typing import IO

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from studies.errors import TurnedAway
from studies.fieldwork import access
from studies.fieldwork.statements import stages_from
from studies.jobs.integrity.serving import open_intact
from studies.models import Participant, Protocol
from studies.participant import illustrations, pages
from studies.protocols.frozen import frozen

RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")
IN_MEMORY_BYTES = 250_000  # below this, one read costs less than having the server's loop page through the file


@require_safe
def panel(request: HttpRequest, token: str, position: str, index: str) -> HttpResponseBase:
    try:
        participant = access.by_link(token)
        stage = stages_from(participant, int(position), 1)[int(position)]
    except (Participant.DoesNotExist, TurnedAway, KeyError):
        raise Http404 from None
    # One stage ahead, for preloading.
    if stage.position > participant.position + 1 or participant.state == Participant.State.WITHDRAWN:
        raise Http404
    files = pages.files(participant, stage) if access.reaches(participant, stage.position) else []
    if int(index) >= len(files) or not files[int(index)]:
        raise Http404
    return send(request, files[int(index)])


@require_safe
def picture(request: HttpRequest, token: str, code: str) -> HttpResponseBase:
    try:
        participant = access.by_link(token)
    except (Participant.DoesNotExist, TurnedAway):
        raise Http404 from None
    if participant.state == Participant.State.WITHDRAWN:
        raise Http404
    return _send_picture(request, participant.protocol_id, code)


@require_safe
def consent_picture(request: HttpRequest, token: str, protocol: str, code: str) -> HttpResponseBase:
    """The address names the protocol, so that an amendment changes no consent page that is being read."""
    ready = Protocol.objects.filter(study__token=token, hash=protocol, state=Protocol.State.READY)
    return _send_picture(request, get_object_or_404(ready.only("pk")).pk, code)


def _send_picture(request: HttpRequest, protocol: int, code: str) -> HttpResponseBase:
    base = request.path_info.removesuffix(f"picture/{code}")
    for name in (file for shown in frozen(protocol).on_pages for file in shown.content.files):
        if constant_time_compare(illustrations.code(base, name), code):
            return send(request, name)
    raise Http404


def send(request: HttpRequest, name: str) -> HttpResponseBase:
    """A stored file, or the range asked for: Safari plays no video without ranges. No header names or dates it."""
    try:
        file = open_intact(name)
    except FileNotFoundError:
        raise Http404 from None
    size, asked = file.size, RANGE.fullmatch(request.headers.get("Range", "").strip())
    first, last = asked.groups() if asked else ("", "")
    start, stop, status = 0, size, 200
    if first and (not last or int(last) >= int(first)):
        start, stop, status = int(first), min(size, int(last) + 1) if last else size, 206
    elif last and not first:
        start, status = max(0, size - int(last)), 206
    if start >= size:
        file.close()
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    part, kind = _Slice(file, start, stop), mimetypes.guess_type(name)[0]
    response: HttpResponseBase
    if stop - start > IN_MEMORY_BYTES:
        response = FileResponse(part, status=status, content_type=kind)
    else:
        with file:
            response = HttpResponse(part.read(), kind, status, headers={"Content-Length": stop - start})
    response["Accept-Ranges"] = "bytes"
    if status == 206:
        response["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return response


class _Slice:
    """Part of a file, without its name. It can seek, so waitress sends it from its own loop and a slow download
    holds no thread."""

    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self._file, self._stop = file, stop
        self.tell, self.close = file.tell, file.close
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        left = max(0, self._stop - self.tell())
        return self._file.read(left if size < 0 else min(size, left))

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(self._stop + offset) if whence == 2 else self._file.seek(offset, whence)
