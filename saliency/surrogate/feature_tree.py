"""The tree for an agent that sees features. It asks about the features themselves, in round numbers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.agent import Agent
from agents.messages import StoredWords, _, joined
from agents.playing import Player, Step
from saliency.surrogate.games import FEWEST_GAMES, Progress, moves_of, seeds
from saliency.surrogate.tree import Rule, Split, Tree, learn

NO_QUESTION = _("The rule is the same whatever the agent sees.")
GRADES = 10  # a feature's unit is the largest power of ten of which so many fit in its spread


class FeatureTree(Tree):
    format: Literal[1] = 1
    features: tuple[StoredWords, ...]
    units: tuple[float, ...]  # a limit counts these
    switches: tuple[int, ...]  # the features that are only ever 0 or 1

    def rules(self, steps: Iterable[Step]) -> Iterator[Rule]:
        return (self.rule(step.observation) for step in self._of_this_game(steps))

    def rule(self, observation: NDArray[np.float32]) -> Rule:
        leaf, ranges = self._descend(lambda feature: self.graded(observation.ravel(), feature))
        told = ((self.features[index], self._within(index, *ranges[index])) for index in ranges)
        text = joined((_("“{name}” is {amount}.", name=name, amount=amount) for name, amount in told), " ")
        return Rule(text or NO_QUESTION, self.moves[leaf.move], (), tuple(ranges))

    def graded(self, features: NDArray[np.float32], index: int) -> NDArray[np.float32]:
        return _graded(features[..., index], self.units[index])

    def question(self, node: Split) -> tuple[str, bool]:
        return f"Is “{self.features[node.feature]}” {self._within(node.feature, -math.inf, node.limit or 0)}?", False

    def _within(self, index: int, low: float, high: float) -> str:
        if index in self.switches:
            return _("true") if low > 0 else _("false")
        least, under = (f"{grade * self.units[index]:z.6g}" for grade in (low, high + 1))
        if math.isinf(low) or math.isinf(high):
            return _("under {amount}", amount=under) if math.isinf(low) else _("at least {amount}", amount=least)
        return _("between {low} and {high}", low=least, high=under)


@dataclass(frozen=True)
class FeatureGames:
    """One row a step."""

    features: NDArray[np.float32]  # (steps, features)
    chances: NDArray[np.float64]  # (steps, moves)
    preferred: NDArray[np.int64]
    taken: NDArray[np.int64]
    first: NDArray[np.bool_]  # whether a game starts here

    def ahead(self) -> "FeatureGames":
        """With the answer that people are asked for: what the agent does one step after the clip's last."""
        now = np.flatnonzero(~self.first[1:])
        later = self.chances[now + 1], self.taken[now + 1], self.taken[now + 1]
        return FeatureGames(self.features[now], *later, self.first[now])


def play_features(
    agent: Agent, steps: int, seed: int, *, held_out: bool = False, progress: Progress | None = None
) -> FeatureGames:
    (moves, move_of), rows = moves_of(agent.spec), []
    for done, step in enumerate(islice(_endless(agent, seed, held_out, -(-steps // FEWEST_GAMES)), steps), start=1):
        chances = np.bincount(move_of, agent.probabilities(step.logits), len(moves))
        moved = move_of[step.logits.argmax()], move_of[step.action]
        rows.append((step.observation.ravel(), chances, *moved, step.index == 0))
        if progress and (done % 100 == 0 or done == steps):
            progress(done, steps)
    return FeatureGames(*map(np.array, zip(*rows, strict=True)))


def grow_on_features(agent: Agent, games: FeatureGames, depth: int, leaves: int | None) -> FeatureTree:
    seen = games.features
    spreads = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0, dtype=np.float64), 1)
    units = np.where((seen == seen.round()).all(axis=0), 1, 10 ** np.floor(np.log10(spreads / GRADES)))
    return FeatureTree(
        game=agent.spec.game,
        moves=moves_of(agent.spec)[0],
        root=learn(_graded(seen, units), games.preferred, games.chances, depth, leaves),
        features=agent.feature_names,
        units=units.tolist(),
        switches=np.flatnonzero(np.isin(seen, (0, 1)).all(axis=0)).tolist(),
    )


def _graded(features: NDArray[np.float32], units: ArrayLike) -> NDArray[np.float32]:
    return np.floor(features / np.asarray(units, np.float64)).astype(np.float32)


def _endless(agent: Agent, seed: int, held_out: bool, longest: int) -> Iterator[Step]:
    for each in seeds(seed, held_out):
        player = Player(agent, each)
        while not player.over and player.index < longest:
            yield player.step()
