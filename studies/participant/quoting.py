"""Fills in `{{answer: NAME}}`. It is the last thing done to a page, so what a person wrote stays text."""

import json
import re
from dataclasses import asdict, replace
from functools import partial
from html import escape

from studies.fieldwork import access
from studies.fieldwork.memory import Memory
from studies.models import Stage
from studies.studyfile.earlier_answers import EarlierAnswer
from studies.texts.markup import ANSWER, IN_LABEL, MISSING, with_answers

# Code is left alone, and a tag or an entry of a menu can hold no element.
NOT_TEXT = re.compile(r"(<code.*?</code>|<option.*?</option>|<[^>]*>)", re.DOTALL)
QUESTION = re.compile(r'<fieldset class="question" data-field="([^"]+)"')


def filled_in(html: str, memory: Memory, stage: Stage, part: int) -> str:
    """A stage's HTML. Answers to the page itself are left to its script."""
    if not ANSWER.search(html):
        return html
    page, field, pieces = memory.page(stage, part), "", NOT_TEXT.split(html)

    def words(in_text: bool, name: str) -> str:
        if here := page.above(field).get(name):
            return _live(here) if in_text else MISSING
        return escape(quoted(name, memory, stage, part))

    for place, piece in enumerate(pieces):
        field = found[1] if (found := QUESTION.match(piece)) else field
        if not piece.startswith("<code"):
            pieces[place] = with_answers(piece, partial(words, place % 2 == 0))
    return "".join(pieces)


def quoted(name: str, memory: Memory, stage: Stage, part: int) -> str:
    """An earlier answer as plain text. A browser that took over gets only those that it gave."""
    found = memory.recall(name, stage, part)
    if not (found and found.given and access.reaches(memory.participant, *found.place)):
        return MISSING
    return replace(found.answer, labels={value: _plain(label) for value, label in found.answer.labels.items()}).words(
        found.given
    )


def _plain(label: str) -> str:
    """An option's picture is told by its description."""
    return with_answers(IN_LABEL.sub(r"\1", label))


def _live(answer: EarlierAnswer) -> str:
    if answer.reading is None:
        return MISSING
    reading = asdict(answer.reading) | {"labels": [*map(_plain, answer.reading.labels)]}
    return f'<span data-answer="{escape(json.dumps(reading))}">{MISSING}</span>'
