"""Applies a plan's exclusions, and counts everyone and everything that they remove."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.amendments import LEFT_OUT, Cohort, cohorts, misfits
from analysis.data.dataset import Dataset
from analysis.data.panel_use import too_little
from analysis.design import EVERYONE, Design, factor_column, value_column
from analysis.plan.entries import Exclusions
from analysis.plan.methods_text import FLAGS

ALWAYS_OUT = {
    "withdrawn": "withdrew",
    "screened_out": "screened out",
    "failed_comprehension": "failed the comprehension check",
}
ERASED = "answers erased afterwards"
UNFINISHED = {"dropped": "dropped out", "active": "not finished yet", "failed_attention": "stopped by attention checks"}


@dataclass(frozen=True)
class Flow:
    """What became of the people in one between-participants condition."""

    condition: str
    started: int
    finished: int
    left: dict[str, int]  # why -> people who never finished and are not analysed
    excluded: dict[str, int]  # why -> people removed by the plan or by an amendment
    analysed: int


@dataclass(frozen=True)
class Cleaned:
    data: Dataset  # only what is analysed; its `dropped` counts every other row of the trial table
    flow: tuple[Flow, ...] = ()
    cohorts: tuple[Cohort, ...] = ()


def no_exclusions(rules: Exclusions) -> Exclusions:
    return Exclusions(unfinished=False, timeouts=rules.timeouts)


def exclude(data: Dataset, rules: Exclusions) -> Cleaned:
    if data.people is None:
        return Cleaned(data)
    unfit = misfits(data)
    why = _reasons(data, data.people, rules, unfit.why != "")
    people, trials, dropped = data.people[why == ""], data.trials, Counter(data.dropped)
    rt, timeout = trials[value_column("rt_ms")], trials.status == "timeout"
    keep = pd.Series(True, trials.index)
    for reason, out in (
        ("participant not analysed", ~trials.participant.isin(people.index)),
        ("left before the answer", trials.status == "unfinished"),
        ("playback failure", ~trials.status.isin(["answered", "timeout"])),
        ("ran out of time", timeout & (rules.timeouts == "missing")),
        (f"faster than {rules.min_rt_ms or 0:g} ms", ~timeout & (rt < (rules.min_rt_ms or -np.inf))),
        (f"slower than {rules.max_rt_ms or 0:g} ms", ~timeout & (rt > (rules.max_rt_ms or np.inf))),
    ):
        dropped[reason] += int((keep & out).sum())
        keep &= ~out
    scored = trials.answer_key.notna() | trials.block.isin(
        [b.name for b in data.design.blocks if "correct" in b.outcomes]
    )
    scores = {
        value_column("correct"): trials[value_column("correct")].mask(timeout & scored, 0.0),
        value_column("rt_ms"): rt.mask(timeout),  # the limit is not a response time
    }
    people = people.assign(**dict(_totals(data.design, people, trials, keep)))
    kept = replace(data, trials=trials.assign(**scores)[keep], people=people, dropped=dict(+dropped))
    return Cleaned(kept, _flow(data, data.people, why), tuple(cohorts(data, unfit, why)))


def _totals(
    design: Design, people: pd.DataFrame, trials: pd.DataFrame, keep: pd.Series
) -> Iterator[tuple[str, pd.Series]]:
    """An excluded trial counts as the mean of the person's other trials. As 0 it would count as a wrong answer."""
    for total, column in design.totals.items():
        marks = trials[value_column(column)]
        for factor, level in design.levels_of(total).items():
            marks = marks.where(trials[factor_column(factor)] == level)
        by_person = pd.DataFrame({"all": marks, "kept": marks.where(keep)}).groupby(trials.participant.astype(object))
        counts, exported = by_person.count().reindex(people.index), people[value_column(total)]
        scaled = (by_person.kept.mean().reindex(people.index) * counts["all"]).round(9)
        yield value_column(total), exported.mask(exported.notna() & (counts.kept < counts["all"]), scaled)


def _reasons(data: Dataset, people: pd.DataFrame, rules: Exclusions, unfit: pd.Series) -> pd.Series:
    """For each person the first reason that applies, or the empty text."""
    flags = ";" + people["flags"].astype(object).fillna("") + ";"
    tests = {ERASED: people.finished & (people.state == "withdrawn")}
    tests |= {why: people.state == state for state, why in ALWAYS_OUT.items()}
    if rules.unfinished:
        tests |= {why: people.state == state for state, why in UNFINISHED.items()}
        tests["did not finish"] = people.state != "completed"
    tests[LEFT_OUT] = unfit
    if rules.attention_failed:
        tests["failed attention checks"] = people.attention_failed >= rules.attention_failed
    tests |= {FLAGS[flag]: flags.str.contains(f";{flag};", regex=False) for flag in rules.flags}
    if rules.late:
        tests["finished late"] = people.late == 1
    if rules.min_duration_s and not data.simulated:  # simulated people wait for no clip
        tests[f"took under {rules.min_duration_s:g} s"] = people[value_column("duration_s")] < rules.min_duration_s
    for rule in rules.panel_use:
        tests[f"had {rule.shortfall}"] = people.index.to_series().isin(too_little(data, rule))
    return pd.Series(np.select([test.to_numpy(bool) for test in tests.values()], list(tests), ""), people.index)


def _flow(data: Dataset, people: pd.DataFrame, why: pd.Series) -> tuple[Flow, ...]:
    between = tuple(factor for factor in data.design.factors if factor.assign == "between")
    cells = data.design.model_copy(update={"factors": between}).cells
    conditions = people.condition.astype(object).fillna("no condition yet")
    if data.manifest and data.manifest.amended:  # a factor that has been removed no longer divides people
        levels = [people[factor_column(factor.name)].astype(object) for factor in between]
        names = ["+".join(map(str, cell)) for cell in zip(*levels, strict=True)] if between else EVERYONE
        current = pd.Series(names, people.index)
        conditions = current.where(current.isin(cells), conditions)
    flows = []
    for name in dict.fromkeys([*cells, *conditions.unique()]):
        reasons, finished = why[conditions == name], people.finished[conditions == name]
        left, excluded = (dict(Counter(reasons[part & (reasons != "")])) for part in (~finished, finished))
        flows.append(Flow(name, len(reasons), int(finished.sum()), left, excluded, int((reasons == "").sum())))
    return tuple(flows)
