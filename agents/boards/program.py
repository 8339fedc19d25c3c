"""Finds engines, and speaks in lines to one that python-chess does not know. One that dies or falls silent
gives an error."""

import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from agents.errors import AgentError

USUAL_FOLDERS = ("/usr/games", "/usr/local/games", "/usr/local/bin", "/opt/homebrew/bin", "/opt/conda/bin")
GREETING_SECONDS = 15.0
ANSWER_SECONDS = 300.0
MAX_LINES = 100_000  # in one answer


def find_program(name: str) -> str:
    """The path in the variable NAME_PATH, else the first on the PATH or in the usual folders."""
    variable = f"{name.upper()}_PATH"
    if given := os.environ.get(variable):
        path = shutil.which(Path(given).expanduser())
        problem = f"{variable} is {given!r}, which is not a program that can be run."
    else:
        path = shutil.which(name) or shutil.which(name, path=os.pathsep.join(USUAL_FOLDERS))
        problem = f"the engine {name} is not installed."
    if path is None:
        raise AgentError(f"{problem} Install it (on Debian: apt install {name}), or set {variable} to its file.")
    return path


class Program:
    def __init__(self, name: str, commands: IO[str], answers: IO[str]) -> None:
        self._name = name
        self._commands = commands
        self._patience = GREETING_SECONDS
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=10_000)
        # A pipe cannot be read with a time limit on every system, but a queue can.
        threading.Thread(target=self._listen, args=[answers], daemon=True).start()

    def ask(self, *commands: str, until: Callable[[str], bool]) -> list[str]:
        """Sends the commands and returns the lines that come back, up to the first for which `until` holds."""
        patience, self._patience = self._patience, ANSWER_SECONDS
        deadline = time.monotonic() + patience
        lines: list[str] = []
        try:
            print(*commands, sep="\n", file=self._commands, flush=True)
            while (line := self._lines.get(timeout=max(deadline - time.monotonic(), 0))) is not None:
                lines.append(line)
                if until(line):
                    return lines
                if len(lines) > MAX_LINES:
                    raise failure(self._name, "answers with endless text")
        except queue.Empty:
            raise failure(self._name, f"gave no answer within {patience:g} seconds") from None
        except BrokenPipeError:
            pass
        raise failure(self._name, "stopped unexpectedly")

    def _listen(self, answers: IO[str]) -> None:
        with answers, suppress(queue.Full):
            for line in answers:
                self._lines.put(line.strip(), timeout=GREETING_SECONDS)
            self._lines.put(None, timeout=GREETING_SECONDS)


def failure(name: str, cause: str) -> AgentError:
    return AgentError(f"the engine {name} {cause}. Set {name.upper()}_PATH to one that works.")


@contextmanager
def running(name: str, *arguments: str) -> Iterator[Program]:
    path, pipe = find_program(name), subprocess.PIPE
    try:
        process = subprocess.Popen(
            [path, *arguments], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, errors="replace"
        )
    except OSError as error:
        raise AgentError(f"the engine {name} at {path} cannot be started: {error.strerror}.") from error
    assert process.stdin and process.stdout
    try:
        yield Program(name, process.stdin, process.stdout)
    finally:
        process.kill()
        process.wait()
        with suppress(BrokenPipeError):
            process.stdin.close()
