"""Pearson's and Spearman's correlations, over participants, of the outcome and another measure."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from analysis.design import factor_column
from analysis.inference.finding import Finding
from analysis.phrases import left_out_note
from analysis.procedures.record import Needs, StatisticalTest, Wording

if TYPE_CHECKING:
    import pandas as pd

    from analysis.inference.sample import Sample


def run(blank: Finding, sample: Sample, *, ranked: bool) -> Finding:
    from analysis.stats.correlation import correlation

    assert sample.against
    x, y = (_means(one, blank.a or "") for one in (sample, sample.against))
    both = x.index.intersection(y.index)
    test = correlation(x[both].to_numpy(), y[both].to_numpy(), blank.question.alternative, ranked=ranked)
    lost = len(x.index.union(y.index)) - len(both)
    notes = [left_out_note(lost, "with only one of the two")] * bool(lost)
    notes += ["Times are taken as logarithms."] * (not ranked and "time" in (sample.kind, sample.against.kind))
    return replace(blank, test=test, participants=len(both), note=" ".join(notes))


def _means(sample: Sample, name: str) -> pd.Series:
    """What is measured once a person holds under each of their within levels."""
    levels = [v for factor, v in (sample.design.locate(name) or {}).items() if factor_column(factor) in sample.rows]
    means = sample.by_person("+".join(levels))
    return means.set_axis(means.index.astype(object))


def _record(name: str, title: str, *, ranked: bool, synonyms: tuple[str, ...] = ()) -> StatisticalTest:
    return StatisticalTest(
        name=name,
        run=partial(run, ranked=ranked),
        wording=Wording(
            title=f"{title} of participants' means",
            noun="a correlation",
            about=f"{title} of the outcome and the measure under `against`",
            claim="{outcome} is correlated with {against}",
            null=None,
        ),
        covers="each",
        needs=Needs(against=True, columns=("against",)),
        mixed_model=False,
        synonyms=synonyms,
        shows_means=False,
    )


PEARSON = _record("pearson", "Pearson correlation", ranked=False, synonyms=("correlation",))
SPEARMAN = _record("spearman", "Spearman rank correlation", ranked=True)
