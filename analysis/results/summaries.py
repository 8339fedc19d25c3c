"""Each condition's mean, as the test beside it takes that mean.

Where people gave different numbers of answers, the mean of participants' means and that of items' means can lie far
apart. So a table takes its numbers from the findings, and says which kind they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import isclose
from typing import Any

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.selection import take
from analysis.design import EVERYONE
from analysis.inference.by_person import participants_mean
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import OF_PARTICIPANTS, Sample, split
from analysis.phrases import listed
from analysis.plan.questions import blocks_for, outcomes
from analysis.procedures import find_test
from analysis.stats.result import Estimate, Undefined, Unit

UNITS: dict[str, Unit] = {"share": "share", "time": "ms", "number": "raw"}
SPREADS = "SD and median are those of participants' means."


@dataclass(frozen=True)
class ConditionSummary:
    """One outcome in one condition."""

    question: ResearchQuestion  # only its outcome and scope matter
    condition: str
    participants: int
    answers: int
    mean: Estimate | None
    random_items: int = 0
    averaged: str = ""  # what the mean is, as in `Finding`
    table: int = 0  # 0 for the outcome's cells. Later tables have the means that a test compares and that one lacks
    left_out: tuple[str, ...] = ()  # participants who have answers here that the test does not use
    sd: Estimate | None = None  # of participants' means
    median: Estimate | None = None  # of participants' means

    @property
    def label(self) -> str:
        return self.question.label(self.condition)

    def to_json(self) -> dict[str, Any]:
        return {
            "outcome": self.question.measure,
            "blocks": list(self.question.blocks),
            "items": list(self.question.items),
            "condition": self.condition,
            "participants": self.participants,
            "answers": self.answers,
            "mean": self.mean and self.mean.value,
            "low": self.mean and self.mean.low,
            "high": self.mean and self.mean.high,
            "sd": self.sd and self.sd.value,
            "median": self.median and self.median.value,
            "averaged": self.averaged,
        }


def in_tables(summaries: Sequence[ConditionSummary]) -> list[list[ConditionSummary]]:
    return [list(rows) for _, rows in groupby(summaries, lambda summary: (summary.question, summary.table))]


def what_means_are(rows: Sequence[ConditionSummary]) -> str:
    kinds = {row.averaged: [one.label for one in rows if one.averaged == row.averaged] for row in rows if row.mean}
    if len(kinds) == 1:
        return f"Each mean is {next(iter(kinds))}."
    return " ".join(f"For {listed(names)}, the mean is {kind}." for kind, names in kinds.items())


def summaries(data: Dataset, findings: Sequence[Finding]) -> Iterator[ConditionSummary]:
    shown = [found for found in findings if find_test(found.question.test).shows_means]
    if data.manifest is None and any(
        find_test(found.question.test).takes_categories and take(data, found.question).kind != "share"
        for found in shown
    ):
        return
    names = (*outcomes(data.plan, data.design), *data.plan.secondary)
    planned = [
        ResearchQuestion("", name, blocks=blocks_for(name, data.plan, data.design), labels=data.labels)
        for name in names
    ]
    for scope in dict.fromkeys([_scope(found.question) for found in shown] or planned):
        own = [found for found in shown if _scope(found.question) == scope and not found.follow_up]
        yield from _tables(take(data, scope), scope, own)


def _scope(question: ResearchQuestion) -> ResearchQuestion:
    return replace(question, test="", levels=(), alternative="two-sided", by=None, moderator=None)


def _tables(sample: Sample, scope: ResearchQuestion, findings: list[Finding]) -> Iterator[ConditionSummary]:
    cells = sample.conditions
    tables: list[dict[str, ConditionSummary]] = [{}]
    for found in findings:
        rows = {row.condition: row for row in _compared(sample, scope, found)}
        places = range(not rows.keys() <= set(cells), len(tables))
        if (place := next((place for place in places if _agree(tables[place], rows)), None)) is None:
            tables.append(rows)
        else:
            tables[place] = rows | tables[place]
    by_person = bool(findings) and find_test(findings[0].question.test).unit == "participant"
    tables[0] = {name: tables[0].get(name) or summarise(sample, scope, name, by_person=by_person) for name in cells}
    order = {name: place for place, name in enumerate([*cells, *(n for f in sample.design.factors for n in f.levels)])}
    for number, table in enumerate(tables):
        for name in sorted(table, key=lambda name: order.get(name, len(order))):
            yield replace(table[name], table=number)


def _agree(table: dict[str, ConditionSummary], rows: dict[str, ConditionSummary]) -> bool:
    pairs = [(table[name].mean, rows[name].mean) for name in table.keys() & rows.keys()]
    return all(one and other and isclose(one.value, other.value, rel_tol=1e-9, abs_tol=1e-50) for one, other in pairs)


def _compared(sample: Sample, scope: ResearchQuestion, found: Finding) -> Iterator[ConditionSummary]:
    used = sample.without(found.left_out)
    for mean in found.means:
        benchmark = mean.name == found.b and mean.name not in found.question.levels  # such as the chance level
        if not benchmark and (mean.name == EVERYONE or sample.design.locate(mean.name)):
            averaged = found.averaged or f"the mean that {found.question.test} compares"
            row = replace(_counted(used, scope, mean.name), mean=mean, averaged=averaged, left_out=found.left_out)
            yield replace(row, random_items=found.random_items)


def _counted(sample: Sample, scope: ResearchQuestion, name: str) -> ConditionSummary:
    people = np.exp(sample.by_person(name)) if sample.kind == "time" else sample.by_person(name)
    unit = UNITS[sample.kind]
    sd = Estimate("SD", people.std(), unit=unit) if len(people) > 1 else None
    median = Estimate("median", people.median(), unit=unit) if len(people) else None
    return ConditionSummary(scope, name, len(people), int(sample.within(name).sum()), None, sd=sd, median=median)


def summarise(sample: Sample, scope: ResearchQuestion, name: str, *, by_person: bool = False) -> ConditionSummary:
    """A condition alone, as the default test would take it, or a test on participants' means."""
    summary = _counted(sample, scope, name)
    if not by_person:
        try:
            arms = split(sample, [name])
            return replace(summary, mean=arms.mean(0), random_items=arms.random_items, averaged=arms.averaged)
        except Undefined:
            pass
    if not summary.answers:
        return summary
    mean = participants_mean(sample, name, sample.by_person(name))
    mean = mean if summary.participants > 1 else replace(mean, low=None, high=None)
    return replace(summary, mean=mean, averaged=sample.mean_of(OF_PARTICIPANTS))
