from collections.abc import Iterator, Sequence

from pydantic import Field

from studies.kinds.keys import Problem
from studies.tasks.base import Scene, register
from studies.tasks.choosing import Declared, Option, OptionTask, declared, label_problems, lettered
from studies.texts.language import gettext, gettext_noop

UNDECIDED = "cant-tell"
TITLES = (gettext_noop("Agent A"), gettext_noop("Agent B"))


def sides(scene: Scene, flipped: bool, cant_tell: bool) -> dict[str, str]:
    """What there is to say of a pair: from the stored value to its label."""
    first, second = scene.options[::-1] if flipped else scene.options
    titles = {first: gettext(TITLES[0]), second: gettext(TITLES[1])}
    return titles | {UNDECIDED: gettext("I can't tell")} if cant_tell else titles


@register
class CompareAgents(OptionTask):
    """Two agents play side by side, and the participant picks one. Sides are counterbalanced."""

    name = "compare-agents"
    activity = "watched two agents side by side and chose between them"
    columns = {"response": f"the chosen agent's label, or {UNDECIDED}", "correct": "it was the declared `answer`"}
    arrangement = "pair"
    titles = TITLES
    flips = True
    ordered = True  # as the sides are, which change places already

    answer: Declared | None = Field(None, description="The label of the right agent. Without it none is right.")
    cant_tell: bool = Field(True, description="Whether people may say that they cannot tell.")

    def question(self, scene: Scene) -> str:
        return gettext("Which agent plays better?")

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        return lettered(sides(scene, flipped, self.cant_tell))

    def key(self, scene: Scene) -> str | None:
        return declared(self.answer, scene)

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        yield from label_problems(self.answer, scenes)
        yield from super().problems(scenes, pending)

    def chance(self, scene: Scene) -> float:
        return 0.5

    def reviewed_answers(self, scene: Scene) -> Sequence[str]:
        return self.right_answers(scene)  # a letter would mean nothing, since sides change

    def settings(self) -> str:
        return ""
