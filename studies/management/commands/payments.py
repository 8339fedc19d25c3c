from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studies.management import base
from studies.management.base import Result, whole_number

if TYPE_CHECKING:
    from studies.fieldwork.pay.payments import Payments

MARKS = {
    "--mark-paid": "record that you have paid the lists with these numbers, so that nobody is offered that pay again",
    "--mark-unpaid": "take that mark back",
}


class Command(base.Command):
    help = "Turn one run's submissions on Prolific into lists to approve, to review and to pay a bonus"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "file", type=Path, nargs="?", help="Prolific's CSV file of submissions. A followed study needs none"
        )
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--run", default="main", help="main, which is the default, or pilot-1, pilot-2 and so on")
        what.add_argument("--pilot", action="store_true", help="the newest pilot")
        marks = parser.add_mutually_exclusive_group()
        for flag, text in MARKS.items():
            marks.add_argument(flag, type=whole_number(1, 10**9), nargs="+", metavar="LIST", help=text)
        # Otherwise argparse takes no file that follows an option.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]

    def run(self, **options: Any) -> Result:
        from studies.fieldwork import runs
        from studies.fieldwork.links import find
        from studies.fieldwork.pay import pay_lists
        from studies.fieldwork.pay.payments import MAX_BYTES, reconcile
        from studies.protocols.history.audit import record_command
        from studies.texts.tables import read_text

        study, file = find(options["slug"]), options["file"]
        if numbers := options["mark_paid"] or options["mark_unpaid"]:
            record_command(text := pay_lists.mark(study, numbers, undo=not options["mark_paid"]), study)
            return Result(text, {"marked": sorted(set(numbers)), "as_paid": bool(options["mark_paid"])})
        run = runs.newest_pilot(study) if options["pilot"] else runs.find(study, options["run"])
        lists = reconcile(study, file and read_text(file, MAX_BYTES, ascii_matters=True), run)
        record_command(f"Matched Prolific's submissions against the participants of {run.title}.", study)
        for offer in lists.offers.values():
            if offer.warning:
                self.warn(f"list {offer.number}: {offer.warning}")
        data = {
            "run": run.name,
            "approve": lists.approve,
            "review": [asdict(one) for one in lists.review],
            "bonuses": [{"id": one.id, "amount": str(one.amount)} for one in lists.bonuses],
            "screened_out": lists.screened_out,
            "others": lists.others,
            "elsewhere": lists.elsewhere,
            "paid": lists.paid,
            "lists": {kind: offer.number for kind, offer in lists.offers.items()},
        }
        return Result(_text(study.slug, lists), data)


def _text(slug: str, lists: "Payments") -> str:
    def section(kind: str, heading: str, body: str) -> str:
        return heading + (f", list {lists.offers[kind].number}" if kind in lists.offers else "") + f":\n{body}"

    lines = [
        f"The lists of {lists.run.title}\n",
        section("approve", f"Approve ({len(lists.approve)})", lists.approve_text),
        f"Review ({len(lists.review)}):\n" + "".join(f"{one.id}  {one.reason}\n" for one in lists.review),
        section("bonuses", f"Bonuses ({len(lists.bonuses)}, {lists.bonus_total} in all)", lists.bonus_text),
        section(
            "screened_out", f"Screened out, and owed a reward ({len(lists.screened_out)})", lists.screened_out_text
        ),
        *lists.remarks,
    ]
    if numbers := " ".join(str(offer.number) for offer in lists.offers.values()):
        lines.append(f"Once you have paid them on Prolific: secondguess payments {slug} --mark-paid {numbers}")
    return "\n".join(lines).rstrip()
