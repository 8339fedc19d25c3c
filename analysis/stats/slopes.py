"""How an outcome rises with a measure of people in each cell, tested as the default test tests means.

The slopes are fitted by least squares within items. Each answer's influence on their contrast then takes the outcome's
place in the default test, so people, items and variants count as random in the same way. With one answer a person this
is the HC2 sandwich variance, and for two groups it is Welch's.
"""

import numpy as np

from analysis.stats.crossed import NO_VARIANCE, Contrast, contrast
from analysis.stats.layout import CrossedLayout, Groups, distinct
from analysis.stats.result import Undefined


def slopes(
    layout: CrossedLayout,
    weights: np.ndarray,
    measure: np.ndarray,
    values: np.ndarray,
    covariates: np.ndarray,
    grouped: CrossedLayout | None = None,
) -> tuple[Contrast, np.ndarray]:
    """The contrast, and the slopes as (cells, studies). `weights` is (cells,) without zeros, `measure` (trials,),
    `values` (trials, studies) and `covariates` (trials, k). `grouped` has variants as the unit."""
    units, cell, cells = layout.units, layout.cell, len(weights)

    def centred(columns: np.ndarray) -> np.ndarray:
        rows = layout.rows.mean(columns)
        return rows - units.mean(rows)[units.of]

    share = 1 / (distinct(layout.item, cell)[cell] * units.sizes[units.of])
    scaled = covariates / np.where(np.ptp(covariates, axis=0) > 0, covariates.std(axis=0), 1)
    x = np.column_stack([centred(measure[:, None]) * (cell[:, None] == np.arange(cells)), centred(scaled)])
    x[np.abs(x) < NO_VARIANCE] = 0
    gram = x.T * share @ x
    rank = np.linalg.matrix_rank(gram, 1e-10, hermitian=True)
    if rank < cells + (np.linalg.matrix_rank(gram[cells:, cells:], 1e-10, hermitian=True) if covariates.size else 0):
        raise Undefined("The moderator does not vary within a condition and an item, or a covariate repeats it.")
    solver = x @ np.linalg.pinv(gram, rtol=1e-10, hermitian=True) * share[:, None]
    y = centred(values)
    coefficients = solver.T @ y
    load, in_cell = solver[:, :cells] @ weights, Groups(layout.person, cell)

    # A fitted line leans toward the people at its ends, whose residuals are too small by their leverage.
    left = 1 - in_cell.mean(1 / units.sizes[units.of, None])[in_cell.of, 0]
    kept = left - in_cell.sum((solver * x).sum(axis=1))[in_cell.of]
    if ((kept < 1e-6) & (np.abs(load) > NO_VARIANCE * np.abs(load).max())).any():
        raise Undefined("In a condition, the moderator's slope rests on one participant, and a test needs two.")
    kept = np.maximum(kept, 1e-6)
    influence = (y - x @ coefficients) * (load / (weights[cell] * share) * np.sqrt(left / kept))[:, None]
    result = contrast(grouped or layout, weights, influence[layout.rows.of])

    df = _df(layout, in_cell, x, share, in_cell.sum(load) ** 2, kept[in_cell.first])
    error = np.where(result.error > NO_VARIANCE * np.abs(values).max(axis=0), result.error, 0)
    return Contrast(weights @ coefficients[:cells], error, np.minimum(result.df, df)), coefficients[:cells]


def _df(
    layout: CrossedLayout, in_cell: Groups, x: np.ndarray, share: np.ndarray, loads: np.ndarray, kept: np.ndarray
) -> float:
    """Bell and McCaffrey's degrees of freedom: where a few people decide a slope, its variance is only as sure as
    those few make it. `loads` and `kept` have an entry for each person in each cell."""
    strata = layout.stratum[in_cell.first]
    design = np.column_stack([in_cell.mean(x), strata[:, None] == np.arange(strata.max() + 1)])
    vectors, sizes, _ = np.linalg.svd(design * np.sqrt(in_cell.sum(share))[:, None], full_matrices=False)
    vectors, raised = vectors[:, sizes > NO_VARIANCE], loads / kept
    between = np.square(vectors.T * raised @ vectors).sum() - np.square(raised * (vectors**2).sum(axis=1)).sum()
    cells_each = len(in_cell) / (layout.person.max() + 1)
    return max(loads.sum() ** 2 / (np.square(loads).sum() + between) / cells_each, 1)
