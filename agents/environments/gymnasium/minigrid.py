"""MiniGrid's rooms."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.family import Steady
from agents.messages import _
from agents.spec import Named

ACTIONS = ("Turn left", "Turn right", "Go forward", "Pick up", "Drop", "Open or use", "Done")
LAYERS = (_("{place}: object"), _("{place}: colour"), _("{place}: state"))
USUAL_VIEW = 7  # cells along a side, under ViewSizeWrapper


class MiniGrid(Steady):
    package = needs = extra = "minigrid"
    ids = "minigrid|babyai"
    wrappers = ("ImgObsWrapper",)  # its own observation holds a sentence
    wrapper_module = "minigrid.wrappers"
    feature_wrappers = (*Steady.feature_wrappers, "FullyObsWrapper", "ImgObsWrapper", "NoDeath", "ViewSizeWrapper")

    def steps_per_second(self, env: Any) -> float:
        return 3

    def failed(self, env: Any, ended: bool, reward: float) -> bool:
        """Only reaching the goal is rewarded."""
        return ended and reward <= 0

    def names_hold(self, declaration: Declaration, kind: Named) -> bool:
        if kind == "action" and declaration.id.startswith("MiniGrid-Memory"):
            return False  # these rooms turn picking up into opening
        return super().names_hold(declaration, kind)

    def action_names(self, env: Any) -> Sequence[str]:
        return ACTIONS[: env.action_space.n]

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        """A grid is (columns, rows, layers). The outermost wrapper that makes one decides what it covers."""
        places = _view(env.agent_view_size)
        for name, keys in declaration.wrapping:
            if name == "ViewSizeWrapper":
                places = _view(int(str(keys.get("agent_view_size", USUAL_VIEW))))
            elif name == "FullyObsWrapper":
                cells = product(range(env.width), range(env.height))
                places = (_("In row {row}, column {column}", row=y + 1, column=x + 1) for x, y in cells)
        return [layer.of(place=place) for place in places for layer in LAYERS]


def _view(side: int) -> Iterator[str]:
    """The agent stands in the middle of the last row."""
    return (_place(side - 1 - row, column - side // 2) for column in range(side) for row in range(side))


def _place(ahead: int, right: int) -> str:
    forward = _("{number} ahead", number=ahead)
    aside = _("{number} right", number=right) if right > 0 else _("{number} left", number=-right)
    if ahead and right:
        return _("{first}, {second}", first=forward, second=aside)
    return forward if ahead else aside if right else _("Carried")
