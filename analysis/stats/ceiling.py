"""The default test's interval for shares, which near 0 or 1 can be far off in one direction only."""

import numpy as np

from analysis.stats.crossed import Contrast
from analysis.stats.intervals import Z

NEAR = 0.15  # from 0 or 1


def skewed_interval(
    result: Contrast, arms: list[Contrast], coefficients: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of `result`, which combines `arms`; one pair of ends a study.

    Where an arm is near 0 or 1, each half of the t interval is stretched by as much as the arms' Wilson intervals are
    longer than their t intervals on that side, combined in squares as Newcombe (1998) does. No end moves across zero,
    so the interval still agrees with the p-value. An arm that does not vary counts as `counts` answers."""
    share = np.array([arm.estimate for arm in arms]).clip(0, 1)
    margins, variance = np.array([arm.margin() for arm in arms]), share * (1 - share)
    pull = np.repeat(Z**2 / counts[:, None], share.shape[1], axis=1)
    np.divide(margins**2, variance, out=pull, where=(margins > 0) & (variance > 1e-12))
    centre, half = _wilson(share, pull)
    weights, margin = coefficients[:, None], result.margin()
    usual = np.linalg.norm(weights * margins, axis=0)
    near = ((np.minimum(share, 1 - share) < NEAR) & (weights != 0)).any(axis=0) & (usual > 0)
    ends = []
    for side in (-1, 1):
        wilson = np.linalg.norm(weights * (centre + side * np.sign(weights) * half - share), axis=0)
        stretch = np.maximum(np.divide(wilson, usual, out=np.ones_like(usual), where=near), 1)
        plain, stretched = result.estimate + side * margin, result.estimate + side * margin * stretch
        end = np.where((plain > 0) == (stretched > 0), stretched, plain)
        possible = np.clip(end, np.minimum(coefficients, 0).sum(), np.maximum(coefficients, 0).sum())
        ends.append(np.where(near & (side * (possible - result.estimate) >= 0), possible, end))
    return ends[0], ends[1]


def chance_interval(plain: Contrast, scored: Contrast, chance: float) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval of one share, for its effective number of answers. Where the test against chance allows
    for more variance than that, the end toward chance follows the test, so the two agree."""
    share, variance = plain.estimate, plain.estimate * (1 - plain.estimate)
    pull = np.divide(plain.margin() ** 2, variance, out=np.zeros_like(share), where=variance > 0)
    centre, half = _wilson(share, pull)
    wider = scored.error**2 * variance > plain.error**2 * chance * (1 - chance) * (1 + 1e-9)
    reach = wider * scored.margin()
    low, high = share - reach * (share > chance), share + reach * (share < chance)
    return np.minimum(centre - half, low).clip(0, 1), np.maximum(centre + half, high).clip(0, 1)


def _wilson(share: np.ndarray, pull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The interval's centre and half its length. `pull` is z² over the effective number of answers."""
    return (share + pull / 2) / (1 + pull), np.sqrt(share * (1 - share) * pull + pull**2 / 4) / (1 + pull)
