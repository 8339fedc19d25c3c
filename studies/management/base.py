"""What every command shares: `--json`, plain errors, progress on stderr, and a database that is ready."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError

from agents.errors import AgentError
from analysis.errors import AnalysisError
from saliency.errors import SaliencyError
from studies.database import ensure_migrated
from studies.errors import StudyError

DJANGO_OPTIONS = {"--version", "-v", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"}


@dataclass(frozen=True)
class Result:
    """What a command prints: `text` for people, `data` under `--json`. A server goes on with `then` afterwards."""

    text: str
    data: dict[str, Any] = field(default_factory=dict)
    then: Callable[[], object] | None = None


class Command(BaseCommand):
    """Subclasses write `add_arguments` and `run`. They import torch, pandas and the like inside `run`, so that
    `--help` stays quick."""

    uses_database = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = DJANGO_OPTIONS

    def run(self, **options: Any) -> Result:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_json_option(parser)
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.uses_database:
                ensure_migrated()
            result = self.run(**options)
            self.stdout.write(
                json.dumps(result.data, indent=2, allow_nan=False) if options.get("json") else result.text
            )
            self.stdout.flush()
            if result.then:
                result.then()
        except (StudyError, AgentError, SaliencyError, AnalysisError) as error:
            self._fail(str(error))
        except OperationalError as error:
            self._fail(f"the database cannot be used: {error}")
        except OSError as error:
            self._fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except KeyboardInterrupt:
            self._fail("interrupted.", status=130)

    def warn(self, message: str) -> None:
        self.stderr.write(f"Warning: {message}", style_func=str)

    def _fail(self, message: str, status: int = 1) -> None:
        self.stderr.write(f"Error: {message}", style_func=str)
        sys.exit(status)


def add_json_option(parser: ArgumentParser) -> None:
    """A subcommand's parser calls this too, so that `--json` may stand before or after the subcommand."""
    parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON document")


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argparse type for a number within stated limits."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low:,} to {high:,}")
        return int(text)

    return parse


@contextmanager
def progress(label: str, *, guessed: bool = False) -> Iterator[Callable[..., None]]:
    """Yields `report(done, total)`. A terminal gets a bar with the time left, and a log gets a line per tenth.
    Of a `guessed` share, only the percentage is shown."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    *columns, time_left = Progress.get_default_columns()
    columns += [] if guessed else [time_left, MofNCompleteColumn()]
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        logged = -1

        def report(done: int, total: int, label: str = label) -> None:
            nonlocal logged
            bar.update(task, completed=done, total=total, description=label)
            if not console.is_terminal and logged != (tenth := 10 * done // max(total, 1)):
                logged = tenth
                left = bar.tasks[task].time_remaining
                estimate = f", about {left:.0f} s left" if left else ""
                amount = f"{done / total:.0%}" if guessed else f"{done:,} of {total:,}{estimate}"
                print(f"{label}: {amount}", file=sys.stderr)

        yield report
