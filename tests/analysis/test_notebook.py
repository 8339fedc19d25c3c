"""DataFrames in, and tables out."""

from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import analysis
from analysis import AnalysisError, analyze_table
from studies import planning
from tests import kit

PATH = Path(__file__).parent / "data" / "between.csv"
BETWEEN = pd.read_csv(PATH)
COLUMNS = {"outcome": "score", "condition": "condition", "participant": "participant", "item": "item"}


@pytest.mark.parametrize(
    "frame",
    [
        BETWEEN,
        BETWEEN.set_index(["participant", "item"]),
        BETWEEN.convert_dtypes().astype({"condition": "category"}).set_index("participant", drop=False),
        BETWEEN.assign(remark='two\nlines, "quoted"; more', participant=BETWEEN.participant.astype(float)),
    ],
)
def test_a_frame_gives_what_its_file_gives_and_is_left_alone(frame):
    before = frame.copy()
    results = analyze_table(frame, **COLUMNS).to_json()
    assert results == analyze_table(PATH, **COLUMNS).to_json() | {"title": "DataFrame"}
    pd.testing.assert_frame_equal(frame, before)


def test_ordered_categories_are_scored_in_their_order():
    ease = pd.Categorical(["hard", "so-so", None, "hard", "easy", "so-so"], ["hard", "so-so", "easy"], ordered=True)
    results = analyze_table(pd.DataFrame({"ease": ease, "group": [*"aaabbb"]}), outcome="ease", condition="group")
    assert list(results.tables["conditions"]["mean"]) == approx([1.5, 2])


def test_a_fault_names_the_row_by_its_index():
    frame = BETWEEN.astype({"score": object}).assign(remark="two\nlines").iloc[::-1]
    frame.loc[17, "score"] = "much"
    with pytest.raises(AnalysisError, match=r"^DataFrame, row 17: 'much'"):
        analyze_table(frame, **COLUMNS)
    with pytest.raises(TypeError, match="Did you mean 'outcome'"):
        analyze_table(BETWEEN, outcomes="score")


def test_results_are_tables_in_which_names_stay_text():
    results = analyze_table(BETWEEN.replace({"a": "<script>"}), **COLUMNS)
    (row,) = results.tables["comparisons"].itertuples()
    assert (row.value, row.p) == approx((0.686125, 0.15068107), rel=2e-4)  # lmerTest's, as in test_default_test.py
    page = results._repr_html_()
    assert page.count("<table") == 2 and "<td>.151</td>" in page and "<script>" not in page
    assert "p = .151" in repr(results)


def test_power_of_a_study_file_is_a_table(tmp_path):
    result = planning.power(kit.write_study(tmp_path), effect=0.2, participants=[20, 200], items=4, runs=100)
    assert list(result.table.index) == [20, 100, 200]
    assert result.table[4].is_monotonic_increasing and result.power == result.table[4][100]
    assert f"<td>{result.power:.0%}</td>" in result._repr_html_()
    with pytest.raises(AnalysisError, match="runs must be a whole number from 100"):
        planning.power(tmp_path / "study.yaml", runs=0)


def test_a_plan_too_large_to_simulate_does_not_stop_smaller_sizes(tmp_path):
    result = planning.power(kit.write_study(tmp_path, participants=40_000), participants=100, runs=100)
    assert isinstance(result, analysis.PowerResult)
    assert list(result.table.index) == [100, 8332, float("inf")]  # 200,000 trials, at 24 a person
    assert "planned 40,000 participants are too many to simulate. With 8,332" in result.advice
