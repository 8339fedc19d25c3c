"""The games that a trainer plays side by side."""

import numpy as np
import torch
from numpy.typing import NDArray

from agents.environments import start_game
from agents.playing import look
from agents.spec import Action, AgentSpec

# Training never plays a seed below this, so every score measured on a smaller one comes from a fresh game.
FIRST_SEED = 2**40


class TrainingGame:
    """One emulator, playing game after game, and what an agent of this spec sees of it."""

    def __init__(self, spec: AgentSpec, rng: np.random.Generator) -> None:
        self._spec, self._rng = spec, rng
        self.emulator = start_game(spec.game, spec.emulator, FIRST_SEED)
        self.restart()

    def restart(self) -> None:
        self.emulator.reset(FIRST_SEED + int(self._rng.integers(FIRST_SEED)))
        self.view = look(self._spec, self.emulator.frames)
        self.score = 0.0

    def step(self, action: Action) -> float:
        reward = self.emulator.step(action)
        self.view = look(self._spec, self.emulator.frames, self.view)
        self.score += reward
        return reward


def sample(probabilities: torch.Tensor, rng: np.random.Generator) -> NDArray[np.int64]:
    """One action for each row of (games, actions)."""
    return (probabilities.numpy().cumsum(axis=1)[:, :-1] <= rng.random((len(probabilities), 1))).sum(axis=1)
