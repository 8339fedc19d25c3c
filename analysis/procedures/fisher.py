"""Fisher's exact test on one yes or no from different people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analysis.procedures.participants import participant_test
from analysis.procedures.record import Needs, Power
from analysis.stats.result import Test

if TYPE_CHECKING:
    import numpy as np

    from analysis.stats.simulated_studies import SimulatedStudies


def compare(a: np.ndarray, b: np.ndarray, alternative: str) -> Test:
    from analysis.stats import counts

    return counts.fisher(a, b, alternative)


def p_values(studies: SimulatedStudies) -> np.ndarray:
    from scipy import stats

    from analysis.stats.simulated_studies import for_each_count

    def p(yes_a: int, yes_b: int) -> float:
        return stats.fisher_exact([[yes_a, len(a) - yes_a], [yes_b, len(b) - yes_b]], studies.alternative).pvalue

    a, b = studies.by_participant()
    return for_each_count(p, a.sum(axis=0), b.sum(axis=0))


TEST = participant_test(
    "fisher",
    "Fisher exact test",
    independent=compare,
    needs=Needs(instead="mcnemar", one_answer=True, yes_or_no=True),
    power=Power(p_values=p_values),
    r_line="fisher.test(rbind(c(sum(a), sum(!a)), c(sum(b), sum(!b))), alternative = alternative)",
)
