"""Which questions of one page a person gets. Earlier pages decide before it is sent. Answers on the page itself decide
in the browser, for what it shows, and again on the server, for what counts."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from studies.errors import BadAnswer
from studies.questions import AskedQuestion
from studies.questions.base import Fields
from studies.questions.rules import Given, Rule
from studies.studyfile.earlier_answers import Answers, EarlierAnswer, above, on_page
from studies.studyfile.surveys import Survey


class QuestionPage:
    """A survey or a part of a trial, with all the questions that the person's levels have."""

    def __init__(self, questions: Sequence[AskedQuestion], survey: Survey | None = None) -> None:
        self.questions, self._survey = questions, survey

    def above(self, field: str) -> Answers:
        return above(self._answers, self.questions, field)

    def left_out(self, earlier: Callable[[str], Given]) -> set[str]:
        """The names of the questions that nothing on this page can bring up."""
        gone: dict[str, str] = {}
        for asked in self.questions:
            here = self._here(asked)
            for name, rule in asked.question.if_.items():
                open_still = name in here and not here[name].asked_in & gone.keys()
                if not (open_still or rule.holds([] if name in here else earlier(name))):
                    gone[asked.field] = asked.question.name
        return set(gone.values())

    def sent(self, left_out: Collection[str]) -> list[AskedQuestion]:
        """The others, each with what the page's script needs to show or hide it."""
        kept = []
        for asked in self._without(left_out):
            rules = [_for_script(asked.question.if_[name], answer) for name, answer in self._here(asked).items()]
            kept.append(replace(asked, shown_if=json.dumps(rules) if rules else ""))
        return kept

    def counting(self, left_out: Collection[str], fields: Fields, late: bool) -> list[AskedQuestion]:
        """Those that these answers brought up. What was sent for any other is ignored."""
        kept, cells, conditional = [], dict[str, Any](), any(asked.question.if_ for asked in self.questions)
        for asked in self._without(left_out):
            if all(asked.question.if_[name].holds(answer.given(cells)) for name, answer in self._here(asked).items()):
                kept.append(asked)
                with suppress(BadAnswer):  # Marking the page reports it.
                    cells |= asked.question.mark(asked, fields, late) if conditional else {}
        return kept

    @cached_property
    def _answers(self) -> Answers:
        return on_page(self.questions, self._survey)

    def _without(self, names: Collection[str]) -> list[AskedQuestion]:
        return [asked for asked in self.questions if not (asked.question.if_ and asked.question.name in names)]

    def _here(self, asked: AskedQuestion) -> dict[str, EarlierAnswer]:
        """The answers on this page that a question's `if` names."""
        answers = self.above(asked.field) if asked.question.if_ else {}
        return {name: answers[name] for name in asked.question.if_ if name in answers}


def _for_script(rule: Rule, answer: EarlierAnswer) -> dict[str, Any]:
    """Options go by their positions, since a name or a stored value could tell the condition or the key."""
    assert answer.reading

    def sent(named: Sequence[str]) -> list[Any]:
        if answer.holds == "number":
            return [*map(float, named)]
        return [str(place) for place, value in enumerate(answer.labels) if value in named]

    tests = {key: sent(named) for key in ("one_of", "none_of") if (named := getattr(rule, key))}
    return asdict(replace(answer.reading, labels=())) | tests | rule.limits | {"answered": rule.answered is not False}
