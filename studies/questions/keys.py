"""A question's `answer` and `points`: for all items, or for each item or agent's label. They stay on the server."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Discriminator, Field, Tag

from studies.tasks import Scene

Several = Annotated[tuple[str, ...], Field(min_length=1, max_length=50)]
Right = Annotated[
    Annotated[str, Tag("(one)")] | Annotated[Several, Tag("(several)")],
    Discriminator(lambda value: "(several)" if isinstance(value, list | tuple) else "(one)"),
]
Answer = Annotated[
    Annotated[Right, Tag("(all)")] | Annotated[dict[str, Right], Field(min_length=1), Tag("(each)")],
    Discriminator(lambda value: "(each)" if isinstance(value, dict) else "(all)"),
]
Worth = Annotated[dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]], Field(min_length=1)]


def by_item(points: Any) -> bool:
    return isinstance(points, dict) and any(isinstance(value, dict) for value in points.values())


Points = Annotated[
    Annotated[Worth, Tag("(all)")] | Annotated[dict[str, Worth], Tag("(each)")],
    Discriminator(lambda value: "(each)" if by_item(value) else "(all)"),
]
AnswerKey = Annotated[
    Answer | None,
    Field(
        description="On a trial or in a comprehension check, what is right. On a trial it may be given for each item "
        "or agent's label."
    ),
]
PointsKey = Annotated[
    Points | None,
    Field(
        description="`option: points`, which add up to the column `NAME_score`. On a trial they may be given for each "
        "item or agent's label."
    ),
]


class Keys(NamedTuple):
    """As the study file gives them."""

    answer: Answer | None
    points: Points | None

    @property
    def labels(self) -> dict[str, list[str]]:
        """Under each of the two keys that is given by item, the labels that it names."""
        given = {"answer": isinstance(self.answer, dict), "points": by_item(self.points)}
        return {key: list(getattr(self, key)) for key in given if given[key]}

    def answer_for(self, labels: Sequence[str]) -> str | tuple[str, ...] | None:
        return _first(self.answer, labels) if isinstance(self.answer, dict) else self.answer

    def points_for(self, labels: Sequence[str]) -> Mapping[str, float] | None:
        found: Any = _first(self.points or {}, labels) if by_item(self.points) else self.points
        return found


def labels_of(item: str, scene: Scene) -> tuple[str, ...]:
    """What a key may call an item, the most particular first."""
    return tuple(filter(None, (item, scene.label)))


def _first(keys: Mapping[str, Any], labels: Sequence[str]) -> Any:
    return next((keys[label] for label in labels if label in keys), None)
