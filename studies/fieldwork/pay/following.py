"""Reads a study's submissions on Prolific: to free the places of those who left, and to know whom it really sent.

Each web process reads for itself and keeps the list in memory, since it names people who have not consented."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils import timezone

from studies.errors import StudyError, TurnedAway
from studies.fieldwork import enrol, places
from studies.fieldwork.pay import listings
from studies.models import HistoryStep, Participant, Pool, Study
from studies.protocols import history
from studies.protocols.history import audit
from studies.recruiters.prolific import LEFT
from studies.recruiters.prolific_api import ProlificApi, ProlificError

log = logging.getLogger(__name__)
EVERY_SECONDS = 20  # while anyone is at work
GAP_SECONDS = 1.0  # between two readings of a study, however many people knock
DOOR_SECONDS = 5.0  # for which a newcomer waits for Prolific
REST_SECONDS = 30.0  # after a failure, unless Prolific asks for more
DELETED = "The draft has been deleted on Prolific. Make it again, or follow the study that took its place."
_waiting = threading.BoundedSemaphore(2)  # so that the server's other threads go on storing answers


@dataclass(frozen=True)
class Reading:
    at: float  # when it began, by the monotonic clock
    holding: frozenset[str] | None  # who has a place on Prolific. None if it did not say, or has no such study
    rest_until: float = 0
    answered: bool = False


_readings: dict[str, Reading] = {}  # by the study's token
_turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def admit(arrival: enrol.Arrival, visitor: str, remote_id: str = "") -> Participant:
    """Enrols a person, if Prolific lists them or cannot be asked. `remote_id` is their link's STUDY_ID."""
    if not (arrival.counted and listings.offered(arrival.protocol) and listings.current(arrival.last).exists()):
        return enrol.enrol(arrival, visitor)
    if participant := enrol.known(arrival, visitor):
        return participant
    asked, person, before = time.monotonic(), arrival.recruiter_id, _readings.get(arrival.study.token)
    if before and before.holding and person in before.holding and asked - before.at < 2 * EVERY_SECONDS:
        with suppress(TurnedAway):  # someone may have left since
            return _enrol(arrival, visitor, listed=True)
    enrol.check_door(arrival)
    if not _waiting.acquire(blocking=False):
        raise TurnedAway("checking")
    try:
        client = listings.api(seconds=DOOR_SECONDS, tries=1)
        reading = _reading_since(asked, arrival.last, client)
        holding = reading.holding
        if reading.answered and person not in (holding or ()) and remote_id:
            holding = _with_copy(arrival.last, remote_id, client, holding)
    finally:
        _waiting.release()
    if holding is not None and person not in holding:
        raise TurnedAway("unlisted")
    return _enrol(arrival, visitor, listed=holding is not None)


def follow_all() -> None:
    at_work = {"participants__state": Participant.State.ACTIVE, "participants__deadline__gte": timezone.now()}
    for study in Study.objects.filter(**at_work).exclude(listings=None).distinct():
        if listings.current(last := history.now(study)).exists():
            _reading_since(time.monotonic() - EVERY_SECONDS / 2, last, listings.api(tries=1))


def read(last: HistoryStep, client: ProlificApi) -> frozenset[str] | None:
    """Frees the places of those who have left, and returns who holds one on Prolific, if it has any of the run's
    studies."""
    followed = listings.current(last)
    try:
        found = listings.on_prolific(known := list(followed), client)
        statuses = [(sent.id, sent.status) for listing in found for sent in client.submissions(listing.remote_id)]
    except ProlificError as error:
        _note(last, str(error))
        raise
    if not found:  # a deleted draft stays followed until another study is, so that we look out for a copy of it
        _note(last, DELETED)
        return None
    if deleted := [listing.pk for listing in known if listing not in found]:
        followed.filter(pk__in=deleted).delete()
    _note(last, "")
    holding = frozenset(person for person, status in statuses if status not in LEFT)
    left = {person for person, _ in statuses} - holding
    active = places.people(last, Pool(last.pool)).filter(state=Participant.State.ACTIVE)
    gone = [pk for pk, person in active.values_list("pk", "identity__recruiter_id") if person in left]
    places.drop(active.filter(pk__in=gone), deadline=timezone.now())  # if they finish after all, they are late
    return holding


def _enrol(arrival: enrol.Arrival, visitor: str, *, listed: bool) -> Participant:
    limits = filter(None, listings.current(arrival.last).values_list("time_limit", flat=True))
    return enrol.enrol(replace(arrival, listed=listed, time_limit=max(limits, default=None)), visitor)


def _reading_since(asked: float, last: HistoryStep, client: ProlificApi) -> Reading:
    """One that began no earlier than `asked`. Those who wait together share it."""
    key = last.study.token
    if not _turns[key].acquire(timeout=client.seconds):
        return Reading(asked, None)
    try:
        if before := _readings.get(key):
            if before.at >= asked or time.monotonic() < before.rest_until:
                return before
            time.sleep(max(0, before.at + GAP_SECONDS - time.monotonic()))
        at = time.monotonic()
        try:
            _readings[key] = Reading(at, read(last, client), answered=True)
        except ProlificError as error:
            _readings[key] = Reading(at, None, time.monotonic() + max(REST_SECONDS, error.wait))
        return _readings[key]
    finally:
        _turns[key].release()


def _with_copy(
    last: HistoryStep, remote_id: str, client: ProlificApi, held: frozenset[str] | None
) -> frozenset[str] | None:
    """A study that is duplicated on Prolific, as for a top-up, keeps our link. Its first person makes it known."""
    if last.study.listings.filter(remote_id=remote_id).exists():
        return held
    try:
        listings.connect(last.study, remote_id, client)
    except ProlificError as error:
        return held if error.status in (400, 403, 404) else None
    except StudyError:
        return held
    audit.record("(Prolific)", f"Began to follow the study {remote_id} on Prolific, which has our link.", last.study)
    return _reading_since(time.monotonic(), last, client).holding


def _note(last: HistoryStep, trouble: str) -> None:
    outdated = listings.current(last).exclude(trouble=trouble)
    if outdated.exists() and outdated.update(trouble=trouble) and trouble:
        log.warning("people start %s unchecked: %s", last.study.slug, trouble)
