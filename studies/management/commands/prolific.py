from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

from studies.management import base
from studies.management.base import Result, add_json_option, whole_number

if TYPE_CHECKING:
    from studies.models import Study

ACTIONS = {
    "draft": "create the pilot or the main study on Prolific as an unpublished draft, or update that draft",
    "follow": "follow a study that you made on Prolific yourself",
    "status": "read its submissions now, and free the places of those who have left",
    "forget": "stop following. Nothing changes on Prolific",
}


def amount(text: str) -> Decimal:
    try:
        return Decimal(text)
    except InvalidOperation:
        raise ArgumentTypeError(f"{text!r} is no amount such as 2.50") from None


class Command(base.Command):
    help = "Draft a study on Prolific and follow its submissions, with the API token in SECONDGUESS_PROLIFIC_TOKEN"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        parsers = {name: actions.add_parser(name, help=text) for name, text in ACTIONS.items()}
        for action in parsers.values():
            add_json_option(action)
            action.add_argument("slug")
        parsers["draft"].add_argument("--reward", type=amount, required=True, help="in pounds or dollars, such as 2.50")
        parsers["draft"].add_argument("--description", default="", help="what people read on Prolific")
        parsers["draft"].add_argument("--project", default="", help="its ID on Prolific. Default: your first project")
        parsers["draft"].add_argument(
            "--screen-out-reward", type=amount, help="for those whom a question screens out. Default: two minutes' pay"
        )
        parsers["draft"].add_argument(
            "--screen-out-places",
            type=whole_number(1, 100_000),
            help="Prolific pauses the study when it has paid so many. Default: as many as the study has places",
        )
        parsers["follow"].add_argument("id", help="the study's ID on Prolific")

    def run(self, **options: Any) -> Result:
        from studies.fieldwork import links
        from studies.fieldwork.pay import drafting, listings
        from studies.protocols import history
        from studies.protocols.history.audit import record_command
        from studies.services.checklist import judge_address

        study = links.find(options["slug"])
        if options["action"] == "status":
            return self._status(study)
        if options["action"] == "forget":
            count, _ = listings.current(history.now(study)).delete()
            record_command(text := f"Stopped following on Prolific. Studies there: {count}.", study)
            return Result(text, {"forgotten": count})
        if options["action"] == "follow":
            listing = listings.connect(study, options["id"])
            record_command(text := f"Began to follow the study {listing.remote_id} on Prolific.", study)
            return Result(text, {"id": listing.remote_id, "time_limit_minutes": listing.time_limit})
        terms = ("reward", "description", "project", "screen_out_reward", "screen_out_places")
        made = drafting.draft(study, **{name: options[name] for name in terms})
        record_command(made.text, study)
        for warning in made.listing.warnings:
            self.warn(warning)
        if (address := judge_address(links.address())).state != "fine":
            self.warn(f"{address.text} Set SECONDGUESS_URL, and draft again.")
        data = {"id": made.listing.remote_id, "url": made.listing.url, "time_limit_minutes": made.listing.time_limit}
        text = f"{made.text}\nRead it over, choose who may take part, and publish it there: {made.listing.url}"
        return Result(text, data | {"places": made.places, "barred": made.barred, "warnings": made.listing.warnings})

    def _status(self, study: "Study") -> Result:
        from studies.fieldwork import places
        from studies.fieldwork.pay import following, listings
        from studies.models import Pool
        from studies.protocols import history

        last, client, rows, lines = history.now(study), listings.api(), [], []
        for listing in listings.current(last):
            if not (remote := listings.refresh(listing, client)):
                lines.append(f"{listing.remote_id}: deleted on Prolific")
                continue
            count, limit = round(remote.total_available_places), listing.time_limit
            rows.append({"id": remote.id, "status": remote.status, "places": count, "time_limit_minutes": limit})
            lines.append(f"{remote.id}: {remote.status.lower()}, {count:,} places, time limit {limit or 0:g} minutes")
        if not rows:
            lines.append("No study on Prolific is followed. `prolific draft` makes one.")
            return Result("\n".join(lines), {"studies": []})
        holding, ours = len(following.read(last, client) or ()), places.capacity(last, Pool(last.pool))
        lines.append(f"People with a place on Prolific: {holding:,}. Places here: {ours:,}.")
        return Result("\n".join(lines), {"studies": rows, "holding": holding, "places": ours})
