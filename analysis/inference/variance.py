"""Lays a sample out for an ANOVA."""

from dataclasses import replace
from math import prod

import numpy as np
import pandas as pd

from analysis.design import factor_column
from analysis.inference.by_person import participants_mean, second_half
from analysis.inference.finding import Finding
from analysis.inference.sample import OF_PARTICIPANTS, Sample
from analysis.phrases import left_out_note
from analysis.stats.anova import anova
from analysis.stats.result import Undefined

MAX_REPEATED_CELLS = 200


def analysis_of_variance(blank: Finding, sample: Sample) -> list[Finding]:
    rows, by = sample.rows, blank.question.by
    present = [f for f in sample.design.varied if rows.get(factor_column(f.name), pd.Series()).nunique() > 1]
    between, within = (
        {f.name: rows[factor_column(f.name)] for f in present if f.assign == assign} for assign in ("between", "within")
    )
    if by and (repeats := repeated_factor(rows, by)).nunique() > 1:
        within[f"{by} " if by in between or by in within else by] = repeats
    try:
        if not between and not within:
            raise Undefined("The answers fall in fewer than two conditions, so no ANOVA is made.")
        (group, outer), (cell, inner) = _cells(between, len(rows)), _cells(within, len(rows))
        if (width := prod(levels for _, levels in inner)) > MAX_REPEATED_CELLS:
            raise Undefined(f"An ANOVA takes up to {MAX_REPEATED_CELLS} repeated cells, and this has {width:,}.")
        known = (group >= 0) & (cell >= 0)
        wide = (
            rows.value[known].groupby([rows.participant.cat.codes[known], group[known], cell[known]]).mean().unstack()
        )
        complete = wide.reindex(columns=range(width)).dropna()
        if complete.index.get_level_values(0).duplicated().any():
            raise Undefined("Some participants are in several between-participants conditions, so no ANOVA is made.")
        terms = anova(complete.to_numpy(), complete.index.get_level_values(1).to_numpy(int), outer, inner)
    except Undefined as why:
        return [replace(blank, note=str(why))]
    lost = rows.participant.nunique() - len(complete)
    note = left_out_note(lost, "without a value in every cell")
    kept = rows.participant.cat.codes.isin(complete.index.get_level_values(0)).to_numpy()
    means = []
    for name in sample.conditions:
        if (used := kept & known & sample.within(name)).any():
            people = rows.value[used].groupby([rows.participant.cat.codes[used], cell[used]]).mean()
            means.append(participants_mean(sample, name, people.groupby(level=0).mean()))
    left_out = tuple(rows.participant[~kept].unique())
    blank = replace(blank, means=tuple(means), averaged=sample.mean_of(OF_PARTICIPANTS), left_out=left_out)
    return [
        replace(blank, term=term, note=str(test))
        if isinstance(test, Undefined)
        else replace(blank, term=term, test=test, note=note, participants=len(complete))
        for term, test in terms.items()
    ]


def repeated_factor(rows: pd.DataFrame, by: str) -> pd.Series:
    if by == "half":
        return second_half(rows).map({False: "1", True: "2"})
    if by == "trial":  # counted within the question's scope, so that practice does not shift it
        return rows.groupby("participant", observed=True).trial.rank(method="first").astype("Int64")
    return rows[by]


def _cells(factors: dict[str, pd.Series], count: int) -> tuple[np.ndarray, list[tuple[str, int]]]:
    """Each row's cell, or -1 if it lacks a level, and each factor's number of levels."""
    cell, known, sizes = np.zeros(count, int), np.ones(count, bool), []
    for name, column in factors.items():
        codes, levels = pd.factorize(column)
        cell, known = cell * len(levels) + codes, known & (codes >= 0)
        sizes.append((name, len(levels)))
    return np.where(known, cell, -1), sizes
