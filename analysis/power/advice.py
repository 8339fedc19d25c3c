"""A power grid in words: what was assumed, the table, and whether more people or more clips would help."""

from collections.abc import Iterator

from analysis.design import Design
from analysis.phrases import counted, listed, percent, rounded
from analysis.plan.schema import Plan
from analysis.power.flow import TrialFlow
from analysis.power.grid import ENOUGH, Point, planned_total, power_grid
from analysis.power.scenario import Scenario, build_scenario
from analysis.power.study import DealtStudy
from analysis.reliance import AFTER_FIRST, AFTER_PRESS, OUTCOMES
from analysis.results import wording
from analysis.results.printout import columns
from analysis.stats.thresholds import MIN_ITEMS


def planned_point(scenario: Scenario, points: list[Point]) -> Point:
    size = planned_total(scenario), scenario.items
    return next(point for point in points if (point.participants, point.items) == size)


def _scaled_down(scenario: Scenario) -> bool:
    return planned_total(scenario) < scenario.design.participants


def assumptions(scenario: Scenario, runs: int) -> Iterator[str]:
    question, spread = scenario.question, scenario.spread
    versus = " vs ".join([*scenario.arms, "chance"][:2]) if scenario.test.needs.factors < 2 else "the interaction"
    stand_in = scenario.power.stand_in and f", simulated as {scenario.power.stand_in}"
    versus = versus if scenario.question.levels or not scenario.power.slopes else "over the rounds"
    yield f"Test: {wording.outcome_name(question)}, {versus.removeprefix('all ')} ({question.test}{stand_in})."
    start, end = scenario.baseline, scenario.baseline + scenario.shift
    truth = {
        "share": f"{100 * scenario.effect:g} points, from {percent(start)} to {percent(end)}",
        "time": f"{100 * scenario.effect:g}% in time",
    }.get(scenario.kind, f"{scenario.effect:g}")
    yield f"True difference: {truth}."
    yield from [scenario.power.slopes.assumes] if scenario.power.slopes else []
    scale = {"share": " in logits", "time": " of log time"}.get(scenario.kind, "")
    parts = [f"{name.replace('_', ' ')} {value:.2g}" for name, value in vars(spread).items() if value is not None]
    yield f"Standard deviations{scale} ({scenario.source}): {', '.join(parts)}."
    if not scenario.survey_columns and (scenario.test.unit != "both" or scenario.items < MIN_ITEMS):
        yield "Items are not random in this test as planned, so the difference is taken to be the same for each."
    yield from _dealing(scenario)
    holm = f" (Holm's strictest step for {scenario.tests} planned tests)" * (scenario.tests > 1)
    yield f"Level: {scenario.alpha:.3g}{holm}, {question.alternative}. {runs:,} simulated studies for each size."


def _dealing(scenario: Scenario) -> Iterator[str]:
    """Where a study's trials tell less than their number suggests."""
    if scenario.guessed_flow:
        yield (
            "This design does not say who takes which block, from where the conditions differ, or which items have a "
            "key, so the power may be too high. Use the study file, or export the study again."
        )
    if scenario.branched and scenario.asked:
        yield f"What has an `if` is asked of {percent(scenario.asked)} of the people."
    elif scenario.branched:
        yield f"Nobody is counted for {listed(scenario.branched)}, since an `if` decides. --asked gives their share."
    if scenario.flow.baseline:
        yield "The test adjusts for the baseline, in which each person is taken to be as able as afterwards."
    elif scenario.unadjusted:
        yield "The adjustment for the baseline is not simulated. It usually adds power."
    for block, size in {step.block: step.rules.sample for step in scenario.flow.steps}.items():
        if size and not scenario.fixed_items:
            yield f"Each person gets {size} of the items of {block}, however many there are."
    study = DealtStudy(scenario, len(scenario.design.cells), scenario.items)
    if not len(study.arm):
        return
    pressed = scenario.column in AFTER_PRESS and scenario.design.has_task("interrupt")
    if pressed or (scenario.column in scenario.design.advice_columns and scenario.kind == "share"):
        many = DealtStudy(scenario, 40 * len(scenario.design.cells), scenario.items)
        each, where = len(many.arm) / len(set(many.trials.person)), OUTCOMES[scenario.column].defined
        first = f", with {percent(scenario.first_accuracy)} of first answers right" * (scenario.column in AFTER_FIRST)
        yield f"The outcome exists where {where}: on about {rounded(each, '.0f')} of a person's trials{first}."
    if len({*zip(study.trials.person, study.stimulus, strict=True)}) < len(study.arm):
        yield "Someone who meets an item again is taken to answer as before, so it counts once."
    crossed_over = study.treated[study.trials.cell] != (study.arm == 0)
    if not scenario.power.slopes and (
        untouched := max(crossed_over[study.arm == arm].mean() for arm in set(study.arm))
    ):
        share = percent(untouched)
        yield f"The difference does not act on {share} of the trials, which come before the conditions differ."


