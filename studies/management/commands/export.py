from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.phrases import counted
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
        forms = parser.add_mutually_exclusive_group()
        forms.add_argument(
            "--public",
            action="store_true",
            help="to publish: new pseudonyms, no free text, no dates or times, and coarse demographics",
        )
        forms.add_argument("--xlsx", action="store_true", help="also write the tables as one workbook")

    def run(self, **options: Any) -> Result:
        from analysis.data.waves import return_sentences
        from studies.fieldwork.links import find
        from studies.models import Pool
        from studies.outputs.export import export
        from studies.protocols.history.audit import record_command

        study, out = find(options["slug"]), options["out"]
        pool = Pool.SIMULATED if options["simulated"] else Pool.PILOT if options["pilot"] else Pool.REAL
        with progress("Exporting") as report:
            if options["public"]:
                from studies.outputs.public.writing import export_public

                written = export_public(study, out, pool, report)
                manifest, notes = written.manifest, written.notes
            else:
                manifest, notes = export(study, out, pool, xlsx=options["xlsx"], progress=report), None
        files = [*manifest.files.items(), ("panels", manifest.panels)]
        people, trials = manifest.files["participants"].rows, manifest.files["trials"].rows
        who = counted(people, f"{pool} participant")
        record_command(f"Exported {who}{' for publication' * bool(notes)}.", study)
        if not people and pool == Pool.REAL:
            self.warn("nobody has taken part yet. Simulated participants are exported with --simulated")
        paths = {f"{name}_file": str((out / file.path).resolve()) for name, file in files if file}
        lines = [f"Wrote {who} and {counted(trials, 'trial')} to {out}. Next: secondguess analyze {out}"]
        data = {"slug": study.slug, "pool": pool, "participants": people, "trials": trials, **paths}
        if wave := manifest.earlier_wave:
            lines += [
                *return_sentences(wave, manifest.plan.labels),
                f"That wave's own export is in {out / wave.folder}.",
            ]
            data["earlier_wave"] = wave.model_dump(mode="json")
        if notes:
            lines += notes.lines
            data |= {"public": True, "removed": list(notes.removed), "coarser": list(notes.coarser)}
            data |= {"same_results": not notes.doubt, "warnings": notes.warnings}
            for warning in notes.warnings:
                self.warn(warning)
        return Result("\n".join(lines), data)
