"""Finds the programs and public data that tests need, and runs the real command."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# The pages on extending have tests of their own.
MANUAL = sorted(page for page in ROOT.glob("docs/**/*.md") if "extending" not in page.parts)
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *MANUAL]
DATA = Path(os.environ.get("SECONDGUESS_TEST_DATA", ROOT.parent / "shared" / "data"))


def public_data(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the public data file {name} is missing; CONTRIBUTING.md says where to get it")
    return path


def program(name, *folders):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if path is None:
        pytest.skip(f"the program {name} is not installed")
    return path


@contextmanager
def watching(function):
    """Lists what each call of a function returns in this thread. The function stays as it is."""
    code, returned, before = function.__code__, [], sys.getprofile()
    sys.setprofile(lambda frame, event, value: event == "return" and frame.f_code is code and returned.append(value))
    try:
        yield returned
    finally:
        sys.setprofile(before)


class Cli:
    """`secondguess` in a child process, with a data folder of its own."""

    def __init__(self, home, **environment):
        own = ("DATABASE_URL", "REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")  # of the process that runs the tests
        inherited = {k: v for k, v in os.environ.items() if k not in own}
        self.home = Path(home)
        self.command = [sys.executable, str(ROOT / "manage.py")]
        self.environment = inherited | {
            "DJANGO_SETTINGS_MODULE": "secondguess.settings",
            "SECONDGUESS_HOME": str(home),
            **environment,
        }

    def run(self, *arguments, **options):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=900, **options)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0 and "nanobind: leaked" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *arguments):
        """The message of a command that must fail plainly."""
        done = self.run(*arguments)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr
