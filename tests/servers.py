"""Real servers of the tests' own, on free loopback ports: Postgres, Redis, and `secondguess serve` or `worker`.

`python -m tests.servers COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to a fresh pair.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from tests.support import program


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres(AbstractContextManager):
    def __init__(self, fsync=True):
        """Without `fsync` it waits for no disk. It then loses data only if the machine itself fails."""
        self._fsync = fsync
        self._bin = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve().parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder, self.port = tempfile.mkdtemp(prefix="secondguess-postgres-"), free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        # It sorts text as a dictionary does, like most installations and unlike SQLite.
        locale = ["-E", "UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", *locale, "--no-sync")
        self.start()

    def _run(self, name, *arguments):
        subprocess.run(
            [self._bin / name, *arguments], cwd=self._folder, user=self._user, check=True, capture_output=True
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        """As a crash would: without a checkpoint."""
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self):
        name = f"db{secrets.token_hex(4)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", name)
        return f"postgres://postgres@127.0.0.1:{self.port}/{name}"

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)


class Redis(AbstractContextManager):
    """It keeps nothing on disk, so a restart is also a flush."""

    def __init__(self):
        self._program, self.port = program("redis-server"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: listening(self.port), "Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def __exit__(self, *_):
        self.stop()


class Running(AbstractContextManager):
    """A command that prints its JSON and goes on running, such as `serve`, `worker` or `demo`."""

    def __init__(self, cli, *arguments):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [*cli.command, *map(str, arguments), "--json"]
        streams = {"stdout": subprocess.PIPE, "stderr": self._log, "text": True}
        self.process = subprocess.Popen(command, env=cli.environment, start_new_session=True, **streams)
        printed = ""
        while not printed.endswith("\n}\n"):
            line = self.process.stdout.readline()
            assert line, self.log()
            printed += line
        self.printed = json.loads(printed)

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def kill(self):
        """kill -9, of the process and its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __exit__(self, *_):
        self.kill()
        self.process.stdout.close()
        self._log.close()


if __name__ == "__main__":
    with Postgres(fsync=False) as postgres, Redis() as redis:
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | urls).returncode)
