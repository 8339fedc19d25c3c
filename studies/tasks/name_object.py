from collections.abc import Iterator, Sequence

from pydantic import Field

from studies.kinds.keys import Problem
from studies.tasks.base import Scene, register
from studies.tasks.choosing import Declared, ListedOptions, declared, label_problems
from studies.texts.language import gettext


@register
class NameObject(ListedOptions):
    """The participant says which object an agent relies on, from the researcher's list."""

    name = "name-object"
    activity = "named what the agent relied on"
    columns = {"response": "the chosen object", "correct": "it was the declared `answer`"}

    answer: Declared | None = Field(
        None, description="The right option, or one for each agent's label. Without it none is right."
    )

    def question(self, scene: Scene) -> str:
        return gettext("What does the agent mainly rely on?")

    def key(self, scene: Scene) -> str | None:
        return declared(self.answer, scene)

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        yield from label_problems(self.answer, scenes)
        yield from super().problems(scenes, pending)
