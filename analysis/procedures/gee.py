"""Logistic regression by generalised estimating equations, with each participant's trials as one cluster."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.crossed import T_TEST_STANDS_IN
from analysis.procedures.record import Needs, StatisticalTest, Wording
from analysis.stats.result import Undefined

if TYPE_CHECKING:
    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.sample import need_two
    from analysis.stats.gee import logistic_gee

    need_two({name: len(sample.by_person(name)) for name in blank.question.levels})
    if sample.kind != "share":
        raise Undefined("Logistic GEE needs a yes-or-no outcome.")
    first, second = blank.question.levels
    sample = sample.only(sample.within(first) | sample.within(second))
    rows = sample.rows
    values, person = rows.value.to_numpy(), rows.participant.cat.codes.to_numpy()
    test, shares = logistic_gee(
        values, sample.within(first), person, sample.covariate_values, blank.question.alternative
    )
    means = tuple(replace(share, name=name) for share, name in zip(shares, (first, second), strict=True))
    averaged = "the GEE model's share" + sample.adjustment
    return replace(blank, test=test, means=means, averaged=averaged, participants=rows.participant.nunique())


TEST = StatisticalTest(
    name="gee",
    run=run,
    wording=Wording(
        title="logistic GEE clustered by participant",
        method="GEE's sandwich variance is scaled for the number of participants, and its effect is tested by t with "
        "the degrees of freedom of the t test on their means.",
    ),
    needs=Needs(yes_or_no=True),
    power=T_TEST_STANDS_IN,
    takes_covariates=True,
)
