"""The coefficients of a linear mixed model, in NumPy alone, so that every machine gives the same warnings."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from analysis.stats.mixed import RandomEffect

ROUNDS = 20
LEAST = 1e-6  # of a variance, where the values have a variance of 1


def linear_coefficients(values: np.ndarray, fixed: np.ndarray, random: Sequence[RandomEffect]) -> np.ndarray:
    """Solves Henderson's equations and Schall's (1991) for the variances in turn. The share of an effect that its own
    answers decide is reckoned as if the other effects were known, which is close enough for a coefficient's sign."""
    rows = np.arange(len(values))
    parts = [
        sparse.csc_array((np.ones(len(rows)) if one.slope is None else one.slope, (rows, one.group))) for one in random
    ]
    design = sparse.hstack([sparse.csc_array(fixed), *parts], format="csc")
    normal, target = design.T @ design, design.T @ values
    owner = np.repeat(np.arange(len(random) + 1), [fixed.shape[1], *(part.shape[1] for part in parts)])
    penalties = np.r_[0, np.ones(len(random))]
    for _ in range(ROUNDS):
        effects = spsolve((normal + sparse.diags_array(penalties[owner])).tocsc(), target)
        freedom = np.bincount(owner, normal.diagonal() / (normal.diagonal() + penalties[owner]))
        noise = np.square(values - design @ effects).sum() / max(len(values) - freedom.sum(), 1)
        variances = np.bincount(owner, effects**2) / freedom
        penalties[1:] = max(noise, LEAST) / np.maximum(variances[1:], LEAST)
    return effects[: fixed.shape[1]]
