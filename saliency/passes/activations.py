"""How much an activation changes when its input moves from z to z + d.

Subtracting two activations would lose a small change in the rounding of a large value. These forms keep its digits.
"""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from agents.compiling import compiled
from agents.incremental.activations import ELU, LINEAR, exp, expm1
from agents.incremental.lanes import LANES, Lanes, Matrix, load, store

ELU_FLOOR = -30.0  # below this an ELU is -1 to 13 digits


@register_jitable
def activate_changes(
    kind: int, z: Lanes, sums: Matrix, masks: NDArray[np.int32], first: int, last: int, out: Matrix, column: int
) -> None:
    """Moves the sums of masks[first:last] through the activation into those rows of `out`, and clears them."""
    above, below = max(z, 0.0), min(z, 0.0)
    floored = max(below, ELU_FLOOR)
    slope = exp(floored)
    for row in range(first, last):
        change = load(sums, masks[row], 0)
        store(sums, masks[row], 0, 0.0)
        if kind != LINEAR:
            under_zero = min(change + above, 0.0 - below)  # the part of the move that lies below zero
            change = change - under_zero
            if kind == ELU:
                change = change + slope * expm1(under_zero + (below - floored))
        store(out, row, column, change)


@compiled
def _sigmoid_change(z: Matrix, d: Matrix, offset: int, out: Matrix) -> None:
    for row in range(out.shape[0]):
        for column in range(0, out.shape[1], LANES):
            start, move = load(z, 0, column), load(d, row, offset + column)
            low, high = start + min(move, 0.0), start + max(move, 0.0)
            # sigmoid(high) - sigmoid(low) = sigmoid(high) * sigmoid(-low) * (1 - exp(low - high)). The two terms
            # cannot both be large, since low <= high.
            divisor = (1.0 + exp(min(0.0 - high, 80.0))) * (1.0 + exp(min(low, 80.0)))
            store(out, row, column, (expm1(min(move, 0.0)) - expm1(min(0.0 - move, 0.0))) / divisor)


def sigmoid_change(z: NDArray[np.floating], d: Matrix, part: int = 0) -> Matrix:
    """sigmoid(z + d) - sigmoid(z) for z (units,) and d (masks, units), or for that part of a wider d."""
    out = np.empty((len(d), len(z)), np.float32)
    _sigmoid_change(z.astype(np.float32)[None], d, part * len(z), out)
    return out


def tanh_change(z: NDArray[np.floating], d: Matrix) -> Matrix:
    return 2 * sigmoid_change(2 * z, 2 * d)
