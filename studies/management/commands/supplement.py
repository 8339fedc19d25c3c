from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from studies.errors import StudyError
from studies.management import base
from studies.management.base import Result


class Command(base.Command):
    help = "Write every page and question of a study into one file, as for an ethics application. Nothing is opened"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a study file, or its folder")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.html")

    def run(self, **options: Any) -> Result:
        from analysis.files import write_text
        from studies.management.publishing import rendered
        from studies.outputs.paper.supplement import supplement
        from studies.protocols.frozen import frozen
        from studies.protocols.published import as_published
        from studies.studyfile import load

        if (out := options["out"]).suffix.lower() not in (".html", ".htm"):
            raise StudyError(f"the supplement is a web page, so name it as in --out {out.stem or 'supplement'}.html")
        with rendered(load(options["file"], settings.AGENTS_FOLDER, as_published), self.warn) as protocol:
            write_text(out, supplement(frozen(protocol.pk)))
        text = f"The supplement is {out}. A browser prints it as a PDF."
        return Result(text, {"file": str(out), "protocol": protocol.hash})
