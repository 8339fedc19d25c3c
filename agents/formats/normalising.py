"""The statistics in a file that Stable-Baselines3's `VecNormalize.save` wrote.

The file is a pickle. Every class and function that it names, NumPy's too, is replaced by one that only keeps what it
is given, so nothing is imported or run. Arrays are then read from the bytes that were kept."""

import pickle
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.formats.checkpoint import RECORD, Converted

MAX_BYTES = 16 * 2**20


class _Inert:
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "_Inert":
        return _Inert(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def normalised(converted: Converted, path: Path, order: NDArray[np.intp]) -> Converted:
    """The network then standardises its features as the wrapper did. `order` has each one's place in the wrapper."""
    if (found := _statistics(path)) is None:
        return converted
    network = converted.settings.get("network", {})
    if network.get("kind") != "mlp":
        raise AgentError("--normalise is for a network of dense layers, such as Stable-Baselines3's MlpPolicy.")
    if converted.space and converted.space.image:
        raise AgentError(f"the checkpoint was trained on bytes, which {path.name} would change. Is it another agent's?")
    mean, spread, clip = found
    if not len(mean) == len(spread) == network["channels"]:
        stacked = f" Observations that were normalised before they were stacked cannot be imported: {RECORD}."
        raise AgentError(
            f"{path.name} has statistics of {len(mean)} features, and the network takes {network['channels']}. "
            "Is it another agent's?" + stacked * (0 < len(mean) < network["channels"])
        )
    mean, spread = mean[order], spread[order]
    weights = {"standardise.mean": torch.tensor(mean).float(), "standardise.spread": torch.tensor(spread).float()}
    settings = converted.settings | {"network": network | {"layers": network["layers"] | {"clip": clip}}}
    return replace(converted, weights=converted.weights | weights, settings=settings)


def _statistics(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64], float | None] | None:
    """None where only rewards were normalised."""
    if not path.is_file():
        raise AgentError(f"there is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise AgentError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit for statistics.")
    try:
        with path.open("rb") as file:
            saved = _Reader(file).load().state
        if not saved["norm_obs"]:
            return None
        mean, variance = (_array(saved["obs_rms"].state[key]) for key in ("mean", "var"))
        with np.errstate(invalid="ignore"):
            spread, clip = np.sqrt(variance + float(saved["epsilon"])), float(saved["clip_obs"])
    except Exception as error:  # a damaged or foreign pickle can fail anywhere
        raise AgentError(
            f"{path.name} is damaged, or is not what VecNormalize.save writes for one array of features. "
            "Nothing in it was run."
        ) from error
    if not (np.isfinite(mean).all() and np.isfinite(spread).all() and spread.all()):
        raise AgentError(f"some statistics in {path.name} are infinite, zero or not numbers.")
    return mean, spread, clip if np.isfinite(clip) else None


def _array(kept: _Inert) -> NDArray[np.float64]:
    """Up to protocol 4 an array's bytes are its state, and from 5 on its arguments."""
    if kept.state:
        _, shape, kind, fortran, data = kept.state
    else:
        data, kind, shape, order, *_ = kept.arguments
        fortran = order == "F"
    if not re.fullmatch("[<>]f[48]", code := kind.state[1] + kind.arguments[0]):
        raise ValueError(code)
    return np.frombuffer(data, code).reshape(shape, order="F" if fortran else "C").astype(np.float64).ravel()
