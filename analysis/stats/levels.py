"""People's own levels, which cancel from a contrast within people.

They cancel from its variance too, but only where the people who share an item share all their items. A sample that
does not divide its set breaks that, and so do missing trials. The levels are then fitted and taken out first.
"""

import numpy as np

from analysis.stats.layout import CrossedLayout, Groups, distinct, linked

SWEEPS = 8  # what remains after these is nearly the same for people who share an item


def is_uneven_within(layout: CrossedLayout, weights: np.ndarray) -> bool:
    """Whether the contrast is within people, and some lack an item of their stratum. `weights` is (cells,)."""
    if distinct(layout.person, layout.stratum) @ distinct(layout.item, layout.stratum) == len(layout.cell):
        return False
    group = linked(layout.cell, layout.person)[Groups(layout.cell).first]
    return bool(np.allclose(np.bincount(group, weights), 0))


def own_levels(layout: CrossedLayout, y: np.ndarray) -> np.ndarray:
    """From (rows, studies) to (people, studies): the people's effects in an additive fit with items and cells."""
    people, items, cells = Groups(layout.person), Groups(layout.item), Groups(layout.cell)
    levels, left = np.zeros((len(people), y.shape[1])), y - items.mean(y)[items.of]
    for _ in range(SWEEPS):
        left -= cells.mean(left)[cells.of]
        left -= items.mean(left)[items.of]
        levels += (step := people.mean(left))
        left -= step[people.of]
    return levels
