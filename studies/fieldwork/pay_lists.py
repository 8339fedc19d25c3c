"""Remembers the lists that researchers were shown, and which of them they have paid."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Max
from django.utils import timezone

from studies.database import writing
from studies.errors import StudyError
from studies.fieldwork.runs import Run
from studies.models import PayList, Study

Kind = PayList.Kind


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


def paid(study: Study, kind: str) -> set[int]:
    """The keys of the participants who have had this kind of pay."""
    lists = study.pay_lists.filter(kind=kind).exclude(paid_at=None)
    return {person for people in lists.values_list("people", flat=True) for person in people}


def offer(study: Study, run: Run, kind: Kind, people: Iterable[int]) -> Offer:
    """The same people get the same number again."""
    listed = set(people)
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        unpaid = list(study.pay_lists.filter(pilot=run.pilot, kind=kind, paid_at=None).order_by("number"))
        made = next((one for one in unpaid if set(one.people) == listed), None)
        if made is None:
            number = (study.pay_lists.aggregate(last=Max("number"))["last"] or 0) + 1
            made = study.pay_lists.create(number=number, pilot=run.pilot, kind=kind, people=sorted(listed))
    return Offer(made.number, tuple(one.number for one in unpaid if one != made and listed.intersection(one.people)))


def mark(study: Study, numbers: Iterable[int], *, undo: bool = False) -> str:
    """Marks these lists as paid, or takes the mark back, and says what it did."""
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        return " ".join(_mark(study, number, undo) for number in sorted(set(numbers)))


def standing(study: Study) -> list[PayList]:
    """The newest first, without those whose people have all been paid through other lists."""
    done = {kind: paid(study, kind) for kind in Kind.values}
    return [one for one in study.pay_lists.order_by("-number") if one.paid_at or set(one.people) - done[one.kind]]


def _mark(study: Study, number: int, undo: bool) -> str:
    if (found := study.pay_lists.filter(number=number).first()) is None:
        raise StudyError(f"there is no list {number}, so nothing was changed. A list's number stands in its heading")
    size = f"{len(found.people):,} {'person' if len(found.people) == 1 else 'people'}"
    what = f"{number} ({Kind(found.kind).label.lower()}, {Run(found.pilot).title}, {size})"
    if undo == (found.paid_at is None):
        return f"List {what} was {'not marked as paid' if undo else 'marked as paid already'}."
    twice = len(paid(study, found.kind).intersection(found.people))
    found.paid_at = None if undo else timezone.now()
    found.save(update_fields=["paid_at"])
    if undo:
        return f"Marked list {what} as not paid."
    overlap = f" Another paid list has {twice:,} of them too, so check that nobody was paid twice." if twice else ""
    return f"Marked list {what} as paid.{overlap}"
