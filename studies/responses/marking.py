"""Turns the answers to questions into cells of the export, with their scores."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from studies.errors import BadAnswer
from studies.responses.fields import Fields, chosen, single
from studies.studyfile.posing import Posed
from studies.studyfile.question_columns import CORRECT, SCORE, Composite, columns, grid_scale
from studies.texts.language import gettext


@dataclass
class Marks:
    """One page's answers."""

    cells: dict[str, Any] = field(default_factory=dict)
    verdicts: list[bool] = field(default_factory=list)  # of the questions that have a right answer
    attention_failed: int = 0
    screened_out: bool = False


def mark_questions(questions: Sequence[Posed], fields: Fields, *, trial: bool, late: bool = False) -> Marks:
    """A `late` page ran out of time. What it holds by then is kept, and what is open or half done is wrong."""
    sheet = Marks()
    for index, posed in enumerate(questions):
        question = posed.question
        try:
            given, picked = _read(posed, fields, f"q{index}")
        except BadAnswer:
            if not late:
                raise
            given, picked = _read(posed, {}, "")
        value = given[question.name]
        if value is None and not (question.optional or late):
            raise BadAnswer(gettext("Please answer: {question}", question=posed.ask))
        right, score = _marks(posed, value, picked)
        whole = {"correct": right, "score": score, "order": ";".join(posed.options)}
        for name, kind, part in columns(posed, trial=trial):
            if kind == "chosen":  # to tick nothing is an answer, if there was time
                blank = not picked and (late or question.type != "multiple")
                sheet.cells[name] = None if blank else part in picked
            elif kind == "place":
                sheet.cells[name] = picked.index(part) + 1 if part in picked else None
            else:
                sheet.cells[name] = whole[kind] if kind in whole else given[name]
        sheet.verdicts += [] if right is None else [right]
        sheet.attention_failed += question.attention not in (None, value) and not (late and value is None)
        sheet.screened_out |= _screens_out(posed, value, picked)
    return sheet


def marks_of_stored(posed: Posed, cells: Mapping[str, Any]) -> dict[str, Any]:
    """What the keys of `posed` make of the answer to it among a trial's stored cells."""
    question = posed.question
    picked = [] if (value := cells.get(question.name)) is None or not posed.options else [value]
    if picked and question.type in ("multiple", "ranking"):
        picked = picked[0].split(";")
    return dict(zip((question.name + CORRECT, question.name + SCORE), _marks(posed, value, picked), strict=True))


def scored(scales: Iterable[Composite], cells: Mapping[str, Any]) -> dict[str, float | None]:
    """A score is empty unless all its parts were answered."""
    scores: dict[str, float | None] = {}
    for scale in scales:
        given = {part: cells[part] for part in scale.bounds if cells[part] is not None}
        total = sum(sum(scale.bounds[part]) - one if part in scale.reversed else one for part, one in given.items())
        score = tidy(total) if scale.summed else total / len(scale.bounds)
        scores[scale.name] = score if len(given) == len(scale.bounds) else None
    return scores


def _read(posed: Posed, fields: Fields, name: str) -> tuple[dict[str, Any], list[str]]:
    """The cells that hold the answer itself, and the options that were chosen."""
    if posed.options:
        picked = chosen(posed, fields, name)
        return {posed.question.name: ";".join(picked) or None}, picked
    if posed.statements:
        rows = {row: single(posed, fields, f"{name}-{place}") for place, row in enumerate(posed.statements)}
        return {**rows, **scored([grid_scale(posed)], rows)}, []
    return {posed.question.name: single(posed, fields, name)}, []


def _marks(posed: Posed, value: Any, picked: list[str]) -> tuple[bool | None, float | None]:
    right = None if posed.answer is None else _is_right(posed, posed.answer, value, picked)
    return right, None if posed.points is None else tidy(sum(posed.points.get(option, 0) for option in picked))


def _is_right(posed: Posed, answer: tuple[str, ...], value: Any, picked: list[str]) -> bool:
    kind = posed.question.type
    if value is None:
        return False
    if kind in ("number", "slider"):
        return bool(float(answer[0]) <= value <= float(answer[-1]))
    if kind == "text":
        return _plain(value) in map(_plain, answer)
    if kind == "multiple":
        return set(picked) == set(answer)
    return tuple(picked) == answer if kind == "ranking" else value in answer


def _plain(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).casefold().split()


def tidy(number: float) -> float:
    """So that 0.1 + 0.2 ties with 0.3 in a test of ranks."""
    number = round(float(number), 9)
    return int(number) if number.is_integer() else number


def _screens_out(posed: Posed, value: Any, picked: list[str]) -> bool:
    below, above = posed.question.screen_out_below, posed.question.screen_out_above
    outside = value is not None and ((below is not None and value < below) or (above is not None and value > above))
    return outside or bool(set(picked) & set(posed.question.screen_out))
