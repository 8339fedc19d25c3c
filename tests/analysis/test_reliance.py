"""The advice columns, from a table of 24 trials whose counts are worked out row by row."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_table
from analysis.reliance import COLUMNS, advice_columns
from analysis.report.reliance import accuracies, paths
from analysis.results.printout import printout
from analysis.results.reliance import by_condition
from tests.analysis.test_commands import run
from tests.support import program, public_data

TABLE = Path(__file__).parent / "data" / "advice.csv"
OPTIONS = {"first": "first", "advice": "advice", "final": "final", "answer_key": "best"}
ANSWERS = list(OPTIONS.values())
OPTIONS |= {"condition": "group", "participant": "person", "outcome": "rair"}
COUNTS = {  # in "at once", "plain" and "shown"
    "first_correct": [(0, 0), (4, 8), (4, 8)],
    "advice_correct": [(4, 8), (4, 8), (4, 8)],
    "correct": [(4, 8), (3, 8), (6, 8)],
    "followed": [(6, 8), (4, 8), (4, 8)],
    "switched": [(0, 0), (2, 6), (4, 7)],
    "over_reliance": [(3, 4), (2, 4), (1, 4)],
    "under_reliance": [(1, 4), (2, 4), (1, 4)],
    "rair": [(0, 0), (1, 3), (3, 3)],
    "rsr": [(0, 0), (1, 3), (2, 3)],
    "corrected": [(0, 0), (1, 4), (4, 4)],
    "spoiled": [(0, 0), (2, 4), (2, 4)],
}


@pytest.fixture
def table():
    return pd.read_csv(TABLE)


def analysed(table, **changes):
    return analyze_table(table, **OPTIONS | changes)


def counts(records):
    frame = pd.DataFrame(records)
    return {name: list(zip(rows["count"], rows.trials, strict=True)) for name, rows in frame.groupby("measure")}


def recoded(table, column, *words):
    return table.assign(**{column: table[column].map(dict(zip(("red", "blue", "green"), words, strict=True)))})


@pytest.mark.parametrize(
    ("trial", "expected"),
    [  # The first answer, the advice, the final answer and the key. A dash is nothing.
        ("baaa", "01111-01-"),
        ("baba", "01000-10-"),
        ("abaa", "101000--1"),
        ("abca", "100000--0"),
        ("bbba", "0001-1---"),
        ("-bba", "-001-1---"),
        ("a-aa", "1-1------"),
        ("ba-a", "01-------"),
        ("baa-", "---11----"),
    ],
)
def test_each_column_is_empty_where_it_is_undefined(trial, expected):
    made = advice_columns(*(None if one == "-" else one for one in trial))
    assert list(made) == list(COLUMNS)
    assert "".join("-" if value is None else str(int(value)) for value in made.values()) == expected


def test_the_command_gives_every_count():
    flags = [part for name, value in OPTIONS.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert counts(run("analyze", TABLE, *flags, "--json")["reliance"]) == COUNTS


def test_answers_are_compared_as_people_save_them(table):
    words = recoded(recoded(table, "final", "RED", " Blue", "green "), "first", "Red", "blue", "GREEN").fillna("None")
    assert counts(analysed(words).tables["reliance"]) == COUNTS
    spellings = (("0.0", "1.0", "2.0"), ("no", "yes", ""), ("0.000", "1.000", "2"), ("FALSE", "TRUE", ""))
    for column, spelling in zip(ANSWERS, spellings, strict=True):
        table = recoded(table, column, *spelling)
    assert counts(analysed(table).tables["reliance"]) == COUNTS


@pytest.mark.parametrize("words", [("f", "n", "y"), ("none", "some", "all"), ("-", "+", "0")])
def test_answers_that_look_like_no_or_like_nothing_stay_apart(table, words):
    for column in ANSWERS:
        table = recoded(table, column, *words)
    assert counts(analysed(table).tables["reliance"]) == COUNTS


def test_a_code_for_no_answer_is_asked_about_and_does_not_empty_the_made_columns(table):
    for column in ANSWERS:
        table = recoded(table, column, 1, 2, 3)
    with pytest.raises(AnalysisError, match="the column first has -99"):
        analysed(table.fillna(-99))
    results = analysed(table.fillna(0), missing="0")
    assert counts(results.tables["reliance"]) == COUNTS
    assert [summary.answers for summary in results.summaries] == [3, 3]


def test_the_key_may_be_called_correct(table):
    results = analysed(table.rename(columns={"best": "correct"}), answer_key="correct", outcome="correct")
    assert [summary.mean.value for summary in results.summaries] == approx([4 / 8, 3 / 8, 6 / 8])
    assert not results.warnings


def test_only_a_lost_final_answer_is_missing(table):
    results = analysed(table, secondary="over_reliance")
    assert not results.data.dropped and not re.search("left out|missing", printout(results))
    assert "on the 6 of 24 trials in which the first answer is wrong and the advice right" in printout(results)
    table.loc[[0, 4], "final"] = None  # rair is defined on the second of these only
    results = analysed(table, secondary="over_reliance")
    assert results.data.dropped == {"no rair": 1}


def test_outcomes_of_first_answers_are_compared_where_there_are_first_answers(table):
    found = analysed(table, secondary="followed", test="t-test").comparisons
    assert [(one.question.outcome, one.a, one.b) for one in found] == [
        ("rair", "shown", "plain"),
        ("followed", "plain", "at once"),
        ("followed", "shown", "at once"),
    ]
    assert found[0].p == approx(2 * stats.t.sf(1, df=1))  # people's means are 1 and 1, against 1 and 0
    assert "First accuracy was 50% in shown and 50% in plain." in found[0].note
    (asked,) = analysed(table, compare="shown:at once").comparisons
    assert asked.p is None and asked.note.startswith("There are no first answers in at once")


@pytest.mark.parametrize(("test", "reference"), [("kruskal-wallis", stats.kruskal), ("anova", stats.f_oneway)])
def test_a_test_of_all_conditions_covers_those_with_first_answers(table, test, reference):
    (found,) = analysed(table, outcome="switched", test=test).comparisons
    assert found.p == approx(reference([2 / 3, 0], [2 / 4, 2 / 3]).pvalue)
    assert "There are no first answers in at once" in found.note


def test_without_first_answers_the_other_columns_remain(table):
    results = analysed(table.drop(columns="first"), first=None, outcome="over_reliance")
    names = ("advice_correct", "correct", "followed", "over_reliance", "under_reliance")
    assert counts(results.tables["reliance"]) == {name: COUNTS[name] for name in names}


def test_a_made_column_can_be_the_condition(table):
    results = analysed(table, outcome="followed", condition="advice_correct")
    assert [summary.mean.value for summary in results.summaries] == approx([6 / 12, 8 / 12])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"first": None}, "rair needs --first"),
        ({"answer_key": None}, "need --answer-key too"),
        ({"advice": "game"}, "the columns game and final never share a value"),
        ({"first": "final"}, "the column final is named for two purposes"),
        ({"where": "game=3"}, "the table has no such row"),
        ({"response": "red"}, "leave out --response"),
        ({"outcome": None}, "name an --outcome"),
        ({"test": "signal-detection"}, "does not go with --final"),
    ],
)
def test_what_cannot_be_worked_out_is_refused(table, changes, message):
    with pytest.raises(AnalysisError, match=message):
        analysed(table, **changes)


def test_an_empty_column_of_first_answers_is_to_be_left_out(table):
    with pytest.raises(AnalysisError, match=r"column first is empty\. Leave out --first"):
        analysed(table.assign(first=None))


def test_a_condition_without_wrong_advice_has_no_over_reliance(table):
    table = table.assign(advice=table.advice.mask(table.group == "shown", table.best))
    (found,) = analysed(table, outcome="over_reliance", compare="shown:plain").comparisons
    assert found.p is None and "and shown has no such trial" in found.note


def test_a_notebook_shows_the_counts(table):
    assert "<td>4 of 7 (57%)</td>" in analysed(table)._repr_html_()


def test_doubts_are_told(table):
    def warnings(changed):
        return " ".join(analysed(changed).warnings)

    assert "never in final, such as 'navy'" in warnings(recoded(table, "advice", "red", "navy", ""))
    assert "In at once, every final answer equals" in warnings(table.fillna({"first": table.final}))
    assert "own column rair is not used" in warnings(table.assign(rair=1))
    assert "differ only in letter case" in warnings(table.assign(best=["Red", *table.best[1:]]))


def test_a_bishop_and_a_pawn_that_take_on_one_square_are_two_answers(table):
    moves = table.replace({"red": "Bxc4", "blue": "bxc4"})
    assert set(moves.best) >= {"Bxc4", "bxc4"}
    assert analysed(moves).tables["reliance"].equals(analysed(table).tables["reliance"])


def test_the_figures_hold_the_counts(table):
    cells = by_condition(analysed(table).data)
    assert paths(cells["plain"]).tolist() == [[1, 1, 1], [1, 1, 1], [1, 0, 0], [1, 0, 0]]
    assert paths(cells["shown"]).tolist() == [[0, 3, 0], [2, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert accuracies(cells["shown"]).to_dict() == {"first_correct": 0.5, "advice_correct": 0.5, "correct": 0.75}
    alone = by_condition(analysed(table.assign(advice=table.advice.where(table["first"].notna()))).data)["at once"]
    assert accuracies(alone).to_dict() == {"first_correct": 0.5}


def test_the_report_has_both_figures_and_r_repeats_its_test(table, tmp_path):
    (found,) = analysed(table, out=tmp_path, outcome="switched", test="t-test").comparisons
    page = (tmp_path / "report.html").read_text()
    assert "figures/reliance-team.svg" in page and "figures/reliance-first-answers.svg" in page
    assert "4 of 7 (57%)" in page
    done = subprocess.run([program("Rscript"), tmp_path / "model.R"], capture_output=True, text=True, check=True)
    assert float(re.search(r"p-value = (\S+)", done.stdout)[1]) == approx(found.p, abs=1e-4)


def test_the_counts_of_corvelo_benz_are_those_of_their_table():
    """The last row is the authors' own. The others were counted from their file with pandas."""
    results = analysed(public_data("corvelo-benz-2025/decisions.csv"), item="game")
    frame = results.tables["reliance"].set_index(["measure", "condition"])
    for measure, expected in {
        "switched": [(268, 725), (173, 369), (221, 516), (228, 443)],
        "over_reliance": [(103, 340), (295, 340), (237, 277), (189, 316)],
        "under_reliance": [(248, 1700), (204, 1700), (274, 1907), (120, 1580)],
        "rair": [(198, 419), (145, 315), (190, 451), (145, 241)],
        "rsr": [(236, 306), (26, 54), (34, 65), (119, 202)],
        "corrected": [(199, 453), (164, 601), (196, 663), (153, 355)],
    }.items():
        assert [tuple(frame.loc[measure, group]) for group in ("A", "B", "BP", "C")] == expected
