"""What waitress needs in order to hold a crowd. Each change answers a cost that benchmarks/serving.py showed."""

import json
import os
import random
import sys
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from copy import copy
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.http import HttpResponse
from waitress.adjustments import Adjustments
from waitress.buffers import ReadOnlyFileBasedBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask
from waitress.utilities import RequestEntityTooLarge

from secondguess.security import MAX_ANSWER_BYTES, TOO_LONG, takes_uploads

MOST = 4000
KEPT_OPEN = 40
SMALL_BYTES = 20_000


class QuickTask(WSGITask):
    def start(self) -> None:
        super().start()
        # Every turn of waitress's loop visits every connection, so a crowd's idle ones would cost a fifth of the rate.
        if len(self.channel.server.active_channels) > KEPT_OPEN:
            self.set_close_on_finish()


class TooLong(RequestEntityTooLarge):
    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        """In JSON, or the participant's page would take it for a broken connection and send the same again."""
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], json.dumps(TOO_LONG).encode()


class Parser(HTTPRequestParser):
    """waitress takes in a whole body before Django sees the request, and has only one limit for all routes."""

    adj: Adjustments
    error: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None and not takes_uploads(self.path):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_ANSWER_BYTES

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.expect_continue = False  # or waitress would ask for the body all the same
            if not takes_uploads(self.path):
                self.error = TooLong("")
        return consumed


class Channel(HTTPChannel):
    task_class = QuickTask
    parser_class = Parser

    def writable(self) -> bool:
        """The thread that serves a request sends what it can by itself, and wakes the loop when it is done.
        Until then the loop would only spin on that thread's lock, which costs a fifth of the rate."""
        served = self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        return not served and bool(super().writable())

    def __repr__(self) -> str:
        return "<a connection>"  # waitress logs this after a socket error, and its own has the visitor's address


def limit() -> int:
    """Many systems allow 256 or 1,024 open files unless asked for more. A download needs two."""
    if sys.platform == "win32":
        return 500  # all that its `select` can watch
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST + 100
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return (allowed - 100) // 2


def share_a_core(threads: Iterable[threading.Thread]) -> None:
    """Only one of them runs Python at a time, and handing that turn from core to core costs a quarter of the rate."""
    if hasattr(os, "sched_setaffinity"):
        core = random.choice(sorted(os.sched_getaffinity(0)))
        for thread in threads:
            with suppress(OSError):  # a sandbox may forbid it
                os.sched_setaffinity(thread.native_id or 0, {core})


def in_one_piece(application: WSGIApplication) -> WSGIApplication:
    """Lets waitress see a page's length, without which it closes the connection, and sends no body after HEAD.
    A small file goes out at once, where waitress would leave it to further turns of its loop."""

    def wrapped(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response: Any = application(environ, start_response)
        head = environ["REQUEST_METHOD"] == "HEAD"
        if head or isinstance(response, HttpResponse):
            response.close()
            return [] if head else [response.content]
        if isinstance(response, ReadOnlyFileBasedBuffer) and 0 < response.prepare() <= SMALL_BYTES:  # such as a script
            with closing(response):
                return [response.get()]
        return response

    return wrapped
