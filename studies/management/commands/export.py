from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.management import base
from studies.management.base import Result, progress


class Command(base.Command):
    help = "Write a study's data as CSV tables with a codebook"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
        pools = parser.add_mutually_exclusive_group()
        pools.add_argument("--simulated", action="store_true", help="the simulated participants, and no others")
        pools.add_argument("--pilot", action="store_true", help="the pilot's participants, and no others")
        parser.add_argument("--xlsx", action="store_true", help="also write the tables as one workbook")

    def run(self, **options: Any) -> Result:
        from studies.fieldwork.links import find
        from studies.models import Pool
        from studies.outputs.export import export
        from studies.protocols.history.audit import record_command

        study, out = find(options["slug"]), options["out"]
        pool = Pool.SIMULATED if options["simulated"] else Pool.PILOT if options["pilot"] else Pool.REAL
        with progress("Exporting") as report:
            manifest = export(study, out, pool, xlsx=options["xlsx"], progress=report)
        files = [*manifest.files.items(), ("panels", manifest.panels)]
        people, trials = manifest.files["participants"].rows, manifest.files["trials"].rows
        record_command(f"Exported {people:,} {pool} participants.", study)
        if not people and pool == Pool.REAL:
            self.warn("nobody has taken part yet. Simulated participants are exported with --simulated")
        paths = {f"{name}_file": str((out / file.path).resolve()) for name, file in files if file}
        return Result(
            f"Wrote {people:,} {pool} participants and {trials:,} trials to {out}. Next: secondguess analyze {out}",
            {"slug": study.slug, "pool": pool, "participants": people, "trials": trials, **paths},
        )
