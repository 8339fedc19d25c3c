from argparse import ArgumentParser
from typing import Any

from analysis.phrases import counted
from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "Make personal links, each good for one person, or list who may come to a later wave"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--count", type=whole_number(1, 100_000), metavar="N", help="how many new links")

    def run(self, **options: Any) -> Result:
        from studies.errors import StudyError
        from studies.fieldwork import invitations
        from studies.fieldwork.links import find, invite
        from studies.protocols.history.audit import record_command

        study = find(options["slug"])
        if options["count"] is None and study.follows:
            lines = invitations.invite_back(study, people := invitations.expected(study))
            record_command(f"Listed the {counted(len(lines), 'person')} who may come back.", study)
            if people.later or people.barred or not lines:
                self.warn(people.text)
            return Result("\n".join(lines), {"people": lines, "waiting": len(people.later), "barred": people.barred})
        if options["count"] is None:
            raise StudyError("say how many links to make, with --count")
        links = invite(study, options["count"])
        record_command(f"Made {counted(len(links), 'personal link')}.", study)
        return Result("\n".join(links), {"links": links})
