"""Copies the marks of pay lists to the list of erasures, so that nobody is paid twice after a restore."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from django.utils import timezone
from pydantic import BaseModel, ValidationError

from studies.database import writing
from studies.models import Participant, PayList, Study
from studies.protocols.history import audit
from studies.storage import erasures


class Mark(BaseModel):
    """How a list stood at one time. `made_at` tells it from others, since a restored study may use its number again."""

    at: datetime
    made_at: datetime
    paid_at: datetime | None
    number: int
    pilot: int
    kind: PayList.Kind
    people: dict[bytes, str]  # from each one's entry to their masked amounts in hexadecimal, if they have any


def keep(study: Study, lists: Iterable[PayList]) -> None:
    people, lines = _people(study), []
    for one in lists:
        amounts = {}
        for person in (people[pk] for pk in one.people):
            text = " ".join(one.amounts.get(str(person.pk), ())) if _recruiter_id(person) else ""
            amounts[_entry(person)] = text and _masked(text.ljust(32).encode(), person, one.made_at).hex()
        mark = Mark.model_validate(vars(one) | {"at": timezone.now(), "people": amounts})
        lines.append(erasures.entry("pay", study.token) + b" " + mark.model_dump_json().encode())
    erasures.add(lines)


def catch_up(study: Study, listed: set[bytes]) -> None:
    """Gives each pay list its newest mark, and makes those again that the database lacks."""
    newest = {mark.made_at: mark for mark in sorted(_marks(study, listed), key=lambda mark: mark.at)}
    if unlisted := study.pay_lists.exclude(paid_at=None).exclude(made_at__in=newest):
        keep(study, unlisted)
    for mark in newest.values():
        with writing():
            Study.objects.select_for_update(no_key=True).get(pk=study.pk)
            one = study.pay_lists.filter(made_at=mark.made_at).first() or _made_again(study, mark)
            if one.paid_at != mark.paid_at:
                study.pay_lists.filter(pk=one.pk).update(paid_at=mark.paid_at)
                state = "paid" if mark.paid_at else "not paid"
                audit.record(audit.RESTORE, f"Marked list {one.number} as {state} again.", study)


def _marks(study: Study, listed: set[bytes]) -> Iterator[Mark]:
    start = erasures.entry("pay", study.token) + b" "
    for line in (line for line in listed if line.startswith(start)):
        with suppress(ValidationError):  # A damaged line must not hold up the others.
            yield Mark.model_validate_json(line.removeprefix(start))


def _made_again(study: Study, mark: Mark) -> PayList:
    people = [person for person in _people(study).values() if _entry(person) in mark.people]
    amounts = {
        str(person.pk): _masked(bytes.fromhex(hidden), person, mark.made_at).decode().split()
        for person in people
        if (hidden := mark.people[_entry(person)]) and _recruiter_id(person)
    }
    taken = set(study.pay_lists.values_list("number", flat=True))
    number = max(taken) + 1 if mark.number in taken else mark.number
    one = study.pay_lists.create(
        number=number, pilot=mark.pilot, kind=mark.kind, people=[person.pk for person in people], amounts=amounts
    )
    study.pay_lists.filter(pk=one.pk).update(made_at=mark.made_at)
    return one


def _masked(text: bytes, person: Participant, made_at: datetime) -> bytes:
    """Masks, or unmasks. A bonus tells of the answers, so the key is their recruiter's ID, which is erasable."""
    secret = f"{person.token}:{_recruiter_id(person)}:{made_at.timestamp()}".encode()
    return bytes(a ^ b for a, b in zip(text, hashlib.shake_256(secret).digest(len(text)), strict=True))


def _people(study: Study) -> dict[int, Participant]:
    return study.participants.select_related("identity").order_by("pk").in_bulk()


def _entry(person: Participant) -> bytes:
    return erasures.entry("pay", person.token)


def _recruiter_id(person: Participant) -> str:
    return person.identity.recruiter_id if hasattr(person, "identity") else ""
