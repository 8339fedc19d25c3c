import sys
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from studies.management import base
from studies.management.base import Result, progress


class Command(base.Command):
    help = "Check the database, broker, workers, storage, stimuli, rendering and engines, and say how to mend each"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--mend", action="store_true", help="first make missing and damaged stimuli again")
        parser.add_argument(
            "--mend-from", type=Path, metavar="FILE.zip", help="likewise, with the files of a backup or a study pack"
        )

    def run(self, **options: Any) -> Result:
        from studies.database import ensure_migrated
        from studies.jobs.integrity.survey import needed
        from studies.operating.serving.doctor import examine
        from studies.services.repair import listed, repair

        mended = []
        if options["mend"] or options["mend_from"]:
            ensure_migrated()
            with progress("Mending") as report:
                mended = repair(needed(), options["mend_from"], report).mended
        findings, lines = examine(), listed(mended)
        for finding in findings:
            verdict = "ok" if finding.ok else "FAILED" if finding.required else "missing"
            first, *more = f"{finding.detail}\n{finding.remedy}".splitlines()
            lines += [f"{finding.name:<10} {verdict:<8} {first}", *(" " * 20 + line for line in more)]
        healthy = all(finding.ok or not finding.required for finding in findings)
        data = {"ok": healthy, "checks": [asdict(finding) for finding in findings], "mended": mended}
        return Result("\n".join(lines), data, then=None if healthy else lambda: sys.exit(1))