def table(scenario: Scenario, points: list[Point]) -> str:
    planned = planned_point(scenario, points)
    power = {
        (p.participants, p.items): ("no test" if p.no_test else percent(p.power)) + " *" * (p == planned)
        for p in points
    }
    counts = sorted({p.items for p in points})
    rows = [
        [f"{total:,}" if total else "no limit", *(power.get((total, count), "") for count in counts)]
        for total in dict.fromkeys(p.participants for p in points)
    ]
    mark = "in place of the planned size" if _scaled_down(scenario) else "as planned"
    return columns([["participants", *(counted(count, "item") for count in counts)], *rows]) + f"\n* {mark}"


def advice(scenario: Scenario, points: list[Point]) -> Iterator[str]:
    planned = planned_point(scenario, points)
    if planned.no_test:
        yield f"As planned, the test gives no p-value, and so has no power. {planned.no_test}"
    elif _scaled_down(scenario):
        yield (
            f"The planned {scenario.design.participants:,} participants are too many to simulate. With "
            f"{planned.participants:,} the study has {percent(planned.power)} power, so as planned it has at least "
            "that."
        )
    else:
        yield f"As planned, the study has {percent(planned.power)} power."
    if planned.unit == "variant":
        yield "People who see the same variants count as one, so the number of variants limits what people add."
    elif planned.unit == "participant" and not planned.no_test:
        yield "The participant is the unit, so its conclusion will cover these clips only."
    if planned.power >= ENOUGH or all(point.no_test for point in points):
        return
    power = {(p.participants, p.items): p.power for p in points}
    total = planned_total(scenario)
    people, clips = power.get((2 * total, planned.items)), power.get((total, 2 * planned.items))
    limit = power.get((None, planned.items))
    if limit is not None and limit < ENOUGH:
        yield (
            f"More people would not be enough: with {planned.items} clips, no number of them gives over "
            f"{percent(limit)}. More clips would help."
        )
    elif people is not None and clips is not None and abs(people - clips) >= 0.03:
        better, worse = ("clips", "people") if clips > people else ("people", "clips")
        less, more = map(percent, sorted((people, clips)))
        yield f"Twice the {better} would give {more}, and twice the {worse} {less}."
    enough = [
        (p.participants * p.items, p.participants, p.items) for p in points if p.participants and p.power >= ENOUGH
    ]
    if enough:
        _, total, items = min(enough)
        yield f"The table's smallest study with {ENOUGH:.0%} has {total:,} participants and {counted(items, 'item')}."
    elif not _scaled_down(scenario):
        options = "--participants" if scenario.fixed_items else "--participants and --items"
        yield f"No study in the table reaches {ENOUGH:.0%}. Try larger {options}."


def justification(design: Design, plan: Plan, flow: TrialFlow, runs: int = 2000) -> str:
    """The planned size's power, for a preregistration."""
    scenario = build_scenario(design, plan, flow)
    planned = planned_point(scenario, power_grid(scenario, [planned_total(scenario)], [scenario.items], runs=runs))
    if planned.no_test:
        return f"[At this size the first planned test gives no p-value. {planned.no_test}]"
    lines = "\n".join(f"- {line}" for line in assumptions(scenario, runs))
    least = "at least " * _scaled_down(scenario)
    return f"By simulation this gives {least}{percent(planned.power)} power, under these assumptions:\n\n{lines}"
