"""A tree at the controls, after Kohler et al. 2024 (arXiv 2405.14956).

The tree of moves cannot play: it never stays, serves or fires. This one learns the agent's choice at each step, by
DAgger: it plays, the agent watches and says what it would have done, and the tree is fitted again on all of that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from agents.agent import Agent
from agents.environments import Simulator, environment, start_game
from agents.environments.actions import actions_of
from agents.playing import Player, step_together
from agents.playing.evaluation import evaluate
from saliency.surrogate.clear_moves import require_moves
from saliency.surrogate.cues import measures
from saliency.surrogate.games import FEWEST_GAMES, Progress, moves_of, seeds
from saliency.surrogate.sprites import cast_of
from saliency.surrogate.tree import SMALLEST_LEAF
from saliency.surrogate.watching import BALL, Look, Watcher

LEAVES, ROUNDS = 64, 6
LONGEST_SECONDS = 300  # where a game that counts is cut off, for the tree and the agent alike


@dataclass(frozen=True)
class Match:
    leaves: int
    seeds: tuple[int, ...]
    tree: tuple[float, ...]  # the score of each game
    agent: tuple[float, ...]
    share: float | None  # of the agent's mean score, above the lowest possible; None where the agent has none


@dataclass(frozen=True)
class Pilot:
    tree: DecisionTreeClassifier
    actions: NDArray[np.int64]  # (moves,): the action with which the agent most often makes each
    names: tuple[str, ...]  # of all its actions

    def act(self, look: Look) -> int:
        # Serving looks like staying, so no rule tells it.
        if (serve := cast_of(look.game).serve) and look.cast[BALL] is None and serve in self.names:
            return self.names.index(serve)
        return int(self.actions[self.tree.predict(_features(look)[None], check_input=False)[0]])


def match(
    agent: Agent,
    leaves: int,
    games: int,
    steps: int,
    seed: int,
    progress: Progress | None = None,
    rounds: int = ROUNDS,
    seconds: float = LONGEST_SECONDS,
) -> Match:
    """Teaches a tree in rounds of `steps` each. Then both play the same `games`, which are new to the tree."""
    require_moves(agent.spec.game)
    report = progress or (lambda done, total: None)
    candidates = []
    for done, candidate in enumerate(_rounds(agent, leaves, steps, seed, rounds), start=1):
        candidates.append(candidate)
        report(done, rounds + games)
    _, pilot = max(reversed(candidates), key=lambda candidate: candidate[0])
    first, longest = next(seeds(seed, held_out=True)), round(seconds * agent.spec.emulator.steps_per_second)
    played, theirs, own = tuple(range(first, first + games)), evaluate(agent, games, first, steps=longest), []
    for each in played:
        own.append(_score(agent, pilot, each, longest))
        report(rounds + len(own), rounds + games)
    lowest = environment(agent.spec.game).lowest_score
    share = (fmean(own) - lowest) / (theirs.mean - lowest) if theirs.mean > lowest else None
    return Match(int(pilot.tree.get_n_leaves()), played, tuple(own), theirs.scores, share)


def _rounds(agent: Agent, leaves: int, steps: int, seed: int, rounds: int) -> Iterator[tuple[float, Pilot]]:
    """Each round's tree, with the points that it made in its lesson. The agent itself plays the lesson before them."""
    unplayed, (moves, move_of) = seeds(seed, held_out=False), moves_of(agent.spec)
    makes = np.eye(len(moves))[move_of]  # (actions, moves)
    features, policies, _ = _lesson(agent, None, list(islice(unplayed, FEWEST_GAMES)), steps // FEWEST_GAMES)
    for _ in range(rounds):
        chances = np.array(policies) @ makes
        # A step counts the more, the surer the agent is of its move.
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=SMALLEST_LEAF, random_state=0)
        tree.fit(np.array(features), chances.argmax(axis=1), sample_weight=np.ptp(chances, axis=1) + 1e-6)
        pilot = Pilot(tree, ((1 + np.mean(policies, axis=0))[:, None] * makes).argmax(axis=0), actions_of(agent.spec))
        seen, advice, points = _lesson(agent, pilot, list(islice(unplayed, FEWEST_GAMES)), steps // FEWEST_GAMES)
        features, policies = features + seen, policies + advice
        yield points, pilot


def _lesson(
    agent: Agent, pilot: Pilot | None, games: Sequence[int], steps: int
) -> tuple[list[NDArray[np.float32]], list[NDArray[np.float64]], float]:
    """What was seen at each step, the agent's policy there, and the points made."""
    features: list[NDArray[np.float32]] = []
    spec, policies, points = agent.spec, [], 0.0
    going = [(Player(agent, each), Watcher(spec.game, spec.emulator.steps_per_second)) for each in games]
    for _ in range(steps):
        if not (going := [(player, watcher) for player, watcher in going if not player.over]):
            break
        looks = [_look(watcher, player.emulator) for player, watcher in going]
        taken = step_together([player for player, _ in going], [pilot.act(look) if pilot else None for look in looks])
        features += map(_features, looks)
        policies += [agent.probabilities(step.logits) for step in taken]
        points += sum(step.reward for step in taken)
    return features, policies, points


def _score(agent: Agent, pilot: Pilot, seed: int, longest: int) -> float:
    spec, score = agent.spec, 0.0
    emulator, watcher = start_game(spec.game, spec.emulator, seed), Watcher(spec.game, spec.emulator.steps_per_second)
    for _ in range(longest):
        score += emulator.step(pilot.act(_look(watcher, emulator)))
        if emulator.over:
            break
    return score


def _look(watcher: Watcher, emulator: Simulator) -> Look:
    watcher.see(emulator.frames, emulator.ram)
    return watcher.look()


def _features(look: Look) -> NDArray[np.float32]:
    """The cues, not rounded, and the differences between any two sprites' places and speeds."""
    sprites = np.hstack([look.places, look.speeds])
    differences = (sprites[:, None] - sprites)[~np.tri(len(sprites), dtype=bool)]
    # A tree asks no more of a missing value than to tell it from all others.
    return np.nan_to_num(np.concatenate([measures(look), differences.ravel()]), nan=-1000).astype(np.float32)
