from argparse import ArgumentParser
from typing import Any

from analysis.phrases import counted
from studies.management import base
from studies.management.base import Result


class Command(base.Command):
    help = "Erase one person's answers, or all of a study's recruiter IDs. This cannot be undone"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--participant", metavar="ID", help="a pseudonym from an export, or a recruiter's ID")
        what.add_argument("--recruiter-ids", action="store_true", help="every link between answers and people")

    def run(self, **options: Any) -> Result:
        from studies.fieldwork.links import find
        from studies.protocols.history.audit import record_command
        from studies.protocols.waves import together
        from studies.services.withdraw import erase_identities, erase_person

        study, note = find(options["slug"]), "Exports and backups made earlier still hold them."
        if options["recruiter_ids"]:
            count = erase_identities(study)
            record_command(f"Erased the recruiter's IDs of {counted(count, 'person')}.", study)
            text = f"Erased the IDs of {counted(count, 'person')}. Backups made earlier still hold them."
            if others := [wave.slug for wave in together(study) if wave != study]:
                text += f" The IDs of its other waves are erased too: {', '.join(others)}."
            if study.erased_identities.exists():
                text += " Hashes that lead to no answers stay, to keep the pilots' people out of later runs."
            return Result(text, {"erased": count})
        person = erase_person(study, options["participant"])
        record_command(f"Erased the answers of {person.pseudonym}.", study)
        text = f"Erased the answers of {person.pseudonym}{' in every wave' * (len(together(study)) > 1)}. {note}"
        return Result(text, {"erased": 1, "participant": person.pseudonym})
