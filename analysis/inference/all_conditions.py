"""Participants' means in all the conditions that vary between them, or within them, and the pairs that follow."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.design import Design, factor_column
from analysis.inference.by_person import participants_mean
from analysis.inference.finding import Finding
from analysis.inference.sample import OF_PARTICIPANTS, Sample, need_two
from analysis.phrases import left_out_note
from analysis.stats.result import Test, Undefined

MAX_ALL_PAIRS = 10  # with more conditions, each meets the first only


def varying(sample: Sample, assign: str) -> Design:
    """The factors of this kind that these rows have."""
    rows = sample.rows
    factors = [f for f in sample.design.varied if rows.get(factor_column(f.name), pd.Series()).notna().any()]
    return sample.design.model_copy(update={"factors": tuple(f for f in factors if f.assign == assign)})


def person_by_condition(sample: Sample, assign: str, instead: str) -> pd.DataFrame:
    """Within participants, a condition has only those who are in all of them."""
    if not (design := varying(sample, assign)).factors:
        raise Undefined(f"This test needs answers in conditions that vary {assign} participants. Use {instead}.")
    means = {name: sample.by_person(name) for name in design.cells}
    need_two({name: len(values) for name, values in means.items()})
    table = pd.DataFrame({name: values.set_axis(values.index.astype(object)) for name, values in means.items()})
    if assign == "within":
        need_two({"every condition": len(table := table.dropna())})
    elif len(twice := table.index[table.count(axis=1) > 1]):
        raise Undefined(f"{twice[0]} is in several conditions, and this test needs different people in each.")
    return table


def compare_all(
    blank: Finding, sample: Sample, assign: str, instead: str, test: Callable[[pd.DataFrame], Test]
) -> Finding:
    if blank.question.alternative != "two-sided":
        raise Undefined("A test of all conditions at once has no direction, so it must be two-sided.")
    table = person_by_condition(sample, assign, instead)
    left_out = tuple(pd.Index(sample.rows.participant.unique()).astype(object).difference(table.index))
    return replace(
        blank,
        term=" and ".join(factor.name for factor in varying(sample, assign).factors),
        test=test(table),
        means=tuple(participants_mean(sample, name, table[name].dropna()) for name in table),
        averaged=sample.mean_of(OF_PARTICIPANTS),
        left_out=left_out,
        participants=len(table),
        note=left_out_note(len(left_out), "without a value in every condition"),
    )


def pairs(blank: Finding, sample: Sample, assign: str, test: str) -> Iterator[tuple[Finding, Sample]]:
    """Every two conditions, among the people whom the test of all of them used."""
    try:
        table = person_by_condition(sample, assign, "")
    except Undefined:
        return
    sample, names = sample.only(sample.rows.participant.isin(table.index)), list(table)
    for b, a in combinations(names, 2) if len(names) > 2 else ():
        if len(names) <= MAX_ALL_PAIRS or b == names[0]:
            question = replace(blank.question, test=test, levels=(a, b))
            yield replace(blank, question=question, a=a, b=b, follow_up=True), sample
