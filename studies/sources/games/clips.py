"""What clip sets of agents' games share, whether we play the games or they come as recordings."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, ValidationError, model_validator

from agents.environments.spaces import WHOLE
from agents.spec import Dimension
from saliency.explanation import STILL_GAP, Explanation
from studies.clip_sets import Condition, Deck, Effort, Source
from studies.kinds.keys import Problem
from studies.tasks import Scene
from studies.tasks.compare_agents import TITLES

FRAMES_PER_SECOND = 20
EXAMPLE_SECONDS = 10  # at most
NOT_IN_EXAMPLES = ("join", "summaries", "variants", "letters")


@dataclass(frozen=True)
class PlannedItem:
    """One item: whose moment it shows, and which."""

    labels: tuple[str, ...]  # two for a comparison; "" for a lone agent
    number: int  # of its moment, or of its summary

    @property
    def label(self) -> str:
        return "-vs-".join(self.labels)


class GameClips(Source):
    arrangements = frozenset({"single", "pair", "match"})
    covers = True

    if TYPE_CHECKING:  # each kind has these among its keys for choosing moments
        select: Any
        count: int
        seconds: float
        dimension: str | None
        blind_limit: float
        at: Any

    join: bool = Field(False, description="Joins an agent's moments into one summary video.")
    summaries: int = Field(
        1, ge=1, le=50, description="With `join`: makes this many summaries, each from other games and each an item."
    )
    variants: int = Field(
        1, ge=1, le=50, description="With `join`: makes this many summaries, each from other games. A person gets one."
    )
    letters: bool = Field(
        False,
        description="With two `agents`: each is Agent A or Agent B throughout a person's visit, on single clips too. "
        "Otherwise sides alternate from pair to pair, and single clips have no title.",
    )
    still_gap: float | None = Field(
        STILL_GAP,
        gt=0,
        le=3600,
        description="In tasks that predict or match: the seconds between stills, unless a level sets its own.",
    )

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.letters and len(self.labels) != 2:
            raise ValueError("`letters` needs exactly two `agents`")
        for key in ("variants", "summaries"):
            if getattr(self, key) > 1 and (not self.join or self.at):
                raise ValueError(f"`{key}` are summaries of different games, so they need `join: true` and no `at`")
        return self

    @property
    def labels(self) -> list[str]:
        """Of its agents. A lone agent has none."""
        raise NotImplementedError

    def cast(self, changes: dict[str, Any]) -> dict[str, str]:
        """From each label, or "" for a lone agent, to who plays under a cell's changes."""
        raise NotImplementedError

    def has_sequels(self, deck: Deck) -> bool:
        return True

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        if deck.task.foresees and self.select != "failures":
            yield ("clips",), f"{deck.task.name} needs a clip set with `select: failures`"
        for key in ("horizon", "dimension", "stay") if deck.task.estimates else ():
            if getattr(self, key, None):
                yield ("clips",), f"{deck.task.name} asks for the whole of one action, so leave out the set's `{key}`"
        if self.dimension == WHOLE:
            yield ("clips",), "the set's `dimension` must name one. The task estimate-action asks for them all"

    def showing_problems(self, deck: Deck, condition: Condition, explanation: Explanation) -> Iterator[Problem]:
        """Those of `condition_problems` that depend on the kind of set."""
        raise NotImplementedError

    def condition_problems(self, deck: Deck, condition: Condition) -> Iterator[Problem]:
        task, here = deck.task, condition.path
        try:
            explanation = self.explanation(deck, condition)
        except ValidationError as error:
            yield from ((here, detail["msg"].removeprefix("Value error, ")) for detail in error.errors())
            return
        if self.join and (self.finds_answers(deck) or explanation.layout == "stills"):
            yield (*deck.path, "join"), "a summary video cannot be predicted, matched to a map or shown as stills"
        failures = condition.changes.get("select", self.select) == "failures"
        if failures and not task.foresees and self.finds_answers(deck):
            yield deck.path, f"`select: failures` has no answers for {task.name}. Ask predict-outcome or interrupt"
        if task.foresees and not failures:
            yield here, f"{task.name} needs `select: failures` under every condition"
        if task.live and (explanation.layout == "stills" or explanation.at_decision):
            key = "`at_decision`" if explanation.at_decision else "`layout: stills`"
            yield here, f"{task.name} is answered while the clip plays, so {key} does not suit it"
        if self.join and explanation.at_decision:
            yield here, "`at_decision` explains the frame on which a clip stops, and a summary video plays on"
        if task.arrangement == "match" and explanation.explain is None:
            yield here, f"{task.name} needs a map, and the condition {condition.name!r} has no `explain`"
        yield from self.showing_problems(deck, condition, explanation)

    def choice(self) -> dict[str, Any]:
        """A `seed` that is left out follows from the set's first name, and is not the 0 that its field shows."""
        return self.model_dump(exclude={"first_named", "letters", "still_gap", *({"seed"} - self.model_fields_set)})

    def planned_items(self, deck: Deck) -> list[PlannedItem]:
        size = 2 if deck.task.arrangement == "pair" else 1
        numbers = range(self.summaries if self.join else self.count)
        return [PlannedItem(who, n) for who in itertools.combinations(self.labels or [""], size) for n in numbers]

    def planned_scenes(self, deck: Deck, moves: tuple[str, ...], dimensions: tuple[Dimension, ...]) -> list[Scene]:
        """As far as they are known before any game is searched."""
        asked = {"dimensions": dimensions} if deck.task.estimates else {}
        items = self.planned_items(deck)
        return [Scene(label=one.label, options=one.labels if len(one.labels) > 1 else moves, **asked) for one in items]

    def explanation(self, deck: Deck, condition: Condition) -> Explanation:
        """Where two things are compared, the score would give the answer away."""
        task = deck.task
        keys: dict[str, Any] = {"hide_score": task.arrangement != "single"}
        keys |= condition.look
        if task.arrangement == "match" or (task.predicted and keys.get("layout") == "stills"):
            keys.setdefault("still_gap", self.still_gap)  # both tasks turn on how the clip ends
        return Explanation.model_validate(keys)

    def item_names(self, deck: Deck, condition: Condition) -> list[str]:
        """Such as main-07 or main-pong-07. An agent's only clip goes by its label."""
        items, other, name = self.planned_items(deck), variant(condition.changes), self.first_name(deck.name)
        if (self.summaries if self.join else self.count) == 1:
            return ["-".join([item.label or name, *other]) for item in items]
        return ["-".join(filter(None, [name, *other, c.label, f"{c.number + 1:02}"])) for c in items]

    def columns(self, deck: Deck) -> dict[str, list[str]]:
        return {"agent": [item.label for item in self.planned_items(deck)]} if self.labels else {}

    def variant_names(self, deck: Deck, position: int, condition: Condition) -> Sequence[str]:
        return [f"{number:02}" for number in range(1, self.variants + 1)] if self.variants > 1 else ()

    def finds_answers(self, deck: Deck) -> bool:
        return deck.task.predicted or deck.task.arrangement == "match"

    def title(self, scene: Scene, flipped: bool) -> str:
        return TITLES[self.labels.index(scene.label) != flipped] if self.letters else ""

    @property
    def alternates(self) -> bool:
        return not self.letters

    @property
    def replaceable(self) -> bool:
        return self.select != "explicit"

    def watching_seconds(self, time_limit: float | None) -> float:
        return self.seconds * (self.count if self.join else 1)

    def effort(self) -> Effort:
        return Effort(
            self.variants * self.summaries * self.count * (len(self.labels) or 1),
            FRAMES_PER_SECOND * self.watching_seconds(None),
        )


def variant(changes: dict[str, Any]) -> list[str]:
    """What a condition sets that gives it other moments than the clip set's own."""
    return [value for key, value in sorted(changes.items()) if key in ("agent", "select")]
