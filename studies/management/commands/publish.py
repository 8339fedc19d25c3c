from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Freeze a study file, render its stimuli, and open it"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a study file, or its folder")
        parser.add_argument("--amend", action="store_true", help="change a study in which people have taken part")
        parser.add_argument(
            "--pilot", type=whole_number(1, 10_000), metavar="N", help="open it for N people outside the main study"
        )

    def run(self, **options: Any) -> Result:
        from studies.fieldwork import enrol, links
        from studies.management.publishing import publish_and_wait, remarks
        from studies.models import Pool
        from studies.protocols.frozen import frozen
        from studies.protocols.published import as_published
        from studies.studyfile import load
        from studies.studyfile.conditions import cell_name

        bundle = load(options["file"], settings.AGENTS_FOLDER, as_published)
        for warning in bundle.warnings:
            self.warn(warning)
        study, protocol = publish_and_wait(bundle, self.warn, amend=options["amend"], pilot=options["pilot"])
        link, preview = links.link(study), links.address() + enrol.pass_path(study, Pool.PREVIEW)
        previews = {
            cell_name(group): links.address() + enrol.pass_path(study, Pool.PREVIEW, group=group)
            for group in frozen(protocol.pk).study.cells("between")
        }
        blind = protocol.findings["blind_scores"]
        lines = [f"Published {study.slug} as protocol {protocol.hash[:12]}. Its state is: {study.state}."]
        for clips, rules in blind.items():
            lines.append(f"What simple rules get right in the clips {clips!r}, without any explanation:")
            lines += [f"  {rules[rule]:>4.0%}  {rule}" for rule in sorted(rules, key=lambda rule: (-rules[rule], rule))]
        lines.append(f"Participants: {link}")
        lines += [f"Preview:      {url}" + f"  ({group})" * (len(previews) > 1) for group, url in previews.items()]
        lines.append("The links work while `secondguess serve` runs.")
        data = {"slug": study.slug, "link": link, "preview": preview, "protocol": protocol.hash, "state": study.state}
        warnings = [*bundle.warnings, *remarks(protocol)]
        return Result("\n".join(lines), data | {"previews": previews, "blind_scores": blind, "warnings": warnings})
