"""Tables, figures and sentences show the mean that the test compares."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from analysis import analyze_export, analyze_table
from analysis.data.selection import take
from analysis.report import figures
from analysis.results.printout import printout
from analysis.stats.ceiling import skewed_interval
from analysis.stats.crossed import contrast
from analysis.stats.layout import lay_out
from analysis.stats.simulation import Spread, arrange, draw
from tests.analysis.exports import answers, write_export

DATA = Path(__file__).parent / "data"
COLUMNS = {"outcome": "correct", "condition": "condition", "participant": "participant", "item": "item"}


def lopsided():
    """In b, three able people answer 20 items, and twelve poor ones stop after three."""
    rng = np.random.default_rng(1)
    people = [("a", 20, 0.7)] * 10 + [("b", 20, 0.92)] * 3 + [("b", 3, 0.05)] * 12
    rows = [
        (person, item, condition, int(rng.random() < skill))
        for person, (condition, count, skill) in enumerate(people)
        for item in range(count)
    ]
    return pd.DataFrame(rows, columns=["participant", "item", "condition", "correct"])


@pytest.fixture
def analyse(tmp_path):
    def run(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return analyze_table(tmp_path / "table.csv", **COLUMNS | options)

    return run


def shown(results, table=0):
    return {row.condition: row.mean.value for row in results.summaries if row.table == table}


@pytest.mark.parametrize(
    ("test", "unit"),
    [("crossed", "item"), ("t-test", "participant"), ("mann-whitney", "participant"), ("anova", "participant")],
)
def test_the_table_has_the_mean_that_the_test_compares_and_says_which(analyse, test, unit):
    results = analyse(table := lopsided(), test=test)
    expected = table.groupby(["condition", unit]).correct.mean().groupby("condition").mean().to_dict()
    assert shown(results) == {mean.name: mean.value for mean in results.comparisons[0].means} == approx(expected)
    assert f"Each mean is the mean of {unit}s' means." in printout(results)
    assert any("from 3 to 20 answers each" in warning for warning in results.warnings)


@pytest.mark.parametrize("test", ["crossed", "gee", "glmm"])
def test_adjusted_means_differ_by_the_effect(analyse, test):
    results = analyse(pd.read_csv(DATA / "between.csv"), test=test, covariate="age")
    assert shown(results)["b"] - shown(results)["a"] == approx(results.comparisons[0].difference.value)
    assert results.summaries[0].averaged.endswith("adjusted for age")


def test_people_whom_a_paired_test_leaves_out_are_in_neither_table_nor_figure(analyse):
    rows = pd.read_csv(DATA / "within.csv")
    results = analyse(rows.query("participant > 2 or condition == 'a'"), test="t-test", outcome="score")
    assert shown(results) == approx(rows.query("participant > 2").groupby("condition").score.mean().to_dict())
    sample = take(results.data, results.summaries[0].question)
    axes = figures.conditions("", sample, results.summaries, None).figure.axes[0]
    assert [len(points.get_offsets()) for points in axes.collections] == [rows.participant.nunique() - 2] * 2


def test_a_second_test_with_other_means_gets_a_table_of_its_own(tmp_path):
    trials = answers().query("trial <= 6 or participant > 'p09'")
    results = analyze_export(write_export(tmp_path, trials), test="t-test")
    for table, found in enumerate(results.comparisons):
        assert shown(results, table) == {mean.name: mean.value for mean in found.means}
    assert shown(results, 0) != shown(results, 1)
    assert [row["averaged"] for row in results.to_json()["conditions"]] == ["the mean of items' means"] * 2


def test_the_levels_that_a_factorial_test_compares_are_shown_beside_the_cells(analyse):
    results = analyse(pd.read_csv(DATA / "factorial.csv"), condition=["overlay", "moments"], compare="map:plain")
    cells = shown(results)
    assert shown(results, 1)["map"] == approx((cells["map+best"] + cells["map+random"]) / 2)


@pytest.mark.parametrize("options", [{}, {"test": "glmm"}, {"outcome": "score"}])
def test_it_warns_where_the_mixed_model_points_the_other_way(analyse, options):
    table = lopsided().assign(score=lambda rows: 10 + 3 * rows.correct)
    assert "the default test puts b higher, and the mixed model a." in analyse(table, **options).warnings[0]


def test_a_few_missing_answers_give_no_warning(analyse):
    assert analyse(pd.read_csv(DATA / "between.csv").iloc[7:]).warnings == ()


def test_ranks_that_contradict_the_means_are_pointed_out(analyse):
    table = pd.DataFrame({"condition": [*"aaaaaabbbbbb"], "correct": [1, 2, 3, 4, 5, 900, 6, 7, 8, 9, 10, 11]})
    (found,) = analyse(table, test="mann-whitney", participant=None, item=None).comparisons
    assert "the means lie the other way round" in found.note


def test_near_ceiling_intervals_cover_and_still_agree_with_the_p_value():
    trials, weights = arrange("between", 30, 12), np.array([1.0, -1.0])
    values = draw(trials, np.array([0.98, 0.95]), Spread(), 3000, np.random.default_rng(0))
    layout = lay_out(trials.person, trials.item, trials.cell)
    result, *arms = (contrast(layout, each, values) for each in (weights, *np.eye(2)))
    low, high = skewed_interval(result, arms, weights, np.array([12, 12]))
    assert (np.abs(result.estimate - 0.03) <= result.margin()).mean() < 0.93 < ((low <= 0.03) & (high >= 0.03)).mean()
    assert (((low > 0) | (high < 0)) == (result.p() < 0.05)).all()


def test_an_interval_against_chance_is_wilsons_near_ceiling_and_ends_within_reach(analyse):
    table = pd.read_csv(DATA / "between.csv").assign(correct=lambda rows: (rows.index % 37 != 0).astype(int))
    (found,) = analyse(table, condition=None, test="chance", chance=0.5).comparisons
    assert found.effect.low == approx(found.means[0].low - 0.5)
    assert found.effect.high <= 0.5
