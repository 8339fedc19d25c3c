"""Rows that their program marks as no real answer are left out and counted."""

import pandas as pd
import pytest
from pytest import approx

from analysis import AnalysisError, analyze_table
from tests.analysis.test_commands import run
from tests.analysis.test_foreign_tables import CASES, ROWS, T, outcome

COLUMNS = {"outcome": "y", "condition": "group"}
PAGE = "participant._index_in_pages"
OTREE = {"participant.visited": 1, PAGE: 9, "participant._max_page_index": 9, "participant._is_bot": 0}
QUALTRICS = {"RecordedDate": "2024-03-01", "Status": "0", "Finished": "True", "DistributionChannel": "anonymous"}
SOSCI = {"QUESTNNR": "base", "MODE": "interview", "FINISHED": 1}
UNFINISHED, PREVIEW = ("unfinished", "an unfinished response"), ("preview", "a preview of the survey")


def table(usual, marked):
    return pd.DataFrame([usual | {"group": g, "y": y} for g, y in ROWS] + [usual | marked | {"group": "a", "y": 7}])


@pytest.mark.parametrize("as_frame", [False, True])
def test_unused_places_of_otree(as_frame):
    path = CASES / "otree-unused-places.csv"
    source = pd.read_csv(path) if as_frame else path
    results = analyze_table(source, outcome="participant.payoff", condition="game.1.player.arm")
    (found,) = results.comparisons
    assert (found.participants, abs(found.test.statistic)) == (12, approx(6.60, abs=0.005))
    assert results.data.dropped == {"a place that nobody visited": 8}


def test_sosci():
    options = ("--outcome=TR01_01", "--condition=RG01")
    text = run("analyze", CASES / "sosci-unfinished.tsv", *options)
    assert "p = .017" in text and "an unfinished response: 3" in text and "--keep unfinished" in text
    assert "p = .077" in run("analyze", CASES / "sosci-unfinished.tsv", *options, "--keep=unfinished")
    assert "t(9.7) = 4.79" in run("analyze", CASES / "sosci-labels.csv", *options)


@pytest.mark.parametrize(
    ("usual", "marked", "kind"),
    [
        (OTREE, {"participant.visited": 0, PAGE: 0}, ("unvisited", "a place that nobody visited")),
        (OTREE, {PAGE: 4}, UNFINISHED),
        (OTREE, {"participant._is_bot": 1}, PREVIEW),
        *((QUALTRICS, {"Status": s}, PREVIEW) for s in (1, 2, 17, 256, "Survey Preview", "Offline Survey Preview")),
        *((QUALTRICS, {"Status": s}, ("spam", "spam")) for s in (8, 12, "Spam")),
        (QUALTRICS, {"Status": "Umfragevorschau", "DistributionChannel": "preview"}, PREVIEW),
        (QUALTRICS, {"Finished": "False"}, UNFINISHED),
        (SOSCI, {"FINISHED": 0}, UNFINISHED),
        ({"CASE": None, "FINISHED": "T"}, {"FINISHED": "F"}, UNFINISHED),
        (SOSCI, {"MODE": "pretest"}, PREVIEW),
        ({"submitdate": "2024-03-01"}, {"submitdate": None}, UNFINISHED),
        ({"Date submitted": "2024-03-01", "Last page": 3}, {"Date submitted": None}, UNFINISHED),
    ],
    ids=str,
)
def test_a_marked_row_is_counted_and_can_be_kept(usual, marked, kind):
    results = analyze_table(table(usual, marked), **COLUMNS)
    assert (outcome(results), results.data.dropped) == (T, {kind[1]: 1})
    assert analyze_table(table(usual, marked), keep=kind[0], **COLUMNS).comparisons[0].participants == 9


def test_a_row_with_two_marks_needs_both_kept():
    rows = table(QUALTRICS, {"Status": 9})
    for keep, people in (((), 8), ("spam", 8), ("preview", 8), (["spam", "preview"], 9)):
        assert analyze_table(rows, keep=keep, **COLUMNS).comparisons[0].participants == people


@pytest.mark.parametrize(
    ("usual", "marked"),
    [
        *((QUALTRICS, {"Status": status}) for status in (4, 16, "Imported", "Offline")),
        (OTREE, {PAGE: 10}),  # past the last page
        ({"status": 3, "mode": "test", "finished": 1}, {"status": 1, "mode": "pretest", "finished": 0}),
    ],
    ids=str,
)
def test_other_rows_stay(usual, marked):
    assert analyze_table(table(usual, marked), **COLUMNS).comparisons[0].participants == 9


@pytest.mark.parametrize(("start", "people"), [("R_", 8), ("no", 9)])
def test_qualtrics_is_known_by_the_form_of_its_ids(start, people):
    rows = table({"Status": 0}, {"Status": 1}).assign(ResponseId=[f"{start}{index}" for index in range(9)])
    assert analyze_table(rows, **COLUMNS).comparisons[0].participants == people


def test_finished_in_an_unknown_table_is_pointed_at():
    assert (
        "1 row where Finished is false" in analyze_table(table({"finished": 1}, {"finished": 0}), **COLUMNS).warnings[0]
    )


def test_dropping_out_can_be_the_outcome():
    results = analyze_table(table(SOSCI, {"FINISHED": 0}), outcome="FINISHED", condition="group")
    assert [summary.mean.value for summary in results.summaries] == approx([0.8, 1])


def test_a_mark_holds_only_in_its_own_file(tmp_path):
    rows = table({"submitdate": "2024-03-01"}, {"submitdate": None})
    rows[:4].drop(columns="submitdate").to_csv(tmp_path / "paper.csv")
    rows[4:].to_csv(tmp_path / "online.csv")
    assert outcome(analyze_table(tmp_path, participant="row", **COLUMNS)) == T


def test_a_table_of_only_marked_rows_names_the_option():
    with pytest.raises(AnalysisError, match=r"no row to analyse.*--keep preview"):
        analyze_table(table(OTREE | {"session.is_demo": 1}, {}), **COLUMNS)
