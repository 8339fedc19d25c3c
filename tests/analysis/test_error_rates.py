"""Designs in which a plain t statistic finds too much or too little. benchmarks/calibration.py measures many more."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

from analysis import analyze_export, analyze_table, simulate_power
from analysis.design import Design
from analysis.plan import Plan
from analysis.plan.untestable import untestable
from analysis.report import prose
from analysis.results.preregistration import preregistration
from analysis.sampling import hand, nth_variant
from analysis.stats.ceiling import chance_interval
from analysis.stats.crossed import contrast
from analysis.stats.gee import logistic_gee
from analysis.stats.layout import lay_out
from analysis.stats.shares import score_form
from analysis.stats.simulation import SimulatedTrials, Spread, arrange, draw
from analysis.stats.variants import NONE, by_variant, variant_groups
from tests.analysis.exports import BETWEEN, answers, everyone, write_export
from tests.support import program

DIFFERENCE, RUNS = np.array([1.0, -1.0]), 4000


def null_studies(trials, share, spread):
    return draw(trials, np.full(trials.cell.max() + 1, share), spread, RUNS, np.random.default_rng(0))


def rate(result, null=0.0):
    return (result.p(null) < 0.05).mean()


def with_variants(folder, plain, saliency=None, **plan):
    """24 people a level and three items. `plain` and `saliency` go from people's and items' numbers to variants."""
    trials = answers(people=24, items=3)
    numbers = trials.participant.str[1:].astype(int), trials["item"].str[-1].astype(int)
    names = [of(*numbers).astype(str) if of else "" for of in (plain, saliency)]
    trials["variant"] = np.where(trials.overlay == "plain", *names)
    people = everyone(trials).assign(trust=np.random.default_rng(0).normal(size=48))
    block = {"name": "main", "task": "x", "items": 3, "outcomes": ["correct"], "variants": {"plain": 3}, "chance": 0.5}
    write_export(folder, trials, people, design={"blocks": [block], "measures": ["trust"]}, plan=plan)
    return analyze_export(folder).comparisons[0], trials.merge(people[["participant", "trust"]])


def of(count):
    return lambda person, item: person % count


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_variants_in_both_conditions_are_the_cases_of_a_paired_t_test(tmp_path, count):
    found, trials = with_variants(tmp_path, of(count), of(count))
    means = trials.pivot_table("correct", "variant", "overlay")
    assert (found.p, *found.test.df) == approx((stats.ttest_rel(means.saliency, means.plain).pvalue, count - 1))
    assert found.random_variants


@pytest.mark.parametrize("outcome", ["correct", "trust"])
@pytest.mark.parametrize("saliency", [None, of(1), of(12)])
def test_three_variants_against_others_have_welchs_t_with_fewer_degrees_of_freedom(tmp_path, outcome, saliency):
    found, trials = with_variants(tmp_path, of(3), saliency, outcomes=outcome)
    sides = (rows for _, rows in trials.groupby("overlay"))
    b, a = (rows.groupby("variant" if rows.variant.nunique() > 1 else "participant")[outcome].mean() for rows in sides)
    assert found.test.statistic == approx(stats.ttest_ind(a, b, equal_var=False).statistic)
    df = np.array([len(a), len(b)]) - 1
    limits = np.array([a.sem(), b.sem()]) ** 2 * df / stats.chi2.ppf(0.2, df)
    assert found.test.df == approx((limits.sum() ** 2 / (limits**2 / df).sum(),))


@pytest.mark.parametrize("test", ["crossed", "tost", "glmm"])
def test_people_with_different_mixes_of_variants_get_no_p_value(tmp_path, test):
    plan = {"compare": [{"levels": ["saliency", "plain"], "test": test}], "smallest_effect": 0.1}
    found, _ = with_variants(tmp_path, lambda person, item: person % np.where(item == 1, 2, 3), **plan)
    assert (found.p, found.verdict) == (None, "no test")
    assert "different mixes of variants" in found.note


@pytest.mark.parametrize(
    ("items", "sample", "refused"), [(12, 12, False), (12, 4, False), (12, 1, False), (12, 5, True)]
)
def test_the_plan_foresees_whether_a_survey_after_a_sample_with_variants_has_a_test(items, sample, refused):
    rows = [
        (person, item, nth_variant(3, showing, str(item) * (sample < items)))
        for person in range(60)
        for item, showing in hand([""] * items, [""] * items, sample, person, "").items()
    ]
    groups, people, cell = variant_groups(*np.array(rows).T), np.arange(60), np.zeros(60, int)
    assert (by_variant(lay_out(people, None, cell), people, groups, cell) is None) == refused
    block = {"name": "main", "task": "x", "items": sample, "sampled_from": items if sample < items else None}
    design = Design(participants=120, factors=BETWEEN, blocks=[block], measures=["trust"])
    assert bool([*untestable(Plan(outcomes="trust"), design, {("main", "plain"): [3] * items})]) == refused


def test_the_mixed_model_gives_no_p_value_for_a_few_variants_of_a_few_items(tmp_path):
    found, _ = with_variants(tmp_path, of(3), compare=[{"levels": ["saliency", "plain"], "test": "glmm"}])
    assert found.p is None and "needs 6 variants" in found.note


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_variants_keep_the_error_rate(count):
    plain = arrange("between", 60, 3)
    trials = SimulatedTrials(plain.person, plain.item, plain.cell, np.where(plain.cell, NONE, plain.person % count))
    values, layout = null_studies(trials, 0.6, Spread(0.6, 0, 0, variant=1)), lay_out(plain.person, None, plain.cell)
    groups = variant_groups(trials.person, trials.item, trials.variant)[trials.person]
    grouped = by_variant(layout, trials.person, groups, trials.cell)
    assert 0.03 < rate(contrast(grouped, DIFFERENCE, values)) < 0.065 < rate(contrast(layout, DIFFERENCE, values))


@pytest.mark.parametrize("chance", [1 / 4, 1 / 9, 3 / 4])
def test_six_items_against_an_uneven_chance_keep_the_error_rate_and_the_interval_agrees(chance):
    trials, one = arrange("between", 100, 6, 1), np.ones(1)
    values, layout = null_studies(trials, chance, Spread()), lay_out(trials.person, trials.item, trials.cell)
    scored = score_form(plain := contrast(layout, one, values), layout, one, values, chance)
    assert 0.03 < rate(scored, chance) < 0.065 < rate(plain, chance)
    low, high = chance_interval(plain, scored, chance)
    assert (((low > chance) | (high < chance)) == (scored.p(chance) < 0.05)).all()


@pytest.mark.parametrize(("right", "squared"), [(17, 6.533333), (12, 0.5333333)])
def test_with_one_answer_a_person_the_test_against_chance_is_the_score_test(tmp_path, right, squared):
    pd.DataFrame({"correct": (np.arange(40) < right).astype(int)}).to_csv(tmp_path / "table.csv", index=False)
    (found,) = analyze_table(tmp_path / "table.csv", outcome="correct", test="chance", chance=0.25).comparisons
    # prop.test(right, 40, 0.25, correct = FALSE) gives X-squared. A t statistic divides its variance by 39.
    assert found.test.statistic**2 == approx(squared * 39 / 40)
    assert (found.effect.low > 0) == (found.p < 0.05) == (right == 17)
    assert "score test" in found.note


def test_a_small_group_in_which_all_are_right_by_luck_is_no_finding():
    trials = arrange("between", 100, 1)
    trials = trials.keep(trials.person < 115)
    values, layout = null_studies(trials, 0.9, Spread(0.6, 0, 0)), lay_out(trials.person, None, trials.cell)
    plain = contrast(layout, DIFFERENCE, values)
    assert rate(score_form(plain, layout, DIFFERENCE, values)) < 0.05 < 0.15 < rate(plain)


def uneven_sample(people):
    """Six of twenty items for each Latin square of two people."""
    hands = [hand([""] * 20, [""] * 20, 6, person // 2, "") for person in range(people)]
    rows = [(person, item, (person + rank) % 2) for person in range(people) for rank, item in enumerate(hands[person])]
    return SimulatedTrials(*np.array(rows).T)


@pytest.mark.parametrize("by_condition", [0, 0.4])
def test_a_sample_that_does_not_divide_the_set_keeps_the_error_rate(by_condition):
    trials = uneven_sample(60)
    values = null_studies(trials, 0.0, Spread(1, 0.4, by_condition, residual=0.5))
    assert 0.03 < rate(contrast(lay_out(trials.person, trials.item, trials.cell), DIFFERENCE, values)) < 0.065


def test_how_people_differ_changes_nothing_where_it_cancels_from_the_effect():
    trials, rng = uneven_sample(40), np.random.default_rng(0)  # each item is seen by six people a condition
    layout, values = lay_out(trials.person, trials.item, trials.cell), rng.normal(size=(len(trials.cell), 1))
    alike, unlike = (
        contrast(layout, DIFFERENCE, values + sd * rng.normal(size=(40, 1))[trials.person]) for sd in (0, 3)
    )
    assert (unlike.estimate, unlike.error) == (approx(alike.estimate), approx(alike.error, rel=0.03))


@pytest.mark.parametrize(("test", "outcome"), [("t-test", "correct"), ("gee", "correct"), ("mann-whitney", "trust")])
def test_a_test_that_takes_variants_as_fixed_says_so_and_has_the_default_test_beside_it(tmp_path, test, outcome):
    plan = {"outcomes": outcome, "compare": [{"levels": ["saliency", "plain"], "test": test}]}
    default, _ = with_variants(tmp_path / "default", of(3), outcomes=outcome)
    found, _ = with_variants(tmp_path / "named", of(3), **plan)
    results = analyze_export(tmp_path / "named")
    assert found.to_json()["variants_fixed"] and not default.to_json()["variants_fixed"]
    assert "counted only if a test that treated them as random confirmed it" in prose.methods(results)["Analysis"]
    assert (results.exploratory[0].p, results.exploratory[0].variants) == (default.p, "pooled")
    (warning,) = untestable(results.data.plan, results.data.design, {("main", "plain"): [3] * 3})
    assert f"{test} takes the variants as fixed" in warning
    draft = preregistration("", results.data.design, results.data.plan, warnings=[warning])
    assert warning in draft and "count as one" not in draft


def rated(folder, gains, **plan):
    """48 people a level share four variants. Each variant of `saliency` adds its gain to a rating with an SD of 1."""
    trials = answers(people=48, items=1)
    variant, treated = trials.participant.str[1:].astype(int) % 4, trials.overlay == "saliency"
    rating = np.random.default_rng(0).normal(size=96) + np.array(gains)[variant] * treated
    trials = trials.assign(variant=variant, rating=rating)
    block = {"name": "main", "task": "x", "items": 1, "outcomes": ["rating"], "variants": {"plain": 4, "saliency": 4}}
    write_export(folder, trials, design={"blocks": [block]}, plan={"outcomes": "rating", **plan})
    return analyze_export(folder), trials


@pytest.mark.parametrize(("gains", "general"), [((6, 0, 0, 0), False), ((1.5,) * 4, True)])
def test_one_lucky_variant_gives_the_planned_p_and_no_claim(tmp_path, gains, general):
    results, trials = rated(tmp_path, gains, compare=[{"levels": ["saliency", "plain"], "test": "t-test"}])
    (found,), means = results.comparisons, trials.pivot_table("rating", "variant", "overlay")
    a, b = (trials.rating[trials.overlay == level] for level in ("saliency", "plain"))
    assert found.p == approx(stats.ttest_ind(a, b, equal_var=False).pvalue) and found.p < 0.01
    assert (stats.ttest_rel(means.saliency, means.plain).pvalue < 0.05) == general
    assert found.verdict == ("difference" if general else "inconclusive")
    assert ("was higher" in prose.results_paragraphs(results)[0]) == general
    power = simulate_power(results.data.design, results.data.plan, effect=1, sd=1, participants=96, items=1, runs=100)
    assert {point.unit for point in power.points} == {"variant"}


def test_a_test_of_all_conditions_that_takes_variants_as_fixed_claims_nothing(tmp_path):
    results, _ = rated(tmp_path, (6, 0, 0, 0), tests=["anova"])
    assert results.comparisons[0].p < 0.01 and "no clear effect" in prose.results_paragraphs(results)[0]
    assert simulate_power(results.data.design, results.data.plan, effect=1, sd=1, items=1, runs=100).power == 0


@pytest.mark.parametrize("variants", [of(1), of(48)])
def test_variants_that_everyone_or_nobody_shares_are_not_called_fixed(tmp_path, variants):
    found, _ = with_variants(tmp_path, variants, compare=[{"levels": ["saliency", "plain"], "test": "t-test"}])
    assert found.p is not None and found.variants is None


def test_with_few_items_the_method_and_the_preregistration_describe_the_tests_that_run(tmp_path):
    plan = {"compare": [{"levels": ["saliency", "plain"], "test": "glmm"}], "tests": ["chance"]}
    found, _ = with_variants(tmp_path, of(6), **plan)
    results = analyze_export(tmp_path)
    method = prose.methods(results)["Analysis"]
    assert found.random_variants and "Variants had random effects" in method
    for text in (method, preregistration("", results.data.design, results.data.plan)):
        assert "no term for items" in text and "Wald's t" in text and "score test" in text
        assert "crossed random factors" not in text


@pytest.mark.parametrize("outcome", ["correct", "trust"])
def test_the_r_script_treats_a_few_variants_as_random_too(tmp_path, outcome):
    with_variants(tmp_path / "export", of(3), outcomes=outcome)
    analyze_export(tmp_path / "export", tmp_path / "out")
    done = subprocess.run([program("Rscript"), tmp_path / "out" / "model.R"], capture_output=True, text=True)
    assert re.search(r"^ variant +dealt +\d", done.stdout, re.MULTILINE), done.stdout + done.stderr


def test_the_interval_of_a_difference_in_shares_agrees_with_the_test_of_the_odds_ratio():
    # With 92.5% against 42.5% among eight people, the delta method alone excludes zero.
    person = np.repeat(np.arange(8), 10)
    values = (np.tile(np.arange(10), 8) < np.array([10, 10, 10, 7, 7, 5, 3, 2])[person]).astype(float)
    test, _ = logistic_gee(values, person < 4, person, np.empty((80, 0)))
    ratio, difference = test.effects
    assert test.p > 0.05 and difference.value == approx(0.5, abs=1e-4)
    middle, half = special.logit([0.925, 0.425]).mean(), np.log(ratio.low) / 2
    assert difference.low == approx(special.expit(middle + half) - special.expit(middle - half), abs=1e-4)
