from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError
from analysis.design import Design
from analysis.plan import Plan
from analysis.power.advice import advice, assumptions, justification, planned_point
from analysis.power.flow import TrialFlow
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


def one_answer(study, plan, **truth):
    return power(replace(build_scenario(study, plan, **truth), spread=Spread(0, 0, 0)), 10_000)


@pytest.mark.parametrize(("alternative", "share"), [("two-sided", 0.7), ("greater", 0.7), ("less", 0.3)])
def test_the_binomial_test_has_its_exact_power(alternative, share):
    right, fair = np.arange(31), stats.binom(30, 0.5)
    up, down = fair.sf(right - 1), fair.cdf(right)
    p = {"greater": up, "less": down, "two-sided": 2 * np.minimum(up, down)}[alternative]
    plan = Plan(tests=[{"test": "binomial", "alternative": alternative}])
    exact = stats.binom.pmf(right[p < 0.05], 30, share).sum()
    assert one_answer(design(30, 1, []), plan, effect=0.2) == approx(exact, abs=0.015)


@pytest.mark.parametrize("test", ["fisher", "chi-square"])
@pytest.mark.parametrize(
    ("alternative", "control", "treated"), [("two-sided", 0.3, 0.7), ("greater", 0.02, 0.22), ("less", 0.7, 0.3)]
)
def test_a_test_of_two_shares_has_its_exact_power(test, alternative, control, treated):
    """Summed over all tables of two groups of 15. With equal groups both tests are symmetric."""
    a, b = np.mgrid[:16, :16]
    if test == "fisher":
        up, down = stats.hypergeom.sf(a - 1, 30, a + b, 15), stats.hypergeom.cdf(a, 30, a + b, 15)
    else:  # Yates's formula
        z = np.sign(a - b) * (abs(a - b) - 1) * np.sqrt(30 / np.maximum((a + b) * (30 - a - b), 1))
        up, down = stats.norm.sf(z), stats.norm.cdf(z)
    p = {"greater": up, "less": down, "two-sided": 2 * np.minimum(up, down)}[alternative]
    exact = (stats.binom.pmf(a, 15, treated) * stats.binom.pmf(b, 15, control))[p < 0.05].sum()
    plan = Plan(compare=[{"levels": ["saliency", "plain"], "test": test, "alternative": alternative}])
    found = one_answer(design(30, 1), plan, effect=abs(treated - control), accuracy=control)
    assert found == approx(exact, abs=0.015)


@pytest.mark.parametrize("effect", [0.0, 0.2, 0.5])
def test_equivalence_has_the_power_of_two_one_sided_t_tests(effect):
    plan = Plan(outcomes="trust", compare=[{"levels": ["saliency", "plain"], "test": "tost"}], smallest_effect=0.5)
    cut, error = stats.t.ppf(0.95, 158), (2 / 80) ** 0.5
    exact = stats.nct.cdf(-cut, 158, (effect - 0.5) / error) - stats.nct.cdf(cut, 158, (effect + 0.5) / error)
    assert power(build_scenario(design(160), plan, effect=effect, sd=1.0), 10_000) == approx(exact, abs=0.015)


@pytest.mark.parametrize(("sites", "terms"), [("xy", 1), ("xyz", 2)])
def test_an_interaction_has_the_power_of_a_contrast_of_four_cells(sites, terms):
    factors = [*BETWEEN, {"name": "site", "assign": "between", "levels": [*sites]}]
    plan = Plan(outcomes="trust", tests=["interaction"])
    scenario = build_scenario(design(50 * len(sites), factors=factors), plan, effect=1.0, sd=1.0)
    exact = stats.nct.sf(stats.t.isf(0.025 / terms, 96), 96, 1 / (4 / 25) ** 0.5)
    assert power(scenario, 10_000) == approx(exact, abs=0.015)


def test_the_assumptions_say_that_a_sample_does_not_grow_with_the_set():
    scenario = build_scenario(design(items=4, sampled_from=12), Plan())
    assert "Each person gets 4 of the items of main" in " ".join(assumptions(scenario, 100))
    assert len(DealtStudy(scenario, 60, 24).arm) == 60 * 4


@pytest.mark.parametrize(("test", "adjusted"), [("crossed", True), ("gee", False)])
def test_the_assumptions_say_whether_the_baseline_is_simulated(test, adjusted):
    main = design().blocks[0]
    study = design().model_copy(update={"blocks": (main.model_copy(update={"name": "before"}), main)})
    plan = Plan(baseline="before", compare=[{"levels": ["saliency", "plain"], "test": test}])
    scenario = build_scenario(study, plan)
    text = " ".join(assumptions(scenario, 100))
    assert bool(len(DealtStudy(scenario, 60, 12).before)) == adjusted
    assert ("adjusts for the baseline" in text, "baseline is not simulated" in text) == (adjusted, not adjusted)


