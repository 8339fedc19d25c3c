"""Questions answered with the participant as the unit, so the conclusion covers these items only."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.inference.finding import Finding
from analysis.inference.sample import OF_PARTICIPANTS, Sample, need_two
from analysis.phrases import left_out_note
from analysis.stats.intervals import mean_of, wilson
from analysis.stats.result import Estimate, Test, Undefined

TwoSample = Callable[[np.ndarray, np.ndarray, str], Test]


def compare(
    blank: Finding,
    sample: Sample,
    independent: TwoSample | None,
    paired: TwoSample | None,
    *,
    instead: str,
    one_answer: bool,
    yes_or_no: bool,
    categories: bool,
) -> Finding:
    """Runs the function that suits the people in the two conditions. `instead` is advised where there is none."""
    first, second = blank.question.levels
    a, b = sample.by_person(first), sample.by_person(second)
    need_two({first: len(a), second: len(b)})
    if yes_or_no:
        need_yes_or_no(sample)
    if one_answer:
        need_single_answers(sample, [first, second])
    both, everyone = a.index.intersection(b.index), a.index.union(b.index)
    if len(both):
        if len(both) == 1:
            such = f"1 participant, {both[0]}, is"
        else:
            such = f"{len(both):,} participants, such as {both[0]}, are"
        if paired is None:
            raise Undefined(
                f"{such} in both conditions, and this test needs different people. "
                f"Use {instead}, or give different people different names."
            )
        if 2 * len(both) < min(len(a), len(b)):
            raise Undefined(
                f"Only {such} in both conditions, so the answers are neither paired nor independent. "
                "Correct the table, or use the default test."
            )
        need_two({"both conditions": len(both)})
        a, b, run = a[both], b[both], paired
    elif independent is None:
        raise Undefined("Nobody is in both conditions, and this test needs each participant under both.")
    else:
        run = independent
    count = len(both) or len(everyone)
    lost = len(everyone) - count
    note = left_out_note(lost, "with a value in only one condition")
    categories = categories and sample.kind != "share"
    described = () if categories else (participants_mean(sample, first, a), participants_mean(sample, second, b))
    found = replace(blank, means=described, participants=count, note=note)
    found = replace(found, averaged=sample.mean_of(OF_PARTICIPANTS) * (not categories))
    found = replace(found, left_out=tuple(everyone.difference(both)) if len(both) else ())
    try:
        test = run(a.to_numpy(), b.to_numpy(), blank.question.alternative)
    except Undefined as why:
        return replace(found, note=str(why))
    if described and (main := next(iter(test.effects), None)) and main.unit != "ratio":
        against = main.value * np.sign(a.mean() - b.mean()) < 0 and not np.isclose(a.mean(), b.mean(), atol=0)
        note += f" The direction is that of the {main.name}: the means lie the other way round." * bool(against)
    return replace(found, test=test, note=note.strip())


def second_half(rows: pd.DataFrame) -> pd.Series:
    """Whether a trial is in the later half of its participant's. The middle one of an odd number is in the first."""
    order = rows.groupby("participant", observed=True).trial
    return order.rank(method="first") > (order.transform("size") + 1) / 2


def need_yes_or_no(sample: Sample) -> None:
    if sample.kind != "share":
        raise Undefined("This test needs a yes-or-no outcome. A `response` names the answer that counts as yes.")


def need_single_answers(sample: Sample, names: list[str]) -> None:
    if any(sample.rows.participant[sample.within(name)].duplicated().any() for name in names):
        raise Undefined(
            "This test needs one answer a participant and condition: several from one person are not independent, "
            "and its p-value would be too small. Use the default test."
        )


def participants_mean(sample: Sample, name: str, values: pd.Series) -> Estimate:
    mean = mean_of(name, values.to_numpy())
    if sample.kind == "share":
        single = values.isin((0, 1)).all() or mean.low is None or mean.high is None
        low, high = wilson(mean.value, len(values)) if single else np.clip([mean.low or 0, mean.high or 0], 0, 1)
        mean = replace(mean, low=low, high=high)
    return sample.show(mean, difference=False)
