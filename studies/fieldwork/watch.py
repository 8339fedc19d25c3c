"""Where people leave, how long they take, and what goes wrong for them. Of the pilots, only the newest counts.
Nothing here shows outcomes."""

import statistics
from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, QuerySet

from studies.fieldwork import places
from studies.fieldwork.monitor import protocol_of
from studies.fieldwork.responses.flags import raised
from studies.fieldwork.scoring import Scoring
from studies.models import Participant, Pool, Response, Stage, Study
from studies.protocols import history
from studies.protocols.frozen import frozen
from studies.studyfile.study import Entry

State = Participant.State


@dataclass(frozen=True)
class Stop:
    """A step of the flow."""

    name: str
    here: int  # people who are at it now
    left: int  # people who ran out of time or withdrew at it


@dataclass(frozen=True)
class Durations:
    """In minutes, of those who completed."""

    median: float
    shortest: float
    longest: float


def step_name(entry: Entry) -> str:
    step = entry.step
    if step.trials:
        return f"Trials: {step.trials.block}"
    if step.questionnaire:
        return f"{'Check' if step.comprehension else 'Survey'}: {step.questionnaire.title or 'untitled'}"
    return f"{step.kind.capitalize()}: {step.text_file}"


def stops(study: Study, pool: Pool) -> list[Stop]:
    """The steps after consent, in order. Those that only an earlier protocol had come last."""
    steps = [(e.index, step_name(e)) for e in protocol_of(study, pool).study.entries if not e.step.consent]
    counts: dict[tuple[int, str], Counter[str]] = {step: Counter() for step in steps}
    current = Stage.objects.filter(
        participant__in=_people(study, pool),
        participant__state__in=[State.ACTIVE, State.DROPPED, State.WITHDRAWN],
        position=F("participant__position"),
    )
    for pk, entry, state, count in current.values_list("participant__protocol", "entry", "participant__state").annotate(
        Count("pk")
    ):
        counts.setdefault((entry, step_name(frozen(pk).study.entries[entry])), Counter())[state] += count
    return [Stop(name, n[State.ACTIVE], n.total() - n[State.ACTIVE]) for (_, name), n in counts.items()]


def durations(study: Study, pool: Pool) -> Durations | None:
    times = _people(study, pool).filter(state=State.COMPLETED).values_list("started_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in times if end]
    return Durations(statistics.median(minutes), min(minutes), max(minutes)) if minutes else None


def playback_failures(study: Study, pool: Pool, scoring: Scoring) -> dict[str, int]:
    """By item, the worst first."""
    failed = Response.objects.filter(
        stage__participant__in=_people(study, pool), status=Response.Status.PLAYBACK_FAILURE
    )
    places = failed.values_list(*(f"stage__stimulus__item__{name}" for name in ("protocol", "deck", "name")))
    return dict(Counter(scoring.items[place].name for place in places if place in scoring.items).most_common())


def flags(study: Study, pool: Pool) -> dict[str, int]:
    """How many people have each flag."""
    counts = _people(study, pool).values_list("counts", flat=True)
    return dict(Counter(flag for one in counts.iterator() for flag in raised(one)))


def _people(study: Study, pool: Pool) -> QuerySet[Participant]:
    return places.people(history.now(study), pool)
