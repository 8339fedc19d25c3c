from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from studies.management import base
from studies.management.base import Result


class Command(base.Command):
    help = "Write a study's moments, to compute explanations of them elsewhere"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a study file, or its folder")
        parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="gets one STEM.npz a moment")

    def run(self, **options: Any) -> Result:
        from studies.management.publishing import job_bar
        from studies.protocols.published import as_published
        from studies.services.moments import write_folder
        from studies.studyfile import load

        bundle, out = load(options["file"], settings.AGENTS_FOLDER, as_published), options["out"]
        with job_bar() as watch:
            files, gaps = write_folder(bundle, out, watch, self.warn)
        if others := sorted(path.name for path in set(out.glob("*.npz")) - set(files)):
            self.warn(f"{out} also holds files that are none of this study's moments: {', '.join(others)}")
        if gaps.stale:
            self.warn(gaps.about_stale)
        lines = [f"Wrote {len(files):,} moment{'s' * (len(files) != 1)} to {out}."]
        if gaps.missing:
            lines += ["The study's folder still lacks these results (.npy, .png, .mp4 or .md):"]
            lines += [f"  {name}" for name in gaps.missing]
        elif bundle.imported_folders:
            lines.append("No result is missing.")
        return Result("\n".join(lines), {"files": list(map(str, files)), "missing": gaps.missing, "stale": gaps.stale})
