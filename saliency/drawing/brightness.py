"""Makes the motion sham as bright as the real map that it stands in for.

How bright a glow looks depends on the colour scale and on what lies under it, so the scores cannot tell. Both maps
are drawn, and their pixels compared.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from agents.environments.frames import Screen
from saliency.displays.kinds import REAL, Arrays
from saliency.scale import Scale

GAINS = (0, 0.25, 1, 2, 4, 8, 24)  # those that are tried. Between them the brightness is nearly linear.


def matching_gain(
    steps: Iterable[tuple[Screen, Arrays]], name: str, scale: Scale, draw: Callable[[Screen, Arrays], Screen]
) -> float:
    """The gain with which the sham changes the pixels of these steps as much as the real map does. One gain serves
    all steps: the sham must not tell when the real map flares."""
    inks = np.zeros(1 + len(GAINS))
    for screen, row in steps:
        for index, values in enumerate([row[REAL + name], *(gained(row[name], each, scale, name) for each in GAINS)]):
            drawn = draw(screen, row | {name: values})
            inks[index] += np.abs(drawn.astype(np.int16) - screen).sum()
    return float(np.interp(inks[0], inks[1:], GAINS))


def gained(glow: NDArray[np.float64], gain: float, scale: Scale, name: str) -> NDArray[np.float64]:
    """A glow from 0 to 1 as scores on the real map's scale. A gain below 1 dims it. One above 1 widens it and keeps
    it soft, where multiplying would make a flat patch that no real map has."""
    return scale.tops[name] * min(gain, 1) ** (1 / scale.power) * glow ** (1 / max(gain, 1))
