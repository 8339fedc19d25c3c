"""Whom the plan in force cannot use, because they took part under a protocol with other conditions or questions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from analysis.data.dataset import RETIRED, Dataset
from analysis.data.selection import barred_protocols, take
from analysis.design import factor_column, value_column
from analysis.inference.question import ResearchQuestion
from analysis.phrases import counted, listed, natural
from analysis.plan.questions import covariates, is_personal, questions

LEFT_OUT = "left out by an amendment"
MOST_NAMED = 5  # items in a sentence


@dataclass(frozen=True)
class Cohort:
    """What became of the people on one protocol."""

    protocol: str
    in_force: bool
    started: int
    finished: int
    analysed: int
    left_out: dict[str, int]  # why -> people whom an amendment put outside every planned test
    gaps: tuple[str, ...] = ()  # why those who are analysed are missing from some of the planned tests


@dataclass(frozen=True)
class Misfits:
    why: pd.Series  # for each person the reason, or the empty text
    gaps: dict[str, tuple[str, ...]]  # by protocol


def misfits(data: Dataset) -> Misfits:
    assert data.people is not None
    people, why = data.people, pd.Series("", data.people.index, dtype=object)
    if data.manifest is None or not data.manifest.amended:
        return Misfits(why, {})
    for factor in (factor for factor in data.design.factors if factor.assign == "between"):
        levels = people[factor_column(factor.name)].astype(object)
        if len(factor.levels) > 1:
            why[levels.isna()] = f"their protocol had no factor “{factor.name}” between participants"
        for level in set(levels.dropna()).difference(factor.levels):
            why[levels == level] = f"their condition “{level}” was renamed or removed"
    asked, gaps = questions(data.plan, data.design), {}
    answered = {question: _protocols_in(data, question) for question in asked}
    for protocol in set(people.protocol.dropna()) - {data.manifest.in_force}:
        theirs = (people.protocol == protocol) & (why == "")
        if not (people.state[theirs] == "completed").any():
            continue
        lacking = [_lack(data, q, protocol, people.index[theirs]) for q in asked if protocol not in answered[q]]
        if lacking and len(lacking) == len(asked):
            why[theirs] = listed(dict.fromkeys(lacking))
        else:
            gaps[protocol] = tuple(dict.fromkeys(lacking))
    return Misfits(why, gaps)


def cohorts(data: Dataset, unfit: Misfits, reasons: pd.Series) -> Iterator[Cohort]:
    """`reasons` has for each person why they are not analysed, or the empty text."""
    assert data.people is not None
    if (manifest := data.manifest) is None or (manifest.amended and data.people.protocol.isna().all()):
        return
    for protocol in dict.fromkeys([*manifest.protocols, manifest.in_force]):
        theirs = (data.people.protocol == protocol) | (not manifest.amended)
        yield Cohort(
            protocol=protocol,
            in_force=protocol == manifest.in_force,
            started=int(theirs.sum()),
            finished=int(data.people.finished[theirs].sum()),
            analysed=int((reasons[theirs] == "").sum()),
            left_out=dict(Counter(unfit.why[theirs & (reasons == LEFT_OUT)])),
            gaps=unfit.gaps.get(protocol, ()),
        )


def cohort_sentences(data: Dataset, groups: tuple[Cohort, ...]) -> Iterator[str]:
    """Which protocols' people the tests have, and who is missing. Nothing if all had the protocol in force."""
    if data.manifest is None or not data.manifest.amended:
        return
    if (count := len(data.manifest.protocols)) > 1:
        each = (
            listed(f"{group.started:,} under {group.protocol[:12]}" for group in groups if group.started)
            if groups
            else ""
        )
        yield f"The study was amended, and people took part under {count} protocols{each and f': {each}'}."
    for group in groups:
        for why, people in group.left_out.items():
            verb = "is" if people == 1 else "are"
            yield f"{counted(people, 'participant')} of protocol {group.protocol[:12]} {verb} left out, since {why}."
    if len(used := [group for group in groups if group.analysed]) > 1:
        shares = listed(f"{group.analysed:,} of {group.protocol[:12]}" for group in used)
        yield f"The analysis takes {shares} together, with no term for the protocol."
    for group in used:
        if group.gaps:
            yield f"Some planned tests have nobody of protocol {group.protocol[:12]}, since {listed(group.gaps)}."
    if rows := data.dropped.get(RETIRED, 0):
        yield f"In all, {counted(rows, 'trial')} had a condition that the study no longer has, and cannot be used."
    gone = sorted(set(data.trials.block.dropna().unique()).difference(block.name for block in data.design.blocks))
    if gone and not all(question.blocks for question in questions(data.plan, data.design)):
        names = listed(f"“{name}”" for name in gone)
        yield f"The study no longer has a block {names}. Its answers count in each test that names no block."
    items = set(data.trials["item"].unique())
    if earlier := sorted(items.intersection(data.manifest.earlier_items), key=natural):
        some = [f"“{name}”" for name in earlier[:MOST_NAMED]] + ["others"] * (len(earlier) > MOST_NAMED)
        yield (
            f"The analysed answers are to {counted(len(items), 'item')}: {len(items) - len(earlier):,} of the protocol "
            f"in force, and {len(earlier):,} that an amendment replaced or removed ({listed(some)})."
        )


def _protocols_in(data: Dataset, question: ResearchQuestion) -> set[str]:
    """Those from which somebody has an answer to this question."""
    assert data.people is not None
    if question.outcome in data.plan.codes:  # a text without a score may only be waiting for its coder
        return set(data.people.protocol).difference(barred_protocols(data, question))
    rows = take(data, question, covariates(data.plan, question)).rows
    return set(data.people.protocol[data.people.index.isin(rows.participant.unique())])


def _lack(data: Dataset, question: ResearchQuestion, protocol: str, who: pd.Index) -> str:
    assert data.people is not None
    for name in covariates(data.plan, question):
        if data.people.loc[who, value_column(name)].isna().all():
            return f"they have no “{name}” to adjust for"
    if question.moderator and data.people.loc[who, value_column(question.moderator)].isna().all():
        return f"they have no “{question.moderator}”"
    if not is_personal(question.outcome, data.plan, data.design) and question.outcome not in data.design.rounds:
        trials = data.trials[data.trials.participant.isin(who)]
        if trials.empty:
            return "none of their trials has a condition that the study still has"
        for column, names in (("block", question.blocks), ("item", question.items)):
            if names and not trials[column].isin(names).any():
                return f"their protocol had no {column} {listed((f'“{name}”' for name in names), 'or')}"
    if levels := barred_protocols(data, question).get(protocol):
        return f"their protocol had no level {listed((f'“{level}”' for level in levels), 'or')}"
    return f"they have no “{question.outcome}”"
