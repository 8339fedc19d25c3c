"""Remembers the lists that researchers were shown, and which of them they have paid."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from analysis.phrases import counted
from studies.database import writing
from studies.errors import StudyError
from studies.fieldwork.pay import kept_marks
from studies.fieldwork.runs import Run
from studies.models import PayList, Study

Kind = PayList.Kind


class Due(NamedTuple):
    amount: Decimal
    earned: Decimal  # in all. It is more than `amount` once a corrected key has raised a bonus that was paid


IN_FULL = Due(Decimal("Infinity"), Decimal(0))  # where a list has no amount, it settles all pay of its kind


@dataclass(frozen=True)
class Offer:
    number: int
    earlier: tuple[int, ...]  # the numbers of lists that have some of the same people, and are not marked as paid

    @property
    def warning(self) -> str:
        if not self.earlier:
            return ""
        lists = f"list{'s' * (len(self.earlier) > 1)} {', '.join(map(str, self.earlier))}"
        return f"Some of these were in {lists} too. If you paid an earlier list, mark it and make this one again."


def paid(study: Study, kind: str) -> dict[int, Due]:
    """For each participant who has had this kind of pay: its sum, and the most that they had earned."""
    had: dict[int, Due] = {}
    for one in study.pay_lists.filter(kind=kind).exclude(paid_at=None):
        had |= {person: _plus(had.get(person), due) for person, due in _dues(one).items()}
    return had


def offer(study: Study, run: Run, kind: Kind, people: Iterable[int], dues: Mapping[int, Due]) -> Offer:
    """The same people with the same amounts get the same number again."""
    listed = set(people)
    amounts = {str(person): [*map(str, dues[person])] for person in listed & dues.keys()}
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        unpaid = list(study.pay_lists.filter(pilot=run.pilot, kind=kind, paid_at=None).order_by("number"))
        made = next((one for one in unpaid if (set(one.people), one.amounts) == (listed, amounts)), None)
        if made is None:
            number = (study.pay_lists.aggregate(last=Max("number"))["last"] or 0) + 1
            made = study.pay_lists.create(
                number=number, pilot=run.pilot, kind=kind, people=sorted(listed), amounts=amounts
            )
    return Offer(made.number, tuple(one.number for one in unpaid if one != made and listed.intersection(one.people)))


def mark(study: Study, numbers: Iterable[int], *, undo: bool = False) -> str:
    """Marks these lists as paid, or takes the mark back, and says what it did."""
    numbers = sorted(set(numbers))
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        said = " ".join(_mark(study, number, undo) for number in numbers)
        kept_marks.keep(study, study.pay_lists.filter(number__in=numbers))
    return said


def standing(study: Study) -> list[PayList]:
    """The newest first, without those whose people have all been paid through other lists."""
    done = {kind: paid(study, kind) for kind in Kind.values}
    return [
        one
        for one in study.pay_lists.order_by("-number")
        if one.paid_at or _twice(one, done[one.kind]) < len(one.people)
    ]


def forget_amounts(study: Study, person: int) -> None:
    """A bonus tells how someone answered, so it is erased with their answers."""
    for one in study.pay_lists.select_for_update().filter(kind=Kind.BONUSES).order_by("pk"):
        if one.amounts.pop(str(person), None):
            one.save(update_fields=["amounts"])


def _dues(one: PayList) -> dict[int, Due]:
    return {person: Due(*map(Decimal, one.amounts.get(str(person), IN_FULL))) for person in one.people}


def _plus(had: Due | None, due: Due) -> Due:
    return Due(had.amount + due.amount, max(had.earned, due.earned)) if had else due


def _twice(one: PayList, had: Mapping[int, Due]) -> int:
    """How many of a list's people it would bring above what they have earned."""
    sums = (_plus(had[person], due) for person, due in _dues(one).items() if person in had)
    return sum(amount > earned for amount, earned in sums)


def _mark(study: Study, number: int, undo: bool) -> str:
    if (found := study.pay_lists.filter(number=number).first()) is None:
        raise StudyError(f"there is no list {number}, so nothing was changed. A list's number stands in its heading")
    size = counted(len(found.people), "person")
    what = f"{number} ({Kind(found.kind).label.lower()}, {Run(found.pilot).title}, {size})"
    if undo == (found.paid_at is None):
        return f"List {what} was {'not marked as paid' if undo else 'marked as paid already'}."
    twice = _twice(found, paid(study, found.kind))
    found.paid_at = None if undo else timezone.now()
    found.save(update_fields=["paid_at"])
    if undo:
        return f"Marked list {what} as not paid."
    overlap = f" Another paid list has {twice:,} of them too, so check that nobody was paid twice." if twice else ""
    return f"Marked list {what} as paid.{overlap}"
