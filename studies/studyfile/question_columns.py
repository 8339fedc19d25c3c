"""The columns that questions fill. The checks, the marking, the codebook and the analysis all take them from here."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from studies.kinds.keys import Path
from studies.questions import AskedQuestion
from studies.questions.base import CORRECT, SCORE, TOTAL
from studies.questions.first_answer import FIRST
from studies.questions.likert import Composite, Likert
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.forms import pose
from studies.studyfile.parts import FirstPart
from studies.studyfile.study import Entry, StudyFile
from studies.studyfile.surveys import Survey


class AskedSurvey(NamedTuple):
    """A survey under one condition."""

    path: Path
    survey: Survey
    cell: Cell
    suffix: str  # of its columns
    questions: list[AskedQuestion]


def declared_scales(survey: Survey, questions: Sequence[AskedQuestion]) -> Iterator[Composite]:
    """Those under `scores`, of the parts that these questions have."""
    bounds = {name: one.question.bounds for one in questions for name in one.statements or [one.question.name]}
    turned = {row for grid in grids(questions) for row in grid.reversed}
    for name, score in survey.scores.items():
        if parts := {part: ends for part, ends in bounds.items() if part in score.parts(survey.questions)}:
            yield Composite(name, parts, tuple(p for p in parts if p in {*score.reversed, *turned}), bool(score.sum))


def grids(questions: Sequence[AskedQuestion]) -> list[Composite]:
    return [one.question.scale(one) for one in questions if isinstance(one.question, Likert) and one.statements]


def scales(page: AskedSurvey) -> list[Composite]:
    return [*grids(page.questions), *declared_scales(page.survey, page.questions)]


def part_times(trials: Trials) -> dict[int, str]:
    """The columns for the response times of the parts that `rt_ms` is not about."""
    columns, numbers = {}, itertools.count(1)
    for place, part in enumerate(trials.all_parts):
        column = FIRST + "rt_ms" if isinstance(part, FirstPart) else f"rt_ms_part{next(numbers)}"
        if part.asks and place != trials.main_place:
            columns[place] = column
    return columns


def within_suffix(study: StudyFile, cell: Cell) -> str:
    return "".join(f"_{level}" for level in cell if study.factor_of[level].assign == "within")


def column_suffix(study: StudyFile, entry: Entry, cell: Cell) -> str:
    """A question that is asked in every round has a column for each."""
    own = f"_{entry.step.suffix}" if entry.step.suffix else ""
    return own + within_suffix(study, cell) if entry.rounds is not None else own


def cells_at(study: StudyFile, entry: Entry) -> list[Cell]:
    """The levels that a stage of this entry can have."""
    varying = entry.rounds is not None or entry.step.trials
    return [cell for cell in study.cells(None if varying else "between") if study.applies(entry.step, cell)]


def pages(study: StudyFile) -> Iterator[AskedSurvey]:
    """All that has columns in the participant table."""
    for entry in study.entries:
        if survey := entry.step.questionnaire:
            for cell in cells_at(study, entry):
                path, suffix = (*entry.path, entry.step.kind), column_suffix(study, entry, cell)
                yield AskedSurvey(path, survey, cell, suffix, pose(study, survey.questions, cell))


def totalled(trials: Trials) -> list[str]:
    """The columns of a block that are added up for each person. Conditions' own versions of a question share one."""
    questions = () if trials.practice else trials.all_questions
    keys = ((q.name + end, key) for q in questions for end, key in zip((CORRECT, SCORE), q.keys, strict=True))
    return list(dict.fromkeys(column for column, key in keys if key is not None))


def totals(study: StudyFile) -> dict[str, str]:
    """Columns of the participant table, each with the one that it adds up. Each within condition has its own."""
    return {
        column + TOTAL + within_suffix(study, cell): column
        for entry in study.entries
        for column in (totalled(entry.step.trials) if entry.step.trials else ())
        for cell in cells_at(study, entry)
    }
