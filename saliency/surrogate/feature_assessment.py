"""What is measured of a tree on features, in games that it has not seen."""

from dataclasses import dataclass

import numpy as np

from agents.agent import Agent
from saliency.surrogate.assessment import DEPTHS
from saliency.surrogate.feature_tree import FeatureGames, FeatureTree, grow_on_features, play_features
from saliency.surrogate.fidelity import Fidelity, fidelity_of
from saliency.surrogate.games import Progress, in_two_parts
from saliency.surrogate.tree import Rule


@dataclass(frozen=True)
class FeatureAssessment:
    surrogate: FeatureTree
    held_out_steps: int
    held_out_games: int
    by_depth: dict[int, Fidelity]
    read: dict[str, float]  # the share of the steps whose rule reads each feature, the highest first
    example: Rule


def assess_features(
    agent: Agent, depth: int, leaves: int | None, steps: int, seed: int, ahead: bool, progress: Progress | None = None
) -> FeatureAssessment:
    """Fits the tree that `fitted` gives for these arguments, and tests it on half as many steps of other games."""
    learning, testing = in_two_parts(progress, steps, steps // 2)
    games = play_features(agent, steps, seed, progress=learning)
    held_out = play_features(agent, steps // 2, seed, held_out=True, progress=testing)
    if ahead:
        games, held_out = games.ahead(), held_out.ahead()
    trees = {each: grow_on_features(agent, games, each, leaves) for each in sorted({*DEPTHS, depth})}
    rules = [trees[depth].rule(row) for row in held_out.features]
    read = np.bincount(np.array([index for rule in rules for index in rule.features], int)) / len(rules)
    return FeatureAssessment(
        surrogate=trees[depth],
        held_out_steps=len(rules),
        held_out_games=int(held_out.first.sum()),
        by_depth={each: _fidelity(tree, games, held_out) for each, tree in trees.items()},
        read={trees[depth].features[at]: float(read[at]) for at in np.argsort(-read, kind="stable") if read[at]},
        example=rules[len(rules) // 8],
    )


def _fidelity(tree: FeatureTree, games: FeatureGames, held_out: FeatureGames) -> Fidelity:
    moves, chances = tree.sort(lambda feature, rows: tree.graded(held_out.features[rows], feature), len(held_out.first))
    return fidelity_of(tree.leaves, moves, chances, games, held_out)
