"""Gymnasium's Box of actions, as named dimensions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from agents.errors import AgentError
from agents.spec import MOST_ACTIONS, Action

# By the environment's class: each dimension's name, what its lower and its upper half do, and any other keys.
KNOWN: dict[str, list[dict[str, Any]]] = {
    "PendulumEnv": [{"name": "Turning force", "less": "turn clockwise", "more": "turn anticlockwise"}],
    "Continuous_MountainCarEnv": [{"name": "Push", "less": "push left", "more": "push right"}],
    "LunarLander": [
        {"name": "Main engine", "less": "leave main engine off", "more": "fire main engine"},
        {"name": "Side engines", "less": "steer left", "more": "steer right", "idle": 0.25},
    ],
}


def check_actions(space: Any, game: str) -> None:
    if isinstance(space, spaces.Discrete):
        return
    if not (isinstance(space, spaces.Box) and space.dtype.kind == "f"):
        raise AgentError(
            f"{game} has {type(space).__name__} actions. One discrete action a step is supported, or a Box of floats."
        )
    if not (space.is_bounded() and (space.low < space.high).all() and 1 <= space.low.size <= MOST_ACTIONS):
        raise AgentError(f"the actions of {game} need 1 to {MOST_ACTIONS} dimensions, each with a finite range.")


def action_count(space: Any) -> int:
    """Of the actions, or of the dimensions."""
    return int(spaces.flatdim(space))


def ranges(space: Any) -> list[tuple[float, float]]:
    """Discrete actions have none. The ends are written as briefly as their precision allows."""
    if not isinstance(space, spaces.Box):
        return []
    return [(float(str(low)), float(str(high))) for low, high in zip(space.low.flat, space.high.flat, strict=True)]


def as_event(space: Any, action: Any, numbers: Sequence[int]) -> Action:
    """An agent's action as a game remembers it. An agent may have only the discrete actions of these `numbers`."""
    return tuple(np.ravel(action).astype(float).tolist()) if isinstance(space, spaces.Box) else numbers[action]


def for_step(space: Any, action: Action) -> Any:
    """An action as the environment takes it."""
    if isinstance(space, spaces.Box):
        return np.array(action, space.dtype).reshape(space.shape)
    return action + space.start.item()
