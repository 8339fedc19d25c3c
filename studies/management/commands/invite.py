from argparse import ArgumentParser
from typing import Any

from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Make personal links, each good for one person"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--count", type=whole_number(1, 100_000), required=True, metavar="N")

    def run(self, **options: Any) -> Result:
        from studies.fieldwork.links import find, invite
        from studies.protocols.history.audit import record_command

        links = invite(study := find(options["slug"]), options["count"])
        record_command(f"Made {len(links):,} personal links.", study)
        return Result("\n".join(links), {"links": links})
