"""The default test: a difference of means, with participants and items as crossed random factors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.record import Power, StatisticalTest, Wording

if TYPE_CHECKING:
    import numpy as np

    from analysis.inference.sample import Sample
    from analysis.stats.simulated_studies import SimulatedStudies


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.crossed import tested
    from analysis.inference.sample import split

    return tested(blank, split(sample, blank.question.levels), (1, -1))


def p_values(studies: SimulatedStudies) -> np.ndarray:
    return studies.under_null().p(studies.null, studies.alternative)


WORDING = Wording(
    title="t test with participants and items as crossed random factors",
    short="crossed",
    title_by_participant="t test with the participant as the unit",
    method="With both participants and items random, a result generalises beyond the clips shown (Clark, 1973). The "
    "variance of an effect is its by-participant variance plus its by-item variance less the residual variance that "
    "both contain, as in the quasi-F ratio, with Satterthwaite's degrees of freedom.",
    method_by_participant="",
    caveat="With fewer than six items, or one value a person, the participant is the unit.",
)
POWER = Power(p_values=p_values, unlimited=True)
T_TEST_STANDS_IN = Power(p_values=p_values, stand_in="a t-test on participants' means")

TEST = StatisticalTest(
    name="crossed", run=run, wording=WORDING, unit="both", power=POWER, synonyms=("default",), takes_covariates=True
)
