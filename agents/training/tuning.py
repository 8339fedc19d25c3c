"""What differs between learning from screens and learning from features."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from agents.agent import Agent
from agents.networks.perceptron import Perceptron
from agents.training.games import TrainingGame

SAMPLE_SECONDS = 300  # of random play, from which the features' means and spreads are taken


@dataclass(frozen=True)
class Tuning:
    games: int
    length: int  # steps of each game in a round
    batch: int
    epochs: int
    rate: float
    trace: float  # lambda of generalised advantage estimation
    unit: float  # what a reward of 1 adds to the critic's value
    points: Callable[[float], float]  # from the game's points to the reward


def squashed(points: float) -> float:
    """Games differ a thousandfold in their points. Unlike clipping, a logarithm keeps big prizes bigger."""
    return math.copysign(math.log1p(abs(points)) / 2, points)


# On a CPU a second look at a screen costs almost as much as playing a new one.
SCREENS = Tuning(games=32, length=64, batch=512, epochs=2, rate=1e-3, trace=0.9, unit=1, points=squashed)
# Squashing would change what is best, where a game shapes its reward as LunarLander does.
FEATURES = Tuning(games=16, length=128, batch=256, epochs=4, rate=2e-3, trace=0.95, unit=0.05, points=float)


def standardise(student: Agent, rng: np.random.Generator) -> None:
    """Sets a new perceptron's means and spreads once, so that what it has learnt never shifts under it."""
    assert isinstance(student.network, Perceptron)
    game, seen = TrainingGame(student.spec, rng), []
    for _ in range(min(round(SAMPLE_SECONDS * student.spec.emulator.steps_per_second), 5000)):
        seen.append(game.view.observation.ravel())
        game.step(student.action_space.random(rng, 1)[0])
        if game.emulator.over:
            game.restart()
    spread = np.std(seen, axis=0)
    # A feature that is rarely on, such as a leg's touch, would otherwise be huge when it is.
    spread = np.where(spread > 0, np.maximum(spread, np.ptp(seen, axis=0) / 5), 1)
    student.network.standardise.mean.copy_(torch.tensor(np.mean(seen, axis=0)))
    student.network.standardise.spread.copy_(torch.tensor(spread))
