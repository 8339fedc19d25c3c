"""Games for people to play. An item is a game's seed, and an agent advises or scores each move."""

import random
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError

from agents.environments import environment
from agents.environments.actions import action_labels
from agents.environments.gymnasium.declaration import without_names
from agents.environments.spaces import action_space
from agents.errors import AgentError
from agents.selection import MAX_CLIPS, Seed, without_default
from analysis.phrases import counted
from analysis.references import cite
from saliency.describing import describe
from saliency.explanation import Explanation
from studies.clip_sets import Condition, Deck, Source, register
from studies.kinds.keys import Path, Problem
from studies.sources.games import describing
from studies.tasks import Scene


@register
class Starts(Source):
    """Games that people play themselves, each from a seed that is the same for everyone."""

    key = "starts"
    words = "games of an `agent`, with `select: starts`"
    arrangements = frozenset({"game"})
    no_forecast = "people play it themselves, and there is no right answer to learn"
    plan = "studies.sources.agent.start_plan.start_items"
    jobs = {
        "Scoring clips": {"adviser": "studies.sources.agent.start_jobs.try_adviser"},
        "Drawing clips": {"start": "studies.sources.agent.start_jobs.draw_start"},
    }

    agent: str = Field(description="The agent that advises and scores each move. People play in its environment.")
    select: Literal["starts"] = Field(description="Says that people play these games from their start.")
    count: int = Field(12, ge=1, le=MAX_CLIPS, description="The number of games.")
    seed: Seed = Field(
        0,
        description="Decides the games. By default it follows from the set's name, so each set has games of its own.",
        json_schema_extra=without_default,
    )
    tie: float | None = Field(
        None,
        ge=0,
        le=1e9,
        description="An action agrees with the agent if its value is within this much of the best. Default: a "
        "twentieth of the mean distance between the best value and the worst.",
    )

    @classmethod
    def is_marked_by(cls, keys: Mapping[str, Any]) -> bool:
        return keys.get("select") == "starts"

    def choice(self) -> dict[str, Any]:
        return self.model_dump(exclude={"first_named", "tie", *({"seed"} - self.model_fields_set)})

    def seeds(self, name: str) -> list[int]:
        """A larger `count` keeps the earlier ones."""
        own = "seed" in self.model_fields_set
        rng, seeds = random.Random(self.seed if own else zlib.crc32(self.first_name(name).encode())), dict[int, None]()
        while len(seeds) < self.count:
            seeds[int(rng.random() * 2**31)] = None
        return list(seeds)

    def named_agents(self) -> Iterator[tuple[Path, str]]:
        yield ("agent",), self.agent

    def adviser(self, condition: Condition) -> str:
        return str(condition.changes.get("agent", self.agent))

    def scenes(self, deck: Deck) -> list[Scene]:
        spec = deck.materials.cards[self.agent].spec
        return [Scene(options=tuple(map(str, action_labels(spec))))] * self.count

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        spec = deck.materials.cards[self.agent].spec
        try:
            environment(spec.game)
            yield from (((), problem) for problem in action_space(spec).refusals("the task play"))
        except AgentError as error:
            yield (), f"{self.agent} cannot play here: {error}"

    def condition_problems(self, deck: Deck, condition: Condition) -> Iterator[Problem]:
        here, name, cards = condition.path, self.adviser(condition), deck.materials.cards
        try:
            explanation = Explanation.model_validate(condition.look)
        except ValidationError as error:
            yield from ((here, detail["msg"].removeprefix("Value error, ")) for detail in error.errors())
            return
        spec, own = cards[name].spec, cards[self.agent].spec
        yield from ((here, f"{name}: {problem}") for problem in explanation.problems(spec))
        if (without_names(spec.game), spec.emulator) != (without_names(own.game), own.emulator):
            yield here, f"{name} has another environment than {self.agent}, so people would not play the same games"
        if spec.hints:
            yield here, f"{name} plays with hint pixels on screen, which would advise everyone"
        if "select" in condition.changes:
            yield here, f"people play the games of {deck.name!r} from their start, so a level cannot set `select`"
        if explanation.layout == "stills":
            yield here, "a game shows its present state, so it has no `layout: stills`"
        if explanation.from_files:
            yield here, f"{explanation.shown.name} is read from files, and cannot explain the states that people reach"
        if any("outcome" in each.gives_away and each.may_show("picture") for each in explanation.methods):
            yield here, f"{explanation.shown.name} pictures how the game goes on, which a player must not know"

    def watching_seconds(self, time_limit: float | None) -> float:
        return 0  # A game lasts by its block's `moves`.

    def describe_agents(self, deck: Deck) -> Iterator[str]:
        return describing.agent_sentences(
            {name: deck.materials.cards[name] for name in map(self.adviser, deck.conditions)}
        )

    def describe(self, deck: Deck) -> Iterator[str]:
        yield (
            f"The set “{deck.name}” had {counted(self.count, 'game')} in that environment, with random seeds that "
            "were the same for every participant."
        )

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        pixels = not deck.materials.cards[self.adviser(condition)].spec.features
        explanation = Explanation.model_validate(condition.look | {"at_decision": False})
        words = describe(explanation, cite, pixels=pixels).replace("the clip", "each state of the game", 1)
        return words + (f", with “{agent}” as the agent" if (agent := condition.changes.get("agent")) else "")
