"""The default test's score form, for right-or-wrong answers.

Shares vary less toward 0 and 1. A share that lies further out by luck therefore looks surer than it is, and a t test
with its own variance finds too much on that side. The score form uses the variance that the null hypothesis implies.
"""

from dataclasses import replace

import numpy as np

from analysis.stats.ceiling import NEAR
from analysis.stats.crossed import Contrast
from analysis.stats.layout import CrossedLayout, Groups


def score_form(
    result: Contrast, layout: CrossedLayout, weights: np.ndarray, values: np.ndarray, chance: float = 0.0
) -> Contrast:
    """`result` is the contrast of the other arguments. With `chance` it is one share, and otherwise a difference."""
    if chance:
        return _at_chance(result, chance, len(values))
    cells, used = Groups(layout.cell[layout.rows.of]), weights != 0
    return _pooled(result, cells.mean(values)[used], cells.sizes[used], weights[used])


def _at_chance(result: Contrast, chance: float, answers: int) -> Contrast:
    """The variance is scaled by p(1 - p), as in Wilson's interval. Where the share lies beyond chance as seen from a
    half, the part that people and items add is scaled by the square of that, as effects in logits are."""
    own, variance = result.estimate * (1 - result.estimate), result.error**2
    ratio = np.divide(chance * (1 - chance), own, out=np.zeros_like(own), where=own > 0)
    beyond = (result.estimate - chance) * (chance - 0.5) > 0
    added = beyond * ratio * (ratio - 1) * np.maximum(variance - own / answers, 0)
    most = chance * (1 - chance) / (result.df + 1)  # if each item or person were always right or always wrong
    return replace(result, error=np.sqrt(np.clip(most, ratio * variance, ratio * variance + added)))


def _pooled(result: Contrast, shares: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> Contrast:
    """Near 0 or 1, a small cell can seem to vary much less than all the cells do together. Its variance is then
    raised toward the pooled one, by the share of that which it lacks. `shares` is (cells, studies). With cells of one
    size this changes nothing."""
    each, loads = shares * (1 - shares), weights**2 / answers
    own, pooled = loads @ each, loads.sum() * (answers @ each) / answers.sum()
    near = (np.minimum(shares, 1 - shares) < NEAR).any(axis=0)
    ratio = np.divide(pooled, own, out=np.ones_like(own), where=near & (own > 0)).clip(1)
    return replace(result, error=result.error * np.sqrt(1 + (ratio - 1) ** 2 / ratio))
