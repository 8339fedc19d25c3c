"""The answers and scores that `if` and `{{answer: NAME}}` can name: those of a page, and those that a step leaves to
later steps. The checks and the participants' pages both take them from here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from studies.questions import AskedQuestion, Question
from studies.questions.base import TOTAL
from studies.questions.first_answer import FIRST, FirstAnswer
from studies.questions.likert import Composite, Likert
from studies.questions.numbers import Numeric
from studies.questions.of_trials import TaskQuestion
from studies.questions.picking import Picking, Ranking
from studies.questions.rules import Given
from studies.questions.text import Text
from studies.studyfile.conditions import Cell
from studies.studyfile.question_columns import declared_scales, totalled, within_suffix
from studies.studyfile.study import Entry, StudyFile
from studies.studyfile.surveys import Survey
from studies.tasks import Scene
from studies.tasks.choosing import OptionTask
from studies.texts.language import number

ACCURACY = "_accuracy"  # follows a block's name


@dataclass(frozen=True)
class Reading:
    """How a page's script gets an answer from the form, before it is sent."""

    fields: tuple[str, ...]
    labels: tuple[str, ...] = ()  # by the position that a field holds
    terms: tuple[tuple[float, float], ...] = ()  # of a number: each field's factor, and what is added to it
    divisor: int = 1


@dataclass(frozen=True)
class EarlierAnswer:
    column: str  # of the stored response
    holds: str  # as a question's
    asked_in: frozenset[str] = frozenset()  # the fields of the questions that it is made of
    labels: Mapping[str, str] = field(default_factory=dict)  # what people read for each value, in the order shown
    reading: Reading | None = None  # None where only the server can work it out
    question: Question | None = None  # whose own value it is
    scale: Composite | None = None
    pooled: Callable[[list[float]], float] | None = None  # over a block's trials

    def given(self, cells: Mapping[str, Any]) -> Given:
        value: Any = self.scale.of(cells) if self.scale else cells.get(self.column)
        if isinstance(self.question, Picking):
            return self.question.picked(value)
        return [] if value is None else [value]

    def words(self, given: Given) -> str:
        """As the person read or wrote it."""
        texts = (
            one if isinstance(one, str) else number(round(one, 2) if self.scale or self.pooled else one)
            for one in given
        )
        return ", ".join(self.labels.get(text, text) for text in texts)


Answers = dict[str, EarlierAnswer]  # by name


def on_page(questions: Sequence[AskedQuestion], survey: Survey | None = None) -> Answers:
    answers = {one.column: one for asked in questions for one in _of_question(asked)}
    for scale in declared_scales(survey, questions) if survey else ():
        answers[scale.name] = _of_scale(scale, answers)
    return answers


def above(answers: Answers, questions: Sequence[AskedQuestion], own: str) -> Answers:
    """Those of a page that are complete before the question with this field."""
    fields = [asked.field for asked in questions]
    earlier = set(fields[: fields.index(own)] if own in fields else ())
    return {name: one for name, one in answers.items() if one.asked_in <= earlier}


def of_step(study: StudyFile, entry: Entry, questions: Sequence[AskedQuestion]) -> Answers:
    """`questions` are those of its survey, if it is one. `level_suffix` completes the names."""
    step = entry.step
    if not (trials := step.trials):
        suffix = f"_{step.suffix}" if step.suffix else ""
        return {name + suffix: one for name, one in on_page(questions, step.questionnaire).items()}
    answers = {column + TOTAL: EarlierAnswer(column, "number", pooled=sum) for column in totalled(trials)}
    if "correct" in trials.asking.columns:
        answers[trials.block + ACCURACY] = EarlierAnswer("correct", "number", pooled=fmean)
    return answers


def level_suffix(study: StudyFile, entry: Entry, cell: Cell, asking: Entry, its_cell: Cell) -> str | None:
    """What follows the names of an entry's answers where `asking` names them. Inside `rounds` a name means the present
    round's answer, and those of other rounds cannot be named, since their order varies."""
    own = within_suffix(study, cell)
    if entry.rounds is not None and entry.rounds == asking.rounds:
        return "" if own == within_suffix(study, its_cell) else None
    return "" if entry.rounds is None else own


def _of_question(asked: AskedQuestion) -> Iterator[EarlierAnswer]:
    question, place = asked.question, frozenset([asked.field])
    if isinstance(question, TaskQuestion):
        yield from _of_task(asked, question)
        return
    # Marks and points have no reading, since that would give the key away.
    columns = (column for column in asked.columns if column.kind != "order" and column.name != question.name)
    yield from (EarlierAnswer(column.name, "number", place) for column in columns)
    if isinstance(question, Likert):
        labels = {str(point): label for point, label in enumerate(question.steps, 1)}
        fields = {row: f"{asked.field}-{at}" for at, row in enumerate(asked.statements)} or {question.name: asked.field}
        rows = {
            row: EarlierAnswer(row, "number", place, labels, Reading((sent,), question.steps, ((1, 1),)))
            for row, sent in fields.items()
        }
        yield from rows.values()
        if asked.statements:
            yield _of_scale(question.scale(asked), rows)
        return
    reading, words = None, tuple(asked.options.values())
    if isinstance(question, Ranking):
        reading = Reading(tuple(f"{asked.field}-{at}" for at in range(question.places)), words)
    elif isinstance(question, Picking | Text | Numeric):
        reading = Reading((asked.field,), words, ((1, 0),) * isinstance(question, Numeric))
    yield EarlierAnswer(question.name, question.holds, place, asked.options or question.value_labels, reading, question)


def _of_task(asked: AskedQuestion, question: TaskQuestion) -> Iterator[EarlierAnswer]:
    task, place, labels = question.task, frozenset([asked.field]), {}
    if isinstance(task, OptionTask):
        labels = {
            one.value: one.label for one in task.choices(asked.situation.scene or Scene(), asked.situation.flipped)
        }
        labels = {value: labels[value] for value in asked.options or labels}
    reading = Reading((asked.field,), tuple(labels.values())) if task.widget is OptionTask.widget else None
    if isinstance(question, FirstAnswer):
        yield EarlierAnswer(FIRST + "response", "options", place, labels, reading)
        return
    for column in task.columns:
        if column in ("correct", *task.outcomes):
            yield EarlierAnswer(column, "number", place)
        elif column == "response":
            yield EarlierAnswer(column, "options", place, labels, reading)


def _of_scale(scale: Composite, answers: Answers) -> EarlierAnswer:
    parts, fields, terms = [answers[name] for name in scale.bounds], list[str](), []
    for part in parts:
        if part.reading:
            [(factor, added)], ends = part.reading.terms, sum(scale.bounds[part.column])
            fields += part.reading.fields
            terms.append((-factor, ends - added) if part.column in scale.reversed else (factor, added))
    reading = Reading(tuple(fields), (), tuple(terms), 1 if scale.summed else len(parts))
    places = frozenset(place for part in parts for place in part.asked_in)
    return EarlierAnswer(
        scale.name, "number", places, reading=reading if len(terms) == len(parts) else None, scale=scale
    )
