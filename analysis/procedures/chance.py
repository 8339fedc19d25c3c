"""Accuracy against guessing, by the default test."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.procedures.crossed import POWER, WORDING
from analysis.procedures.record import Needs, StatisticalTest
from analysis.stats.result import Estimate

if TYPE_CHECKING:
    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample) -> Finding:
    from analysis.inference.crossed import guessable, tested
    from analysis.inference.sample import split

    sample, chance = guessable(sample, blank.question.outcome)
    found = tested(blank, split(sample, [blank.a or ""]), (1,), null=chance)
    return replace(found, b="chance", means=(*found.means, Estimate("chance", chance, unit=found.means[0].unit)))


TEST = StatisticalTest(
    name="chance",
    run=run,
    wording=replace(
        WORDING,
        about="accuracy against guessing, with participants and items random",
        method="Against chance, participants and items are both random (Clark, 1973), with the variance of the quasi-F "
        "ratio and Satterthwaite's degrees of freedom. As in a score test, the variance of an accuracy is scaled to "
        "what chance implies.",
        method_by_participant="Against chance, the variance of an accuracy is scaled to what chance implies, as in a "
        "score test.",
        aim="{outcome} {differs} chance{where}",
    ),
    covers="each",
    unit="both",
    needs=Needs(outcome="correct", chance=True, columns=("chance",)),
    power=POWER,
    explored=True,
)
