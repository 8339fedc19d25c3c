"""A network's convolutions over one game's observations. Little of a screen changes from one step to the next, so
most positions keep their values. The result is the same to the last bit, whatever was seen before."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from numba.extending import register_jitable
from numpy.typing import NDArray

from agents.compiling import compiled
from agents.incremental.activations import activated
from agents.incremental.lanes import LANES, Lanes, Matrix, broadcast, load, store
from agents.incremental.layers import Layer, sources

MOVED = 1  # a flag: the position sees something else than in the call before


class Pass(NamedTuple):
    """One layer's weights, and the results that it keeps from call to call."""

    activation: int
    weights: NDArray[np.float32]  # (channels out / LANES, taps, channels in, LANES)
    bias: Matrix  # (1, channels out)
    sources: NDArray[np.int32]
    flags: NDArray[np.uint8]  # (positions + 1,): the last stays zero, for padding (-1) to read
    z: Matrix  # (positions, channels out): before the activation
    values: Matrix  # (positions, channels out): and after it


class Encoder:
    def __init__(self, layers: Sequence[Layer], size: int) -> None:
        self.passes = []
        for layer in layers:
            self.passes.append(_prepare(layer, size))
            size = layer.window.side(size)
        self._seen: Matrix | None = None

    def __call__(self, observation: NDArray[np.float32], flags: NDArray[np.uint8] | int = 0) -> Pass:
        """The last layer, after (channels, size, size). `flags` (pixels + 1,) pass on to all that see each pixel."""
        seen, self._seen = self._seen, None  # an interrupted call must leave nothing to be reused
        values = pixels = by_pixel(observation)
        found = flags | (np.full(len(pixels), MOVED, np.uint8) if seen is None else moved(pixels, seen))
        for layer in self.passes:
            _update(values, found, layer)
            values, found = layer.values, layer.flags
        self._seen = pixels
        return layer


def by_pixel(planes: NDArray[np.float32]) -> Matrix:
    """(pixels + 1, channels), where the last pixel is zero and stands for padding."""
    pixels = np.zeros((planes[0].size + 1, len(planes)), np.float32)
    pixels[:-1] = planes.reshape(len(planes), -1).T
    return pixels


def moved(pixels: Matrix, before: Matrix) -> NDArray[np.uint8]:
    """Each pixel's flag. NumPy's `any` is slow along a short axis, so this goes channel by channel."""
    return reduce(np.logical_or, (pixels != before).T).view(np.uint8)


def aligned(rows: int, columns: int) -> Matrix:
    """torch's memory starts on a cache line. NumPy's does not, which would split every load in two."""
    return torch.empty(rows, columns, dtype=torch.float32).numpy()


def _prepare(layer: Layer, size: int) -> Pass:
    read, channels = sources(layer.window, size), len(layer.weight)
    return Pass(
        layer.activation,
        layer.weight.flatten(2).unflatten(0, (-1, LANES)).permute(0, 3, 2, 1).contiguous().numpy(),
        (torch.zeros(channels) if layer.bias is None else layer.bias.detach())[None].numpy(),
        read,
        flags=np.zeros(len(read) + 1, np.uint8),
        z=aligned(len(read), channels),
        values=aligned(len(read), channels),
    )


@compiled
def _update(values: Matrix, flags: NDArray[np.uint8], work: Pass) -> None:
    """Gives each position the flags of all that it reads, and brings its values up to date."""
    for position in range(len(work.sources)):
        found = 0
        for tap in range(work.sources.shape[1]):
            found |= flags[work.sources[position, tap]]
        work.flags[position] = found
        if not found & MOVED:
            continue
        for block in range(len(work.weights)):
            z = load(work.bias, 0, block * LANES)
            for tap in range(work.sources.shape[1]):
                source = work.sources[position, tap]
                if source >= 0:
                    z = z + product(values, source, work.weights[block, tap])
            store(work.z, position, block * LANES, z)
            store(work.values, position, block * LANES, activated(work.activation, z))


@register_jitable(forceinline=True)
def product(rows: Matrix, row: int, weights: Matrix) -> Lanes:
    """rows[row] @ weights."""
    total = load(weights, 0, 0) * broadcast(rows, row, 0)
    for inner in range(1, len(weights)):
        total = total + load(weights, inner, 0) * broadcast(rows, row, inner)
    return total
