"""Spells a plan out: defaults filled in, and one question for each outcome. Readable without pandas."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from analysis.design import Block, Design
from analysis.inference.question import ResearchQuestion
from analysis.plan.entries import Comparison, Procedure
from analysis.procedures import CURVE, DEFAULT_ALONE, MODERATOR, TESTS, find_test

if TYPE_CHECKING:
    from analysis.plan.schema import Plan


def outcomes(plan: Plan, design: Design) -> tuple[str, ...]:
    if plan.outcomes:
        return plan.outcomes
    named = blocks_for("", plan, design)
    blocks = [block for block in design.scored_blocks if not named or block.name in named]
    recorded = {outcome for block in blocks for outcome in block.outcomes}
    candidates = [name for name in design.main_outcomes if name in recorded]
    return tuple([*candidates, *plan.codes, *(scale.name for scale in design.scales)][:1])


def questions(plan: Plan, design: Design) -> list[ResearchQuestion]:
    entries: list[Comparison | Procedure] = [*plan.compare, *plan.tests] or _default_entries(plan, design)
    written = (question for entry in entries for question in spell_out(entry, plan, design))
    return list(dict.fromkeys([*written, *curve_questions(plan, design), *moderator_questions(plan, design)]))


def blocks_for(outcome: str, plan: Plan, design: Design) -> tuple[str, ...]:
    """Those of a test that names none. Empty stands for all."""
    if plan.block or not plan.baseline or is_surveyed(outcome, plan, design):
        return plan.block
    return tuple(block.name for block in design.scored_blocks if block.name not in plan.baseline)


def blocks_of(question: ResearchQuestion, plan: Plan, design: Design) -> list[Block]:
    """The blocks whose trials answer a question."""
    column = plan.codes[question.outcome].text if question.outcome in plan.codes else question.outcome
    named = [block for block in design.scored_blocks if not question.blocks or block.name in question.blocks]
    if question.response is not None:
        return [block for block in named if block.name not in design.not_offering(question.response)]
    return [block for block in named if column in (*block.outcomes, *(own.name for own in block.columns))]


def curve_questions(plan: Plan, design: Design) -> Iterator[ResearchQuestion]:
    """For each comparison, or else for the one condition, of each outcome that all the rounds record."""
    labels = design.labels | plan.labels
    alone = (ResearchQuestion("", name, labels=labels) for name in (*outcomes(plan, design), *plan.secondary))
    for compared in (_comparisons(plan, design) if design.varied else alone) if plan.curve else ():
        question = replace(compared, test=CURVE, blocks=plan.curve, items=(), alternative="two-sided")
        if len(blocks_of(question, plan, design)) == len(plan.curve):
            yield question


def moderator_questions(plan: Plan, design: Design) -> Iterator[ResearchQuestion]:
    for compared in _comparisons(plan, design) if plan.moderator else ():
        yield replace(compared, test=MODERATOR, moderator=plan.moderator, alternative="two-sided")


def _comparisons(plan: Plan, design: Design) -> Iterator[ResearchQuestion]:
    """The planned ones, or else the default ones."""
    entries = plan.compare or (_default_entries(plan, design) if design.varied else [])
    return (question for entry in entries for question in spell_out(entry, plan, design))


def spell_out(entry: Comparison | Procedure, plan: Plan, design: Design) -> list[ResearchQuestion]:
    if entry.response is not None:
        names: tuple[str, ...] = ("response",)
    elif fixed := find_test(entry.test).needs.outcome:
        names = _guessed(entry, plan, design) or (fixed,)
    else:
        names = entry.outcome or (*outcomes(plan, design), *plan.secondary)
    by, against = (entry.by, entry.against) if isinstance(entry, Procedure) else (None, None)
    scope = (entry.response, (), entry.item, entry.alternative, by, against, design.labels | plan.labels)
    blank = ResearchQuestion(entry.test, "", entry.levels, *scope)
    asked = [
        replace(blank, outcome=name, blocks=entry.block or blocks_for(name, plan, design))
        for name in names
        if name != against or entry.outcome
    ]
    return [question for question in asked if entry.outcome or not levels_lacking(question, design)] or asked


def levels_lacking(question: ResearchQuestion, design: Design) -> list[str]:
    """Those of its conditions in which the way that advice is given leaves the outcome undefined."""
    if question.outcome not in design.advice_columns:
        return []
    blocks = [block for block in design.scored_blocks if not question.blocks or block.name in question.blocks]
    cells = [cell for block in blocks for cell, its in block.advice.items() if question.outcome in its.columns]
    places = [(design.locate(cell) or {}).items() for cell in cells]
    return [name for name in question.levels if not any((design.locate(name) or {}).items() <= one for one in places)]


def smallest_effect(plan: Plan, design: Design, question: ResearchQuestion) -> float | None:
    if isinstance(plan.smallest_effect, dict):
        return plan.smallest_effect.get(question.outcome)
    first = next(iter(outcomes(plan, design)), "response")
    both_are_shares = {first, question.outcome} <= {"correct", "response", *design.question_columns("correct")}
    return plan.smallest_effect if question.outcome == first or both_are_shares else None


def covariates(plan: Plan, question: ResearchQuestion) -> list[str]:
    """Those of the participant table that the question's test adjusts for."""
    names = [name for name in plan.covariates if name not in (question.outcome, question.moderator)]
    return names if find_test(question.test).takes_covariates else []


