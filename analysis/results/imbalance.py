"""Warns where unequal numbers of answers make the result depend on how they are averaged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.inference.finding import Finding
from analysis.inference.mixed import MAX_WORK, mixed_model
from analysis.inference.sample import Arms, Sample, split
from analysis.phrases import counted
from analysis.procedures import find_test
from analysis.results import wording
from analysis.results.answering import sample_for
from analysis.stats.layout import Groups
from analysis.stats.linear_mixed import linear_coefficients
from analysis.stats.result import Undefined

UNEQUAL = 2  # times as many answers from one person as from another
WORK = MAX_WORK // 5  # for models that nobody asked for, over all findings


def imbalance_warnings(data: Dataset, findings: Sequence[Finding]) -> Iterator[str]:
    left, counts = WORK, {}
    for question, found in {f.question: f for f in findings if f.test and not f.follow_up}.items():
        sample, test = sample_for(data, question), find_test(question.test)
        if unequal := _unequal(sample, question.levels or sample.conditions):
            counts[wording.outcome_name(question)] = unequal
        if test.covers != "pair" or test.unit != "both":
            continue
        try:
            arms = split(sample, question.levels)
            if (ratio := found.effect) and ratio.name == "odds ratio":
                mixed = ratio.value - 1
            elif _balanced(arms) or (model := mixed_model(arms)).work > left:
                continue
            else:
                left -= model.work
                values = (model.values - model.values.mean()) / (model.values.std() or 1)
                mixed = linear_coefficients(values, model.fixed, model.random)[1]
        except Undefined:
            continue
        default = arms.contrast((1, -1))
        if abs(mixed) > 1e-3 and default.estimate[0] * np.sign(mixed) < -1e-3 * default.error[0]:
            higher, lower = question.levels if mixed < 0 else question.levels[::-1]
            yield (
                f"The default test and the mixed model disagree in sign on {wording.outcome_name(question)}: the "
                f"default test puts {higher} higher, and the mixed model {lower}. They weight people and items "
                "differently, so neither direction is safe to report alone."
            )
    for outcome, (fewest, most) in counts.items():
        yield (
            f"People gave from {fewest:,} to {counted(most, 'answer')} each for {outcome}. The mean of participants' "
            "means and the mean of items' means can then differ much, so a result may depend on the test."
        )


def _unequal(sample: Sample, names: Sequence[str]) -> tuple[int, int] | None:
    """The fewest and the most answers that a person gave in a condition, unless only the odd person stands out."""
    sizes = pd.concat([sample.rows.participant[sample.within(name)].value_counts() for name in names])
    sizes = sizes[sizes > 0]
    if sizes.empty:
        return None
    low, high = np.quantile(sizes, [0.05, 0.95], method="nearest")
    return (int(sizes.min()), int(sizes.max())) if high >= UNEQUAL * low and high - low > 1 else None


def _balanced(arms: Arms) -> bool:
    """Whether every person, and every item in a cell, has as many answers. A linear mixed model then has the default
    test's estimate."""
    layout = arms.layout
    answers = (Groups(layout.person, layout.cell).sum(layout.rows.sizes), layout.units.sum(layout.rows.sizes))
    cells = layout.cell[layout.units.first]
    return not np.ptp(answers[0]) and all(not np.ptp(answers[1][cells == cell]) for cell in np.unique(cells))
