"""The live monitor, of the main study or of its pilot."""

from django.http import HttpResponse
from django.shortcuts import redirect

from studies.console.access import Visit, action, member
from studies.fieldwork import outcomes, places, watch
from studies.fieldwork.monitor import Group, filling, groups, protocol_of
from studies.fieldwork.scoring import Scoring
from studies.models import Move, Pool, Role
from studies.protocols import history
from studies.tasks.play import Play

FLAG_NAMES = {
    "paste": "Pasted text",
    "hidden_tab": "Hid the tab",
    "too_fast": "Answered too fast",
    "taken_over": "Went on by ID alone",
}


@member(Role.ANALYST)
def monitor(visit: Visit) -> HttpResponse:
    study = visit.study
    if not study.protocol_id:
        return visit.page("monitor")
    last = history.now(study)
    pool = {"pilot": Pool.PILOT, "real": Pool.REAL}.get(visit.request.GET.get("pool", ""), Pool(last.pool))
    cells, scoring, pilot = groups(study, pool), Scoring.of(study, pool), pool == Pool.PILOT
    people, protocol = places.people(last, pool), protocol_of(study, pool)
    return visit.page(
        "monitor",
        pool=pool,
        last=last,
        unblinded_at=history.unblinded_at(study),
        groups=[(cell, _others(cell)) for cell in cells],
        started=sum(cell.started for cell in cells),
        filling=filling(study, pool, cells),
        steps=[(step, history.describe(step)) for step in reversed(history.record(study))],
        estimate=protocol.minutes,
        durations=watch.durations(people),
        stops=watch.stops(people, protocol),
        failures=list(watch.playback_failures(people, scoring).items()),
        flags=[(FLAG_NAMES.get(flag, flag), count) for flag, count in watch.flags(people).items()],
        played=any(block.task == Play.name for block in scoring.protocol.study.blocks),
        moves=Move.objects.filter(stage__participant__in=people).exclude(action=None).count,
        hidden=outcomes.hidden(study),
        accuracies=outcomes.pilot_items(scoring, last.pilot) if pilot else outcomes.by_condition(study, scoring),
        changed_keys="" if pilot else outcomes.changed_keys(study, scoring),
    )


def _others(cell: Group) -> list[str]:
    """What became of the starters who have not completed."""
    return [f"{n} {state.replace('_', ' ')}" for state, n in cell.states.items() if n and state != "completed"]


@action(Role.COLLABORATOR, "monitor")
def unblind(visit: Visit) -> HttpResponse:
    outcomes.unblind(visit.study, visit.user.username)
    visit.announce("Unblinded the study. Its report will say when.")
    return redirect(
        f"console:{'results' if visit.request.POST.get('page') == 'results' else 'monitor'}", visit.study.slug
    )
