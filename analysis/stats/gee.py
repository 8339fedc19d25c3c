"""Logistic regression by generalised estimating equations, with each participant's trials as one cluster."""

import warnings

import numpy as np
from scipy import special, stats

from analysis.stats.crossed import contrast
from analysis.stats.intervals import agreeing, exponentiated
from analysis.stats.layout import lay_out
from analysis.stats.p_values import tail
from analysis.stats.result import Estimate, Test, Undefined

MAX_CLUSTER = 5000


def logistic_gee(
    values: np.ndarray, in_a: np.ndarray, person: np.ndarray, covariates: np.ndarray, alternative: str = "two-sided"
) -> tuple[Test, list[Estimate]]:
    """One entry a trial; `covariates` is (trials, k). The working correlation is exchangeable. Beside the test stand
    the model's shares in the two conditions."""
    from statsmodels.genmod import cov_struct, families, generalized_estimating_equations  # slow to import

    if any(np.ptp(values[side]) == 0 for side in (in_a, ~in_a)):
        raise Undefined("All answers in one condition are the same, so the odds ratio has no finite estimate.")
    sizes = np.unique(person, return_counts=True)[1]
    if sizes.max() > MAX_CLUSTER:
        raise Undefined(f"GEE takes up to {MAX_CLUSTER:,} trials a participant. The default test has no such limit.")
    covariates = covariates[:, np.ptp(covariates, axis=0) > 0]
    design = np.column_stack([np.ones(len(values)), in_a, (covariates - covariates.mean(0)) / covariates.std(0)])
    failed = Undefined("The GEE model did not converge on these data. The default test needs no fitting.")
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise Undefined("A covariate repeats the condition or another covariate, so their effects cannot be separated.")
    structure = cov_struct.Exchangeable() if sizes.max() > 1 else cov_struct.Independence()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # `converged` and the standard error say the same
        try:
            model = generalized_estimating_equations.GEE(values, design, person, None, families.Binomial(), structure)
            fit = model.fit(maxiter=100)
        except (ValueError, ZeroDivisionError) as error:
            raise failed from error
        if fit is None or not fit.converged or not 1e-6 < fit.bse[1] < 50 or abs(fit.params[1]) > 20:
            raise failed
        if np.allclose(fit.fittedvalues, values, atol=1e-3):  # the covariates separate yes from no, so no slope is best
            raise failed
    # The sandwich variance is too small with few people, and is itself uncertain.
    layout = lay_out(person.astype(int), None, in_a.astype(int))
    df = contrast(layout, np.array([-1.0, 1.0]), values[:, None], covariates if covariates.size else None).df[0]
    covariance, critical = fit.cov_params() * (df + design.shape[1]) / df, stats.t.ppf(0.975, df)
    slope, error_of_slope = fit.params[1], np.sqrt(covariance[1, 1])
    log_odds = Estimate("", slope, slope - critical * error_of_slope, slope + critical * error_of_slope)
    *shares, difference = _shares(design, fit.params, covariance, critical)
    midway = design @ fit.params + (0.5 - in_a) * slope

    def difference_at(slope: float) -> float:
        return float(np.mean(special.expit(midway + slope / 2) - special.expit(midway - slope / 2)))

    effects = (exponentiated(log_odds, "odds ratio", "ratio"), agreeing(difference, log_odds, difference_at))
    t = slope / error_of_slope
    return Test(effects, "t", t, (df,), tail(t, df, alternative)), shares


def _shares(design: np.ndarray, params: np.ndarray, covariance: np.ndarray, critical: float) -> list[Estimate]:
    """The model's shares with everyone put in each condition in turn, and their difference, by the delta method."""
    found, gradients = [], []
    for in_a in (1, 0):
        design = np.column_stack([design[:, 0], np.full(len(design), in_a), design[:, 2:]])
        shares = special.expit(design @ params)
        gradients.append(gradient := (shares * (1 - shares)) @ design / len(design))
        share = shares.mean()
        margin = critical * np.sqrt(max(gradient @ covariance @ gradient, 0)) / (share * (1 - share))
        low, high = special.expit(special.logit(share) + np.array([-margin, margin]))
        found.append(Estimate("", share, low, high, "share"))
    difference, gradient = found[0].value - found[1].value, gradients[0] - gradients[1]
    margin = critical * np.sqrt(gradient @ covariance @ gradient)
    return [*found, Estimate("difference", difference, difference - margin, difference + margin, "raw")]
