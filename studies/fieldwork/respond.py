"""Stores an answer and moves the participant on, in one transaction."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from studies.database import writing
from studies.errors import BadAnswer
from studies.fieldwork import access
from studies.fieldwork.forms import survey_at, trial_at
from studies.fieldwork.statements import record, save_viewings, stages_from
from studies.models import Participant, Pool, Response, Reveal, Slot, Stage
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.responses import viewings
from studies.responses.answers import Marked, Report, Submission, Viewing, mark_survey, mark_trial
from studies.responses.flags import signs
from studies.texts.language import activate

State = Participant.State


@dataclass(frozen=True)
class Receipt:
    participant: Participant
    stages: dict[int, Stage]  # the answered one and the two after it, by position
    response: Response | None  # None if this answer is not the one that stands


def respond(token: str, sent: Submission) -> Receipt:
    """The first answer to a stage stands. Sending it again, or from a stale tab, changes nothing."""
    with writing():
        participant = access.by_link(token, lock=True)
        stages = stages_from(participant, sent.position, 3)
        stage, protocol = stages.get(sent.position), frozen(participant.protocol_id)
        activate(protocol.bundle.wording)  # for what is wrong with the answer
        # Whether an answer is the stored one would tell what that is.
        if stage is None or not access.reaches(participant, sent.position, sent.attempt):
            return Receipt(participant, stages, None)
        if not (
            participant.under_way and stage.position == participant.position and sent.attempt == tries(protocol, stage)
        ):
            return Receipt(participant, stages, _stored_before(participant, protocol, stage, sent))
        return Receipt(participant, stages, _store(participant, protocol, stage, sent))


def note_viewing(token: str, report: Report) -> dict[str, float | None] | None:
    """Returns what the person's other pages have used of the trial, or None if it is over."""
    with writing():
        participant, now = access.by_link(token, lock=True), timezone.now().timestamp()
        if report.revealed and access.reaches(participant, report.position):
            _note_reveal(participant, report, now)
        if report.revealed or not participant.under_way or report.position != participant.position:
            return None
        participant.viewings = viewings.noted(participant.viewings, report, now)
        save_viewings(participant)
    return viewings.elsewhere(participant.viewings, now, report.page)


def _note_reveal(participant: Participant, report: Report, now: float) -> None:
    answers = Response.objects.filter(stage__participant=participant, stage__position=report.position)
    for response, entry in answers.values_list("pk", "stage__entry"):
        if (trials := frozen(participant.protocol_id).study.entries[entry].step.trials) and trials.reveal:
            reveal = Reveal.objects.filter(response=response).first() or Reveal(response_id=response)
            reveal.viewings = viewings.noted(reveal.viewings, report, now)
            reveal.save()


def tries(protocol: FrozenProtocol, stage: Stage) -> int:
    """How often the current stage has been answered already."""
    return stage.responses.count() if protocol.study.entries[stage.entry].step.comprehension else 0


def note_opening(participant: Participant) -> None:
    """Every opening of the page after the very first counts as a reload of the current stage."""
    with writing():
        note_activity(participant)
        unopened = Participant.objects.filter(pk=participant.pk, seen_at=F("started_at"))
        if not unopened.update(seen_at=timezone.now()):
            stage = Stage.objects.filter(participant=participant, position=participant.position)
            stage.update(reloads=F("reloads") + 1)


def note_activity(participant: Participant) -> None:
    """Keeps other browsers from taking over."""
    if participant.under_way:
        with writing():
            Participant.objects.filter(pk=participant.pk).update(active_at=timezone.now())


def skip(participant: Participant) -> None:
    """Takes a preview past its current page, or past the rest of its current block."""
    if participant.pool != Pool.PREVIEW or not participant.under_way:
        return
    rest = list(participant.stages.filter(position__gte=participant.position).order_by("position"))
    participant.position = next((stage.position for stage in rest if stage.entry != rest[0].entry), participant.length)
    if participant.position == participant.length:
        participant.state, participant.finished_at = State.COMPLETED, timezone.now()
    participant.viewings = {}
    participant.save(update_fields=["position", "state", "finished_at", "viewings"])


def _mark(participant: Participant, protocol: FrozenProtocol, stage: Stage, sent: Submission) -> Marked:
    step = protocol.study.entries[stage.entry].step
    if step.trials and stage.stimulus_id:
        scene, form = protocol.stimuli[stage.stimulus_id].scene, trial_at(protocol, participant, stage)
        return mark_trial(step.trials, scene, stage.flipped, sent, form)
    return mark_survey(step.questionnaire, survey_at(protocol, stage), sent) if step.questionnaire else Marked()


def _stored_before(
    participant: Participant, protocol: FrozenProtocol, stage: Stage, sent: Submission
) -> Response | None:
    """The stage's response, if it is this very answer, sent again because the reply was lost."""
    try:
        marked, response = _mark(participant, protocol, stage, sent), stage.responses.get(attempt=sent.attempt)
    except (BadAnswer, Response.DoesNotExist):
        return None
    same = all(response.data.get(name) == marked.data[name] for name in marked.data.keys() - Viewing.model_fields)
    return response if same and response.status == marked.status else None


def _store(participant: Participant, protocol: FrozenProtocol, stage: Stage, sent: Submission) -> Response:
    step, now = protocol.study.entries[stage.entry].step, timezone.now()
    elapsed = None if participant.pool == Pool.SIMULATED else (now - participant.seen_at).total_seconds()
    marked, seconds, kept = _mark(participant, protocol, stage, sent), None, {}
    if step.trials and stage.stimulus_id:
        content = protocol.stimuli[stage.stimulus_id].content
        seconds = 0 if step.trials.player == "free" else content.seconds  # nobody has to wait for a free player
        kept = viewings.overall(participant.viewings, sent, now.timestamp())
        kept |= viewings.of_panels(participant.viewings, sent, step.trials, content, stage.flipped)
        kept |= {} if elapsed is None else {"server_ms": round(1000 * elapsed)}
    response = Response(
        stage_id=stage.pk,
        attempt=sent.attempt,
        status=marked.status,
        correct=marked.correct,
        data=marked.data | kept,
        created_at=now,
    )

    misunderstood = step.comprehension is not None and not marked.correct
    counts = Counter(participant.counts) + Counter(signs(sent, seconds, elapsed))
    counts += Counter(attention_failed=marked.attention_failed, comprehension_failed=int(misunderstood))
    participant.counts, participant.seen_at, participant.viewings = dict(counts), now, {}
    participant.position += not misunderstood

    ending, allowed = None, protocol.study.participants.attention_failures
    if marked.screened_out:
        ending = State.SCREENED_OUT
    elif allowed and counts["attention_failed"] >= allowed:
        ending = State.FAILED_ATTENTION
    elif misunderstood and step.comprehension and sent.attempt + 1 >= step.comprehension.tries:
        ending = State.FAILED_COMPREHENSION
    elif participant.position == participant.length:
        ending = State.COMPLETED
    if ending:
        _settle_slot(participant, keep=ending == State.COMPLETED)
        participant.state, participant.finished_at, participant.late = ending, now, now > participant.deadline
    record(response, participant)
    access.note_answer(participant)
    return response


def _settle_slot(participant: Participant, *, keep: bool) -> None:
    if not keep:
        Slot.objects.filter(participant=participant).update(participant=None)
    elif participant.state == State.DROPPED:  # a late finisher takes their place back, unless it has been given away
        place = Slot.objects.filter(study=participant.study_id, pool=participant.pool, number=participant.slot_number)
        place.filter(participant=None).update(participant=participant)
