"""Two one-sided tests of equivalence (Schuirmann 1987), on the default test's estimate."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.crossed import WORDING
from analysis.procedures.record import Needs, Power, StatisticalTest, Wording
from analysis.stats.result import Test, Undefined

if TYPE_CHECKING:
    import numpy as np

    from analysis.inference.sample import Sample
    from analysis.stats.simulated_studies import SimulatedStudies


def run(blank: Finding, sample: Sample) -> Finding:
    """Two one-sided tests: is the difference inside the smallest effect of interest, on both sides?"""
    import numpy as np

    from analysis.inference.crossed import effect_of, tested
    from analysis.inference.sample import split

    if blank.smallest_effect is None:
        raise Undefined("A test of equivalence needs a smallest effect of interest.")
    arms = split(sample, blank.question.levels)
    found, result = tested(blank, arms, (1, -1)), arms.contrast((1, -1))
    if found.test is None:
        return found
    bound = float(np.log1p(blank.smallest_effect)) if sample.kind == "time" else blank.smallest_effect
    nearer, side = (bound, "less") if result.estimate[0] >= 0 else (-bound, "greater")
    t, p = (result.estimate[0] - nearer) / result.error[0], result.p(nearer, side)[0]
    return replace(found, test=Test((effect_of(result, level=1 - 2 * blank.alpha),), "t", t, (result.df[0],), p))


def p_values(studies: SimulatedStudies) -> np.ndarray:
    import numpy as np

    result = studies.contrast()
    return np.maximum(result.p(studies.bound, "less"), result.p(-studies.bound, "greater"))


TEST = StatisticalTest(
    name="tost",
    run=run,
    wording=Wording(
        title="two one-sided tests of equivalence",
        noun="a test of equivalence",
        method=WORDING.method,
        method_by_participant="",
        caveat=WORDING.caveat,
        aim="{outcome} in {a} is equivalent to that in {b}",
    ),
    unit="both",
    needs=Needs(smallest_effect=True),
    power=Power(p_values=p_values, unlimited=True),
    synonyms=("equivalence",),
    takes_covariates=True,
    equivalence=True,
)
