"""Counts of what people did with advice, by condition. They describe trials, and no test rests on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.design import value_column
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample
from analysis.phrases import counted, listed, percent
from analysis.plan.questions import blocks_for, questions
from analysis.reliance import COLUMNS, OUTCOMES, defined_column

CAPTION = "Answers and advice, in trials. A test weights people and items, so its means can differ from these shares."
# By name: whether the first answer was right, and the label of the share whose final answer is not the same.
CHANGES = {"corrected": (0, "right after a wrong first answer"), "spoiled": (1, "wrong after a right first answer")}


@dataclass(frozen=True)
class RelianceCount:
    measure: str
    condition: str
    count: int
    trials: int

    @property
    def text(self) -> str:
        return f"{self.count:,} of {self.trials:,} ({percent(self.count / self.trials)})" if self.trials else "–"


def by_condition(data: Dataset) -> dict[str, pd.DataFrame]:
    """Each cell's advice columns under their plain names, `kept` and `seen`, in the blocks with advice. Empty for data
    without advice, and for games."""
    if defined_column("followed") not in data.trials:
        return {}
    rows = data.trials[data.trials.seen.notna()]
    if data.manifest and (planned := rows.block.isin(blocks_for("", data.plan, data.design))).any():
        rows = rows[planned]
    sample = Sample(rows, "share", data.design)
    plain = {value_column(name): name for name in (*COLUMNS, *data.design.advice_columns)}
    table = rows[[*plain, "kept", "seen"]].rename(columns=plain)
    return {name: table[chosen] for name in sample.conditions if (chosen := sample.within(name)).any()}


def reliance_counts(data: Dataset) -> tuple[RelianceCount, ...]:
    counts = []
    for condition, rows in by_condition(data).items():
        measures = {name: rows[name] for name in OUTCOMES if name in rows}
        measures |= {name: (rows.correct[rows.first_correct == was] - was).abs() for name, (was, _) in CHANGES.items()}
        counts += [RelianceCount(name, condition, int(one.sum()), int(one.count())) for name, one in measures.items()]
    defined = {count.measure for count in counts if count.trials}
    return tuple(count for count in counts if count.measure in defined)


def count_rows(counts: Sequence[RelianceCount], data: Dataset) -> list[tuple[str, ...]]:
    """A row for each measure and a column for each condition, with the header first."""
    label = ResearchQuestion("", "", labels=data.plan.labels).label
    names = {name: f"{column.label} ({name})" for name, column in OUTCOMES.items()}
    names |= {name: words for name, (_, words) in CHANGES.items()}
    rows = [
        (names[measure], *(count.text for count in counts if count.measure == measure))
        for measure in dict.fromkeys(count.measure for count in counts)
    ]
    return [("measure", *map(label, dict.fromkeys(count.condition for count in counts))), *rows]


def definitions(data: Dataset) -> Iterator[str]:
    """What each advice column among the outcomes is, and on how many trials it is defined."""
    asked = questions(data.plan, data.design) if data.manifest else []
    for name in dict.fromkeys([*data.plan.outcomes, *data.plan.secondary, *(question.outcome for question in asked)]):
        if (defined := data.trials.get(defined_column(name))) is not None:
            if data.manifest:
                defined = defined[data.trials.block.isin(data.trials.block[defined].unique())]
            column, trials, label = OUTCOMES[name], counted(len(defined), "trial"), data.labels.get(name, name)
            where = f", on the {defined.sum():,} of {trials} in which {column.defined}" * (not defined.all())
            if name in data.design.amounts:
                where = f", averaged over those moves of a game on which {column.defined}"
            yield f"The outcome “{label}” is {column.meaning}{where}."


def remarks(data: Dataset, question: ResearchQuestion, conditions: Sequence[str]) -> str:
    """What stands beside a test of these conditions, or of all if none is named."""
    levels = [] if conditions else [level for factor in data.design.varied for level in factor.levels]
    outside = (why_undefined(data, question, [level]) for level in levels)
    return " ".join(filter(None, [*outside, _first_accuracy(data, question, conditions)]))


def _first_accuracy(data: Dataset, question: ResearchQuestion, conditions: Sequence[str]) -> str:
    """First answers decide which trials such an outcome has, so a reader needs their accuracy beside it."""
    name = question.outcome
    if defined_column(name) not in data.trials or not OUTCOMES[name].needs_first or name == "first_correct":
        return ""
    rows = data.trials[data.trials.block.isin(question.blocks)] if question.blocks else data.trials
    sample, right = Sample(rows, "share", data.design), rows[value_column("first_correct")]
    shares = {one: right[sample.within(one)].mean() for one in conditions or sample.conditions}
    parts = [f"{percent(share)} in {question.label(one)}" for one, share in shares.items() if pd.notna(share)]
    return f"First accuracy was {listed(parts)}." if len(parts) > 1 else ""


def why_undefined(data: Dataset, question: ResearchQuestion, conditions: Sequence[str]) -> str:
    """A sentence if one of these conditions has no trial on which the outcome is defined."""
    if (defined := data.trials.get(defined_column(question.outcome))) is None:
        return ""
    sample, column = Sample(data.trials, "share", data.design), OUTCOMES[question.outcome]
    for name in conditions:
        if (chosen := sample.within(name)).any() and not defined[chosen].any():
            if column.needs_first and not data.trials[defined_column("first_correct")][chosen].any():
                return f"There are no first answers in {question.label(name)}, so this outcome is not defined there."
            return f"This outcome is defined where {column.defined}, and {question.label(name)} has no such trial."
    return ""
