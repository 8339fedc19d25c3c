"""Scales of labelled points, alone or as a grid of statements."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from studies.errors import unknown
from studies.kinds.keys import Line, Name, Only, Part
from studies.questions.base import (
    CONTROLS,
    AskedQuestion,
    Column,
    Fields,
    Question,
    Situation,
    Worded,
    mood,
    register,
    tidy,
    wordings,
)
from studies.tasks import Cells, Option
from studies.tasks.choosing import OPTIONS, options_context
from studies.tasks.widget import render
from studies.texts.language import gettext, gettext_noop

AGREEMENT = (
    gettext_noop("Strongly disagree"),
    gettext_noop("Disagree"),
    gettext_noop("Neither"),
    gettext_noop("Agree"),
    gettext_noop("Strongly agree"),
)


@dataclass(frozen=True)
class Composite:
    """A score, with the answers that one person's is made of."""

    name: str
    bounds: dict[str, tuple[float, float]]  # by column
    reversed: tuple[str, ...]
    summed: bool

    def of(self, cells: Mapping[str, Any]) -> float | None:
        """It is empty unless all its parts were answered."""
        if any(cells.get(part) is None for part in self.bounds):
            return None
        total = sum(sum(ends) - cells[p] if p in self.reversed else cells[p] for p, ends in self.bounds.items())
        return tidy(total) if self.summed else total / len(self.bounds)


class Statement(Part):
    """A row of a `likert` grid. Plain text is short for `{ask: text}`."""

    ask: Worded = Field(description="The statement, or `level: statement` for each level of a factor.")
    only: Only = ()

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"ask": value} if isinstance(value, str) else value


@register
class Likert(Question):
    """People pick a point of a scale, or one for each of several statements."""

    kind = "likert"
    holds = "number"
    controls = CONTROLS / "likert.html"

    statements: dict[Name, Statement] = Field(
        default_factory=dict, max_length=50, description="The rows of a grid, as `column name: statement`."
    )
    labels: tuple[Line, ...] = Field(
        (), max_length=11, description="The scale's points, scored from 1. Default for a grid: five of agreement."
    )
    reversed: tuple[str, ...] = Field((), description="Statements that count the other way round in the score.")
    score: Literal["mean", "sum"] = Field("mean", description="How a grid's statements make its score.")

    @model_validator(mode="after")
    def _has_points(self) -> Self:
        if len(self.labels) == 1 or not (self.statements or self.labels):
            raise ValueError(f"{self.name!r} needs two `labels` or more, or `statements` to agree with")
        for statement in set(self.reversed) - set(self.statements):
            raise ValueError(unknown("statement", statement, self.statements))
        return self

    @classmethod
    def starting_keys(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {} if given.keys() & {"statements", "labels"} else {"labels": list(AGREEMENT)}

    @property
    def steps(self) -> tuple[str, ...]:
        return self.labels or tuple(map(gettext, AGREEMENT))

    @property
    def rows(self) -> Mapping[str, Statement]:
        return self.statements

    @property
    def bounds(self) -> tuple[float, float]:
        return 1, len(self.steps)

    @property
    def seconds(self) -> float:
        return 7 * (1 + len(self.statements))

    @property
    def extent(self) -> str:
        return f"from 1 (“{self.steps[0]}”) to {len(self.steps)} (“{self.steps[-1]}”)"

    @property
    def value_labels(self) -> Mapping[str, str]:
        return {} if self.statements else {str(point): label for point, label in enumerate(self.labels, 1)}

    def describe(self) -> str:
        return f"a scale of {len(self.steps)} points"

    def pose(self, situation: Situation, field: str) -> AskedQuestion | None:
        fitting = {name: one for name, one in self.statements.items() if situation.applies(one)}
        rows = {name: wordings(one.ask, situation.levels)[0] for name, one in fitting.items()}
        asked = super().pose(situation, field) if rows or not self.statements else None
        return asked and replace(asked, statements=rows)

    def scale(self, asked: AskedQuestion) -> Composite:
        turned = tuple(row for row in self.reversed if row in asked.statements)
        return Composite(self.name, dict.fromkeys(asked.statements, self.bounds), turned, self.score == "sum")

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        keyed = asked.on_trial and not asked.statements and len(self.steps) < 10
        points = [Option(str(point), label, str(point) * keyed) for point, label in enumerate(self.steps, 1)]
        shared = options_context(points, scale=True) | {"optional": self.optional}
        rows = {f"{asked.field}-{row}": text for row, text in enumerate(asked.statements.values())} or {asked.field: ""}
        return {"rows": [(text, render(OPTIONS, shared | {"field": field})) for field, text in rows.items()]}

    def columns(self, asked: AskedQuestion) -> Iterator[Column]:
        for row, text in asked.statements.items():
            turned = ", and reversed in the score" * (row in self.reversed)
            yield Column(row, "number", f'"{text}" {self._numbered}. As answered{turned}.', row)
        yield from super().columns(asked)

    def meaning(self, asked: AskedQuestion) -> str:
        return f"The {self.score} of {', '.join(asked.statements)}." if asked.statements else f"{self._numbered}."

    @property
    def _numbered(self) -> str:
        return ", ".join(f"{number} = {label}" for number, label in enumerate(self.steps, 1))

    def value(self, asked: AskedQuestion, text: str) -> int:
        return asked.position(text, len(self.steps)) + 1

    def read(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        if not asked.statements:
            return super().read(asked, fields, late)
        sent = {row: asked.sent(fields, place) for place, row in enumerate(asked.statements)}
        cells: Cells = {row: self.value(asked, texts[0]) if texts else None for row, texts in sent.items()}
        return cells | {self.name: self.scale(asked).of(cells)}

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        def point(middle: float) -> list[str]:
            return [str(int(min(0.99, max(0, rng.gauss(middle, 0.12))) * len(self.steps)))]

        level = mood(rng, knows)
        rows = {f"{asked.field}-{place}": row for place, row in enumerate(asked.statements)} or {asked.field: ""}
        return {field: point(1 - level if row in self.reversed else level) for field, row in rows.items()}
