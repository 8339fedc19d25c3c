"""Where people leave, how long they take, and what goes wrong for them. Nothing here shows outcomes."""

import statistics
from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, QuerySet

from studies.fieldwork.responses.flags import raised
from studies.fieldwork.scoring import Scoring
from studies.models import Participant, Response, Stage
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.studyfile.study import Entry

State = Participant.State
People = QuerySet[Participant]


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


def stops(people: People, protocol: FrozenProtocol) -> list[Stop]:
    """The steps after consent, in order. Those that only an earlier protocol had come last."""
    steps = [(e.index, step_name(e)) for e in protocol.study.entries if not e.step.consent]
    counts: dict[tuple[int, str], Counter[str]] = {step: Counter() for step in steps}
    current = Stage.objects.filter(
        participant__in=people,
        participant__state__in=[State.ACTIVE, State.DROPPED, State.WITHDRAWN],
        position=F("participant__position"),
    )
    for pk, entry, state, count in current.values_list("participant__protocol", "entry", "participant__state").annotate(
        Count("pk")
    ):
        counts.setdefault((entry, step_name(frozen(pk).study.entries[entry])), Counter())[state] += count
    return [Stop(name, n[State.ACTIVE], n.total() - n[State.ACTIVE]) for (_, name), n in counts.items()]


def durations(people: People) -> Durations | None:
    times = people.filter(state=State.COMPLETED).values_list("started_at", "finished_at")
    minutes = [(end - start).total_seconds() / 60 for start, end in times if end]
    return Durations(statistics.median(minutes), min(minutes), max(minutes)) if minutes else None


def playback_failures(people: People, scoring: Scoring) -> dict[str, int]:
    """By item, the worst first."""
    # As a join, SQLite would go through all the stages. In this form it starts from the few failures.
    failures = Response.objects.filter(status=Response.Status.PLAYBACK_FAILURE).values("stage")
    failed = Stage.objects.filter(pk__in=failures, participant__in=people)
    places = failed.values_list(*(f"stimulus__item__{name}" for name in ("protocol", "deck", "name")))
    return dict(Counter(scoring.items[place].name for place in places if place in scoring.items).most_common())


def flags(people: People) -> dict[str, int]:
    """How many people have each flag."""
    alike = people.values_list("counts").annotate(Count("pk"))
    return dict(Counter(flag for counts, people in alike for flag in [*raised(counts)] * people))
