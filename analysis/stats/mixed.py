"""Logistic mixed models by GPBoost (Sigrist 2022). It maximises Laplace's approximation, as lme4's glmer does.

GPBoost's random effects are independent of each other, which is lme4's `(1 + x || item)`.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.stats.result import Undefined

AT_ZERO = 0.01  # a standard deviation below this, in logits, makes the fit singular
STEP = 0.02  # for second derivatives, in logits
FLAT = 1e-3  # a likelihood that bends less than this leaves a standard error of over 30 logits
FAILED = "The mixed model did not converge on these data. The default test needs no fitting."
MENDING = (
    "It needs the OpenMP library: `apt-get install libgomp1` on Debian, or `brew install libomp` on a Mac. For Linux "
    "on ARM it has to be compiled, with `pip install gpboost`."
)

_LOG = logging.getLogger("gpboost")
_LOG.propagate = False  # it reports on every fit, and what matters of that is checked here
_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class RandomEffect:
    name: str
    group: np.ndarray  # (trials,): whole numbers
    slope: np.ndarray | None = None  # (trials,); None for an intercept


@dataclass(frozen=True)
class MixedFit:
    coefficients: np.ndarray
    deviations: np.ndarray  # one standard deviation for each random effect
    misfit: Callable[[np.ndarray], float]  # minus the log likelihood, of coefficients and deviations in one array

    def covariance(self) -> np.ndarray:
        """Of the coefficients. As in glmer, it allows for the variances being estimated too. GPBoost's own
        standard errors take them as known, and can be over 5% smaller."""
        count, best = len(self.coefficients), np.r_[self.coefficients, self.deviations]
        steps = STEP * np.eye(len(best))[np.r_[np.ones(count, bool), self.deviations >= AT_ZERO]]
        lowest = self.misfit(best)

        def bend(step: np.ndarray) -> float:
            return (self.misfit(best + step) + self.misfit(best - step) - 2 * lowest) / STEP**2

        hessian = np.diag([bend(step) for step in steps])
        for i, j in combinations(range(len(steps)), 2):
            hessian[i, j] = hessian[j, i] = (bend(steps[i] + steps[j]) - hessian[i, i] - hessian[j, j]) / 2
        # Where a predictor separates the answers, the search stops on a plateau and calls that converged.
        if not np.isfinite(hessian).all() or np.linalg.eigvalsh(hessian)[0] < FLAT:
            raise Undefined(FAILED)
        return np.linalg.inv(hessian)[:count, :count]


def fit_mixed(values: np.ndarray, fixed: np.ndarray, random: Sequence[RandomEffect]) -> MixedFit:
    """`fixed` is (trials, k), with columns of about unit size. `random` has its intercepts first."""
    try:
        import gpboost  # slow to import
    except (ImportError, OSError) as error:
        raise Undefined(f"The mixed model needs GPBoost, which cannot be loaded on this machine. {MENDING}") from error
    gpboost.register_logger(_LOG)
    slopes = [effect for effect in random if effect.slope is not None]
    intercepts = len(random) - len(slopes)
    groups = list({id(effect.group): effect.group for effect in random}.values())
    places = {id(group): place for place, group in enumerate(groups, 1)}
    model = gpboost.GPModel(
        likelihood="bernoulli_logit",
        group_data=np.column_stack(groups),
        group_rand_coef_data=np.column_stack([effect.slope for effect in slopes]) if slopes else None,  # type: ignore[misc]
        ind_effect_group_rand_coef=[places[id(effect.group)] for effect in slopes] or None,
        drop_intercept_group_rand_effect=[place > intercepts for place in places.values()] if slopes else None,
        matrix_inversion_method="cholesky",  # the default is a stochastic approximation
        num_parallel_threads=1,
    )
    try:
        # The default tolerance stops up to 2% short of glmer's standard error. Restarts check a stalled search.
        model.fit(values, fixed, params={"delta_rel_conv": 1e-10, "max_num_restarts_lbfgs": 3})
    except gpboost.basic.GPBoostError as error:
        raise Undefined(FAILED) from error
    if model._get_convergence_status():  # only its printed summary tells this otherwise
        raise Undefined(FAILED)

    def misfit(parameters: np.ndarray) -> float:
        coefficients, deviations = np.split(parameters, [fixed.shape[1]])
        return model.neg_log_likelihood(np.maximum(deviations**2, 1e-12), values, fixed @ coefficients)

    deviations = np.sqrt(model.get_cov_pars(format_pandas=False))[-len(random) :]
    return MixedFit(model.get_coef(format_pandas=False), deviations, misfit)