@pytest.mark.parametrize("items", [12, 24])
def test_advice_that_is_wrong_on_set_items_is_so_on_their_copies_too(items):
    advice = {level: {"when": "after", "right": 0.75, "wrong_at": [1, 4, 11]} for level in ("plain", "saliency")}
    study = design(advice=advice, outcomes=["correct", "over_reliance"])
    scenario = build_scenario(study, Plan(outcomes="over_reliance"))
    wrong = [trial.wrong_advice for trial in scenario.flow_with(items).deal(study, 1)]
    assert np.flatnonzero(wrong).tolist() == [1, 4, 11, 13, 16, 23][: items // 4]
    assert "on about 3 of a person's trials." in " ".join(assumptions(scenario, 100))


def test_a_pilot_tells_how_often_first_answers_are_right(tmp_path):
    advice = {level: {"when": "after", "right": 0.5} for level in ("plain", "saliency")}
    study, trials = design(advice=advice, outcomes=["correct", "first_correct", "rair"]), answers()
    first = trials.trial <= 3
    trials = trials.assign(first_correct=first.astype(int), rair=trials.correct.mask(first))
    trials = trials.assign(first_response=trials.answer_key.where(first, "stay"), advice=trials.answer_key)
    write_export(tmp_path, trials, design={"blocks": study.blocks})
    scenario = build_scenario(study, Plan(outcomes="rair"), pilot=tmp_path)
    assert scenario.first_accuracy == 3 / 12
    assert "with 25% of first answers right" in " ".join(assumptions(scenario, 100))


@pytest.mark.parametrize(
    ("trials", "message"),
    [(answers(people=2), "from 4 people, and variances need 6"), (answers().assign(correct=1), "is the same")],
)
def test_a_pilot_that_tells_nothing_is_refused(tmp_path, trials, message):
    with pytest.raises(AnalysisError, match=message):
        build_scenario(design(), Plan(), pilot=write_export(tmp_path, trials))


@pytest.mark.parametrize(
    ("study", "plan", "items", "message"),
    [
        (design(items=1, factors=[]), {"tests": ["binomial"]}, [5], "--items does not apply"),
        (design(factors=[]), {"tests": [{"test": "anova", "by": "half"}]}, [], "this ANOVA has none"),
        (design(items=0), {}, [], "no item records"),
    ],
)
def test_what_cannot_be_simulated_is_refused(study, plan, items, message):
    with pytest.raises(AnalysisError, match=message):
        power_grid(build_scenario(study, Plan(**plan)), items=items, runs=10)


def test_a_preregistration_gives_no_power_for_a_size_without_a_test():
    text = justification(design(2), Plan(), TrialFlow.outlined(design(2)), runs=10)
    assert text.startswith("[At this size the first planned test gives no p-value.")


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


def test_a_condition_that_gets_no_answers_has_no_power():
    scenario = build_scenario(design(), Plan())
    point = power_grid(scenario, [1], [12], runs=10)[0]
    assert (point.participants, point.power) == (1, 0) and "A condition gets no answers" in point.no_test


def test_a_test_of_all_conditions_has_the_power_of_one_way_anova_with_the_effect_in_one():
    factors = [BETWEEN[0] | {"levels": ["plain", "saliency", "sham"]}]
    scenario = build_scenario(
        design(150, factors=factors), Plan(outcomes="trust", tests=["kruskal-wallis"]), effect=0.5, sd=1.0
    )
    # On normal data, a test of ranks has 3 / pi of the noncentrality.
    shift = 3 / np.pi * 50 * 0.5**2 * 2 / 3
    assert power(scenario, 4000) == approx(stats.ncx2.sf(stats.chi2.isf(0.05, 2), 2, shift), abs=0.035)


def test_the_assumptions_give_the_share_on_a_branch():
    study = design().model_copy(update={"branched": {"": ("trust",)}})
    scenario = build_scenario(study, Plan(outcomes="trust"), effect=0.5, sd=1.0, asked=0.25)
    assert "is asked of 25% of the people" in " ".join(assumptions(scenario, 100))


def test_a_design_that_splits_a_set_gives_each_person_every_item_once():
    main = design(items=4, sampled_from=8, split=["pre", "post"], item_names=[*"abcdefgh"]).blocks[0]
    blocks = tuple(main.model_copy(update={"name": name}) for name in main.split)
    study = design().model_copy(update={"blocks": blocks})
    trials = DealtStudy(build_scenario(study, Plan()), 8, 8).trials
    assert all(sorted(trials.item[trials.person == person]) == [*range(8)] for person in range(8))


@pytest.mark.parametrize(
    "plan", [{"compare": [{"levels": ["saliency", "plain"], "test": "wilcoxon"}]}, {"tests": ["friedman"]}]
)
def test_a_paired_test_is_not_simulated_where_people_have_fewer_items_than_conditions(plan):
    factors = [WITHIN[0] | {"levels": ["plain", "saliency", "sham"]}]
    scenario = build_scenario(design(items=2, factors=factors), Plan(**plan))
    study = DealtStudy(scenario, 60, 2)
    with pytest.raises(AnalysisError, match="too few items for that"):
        scenario.power.p_values(study.studies(study.draw(1, np.random.default_rng(0))))
