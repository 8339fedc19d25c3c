"""The random actions with which a search starts a game whose agents always take one route. Readable without torch."""

from collections.abc import Sequence

import numpy as np

from agents.environments import environment
from agents.spec import AgentSpec

WANDER_SECONDS = 0.7  # for which chance holds each action


def opening_actions(spec: AgentSpec, seed: int) -> Sequence[int]:
    """There are none in most games."""
    rng, rate = np.random.default_rng([seed, 4]), spec.emulator.steps_per_second
    moves = environment(spec.game).moves
    steps = round(rng.uniform(*moves.opening) * rate) if moves else 0
    return rng.integers(1, spec.network.actions, steps).repeat(max(1, round(WANDER_SECONDS * rate)))[:steps].tolist()
