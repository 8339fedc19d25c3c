from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings

from studies.management import base


def number(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not low <= float(text) <= high:
            raise ArgumentTypeError(f"{text} is not a number from {low:g} to {high:g}")
        return float(text)

    parse.__name__ = "number"  # argparse names the type in its message
    return parse


class Command(base.Command):
    help = "Simulate a study to see its power over numbers of participants and clips"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, size = parser.add_argument, base.whole_number(1, 100_000)
        add("file", type=Path, metavar="FILE", help="the study file")
        add("--effect", type=number(0, 1e9), help="the true difference; 0.1 is ten points (default: smallest_effect)")
        add("--accuracy", type=number(0.01, 0.99), help="in the baseline condition (default: 0.6, or the pilot's)")
        add("--sd", type=number(1e-9, 1e9), help="of a single answer, if the outcome is not right-or-wrong")
        add(
            "--asked", type=number(0.01, 1), metavar="SHARE", help="of people who get the steps and questions with `if`"
        )
        add("--pilot", type=Path, metavar="EXPORT", help="estimate the variances from this export")
        add("--participants", type=size, nargs="+", default=(), metavar="N", help="totals to try, over all conditions")
        add("--items", type=size, nargs="+", default=(), metavar="N", help="numbers of clips to try")
        add("--planned", type=size, metavar="N", help="which planned test, as numbered by preregister (default: 1)")
        add("--runs", type=base.whole_number(100, 100_000), default=1000, help="studies for each size (default: 1000)")
        add("--seed", type=base.whole_number(0, 2**32), default=0)

    def run(self, **options: Any) -> base.Result:
        from studies import planning
        from studies.protocols.published import as_published

        names = ("effect", "accuracy", "sd", "asked", "pilot", "participants", "items", "planned", "runs", "seed")
        given = {name: options[name] for name in names}
        with base.progress("Simulating sizes") as report:
            result = planning.power(
                options["file"], agents_folder=settings.AGENTS_FOLDER, published=as_published, progress=report, **given
            )
        return base.Result(repr(result), result.to_json())
