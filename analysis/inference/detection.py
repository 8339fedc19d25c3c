"""A sample as yes-or-no judgements, or as confidence beside accuracy."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from analysis.design import value_column
from analysis.inference.sample import Sample
from analysis.stats import means
from analysis.stats.intervals import mean_of
from analysis.stats.result import Estimate, Test, Undefined

FAILURE, SAFE = "failure", "safe"
SIGNALS, NOISES = ("match", FAILURE), ("mismatch", SAFE)  # the answers that stand for yes, and for no


def judgements(sample: Sample, name: str) -> pd.DataFrame:
    """The condition's rows, with `said` yes and whether yes was right (`signal`)."""
    rows = sample.rows[sample.within(name)]
    if "signal" in rows:  # a table: the outcome is the judgement
        if sample.kind != "share" or not rows.signal.dropna().isin((0, 1)).all():
            raise Undefined("The outcome and the answer key must both be yes or no. Name the yes with --response.")
        return rows.assign(said=rows.value).dropna(subset="signal")
    rows = rows[rows.answer_key.isin([*SIGNALS, *NOISES]) & rows.response.notna()]
    said, signal = (column.isin(SIGNALS).astype(float) for column in (rows.response, rows.answer_key))
    return rows.assign(said=said, signal=signal)


def sensitivities(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The d-prime and the criterion of each participant who has `judgements` of both kinds."""
    said = rows.groupby(["participant", "signal"], observed=True).said
    # Half an answer is added to each count, so that a perfect score has a finite d' (the log-linear rule).
    rates = ((said.sum() + 0.5) / (said.size() + 1)).unstack().reindex(columns=[1.0, 0.0]).dropna()
    hits, alarms = stats.norm.ppf(rates.to_numpy()).T
    return hits - alarms, -(hits + alarms) / 2


def votes(sample: Sample, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each item's share of yes votes: where yes is right, and where it is not."""
    shares = judgements(sample, name).groupby(["signal", "item"], observed=True).said.mean()
    signal = shares.index.get_level_values(0) == 1
    return shares[signal].to_numpy(), shares[~signal].to_numpy()


def confident(sample: Sample, name: str) -> pd.DataFrame:
    """The condition's rows that have both `confidence` and `right`."""
    rows = sample.rows[sample.within(name)]
    right = rows[value_column("correct")] if "status" in rows else rows.value
    for block in sample.design.scored_blocks:  # where the task has no right answer, the first question that has one
        if "correct" not in block.outcomes and (keyed := [c.name for c in block.columns if c.kind == "correct"]):
            right = right.mask(rows.block == block.name, rows[value_column(keyed[0])])
    rows = rows.assign(right=right, confidence=rows[value_column("confidence")]).dropna(subset=["right", "confidence"])
    if not rows.right.isin((0, 1)).all():
        raise Undefined("Calibration needs an outcome that is right or wrong.")
    return rows


def mean_against(values: np.ndarray, null: float, name: str, alternative: str, *others: Estimate) -> Test:
    if np.ptp(values) < 1e-9:
        raise Undefined(f"Everyone has the same {name}, {values[0]:.2f}, so there is no variance to test against.")
    test = means.paired(values, np.full(len(values), null), alternative)
    return replace(test, effects=(replace(mean_of(name, values), unit="index"), *others))
