"""Questions that people answer in their own words."""

import random
import unicodedata
from typing import Any

from studies.errors import BadAnswer
from studies.questions.base import CONTROLS, AskedQuestion, Question, register
from studies.questions.keys import AnswerKey
from studies.texts.language import gettext

MAX_TEXT = 5000
SIMULATED = "(simulated answer)"


@register
class Text(Question):
    """People write."""

    kind = "text"
    holds = "text"
    controls = CONTROLS / "text.html"

    answer: AnswerKey = None

    @property
    def seconds(self) -> float:
        return 30

    def describe(self) -> str:
        return "free text"

    def meaning(self, asked: AskedQuestion) -> str:
        return "Free text. A ' is put before text that a spreadsheet would not keep as text."

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        return {"most": MAX_TEXT}

    def value(self, asked: AskedQuestion, text: str) -> str:
        if len(text) > MAX_TEXT:
            raise BadAnswer(gettext("Please write at most {count} characters.", count=MAX_TEXT))
        return text

    def is_right(self, answer: tuple[str, ...], value: Any) -> bool:
        return _plain(value) in map(_plain, answer)

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        return {asked.field: [asked.answer[0] if asked.answer and knows is not False else SIMULATED]}


def _plain(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).casefold().split()
