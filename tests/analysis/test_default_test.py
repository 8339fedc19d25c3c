"""The tables in data/ are made up. R 4.2 with lmerTest 3.1 computed the expected values from them, after

d <- read.csv(FILE); d$x <- ifelse(d$condition == "b", 0.5, -0.5)
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from analysis import analyze_table
from analysis.stats.crossed import contrast
from analysis.stats.layout import lay_out
from analysis.stats.simulation import Spread, arrange, draw

DATA = Path(__file__).parent / "data"
COLUMNS = {"outcome": "score", "condition": "condition", "participant": "participant", "item": "item", "compare": "b:a"}
BETWEEN = pd.read_csv(DATA / "between.csv")


@pytest.fixture
def compare(tmp_path):
    def run(table, **options):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "table.csv", index=False)
        path = tmp_path / "table.csv" if isinstance(table, pd.DataFrame) else DATA / f"{table}.csv"
        return analyze_table(path, **COLUMNS | options).comparisons[0]

    return run


def numbers(found):
    return found.effect.value, found.test.statistic, *found.test.df, found.p


def test_between_participants_is_lmertests_result(compare):
    # lmer(score ~ x + (1 | participant) + (1 + x | item), d)
    assert numbers(compare("between")) == approx((0.686125, 1.4870981, 22.812619, 0.15068107), rel=2e-4)


def test_within_participants_is_lmertests_result(compare):
    # lmer(score ~ x + (1 + x | participant) + (1 + x | item), d). It pools two residual variances that we keep apart.
    assert numbers(compare("within")) == approx((0.87458333, 2.0211953, 9.9018809, 0.071118508), rel=0.02)


def test_a_latin_square_is_close_to_lmertest(compare):
    # lmer(score ~ x + I(participant %% 2) + I(item %% 2) + (1 + x | participant) + (1 + x | item), d)
    assert numbers(compare("latin"))[:2] == approx((1.145, 4.3523427), rel=0.01)


def test_conditions_may_have_their_own_items(compare):
    # d$item <- paste(d$item, d$condition); lmer(score ~ x + (1 | participant) + (1 | item), d)
    found = compare(BETWEEN.assign(item=BETWEEN["item"].astype(str) + BETWEEN.condition))
    assert numbers(found) == approx((0.686125, 1.2907601, 29.832495, 0.20670082), rel=2e-4)


def test_a_factorial_design_gives_main_effects_and_the_interaction(compare):
    # x is overlay == "map" and z is moments == "best": lmer(score ~ x * z + (1 | participant) + (1 + x * z | item), d)
    factors = ["overlay", "moments"]
    main = compare("factorial", condition=factors, compare="map:plain")
    both = compare("factorial", condition=factors, compare=None, test="interaction")
    assert (main.effect.value, main.test.statistic, main.p) == approx((0.43316667, 0.94824939, 0.35478331), rel=0.005)
    assert (both.effect.value, both.test.statistic, both.p) == approx((-1.027, -1.1314745, 0.27188194), rel=0.005)
    assert both.term == "overlay × moments"


def test_a_covariate_is_adjusted_for(compare):
    # lmer(score ~ x + age + (1 | participant) + (1 + x | item), d)
    found = compare("between", covariate="age")
    assert found.effect.value == approx(1.0076299)
    assert found.test.statistic == approx(2.2740008, rel=0.02)
    assert found.means[0].value - found.means[1].value == approx(1.0076299)


def test_missing_trials_stay_close_to_lmertest(compare):
    # lmer(score ~ x + (1 | participant) + (1 + x | item), d[seq_len(nrow(d)) %% 7 != 0, ]) has 0.6605, SE 0.4467
    found = compare(BETWEEN[(BETWEEN.index + 1) % 7 != 0])
    assert found.effect.value == approx(0.66050227, abs=0.05)
    assert found.effect.value / found.test.statistic == approx(0.44668594, rel=0.06)


def test_one_condition_is_tested_against_chance(compare):
    # lmer(score ~ 1 + (1 | participant) + (1 | item), subset(d, condition == "b"))
    rows = BETWEEN[BETWEEN.condition == "b"]
    found = compare(rows.assign(score=rows.score + 0.5), test="chance", chance=0.5, compare=None)
    assert numbers(found) == approx((0.669125, 1.777365, 14.801912, 0.096055501), rel=2e-4)


def test_equivalence_is_two_one_sided_tests(compare):
    # contest1D(lmer(score ~ x + (1 | participant) + (1 + x | item), d), c(0, 1), rhs = 2, confint = TRUE, level = 0.9)
    found = compare("between", test="tost", smallest_effect=2)
    assert (found.test.statistic, found.p) == approx((-2.847675, 0.0091570949 / 2), rel=2e-4)
    assert (found.effect.low, found.effect.high) == approx((-0.10490236, 1.4771524), rel=2e-4)
    assert (found.verdict, compare("between", test="tost", smallest_effect=1).verdict) == ("negligible", "inconclusive")


def test_without_items_the_participant_is_the_unit(compare):
    # t.test(score ~ I(-x), aggregate(score ~ participant + x, d, mean))
    found = compare("between", item=None)
    assert numbers(found)[1:] == approx((1.7128131, 17.997286, 0.10392137))
    assert not found.random_items


@pytest.mark.parametrize(("items", "random"), [(5, 0), (6, 6)])
def test_items_are_random_from_six_on(compare, items, random):
    found = compare(BETWEEN[BETWEEN["item"] <= items])
    assert found.random_items == random
    assert ("fewer than 6 items" in found.note) == (not random)


@pytest.mark.parametrize("test", ["crossed", "t-test"])
def test_few_items_within_participants_is_the_paired_t_test(compare, test):
    rows = pd.read_csv(DATA / "within.csv").query("item <= 3")
    wide = rows.pivot_table("score", "participant", "condition")
    assert compare(rows, test=test).p == approx(stats.ttest_rel(wide.b, wide.a).pvalue)


@pytest.mark.parametrize("items", [4, 8])
def test_in_a_latin_square_the_items_difficulty_cancels_even_with_unequal_lists(compare, items):
    rows = pd.read_csv(DATA / "latin.csv").query(f"item <= {items} and participant not in (1, 3)")
    assert numbers(compare(rows.assign(score=rows.score + 100 * rows["item"]))) == approx(numbers(compare(rows)))


def test_dropping_out_before_the_hard_items_is_no_effect(compare):
    rows = BETWEEN.query("participant <= 14 or item <= 4")
    harder = rows.assign(score=rows.score - 50 * (rows["item"] > 4))
    assert numbers(compare(harder)) == approx(numbers(compare(rows)))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_units_change_nothing(compare, scale):
    assert compare(BETWEEN.assign(score=BETWEEN.score * scale)).p == approx(compare("between").p)


def test_accuracy_near_ceiling_is_warned_about(compare):
    found = compare(BETWEEN.assign(correct=(BETWEEN.index % 23 != 0).astype(int)), outcome="correct")
    assert "rarer kind" in found.note
    assert all(0 <= mean.low < mean.value < mean.high <= 1 for mean in found.means)
    assert compare("between", outcome="correct").note == ""


@pytest.mark.parametrize("assignment", ["between", "within", "latin"])
def test_null_studies_are_rejected_at_the_stated_rate_where_a_t_test_fails(assignment):
    trials, weights = arrange(assignment, 30, 12), np.array([1.0, -1.0])
    values = draw(trials, np.array([0.6, 0.6]), Spread(), 2000, np.random.default_rng(1))
    ours, by_person = (
        (contrast(lay_out(trials.person, item, trials.cell), weights, values).p() < 0.05).mean()
        for item in (trials.item, None)
    )
    assert 0.03 < ours < 0.07 < by_person


@given(st.integers(0, 10_000), st.sampled_from(["between", "within", "latin"]), st.floats(0.15, 1))
def test_any_pattern_of_missing_trials_gives_finite_numbers_in_any_row_order(seed, assignment, kept):
    rng = np.random.default_rng(seed)
    trials = arrange(assignment, rng.integers(4, 9), rng.integers(2, 10))
    trials = trials.keep((rng.random(len(trials.cell)) < kept) | (trials.item < 2))
    values, order = rng.normal(size=(len(trials.cell), 1)), rng.permutation(len(trials.cell))
    first, second = (
        contrast(lay_out(t.person, t.item, t.cell), np.array([1.0, -1.0]), y)
        for t, y in ((trials, values), (trials.keep(order), values[order]))
    )
    assert first.error[0] > 0
    assert 0 < first.p()[0] <= 1
    assert first.p() == approx(second.p())
