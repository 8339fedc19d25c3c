from collections.abc import Iterator, Sequence

from pydantic import Field

from studies.kinds.keys import Line, Problem
from studies.tasks.base import Cells, Scene, register
from studies.tasks.choosing import Option, OptionTask
from studies.texts.language import gettext, gettext_noop

POINTS = (
    gettext_noop("Not at all"),
    gettext_noop("A little"),
    gettext_noop("Somewhat"),
    gettext_noop("Mostly"),
    gettext_noop("Completely"),
)


@register
class RateClip(OptionTask):
    """The participant rates a clip on a scale. There is no right answer."""

    name = "rate-clip"
    activity = "rated each clip"
    columns = {"response": "the chosen point of the scale", "rating": "that point as a number, from 1"}
    outcomes = ("rating",)
    ordered = scale = True

    labels: tuple[Line, ...] = Field((), max_length=9, description="The scale's points, scored from 1. Default: five.")

    def question(self, scene: Scene) -> str:
        return gettext("How much would you trust this agent to play well?")

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        labels = self.labels or map(gettext, POINTS)
        return [Option(str(point), label, str(point)) for point, label in enumerate(labels, 1)]

    def key(self, scene: Scene) -> None:
        return None

    def mark(self, scene: Scene, flipped: bool, choice: int) -> Cells:
        return super().mark(scene, flipped, choice) | {"rating": choice + 1}

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        if len(self.labels) == 1:
            yield ("labels",), "a scale has two `labels` or more"

    def settings(self) -> str:
        return "; ".join(self.labels)
