"""The compiled loops behind `preprocessing`. They check no bounds."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from agents.compiling import compiled

Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]
BITS = 22  # of Pillow's fixed-point weights


@compiled
def distinct_rows(rows: Bytes) -> tuple[Indices, Indices]:
    """Most rows of a screen repeat the one above. Gives the others, and for each row which of those it equals."""
    firsts, repeats, count = np.zeros(len(rows), np.intp), np.zeros(len(rows), np.intp), 1
    for row in range(1, len(rows)):
        differing, this, above = False, rows[row], rows[row - 1]
        for column in range(len(this)):
            differing |= this[column] != above[column]
        if differing:
            firsts[count], count = row, count + 1
        repeats[row] = count - 1
    return firsts[:count], repeats


@cache
def taps(source: int, target: int) -> tuple[Indices, NDArray[np.int32]]:
    """(target, taps) twice: the rows that each row of the result is made of, and their weights in Pillow's BILINEAR."""
    scale = source / target
    distances = np.abs(np.arange(source) + 0.5 - (np.arange(target)[:, None] + 0.5) * scale) / max(scale, 1)
    weights = (1 - distances).clip(min=0)
    weights = (weights / weights.sum(axis=1, keepdims=True) * (1 << BITS) + 0.5).astype(np.int32)
    read = (-weights).argsort(axis=1)[:, : np.count_nonzero(weights, axis=1).max()].copy()
    return read, np.take_along_axis(weights, read, axis=1)


@compiled
def resampled(rows: Bytes, read: Indices, weights: NDArray[np.int32]) -> Bytes:
    """Pillow's bytes, in a fifth of its time. The public A3C agents were trained on them."""
    out, sums = np.empty((len(read), rows.shape[1]), np.uint8), np.empty(rows.shape[1], np.int32)
    for row in range(len(read)):
        sums.fill(1 << BITS - 1)
        for tap in range(read.shape[1]):
            source, weight = rows[read[row, tap]], weights[row, tap]
            for column in range(len(sums)):
                sums[column] += np.int32(source[column]) * weight
        for column in range(len(sums)):
            out[row, column] = sums[column] >> BITS
    return out
