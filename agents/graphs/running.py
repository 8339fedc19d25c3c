"""Runs a graph in a process of its own, so that one which hangs, crashes or eats memory takes nothing else down.

A graph's process serves call after call. It ends with this one, or when too many other graphs have run since.
"""

import atexit
import faulthandler
import os
import resource
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from numpy.typing import NDArray

from agents import plugins
from agents.errors import AgentError
from agents.graphs.reading import check_graph

MOST_PROCESSES = 4
GRACE = 10  # seconds after its limit, at which a process ends itself in case its parent has gone
COPIES = 4  # of its file, which loading a graph may hold at once

Feed = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Limits:
    seconds: float = 60  # for one call. Loading may take a minute more
    memory: int = 2**30  # bytes, besides the copies of the file


class Socket(NamedTuple):
    """An input or an output, as the graph declares it."""

    name: str
    shape: tuple[int | None, ...]  # None for a size that is left open
    type: str  # such as "tensor(float)"


class GraphProcess:
    def __init__(self, content: bytes, threads: int = 1, limits: Limits | None = None) -> None:
        if not (find_spec("onnxruntime") and find_spec("onnx")):
            raise AgentError(
                "an ONNX agent needs ONNX Runtime, which is not installed. Install it with: "
                "pip install 'secondguess[onnx]'"
            )
        self._limits, self._lock, (self._line, theirs) = limits or Limits(), threading.Lock(), Pipe()
        with theirs:
            self._child = subprocess.Popen(
                plugins.python(f"{__name__}:serve", str(theirs.fileno())),
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # NumPy's threads would count against the memory
                start_new_session=True,
            )
        try:
            sockets = self._ask((content, threads, self._limits), self._limits.seconds + plugins.IMPORT_SECONDS)
        except AgentError:
            self.stop()
            raise
        self.inputs: list[Socket] = sockets[0]
        self.outputs: list[Socket] = sockets[1]

    def run(self, outputs: Sequence[str], feeds: Sequence[Feed]) -> list[list[NDArray[Any]]]:
        """For each feed, those outputs."""
        return list(self._ask((list(outputs), feeds), self._limits.seconds))

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._line.close()

    def _ask(self, request: object, seconds: float) -> Any:
        global _spent
        with self._lock:
            try:
                self._line.send(request)
                if not self._line.poll(seconds):
                    raise AgentError(f"the ONNX graph gave no answer within {seconds:g} seconds, and was stopped.")
                fault, answer, spent = self._line.recv()
            except BaseException as error:  # An answer that came later would be taken for that of the next request.
                self.stop()
                if isinstance(error, EOFError | OSError):
                    raise AgentError("the ONNX graph crashed its process, or ran out of memory.") from error
                raise
        _spent += spent
        if fault:
            raise AgentError(fault)
        return answer


_processes: dict[tuple[str, int], GraphProcess] = {}  # by the graph's hash and the threads, the last used last
_choosing = threading.Lock()
_spent = 0.0
os.register_at_fork(after_in_child=_processes.clear)


def process_for(digest: str, content: Callable[[], bytes], threads: int) -> GraphProcess:
    with _choosing:
        process = _processes.pop((digest, threads), None)
        if not (process and process.alive):
            process = GraphProcess(content(), threads)
        _processes[digest, threads] = process
        if len(_processes) > MOST_PROCESSES:
            del _processes[next(iter(_processes))]  # It ends once nobody holds its line any more.
        return process


def cpu_seconds() -> float:
    """Those that graphs have taken in their processes."""
    return _spent


@atexit.register
def stop_all() -> None:
    while _processes:
        _processes.popitem()[1].stop()


def serve(descriptor: str) -> None:
    """Runs in the process that is started for it."""
    line, session, counted = Connection(int(descriptor)), None, 0.0
    with suppress(EOFError, ConnectionError):
        request = line.recv()
        limits, room = request[2], request[2].memory + COPIES * len(request[0])
        with suppress(ValueError):  # macOS has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (room, room))
        while True:
            faulthandler.dump_traceback_later(limits.seconds + plugins.IMPORT_SECONDS + GRACE, exit=True)
            fault, answer = "", []
            try:
                if session is None:
                    session = _load(*request[:2])
                    answer = [list(map(_socket, some)) for some in (session.get_inputs(), session.get_outputs())]
                else:
                    answer = [session.run(request[0], feed) for feed in request[1]]
            except Exception as error:  # ONNX Runtime has a class of error for each cause
                fault = _in_words(error, limits)
            faulthandler.cancel_dump_traceback_later()
            before, counted = counted, time.process_time()
            line.send((fault, answer, counted - before))
            request = line.recv()
    os._exit(0)


def _load(content: bytes, threads: int) -> Any:
    check_graph(content)
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def _socket(argument: Any) -> Socket:
    return Socket(argument.name, tuple(n if isinstance(n, int) else None for n in argument.shape), argument.type)


def _in_words(error: Exception, limits: Limits) -> str:
    if isinstance(error, AgentError):
        return f"the ONNX file is refused: {error}."
    text = " ".join(str(error).split())
    if isinstance(error, MemoryError) or any(words in text for words in ("bad_alloc", "Failed to allocate")):
        return f"the ONNX graph needs more than {limits.memory >> 20:,} MB of memory, which is the limit."
    return f"ONNX Runtime cannot run the graph: {text[:400].rstrip('.')}."
