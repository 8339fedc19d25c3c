from argparse import ArgumentParser
from typing import Any

from studies.management import base
from studies.management.base import Result, progress, whole_number


class Command(base.Command):
    help = "Send simulated participants through a published study"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--participants", type=whole_number(1, 100_000), required=True, metavar="N")
        parser.add_argument("--seed", type=whole_number(0, 2**63), default=0)
        parser.add_argument(
            "--effect",
            type=float,
            default=0,
            help="logits by which a level, once seen, beats its factor's first (default 0)",
        )
        parser.add_argument("--dropout", type=float, default=0, help="the share who leave part-way (default 0)")

    def run(self, **options: Any) -> Result:
        from studies.errors import StudyError
        from studies.fieldwork.links import find
        from studies.participant.simulation import Crowd, simulate

        if not (abs(options["effect"]) <= 20 and 0 <= options["dropout"] <= 1):
            raise StudyError("--effect is a number from -20 to 20, and --dropout one from 0 to 1")
        study, count = find(options["slug"]), options["participants"]
        with progress("Simulating") as report:
            completed = simulate(study, count, Crowd(options["seed"], options["effect"], options["dropout"]), report)
        text = (
            f"{completed:,} of {count:,} simulated participants completed. They are no evidence about people.\n"
            f"Their data: secondguess export {study.slug} --simulated --out FOLDER"
        )
        return Result(text, {"slug": study.slug, "started": count, "completed": completed, "simulated": True})
