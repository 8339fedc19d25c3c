"""A plan's `moderator`: whether the difference between two conditions depends on an earlier answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.design import Design, value_column
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.procedures import crossed
from analysis.procedures.record import Power, SimulatedSlopes, StatisticalTest, WeightedConditions

if TYPE_CHECKING:
    import numpy as np

    from analysis.inference.sample import Sample
    from analysis.stats.crossed import Contrast


def run(blank: Finding, sample: Sample) -> list[Finding]:
    from analysis.inference.slopes import moderator_findings

    return list(moderator_findings(blank, sample))


def follow_ups(blank: Finding, sample: Sample) -> Iterator[tuple[Finding, Sample]]:
    """The two conditions among the people who chose each option."""
    (a, b), name = blank.question.levels, blank.question.moderator or ""
    question = replace(blank.question, test=crossed.TEST.name)
    for option in sample.design.options.get(name, ()):
        found = replace(blank, question=question, term=f"{name} at {option}", a=a, b=b, follow_up=True)
        yield found, sample.only(sample.rows[value_column(name)] == option)


def terms(question: ResearchQuestion, design: Design) -> int:
    return len(design.options.get(question.moderator or "", ())[1:]) or 1


def dose(sample: Sample, question: ResearchQuestion) -> np.ndarray:
    """`power` gives a number two values, and each option as many people."""
    answers = sample.rows[value_column(name := question.moderator or "")]
    return (answers == sample.design.options.get(name, (0, 1))[1]).to_numpy(float)


def contrast(sample: Sample, question: ResearchQuestion, values: np.ndarray) -> Contrast:
    from analysis.inference.slopes import first_moderation

    return first_moderation(sample, question, values)


TEST = StatisticalTest(
    name="moderator",
    run=run,
    wording=replace(
        crossed.WORDING,
        title="t test of the interaction, with participants and items as crossed random factors",
        title_by_participant="t test of the interaction, with the participant as the unit",
        short="moderator",
        method="For the moderator, each condition has a least-squares slope among the answers to the same item. A "
        "number is entered linearly, and each option of a choice against the first. The variance of the slopes' "
        "difference is a sandwich estimate, corrected for each participant's leverage.",
        method_by_participant=None,
        aim="the difference in {outcome} {between} depends on {moderator}",
    ),
    covers="all",
    unit="both",
    power=Power(
        p_values=crossed.p_values,
        conditions=lambda question, design: WeightedConditions(question.levels, (1, -1)),
        slopes=SimulatedSlopes(
            dose=dose,
            contrast=contrast,
            assumes="Only those who choose the second option have the difference, and all are chosen equally "
            "often. For a number, people a standard deviation above its mean have it, and those one below do not.",
        ),
    ),
    takes_covariates=True,
    shows_means=False,
    follow_ups=follow_ups,
    terms=terms,
)
