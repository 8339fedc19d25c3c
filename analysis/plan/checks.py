"""Finds, before anyone takes part, the planned analyses that the study's data could not answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.design import EVERYONE, PARTIAL_CREDIT, TRIAL_OUTCOMES, Design
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed, unknown
from analysis.plan.entries import Comparison, Problem, Procedure
from analysis.plan.questions import (
    blocks_of,
    curve_questions,
    is_personal,
    levels_lacking,
    moderator_questions,
    outcomes,
    questions,
    smallest_effect,
    spell_out,
)
from analysis.procedures import TESTS, not_installed
from analysis.reliance import OUTCOMES

if TYPE_CHECKING:
    from analysis.plan.schema import Plan

TAKEN_NAMES = (*TRIAL_OUTCOMES, "participant", "condition", "block", "item", "trial", "response", "id", "text", "value")
MAX_MODERATOR_OPTIONS = 6


def problems(plan: Plan, design: Design) -> list[Problem]:
    found = list(_name_problems(plan, design))
    lists: dict[str, Iterable[Comparison | Procedure]] = {"compare": plan.compare, "tests": plan.tests}
    for key, entries in lists.items():
        for index, entry in enumerate(entries):
            messages = list(_entry_problems(entry, plan, design))
            if not messages and not found:
                spelt = spell_out(entry, plan, design)
                messages = [message for question in spelt for message in _fit_problems(question, plan, design)]
                if not spelt:
                    messages = ["no task has right answers or ratings, so name an `outcome` or a `response`."]
            found += [((key, index), message) for message in dict.fromkeys(messages)]
    return found or [*_learning_problems(plan, design), *_untested_advice(plan, design)]


def _learning_problems(plan: Plan, design: Design) -> Iterator[Problem]:
    order = [block.name for block in design.scored_blocks]
    recorded = {name for block in design.scored_blocks if block.name in plan.baseline for name in block.outcomes}
    if plan.baseline and set(plan.baseline) >= set(order):
        yield ("baseline",), "every block is in the baseline, so none is left to compare."
    elif plan.baseline and not recorded.intersection(design.main_outcomes):
        yield ("baseline",), "the baseline has no right answers, ratings or scores to adjust for."
    if plan.curve and (len(plan.curve) < 2 or list(plan.curve) != [name for name in order if name in plan.curve]):
        yield ("curve",), "a curve has two blocks or more, each once, in the order in which people take them."
    elif plan.curve and not any(curve_questions(plan, design)):
        yield ("curve",), "no planned outcome is recorded in all of these blocks."
    if name := plan.moderator:
        asked = list(moderator_questions(plan, design))
        if name not in (allowed := (*design.personal, *design.choices)):
            yield ("moderator",), unknown("survey question or scale", name, allowed)
        elif not asked:
            yield ("moderator",), "a moderator changes a comparison of two conditions, and this study has none."
        elif any(question.outcome == name for question in asked):
            yield ("moderator",), f"{name} is an outcome, so it cannot be the moderator too."
        elif len(design.options.get(name, ())) > MAX_MODERATOR_OPTIONS:
            yield ("moderator",), f"each option is a test of its own, so a moderator has up to {MAX_MODERATOR_OPTIONS}."


def _untested_advice(plan: Plan, design: Design) -> Iterator[Problem]:
    """An outcome is left out of the comparisons that cannot have it, and that must not be all of them."""
    tested = {question.outcome for question in questions(plan, design)} if design.advice_columns else set()
    inherited = not (plan.compare or plan.tests) or any(not (one.outcome or one.response) for one in plan.compare)
    for key, names in (("outcomes", plan.outcomes), ("secondary", plan.secondary)):
        for index, name in enumerate(names):
            if design.varied and inherited and name in design.advice_columns and name not in tested:
                yield (key, index), f"{_only_where(name)}, and the plan compares no two such levels."


def _only_where(name: str) -> str:
    return f"{name} is compared only between levels with {OUTCOMES[name].setting}"


def known_outcomes(plan: Plan, design: Design) -> list[str]:
    recorded = [name for block in design.scored_blocks for name in block.outcomes if name != "reason"]
    return [*recorded, *design.personal, *design.rounds, *plan.codes]


def _name_problems(plan: Plan, design: Design) -> Iterator[Problem]:
    known = known_outcomes(plan, design)
    lists = (
        ("outcomes", "outcome", plan.outcomes, known),
        ("secondary", "outcome", plan.secondary, known),
        ("block", "scored block", plan.block, [block.name for block in design.scored_blocks]),
        ("baseline", "scored block", plan.baseline, [block.name for block in design.scored_blocks]),
        ("curve", "scored block", plan.curve, [block.name for block in design.scored_blocks]),
        ("covariates", "survey question or scale", plan.covariates, (*design.personal, *design.choices)),
    )
    for key, kind, names, allowed in lists:
        for index, name in enumerate(names):
            if name not in allowed:
                yield (key, index), _unknown_outcome(name, known) if kind == "outcome" else unknown(kind, name, allowed)
    for index, name in enumerate(plan.secondary):
        if name in outcomes(plan, design):
            yield ("secondary", index), f"{name} is a primary outcome, so it cannot be secondary too."
    yield from label_problems(plan, design, [*known, *design.choices])
    for index, name in enumerate(plan.covariates):
        if name in plan.outcomes:
            yield ("covariates", index), f"{name} is an outcome, so it cannot be a covariate too."
    texts = [*design.texts, *(["reason"] if any("reason" in b.outcomes for b in design.scored_blocks) else [])]
    texts += design.question_columns("text")
    for name, code in plan.codes.items():
        if code.text not in texts:
            yield ("codes", name, "text"), unknown("free text", code.text, texts)
        if not 0 < code.high - code.low <= 100:
            yield ("codes", name), "`high` must be above `low`, by 100 at most."
        if name in (
            *TAKEN_NAMES,
            *design.task_outcomes,
            *design.personal,
            *texts,
            *(factor.name for factor in design.factors),
        ):
            yield ("codes", name), f"{name} is already the name of a column. Choose another."
    if isinstance(plan.smallest_effect, dict):
        effects = plan.smallest_effect
        for name in effects:
            if name not in (*known, "response"):
                yield ("smallest_effect", name), unknown("outcome", name, known)
    else:
        effects = dict.fromkeys(outcomes(plan, design)[:1], plan.smallest_effect or 0.0)
    if any(effects.get(name, 0) >= 1 for name in design.shares):
        yield ("smallest_effect",), "a difference in accuracy is a share below 1: write 0.10 for ten points."
    if effects.get("rt_ms", 0) >= 10:
        yield ("smallest_effect",), "a difference in time is a share, not milliseconds: write 0.10 for 10% longer."
    if (plan.exclude.min_rt_ms or 0) >= (plan.exclude.max_rt_ms or float("inf")):
        yield ("exclude", "max_rt_ms"), "this must be above `min_rt_ms`, or no trial is left."


def label_problems(plan: Plan, design: Design, measures: Sequence[str]) -> Iterator[Problem]:
    names = [*measures, *(name for factor in design.factors for name in (factor.name, *factor.levels)), *design.cells]
    for name in plan.labels:
        if name not in names:
            yield ("labels", name), unknown("outcome, factor or level", name, names)
    for group in (measures, *(factor.levels for factor in design.factors)):
        seen: dict[str, str] = {}
        for name in group:
            if (other := seen.setdefault(text := plan.labels.get(name, name), name)) != name:
                yield ("labels",), f"{other} and {name} would both be called “{text}”."


def _unknown_outcome(name: str, known: list[str]) -> str:
    if numbers := [one for one in known if one in (f"{name}_score", f"{name}_correct") or one.startswith(f"{name}=")]:
        return f"{name} holds no number. Name one of its numeric columns, such as {listed(numbers[:3], 'or')}."
    if name in PARTIAL_CREDIT:
        return (
            f"{name} needs the agent's values: a scored block of predict-action that asks for an action, not a move on "
            "screen, of an agent or of recordings with `values`. No question or factor may have the same name."
        )
    if name in OUTCOMES and OUTCOMES[name].setting:
        return f"{name} needs a scored block with {OUTCOMES[name].setting}."
    return unknown("outcome", name, known)


def _entry_problems(entry: Comparison | Procedure, plan: Plan, design: Design) -> Iterator[str]:
    known, blocks = known_outcomes(plan, design), [block.name for block in design.scored_blocks]
    yield from (_unknown_outcome(name, known) for name in entry.outcome if name not in known)
    yield from (unknown("scored block", name, blocks) for name in entry.block if name not in blocks)
    levels = [*(level for factor in design.factors for level in factor.levels), *design.cells]
    places = [design.locate(name) for name in entry.levels]
    pooled = [EVERYONE] * isinstance(entry, Procedure)
    yield from (unknown("level", n, levels) for n in entry.levels if design.locate(n) is None and n not in pooled)
    if entry.response is not None and entry.outcome:
        yield "give `response` or `outcome`, not both."
    if (test := TESTS.get(entry.test)) is None:
        yield not_installed(entry.test)
        return
    if (test.covers == "pair") != isinstance(entry, Comparison):
        yield f"{test.name} belongs under `{'compare' if test.covers == 'pair' else 'tests'}`."
    if test.needs.chance and (keyed := design.question_columns("correct")):
        if not {*entry.outcome} <= {test.needs.outcome, *keyed}:
            yield f"{test.name} looks at right answers, such as {next(iter(keyed))}."
    elif entry.outcome and test.needs.outcome and entry.outcome != (test.needs.outcome,):
        yield f"{test.name} always looks at {test.needs.outcome}, so leave `outcome` out."
    if isinstance(entry, Procedure):
        if entry.by and not test.takes_by:
            yield f"`by` belongs to {listed(f'`{other.name}`' for other in TESTS.values() if other.takes_by)} only."
        if bool(entry.against) != test.needs.against:
            yield f"{test.name} {'takes no `against`' if entry.against else 'needs `against`, the second measure'}."
        elif entry.against and entry.against not in known:
            yield _unknown_outcome(entry.against, known)
        elif entry.against and entry.against in (entry.outcome or outcomes(plan, design)):
            yield f"{entry.against} is correlated with itself."
        if entry.levels and test.covers == "all":
            yield f"{test.name} uses all conditions, so leave `levels` out."
    elif places[0] and places[1]:
        if places[0] == places[1]:
            yield f"{entry.levels[0]} is compared with itself."
        elif places[0].keys() != places[1].keys():
            yield f"{entry.levels[0]} and {entry.levels[1]} are not levels of the same factor, so their trials overlap."


def _fit_problems(question: ResearchQuestion, plan: Plan, design: Design) -> Iterator[str]:
    test, personal = TESTS[question.test], is_personal(question.outcome, plan, design)
    blocks, surveyed = blocks_of(question, plan, design), personal or question.outcome in design.rounds
    if not surveyed and not blocks:
        responses = [response for block in design.scored_blocks for response in block.responses]
        if question.response is not None and question.response not in responses:
            yield unknown("response", question.response, responses)
        else:
            yield f"{question.scope or 'the study'} does not record {question.measure}."
        return
    if lacking := levels_lacking(question, design):
        yield f"{_only_where(question.outcome)}, and {listed(lacking)} {'have' if lacking[1:] else 'has'} none."
    other = replace(question, outcome=question.against or "", response=None)
    of_trials = other.outcome and not is_personal(other.outcome, plan, design) and other.outcome not in design.rounds
    if of_trials and not blocks_of(other, plan, design):
        yield f"{question.scope or 'the study'} does not record {other.outcome}."
    if question.items and blocks and all(block.item_names for block in blocks):
        names = [name for block in blocks for name in block.item_names]
        yield from (unknown("item", name, names) for name in question.items if name not in names)
    within = False
    if test.covers == "pair":
        a, b = (design.locate(name) or {} for name in question.levels)
        within = all(f.assign == "within" for f in design.factors if a.get(f.name) != b.get(f.name))
    name, needs = test.name, test.needs
    if (personal and within) or (surveyed and (needs.trials or question.by)):
        yield f"{question.outcome} is measured once a person, so it cannot be compared within people."
    if needs.people == "same" and not within and test.covers == "pair":
        yield f"{name} needs the same people in both conditions. For different people use {needs.instead}."
    if needs.people == "different" and within:
        yield f"{name} needs different people in the two conditions. For the same people use {needs.instead}."
    kind = {"same": "within", "different": "between"}.get(needs.people)
    if kind and test.covers == "all" and all(factor.assign != kind for factor in design.varied):
        yield f"{name} needs a factor that varies {kind} participants. Use {needs.instead}."
    if needs.one_answer and not surveyed and (len(question.items) or sum(b.items for b in blocks)) > 1:
        yield f"{name} needs one answer a person and condition. Name one `item`, or use the default test."
    if question.by == "item" and any(block.sampled_from for block in blocks):
        yield "`by: item` needs everyone to answer every item, and with `sample` or `split` nobody does."
    if needs.yes_or_no and question.outcome in ("rt_ms", *design.amounts):
        yield f"{name} needs a yes-or-no outcome, and {question.outcome} is none."
    if needs.chance and all(block.chance_of(question.outcome) is None for block in blocks):
        guessed = "this task" if question.outcome == "correct" else question.outcome
        yield f"{guessed} has no chance level to test against."
    if needs.smallest_effect and smallest_effect(plan, design, question) is None:
        yield f"{name} needs a `smallest_effect` for {question.outcome}."
    if len(design.varied) + bool(question.by) < needs.factors:
        factors = "a factor" if needs.factors == 1 else "two factors"
        yield f"{test.wording.noun} needs {factors}{', or `by`' * test.takes_by}."
