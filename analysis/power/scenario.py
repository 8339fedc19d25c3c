"""What `power` simulates: one planned test, the study's design, and assumptions about the truth."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.design import Design
from analysis.errors import AnalysisError
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Kind
from analysis.plan.questions import baseline_of, blocks_of, covariates, is_personal, questions, smallest_effect
from analysis.plan.schema import Plan
from analysis.power.flow import TrialFlow
from analysis.power.pilot import estimate_spread, first_accuracy, read_pilot
from analysis.procedures import DEFAULT_COMPARISON, find_test
from analysis.procedures.record import Power, StatisticalTest, WeightedConditions
from analysis.stats.simulation import Spread

USUAL_ACCURACY, USUAL_EFFECT, USUAL_LOG_TIME_SD = 0.6, 0.1, 0.6
USUAL_FIRST_ACCURACY = 0.5
USUAL_SLOPE = 0.3  # in logits: how much a condition's effect differs between people
# For other outcomes: the shares of one answer's variance that come from each source, in the order of Spread.
USUAL_SHARES = (0.25, 0.15, 0.05, 0.05, 0.5)


@dataclass(frozen=True)
class Scenario:
    question: ResearchQuestion
    test: StatisticalTest
    power: Power
    design: Design
    plan: Plan  # as far as it bears on this question. Covariates are not simulated
    flow: TrialFlow  # the blocks that the question is about
    column: str  # of the trial table, which items must fill to count. Empty for a survey's outcome
    survey_columns: tuple[str, ...]  # those of the participant table that hold a survey's outcome
    kind: Kind
    arms: tuple[str, ...]  # the first has the effect
    coefficients: tuple[int, ...]
    items: int  # different ones, of which a person may get a sample
    fixed_items: bool  # the test or the outcome allows no more items
    baseline: float
    effect: float  # in the outcome's units; for a time, a share
    bound: float  # of a test of equivalence
    spread: Spread
    source: str  # of the spread
    tests: int  # planned p-values
    alpha: float
    first_accuracy: float = USUAL_FIRST_ACCURACY  # of the answers that come before the advice
    guessed_flow: bool = False  # the design does not say who takes which block, nor from where the conditions differ
    unadjusted: bool = False  # the test adjusts for a baseline, and its simulation does not
    branched: tuple[str, ...] = ()  # the blocks that only some people get. The empty name stands for the whole test
    asked: float = 0.0  # the share of people who get what has an `if`

    @property
    def shift(self) -> float:
        """The effect on the scale that is analysed, in the predicted direction."""
        size = float(np.log1p(self.effect)) if self.kind == "time" else self.effect
        return -size if self.question.alternative == "less" else size

    def flow_with(self, items: int) -> TrialFlow:
        return self.flow if self.fixed_items else self.flow.resized(items, self.column)


def build_scenario(
    design: Design,
    plan: Plan,
    flow: TrialFlow | None = None,
    *,
    number: int | None = None,
    effect: float | None = None,
    accuracy: float | None = None,
    sd: float | None = None,
    asked: float | None = None,
    pilot: Path | None = None,
) -> Scenario:
    """`number` picks a planned test, from 1. The default is the first that can be simulated. Without a `flow`, trials
    are dealt as far as the design tells."""
    planned = questions(plan, design)
    question, power = _pick(planned, number)
    personal = is_personal(question.outcome, plan, design)
    surveyed = (question.outcome,) if personal else tuple(design.rounds.get(question.outcome, ()))
    blocks, test = [] if surveyed else blocks_of(question, plan, design), find_test(question.test)
    blocks = [block for block in blocks if not test.needs.chance or block.chance_of(question.outcome) is not None]
    code = plan.codes.get(question.outcome)
    binary = question.outcome in design.shares or (code is not None and (code.low, code.high) == (0, 1))
    column = "" if surveyed else code.text if code else question.outcome
    of_people = {*surveyed, *covariates(plan, question), question.moderator, code and code.text}
    branched = [block.name for block in blocks if column in design.branched.get(block.name, ())]
    branched += [""] * bool(of_people.intersection(design.branched.get("", ())))
    if branched and asked is None:
        blocks = [block for block in blocks if block.name not in branched]
        if "" in branched or not blocks:
            raise AnalysisError("an `if` decides who is in this test. Give the share that you expect, as --asked 0.5.")
    # Trials bear on a survey's outcome only through the variants that people saw.
    dealt = blocks or [block for block in design.scored_blocks if block.variants]
    if any(one.variants for one in dealt) and (test.unit, test.covers) == ("participant", "pair"):
        # Such a test's result counts only if the default test confirms it.
        question, power = _pick([replace(question, test=DEFAULT_COMPARISON)], None)
        test = find_test(question.test)
    simulated = (power.conditions or _conditions)(question, design)
    arms = simulated.names
    guessed = flow is None and not all(block.dealing for block in design.scored_blocks)
    before = baseline_of(question, plan, design)
    taken_by_all = design.branched.keys().isdisjoint(plan.baseline)
    adjusted = plan.baseline if before and before.outcome == column and power.unlimited and taken_by_all else ()
    flow = (flow or TrialFlow.outlined(design)).only([*(block.name for block in dealt), *adjusted])
    flow = replace(flow, baseline=adjusted)
    kind: Kind = "share" if binary else "time" if question.outcome == "rt_ms" else "number"
    smallest = smallest_effect(plan, design, question)
    if effect is None:
        effect = 0.0 if test.equivalence else smallest or (None if kind == "number" else USUAL_EFFECT)
    if effect is None:
        raise AnalysisError(f"say what difference in {question.outcome} matters: `smallest_effect`, or --effect.")
    first = USUAL_FIRST_ACCURACY
    if pilot is not None:
        sample, first = read_pilot(pilot, question), first_accuracy(pilot, question) or first
        spread, source = estimate_spread(replace(sample, kind=kind)), f"estimated from {pilot}"
        control = sample.rows.value[sample.within(arms[-1])]
        observed = float((control if len(control) else sample.rows.value).mean())
        accuracy = accuracy or float(np.clip(observed, 0.02, 0.98))
    else:
        spread, source = _assumed_spread(kind, sd, design), "assumed"
    baseline = (accuracy or USUAL_ACCURACY) if binary else 0.0
    if len(arms) == 1 and test.needs.chance:
        baseline = next(chance for block in blocks if (chance := block.chance_of(question.outcome)) is not None)
    shown = (item for step in flow.steps for one in step.showings.values() for item in one.items)
    if test.unit == "both" and any(len(item.variants) > 1 for item in shown):
        # A pilot of a few items cannot tell this from how its items differ, so it is always assumed.
        usual = _assumed_spread(kind, float(np.hypot(spread.latent, spread.residual or 0)), design)
        spread = replace(spread, variant=usual.item_by_condition)
    family = question.outcome in plan.secondary
    tests = sum(find_test(q.test).family_size(q, design) for q in planned if (q.outcome in plan.secondary) == family)
    bound = float(np.log1p(smallest or 0)) if kind == "time" else smallest or 0.0
    scenario = Scenario(
        question=question,
        test=test,
        power=power,
        design=design,
        plan=Plan(
            outcomes=(question.outcome,),
            codes=plan.codes,
            smallest_effect=bound or None,
            alpha=plan.alpha,
            baseline=adjusted,
        ),
        flow=flow,
        column=column,
        survey_columns=surveyed,
        kind=kind,
        arms=arms,
        coefficients=simulated.weights,
        items=1 if surveyed else len(question.items) or flow.items(column),
        fixed_items=bool(surveyed or question.items) or test.needs.one_answer,
        baseline=baseline,
        effect=effect,
        bound=bound,
        spread=spread,
        source=source,
        tests=tests,
        alpha=plan.alpha / tests,
        first_accuracy=first,
        guessed_flow=guessed,
        unadjusted=bool(before and not adjusted),
        branched=tuple(branched),
        asked=asked or 0.0,
    )
    if not scenario.items:
        raise AnalysisError(f"no item records {question.measure}, so there is nothing to simulate.")
    if binary and not 0.001 <= baseline + scenario.shift <= 0.999:
        raise AnalysisError(
            f"an accuracy of {baseline:g} and an effect of {scenario.shift:g} give {baseline + scenario.shift:g}, "
            "which is no share between 0 and 1. Lower --effect (0.1 is ten points), or change --accuracy."
        )
    return scenario


def _pick(planned: list[ResearchQuestion], number: int | None) -> tuple[ResearchQuestion, Power]:
    if number is not None and number > len(planned):
        raise AnalysisError(f"the plan has {len(planned)} tests, so there is no number {number}.")
    candidates = planned if number is None else [planned[number - 1]]
    if not candidates:
        raise AnalysisError("the study plans no test. Add `compare` under `analysis`.")
    for question in candidates:
        if power := find_test(question.test).power:
            return question, power
    raise AnalysisError(f"power is simulated for comparisons and tests against chance, not for {candidates[0].test}.")


def _conditions(question: ResearchQuestion, design: Design) -> WeightedConditions:
    covers = find_test(question.test).covers
    if covers == "each":
        return WeightedConditions((question.levels or design.cells)[:1], (1,))
    if covers == "pair":
        return WeightedConditions(question.levels, (1, -1))
    if not design.varied:
        raise AnalysisError(f"power is simulated for comparisons of conditions, and {question.test} has none here.")
    first, second, *others = design.varied[0].levels
    return WeightedConditions((second, first, *others), (1, -1, *[0] * len(others)))


def _assumed_spread(kind: str, sd: float | None, design: Design) -> Spread:
    if kind == "share":
        within = any(factor.assign == "within" for factor in design.varied)
        return Spread(participant_by_condition=USUAL_SLOPE * within)
    if sd is None and kind == "number":
        raise AnalysisError("this outcome needs a standard deviation: give --sd (of a single answer), or --pilot.")
    return Spread(*((sd or USUAL_LOG_TIME_SD) * share**0.5 for share in USUAL_SHARES))
