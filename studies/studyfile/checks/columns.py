"""Every column of the export means one thing."""

from collections.abc import Iterator
from typing import Any

from studies.kinds.columns import RESERVED
from studies.kinds.keys import Path, Problem
from studies.questions import AskedQuestion, Column
from studies.questions.of_trials import OPTION_ORDER
from studies.studyfile import question_columns as named
from studies.studyfile.advice_columns import advice_meanings
from studies.studyfile.forms import written_questions
from studies.studyfile.study import Entry, StudyFile
from studies.tasks import TASKS, Scene

# Where a column is filled, by whom (who cannot fill it twice), its name, and what others of that name must share.
Claim = tuple[Path, object, str, Any]


def column_problems(study: StudyFile) -> Iterator[Problem]:
    """Conditions may share a survey's column, and blocks a trial's, if their answers are of one kind."""
    filled = {column for trials in study.blocks for column in TASKS[trials.task].columns} - RESERVED
    filled |= {OPTION_ORDER for trials in study.blocks if trials.shuffle_options}
    filled |= {column for trials in study.blocks for column in named.part_times(trials).values()}
    filled |= advice_meanings(study).keys()
    for place, factor in enumerate(study.conditions):
        if factor.name in filled | named.totals(study).keys():
            yield ("conditions", place, "name"), f"{factor.name!r} is already a column of the export"
    taken = RESERVED | filled | {factor.name for factor in study.conditions} | named.totals(study).keys()
    shapes: dict[str, Any] = {}
    claimed = set()
    for path, who, column, shape in (*_of_trials(study), *_of_surveys(study)):
        if column in taken or (who, column) in claimed:
            again = ", or give the step a `suffix`" * ("trials" not in path and column not in taken)
            yield path, f"{column!r} is already a column of the export. Choose another name{again}"
        elif shapes.setdefault(column, shape) != shape:
            yield path, f"{column!r} is already a column of the export, for another kind of answer. Choose another name"
        claimed.add((who, column))


def _of_trials(study: StudyFile) -> Iterator[Claim]:
    for entry in study.entries:
        if trials := entry.step.trials:
            seed = "any" * trials.shuffle_options
            for cell in named.cells_at(study, entry):
                for asked in written_questions(study, trials, cell, "", Scene(), seed):
                    path = (*entry.path, "trials", *_place(asked, entry))
                    for column in asked.columns:
                        yield path, (entry.index, cell), column.name, ("trial", *_shape(asked, column))


def _of_surveys(study: StudyFile) -> Iterator[Claim]:
    for page in named.pages(study):
        group = tuple(level for level in page.cell if study.factor_of[level].assign == "between")
        for asked in page.questions:
            place = next(place for place, one in enumerate(page.survey.questions) if one is asked.question)
            for column in asked.columns:
                shape = "survey", *_shape(asked, column)
                yield (*page.path, "questions", place), group, column.name + page.suffix, shape
        for scale in named.declared_scales(page.survey, page.questions):
            yield (*page.path, "scores", scale.name), group, scale.name + page.suffix, "score"


def _place(asked: AskedQuestion, entry: Entry) -> Path:
    return next(path for path, question in entry.step.placed_questions if question is asked.question)


def _shape(asked: AskedQuestion, column: Column) -> tuple[Any, ...]:
    question = asked.question
    if column.kind != "number":
        return column.kind, question.type
    return question.type, question.bounds, any(column.part in grid.reversed for grid in named.grids([asked]))
