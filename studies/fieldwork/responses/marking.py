"""Turns the answers to a page's questions into cells of the export, with their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from studies.errors import BadAnswer
from studies.fieldwork.responses.answers import Submission
from studies.questions import AskedQuestion
from studies.questions.base import CORRECT, Fields
from studies.questions.of_trials import TaskQuestion
from studies.studyfile.forms import Form
from studies.studyfile.parts import TrialPart
from studies.studyfile.question_columns import declared_scales
from studies.studyfile.surveys import Survey
from studies.texts.language import gettext


@dataclass
class Marked:
    """An answer, ready to store."""

    data: dict[str, Any] = field(default_factory=dict)
    correct: bool | None = None
    status: str = "answered"
    rt_ms: float | None = None
    attention_failed: int = 0
    screened_out: bool = False


def mark_part(part: TrialPart, form: Form, sent: Submission) -> Marked:
    if sent.status == "playback_failure":
        return Marked(status=sent.status)
    if (late := sent.status == "timeout") and part.time_limit is None:
        raise BadAnswer(gettext("This trial has no time limit."))
    marked = _marked(form.questions, sent.fields, late)
    correct, marked.status = marked.data.pop("correct", None), sent.status
    marked.correct = None if correct is None else bool(correct)
    # Where `only` has left a person no question, the time until they went on is no response time.
    # Nor is it one where the answer is given while the clip plays.
    live = form.task and isinstance(asked := form.task.question, TaskQuestion) and asked.task.live
    if form.questions and not late and not live and sent.rt_ms is not None:
        marked.rt_ms = round(sent.rt_ms, 1)
    return marked


def mark_survey(survey: Survey, questions: Sequence[AskedQuestion], sent: Submission) -> Marked:
    marked = _marked(questions, sent.fields, late=False)
    marked.data |= {scale.name: scale.of(marked.data) for scale in declared_scales(survey, questions)}
    keyed = [(asked, asked.question.name) for asked in questions if asked.answer is not None]
    verdicts = [asked.question.marks(asked, marked.data[name])[name + CORRECT] for asked, name in keyed]
    marked.correct = all(verdicts) if verdicts else None
    return marked


def _marked(questions: Sequence[AskedQuestion], fields: Fields, late: bool) -> Marked:
    marked = Marked()
    for asked in questions:
        question = asked.question
        try:
            cells = question.mark(asked, fields, late)
        except BadAnswer as error:
            error.field = asked.field
            raise
        marked.data |= cells
        marked.attention_failed += question.fails_attention(cells.get(question.name), late)
        marked.screened_out |= question.screens_out(cells.get(question.name))
    return marked
