"""Holds a checkpoint's observations against the game's, and gives its network the features in our order."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray

from agents.environments import environment, observation_shape
from agents.environments.gymnasium.declaration import SIMULATOR
from agents.environments.gymnasium.making import make, registered
from agents.environments.gymnasium.observations import as_features
from agents.errors import AgentError
from agents.formats.checkpoint import RECORD, Converted, Space

STACKING = {"VecFrameStack", "FrameStackObservation"}


def observation_space(game: str) -> Any:
    """None outside Gymnasium."""
    return make(registered(game), drawn=False).observation_space if environment(game).simulator == SIMULATOR else None


def feature_order(recorded: Space | None, game: str, *, normalised: bool) -> NDArray[np.intp]:
    """For each of our features, its place in the network's input. There are none where agents see the screen."""
    if not (shape := observation_shape(game)):
        return np.arange(0)
    places, space = np.arange(np.prod(shape)), observation_space(game)
    if isinstance(space, spaces.Box):
        shape = space.shape
    # Stable-Baselines3 puts the layers of a grid of bytes first, unless its first axis is the shortest.
    moved = len(shape) == 3 and recorded is not None and shape != recorded.shape == (shape[2], *shape[:2])
    if recorded and space is not None:
        _check(recorded, space, game, moved=moved and space.dtype == np.uint8, normalised=normalised)
    grid = np.moveaxis(places.reshape(shape[2], *shape[:2]), 0, 2) if moved else places.reshape(shape)
    return as_features(space, grid).astype(np.intp) if isinstance(space, spaces.Box) else grid.ravel()


def _check(recorded: Space, space: Any, game: str, *, moved: bool, normalised: bool) -> None:
    kind, stacked = type(space).__name__, any(name in STACKING for name, _ in registered(game).wrapping)
    if not recorded.kind:
        if space.dtype == np.uint8 and len(space.shape) == 3:
            raise AgentError(
                "the checkpoint does not say how Stable-Baselines3 scaled and turned this grid of bytes. Import the "
                "whole zip that `model.save` writes."
            )
        return
    if kind == "Dict" and stacked:
        raise AgentError(f"the checkpoint does not say how the parts of its observations were stacked: {RECORD}.")
    # Flattening changes nothing, but a flat stack may have been made in two ways.
    flattened = recorded.kind == "Box" and len(recorded.shape or ()) == 1 and not stacked
    if not (moved or flattened or (recorded.kind, recorded.shape) == (kind, space.shape)):
        raise AgentError(
            f"the checkpoint was trained on a {recorded.kind} of shape {recorded.shape}, but {game} gives a {kind} of "
            f"shape {space.shape}. Declare the wrappers that it was trained under, in their order (--env)."
            + " VecFrameStack joins observations along an axis, and FrameStackObservation adds a new one."
            * stacked
        )
    if kind == "Box" and not normalised and ("float" in recorded.dtype) != (space.dtype.kind == "f"):
        raise AgentError(
            f"the checkpoint was trained on observations of {recorded.dtype}, but {game} gives {space.dtype}. If "
            "VecNormalize changed them, give its statistics (--normalise). If a wrapper of your own did, let a plugin "
            "register the wrapped environment."
        )


def reordered(converted: Converted, order: NDArray[np.intp]) -> Converted:
    """The same function of the observation, for a network that gets our features."""
    network = converted.settings["network"]
    if (order == np.arange(len(order))).all():
        return converted
    if own := next((key for key in ("custom", "graph") if network.get(key)), None):
        network = network | {own: network[own] | {"order": order.argsort().tolist()}}
        return replace(converted, settings=converted.settings | {"network": network})
    weights, places = dict(converted.weights), torch.from_numpy(order)
    for layers in (("shared.0", "deciding.0", "actor"), ("shared.0", "judging.0", "critic")):
        first = next((key for name in layers if (key := f"{name}.weight") in weights), None)
        # A Q-function takes the action after the features. Any other width is refused when the agent is assembled.
        if first and (theirs := converted.weights[first]).shape[1] >= len(order):
            weights[first] = torch.cat([theirs[:, places], theirs[:, len(order) :]], dim=1)
    return replace(converted, weights=weights)
