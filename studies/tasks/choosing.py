"""Tasks in which people choose one of several options."""

import itertools
import random
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Discriminator, Field, NonNegativeInt, Tag

from agents.environments.actions import action_message
from agents.messages import capitalised
from studies.errors import BadAnswer, unknown
from studies.kinds.keys import Line, Problem, labelled
from studies.tasks.base import Cells, Scene, Task
from studies.tasks.widget import CONTROLS, Widget
from studies.texts.language import gettext, translated

MAX_OPTIONS = 18  # as many as a joystick has actions
LONG_LABEL = 24  # characters. With a longer one, each option gets a line
LONG_POINT = 12  # the same for the points of a scale, on a narrow screen
OPTIONS = Path(__file__).parent / "widgets" / "options" / CONTROLS
KEY_SIGNS = {"ArrowLeft": "←", "ArrowRight": "→", "ArrowUp": "↑", "ArrowDown": "↓"}
# A right answer for all items, or one for each agent's label.
Declared = Annotated[
    Annotated[str, Tag("(one)")] | Annotated[dict[str, str], Tag("(each)")],
    Discriminator(lambda value: "(each)" if isinstance(value, dict) else "(one)"),
]


@dataclass(frozen=True)
class Option:
    """Pages get the label and the key. The value could name an agent, so they send back a position instead."""

    value: str
    label: str
    key: str = ""  # KeyboardEvent.key


class OptionTask(Task):
    """A task that needs to give only its question and its `choices`."""

    widget = Widget(OPTIONS.parent)
    sends = NonNegativeInt
    ordered: ClassVar[bool] = False  # whether the order of the options means something, so that it is never shuffled
    scale: ClassVar[bool] = False  # whether they are the points of one

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        raise NotImplementedError

    def key(self, scene: Scene) -> str | None:
        return scene.answer

    def right_answers(self, scene: Scene) -> tuple[str, ...]:
        """All that count as right, the key first."""
        return () if (key := self.key(scene)) is None else (key,)

    def accepted(self, scene: Scene) -> tuple[str, ...] | None:
        return self.right_answers(scene) if type(self).mark is OptionTask.mark else None

    def spelt_out(self, scene: Scene, option: Option) -> str:
        """An option as the feedback names it."""
        return option.label

    def context(self, scene: Scene, flipped: bool) -> dict[str, Any]:
        return options_context(self.choices(scene, flipped), self.scale)

    def shufflable(self, scene: Scene, flipped: bool) -> Sequence[str]:
        # Another widget would not know of the new order.
        fixed = self.ordered or self.widget is not OptionTask.widget
        return () if fixed else [option.value for option in self.choices(scene, flipped)]

    def shuffled(self, scene: Scene, flipped: bool, order: Sequence[int]) -> dict[str, Any]:
        options = self.choices(scene, flipped)
        keys, moved = [option.key for option in options], [options[position] for position in order]
        # Keys that count the options would tell the first order. An arrow, or y for yes, stays with its option.
        if any(run.startswith("".join(keys)) for run in (string.ascii_lowercase, "123456789")):
            moved = [replace(option, key=key) for option, key in zip(moved, keys, strict=True)]
        return self.context(scene, flipped) | options_context(moved)

    def mark(self, scene: Scene, flipped: bool, choice: int) -> Cells:
        if choice >= len(options := self.choices(scene, flipped)):
            raise BadAnswer(gettext("Please choose an answer."))
        value, right = options[choice].value, self.right_answers(scene)
        return {"response": value, "correct": value in right} if right else {"response": value}

    def simulate(self, scene: Scene, flipped: bool, knows: bool, rng: random.Random) -> int:
        values, key = [option.value for option in self.choices(scene, flipped)], self.key(scene)
        return values.index(key) if knows and key in values else rng.randrange(len(values))

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        options = {option.value: option for option in self.choices(scene, flipped)}
        right = [self.spelt_out(scene, options[value]) for value in self.right_answers(scene)]
        if not right:
            return ""
        either = reduce(lambda first, second: gettext("{first} or {second}", first=first, second=second), right)
        return gettext("The answer was: {answer}", answer=either)

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        for scene in scenes:
            values = [option.value for option in self.choices(scene, False)]
            if (right := self.key(scene)) is not None and right not in values:
                yield ("answer",), unknown("option", right, values)

    def chance(self, scene: Scene) -> float | None:
        return 1 / len(self.choices(scene, False))

    def responses(self, scene: Scene) -> Sequence[str]:
        return [option.value for option in self.choices(scene, False)]

    def option_labels(self, scene: Scene) -> Sequence[str]:
        return [option.label for option in self.choices(scene, False)] if self.widget is OptionTask.widget else ()

    def reviewed_answers(self, scene: Scene) -> Sequence[str]:
        labels = {option.value: option.label for option in self.choices(scene, False)}
        return [labels.get(value, value) for value in self.right_answers(scene)]


class ListedOptions(OptionTask):
    """Its options are those that the block lists, or else those of the material."""

    options: Annotated[dict[Line, Line], BeforeValidator(labelled)] = Field(
        default_factory=dict,
        max_length=MAX_OPTIONS,
        description="What people choose from: a list, or `value: label`. Default: the game's moves, or the answers in "
        "the table of your own clips.",
    )

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        values = scene.offered or self.options or scene.options
        return lettered({one: self.options.get(one, translated(capitalised(action_message(one)))) for one in values})

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        if all(2 <= len(scene.offered or self.options or scene.options) <= MAX_OPTIONS for scene in scenes):
            yield from super().problems(scenes, pending)
        else:
            yield (), f"{self.name} needs from 2 to {MAX_OPTIONS} `options`"

    def spelling(self, answer: str) -> str:
        return {option.casefold(): option for option in self.options}.get(answer.casefold(), answer)

    def settings(self) -> str:
        return "; ".join(value if value == label else f"{value} = {label}" for value, label in self.options.items())


def options_context(options: Sequence[Option], scale: bool = False) -> dict[str, Any]:
    """For `OPTIONS`, which is the one control for picking one of several things."""
    longest = max((len(option.label) for option in options), default=0)
    looks = {"scale": scale, "many": len(options) > 4, "long": longest > (LONG_POINT if scale else LONG_LABEL)}
    return {
        "options": [(o.label, o.key, KEY_SIGNS.get(o.key, o.key.upper())) for o in options],
        "look": " ".join(look for look in looks if looks[look]),
    }


def lettered(labels: dict[str, str]) -> list[Option]:
    keys = itertools.chain(string.ascii_lowercase, itertools.repeat(""))
    return [Option(*pair, key) for pair, key in zip(labels.items(), keys, strict=False)]


def declared(answer: str | dict[str, str] | None, scene: Scene) -> str | None:
    return (answer.get(scene.clip, answer.get(scene.label)) if isinstance(answer, dict) else answer) or scene.answer


def label_problems(answer: str | dict[str, str] | None, scenes: Sequence[Scene]) -> Iterator[Problem]:
    for label in answer if isinstance(answer, dict) else ():
        if label not in (labels := dict.fromkeys(name for s in scenes for name in (s.label, s.clip) if name)):
            yield ("answer",), unknown("agent label", label, labels)
