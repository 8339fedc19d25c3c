"""What a study's history says."""

from datetime import datetime

from studies.models import HistoryStep, Pool, Study


def now(study: Study) -> HistoryStep:
    """The newest step, which holds the state, the protocol, the places and the pilot's number.
    A draft has no steps, and gets an unsaved step 0 with no protocol."""
    return study.steps.order_by("number").last() or HistoryStep(
        study=study, number=0, state=Study.State.DRAFT, pool=Pool.REAL, places=0, pilot=0, pilot_places=0
    )


def record(study: Study) -> list[HistoryStep]:
    """Every step, the oldest first."""
    return list(study.steps.select_related("protocol").order_by("number"))


def protocols(study: Study, pool: Pool = Pool.REAL) -> list[int]:
    """The keys of the protocols that the main study or the pilots were given, in turn. A, B, A names A twice."""
    given = study.steps.filter(pool=pool).order_by("number").values_list("protocol", flat=True)
    turns: list[int] = []
    for pk in given:
        if turns[-1:] != [pk]:
            turns.append(pk)
    return turns


def looks(study: Study) -> list[HistoryStep]:
    return list(study.steps.filter(kind=HistoryStep.Kind.LOOK).order_by("number"))


def unblinded_at(study: Study) -> datetime | None:
    """When the results were first looked at, unless the study had closed by then and has stayed so."""
    first = study.steps.filter(kind=HistoryStep.Kind.LOOK).order_by("number").first()
    if first and study.steps.filter(number__gte=first.number).exclude(state=Study.State.CLOSED).exists():
        return first.at
    return None


def begun(study: Study) -> bool:
    """Whether anyone has started the main study."""
    return study.participants.filter(pool=Pool.REAL).exists()
