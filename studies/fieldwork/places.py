"""Who holds a study's places, and which the next newcomers get."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from studies.database import writing
from studies.errors import TurnedAway
from studies.fieldwork.statements import places
from studies.models import HistoryStep, Participant, Pool, Slot, Study
from studies.protocols.design import deal
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.studyfile.conditions import Cell
from studies.studyfile.participants import MAX_PARTICIPANTS

# Someone who finished late counts like any finisher, even if their slot had gone to another by then.
HOLDING = (Participant.State.ACTIVE, Participant.State.COMPLETED)
NO_CELL: Cell = ("",)
LEAST_SPARE = 10  # replacements may double a study's people for a while, and add this many to a smaller one


def capacity(last: HistoryStep, pool: Pool) -> int | None:
    """Previews and simulated people have no limit."""
    return {Pool.REAL: last.places, Pool.PILOT: last.pilot_places}.get(pool)


def people(last: HistoryStep, pool: Pool) -> QuerySet[Participant]:
    """Everyone in a pool, but of the pilots only the newest."""
    return Participant.objects.filter(study=last.study_id, pool=pool, pilot=last.pilot if pool == Pool.PILOT else 0)


def holders(everyone: QuerySet[Participant], protocol: FrozenProtocol) -> Counter[Cell]:
    """By cell. People who could not have got every cell of this protocol count in none. Otherwise a new cell would get
    all newcomers, and nobody who came at the same time could be compared with them."""
    held, cells = Counter[Cell](), set(protocol.study.cells("between"))
    counts = everyone.filter(state__in=HOLDING).values_list("protocol", "condition").annotate(Count("pk"))
    for theirs, condition, count in counts:
        alike = theirs == protocol.pk or cells.issubset(frozen(theirs).study.cells("between"))
        held[levels_of(condition) if alike else NO_CELL] += count
    return held


def drop_overdue(study: Study, pool: Pool) -> None:
    """Frees the places of those whose time has run out."""
    overdue = study.participants.filter(pool=pool, state=Participant.State.ACTIVE, deadline__lt=timezone.now())
    drop(overdue)


def drop(active: QuerySet[Participant], **changes: object) -> None:
    if not active.exists():
        return
    with writing():
        if gone := list(active.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True)):
            Participant.objects.filter(pk__in=gone).update(state=Participant.State.DROPPED, **changes)
            Slot.objects.filter(participant__in=gone).update(participant=None)


def upcoming(
    last: HistoryStep, pool: Pool, protocol: FrozenProtocol, groups: Collection[Cell] = ()
) -> Iterator[tuple[int, Cell]]:
    """The slot and the cell of each place that is left, in the order in which newcomers would get them. Someone from
    an earlier wave can join only some `groups`."""
    found, vacant = places(last.study_id, pool), []
    if found.vacancies:
        drop_overdue(last.study, pool)
        vacant = list(_vacant(last, pool).order_by("number").values_list("number", flat=True))
    if (cap := capacity(last, pool)) is None:
        return deal(protocol.study, _only(groups, protocol, Counter()), vacant, found.opened)
    held = holders(people(last, pool), protocol)
    return islice(deal(protocol.study, _only(groups, protocol, held), vacant, found.opened), max(0, cap - held.total()))


def _only(groups: Collection[Cell], protocol: FrozenProtocol, held: Counter[Cell]) -> dict[Cell, int]:
    """The next place is in a group with the fewest people, so the other groups count as fuller than any can be."""
    others = [cell for cell in protocol.study.cells("between") if groups and cell not in groups]
    return dict(held) | dict.fromkeys(others, 10 * MAX_PARTICIPANTS)


def replacement(last: HistoryStep, pool: Pool, protocol: FrozenProtocol, groups: Collection[Cell] = ()) -> int | None:
    """The slot for someone whom a recruiter sends to a full study, because a person has left there. It does not say
    who, so we take those for gone who have been silent the longest. They lose nothing, and may still finish."""
    cap, everyone = capacity(last, pool) or 0, people(last, pool)
    if (missing := max(0, holders(everyone, protocol).total() - cap + 1)) > max(cap, LEAST_SPARE):
        return None
    active = everyone.filter(state=Participant.State.ACTIVE).order_by("seen_at", "pk")
    gone = list(active.values_list("pk", "seen_at")[:missing])
    # All but one have been replaced already. If they answered since, nobody left, and the recruiter has more places.
    if len(gone) < missing or (missing > 1 and gone[-2][1] > everyone.aggregate(at=Max("started_at"))["at"]):
        return None
    held = holders(everyone.exclude(pk__in=(left := [pk for pk, _ in gone])), protocol)
    free = _slots(last, pool).filter(Q(participant=None) | Q(participant__in=left))
    numbers = free.order_by("number").values_list("number", flat=True)
    return next(deal(protocol.study, _only(groups, protocol, held), numbers, places(last.study_id, pool).opened))[0]


def take(
    last: HistoryStep, pool: Pool, protocol: FrozenProtocol, groups: Collection[Cell] = (), *, replacing: bool = False
) -> Slot:
    """The next newcomer's slot, for them to save. The caller holds the study's lock."""
    while dealt := next(upcoming(last, pool, protocol, groups), None):
        if slot := _unopened(last, pool, number := dealt[0]):
            return slot
        # A late finisher takes their slot back without the study's lock, and may just have done so.
        if slot := _vacant(last, pool).filter(number=number).select_for_update().first():
            return slot
    if replacing and (left := replacement(last, pool, protocol, groups)) is not None:
        return _unopened(last, pool, left) or _slots(last, pool).select_for_update().get(number=left)
    raise TurnedAway("full")


def _unopened(last: HistoryStep, pool: Pool, number: int) -> Slot | None:
    if number < (opened := places(last.study_id, pool).opened):
        return None
    # Slots that were passed over stay vacant until their cells lack people again.
    Slot.objects.bulk_create(Slot(study=last.study, pool=pool, number=n) for n in range(opened, number))
    return Slot(study=last.study, pool=pool, number=number)


def _slots(last: HistoryStep, pool: Pool) -> QuerySet[Slot]:
    return Slot.objects.filter(study=last.study_id, pool=pool)


def _vacant(last: HistoryStep, pool: Pool) -> QuerySet[Slot]:
    return _slots(last, pool).filter(participant=None)
