"""Frames that were saved as an agent gets them: several to a step, the newest last."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

COLOURS = (1, 3)  # the numbers in a pixel of grey, and of colour


def newest(row: NDArray[Any], stack: int) -> NDArray[Any] | None:
    """The last of one step's frames, with its colours last. None unless just one axis can hold so many frames."""
    if row.ndim == 4 and len(row) == stack:  # an axis of their own
        return np.asarray(row[-1])
    for colours in COLOURS if row.ndim == 3 else ():
        if axes := [axis for axis in (0, 2) if row.shape[axis] == colours * stack]:
            return np.moveaxis(np.split(row, stack, axes[0])[-1], axes[0], 2) if len(axes) == 1 else None
    return None


def may_be_stacked(rows: Iterable[NDArray[Any]]) -> bool:
    """Of a game's first steps, each (rows, columns, 3 or 4). A picture's fourth channel is opaque, as a rule, and its
    colours do not move on by one channel at each step."""
    for before, row in pairwise(rows):
        if row.shape[2] == 4:
            return bool((row[..., 3] != (1 if row.dtype.kind in "fb" else 255)).any())
        if not np.array_equal(row, before):
            return np.array_equal(row[..., :-1], before[..., 1:])
    return False
