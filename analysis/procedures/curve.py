"""A plan's `curve`: whether conditions differ in how much an outcome changes from round to round."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.design import Design
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.procedures import crossed
from analysis.procedures.record import Power, SimulatedSlopes, StatisticalTest, WeightedConditions

if TYPE_CHECKING:
    import numpy as np

    from analysis.inference.sample import Sample
    from analysis.stats.crossed import Contrast


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.slopes import curve_finding

    return curve_finding(blank, sample)


def follow_ups(blank: Finding, sample: Sample) -> Iterator[tuple[Finding, Sample]]:
    """The two conditions in each round."""
    for block in blank.question.blocks if blank.question.levels else ():
        (a, b), question = blank.question.levels, replace(blank.question, test=crossed.TEST.name, blocks=(block,))
        found = replace(blank, question=question, term="curve", a=a, b=b, follow_up=True)
        yield found, sample.only(sample.rows.block == block)


def conditions(question: ResearchQuestion, design: Design) -> WeightedConditions:
    return WeightedConditions(question.levels or design.cells, (1, -1) if question.levels else (0,))


def dose(sample: Sample, question: ResearchQuestion) -> np.ndarray:
    from analysis.inference.slopes import round_numbers

    return round_numbers(sample, question) / (len(question.blocks) - 1)


def contrast(sample: Sample, question: ResearchQuestion, values: np.ndarray) -> Contrast:
    from analysis.inference.slopes import curve_contrast

    return curve_contrast(sample, question, values)


TEST = StatisticalTest(
    name="curve",
    run=run,
    wording=replace(
        crossed.WORDING,
        title="t test of the change per round, with participants and items as crossed random factors",
        title_by_participant="t test of the change per round, with the participant as the unit",
        short="curve",
        method="The change per round is the slope of the least-squares line through the rounds' means, with the rounds "
        "equally far apart. It is not adjusted for a baseline or for covariates.",
        method_by_participant=None,
        aim="the change in {outcome} per round differs {between}",
    ),
    covers="all",
    unit="both",
    power=Power(
        p_values=crossed.p_values,
        conditions=conditions,
        slopes=SimulatedSlopes(
            dose=dose,
            contrast=contrast,
            assumes="The difference grows evenly, from none in the first round to this size in the last.",
        ),
    ),
    shows_means=False,
    follow_ups=follow_ups,
)
