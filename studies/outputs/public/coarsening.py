"""Makes answers about a person so coarse that several people share each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.phrases import listed

FEWEST = 5  # people in a band of numbers, and with the same answers about themselves
AGE_BAND = 10  # years
WITHHELD = "(withheld)"


@dataclass(frozen=True)
class Coarser:
    cells: pd.Series
    how: str  # for the codebook


def banded(cells: pd.Series, width: float | None = None) -> Coarser | None:
    """Each number becomes the mean of its band, so that a test can still use it. None if there are too few for one.
    The outer bands are open, which hides the extremes."""
    numbers = pd.to_numeric(cells[cells != ""])
    if len(numbers) < FEWEST:
        return None
    width = width or _round_number((numbers.quantile(0.75) - numbers.quantile(0.25)) / 2)
    steps = np.floor((numbers / width).round(9))
    starts, last, held, left = [], 0.0, 0, len(numbers)
    for step, count in zip(*np.unique(steps, return_counts=True), strict=True):
        if held >= FEWEST and left >= FEWEST:
            starts.append(last + 1)
            held = 0
        last, held, left = step, held + count, left - count
    bands = pd.Series(np.searchsorted(starts, steps, side="right"), numbers.index)
    means = numbers.groupby(bands).mean().round(max(0, 1 - math.floor(math.log10(width)))).map("{:.12g}".format)
    names = _band_names([start * width for start in starts])
    each = listed(f"{mean} for {name}" for mean, name in zip(means, names, strict=True))
    return Coarser(bands.map(means).reindex(cells.index, fill_value=""), f"Each is the mean of its band: {each}.")


def shared(cells: pd.Series, groups: pd.Series, blank: str) -> pd.Series:
    """Puts `blank` in place of answers, until each answer is that of `FEWEST` people of their group or more. In a
    smaller group all are `blank`."""

    def within(answers: pd.Series) -> pd.Series:
        counts = answers.value_counts()
        hidden = (answers.map(counts) < FEWEST) | (answers == blank)
        if 0 < hidden.sum() < FEWEST:  # Those few would stand out, so some who gave the commonest answer join them.
            commonest = answers == answers[~hidden].mode().get(0)
            needed = FEWEST - hidden.sum()
            hidden |= commonest & ((commonest.cumsum() <= needed) | (commonest.sum() - needed < FEWEST))
        return answers.mask(hidden, blank)

    return cells.groupby(groups).transform(within)


def _round_number(least: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, or of their tenths."""
    if least <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * step for step in (1, 2, 5, 10) if power * step >= least)


def _band_names(starts: Sequence[float]) -> list[str]:
    if not (edges := [f"{start:.12g}" for start in starts]):
        return ["everyone"]
    between = [f"{low} to under {high}" for low, high in pairwise(edges)]
    return [f"under {edges[0]}", *between, f"{edges[-1]} or more"]
