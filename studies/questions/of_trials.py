"""The questions that a block's `task`, `confidence` and `reason` stand for. No study file names these types."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from studies.errors import BadAnswer
from studies.questions.base import CONTROLS, AskedQuestion, Fields, Question, Situation, Verdict
from studies.questions.likert import Likert
from studies.questions.text import Text
from studies.tasks import Cells, Scene, Task
from studies.tasks import widget as widgets
from studies.texts.language import gettext, gettext_noop

OPTION_ORDER = "option_order"  # of a task's options
CONFIDENCE = (
    gettext_noop("Guessing"),
    gettext_noop("Unsure"),
    gettext_noop("Fairly sure"),
    gettext_noop("Sure"),
    gettext_noop("Certain"),
)


class TaskQuestion(Question):
    """Its field holds the task's choice as JSON. `ask` is empty unless the block has words of its own."""

    kind = "task"
    holds = "options"
    controls = CONTROLS / "task.html"

    task: Task

    def pose(self, situation: Situation, field: str) -> AskedQuestion:
        scene, rng = situation.scene or Scene(), situation.rng
        values = list(self.task.shufflable(scene, situation.flipped)) if rng else []
        mixed = {value: value for value in rng.sample(values, len(values))} if rng else {}
        ask = scene.ask or str(self.ask) or self.task.question(scene)
        return AskedQuestion(self, situation, field, ask, options=mixed, shuffled=bool(mixed))

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        scripted = widgets.SCRIPT in self.task.widget.files
        return {"own": self.render(asked, widgets.CONTROLS), "scripted": scripted}

    def render(self, asked: AskedQuestion, template: str) -> str:
        item, order = _item(asked), self._order(asked)
        context = self.task.shuffled(*item, order) if order else self.task.context(*item)
        return self.task.widget.render(template, {"field": asked.field} | context)

    def mark(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        cells: Cells = {"correct": None if self.task.key(_item(asked)[0]) is None else False}
        if order := self._order(asked):
            cells[OPTION_ORDER] = ";".join(asked.options)
        if late:
            return cells
        try:
            choice = from_json("".join(asked.sent(fields)[:1]), allow_inf_nan=False)
        except ValueError:
            raise BadAnswer(gettext("Please choose an answer.")) from None
        if order:
            choice = order[choice] if isinstance(choice, int) and 0 <= choice < len(order) else None
        return cells | {"correct": None} | self.task.take(*_item(asked), choice)

    def feedback(self, asked: AskedQuestion, cells: Mapping[str, Any]) -> Verdict | None:
        words, correct = self.task.feedback(*_item(asked), cells), cells.get("correct")
        opening = {True: gettext("Correct."), False: gettext("Not this time."), None: ""}[correct]
        return Verdict("", correct, [(opening, words)]) if words else None

    def fields(self, asked: AskedQuestion, choice: Any) -> dict[str, list[str]]:
        """As the page sends a choice that the task has simulated."""
        return {asked.field: [json.dumps(order.index(choice) if (order := self._order(asked)) else choice)]}

    def _order(self, asked: AskedQuestion) -> list[int]:
        """The position of each option shown among the task's own."""
        values = list(self.task.shufflable(*_item(asked))) if asked.shuffled else []
        return [values.index(value) for value in asked.options]


def _item(asked: AskedQuestion) -> tuple[Scene, bool]:
    return asked.situation.scene or Scene(), asked.situation.flipped


class HowSure(Likert):
    """Like `Why`, it is about the answer before it, so nothing of it is kept when the time runs out."""

    @property
    def steps(self) -> tuple[str, ...]:
        return self.labels or tuple(map(gettext, CONFIDENCE))

    @property
    def seconds(self) -> float:
        return 2

    def pose(self, situation: Situation, field: str) -> AskedQuestion:
        return AskedQuestion(self, situation, field, str(self.ask) or gettext("How sure are you?"))

    def mark(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        return {} if late else super().mark(asked, fields, late)

    def reminder(self, asked: AskedQuestion) -> str:
        return gettext("Please say how sure you are.")


class Why(Text):
    @property
    def seconds(self) -> float:
        return 20

    def pose(self, situation: Situation, field: str) -> AskedQuestion:
        hint = "" if self.ask else gettext("A few words are enough.")
        return AskedQuestion(self, situation, field, str(self.ask) or gettext("Why?"), hint=hint)

    def mark(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        return {} if late else super().mark(asked, fields, late)
