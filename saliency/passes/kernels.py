"""The compiled loops that carry the changes of all masks through one layer, position by position."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from agents.compiling import compiled
from agents.incremental.encoder import MOVED, product
from agents.incremental.lanes import LANES, Matrix, broadcast, load, store
from saliency.passes.activations import activate_changes

LIVE = 2  # a flag: blurring changes something that the position sees. Its rows mean nothing otherwise.


class LayerWork(NamedTuple):
    """What the loops need of a layer's `Pass`, then its `Reach`, then the results that it keeps from call to call."""

    activation: int
    weights: NDArray[np.float32]
    sources: NDArray[np.int32]
    flags: NDArray[np.uint8]
    z: Matrix
    starts: NDArray[np.int64]
    masks: NDArray[np.int32]
    rows: Matrix  # (rows, channels out): the change in the layer's values under each mask that reaches the position


@compiled
def first_layer(change: Matrix, patches: Matrix, work: LayerWork, sums: Matrix) -> None:
    """The input changes by mask * change, with the same `change` (pixels + 1, channels) for all masks. So the change
    is folded into the weights, and what is left is a product with the masks' `patches` (rows, taps)."""
    folded = np.empty((work.sources.shape[1], LANES), np.float32)
    for position in range(len(work.sources)):
        if work.flags[position] != LIVE | MOVED:
            continue
        for block in range(len(work.weights)):
            for tap in range(len(folded)):
                pixel = work.sources[position, tap] % len(change)  # padding reads the last, which is zero
                store(folded, tap, 0, product(change, pixel, work.weights[block, tap]))
            _accumulate(patches, work.starts[position], work.starts[position + 1], work.masks, folded, sums)
            _finish(work, position, block, sums)


@compiled
def next_layer(before: LayerWork, work: LayerWork, sums: Matrix) -> None:
    """`sums` (masks + 1, LANES) is zero before and after."""
    for position in range(len(work.sources)):
        if work.flags[position] != LIVE | MOVED:
            continue
        for block in range(len(work.weights)):
            for tap in range(work.sources.shape[1]):
                source = work.sources[position, tap]
                if before.flags[source] & LIVE:
                    first, last = before.starts[source], before.starts[source + 1]
                    _accumulate(before.rows, first, last, before.masks, work.weights[block, tap], sums)
            _finish(work, position, block, sums)


@register_jitable(forceinline=True)
def _finish(work: LayerWork, position: int, block: int, sums: Matrix) -> None:
    z, first, last = load(work.z, position, block * LANES), work.starts[position], work.starts[position + 1]
    activate_changes(work.activation, z, sums, work.masks, first, last, work.rows, block * LANES)


@register_jitable
def _accumulate(rows: Matrix, first: int, last: int, masks: NDArray[np.int32], weights: Matrix, sums: Matrix) -> None:
    """sums[masks[first:last]] += rows[first:last] @ weights, for `reach.TILE` rows at a time."""
    for row in range(first, last, 6):
        a, b, c = load(sums, masks[row], 0), load(sums, masks[row + 1], 0), load(sums, masks[row + 2], 0)
        d, e, f = load(sums, masks[row + 3], 0), load(sums, masks[row + 4], 0), load(sums, masks[row + 5], 0)
        for inner in range(len(weights)):
            weight = load(weights, inner, 0)
            a = a + weight * broadcast(rows, row, inner)
            b = b + weight * broadcast(rows, row + 1, inner)
            c = c + weight * broadcast(rows, row + 2, inner)
            d = d + weight * broadcast(rows, row + 3, inner)
            e = e + weight * broadcast(rows, row + 4, inner)
            f = f + weight * broadcast(rows, row + 5, inner)
        store(sums, masks[row], 0, a)
        store(sums, masks[row + 1], 0, b)
        store(sums, masks[row + 2], 0, c)
        store(sums, masks[row + 3], 0, d)
        store(sums, masks[row + 4], 0, e)
        store(sums, masks[row + 5], 0, f)
