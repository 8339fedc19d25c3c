"""Spells a plan out: defaults filled in, and one question for each outcome. Readable without pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analysis.design import Design
from analysis.inference.question import ResearchQuestion
from analysis.plan.entries import Comparison, Procedure
from analysis.procedures import DEFAULT_ALONE, TESTS, find_test

if TYPE_CHECKING:
    from analysis.plan.schema import Plan


def outcomes(plan: Plan, design: Design) -> tuple[str, ...]:
    if plan.outcomes:
        return plan.outcomes
    blocks = [block for block in design.scored_blocks if not plan.block or block.name in plan.block]
    recorded = {outcome for block in blocks for outcome in block.outcomes}
    candidates = [name for name in design.main_outcomes if name in recorded]
    return tuple([*candidates, *plan.codes, *(scale.name for scale in design.scales)][:1])


def questions(plan: Plan, design: Design) -> list[ResearchQuestion]:
    entries: list[Comparison | Procedure] = [*plan.compare, *plan.tests] or _default_entries(plan, design)
    return list(dict.fromkeys(question for entry in entries for question in spell_out(entry, plan, design)))


def spell_out(entry: Comparison | Procedure, plan: Plan, design: Design) -> list[ResearchQuestion]:
    if entry.response is not None:
        names: tuple[str, ...] = ("response",)
    elif fixed := find_test(entry.test).needs.outcome:
        names = _guessed(entry, plan, design) or (fixed,)
    else:
        names = entry.outcome or (*outcomes(plan, design), *plan.secondary)
    by, against = (entry.by, entry.against) if isinstance(entry, Procedure) else (None, None)
    scope = (entry.response, entry.block or plan.block, entry.item, entry.alternative, by, against, plan.labels)
    return [
        ResearchQuestion(entry.test, name, entry.levels, *scope) for name in names if name != against or entry.outcome
    ]


def smallest_effect(plan: Plan, design: Design, question: ResearchQuestion) -> float | None:
    if isinstance(plan.smallest_effect, dict):
        return plan.smallest_effect.get(question.outcome)
    first = next(iter(outcomes(plan, design)), "response")
    both_are_shares = {first, question.outcome} <= {"correct", "response", *design.question_columns("correct")}
    return plan.smallest_effect if question.outcome == first or both_are_shares else None


def covariates(plan: Plan, question: ResearchQuestion) -> list[str]:
    """Those that the question's test adjusts for."""
    return [name for name in plan.covariates if name != question.outcome and find_test(question.test).takes_covariates]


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
    named = entry.block or plan.block
    blocks = [block for block in design.scored_blocks if not named or block.name in named]
    if any(block.chance is not None for block in blocks):
        return ()
    return tuple(dict.fromkeys(c.name for block in blocks for c in block.columns if c.chance is not None))


def _default_entries(plan: Plan, design: Design) -> list[Comparison | Procedure]:
    if design.varied:
        return [Comparison(levels=(level, f.levels[0])) for f in design.varied for level in f.levels[1:]]
    guessable = any(
        block.chance is not None or any(column.chance is not None for column in block.columns)
        for block in design.scored_blocks
    )
    return [Procedure(test=DEFAULT_ALONE)] if guessable else []
