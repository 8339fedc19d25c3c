"""How a study's fieldwork stands. Nothing here shows outcomes."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from studies.fieldwork import places
from studies.models import Participant, Pool, Study
from studies.protocols import history
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.studyfile.conditions import cell_name


@dataclass(frozen=True)
class Group:
    """One between-participants cell. Refilling hides unequal dropout, so starters are counted too."""

    condition: str
    target: int | None  # how many it ends with, if all who hold or will get a place finish
    started: int
    states: dict[str, int]  # for every state, how many are in it
    retired: bool  # only an earlier protocol had it


@dataclass(frozen=True)
class Filling:
    """Of the main study, or of the newest pilot."""

    places: int
    completed: int
    active: int

    @property
    def full(self) -> bool:
        return self.completed + self.active >= self.places

    @property
    def advice(self) -> str:
        """What being full means."""
        done = f"{self.completed:,} of {self.places:,} have completed"
        if self.completed < self.places:
            return f"{done}, and the other places are taken. A place that someone leaves is free again."
        over = " Those who finish late or started before a resize count too." if self.completed > self.places else ""
        return f"{done}, and nobody new can start.{over}"


def protocol_of(study: Study, pool: Pool) -> FrozenProtocol:
    """The newest pilot's, or the one in force."""
    last = history.now(study)
    return frozen(history.protocols(study, pool)[-1] if pool == Pool.PILOT and last.pilot else last.protocol_id)


def groups(study: Study, pool: Pool = Pool.REAL) -> list[Group]:
    """The current protocol's cells, then those that only earlier ones had. Of the pilots, only the newest counts."""
    last, protocol = history.now(study), protocol_of(study, pool)
    current = [cell_name(cell) for cell in protocol.study.cells("between")]
    limited = places.capacity(last, pool) is not None
    to_come = places.upcoming(last, pool, protocol)
    targets = Counter(cell_name(cell) for _, cell in to_come) if limited else Counter()
    counts: dict[str, Counter[str]] = {condition: Counter() for condition in current}
    for condition, state, count in places.people(last, pool).values_list("condition", "state").annotate(Count("pk")):
        counts.setdefault(condition, Counter())[state] = count
        targets[condition] += count if state in places.HOLDING else 0
    return [
        Group(
            condition,
            targets[condition] if limited else None,
            states.total(),
            {state: states[state] for state in Participant.State.values},
            condition not in current,
        )
        for condition, states in counts.items()
    ]


def filling(study: Study, pool: Pool, cells: list[Group]) -> Filling:
    completed, active = (sum(cell.states[state] for cell in cells) for state in ("completed", "active"))
    return Filling(places.capacity(history.now(study), pool) or 0, completed, active)
