"""What an agent gets of an observation: a picture, or a row of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from agents.environments.frames import Screen
from agents.errors import AgentError
from agents.spec import MOST_FEATURES

SMALLEST_PICTURE = 36  # the network of Mnih et al. takes nothing smaller. Anything less is a grid


def is_picture(space: Any) -> bool:
    shape = space.shape if isinstance(space, spaces.Box) and space.dtype == np.uint8 else ()
    return len(shape) >= 2 and shape[2:] in ((), (1,), (3,)) and min(shape[:2]) >= SMALLEST_PICTURE


def as_picture(observation: Any) -> Screen:
    grey_or_colour = np.atleast_3d(observation)
    return np.broadcast_to(grey_or_colour, (*grey_or_colour.shape[:2], 3)).copy()


def feature_count(space: Any, name: str) -> int:
    try:
        count = spaces.flatdim(space)
    except (ValueError, NotImplementedError) as error:
        raise AgentError(
            f"the observations of {name} are not only numbers. Declare a wrapper that picks them out, such as "
            "FilterObservation, or ImgObsWrapper for MiniGrid."
        ) from error
    if count > MOST_FEATURES:
        raise AgentError(
            f"an observation of {name} has {count:,} numbers, and the limit is {MOST_FEATURES:,}. "
            "A picture must be bytes of (rows, columns, 3), with no stacking."
        )
    return count


def as_features(space: Any, observation: Any) -> NDArray[np.float32]:
    """A discrete part becomes one feature for each of its values. A grid of bytes has its layers last."""
    if not isinstance(space, spaces.Box):
        return np.asarray(spaces.flatten(space, observation), np.float32)
    return np.array(_layers_last(space, observation), np.float32).ravel()


def in_feature_order(space: Any, names: Sequence[str]) -> list[str]:
    """Names for the flattened observation, moved as `as_features` moves its numbers."""
    if not isinstance(space, spaces.Box):
        return list(names)
    return [names[at] for at in _layers_last(space, np.arange(len(names)).reshape(space.shape)).ravel()]


def has_layers_first(space: spaces.Box) -> bool:
    """A guess, which decides only the order of our features. Stored agents rely on it, and importers undo it."""
    return bool(space.dtype == np.uint8 and len(space.shape) == 3 and np.argmin(space.shape) == 0)


def _layers_last(space: spaces.Box, observation: Any) -> Any:
    return np.moveaxis(observation, 0, 2) if has_layers_first(space) else observation
