from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from studies.management import base
from studies.management.base import Result, progress


class Command(base.Command):
    help = "Copy all studies, answers, accounts and files into one ZIP file, while the site runs"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as backup.zip")

    def run(self, **options: Any) -> Result:
        from studies.operating.backup import backup, lost_files
        from studies.services.repair import listed

        with progress("Checking files") as report:
            lost = lost_files(report)
        with progress("Backing up") as report:
            contents = backup(options["file"], report)
        studies, responses = contents.rows["studies.study"], contents.rows["studies.response"]
        if not studies:
            self.warn("there is no study here. Are SECONDGUESS_HOME and DATABASE_URL those of the site?")
        for line in listed(lost):
            self.warn(line)
        if lost:
            self.warn("the backup lacks good copies of these. Keep older ones, and run `secondguess doctor --mend`")
        data = {"file": str(options["file"].resolve()), "studies": studies, "responses": responses}
        return Result(
            f"Wrote {options['file']} (studies: {studies:,}, responses: {responses:,}, files: {contents.files:,}). "
            "It holds recruiter IDs and participants' links, so keep it as safe as the site.",
            data | {"lost_files": [asdict(one) for one in lost]},
        )
