"""Numbers that may stand for "don't know" or "no answer": those that are customary for it, if they lie apart."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

LARGE = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999)
SMALL = (-3, -2, -1)
# Codes of one size often come together, so each group is held against the values that are not in it.
GROUPS = ((-66, *(-code for code in LARGE), *LARGE), (-9, -8, -7, 9), SMALL)
SIGNED = re.compile(r"(?<![a-z])(diff|difference|change|gain|delta)(?![a-z])")  # in a column's name


def suspects(name: str, values: pd.Series) -> Iterator[float]:
    counts = values.value_counts()
    for group in GROUPS[:1] if SIGNED.search(name.lower()) else GROUPS:
        found = counts.index[counts.index.isin(group)]
        rest = counts.drop(found)
        # From the nearest outward, since a real 77 is among the values from which 99 must lie apart.
        for code in sorted(found, key=abs):
            if _lies_apart(code, counts[code], rest):
                counts = counts.drop(code)
                yield code
            else:
                rest.loc[code] = counts[code]


def _lies_apart(code: float, rows: int, rest: pd.Series) -> bool:
    """`rest` counts the rows of each other value."""
    if rest.empty:  # as among answers in words
        return code < -9
    others = rest.index.to_numpy(float)
    low, high = others.min(), others.max()
    gap, spread = max(low - code, code - high), high - low
    if code in SMALL:
        # A scale from -3 to 3 has whole numbers, or means of a few items, which are sixtieths but for their rounding.
        if high <= 3 and np.allclose(others * 60, np.round(others * 60), atol=0.25):
            return False
        if low == 0:  # differences pass through zero, and thin out below it
            return bool(code == -1 and high >= 10 and rows > 2 * rest.loc[0])
        return bool(low > 0 and (code == -1 or 2 * gap >= spread))
    if code == 9 and (rest.sum() < 10 or (others % 1).any() or (low < 1 and high > 1)):  # counts have long tails
        return False
    return bool((code < -9 and low >= 0) or (gap >= spread and abs(code) > 1.5 * max(-low, high)))
