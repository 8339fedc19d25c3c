"""95% intervals that several tests share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import optimize, stats

from analysis.stats.result import Estimate, Unit

Z = float(stats.norm.ppf(0.975))


def wilson(share: float, count: float, z: float = Z) -> tuple[float, float]:
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    margin = z * np.sqrt(max(share * (1 - share), 0) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return max(min(centre - margin, share), 0.0), min(max(centre + margin, share), 1.0)


def mean_of(name: str, values: np.ndarray) -> Estimate:
    if len(values) < 2 or not varies(values):
        return Estimate(name, values.mean(), unit="raw")
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return Estimate(name, values.mean(), values.mean() - margin, values.mean() + margin, "raw")


def noncentrality(cdf: Callable[[float], float], guess: float, error: float, floor: float = -np.inf) -> list[float]:
    """The two noncentralities that put the observed statistic at the 97.5th and the 2.5th percentile."""
    start, stop = max(guess - 10 * error, floor), guess + 10 * error

    def solve(target: float) -> float:
        def gap(value: float) -> float:
            # Far in a tail the distribution function can give NaN, where it is 0 or 1 for our purpose.
            return float(np.nan_to_num(cdf(value), nan=float(value < guess))) - target

        return start if gap(start) <= 0 else stop if gap(stop) >= 0 else optimize.brentq(gap, start, stop, xtol=1e-9)

    if abs(guess) > 1e4:  # the series converge slowly out here, and the normal approximation is as good
        return [max(guess - Z * error, floor), guess + Z * error]
    return [solve(0.975), solve(0.025)]


def cohens_d(name: str, t: float, df: float, per_t: float) -> Estimate:
    """`per_t` turns the t statistic into d."""
    low, high = noncentrality(lambda shift: stats.nct.cdf(t, df, shift), t, np.sqrt(1 + t**2 / (2 * df)))
    return Estimate(name, t * per_t, low * per_t, high * per_t)


def exponentiated(estimate: Estimate, name: str, unit: Unit) -> Estimate:
    low, high = (None if end is None else np.exp(min(end, 700)) for end in (estimate.low, estimate.high))
    return Estimate(name, np.exp(estimate.value), low, high, unit, estimate.level)


def varies(values: np.ndarray, size: float | None = None) -> bool:
    """Whether values differ by more than rounding error, judged against `size` or their own."""
    return bool(np.ptp(values) > 1e-9 * (np.abs(values).max() if size is None else size))


def agreeing(difference: Estimate, log_odds: Estimate, difference_at: Callable[[float], float]) -> Estimate:
    """The delta method's interval of a difference can exclude zero where the test's interval does not, or the reverse.
    Such an end becomes the difference that the model gives at the same end of the log odds ratio."""
    low, high = (
        difference_at(tested) if own is not None and tested is not None and own * tested < 0 else own
        for own, tested in ((difference.low, log_odds.low), (difference.high, log_odds.high))
    )
    return replace(difference, low=low, high=high)
