from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.environments.actions import side
from studies.kinds.keys import Problem
from studies.tasks.base import Scene, register
from studies.tasks.choosing import ListedOptions, Option, lettered
from studies.texts.language import gettext

KEYS = {"left": "ArrowLeft", "right": "ArrowRight", "up": "ArrowUp", "down": "ArrowDown", "stay": "s"}


@register
class PredictAction(ListedOptions):
    """The clip stops as the agent decides, and the participant predicts what it does."""

    name = "predict-action"
    activity = "predicted what the agent would do next"
    columns = {"response": "the predicted move", "correct": "it was the move that followed"}
    predicted = True
    partial_credit = True

    def question(self, scene: Scene) -> str:
        if scene.subject:
            return gettext("Which way will {subject} move next?", subject=gettext(scene.subject))
        return gettext("What will the agent do next?")

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        options = super().choices(scene, flipped)
        if all(option.value in KEYS for option in options):
            return [replace(option, key=KEYS[option.value]) for option in options]
        if [side(option.value) for option in options] == [-1, *[0] * (len(options) - 2), 1]:
            first, *middle, last = options
            between = lettered({option.value: option.label for option in middle})
            return [replace(first, key=KEYS["left"]), *between, replace(last, key=KEYS["right"])]
        return options

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        if pending:
            if self.options:
                yield ("options",), "the options of agent clips come from the game"
        elif found := list(super().problems(scenes, pending)):
            yield from found
        else:
            yield from (
                ((), f"the clip {s.clip or s.label!r} has no answer in its table") for s in scenes if s.answer is None
            )
