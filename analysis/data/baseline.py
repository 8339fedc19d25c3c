"""How well each person did before the conditions differed."""

from collections.abc import Iterator

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.selection import take
from analysis.inference.question import ResearchQuestion
from analysis.phrases import counted
from analysis.plan.questions import baseline_of, questions


def baseline_scores(data: Dataset, baseline: ResearchQuestion) -> pd.Series:
    """For each of `data.people`: the mean of how far their answers lie above the means of the same items, or NaN.
    People may have had different items, and an easy share must not pass for skill."""
    assert data.people is not None
    rows = take(data, baseline).rows
    above = rows.value - rows.value.groupby(rows["item"], observed=True).transform("mean")
    return above.groupby(rows.participant.astype(object)).mean().reindex(data.people.index)


def baseline_warnings(data: Dataset) -> Iterator[str]:
    asked = questions(data.plan, data.design) if data.people is not None else []
    baselines = dict.fromkeys(filter(None, (baseline_of(question, data.plan, data.design) for question in asked)))
    for baseline in baselines:
        if lacking := int(baseline_scores(data, baseline).isna().sum()):
            who = counted(lacking, "participant")
            yield f"The baseline has no “{baseline.outcome}” from {who}. The tests take them to be average there."
