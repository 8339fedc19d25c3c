"""A study's history as an export holds it. Who took each step stays in the audit log, since exports are shared."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, product

from django.db.models import F, Min, Q, QuerySet

from analysis.data.manifest import ExportedStep
from studies.models import Participant, Pool, Protocol, Study
from studies.protocols import history
from studies.protocols.frozen import FrozenProtocol, frozen

COPIED = ("kind", "look", "at", "inferred", "pool", "places", "pilot_places", "started", "completed")


def taken(study: Study, pool: Pool) -> list[FrozenProtocol]:
    """The protocols that people took part under, in the order in which the first of each started."""
    firsts = study.participants.filter(pool=pool).values("protocol").annotate(first=Min("pk")).order_by("first")
    return [frozen(row["protocol"]) for row in firsts]


def in_force(study: Study, pool: Pool) -> FrozenProtocol:
    """The protocol whose design and plan apply. For a pilot or a rehearsal, it is that of the last one to start."""
    last = None if pool == Pool.REAL else study.participants.filter(pool=pool).order_by("pk").last()
    return frozen((last or history.now(study)).protocol_id)


def steps(study: Study) -> Iterator[ExportedStep]:
    """Looks that follow each other are one entry, since a script may export the data every minute."""
    before, ends = None, sorted(filter(None, finishers(study, Pool.REAL).values_list("finished_at", flat=True)))
    for _, run in groupby(history.record(study), lambda step: step.kind == history.Kind.LOOK or -step.number):
        step, *repeats = run
        yield ExportedStep(
            **{name: getattr(step, name) for name in COPIED},
            protocol=step.protocol.hash,
            changed=tuple(_changed(before, step.protocol)) if before and step.kind == history.Kind.AMEND else (),
            finished=bisect(ends, step.at),
            repeats=len(repeats),
            until=repeats[-1].at if repeats else None,
        )
        before = step.protocol


def erased_finishers(study: Study, pool: Pool) -> tuple[str, ...]:
    erased = finishers(study, pool).filter(state=Participant.State.WITHDRAWN)
    return tuple(erased.order_by("pk").values_list("pseudonym", flat=True))


def finishers(study: Study, pool: Pool) -> QuerySet[Participant]:
    """Erasure overwrites a person's state, but leaves how far they had got."""
    erased = Q(state=Participant.State.WITHDRAWN, position=F("length"))
    return study.participants.filter(Q(state=Participant.State.COMPLETED) | erased, pool=pool)


def _changed(old: Protocol, new: Protocol) -> Iterator[str]:
    first, second = frozen(old.pk).study, frozen(new.pk).study
    keys = (key for key in type(first).model_fields if key != "format")
    yield from (key for key in keys if getattr(first, key) != getattr(second, key))
    parts = {"texts": "pages or tables", "agents": "agents", "uploads": "uploaded files", "rejected": "rejected clips"}
    yield from (words for name, words in parts.items() if getattr(old, name) != getattr(new, name))


def renamed_factors(old: FrozenProtocol, current: FrozenProtocol) -> dict[str, str]:
    """From the name in force to the old one. A factor that keeps a level and only changes its name is the same."""
    names = [{factor.name for factor in protocol.study.conditions} for protocol in (old, current)]
    return {
        now.name: then.name
        for then, now in product(old.study.conditions, current.study.conditions)
        if then.name not in names[1] and now.name not in names[0] and then.assign == now.assign
        if set(then.levels) & set(now.levels)
    }
