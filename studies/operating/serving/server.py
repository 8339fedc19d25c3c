"""The web server. waitress sends files from its own loop, so slow downloads hold up no answer."""

import gc
import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from waitress import create_server

from secondguess.security import MAX_UPLOAD_BYTES
from studies.database import wipe_log
from studies.errors import StudyError
from studies.fieldwork import starts
from studies.fieldwork.links import ADDRESS_FILE
from studies.fieldwork.pay import following
from studies.fieldwork.play import processes
from studies.jobs.workers.embedded import Children
from studies.operating.serving import connections
from studies.participant import throttle
from studies.services import withdraw

log = logging.getLogger(__name__)
WIPE_SECONDS = 60
THREADS = 4
READY_SECONDS = 30  # for which a start waits for the processes that hold games


class Server:
    def __init__(self, host: str, port: int) -> None:
        """Listens as soon as any games can be played without a wait. Port 0 takes any free one."""
        deadline = time.monotonic() + READY_SECONDS
        with suppress(DatabaseError):
            for thread in processes.get_ready():
                thread.join(max(0, deadline - time.monotonic()))
        proxy: dict[str, Any] = {}
        if settings.BEHIND_HTTPS:
            proxy = {
                "trusted_proxy": settings.TRUSTED_PROXY,
                "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
            }
        try:
            self._server = create_server(
                connections.in_one_piece(get_wsgi_application()),
                host="127.0.0.1" if host == "localhost" else host,
                port=port,
                threads=THREADS,
                connection_limit=connections.limit(),
                asyncore_use_poll=True,
                max_request_body_size=MAX_UPLOAD_BYTES,
                ident=None,
                **proxy,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StudyError(f"cannot listen on {host}, port {port}: {cause}. Try another --port or --host") from None
        self._server.channel_class = connections.Channel
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.address = settings.PUBLIC_URL or f"http://{name}:{self._server.effective_port}"
        with suppress(OSError):  # on a full disk the site must still come up, to tell people to wait
            (settings.HOME / ADDRESS_FILE).write_text(self.address)

    def run(self) -> None:
        """Serves until interrupted. Without a broker it also starts workers for waiting jobs."""
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        stop = threading.Event()
        tender = threading.Thread(target=_tend, args=[Children(), self._server.task_dispatcher, stop])
        tender.start()
        threading.Thread(target=_catch_up, args=[stop], daemon=True).start()
        if settings.PROLIFIC_TOKEN:
            threading.Thread(target=_follow, args=[stop], daemon=True).start()
        connections.share_a_core(set(threading.enumerate()) - {tender})  # the workers that it starts need all cores
        gc.freeze()
        try:
            self._server.run()
        finally:
            stop.set()
            tender.join()


def _catch_up(stop: threading.Event) -> None:
    """The database may have been put back by its own tools, or a crash may have kept an erasure off the list."""
    while True:
        try:
            withdraw.catch_up()
            return
        except Exception as error:  # a bucket has errors of its own, and the site runs without it too
            log.warning("the list of erasures cannot be applied yet: %s", error)
        finally:
            connection.close()
        if stop.wait(WIPE_SECONDS):
            return


def _follow(stop: threading.Event) -> None:
    """In a thread of its own, since Prolific may be slow."""
    while True:
        try:
            close_old_connections()
            following.follow_all()
        except DatabaseError as error:
            log.warning("waiting for the database: %s", error)
        if stop.wait(following.EVERY_SECONDS):
            return


def _tend(children: Children, dispatcher: Any, stop: threading.Event) -> None:
    wiped_at, playing = time.monotonic(), False
    while not stop.wait(1):
        throttle.addresses.expire()
        throttle.leavers.expire()
        try:
            close_old_connections()
            if not settings.REDIS_URL:
                children.tend()
            processes.get_ready()
            if not playing and (playing := processes.hosts.running):
                # Moves that wait for a child get threads of their own, so they hold up no other answer.
                dispatcher.set_thread_count(THREADS + processes.hosts.limits.waiting)
                connections.share_a_core(set(threading.enumerate()) - {threading.current_thread()})
            if time.monotonic() - wiped_at > WIPE_SECONDS:
                wiped_at = time.monotonic()
                starts.expire()
                wipe_log()
        except DatabaseError as error:
            log.warning("waiting for the database: %s", error)
    children.stop()
    processes.hosts.stop()
