"""Surveys: pages of questions, with the scores that they yield."""

from functools import cache
from typing import Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from studies.errors import unknown
from studies.kinds.keys import FileName, Line, Name, Part
from studies.questions import Question
from studies.questions.base import ANY_NUMBER
from studies.studyfile.question_types import AnyQuestion
from studies.texts.language import gettext, gettext_noop

OWN_QUESTIONS = "For your own questions write `survey: {questions: [{name: why, type: text, ask: Why}]}`"
# Published protocols refer to these by name, so their wording and columns must never change.
BUILT_IN: dict[str, dict[str, Any]] = {
    "demographics": {
        "title": gettext_noop("About you"),
        "questions": [
            {
                "name": "age",
                "ask": gettext_noop("How old are you?"),
                "type": "number",
                "min": 10,
                "max": 120,
                "optional": True,
            },
            {
                "name": "gender",
                "ask": gettext_noop("What is your gender?"),
                "options": {
                    "woman": gettext_noop("Woman"),
                    "man": gettext_noop("Man"),
                    "other": gettext_noop("Another gender"),
                    "not-said": gettext_noop("I prefer not to say"),
                },
                "optional": True,
            },
            {
                "name": "gaming",
                "ask": gettext_noop("How often do you play video games?"),
                "options": {
                    "never": gettext_noop("Never"),
                    "yearly": gettext_noop("A few times a year"),
                    "monthly": gettext_noop("Most months"),
                    "weekly": gettext_noop("Most weeks"),
                    "daily": gettext_noop("Most days"),
                },
                "optional": True,
            },
            {
                "name": "ai_experience",
                "ask": gettext_noop("How much do you know about artificial intelligence?"),
                "options": {
                    "none": gettext_noop("Little or nothing"),
                    "read": gettext_noop("I have read about it"),
                    "studied": gettext_noop("I have taken a course"),
                    "work": gettext_noop("I work with it"),
                },
                "optional": True,
            },
        ],
    }
}


class Score(Part):
    """A number made of several answers on one page. It has either `mean` or `sum`."""

    mean: tuple[str, ...] = Field(
        (), max_length=200, description="Statements, sliders and numbers. A grid stands for all its statements."
    )
    sum: tuple[str, ...] = Field((), max_length=200, description="The same, added up.")
    reversed: tuple[str, ...] = Field(
        (), description="Those that count as min + max - answer, besides those that their grid reverses."
    )

    @model_validator(mode="after")
    def _one_way(self) -> "Score":
        if bool(self.mean) == bool(self.sum):
            raise ValueError("a score lists its parts under either `mean` or `sum`")
        return self

    def parts(self, questions: tuple[Question, ...]) -> set[str]:
        """Its columns."""
        named = {*self.mean, *self.sum}
        grids = [question for question in questions if question.rows and question.name in named]
        return named - {grid.name for grid in grids} | {row for grid in grids for row in grid.rows}


class Survey(Part):
    """Questions on one page. `survey: trust.yaml` reads these keys from that file. `survey: demographics` is built in:
    age, gender, gaming and knowledge of AI."""

    title: Line = Field(gettext_noop("A few questions"), description="The page's heading.")
    text: FileName | None = Field(None, description="A Markdown file shown above the questions.")
    questions: tuple[AnyQuestion, ...] = Field(min_length=1, max_length=100, description="The questions, in order.")
    scores: dict[Name, Score] = Field(
        default_factory=dict, max_length=50, description="Further columns, each made of several answers."
    )
    citation: Line | None = Field(None, description="Where the questions come from. The report and codebook cite it.")

    @field_validator("scores")
    @classmethod
    def _fitting(cls, scores: dict[str, Score], info: ValidationInfo) -> dict[str, Score]:
        if not (questions := info.data.get("questions")):
            return scores
        numbers = {name: q for q in questions if q.holds == "number" for name in (q.name, *q.rows)}
        for score in scores.values():
            for name in (*score.mean, *score.sum):
                if name not in numbers:
                    raise ValueError(unknown("statement, grid, slider or number", name, numbers))
            for name in score.reversed:
                if name not in (parts := score.parts(questions)):
                    raise ValueError(unknown("part of this score", name, sorted(parts)))
                if set(numbers[name].bounds) & set(ANY_NUMBER):
                    raise ValueError(f"{name!r} can be reversed only if it has `min` and `max`")
        return scores

    @property
    def heading(self) -> str:
        return self.title if "title" in self.model_fields_set and not self.built_in else gettext(self.title)

    @property
    def built_in(self) -> bool:
        return any(self == survey for survey in _built_in())

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str) and value not in BUILT_IN:
            raise ValueError(f"{unknown('built-in survey', value, BUILT_IN)} {OWN_QUESTIONS}")
        return BUILT_IN[value] if isinstance(value, str) else value


@cache
def _built_in() -> tuple[Survey, ...]:
    return tuple(map(Survey.model_validate, BUILT_IN.values()))


class Comprehension(Survey):
    """A survey whose questions each have an `answer`. Who has not got all right after the last try leaves the study."""

    tries: int = Field(2, ge=1, le=10, description="How often people may answer.")
