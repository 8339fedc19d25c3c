from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings

from analysis.phrases import counted
from studies.management import base
from studies.management.base import Result


class Command(base.Command):
    help = "Check a study file, and list all its mistakes"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a study file, or its folder")

    def run(self, **options: Any) -> Result:
        from studies.database import ensure_migrated
        from studies.errors import StudyError
        from studies.protocols import waves
        from studies.protocols.published import as_published
        from studies.protocols.summary import summarise
        from studies.studyfile import load

        bundle = load(options["file"], settings.AGENTS_FOLDER, as_published)
        warnings = list(bundle.warnings)
        if bundle.study.participants.follows:
            ensure_migrated()
            try:
                waves.followed_by(bundle.study)
            except StudyError as error:  # the file may be meant for another installation
                warnings.append(f"it cannot be published here as things stand: {error}")
        for warning in warnings:
            self.warn(warning)
        size = summarise(bundle)
        text = (
            f"{bundle.slug} is valid.\n"
            f"  conditions    {', '.join(size.conditions)}\n"
            f"  participants  {size.participants:,} ({size.per_group:,} a group)\n"
            f"  each person   {size.trials:,} trials, about {counted(round(size.minutes), 'minute')}\n"
            f"  stimuli       {size.stimuli:,}"
        )
        return Result(text, {"slug": bundle.slug, "valid": True, "warnings": warnings, **asdict(size)})