def baseline_of(question: ResearchQuestion, plan: Plan, design: Design) -> ResearchQuestion | None:
    """What the question's test adjusts for in the baseline: its own outcome if that is recorded there, or else the
    main one, such as accuracy. A test that looks at the baseline's own trials is not adjusted."""
    if not plan.baseline or not find_test(question.test).takes_covariates or set(question.blocks) & set(plan.baseline):
        return None
    recorded = {name for block in design.scored_blocks if block.name in plan.baseline for name in block.outcomes}
    name = next((name for name in (question.outcome, *design.main_outcomes) if name in recorded), None)
    return ResearchQuestion("", name, blocks=plan.baseline, labels=question.labels) if name else None


def is_surveyed(outcome: str, plan: Plan, design: Design) -> bool:
    """Whether the outcome is in the participant table, with one value a person or one a round."""
    return is_personal(outcome, plan, design) or outcome in design.rounds


def is_personal(outcome: str, plan: Plan, design: Design) -> bool:
    """Whether the outcome has one value a person, and not one a trial."""
    return plan.codes[outcome].text not in design.trial_texts if outcome in plan.codes else outcome in design.personal


def uncompared_levels(plan: Plan, design: Design) -> list[str]:
    """Those that no written test sets against another. A plan without any compares every level by default."""
    tests = [TESTS.get(entry.test) for entry in plan.tests]
    if not (plan.compare or tests) or any(test is None or test.covers == "all" for test in tests):
        return []
    pairs = [[set((design.locate(name) or {}).values()) for name in entry.levels] for entry in plan.compare]
    compared = {level for first, second in pairs for level in first | second}
    return [level for factor in design.varied for level in factor.levels if level not in compared]


def _guessed(entry: Comparison | Procedure, plan: Plan, design: Design) -> tuple[str, ...]:
    """The questions that a test against chance looks at: those that it names, or all where no task has a chance."""
    if not find_test(entry.test).needs.chance:
        return ()
    if entry.outcome and design.question_columns("correct").keys() & entry.outcome:
        return entry.outcome
    named = entry.block or blocks_for("", plan, design)
    blocks = [block for block in design.scored_blocks if not named or block.name in named]
    if any(block.chance is not None for block in blocks):
        return ()
    return tuple(dict.fromkeys(c.name for block in blocks for c in block.columns if c.chance is not None))


def _default_entries(plan: Plan, design: Design) -> list[Comparison | Procedure]:
    if design.varied:
        return default_comparisons(plan, design)
    guessable = any(
        block.chance is not None or any(column.chance is not None for column in block.columns)
        for block in design.scored_blocks
    )
    return [Procedure(test=DEFAULT_ALONE)] if guessable else []


def default_comparisons(plan: Plan, design: Design) -> list[Comparison | Procedure]:
    """Each level against its factor's first. An outcome that some levels lack is compared among the others."""
    names, pairs = (*outcomes(plan, design), *plan.secondary), dict[tuple[str, str], list[str]]()
    for factor, name in product(design.varied, names):
        question = ResearchQuestion("", name, factor.levels, blocks=blocks_for(name, plan, design))
        having = [level for level in factor.levels if level not in levels_lacking(question, design)]
        for level in having[1:]:
            pairs.setdefault((level, having[0]), []).append(name)
    return [Comparison(levels=pair, outcome=its) for pair, its in pairs.items()]
