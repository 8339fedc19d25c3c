"""Who gets into a study that someone has begun. A recruiter's ID is no secret, so by itself it proves nothing.

The person's own link has every right, and so has the browser in which they agreed, which is sent there. Any other
browser can only take over an unfinished study that has fallen silent. It gets a link of its own, which reaches nothing
that came before it, cannot withdraw, and closes as soon as the study goes on elsewhere. The way through a study
can tell an answer too, so nobody takes over once an answer has been given that an `if` names.
"""

from datetime import timedelta

from django.utils import timezone

from studies.database import writing
from studies.errors import TurnedAway
from studies.fieldwork import enrol, starts
from studies.fieldwork.enrol import Arrival
from studies.fieldwork.forms import attempt_at
from studies.fieldwork.memory import Memory, branches
from studies.fieldwork.responses.flags import TAKEN_OVER
from studies.fieldwork.statements import participant_by, stages_from
from studies.models import Participant, Study, Takeover
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.protocols.history import audit
from studies.recruiters import RECRUITERS
from studies.texts.language import activate

SILENCE = timedelta(minutes=5)


def by_link(token: str, *, lock: bool = False) -> Participant:
    """The person whose study this link opens. Their `takeover` is set unless it is their own link."""
    try:
        return participant_by(token, lock=lock)
    except Participant.DoesNotExist:
        if (takeover := Takeover.objects.filter(token=token).select_related("participant").first()) is None:
            raise
    participant = participant_by(takeover.participant.token, lock=lock)
    # Only now, since the link may have closed while we waited for the lock.
    if not Takeover.objects.filter(pk=takeover.pk, closed=False).exists():
        activate(frozen(participant.protocol_id).bundle.wording)  # for the notice
        raise TurnedAway("moved")
    participant.takeover = takeover
    return participant


def by_id(arrival: Arrival, visitor: str, *, take_over: bool = False) -> Participant | None:
    """The person at a study's door, or None for a newcomer. Raises if this browser may not go on as them."""
    participant = enrol.identified(arrival, visitor)
    recognised = participant is None or _recognise(participant, arrival, visitor)
    if not recognised:
        starts.count_hit(arrival.study, arrival.address)
    if arrival.last.pilot:
        enrol.known(arrival, visitor)  # which turns away the people of a pilot that is over
    if participant is None:
        return None
    if participant.handed_over:
        raise TurnedAway("unknown")
    if recognised:
        return participant
    _check_silent(participant, arrival)
    if not take_over:
        raise TurnedAway("silent")
    return _take_over(participant, arrival, visitor)


def reaches(participant: Participant, position: int, attempt: int | None = None) -> bool:
    """Whether the link in use may see this stage, or this attempt at it."""
    if (takeover := participant.takeover) is None:
        return True
    return position > takeover.position or (
        position == takeover.position and (attempt is None or attempt >= takeover.attempt)
    )


def note_answer(participant: Participant) -> None:
    """An answer through the own link closes any other, which thus reaches no answer that it did not give."""
    if participant.takeover is None and participant.counts.get(TAKEN_OVER):
        participant.takeovers.update(closed=True)


def _recognise(participant: Participant, arrival: Arrival, visitor: str) -> bool:
    """Whether this browser has a link to the person's study. If that is a takeover's, it is set on the participant."""
    if not arrival.recruiter_id or RECRUITERS[arrival.protocol.study.participants.recruiter].invited:
        return True  # they were found by a secret: the browser's own number, or a personal link
    if not (browser := enrol.browser_digest(arrival, participant, visitor)):
        return False
    if browser == participant.identity.browser:
        return True
    participant.takeover = participant.takeovers.filter(browser=browser, closed=False).first()
    return participant.takeover is not None


def _check_silent(participant: Participant, arrival: Arrival) -> None:
    protocol = frozen(participant.protocol_id)
    if not participant.under_way or arrival.last.state == Study.State.CLOSED or _has_branched(protocol, participant):
        raise TurnedAway("used")
    limit = timedelta(minutes=protocol.study.participants.time_limit(protocol.minutes))
    if timezone.now() - max(filter(None, [participant.seen_at, participant.active_at])) < min(SILENCE, limit):
        raise TurnedAway("at_work")


def _has_branched(protocol: FrozenProtocol, participant: Participant) -> bool:
    """Whether they are past an answer that decides what they get next. This is so whatever they answered."""
    memory, now = Memory(protocol, participant), (participant.position, participant.part)
    for stage in participant.stages.all() if branches(protocol) else ():
        step = protocol.study.entries[stage.entry].step
        part = participant.part if stage.position == participant.position else 0
        for name in {*step.if_, *(name for _, question in step.placed_questions for name in question.if_)}:
            if (found := memory.recall(name, stage, part)) and (found.place[0], found.place[1] or 0) < now:
                return True
    return False


def _take_over(found: Participant, arrival: Arrival, visitor: str) -> Participant:
    browser = enrol.browser_digest(arrival, found, visitor)
    with writing():
        participant = participant_by(found.token, lock=True)
        if _recognise(participant, arrival, visitor):  # the same request, sent twice
            return participant
        _check_silent(participant, arrival)
        position = participant.position
        stage = stages_from(participant, position, 1)[position]
        attempt = attempt_at(frozen(participant.protocol_id), participant, stage)
        for page in participant.viewings.values():
            page.pop("in_time", None)  # which the other browser entered
        participant.takeovers.update(closed=True)
        participant.takeover = participant.takeovers.create(browser=browser, position=position, attempt=attempt)
        participant.counts[TAKEN_OVER] = participant.counts.get(TAKEN_OVER, 0) + 1
        participant.active_at = timezone.now()
        participant.save(update_fields=["counts", "active_at", "viewings"])
        progress = f"after {position} of {participant.length} pages and trials"
        text = f"Another browser took over from {participant.pseudonym} by their ID, {progress}."
        audit.record(audit.PARTICIPANT, text, arrival.study)
    return participant
