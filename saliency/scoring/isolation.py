"""Runs a plugin's method in a process of its own, so that one which hangs or crashes takes nothing else down.

The process serves clip after clip, since starting it takes seconds. It ends with this one, or after an edit.
"""

import atexit
import faulthandler
import os
import pickle
import pkgutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from agents import plugins
from agents.graphs import running as graphs
from agents.playing import Step
from saliency.clip import Clip
from saliency.displays.kinds import Arrays
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.registry.record import Method, Origin
from saliency.registry.table import METHODS

SET_UP = 10  # a class may take this many times a step's limit to fit something
GRACE = 10  # seconds after its limit, at which a process ends itself in case its parent has gone

_idle: dict[str, "_Process"] = {}  # by plugin
_spent = 0.0


def cpu_seconds() -> float:
    """Those of this process, and those that plugins' methods and ONNX graphs have taken in theirs."""
    return time.process_time() + _spent + graphs.cpu_seconds()


def score(method: Method, clip: Clip, scoring: Scoring) -> Arrays:
    assert method.origin
    process = _idle.pop(method.origin.module, None)
    if process and (process.origin != method.origin or process.child.poll() is not None):
        process.stop()
        process = None
    process = process or _Process(method.origin)
    try:
        arrays = process.score(method, clip, scoring)
    except BaseException:
        process.stop()
        raise
    _idle[method.origin.module] = process
    return arrays


@atexit.register
def stop_all() -> None:
    while _idle:
        _idle.popitem()[1].stop()


class _Process:
    def __init__(self, origin: Origin) -> None:
        plugin = next(each for each in plugins.installed() if each.module == origin.module)
        self.origin, (self._line, theirs) = origin, Pipe()
        with theirs:
            command = plugins.python(f"{__name__}:serve", str(theirs.fileno()), plugin.module, str(plugin.folder or ""))
            # What a method prints must not land in a command's JSON. A session of its own lets its children be ended.
            self.child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[theirs.fileno()], start_new_session=True
            )

    def score(self, method: Method, clip: Clip, scoring: Scoring) -> Arrays:
        global _spent
        when, limit = "while it was loaded", float(plugins.IMPORT_SECONDS)
        try:
            _send(self._line, None)
            while self._line.poll(limit):
                match _receive(self._line):
                    case ("ready",):
                        _send(
                            self._line, (replace(clip, steps=iter(()), fitting=None), scoring, torch.get_num_threads())
                        )
                        when, limit = "while it was set up", SET_UP * method.seconds
                    case ("reached", index):
                        when, limit = f"at step {index}", method.seconds
                    case ("next",):
                        _send(self._line, next(clip.steps, None))
                    case ("refused", message):
                        raise SaliencyError(message)
                    case ("done", arrays, seconds):
                        _spent += seconds
                        return dict(arrays)
            fault = f"gave no answer within its time limit of {limit:g} seconds, and was stopped"
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(GRACE)
            status = self.child.returncode
            how = signal.strsignal(-status) if status and status < 0 else f"status {status}"
            fault = f"crashed, or ended its process ({how})"
        raise SaliencyError(f"{when}, the method {method.name!r} {fault}.")

    def stop(self) -> None:
        if self.child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        self._line.close()


def serve(descriptor: str, module: str, folder: str) -> None:
    """Runs in the process that is started for it."""
    line = Connection(int(descriptor))
    os.set_inheritable(line.fileno(), False)
    _allow(plugins.IMPORT_SECONDS)
    plugins.import_plugin(plugins.Plugin(module, folder=Path(folder) if folder else None))
    with suppress(EOFError, ConnectionError):
        while True:
            _receive(line)
            _send(line, ("ready",))
            _send(line, _answer(line, *_receive(line)))
    os._exit(0)


def _answer(line: Connection, clip: Clip, scoring: Scoring, threads: int) -> tuple[Any, ...]:
    method, begun = METHODS[scoring.method], time.process_time()
    run = pkgutil.resolve_name("saliency.scoring:run")  # That module imports this one.
    torch.set_num_threads(threads)

    def steps() -> Iterator[Step]:
        while True:
            _send(line, ("next",))
            if (step := _receive(line)) is None:
                return
            _allow(method.seconds)
            yield step

    def reached(index: int) -> None:
        _allow(method.seconds)
        _send(line, ("reached", index))

    _allow(SET_UP * method.seconds)
    try:
        arrays = run(replace(clip, steps=steps(), reached=reached), scoring)
    except SaliencyError as error:
        return "refused", str(error)
    return "done", arrays, time.process_time() - begun


def _allow(seconds: float) -> None:
    """The watchdog is a thread in C, so it works even while a library holds Python's lock."""
    faulthandler.dump_traceback_later(seconds + GRACE, exit=True)


def _send(line: Connection, message: Any) -> None:
    line.send_bytes(cloudpickle.dumps(message))  # which also takes a network whose class is made in a function


def _receive(line: Connection) -> Any:
    faulthandler.cancel_dump_traceback_later()  # waiting is not the method's time
    return pickle.loads(line.recv_bytes())
