"""Which masks can reach which positions of each layer. It depends on shapes alone, not on weights or frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.incremental.layers import Window, sources
from saliency.passes.grid import Grid

TILE = 6  # the rows that the kernels take at a time


class Reach(NamedTuple):
    """A layer's changes are a matrix with one row for each position and each mask that reaches it."""

    starts: NDArray[np.int64]  # (positions + 1,): a position's rows, filled up to a multiple of TILE
    masks: NDArray[np.int32]  # (rows,): each row's mask. A filler row has the number after the last mask's.


@dataclass(frozen=True)
class Layout:
    layers: tuple[Reach, ...]
    patches: NDArray[np.float32]  # (the first layer's rows, taps): the mask's weights at the pixels read


def count_rows(grid: Grid, windows: tuple[Window, ...]) -> list[int]:
    """Each layer's rows, without fillers, and without making them."""
    return [int(reached.sum()) ** 2 for reached in _along_one_side(grid, windows)]


@lru_cache(maxsize=1)  # the clips of a study follow one another with the same grid
def lay_out(grid: Grid, windows: tuple[Window, ...]) -> Layout:
    layers = list(map(_reach, _along_one_side(grid, windows)))
    first, masks = layers[0], grid.masks().reshape(len(grid), -1)
    real = first.masks < len(grid)
    pixels = sources(windows[0], grid.size).repeat(np.diff(first.starts), axis=0)
    patches = masks[(first.masks * real)[:, None], pixels]
    patches[~real] = 0
    return Layout(tuple(layers), patches)


def _along_one_side(grid: Grid, windows: tuple[Window, ...]) -> Iterator[NDArray[np.bool_]]:
    """For each layer, the centres that reach its positions (side, centres)."""
    reached = grid.extents().T
    for window in windows:
        reads = window.reads(len(reached))
        reached = np.asarray((reached[reads] & (reads >= 0)[..., None]).any(axis=1))
        yield reached


def _reach(reached: NDArray[np.bool_]) -> Reach:
    pairs = (reached[:, None, :, None] & reached[None, :, None, :]).reshape(len(reached) ** 2, -1)
    fillers = np.arange(TILE) < (-pairs.sum(axis=1) % TILE)[:, None]
    positions, masks = np.hstack([pairs, fillers]).nonzero()
    starts = positions.searchsorted(np.arange(len(pairs) + 1))
    return Reach(starts, masks.clip(max=pairs.shape[1]).astype(np.int32))
