"""R 4.2 with lme4 1.1 computed the expected values from the made-up tables in data/, after

d <- read.csv(FILE); d$x <- ifelse(d$condition == "b", 0.5, -0.5)
glmer(FORMULA, d, binomial, glmerControl("bobyqa"))
"""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

from analysis import analyze_export, analyze_table
from analysis.report import rscript
from analysis.stats.linear_mixed import linear_coefficients
from analysis.stats.mixed import RandomEffect
from analysis.stats.simulation import Spread, arrange, draw
from tests.analysis.exports import answers, write_export
from tests.support import program

DATA = Path(__file__).parent / "data"
COLUMNS = {"outcome": "correct", "condition": "condition", "participant": "participant", "item": "item", "test": "glmm"}
BETWEEN = pd.read_csv(DATA / "between.csv")


@pytest.fixture
def glmm(tmp_path):
    def run(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return analyze_table(tmp_path / "table.csv", **COLUMNS | options).comparisons[0]

    return run


def log_odds(found):
    estimate = found.test.effects[1].value
    return estimate, estimate / found.test.statistic


@pytest.mark.parametrize(
    ("name", "options", "estimate", "error", "singular"),
    [
        ("between", {}, 0.6891304, 0.3919165, True),  # correct ~ x + (1 | participant) + (1 + x || item)
        ("between", {"covariate": "age"}, 0.7391934, 0.4191707, True),  # the same + scale(age)
        ("between", {"item": None}, 0.4737844, 0.3262044, True),  # correct ~ x + (1 | participant)
        ("within", {}, 1.087981, 0.5076251, True),  # correct ~ x + (1 + x || participant) + (1 + x || item)
        ("latin", {}, 1.300804, 0.5985928, False),  # the same. With the variances taken as known, the error is 0.566
    ],
)
def test_the_fit_is_glmers(glmm, name, options, estimate, error, singular):
    found = glmm(pd.read_csv(DATA / f"{name}.csv"), **options)
    assert log_odds(found)[0] == approx(estimate, rel=0.005)
    assert log_odds(found)[1] == approx(error, rel=0.02)
    assert found.effect.value == approx(np.exp(estimate), rel=0.005)
    assert ("singular" in found.notes) == singular


def test_without_any_variance_the_shares_are_the_plain_ones(glmm):
    found = glmm(BETWEEN, item=None)
    assert [mean.value for mean in found.means] == approx([53 / 80, 44 / 80], abs=1e-4)
    error = np.sqrt(53 * 27 / 80**3 + 44 * 36 / 80**3)
    margin = stats.t.ppf(0.975, 20 - 3) * error
    assert (found.difference.value, found.difference.high) == approx((9 / 80, 9 / 80 + margin), abs=1e-3)


def test_the_interval_of_the_difference_holds_zero_where_that_of_the_odds_ratio_holds_one(glmm):
    """1 and 7 of 40 are right. By the delta method the difference would be 15 ± 13 points."""
    person, trial = np.divmod(np.arange(80), 2)
    right = (trial == 0) & ((person < 1) | (person >= 33))
    table = pd.DataFrame({"participant": person, "condition": np.where(person < 20, "a", "b"), "correct": right})
    found = glmm(table, item=None)
    logits, error = special.logit([7 / 40, 1 / 40]), np.sqrt(1 / 7 + 1 / 33 + 1 / 1 + 1 / 39)
    low = logits[0] - logits[1] - stats.t.ppf(0.975, 40 - 3) * error
    assert found.effect.low == approx(np.exp(low), rel=0.01)
    assert found.difference.low == approx(special.expit(logits.mean() + np.array([low, -low]) / 2) @ [1, -1], rel=0.05)


@pytest.mark.parametrize(("slope", "own_items", "df"), [(1.5, False, 8 - 2), (1.5, True, 16 - 3), (0.0, False, 40 - 3)])
def test_the_degrees_of_freedom_are_those_of_the_smallest_term_that_varies(glmm, slope, own_items, df):
    trials = arrange("between", 20, 8)
    right = np.random.default_rng(0).random((20, 8)) < 0.6  # the same in both conditions, so no slope varies
    values = right[trials.person % 20, trials.item].astype(float)
    if slope:
        values = draw(trials, np.array([0.5, 0.6]), Spread(item_by_condition=slope), 1, np.random.default_rng(0))[:, 0]
    columns = {"participant": trials.person, "item": trials.item + 8 * own_items * trials.cell, "correct": values}
    found = glmm(pd.DataFrame(columns | {"condition": np.array(["a", "b"])[trials.cell]}))
    assert found.test.df == (df,)
    assert found.p == approx(2 * stats.t.sf(abs(found.test.statistic), df))
    assert (found.effect.low > 1 or found.effect.high < 1) == (found.p < 0.05)


def test_the_r_script_fits_the_same_model_with_a_further_factor(tmp_path):
    trials, rng = arrange("between", 6, 10, 6), np.random.default_rng(2)
    values = draw(trials, np.tile([0.5, 0.7], 3), Spread(item_by_condition=0.8), 1, rng)[:, 0]
    columns = {"condition": np.array(["a", "b"])[trials.cell % 2], "map": np.array(["x", "y", "z"])[trials.cell // 2]}
    table = pd.DataFrame({"participant": trials.person, "item": trials.item, "correct": values, **columns})
    table.to_csv(tmp_path / "table.csv", index=False)
    options = COLUMNS | {"condition": ["condition", "map"], "compare": "b:a"}
    found = analyze_table(tmp_path / "table.csv", tmp_path / "out", **options).comparisons[0]
    done = subprocess.run([program("Rscript"), tmp_path / "out" / "model.R"], capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip("R's package lmerTest is not installed")
    assert "(0 + difference | item) + (0 + factor_map[, 1] | item)" in done.stdout
    estimate, error = map(float, re.search(r"^difference +(\S+) +(\S+)", done.stdout, re.MULTILINE).groups())
    assert log_odds(found) == approx((estimate, error), rel=0.02)
    assert float(re.search(r"The report's test: .* p = (\S+)", done.stdout)[1]) == approx(found.p, rel=0.1)


def test_the_r_script_fits_the_same_model_with_variants_in_both_conditions(tmp_path):
    trials, rng = answers(people=24, items=3), np.random.default_rng(0)
    variant = trials.participant.str[1:].astype(int) % 6
    shares = rng.uniform(0.1, 0.9, (6, 3, 2))[variant, pd.factorize(trials["item"])[0], pd.factorize(trials.overlay)[0]]
    trials = trials.assign(variant=variant.astype(str), correct=(rng.random(len(trials)) < shares).astype(int))
    block = {"name": "main", "task": "x", "items": 3, "outcomes": ["correct"], "variants": {"plain": 6, "saliency": 6}}
    plan = {"compare": [{"levels": ["saliency", "plain"], "test": "glmm"}]}
    write_export(tmp_path / "export", trials, plan=plan, design={"blocks": [block]})
    (found,) = analyze_export(tmp_path / "export", tmp_path / "out").comparisons
    done = subprocess.run([program("Rscript"), tmp_path / "out" / "model.R"], capture_output=True, text=True)
    estimate, error = map(float, re.search(r"^difference +(\S+) +(\S+)", done.stdout, re.MULTILINE).groups())
    assert log_odds(found) == approx((estimate, error), rel=0.02)
    assert found.test.df == (18 - 2,)


def test_a_plan_can_name_it(tmp_path, capfd):
    write_export(tmp_path, answers(), plan={"compare": [{"levels": ["saliency", "plain"], "test": "glmm"}]})
    results = analyze_export(tmp_path)
    (found,) = results.comparisons
    assert (found.verdict, found.random_items) == ("difference", 12)
    assert rscript.context(results, tmp_path)["calls"][0].endswith("correlated = FALSE)")
    assert capfd.readouterr() == ("", "")  # --json must stay JSON


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (BETWEEN.assign(age=BETWEEN.correct), {"covariate": "age"}, "did not converge"),
        (BETWEEN.assign(age=BETWEEN.condition == "b"), {"covariate": "age"}, "repeats the condition"),
        (BETWEEN.assign(correct=BETWEEN.correct | (BETWEEN.condition == "b")), {}, "no finite estimate"),
        (BETWEEN[BETWEEN["item"] == 2], {}, "use fisher"),
        (BETWEEN, {"outcome": "score"}, "yes-or-no outcome"),
        (BETWEEN, {"outcome": "score", "test": "gee"}, "yes-or-no outcome"),
        (BETWEEN.assign(age=BETWEEN.condition == "b"), {"covariate": "age", "test": "gee"}, "repeats the condition"),
        (BETWEEN.assign(age=BETWEEN.correct), {"covariate": "age", "test": "gee"}, "did not converge"),
        (
            pd.concat([BETWEEN, *[BETWEEN[BETWEEN.participant == 1]] * 625]),
            {"test": "gee"},
            "up to 5,000 trials a participant",
        ),
        (
            pd.concat(BETWEEN.assign(site=site) for site in range(16)),
            {"condition": ["condition", "site"], "compare": "b:a"},
            "up to 30 fixed effects",
        ),
    ],
)
def test_a_model_that_cannot_be_fitted_gives_no_p(glmm, table, options, cause):
    found = glmm(table, **options)
    assert (found.p, found.verdict) == (None, "no test")
    assert cause in found.note


def test_a_model_past_the_limit_is_not_begun(glmm):
    copies = range(90_000 // len(BETWEEN))
    many = pd.concat(BETWEEN.assign(participant=BETWEEN.participant.astype(str) + f"-{copy}") for copy in copies)
    assert "too large" in glmm(many).note


def test_the_linear_model_has_lmer_s_coefficient_where_people_gave_unequal_numbers_of_answers(tmp_path):
    rng = np.random.default_rng(0)
    person, item = np.divmod(np.arange(30 * 12), 12)
    side, hardness = person % 2 - 0.5, rng.normal(0, 1, 12)
    y = 0.3 * side + rng.normal(0, 0.5, 30)[person] + hardness[item] + rng.normal(0, 1, len(item))
    table = pd.DataFrame({"y": y, "x": side, "person": person, "item": item})
    table = table[
        rng.random(len(item)) < np.where(side * hardness[item] > 0, 0.2, 0.9)
    ]  # one group skips the easy ones
    table.to_csv(tmp_path / "d.csv")
    code = "cat(coef(summary(lme4::lmer(y ~ x + (1 | person) + (1 | item), read.csv('d.csv'))))[2, 1:2])"
    printed = subprocess.run([program("Rscript"), "-e", code], cwd=tmp_path, capture_output=True).stdout
    theirs, error = map(float, printed.split())
    random = [RandomEffect(name, table[name].to_numpy()) for name in ("person", "item")]
    ours = linear_coefficients(table.y.to_numpy(), np.column_stack([np.ones(len(table)), table.x]), random)[1]
    assert ours == approx(theirs, abs=error / 10) and np.polyfit(table.x, table.y, 1)[0] < 0 < theirs
