"""The default test: a contrast of cell means, with participants and items as crossed random factors.

A cell's mean is the mean of its items' means. The contrast's variance is

    by participants (items fixed) + by items (participants fixed) - the residual that both contain,

with Satterthwaite's degrees of freedom. With complete data these are the mean squares of the quasi-F ratio (Clark
1973), and the result is lmerTest's for a model with random slopes. Each is written as a sum over clusters, so missing
trials and unequal variances need no special case, and there is nothing that could fail to converge.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.stats.layout import CrossedLayout, Groups, distinct, linked
from analysis.stats.levels import is_uneven_within, own_levels
from analysis.stats.p_values import tail

NO_VARIANCE = 1e-9  # a standard error below this share of the outcome's size is rounding error
FEW_DF = 5  # below this, Welch's approximation finds too much
MAX_PROBES = 1_000_000  # rows times probes


@dataclass(frozen=True)
class Contrast:
    """Each array has one entry a study. `error` is 0 where the data leave no variance to test against."""

    estimate: np.ndarray
    error: np.ndarray
    df: np.ndarray

    def p(self, null: float = 0.0, alternative: str = "two-sided") -> np.ndarray:
        """1 where there is no test, so that a simulation counts it as no finding."""
        t = np.divide(self.estimate - null, self.error, out=np.zeros_like(self.error), where=self.error > 0)
        return np.where(self.error > 0, tail(t, self.df, alternative), 1.0)

    def margin(self, level: float = 0.95) -> np.ndarray:
        return stats.t.ppf((1 + level) / 2, self.df) * self.error


def contrast(
    layout: CrossedLayout, weights: np.ndarray, values: np.ndarray, covariates: np.ndarray | None = None
) -> Contrast:
    """`weights` is (cells,), `values` (trials, studies) and `covariates` (trials, k), or (trials, 1, studies) for
    one that differs from study to study. Each cell needs two people."""
    units = layout.units
    weight = weights[layout.cell] / (distinct(layout.item, layout.cell)[layout.cell] * units.sizes[units.of])
    y = layout.rows.mean(values)
    size = np.abs(y).max(axis=0)
    y = y / (scale := np.where(size > 0, size, 1))  # fourth powers of very large or small outcomes must not overflow
    slope_variance, slopes = np.zeros(1), 0
    if covariates is not None:
        adjust, x = (_adjust, covariates) if covariates.ndim == 2 else (_adjust_each, covariates[:, 0])
        y, slope_variance, slopes = adjust(y, layout.rows.mean(x), weight, units, Groups(layout.person))
    uneven = layout.random_items and is_uneven_within(layout, weights)
    by_people, df_people, *of_items = _parts(layout, weight, y, uneven)
    if slopes:
        left = np.maximum(df_people - slopes, 1)
        by_people, df_people = (by_people + slope_variance) * df_people / left, left

    variance, df = by_people, df_people
    if layout.random_items:
        by_items, df_items, residual = of_items
        if uneven:
            left = _left_of_items(layout, weight)
            by_items, residual = by_items / left, residual / left
            # As far as the variance is the items' own, it rests on that much less of them.
            own = np.maximum(by_items - residual, 0)
            df_items = np.maximum(df_items * left ** (own / np.maximum(own + by_people, NO_VARIANCE**2)), 1)
        # A difference of noisy terms can fall to zero, and its degrees of freedom with it. Without these two floors
        # small studies reject a true null well under 3% of the time (benchmarks/calibration.py).
        variance = np.maximum(by_people + by_items - residual, np.minimum(by_people, by_items))
        spread = by_people**2 / df_people + by_items**2 / df_items + residual**2 / (df_people * df_items)
        df = np.maximum(_satterthwaite(variance, spread), np.minimum(df_people, df_items))
    error = np.sqrt(variance)
    return Contrast(weight @ y * scale, np.where(error > NO_VARIANCE, error * scale, 0), df)


def _parts(layout: CrossedLayout, weight: np.ndarray, y: np.ndarray, uneven: bool) -> tuple[np.ndarray, ...]:
    """The variance by people and its degrees of freedom. With random items also theirs, and the residual."""
    units, people = layout.units, Groups(layout.person)
    uncancelled = np.zeros(1)
    if uneven:
        levels = own_levels(layout, y)
        y, uncancelled = y - levels[people.of], levels * people.sum(weight)[:, None]
    means, seen_by = units.mean(y), units.sizes[units.of]
    # Deviations from an item's own mean are too small, the more so where few people share the same items.
    overlap = (seen_by - 1) / (distinct(layout.person, layout.stratum)[layout.stratum] - 1)
    kept = (1 - 1 / seen_by) * (1 - (1 - overlap) / seen_by)
    z = (y - means[units.of]) * (weight / np.sqrt(np.where(kept > 0, kept, 1)))[:, None]
    of_people = _clustered((people.sum(z) + uncancelled) ** 2, people, weight, layout)
    return (*of_people, *_item_parts(layout, weight, means, z)) if layout.random_items else of_people


def _left_of_items(layout: CrossedLayout, weight: np.ndarray) -> float:
    """People's levels take with them some of how their items differ between cells. This is the share that is left,
    found by giving each item in a cell an effect of 1 in turn. In a large study some of them stand for all."""
    probed = np.arange(0, len(layout.units), -(-len(weight) * len(layout.units) // MAX_PROBES))
    effects = (layout.units.of[:, None] == probed).astype(float)
    by_people, _, by_items, _, residual = _parts(layout, weight, effects, uneven=True)
    true = np.square(weight @ effects).sum()
    return float(np.clip((by_people + by_items - residual).sum() / true, 0.1, 1)) if true else 1.0


def _item_parts(layout: CrossedLayout, weight: np.ndarray, means: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, ...]:
    units, items = layout.units, Groups(layout.item)
    strata = Groups(layout.stratum[units.first])
    count = strata.sizes[layout.stratum]  # items in the row's stratum
    unbias = np.sqrt(count / (count - 1))
    deviations = (means - strata.mean(means)[strata.of]) * units.sum(weight * unbias)[:, None]
    by_items, df = _clustered(Groups(layout.item[units.first]).sum(deviations) ** 2, items, weight, layout)
    pairs = Groups(layout.person, layout.item).sum(z * unbias[:, None])
    item_sets = Groups(layout.person, linked(layout.stratum, layout.item)).sum(z / np.sqrt(count - 1)[:, None])
    return by_items, df, np.maximum((pairs**2).sum(axis=0) - (item_sets**2).sum(axis=0), 0)


def _clustered(
    squares: np.ndarray, clusters: Groups, weight: np.ndarray, layout: CrossedLayout
) -> tuple[np.ndarray, ...]:
    """The sum of (clusters, studies) squares, and its degrees of freedom. Clusters that share no cell may differ in
    variance (Welch), unequal weights count as fewer clusters (Kish), and each list costs one."""
    families = Groups(linked(layout.cell, clusters.of)[clusters.first])
    lists = distinct(linked(layout.stratum, clusters.of)[clusters.first], families.of)
    share = clusters.sum(np.abs(weight)) ** 2
    effective = _satterthwaite(families.sum(share), families.sum(share**2))
    df = np.maximum(effective - lists, 1)
    parts = families.sum(squares)
    total = parts.sum(axis=0)
    if df.min() < FEW_DF - 1e-9:
        # The variance of a few clusters is often far too small, and would then lose its say in the degrees of
        # freedom just when it matters. So each family has its say by the upper 80% limit of its variance.
        parts = parts * (df / stats.chi2.ppf(0.2, df))[:, None]
    return total, _satterthwaite(parts.sum(axis=0), (parts**2 / df[:, None]).sum(axis=0), fallback=df.sum())


def _satterthwaite(variance: np.ndarray, spread: np.ndarray, fallback: float = 1.0) -> np.ndarray:
    return np.maximum(np.divide(variance**2, spread, out=np.full_like(variance, fallback), where=spread > 0), 1)


def _adjust(
    y: np.ndarray, x: np.ndarray, weight: np.ndarray, units: Groups, people: Groups
) -> tuple[np.ndarray, np.ndarray, int]:
    """Analysis of covariance: y at the covariates' mean, the variance that the slopes add, and their number."""
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    x_within = x - units.mean(x)[units.of]
    x_within[np.abs(x_within) < NO_VARIANCE] = 0
    solver = np.linalg.pinv(x_within, rtol=1e-8)
    y = y - x @ (solver @ y)
    leverage = (weight @ x) @ solver
    added = (people.sum(leverage[:, None] * (y - units.mean(y)[units.of])) ** 2).sum(axis=0)
    slopes = round(float(np.sum(solver.T * x_within)))
    # A covariate that is constant within people cancels from a contrast within people, and costs nothing.
    cancels = np.allclose(people.sum(weight[:, None] * x), 0) or np.allclose(people.sum(weight), 0)
    return y, added, 0 if cancels else slopes


def _adjust_each(
    y: np.ndarray, x: np.ndarray, weight: np.ndarray, units: Groups, people: Groups
) -> tuple[np.ndarray, np.ndarray, int]:
    """The same for one covariate that has a column for each study, as a simulated baseline has."""
    x = x - x.mean(axis=0)
    x_within = x - units.mean(x)[units.of]
    squares = (x_within**2).sum(axis=0)
    solver = x_within / np.where(squares > NO_VARIANCE, squares, np.inf)
    y = y - x * (solver * y).sum(axis=0)
    added = (people.sum((weight @ x) * solver * (y - units.mean(y)[units.of])) ** 2).sum(axis=0)
    return y, added, int((squares > NO_VARIANCE).any() and not np.allclose(people.sum(weight), 0))
