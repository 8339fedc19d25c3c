"""Typical times: their geometric mean and quartiles. Nothing is tested."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.inference.finding import Finding
from analysis.phrases import rounded
from analysis.procedures.crossed import WORDING
from analysis.procedures.record import Needs, StatisticalTest, Wording
from analysis.stats.result import Test, Undefined

if TYPE_CHECKING:
    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample) -> Finding:
    import numpy as np

    from analysis.inference.sample import split

    if sample.kind != "time":  # a table's column, in its own units
        if (sample.rows.value <= 0).any():
            raise Undefined("Some times are zero or negative, so their typical value cannot be taken.")
        logged = replace(sample, rows=sample.rows.assign(value=np.log(sample.rows.value)), kind="time")
    arms = split(sample if sample.kind == "time" else logged, [blank.a or ""])
    unit = "ms" if sample.kind == "time" else "index"
    mean = replace(arms.mean(0), name="geometric mean", unit=unit)  # type: ignore[arg-type]
    low, median, high = np.quantile(np.exp(arms.sample.rows.value), [0.25, 0.5, 0.75])
    middle, first, last = (rounded(one, ",.4g") for one in (median, low, high))
    test = Test((mean,), note=f"The median is {middle}, and the middle half lies from {first} to {last}.")
    return replace(blank, test=test, participants=arms.participants, random_items=arms.random_items)


TEST = StatisticalTest(
    name="response-times",
    run=run,
    wording=Wording(
        title="geometric mean",
        about="typical times",
        method=WORDING.method,
        method_by_participant="",
        aim="response times are described{where}",
    ),
    covers="each",
    unit="both",
    needs=Needs(outcome="rt_ms"),
    mixed_model=False,
    describes=True,
)
