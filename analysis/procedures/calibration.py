"""Whether people are surer when they are right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.phrases import left_out_note
from analysis.procedures.record import Needs, StatisticalTest, Wording
from analysis.stats.result import Undefined

if TYPE_CHECKING:
    from analysis.drawing.canvas import Drawing
    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample) -> Finding:
    """Each person's chance of being surer of a right answer than of a wrong one. It needs no probability scale."""
    from analysis.inference.detection import confident, mean_against

    rows = confident(sample, blank.a or "")
    people = rows.groupby("participant", observed=True)
    right, count = people.right.sum(), people.size()
    rank_sums = (people.confidence.rank() * rows.right).groupby(rows.participant, observed=True).sum()
    areas = ((rank_sums - right * (right + 1) / 2) / (right * (count - right)))[(right > 0) & (right < count)]
    if len(areas) < 2:
        raise Undefined("Calibration needs two participants who have both right and wrong answers with a confidence.")
    lost = len(count) - len(areas)
    note = left_out_note(lost, "with only right or only wrong answers")
    test = mean_against(areas.to_numpy(), 0.5, "confidence AUC", blank.question.alternative)
    return replace(blank, test=test, participants=len(areas), note=note)


def figure(sample: Sample, findings: Sequence[Finding]) -> Drawing:
    from analysis.drawing import detection

    return detection.calibration(sample, findings)


TEST = StatisticalTest(
    name="calibration",
    run=run,
    wording=Wording(
        title="t test of participants' confidence AUC",
        about="confidence against accuracy",
        claim="people are surer when they are right",
        null=0.5,
    ),
    covers="each",
    needs=Needs(outcome="confidence", columns=("participant", "confidence")),
    mixed_model=False,
    explored=True,
    figure=figure,
)
