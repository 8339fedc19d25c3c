"""Stores an answer and moves the participant on, in one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F
from django.utils import timezone

from studies.database import writing
from studies.errors import BadAnswer
from studies.fieldwork import access
from studies.fieldwork.forms import attempt_at, narrowed
from studies.fieldwork.memory import Memory
from studies.fieldwork.play.marks import with_game
from studies.fieldwork.responses import viewings
from studies.fieldwork.responses.answers import Report, Submission
from studies.fieldwork.responses.flags import signs
from studies.fieldwork.responses.marking import Marked, mark_part, mark_survey
from studies.fieldwork.statements import record, save_viewings, stages_from
from studies.models import Participant, Pool, Response, Slot, Stage
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.protocols.parts import ShownPart, parts_of
from studies.questions.rules import NOT_ASKED, not_asked
from studies.studyfile.advice import as_taken
from studies.studyfile.branching import QuestionPage
from studies.studyfile.flow import Trials
from studies.studyfile.question_columns import declared_scales, part_times
from studies.texts.language import activate
from studies.texts.markup import with_answers

State, Status = Participant.State, Response.Status


@dataclass(frozen=True)
class Receipt:
    participant: Participant
    stages: dict[int, Stage]  # the answered one and the two after it, by position
    stored: bool  # whether this answer is the one that stands


def respond(token: str, sent: Submission) -> Receipt:
    """The first answer to a stage stands. Sending it again, or from a stale tab, changes nothing."""
    with writing():
        participant = access.by_link(token, lock=True)
        stages = stages_from(participant, sent.position, 3)
        stage, protocol = stages.get(sent.position), frozen(participant.protocol_id)
        activate(protocol.bundle.wording)  # for what is wrong with the answer
        # Whether an answer is the stored one would tell what that is.
        if stage is None or not access.reaches(participant, sent.position, sent.attempt):
            return Receipt(participant, stages, False)
        current = participant.under_way and stage.position == participant.position
        if not (current and sent.attempt == attempt_at(protocol, participant, stage)):
            return Receipt(participant, stages, _stored_before(participant, protocol, stage, sent))
        try:
            _store(participant, protocol, stage, sent)
        except BadAnswer as error:  # It repeats its question, which may quote an answer.
            error.args = (with_answers(str(error)),)
            raise
        return Receipt(participant, stages, True)


def note_viewing(token: str, report: Report) -> dict[str, Any] | None:
    """Returns what the person's other pages have used of the trial's part, or None if it is over."""
    with writing():
        participant, now = access.by_link(token, lock=True), timezone.now().timestamp()
        if not participant.under_way or (report.position, report.attempt) != (participant.position, participant.part):
            return None
        participant.viewings = viewings.noted(participant.viewings, report, now)
        save_viewings(participant)
    return viewings.elsewhere(participant.viewings, now, report.page)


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
    participant.part, participant.viewings = 0, {}
    participant.position = Memory(frozen(participant.protocol_id), participant).next_position()
    if participant.position == participant.length:
        participant.state, participant.finished_at = State.COMPLETED, timezone.now()
    participant.save(update_fields=["position", "part", "state", "finished_at", "viewings"])


def _block(protocol: FrozenProtocol, stage: Stage) -> Trials | None:
    """With the parts that this person goes through."""
    trials = protocol.study.entries[stage.entry].step.trials
    return trials and as_taken(protocol.study, trials, levels_of(stage.condition))


def _mark(memory: Memory, stage: Stage, sent: Submission) -> tuple[Marked, list[str]]:
    """With the names of the questions that `if` left out, which are neither required nor stored."""
    protocol, step = memory.protocol, memory.protocol.study.entries[stage.entry].step
    part = sent.attempt if step.trials else 0
    form = memory.forms(stage)[part] if step.trials else None
    page = QuestionPage(form.questions) if form else memory.page(stage)
    counting = page.counting(memory.left_out(stage, part), sent.fields, sent.status == "timeout")
    left_out = [asked.question.name for asked in page.questions if not any(asked is one for one in counting)]
    if form and (trials := _block(protocol, stage)):
        marked = mark_part(trials.all_parts[part], narrowed(form, counting), sent)
        marked = with_game(marked, memory.participant, stage, part)
        return marked, [] if marked.status == Status.PLAYBACK_FAILURE else left_out
    if not (survey := step.questionnaire):
        return Marked(), []
    marked = mark_survey(survey, counting, sent)
    if left_out:  # A score needs all its parts, as when one is left open.
        marked.data |= {scale.name: scale.of(marked.data) for scale in declared_scales(survey, page.questions)}
    return marked, left_out


def _note_left_out(response: Response, names: Sequence[str]) -> None:
    if names:
        response.data[NOT_ASKED] = ";".join([*not_asked(response.data), *names])


def _pass_empty_parts(
    memory: Memory, stage: Stage, parts: Sequence[ShownPart], sent: Submission, response: Response, now: datetime
) -> None:
    """Those of which `if` has left no question, and that have nothing new to show."""
    while place := memory.participant.part:
        memory.note(stage, response)
        part, left_out = parts[place], memory.left_out(stage, place)
        if (
            not (left_out and part.rests)
            or part.keys.feedback
            or part.advice
            or part.views[1:]
            or memory.page(stage, place).sent(left_out)
        ):
            return
        unasked = Submission(position=sent.position, attempt=place, viewing=sent.viewing)
        _add_part(memory.participant, stage, parts, unasked, Marked(), response, now)
        _note_left_out(response, sorted(left_out))


def _stored_before(participant: Participant, protocol: FrozenProtocol, stage: Stage, sent: Submission) -> bool:
    """Whether this very answer stands, and was sent again because the reply was lost."""
    trials = _block(protocol, stage)
    if trials and (stage.position, sent.attempt) >= (participant.position, participant.part):
        return False
    try:
        marked, _ = _mark(Memory(protocol, participant), stage, sent)
        response = stage.responses.get(attempt=0 if trials else sent.attempt)
    except (BadAnswer, IndexError, Response.DoesNotExist):
        return False
    if trials and sent.attempt == trials.main_place:
        marked.data |= {"rt_ms": marked.rt_ms}
        if response.status != marked.status:
            return False
    return all(response.data.get(name) == value for name, value in marked.data.items())


def _add_part(
    participant: Participant,
    stage: Stage,
    parts: Sequence[ShownPart],
    sent: Submission,
    marked: Marked,
    response: Response,
    now: datetime,
) -> None:
    """Adds a part's answers and measurements to its trial's response, and moves the participant on to the next part."""
    part, trials = parts[sent.attempt], parts[0].trials
    pages = viewings.with_last(participant.viewings, sent, now.timestamp())
    response.data |= marked.data | {"pasted": sent.pasted or response.data.get("pasted", False)}
    if column := (part_times(trials) | {trials.main_place: "rt_ms"}).get(part.place):
        response.data[column] = marked.rt_ms
    if part.place <= trials.main_place:
        response.created_at = now
    if part.place == trials.main_place:
        response.status, response.correct = marked.status, marked.correct
        response.data |= sent.viewing.model_dump(exclude_none=True) | viewings.overall(pages, sent)
        response.data |= viewings.of_panels(pages, part, stage.flipped)
        if (elapsed := _elapsed(participant, now)) is not None:
            response.data["server_ms"] = round(1000 * elapsed)
    elif uses := viewings.kept(pages, part):
        response.other_parts = (response.other_parts or {}) | {str(part.place): uses}
    following = parts[part.place + 1 :]
    if marked.status == Status.PLAYBACK_FAILURE and part.place <= trials.main_place:
        response.status, following = marked.status, ()
    participant.part = part.place + 1 if following else 0
    participant.viewings = viewings.carried_on(pages) if following and following[0].rests else {}


def _elapsed(participant: Participant, now: datetime) -> float | None:
    return None if participant.pool == Pool.SIMULATED else (now - participant.seen_at).total_seconds()


def _store(participant: Participant, protocol: FrozenProtocol, stage: Stage, sent: Submission) -> None:
    step, now = protocol.study.entries[stage.entry].step, timezone.now()
    memory, seconds = Memory(protocol, participant), None
    marked, left_out = _mark(memory, stage, sent)
    if parts := parts_of(protocol, stage.entry, stage.stimulus_id, stage.condition):
        part, begun = parts[sent.attempt], Response(stage_id=stage.pk, status=Status.UNFINISHED, data={})
        response = stage.responses.get() if part.place else begun
        _add_part(participant, stage, parts, sent, marked, response, now)
        if part.place == part.trials.main_place:  # nobody has to wait for a free player
            seconds = 0 if part.keys.player == "free" or part.rests else part.content.seconds
    else:
        keys = {"attempt": sent.attempt, "status": marked.status, "correct": marked.correct, "data": marked.data}
        response, participant.viewings = Response(stage_id=stage.pk, created_at=now, **keys), {}
    _note_left_out(response, left_out)
    _pass_empty_parts(memory, stage, parts, sent, response, now)
    memory.note(stage, response)

    misunderstood = step.comprehension is not None and not marked.correct
    counts = Counter(participant.counts) + Counter(signs(sent, seconds, _elapsed(participant, now)))
    counts += Counter(attention_failed=marked.attention_failed, comprehension_failed=int(misunderstood))
    participant.counts, participant.seen_at = dict(counts), now
    participant.position += not (misunderstood or participant.part)

    ending, allowed = None, protocol.study.participants.attention_failures
    if marked.screened_out:
        ending = State.SCREENED_OUT
    elif allowed and counts["attention_failed"] >= allowed:
        ending = State.FAILED_ATTENTION
    elif misunderstood and step.comprehension and sent.attempt + 1 >= step.comprehension.tries:
        ending = State.FAILED_COMPREHENSION
    else:
        participant.position = memory.next_position()
        ending = State.COMPLETED if participant.position == participant.length else None
    if ending:
        _settle_slot(participant, keep=ending == State.COMPLETED)
        participant.state, participant.finished_at, participant.late = ending, now, now > participant.deadline
    record(response, participant)
    access.note_answer(participant)


def _settle_slot(participant: Participant, *, keep: bool) -> None:
    if not keep:
        Slot.objects.filter(participant=participant).update(participant=None)
    elif participant.state == State.DROPPED:  # a late finisher takes their place back, unless it has been given away
        place = Slot.objects.filter(study=participant.study_id, pool=participant.pool, number=participant.slot_number)
        place.filter(participant=None).update(participant=participant)
