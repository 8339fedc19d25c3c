"""Data that allow no test give a sentence, never a NaN or a made-up p."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import analyze_export, analyze_table
from analysis.procedures import TESTS
from analysis.results.printout import printout
from tests.analysis.exports import answers, everyone, write_export

DATA = Path(__file__).parent / "data"
pytestmark = pytest.mark.filterwarnings("error")

FAULTS = {
    "no variance": lambda d: d.assign(correct=1),
    "single participant": lambda d: d[d.participant.isin(d.groupby("condition").participant.first())].pipe(
        lambda rows: rows.assign(participant=1)
    ),
    "no values": lambda d: d.assign(correct=None),
}


def run(tmp_path, table, test):
    table.assign(key=table["item"] % 2, sure=table["item"] % 3).to_csv(tmp_path / "t.csv", index=False)
    columns = {"participant": "participant", "item": "item", "trial": "item", "answer_key": "key", "confidence": "sure"}
    results = analyze_table(
        tmp_path / "t.csv",
        outcome="correct",
        condition="condition",
        test=test,
        chance=0.5,
        against="age" if TESTS[test].needs.against else None,
        smallest_effect=0.1,
        **columns,
    )
    json.dumps(results.to_json(), allow_nan=False)
    assert "nan" not in printout(results).lower().split()
    return results.comparisons


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("design", ["between", "within"])
def test_every_test_declines_in_a_sentence(tmp_path, design, fault):
    table = FAULTS[fault](pd.read_csv(DATA / f"{design}.csv"))
    for test in sorted(set(TESTS) - {"interaction", "response-times"}):
        for found in run(tmp_path, table, test):
            assert (found.p, found.p_adjusted, found.verdict) == (None, None, "no test"), test
            assert found.note.endswith("."), test


@pytest.mark.parametrize("test", ["crossed", "t-test", "gee", "anova"])
def test_conditions_that_differ_without_any_noise_get_no_p(tmp_path, test):
    table = pd.read_csv(DATA / "between.csv")
    (found,) = run(tmp_path, table.assign(correct=(table.condition == "b").astype(int)), test)
    assert found.p is None


@pytest.mark.parametrize(
    ("design", "test", "cause"),
    [
        ("between", "fisher", "one answer a participant"),
        ("between", "chi-square", "one answer a participant"),
        ("between", "binomial", "one answer a participant"),
        ("between", "wilcoxon", "Nobody is in both conditions"),
        ("within", "mann-whitney", "Use wilcoxon"),
    ],
)
def test_a_test_whose_assumptions_the_design_breaks_is_not_made(tmp_path, design, test, cause):
    found = run(tmp_path, pd.read_csv(DATA / f"{design}.csv"), test)[0]
    assert found.p is None
    assert cause in found.note


@pytest.mark.parametrize("kept", [[], ["p00"], ["p00", "p01", "p02"], ["p00", "p01", "p20"]])
def test_a_study_that_has_barely_begun_still_gets_a_report(tmp_path, kept):
    trials = answers()
    write_export(
        tmp_path, trials, everyone(trials).assign(state=lambda p: p.state.where(p.participant.isin(kept), "active"))
    )
    (found,) = analyze_export(tmp_path, tmp_path / "report" if len(kept) < 2 else None).comparisons
    assert found.p is None
    assert "saliency" in found.note


def test_an_export_without_rows_says_so(tmp_path):
    block = {
        "name": "main",
        "task": "predict-action",
        "items": 12,
        "chance": 0.5,
        "outcomes": ["correct", "confidence"],
    }
    write_export(tmp_path, answers().head(0), design={"blocks": [block]})
    analyze_export(tmp_path, tmp_path / "report")
    assert "There are no answers in saliency" in (tmp_path / "report" / "report.html").read_text()


@pytest.mark.parametrize("test", ["crossed", "t-test"])
def test_with_two_people_a_condition_an_interval_of_shares_stays_possible(test):
    table = pd.DataFrame({"person": np.repeat([*"abcd"], 10), "group": np.repeat([*"xy"], 20)})
    table["right"] = (np.tile(np.arange(10), 4) < np.repeat([2, 9, 1, 7], 10)).astype(int)
    results = analyze_table(table, outcome="right", condition="group", participant="person", test=test)
    difference = results.comparisons[0].difference
    assert (difference.low, round(difference.value, 9), difference.high) == (-1, -0.15, 1)


BETWEEN = pd.read_csv(DATA / "between.csv")
STRAY = pd.concat([BETWEEN, BETWEEN[BETWEEN.condition == "a"].head(1).assign(condition="b")])
ONE_EACH = pd.DataFrame({"participant": range(40), "condition": [*"ab"] * 20, "score": range(40)})


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (STRAY, {"test": "t-test"}, "neither paired nor independent"),
        (STRAY, {"test": "kruskal-wallis"}, "1 is in several conditions"),
        (STRAY, {"test": "anova"}, "several between-participants conditions"),
        (BETWEEN, {"test": "response-times"}, "zero or negative"),
        (BETWEEN, {"test": "signal-detection", "answer_key": "correct"}, "must both be yes or no"),
        (BETWEEN, {"test": "calibration", "confidence": "item"}, "right or wrong"),
        (BETWEEN.assign(other=-2 * BETWEEN.score), {"test": "pearson", "against": "other"}, "exactly -1"),
        (
            pd.concat([BETWEEN] * 2, ignore_index=True).assign(item=range(320)),
            {"test": "anova", "item": "item", "by": "item"},
            "up to 200 repeated cells, and this has 320",
        ),
        (ONE_EACH, {"test": "chi-square"}, "40 different values"),
        (ONE_EACH.assign(score=ONE_EACH.score % 3), {"test": "chi-square", "alternative": "less"}, "no direction"),
        (
            ONE_EACH.assign(participant=ONE_EACH.index // 2, score=ONE_EACH.index // 20),
            {"test": "mcnemar"},
            "Nobody's answer changed",
        ),
    ],
)
def test_answers_that_do_not_suit_a_test_get_the_reason(table, options, cause):
    results = analyze_table(table, outcome="score", condition="condition", participant="participant", **options)
    assert results.comparisons[0].p is None
    assert cause in results.comparisons[0].note


@pytest.mark.parametrize(
    ("columns", "cause"),
    [({"q": [1, 2], "r": [2, 4]}, "three participants"), ({"q": [1, 2, 3], "r": [3, 2, 1]}, "the same total")],
)
def test_a_scale_without_a_reliability_gets_the_reason(columns, cause):
    results = analyze_table(pd.DataFrame(columns), outcome=["q", "r"], test="reliability")
    assert results.reliabilities[0].alpha is None
    assert cause in printout(results)
