from argparse import ArgumentParser
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from studies.management import base
from studies.management.base import Result, add_json_option, whole_number

if TYPE_CHECKING:
    from studies.models import Study

ACTIONS = {
    "status": "show its link, its codes, and how its groups fill",
    "history": "list every launch, amendment, resize, pause, close and look at the results",
    "pause": "let nobody new start for now",
    "open": "let people start again, or end a pilot and begin the main study",
    "close": "end the pilot, or the study for good. Who has started may still finish",
    "cap": "change how many people may finish",
}


class Command(base.Command):
    help = "List studies, see how one stands, and pause, open, close or cap it"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_json_option(actions.add_parser("list", help="list the published studies"))
        for name, text in ACTIONS.items():
            action = actions.add_parser(name, help=text)
            add_json_option(action)
            action.add_argument("slug")
            if name == "cap":
                action.add_argument("count", type=whole_number(1, 100_000))

    def run(self, **options: Any) -> Result:
        from studies.fieldwork import endings, invitations, links, monitor
        from studies.models import Pool, Study
        from studies.protocols import history
        from studies.protocols.frozen import frozen
        from studies.protocols.history import audit

        if options["action"] == "list":
            found = list(Study.objects.exclude(protocol=None).order_by("slug").values("slug", "state"))
            text = "\n".join(f"{study['slug']:<30} {study['state']}" for study in found)
            return Result(text or "No study is published. `secondguess new` starts one.", {"studies": found})
        study = links.find(options["slug"])
        if options["action"] == "history":
            return _history(study)
        steps = {"pause": history.pause, "open": history.open_up, "close": history.close}
        step = None
        if options["action"] in steps:
            step = steps[options["action"]](study, audit.COMMAND_LINE)
        elif options["action"] == "cap":
            step = history.resize(study, options["count"], audit.COMMAND_LINE)
        if step:
            audit.record_command(history.describe(step), study)
        last = history.now(study)
        groups = monitor.groups(study, pool := Pool(last.pool))
        filling = monitor.filling(study, pool, groups)
        codes = {ending: endings.code(study, frozen(study.protocol_id or 0), ending) for ending in endings.ENDINGS}
        lines = [f"{study.slug}: {study.state}", f"Link: {links.link(study)}"]
        lines += [history.describe(step)] if step else []
        lines.append("Codes: " + ", ".join(f"{ending} {code}" for ending, code in codes.items()))
        for group in groups:
            states_held = ", ".join(f"{count} {state}" for state, count in group.states.items() if count)
            lines.append(f"{group.condition}: target {group.target}, started {group.started} ({states_held or 'none'})")
        if study.follows:
            lines.append(invitations.expected(study).text)
        if filling.full:
            lines.append(f"The {'pilot' if pool == Pool.PILOT else 'study'} is full. {filling.advice}")
        lines.append(f"Before consent, {study.declined} declined and {study.incompatible} could not play the clips.")
        data = {"slug": study.slug, "state": study.state, "link": links.link(study), "codes": codes}
        counts = {
            "protocol": last.protocol.hash,
            "places": last.places,
            "pilot": last.pilot if pool == Pool.PILOT else None,
            "full": filling.full,
            "groups": [asdict(group) for group in groups],
            "declined": study.declined,
            "incompatible": study.incompatible,
        }
        return Result("\n".join(lines), data | counts)


def _history(study: "Study") -> Result:
    from studies.protocols import history

    steps = history.record(study)
    lines = [f"{step.at:%Y-%m-%d %H:%M} UTC  {step.actor}: {history.describe(step)}" for step in steps]
    keys = (
        "kind",
        "look",
        "actor",
        "state",
        "pool",
        "places",
        "pilot",
        "pilot_places",
        "started",
        "completed",
        "inferred",
    )
    rows = [
        {"at": step.at.isoformat(), "protocol": step.protocol.hash} | {key: getattr(step, key) for key in keys}
        for step in steps
    ]
    return Result("\n".join(lines), {"slug": study.slug, "steps": rows})
