"""Where a table does not say who answered or what a number means, we ask. An ordinary table passes unasked."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_table
from tests.analysis.exports import answers, everyone
from tests.analysis.test_commands import refusal, run
from tests.analysis.test_foreign_tables import CASES
from tests.support import public_data

COLUMNS = {"outcome": "y", "condition": "group"}
IDS = {
    "numbers": list(range(1, 13)),
    "codes": [f"k{index}z" for index in range(12)],
    "names": [letter * 3 for letter in "abcdefghijkl"],
}


def compared(table, **options):
    return analyze_table(table, **COLUMNS | options).comparisons[0]


def trials(ids, within=False):
    rows = [(who, "ab"[(turn if within else at) % 2], turn) for at, who in enumerate(ids) for turn in range(6)]
    return pd.DataFrame(rows, columns=["x", "group", "turn"]).assign(y=np.random.default_rng(0).normal(size=len(rows)))


def survey(people, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "group": random.permutation(["a", "b"] * (people // 2)),
            "y": random.integers(-3, 4, people),
            "Q1": random.integers(18, 30, people),  # age
            "Q2": random.choice(["Chile", "France", "India", "Japan", "Kenya", "Peru"], people),
            "Q3": random.choice(["A1", "A2", "A3", "A4", "A5"], people),
            "total": random.binomial(20, 0.6, people),
            "day": np.sort(random.choice(pd.date_range("2024-03-01", periods=9), people)),
        }
        | {f"item{index}": random.integers(1, 8, people) for index in range(6)}
    )


def test_the_rounds_of_otree_are_no_people():
    command = ("analyze", CASES / "otree-rounds.csv", "--outcome=player.guess", "--condition=player.arm")
    assert "add --participant participant.code." in refusal(*command)
    text = run(*command, "--participant=participant.code")
    assert "t(5.9) = −1.57, p = .168" in text and "8 participants" in text
    assert "48 participants" in run(*command, "--participant=row")


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize("order", ["by person", "by turn", "shuffled, with gaps"])
def test_people_who_repeat_are_asked_about_whatever_the_name(ids, within, order):
    table = trials(IDS[ids], within)
    if order != "by person":
        table = table.sort_values("turn") if order == "by turn" else table.sample(frac=0.95, random_state=0)
    with pytest.raises(AnalysisError, match=r"add --participant x\b.*--participant row"):
        compared(table.assign(id=range(len(table))))


@pytest.mark.parametrize("name", ["PROLIFIC_PID", "Q7"])
def test_one_person_who_came_twice_is_asked_about(name):
    table = survey(40).assign(**{name: [f"5f{index % 39:022x}" for index in range(40)]})
    with pytest.raises(AnalysisError, match=f"{name} may name people: it has 39 values in 40 rows"):
        compared(table)


def test_a_column_for_each_condition_is_asked_about_too():
    table = trials(IDS["codes"]).rename(columns={"y": "after", "turn": "before"})
    with pytest.raises(AnalysisError, match="--participant x"):
        analyze_table(table, compare="after:before")


def test_row_means_each_row_even_beside_a_column_of_that_name():
    table = trials(IDS["codes"]).rename(columns={"turn": "row"})
    welch = stats.ttest_ind(table.y[table.group == "b"], table.y[table.group == "a"], equal_var=False)
    found = compared(table, participant="row")
    assert (found.participants, found.p) == (72, approx(welch.pvalue))


def test_only_rows_with_an_answer_can_repeat():
    table = trials(IDS["codes"]).rename(columns={"x": "subject"})
    assert compared(table, where="turn=0").participants == 12
    assert compared(table.assign(y=table.y.where(table.turn == 5))).participants == 12


def test_a_large_table_is_judged_by_its_first_rows_and_analysed_whole(tmp_path):
    def wide(table):
        """With so many empty columns that five million cells are its first 62 rows."""
        (file := tmp_path / "wide.csv").write_text(table.to_csv(index=False).replace("\n", "," * 80_000 + "\n"))
        return file

    with pytest.raises(AnalysisError, match="--participant x"):
        compared(wide(trials(IDS["codes"])))
    assert compared(wide(survey(100))).participants == 100


@pytest.mark.parametrize("people", [12, 40, 300])
@pytest.mark.parametrize("order", ["day", "group", "y", "Q1", "Q2", "total", "item0"])
def test_one_row_a_person_passes_unasked_however_it_is_sorted(people, order):
    assert compared(survey(people, seed=people).sort_values(order)).participants == people


def test_quotas_and_other_factors_are_no_people():
    index = np.arange(48)
    table = survey(48).assign(age=20 + index % 12, country=np.repeat([*"ABCDEFGH"], 6), order=index % 4)
    assert compared(table.assign(id=index, site=index // 12)).participants == 48
    cells = table.assign(group=np.repeat([*"abcdef"], 8), arm=np.repeat(["c1", "c2", "c3", "c4", "c5", "c6"], 8))
    assert compared(cells).participants == 16


def test_places_repeat_between_the_sessions_of_otree():
    places = {"participant.id_in_session": np.arange(48) % 12 + 1, "participant.code": [f"a{n}" for n in range(48)]}
    assert compared(survey(48).assign(**places)).participants == 48


def test_the_tables_of_our_own_export():
    rows = answers()
    assert compared(everyone(rows), outcome="duration_s", condition="overlay").participants == 40
    options = {"outcome": ["correct", "confidence", "rt_ms"], "condition": "overlay"}
    assert compared(rows, participant="participant", **options).participants == 40
    with pytest.raises(AnalysisError, match="add --participant participant"):
        compared(rows, **options)


def test_published_tables():
    for name, column, people in (("retrospection", "retroScoreTotal", 128), ("trust", "numTrustCorrect", 122)):
        results = analyze_table(
            public_data(f"huber-2021/main_values_{name}.csv"), outcome=column, condition="condition"
        )
        assert (results.data.trials.participant.nunique(), results.data.warnings) == (people, ())
    decisions = pd.read_csv(public_data("corvelo-benz-2025/decisions.csv")).rename(columns={"person": "x"})
    with pytest.raises(AnalysisError, match="x may name people: it has 340 values"):
        compared(decisions, outcome="final", response="red")


@pytest.mark.parametrize(
    ("files", "named", "people"),
    [("x", "", 12), ("x", "subject", 12), ("batch", "subject", None), ("batch", "x", None), ("half", "subject", None)],
)
def test_a_file_is_a_person_unless_a_column_says_otherwise(tmp_path, files, named, people):
    table = trials(IDS["codes"], within=True)
    keys = {"x": table.x, "batch": table.index // 36, "half": table.index // 3}[files]
    table = table.assign(block=table.turn // 2)
    for key, rows in (table.rename(columns={"x": named}) if named else table.drop(columns="x")).groupby(keys):
        rows.to_csv(tmp_path / f"{key}.csv", index=False)
    if people:
        assert compared(tmp_path).participants == people
    else:
        with pytest.raises(AnalysisError, match=f"add --participant {named}"):
            compared(tmp_path)


def values(*numbers):
    return pd.DataFrame({"group": ["a", "b"] * len(numbers), "y": np.repeat(numbers, 2)})


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        ([3, 4, 5], [-1]),
        ([1, 2, 3, 4, 5, 6, 7], [-1]),
        ([1, 2, 3, 4, 5], [-9, -1]),
        ([1, 2, 3, 4, 5], [9]),
        ([1, 2, 3, 4, 5], [98, 99]),
        ([-3, -1, 0, 2, 3], [-9]),
        ([-3, -1, 0, 2, 3], [-99]),
        ([0, 35, 77, 99, 100], [-99, 999]),
        ([0.412, 0.538, 0.761, 1.209], [-1]),
    ],
)
def test_a_code_for_no_answer_is_asked_about(rest, codes):
    table = values(*rest, *codes)
    with pytest.raises(AnalysisError, match=rf"row {2 * len(rest)}: .*--missing={codes[0]}\b.*--keep={codes[0]}\b"):
        compared(table)
    for options, kept in (({"missing": codes}, rest), ({"keep": codes}, rest + codes)):
        assert analyze_table(table, **COLUMNS | options).summaries[0].mean.value == approx(np.mean(kept))


@pytest.mark.parametrize(
    "real",
    [
        [-3, -2, -1, 0, 1, 2, 3],
        [-1, 1, 2, 3],
        [-3, 2, 3],
        [-1, 0.33, 1.67, 2.5],
        [-1, 1],
        [-1, 0, 1, 2, 4, 7, 12],
        [-2, 1, 3, 4, 6, 8],
        [-9, -4, -1, 3, 8],
        [-99, -140, 12, 230],
        [-1, -0.42, 0.13, 2.21],
        [55, 61, 77, 88, 99],
        [0, 1, 1, 2, 3, 9],
        [420, 610, 777, 999],
    ],
    ids=str,
)
def test_scales_differences_and_scores_pass_unasked(real):
    assert analyze_table(values(*real), **COLUMNS).summaries[0].mean.value == approx(np.mean(real))


def test_a_change_may_be_negative():
    assert compared(values(-1, 2, 3, 5).rename(columns={"y": "trust_change"}), outcome="trust_change").participants == 8


def test_a_code_is_no_covariate_and_no_no():
    with pytest.raises(AnalysisError, match="column age has -99"):
        compared(values(1, 2, 3).assign(age=[20, 31, 25, -99, 40, 22]), covariate="age")
    with pytest.raises(AnalysisError, match="--missing=-99"):
        compared(values("ball", "paddle", "-99"), response="ball")


def test_a_code_in_one_column_may_be_real_in_another():
    table = values(3, 4, 5, -1).assign(group=[-1, 1] * 4)
    with pytest.raises(AnalysisError, match="add --missing y=-1"):
        compared(table)
    assert compared(table, missing="y=-1").participants == 6


def test_a_slip_in_keep_is_named():
    with pytest.raises(AnalysisError, match="Did you mean 'unfinished'"):
        compared(values(1, 2), keep="unfinsihed")
