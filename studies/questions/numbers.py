"""Questions whose answer is a number, typed or set on a slider."""

import math
import random
import re
import unicodedata
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from analysis.traits import trait_of
from studies.errors import BadAnswer
from studies.kinds.keys import Line
from studies.questions.base import ANY_NUMBER, CONTROLS, AskedQuestion, Question, mood, register
from studies.questions.keys import AnswerKey
from studies.texts.language import active, gettext, gettext_noop, number

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
ADULT, OLD = 18, 65  # the ages of simulated people
# The two ways to set off thousands.
COMMAS = (
    re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    gettext_noop("Please write {number} without a comma, and with a point before any decimals: {question}"),
)
POINTS = (
    re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
    gettext_noop("Please write {number} without a point, and with a comma before any decimals: {question}"),
)


class Numeric(Question):
    holds = "number"
    joiner = " to "
    in_order = True
    rule = "it lay in the key's range"
    widest: ClassVar[tuple[float, float]]  # without `min` and `max`

    min: float | None = Field(None, description="The lowest number. A slider's default is 0.")
    max: float | None = Field(None, description="The highest number. A slider's default is 100.")
    answer: AnswerKey = None

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if self.bounds[0] >= self.bounds[1]:
            raise ValueError("`min` must be below `max`")
        for right in filter(None, (self.right_answer([label]) for label in self.keys.labels.get("answer", [""]))):
            try:
                ends = [float(end) for end in right]
            except ValueError:
                ends = []
            if len(ends) not in (1, 2) or not all(map(math.isfinite, ends)) or ends[0] > ends[-1]:
                raise ValueError("`answer` is a number here, or [lowest, highest]")
            if ends[-1] < self.bounds[0] or ends[0] > self.bounds[1]:
                raise ValueError("`answer` lies outside `min` and `max`")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return self.widest[0] if self.min is None else self.min, self.widest[1] if self.max is None else self.max

    @property
    def usual(self) -> tuple[float, float]:
        """Where simulated people answer."""
        return self.bounds

    def value(self, asked: AskedQuestion, text: str) -> float:
        if not NUMBER.fullmatch(text):
            raise BadAnswer(gettext("Please give a number, in digits alone: {question}", question=asked.ask))
        given, (low, high) = float(text.replace(",", ".")), self.bounds
        if low <= given <= high:
            return int(given) if given.is_integer() else given
        words = gettext_noop("Please give a number from {low} to {high}: {question}")
        if given < low and high == ANY_NUMBER[1]:
            words = gettext_noop("Please give a number of {low} or more: {question}")
        elif given > high and low == ANY_NUMBER[0]:
            words = gettext_noop("Please give a number of {high} or less: {question}")
        raise BadAnswer(gettext(words, low=number(low), high=number(high), question=asked.ask))

    def is_right(self, answer: tuple[str, ...], value: Any) -> bool:
        return bool(float(answer[0]) <= value <= float(answer[-1]))

    def tell(self, asked: AskedQuestion, answer: tuple[str, ...]) -> str:
        low, high = number(float(answer[0])), number(float(answer[-1]))
        if low == high:
            return gettext("The answer was: {answer}", answer=low)
        return gettext("The answer was from {low} to {high}.", low=low, high=high)

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        low, high = self.usual
        if trait_of(self.name) == "Age" and high >= ADULT:  # A question's limits only guard against slips.
            low, high = max(low, ADULT), min(high, max(OLD, low + 20))
        given = low + (rng.random() if knows is None else mood(rng, knows)) * (high - low)
        given = min(high, max(low, round(given, 0 if high - low >= 5 else 2)))
        if asked.answer and knows is not False:
            given = max(float(asked.answer[0]), self.bounds[0])
        return {asked.field: [f"{given:.15e}"]}  # which no language takes for thousands


@register
class Slider(Numeric):
    """People set a slider."""

    kind = "slider"
    controls = CONTROLS / "slider.html"
    widest = 0.0, 100.0

    labels: tuple[Line, ...] = Field((), description="The words at its two ends.")

    @model_validator(mode="after")
    def _two_ends(self) -> Self:
        if len(self.labels) not in (0, 2):
            raise ValueError("a slider has two `labels`, one for each end")
        return self

    @property
    def extent(self) -> str:
        return "from {:.15g} to {:.15g}".format(*self.bounds)

    def describe(self) -> str:
        return f"a slider {self.extent}"

    def meaning(self, asked: AskedQuestion) -> str:
        ends = f" ({' to '.join(self.labels)})" if self.labels else ""
        return f"A slider {self.extent}{ends}."

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        low, high = self.bounds
        step, ends = 1 if high - low >= 5 else (high - low) / 100, self.labels or (number(low), number(high))
        return {"low": low, "high": high, "step": step, "ends": ends, "point": "," if active().decimal_comma else "."}


@register
class Number(Numeric):
    """People type a number."""

    kind = "number"
    controls = CONTROLS / "number.html"
    widest = ANY_NUMBER

    screen_out_below: float | None = Field(None, description="A smaller number ends the study for the person.")
    screen_out_above: float | None = Field(None, description="A larger number ends the study for the person.")

    @property
    def screens(self) -> bool:
        return (self.screen_out_below, self.screen_out_above) != (None, None)

    @property
    def _passing(self) -> tuple[float, float]:
        below, above = self.screen_out_below, self.screen_out_above
        return -math.inf if below is None else below, math.inf if above is None else above

    @property
    def usual(self) -> tuple[float, float]:
        low, high = max(self.bounds[0], self._passing[0]), min(self.bounds[1], self._passing[1])
        low = min(max(low, 0), high) if self.min is None else low
        return low, min(high, low + 100) if self.max is None else high

    def describe(self) -> str:
        return "a number"

    def value(self, asked: AskedQuestion, text: str) -> float:
        """A comma or a point is a decimal mark, except where the study's language would set off thousands with it."""
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        text = text.replace("\N{ARABIC DECIMAL SEPARATOR}", ".")
        thousands, advice = POINTS if active().decimal_comma else COMMAS
        if thousands.fullmatch(text):
            raise BadAnswer(gettext(advice, number=text, question=asked.ask))
        return super().value(asked, text)

    def screens_out(self, value: Any) -> bool:
        return value is not None and not self._passing[0] <= value <= self._passing[1]
