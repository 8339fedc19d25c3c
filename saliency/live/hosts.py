"""The child processes that hold games, as their parent sees them. Readable without torch or an emulator."""

import logging
import math
import os
import pickle
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agents import plugins
from saliency.live.states import Adviser, Request, State

log = logging.getLogger(__name__)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None  # before a server pins its threads
HELD_UP = 0.3  # seconds on one request, after which a process's other games are rebuilt elsewhere
TRIES = 3  # of a request whose process is killed from outside
ENDED_FROM_OUTSIDE = (-9, -15, -2, -1)  # SIGKILL, SIGTERM, SIGINT and SIGHUP
RETRY_SECONDS = 30  # for which an adviser is left alone after a process has died of getting ready for it


class GameFailed(Exception):
    """The environment, the agent or the method raised, crashed or hung in this game."""


class Unavailable(Exception):
    """No process can take the request now. Nothing is lost, and it can be sent again."""


@dataclass(frozen=True)
class Limits:
    processes: int = max(2, min(4, len(CORES) if CORES else os.cpu_count() or 1))  # With two, a hang stops nobody else.
    games: int = 128  # in each process's memory
    waiting: int = 16  # moves at a time
    wait_seconds: float = 4
    move_seconds: float = 10
    set_up_seconds: float = 300
    idle_seconds: float = 600  # after which the processes end, unless there is something to be ready for


class _Child:
    """Whoever holds `turn` may talk to the process, or start it."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self.busy_since = math.inf
        self.prepared: set[Adviser] = set()

    @property
    def alive(self) -> bool:
        return (process := self.process) is not None and process.poll() is None

    @property
    def responsive(self) -> bool:
        return self.alive and time.monotonic() - self.busy_since < HELD_UP

    def start(self, limits: Limits, cache: Path | None) -> None:
        self.stop()
        command, pipe = plugins.python("saliency.live.host:serve"), subprocess.PIPE
        environment = os.environ | ONE_THREAD | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        if CORES:
            with suppress(OSError):  # a sandbox may forbid it
                os.sched_setaffinity(self.process.pid, CORES)
        assert self.process.stdin
        pickle.dump((limits, cache), self.process.stdin)

    def exchange(self, asked: Request | Adviser) -> object:
        """Raises `ChildProcessError`, with the exit status as its argument, if the process ends meanwhile."""
        process = self.process
        assert process and process.stdin and process.stdout
        try:
            pickle.dump(asked, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self.stop()
            raise ChildProcessError(process.returncode) from None

    def stop(self) -> None:
        if process := self.process:
            self.process, self.prepared = None, set()
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


class Hosts:
    def __init__(self, limits: Limits, cache: Path | None = None) -> None:
        self.limits, self._cache = limits, cache
        self._children = [_Child() for _ in range(limits.processes)]
        self._room = threading.BoundedSemaphore(limits.waiting)
        self._advisers: dict[Adviser, None] = {}  # those that a process gets ready for as it starts
        self._asked_at = time.monotonic()
        self._not_before: dict[Adviser, float] = {}

    @property
    def running(self) -> bool:
        return any(child.alive for child in self._children)

    def prepare(self, advisers: Iterable[Adviser]) -> list[threading.Thread]:
        """Has every process running and ready for these, so that no move waits. Call it every so often. The threads
        that it returns end when all is ready."""
        self._advisers = dict.fromkeys(advisers)
        if not self._advisers and time.monotonic() - self._asked_at > self.limits.idle_seconds:
            self.stop()
        for child in self._children:
            if (process := child.process) and time.monotonic() - child.busy_since > 2 * self.limits.set_up_seconds:
                process.kill()  # Its own watchdog does not run while it is suspended.
        return [thread for child in self._children if (thread := self._revive(child))]

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Surrounds all the work on a move, so that a crowd of players cannot take every thread of a server."""
        if not self._room.acquire(blocking=False):
            raise Unavailable
        try:
            yield
        finally:
            self._room.release()

    def state(self, asked: Request) -> State:
        self._asked_at = time.monotonic()
        if not self._is_usable(asked.adviser):
            raise Unavailable
        for _ in range(TRIES):
            try:
                return self._ask(asked)
            except ChildProcessError as ended:
                if ended.args[0] not in ENDED_FROM_OUTSIDE:
                    break
        raise GameFailed(f"it crashed, or took more than {self.limits.move_seconds:g} seconds for a move.")

    def stop(self) -> None:
        self._advisers = {}
        for child in self._children:
            if process := child.process:
                process.kill()
            with child.turn:
                child.stop()

    def _is_usable(self, adviser: Adviser) -> bool:
        return time.monotonic() >= self._not_before.get(adviser, 0)

    def _ask(self, asked: Request) -> State:
        child = self._take(asked)
        try:
            child.busy_since = time.monotonic()
            reply = child.exchange(asked)
        finally:
            child.busy_since = math.inf
            child.turn.release()
        if isinstance(reply, Unavailable):
            log.error("a game cannot be played: %s", reply)
        if isinstance(reply, Exception):
            raise reply
        assert isinstance(reply, State)
        return reply

    def _take(self, asked: Request) -> _Child:
        """A game stays with one process while that answers promptly."""
        home, deadline = hash(asked.game) % len(self._children), time.monotonic() + self.limits.wait_seconds
        order = self._children[home:] + self._children[:home]
        while time.monotonic() < deadline:
            if not order[0].alive:
                self._revive(order[0], asked.adviser)
            if (child := next((child for child in order if child.responsive), None)) is None:
                time.sleep(0.02)
            elif child.turn.acquire(timeout=HELD_UP / 3):
                if child.alive:
                    return child
                child.turn.release()
        raise Unavailable

    def _revive(self, child: _Child, *also: Adviser) -> threading.Thread | None:
        """In a thread of its own, since loading torch takes seconds."""
        advisers = list(filter(self._is_usable, [*self._advisers, *also]))
        if not advisers or (child.alive and child.prepared.issuperset(advisers)):
            return None
        # A process that serves games pauses only while another can take them.
        needed = child.alive and not any(other.responsive for other in self._children if other is not child)
        if needed or not child.turn.acquire(blocking=False):
            return None
        child.busy_since = time.monotonic() - HELD_UP

        def get_ready() -> None:
            adviser = advisers[0]
            try:
                if not child.alive:
                    child.start(self.limits, self._cache)
                for adviser in [one for one in advisers if one not in child.prepared]:
                    if fault := child.exchange(adviser):
                        log.error("a game cannot be played: %s", fault)
                    child.prepared.add(adviser)
            except OSError as error:
                if not error.args or error.args[0] not in ENDED_FROM_OUTSIDE:
                    log.error("a process for games could not get ready: %r", error)
                    self._not_before[adviser] = time.monotonic() + RETRY_SECONDS
            finally:
                child.busy_since = math.inf
                child.turn.release()

        (thread := threading.Thread(target=get_ready, daemon=True)).start()
        return thread
