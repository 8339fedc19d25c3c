"""Stable-Baselines3's VecFrameStack for one environment. Gymnasium's FrameStackObservation is no stand-in: it stacks
on a new axis, and pads with the first observation."""

from typing import Any

import gymnasium
import numpy as np

from agents.environments.gymnasium.observations import has_layers_first

MOST_STACKED = 64


class VecFrameStack(gymnasium.ObservationWrapper):
    def __init__(self, env: gymnasium.Env, n_stack: int, channels_order: str | None = None) -> None:
        super().__init__(env)
        space = env.observation_space
        if not isinstance(space, gymnasium.spaces.Box):
            raise TypeError("VecFrameStack can be declared only where an observation is one array")
        if n_stack not in range(1, MOST_STACKED + 1) or channels_order not in (None, "first", "last"):
            raise ValueError(f"`n_stack` must be 1 to {MOST_STACKED}, and `channels_order` first or last")
        image = has_layers_first(space) and (space.low == 0).all() and (space.high == 255).all()
        self._axis = 0 if channels_order == "first" or (channels_order is None and image) else -1
        self._stack = self._empty = [np.zeros(space.shape, space.dtype)] * n_stack
        low, high = (np.concatenate([bound] * n_stack, self._axis) for bound in (space.low, space.high))
        self.observation_space = gymnasium.spaces.Box(low, high, dtype=low.dtype.type)

    def reset(self, **keywords: Any) -> Any:
        self._stack = self._empty
        return super().reset(**keywords)

    def observation(self, observation: Any) -> Any:
        self._stack = [*self._stack[1:], np.array(observation)]
        return np.concatenate(self._stack, self._axis)
