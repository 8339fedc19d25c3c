"""The statistical tests, one file each. The web process reads them to check a plan, so each imports pandas, SciPy and
statsmodels only inside the functions that compute."""

from analysis.procedures import (
    anova,
    binomial,
    calibration,
    chance,
    chi_square,
    correlation,
    crossed,
    curve,
    equivalence,
    fisher,
    friedman,
    gee,
    glmm,
    halves,
    interaction,
    kruskal_wallis,
    mann_whitney,
    mcnemar,
    moderator,
    response_times,
    roc,
    signal_detection,
    t_test,
    wilcoxon,
)
from analysis.procedures.registry import OF_KEYS, RELIABILITY, TESTS, find_test, not_installed, register_test

__all__ = [
    "CURVE",
    "DEFAULT_ALONE",
    "DEFAULT_COMPARISON",
    "MODERATOR",
    "RELIABILITY",
    "TESTS",
    "find_test",
    "not_installed",
]

# Help and the reference list them in this order.
for _module in (
    *(crossed, t_test, mann_whitney, wilcoxon, mcnemar, chi_square, fisher, gee, glmm, equivalence),
    *(chance, binomial, halves, interaction, anova, kruskal_wallis, friedman),
    *(roc, signal_detection, calibration, response_times),
):
    register_test(_module.TEST)
register_test(correlation.PEARSON)
register_test(correlation.SPEARMAN)
CURVE, MODERATOR = curve.TEST.name, moderator.TEST.name
OF_KEYS.update({CURVE: curve.TEST, MODERATOR: moderator.TEST})

DEFAULT_COMPARISON = crossed.TEST.name
DEFAULT_ALONE = chance.TEST.name  # for a study with one condition
