from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.errors import StudyError
from studies.management import base
from studies.management.base import Result, progress


class Command(base.Command):
    help = "Load a backup into an empty data folder or database, without those who have been erased since"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", help="a file from `secondguess backup`")
        parser.add_argument(
            "--erasures",
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help="another data folder or a newer backup, whose list of erasures is applied too. It also works without "
            "a file, after a restore",
        )

    def run(self, **options: Any) -> Result:
        from studies.operating.backup import apply_erasures, restore

        if not options["file"]:
            if not options["erasures"]:
                raise StudyError("name a file from `secondguess backup`")
            erased = apply_erasures(options["erasures"])
            return Result(erased.text, {"erased": erased.people, "erased_ids": erased.ids})
        with progress("Restoring") as report:
            restored = restore(options["file"], report, options["erasures"])
        contents, erased = restored.contents, restored.erased
        studies, responses = contents.rows["studies.study"], contents.rows["studies.response"]
        lines = [
            f"Restored the state of {contents.made_at:%Y-%m-%d %H:%M} UTC (studies: {studies:,}, responses: "
            f"{responses:,}).",
            erased.text,
            *([f"Deleted {restored.deleted}, which Postgres replaces."] if restored.deleted else []),
            "Later erasures reach neither the backup nor a site that it came from. Delete what you no longer need.",
        ]
        if not restored.found_list and not restored.deleted:
            self.warn(
                "found no list of erasures beside the backup's own. If anyone has withdrawn, been erased or been paid "
                "since it was made, run `secondguess restore --erasures PATH` with the old data folder or a newer "
                "backup"
            )
        data = {"made_at": contents.made_at.isoformat(), "studies": studies, "responses": responses}
        return Result("\n".join(lines), data | {"erased": erased.people, "erased_ids": erased.ids})
