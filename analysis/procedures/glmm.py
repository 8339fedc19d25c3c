"""The logistic mixed model, with participants and items random."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.crossed import p_values
from analysis.procedures.record import Needs, Power, StatisticalTest, Wording
from analysis.stats.thresholds import MIN_MODELLED_VARIANTS

if TYPE_CHECKING:
    from analysis.inference.sample import Sample

FITTING = (
    "It is fitted by Laplace's approximation with GPBoost (Sigrist, 2022), and its effect is tested by Wald's t with "
    "containment degrees of freedom, less one."
)


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.by_person import need_yes_or_no
    from analysis.inference.mixed import logistic_finding
    from analysis.inference.sample import split

    arms = split(sample, blank.question.levels)
    need_yes_or_no(sample)
    return logistic_finding(blank, arms)


TEST = StatisticalTest(
    name="glmm",
    run=run,
    wording=Wording(
        title="logistic mixed model",
        method="The mixed model has random intercepts for participants and items, and a random slope for each factor "
        f"that varies within them, without correlations. {FITTING}",
        method_by_participant="The mixed model has random intercepts for participants, and a random slope for each "
        f"factor that varies within them, without correlations. It has no term for items. {FITTING}",
        caveat="In the mixed model, items are random from six on, and so are variants. A singular fit is reported as "
        "such, and a failed fit gives no test.",
    ),
    unit="both",
    needs=Needs(yes_or_no=True, columns=("participant",), variants=MIN_MODELLED_VARIANTS),
    power=Power(p_values=p_values, stand_in="the default test", unlimited=True),
    synonyms=("glmer", "mixed"),
    takes_covariates=True,
    uncorrelated=True,
)
