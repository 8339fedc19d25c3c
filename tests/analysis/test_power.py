from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError
from analysis.design import Design
from analysis.plan import Plan
from analysis.power.advice import advice, planned_point
from analysis.power.grid import power_grid
from analysis.power.scenario import build_scenario
from analysis.power.study import DealtStudy
from analysis.stats.simulation import Spread, accuracy, arrange, draw
from tests.analysis.exports import BETWEEN, WITHIN, answers, write_export


def design(participants=60, items=12, factors=BETWEEN, **block):
    main = {"name": "main", "task": "x", "items": items, "chance": 0.5, "outcomes": ["correct", "rating", "rt_ms"]}
    return Design(participants=participants, factors=factors, blocks=[main | block], measures=["trust"])


def power(scenario, runs=2000):
    sizes = [scenario.design.participants], [scenario.items]
    return planned_point(scenario, power_grid(scenario, *sizes, runs=runs)).power


def test_one_value_a_person_has_the_power_of_a_t_test():
    scenario = build_scenario(design(), Plan(outcomes="trust"), effect=0.6, sd=1.0)
    cut, shift = stats.t.ppf(0.975, 58), 0.6 * (30 / 2) ** 0.5
    assert power(scenario, 10_000) == approx(stats.nct.sf(cut, 58, shift), abs=0.015)


@pytest.mark.parametrize(
    ("study", "plan"),
    [
        (design(), {}),
        (design(factors=WITHIN), {}),
        (design(factors=[]), {}),
        (design(items=3), {}),
        (design(), {"outcomes": "rt_ms"}),
        (design(), {"compare": [{"levels": ["saliency", "plain"], "test": "mann-whitney"}]}),
        (design(factors=WITHIN), {"compare": [{"levels": ["saliency", "plain"], "test": "wilcoxon"}]}),
    ],
)
def test_without_an_effect_power_is_the_error_rate(study, plan):
    assert 0.03 < power(build_scenario(study, Plan(**plan), effect=0.0)) < 0.07


def test_mcnemar_is_simulated_with_the_exact_test():
    plan = Plan(compare=[{"levels": ["saliency", "plain"], "test": "mcnemar"}])
    scenario = build_scenario(design(31, 1, WITHIN, repeated=True), plan, effect=0.3, accuracy=0.35)
    up, down = 0.65 * 0.65, 0.35 * 0.35  # a person's two answers are independent here
    exact = sum(
        stats.multinomial.pmf([b, c, 31 - b - c], 31, [up, down, 1 - up - down])
        for b in range(32)
        for c in range(32 - b)
        if 2 * stats.binom.cdf(min(b, c), b + c, 0.5) < 0.05
    )
    assert power(replace(scenario, spread=Spread(0, 0, 0)), 5000) == approx(exact, abs=0.02)


def test_it_says_when_only_more_clips_help():
    scenario = build_scenario(design(), Plan(smallest_effect=0.08))
    points = power_grid(scenario, [1000], [48], runs=300)
    table = {(point.participants, point.items): point.power for point in points}
    assert table[1000, 12] == approx(table[None, 12], abs=0.1)
    assert table[1000, 12] < 0.8 < table[1000, 48]
    assert "More people would not be enough" in " ".join(advice(scenario, points))


def test_more_planned_tests_leave_each_a_stricter_level():
    assert build_scenario(design(), Plan(outcomes=["correct", "rt_ms"])).alpha == 0.025


@pytest.mark.parametrize("truth", [Spread(0.9, 0.6, 0.6), Spread(0.8, 0.5, 0.4, 0, residual=1.0)])
def test_a_pilot_gives_back_the_variances_it_was_drawn_with(tmp_path, truth):
    trials, order = answers(people=100, items=150), arrange("between", 100, 150)
    outcome = "correct" if truth.residual is None else "rating"
    values = np.zeros((200, 150))
    values[order.person, order.item] = draw(order, np.array([0.5, 0.7]), truth, 1, np.random.default_rng(0))[:, 0]
    trials[outcome] = values[trials.participant.str[1:].astype(int), trials["item"].str[5:].astype(int) - 1].round(2)
    scenario = build_scenario(design(), Plan(outcomes=outcome), effect=0.1, pilot=write_export(tmp_path, trials))
    assert vars(scenario.spread) == approx(vars(truth), abs=0.13)


def test_simulated_accuracy_is_the_one_asked_for():
    values = draw(arrange("between", 20, 20), np.array([0.9, 0.9]), Spread(), 500, np.random.default_rng(0))
    assert (values.mean(), accuracy(0, Spread())) == approx((0.9, 0.5), abs=0.005)


@pytest.mark.parametrize(
    ("plan", "options", "message"),
    [
        ({}, {"effect": 10}, "0.1 is ten points"),
        ({"outcomes": "rating"}, {}, "say what difference"),
        ({"outcomes": "rating"}, {"effect": 1}, "--sd"),
        ({"tests": ["roc"]}, {}, "not for roc"),
        ({}, {"number": 2}, "no number 2"),
    ],
)
def test_a_missing_assumption_is_asked_for(plan, options, message):
    with pytest.raises(AnalysisError, match=message):
        build_scenario(design(), Plan(**plan), **options)


def test_too_large_a_simulation_is_refused():
    with pytest.raises(AnalysisError, match="too much to simulate"):
        power_grid(build_scenario(design(), Plan()), [100_000], [1000])


@pytest.mark.parametrize(("outcome", "share", "items"), [("pressed_at", 0.5, 20), ("lead_ms", 0.3, 10)])
def test_only_presses_have_a_time_and_only_hits_a_lead(outcome, share, items):
    block = {"name": "main", "task": "interrupt", "items": 20, "outcomes": ["correct", "pressed", outcome]}
    factor = {"name": "map", "assign": "between", "levels": ["a", "b"]}
    design = Design(participants=100, factors=[factor], blocks=[block])
    rows = DealtStudy(build_scenario(design, Plan(outcomes=outcome), effect=100, sd=300), 100, 20).sample.rows
    assert len(rows) / 2000 == approx(share, abs=0.03) and rows["item"].nunique() == items
