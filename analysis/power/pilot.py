"""Estimates from a pilot how much people and items differ, by the method of moments."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import optimize, special

from analysis.coding.scores import with_scores
from analysis.data.exclusions import exclude
from analysis.data.selection import take
from analysis.errors import AnalysisError
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample
from analysis.phrases import counted
from analysis.reading.export import read_export
from analysis.reliance import AFTER_FIRST
from analysis.stats.layout import Groups
from analysis.stats.simulation import MASSES, NODES, Spread, logit_for

MIN_PEOPLE = 6
MAX_VARIANCE = 9.0  # in logits; past it nearly every answer is certain


def read_pilot(folder: Path, question: ResearchQuestion) -> Sample:
    data = with_scores(read_export(folder))
    sample = take(exclude(data, data.plan.exclude).data, question)
    if (people := sample.rows.participant.nunique()) < MIN_PEOPLE:
        raise AnalysisError(
            f"the pilot has {question.measure} from {counted(people, 'person')}, and variances need {MIN_PEOPLE}."
        )
    if sample.rows.value.nunique() < 2:
        raise AnalysisError(f"every {question.measure} in the pilot is the same, so it tells nothing about variances.")
    return sample


def first_accuracy(folder: Path, question: ResearchQuestion) -> float | None:
    """Of the answers that came before the advice, if the outcome depends on them."""
    if (
        question.outcome not in AFTER_FIRST
        or "first_correct" not in (data := read_export(folder)).design.advice_columns
    ):
        return None
    firsts = take(exclude(data, data.plan.exclude).data, replace(question, outcome="first_correct")).rows.value
    return float(np.clip(firsts.mean(), 0.02, 0.98))


def estimate_spread(sample: Sample) -> Spread:
    """Two answers are alike to the extent that they share a person or an item, in one condition or across two."""
    rows = sample.rows
    cell = np.argmax([sample.within(name) for name in sample.conditions], axis=0)
    person = rows.participant.cat.codes.to_numpy(int)
    item = rows["item"].cat.codes.to_numpy(int) if "item" in rows else np.zeros_like(person)
    cells, values = Groups(cell), rows[["value"]].to_numpy()
    means = cells.mean(values)[:, 0]
    deviations = values[:, 0] - means[cells.of]

    def pairs(*shared: np.ndarray) -> np.ndarray:
        """Over pairs of rows that share these keys, in one cell and in two: the sum of products, and their number."""
        same, every = (
            np.array([(groups.sum(deviations) ** 2).sum(), (groups.sizes.astype(float) ** 2).sum()])
            for groups in (Groups(cell, *shared), Groups(np.zeros_like(cell), *shared))
        )
        return np.array([same, every - same])

    both = pairs(person, item)
    people, items = pairs(person) - both, pairs(item) - both
    neither = pairs() - people - items - both
    # Centring pulls every covariance down alike, which the pairs that share nothing reveal.
    baseline = np.nan_to_num(_ratio(neither))
    shared = np.array([_ratio(people), _ratio(items)]) - baseline
    shared[:, 1] = np.where(np.isnan(shared[:, 1]), shared[:, 0], shared[:, 1])
    shared[:, 0] = np.where(np.isnan(shared[:, 0]), shared[:, 1], shared[:, 0])
    shared = np.maximum(np.nan_to_num(shared), 0)
    total = deviations.var() - baseline[0]
    if sample.kind == "share":
        shared = _in_logits(shared, np.clip(means, 0.01, 0.99))
    overall = shared.min(axis=1)
    (by_person, by_item), (person_slope, item_slope) = np.sqrt(overall), np.sqrt(shared[:, 0] - overall)
    residual = None if sample.kind == "share" else float(np.sqrt(max(total - shared[:, 0].sum(), 0.01 * total)))
    return Spread(float(by_person), float(by_item), float(item_slope), float(person_slope), residual)


def _ratio(sums: np.ndarray) -> np.ndarray:
    return np.divide(sums[:, 0], sums[:, 1], out=np.full(2, np.nan), where=sums[:, 1] > 0.5)


def _in_logits(covariances: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The shared variances in logits that give these covariances of right and wrong answers."""
    variances = np.zeros_like(covariances)
    for _ in range(12):  # each depends a little on their total
        total = variances[:, 0].sum()
        centres = np.array([logit_for(mean, Spread(total**0.5, 0, 0)) for mean in means])
        for (who, across), target in np.ndenumerate(covariances):
            arguments = (total, centres, bool(across) and len(means) > 1, target)
            if target <= 1e-9 or _excess(MAX_VARIANCE, *arguments) <= 0:
                variances[who, across] = MAX_VARIANCE * (target > 1e-9)
            else:
                variances[who, across] = optimize.brentq(_excess, 0, MAX_VARIANCE, arguments)
    return variances


def _excess(shared: float, total: float, centres: np.ndarray, across: bool, target: float) -> float:
    rest = max(total - shared, 0) ** 0.5
    given = special.expit(centres[:, None, None] + shared**0.5 * NODES[:, None] + rest * NODES) @ MASSES
    given -= (given @ MASSES)[:, None]
    covariance, same = (given * MASSES) @ given.T, np.eye(len(centres), dtype=bool)
    return float(covariance[~same if across else same].mean() - target)
