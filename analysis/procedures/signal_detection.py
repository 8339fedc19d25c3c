"""Each participant's d-prime and criterion, for yes-or-no judgements."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.record import Needs, StatisticalTest, Wording

if TYPE_CHECKING:
    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.detection import judgements, mean_against, sensitivities
    from analysis.inference.sample import need_two
    from analysis.stats.intervals import mean_of

    d_primes, criteria = sensitivities(judgements(sample, blank.a or ""))
    need_two({blank.a or "": len(d_primes)})
    criterion = replace(mean_of("criterion c", criteria), unit="index")
    test = mean_against(d_primes, 0.0, "d′", blank.question.alternative, criterion)
    return replace(blank, test=replace(test, note="Rates use the log-linear correction."), participants=len(d_primes))


TEST = StatisticalTest(
    name="signal-detection",
    run=run,
    wording=Wording(
        title="t test of participants' d′", about="d' and criterion", claim="people tell the two kinds of item apart"
    ),
    covers="each",
    needs=Needs(outcome="correct", columns=("participant", "answer_key")),
    mixed_model=False,
    shows_means=False,
    explored=True,
)
