"""Other programs' exports, summary rows, words for no value, and several files."""

import csv
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_table
from tests.analysis.test_commands import run

CASES = Path(__file__).parent / "data" / "cases"
ROWS = list(zip("aaaabbbb", [2, 3, 3, 4, 4, 5, 5, 6], strict=True))
T = (2, 2 / (1 / 3) ** 0.5, 8)  # each group's variance is 2/3, so the difference has a variance of 1/3


def lines(pattern):
    return "".join(pattern.format(id=index + 1, group=group, y=y) + "\n" for index, (group, y) in enumerate(ROWS))


PLAIN = "id,group,y\n" + lines("{id},{group},{y}")


def outcome(results):
    (found,) = results.comparisons
    return approx((found.effect.value, found.test.statistic, found.participants))


@pytest.fixture
def analyse(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return analyze_table(tmp_path / "table.csv", **{"outcome": "y", "condition": "group"} | options)

    return read


@pytest.mark.parametrize(("name", "column"), [("qualtrics.csv", "trust"), ("r-write-table.tsv", "y")])
def test_exports_of_qualtrics_and_r(name, column):
    assert outcome(analyze_table(CASES / name, outcome=column, condition="group")) == T


def test_qualtrics_header_rows_are_no_people_among_words_either():
    results = analyze_table(CASES / "qualtrics.csv", outcome="trust", condition="group", response="5")
    assert (results.data.design.cells, results.data.dropped) == (("a", "b"), {"part of the header": 2})


@pytest.mark.parametrize("texts", [None, ["Startdatum", "Antwort-ID", "group", "Wie sehr?"]])
def test_a_qualtrics_workbook_has_no_row_of_import_ids(tmp_path, texts):
    header, english, _, *rows = csv.reader((CASES / "qualtrics.csv").open())
    pd.DataFrame([texts or english, *rows], columns=header).to_excel(tmp_path / "q.xlsx", index=False)
    assert outcome(analyze_table(tmp_path / "q.xlsx", outcome="trust", condition="group")) == T


def test_psychopy_writes_lists_of_one(analyse):
    results = analyze_table(CASES / "psychopy.csv", outcome="resp.rt", condition="cond", participant="participant")
    assert outcome(results) == (0.5, 0.5 / (0.1 / 3**0.5), 3)
    keys = "group,y\n" + lines("{group},['{y}']") + "a,[]\nb,None\n\nextraInfo\nparticipant,7\n"
    assert outcome(analyse(keys)) == T
    with pytest.raises(AnalysisError, match=r"line 10: .* several values"):
        analyse(PLAIN + '9,a,"[1.0, 1.2]"\n')


def test_limesurvey_columns_are_named_by_their_codes(analyse):
    header = '"id. Response ID";"submitdate. Date submitted";"group. Group";"Q1[SQ001]. Trust.\xa0 [It is safe]"\n'
    text = header + lines('"{id}";"2024-01-01";"{group}";"{y}.0000000000"') + '"9";"";"a";"N/A"\n'
    results = analyse(text, outcome="Q1[SQ001]")
    assert (outcome(results), results.data.dropped) == (T, {"an unfinished response": 1})


def test_gorilla_has_rows_that_are_no_answers(analyse):
    text = "Event Index,Participant Private ID,group,Zone Type,y\n" + lines("1,{id},{group},fixation,0")
    text += lines("2,{id},{group},response_button,{y}") + "END OF FILE\n"
    person = {"participant": "Participant Private ID"}
    with pytest.raises(AnalysisError, match=r"differ in Zone Type.*--where.*--keep mixed"):
        analyse(text, **person)
    assert analyse(text, keep="mixed", **person).comparisons[0].effect.value == approx(1)  # halved by the zeros
    results = analyse(text, where="Zone Type=response_button", **person)
    assert (outcome(results), results.data.warnings, results.data.dropped["end of file"]) == (T, (), 1)


def test_a_kind_of_row_for_each_condition_is_no_mixture(analyse):
    assert outcome(analyse("trial_type,group,y\n" + lines("plugin-{group},{group},{y}"))) == T


def test_jspsych_keeps_a_page_of_answers_in_one_cell(analyse):
    text = f'"trial_type","stimulus","group","response"\n"image","{"x" * 200_000}","a","null"\n'
    text += lines('"survey-likert","","{group}","{{""ease"":1,""trust"":{y}}}"')
    assert outcome(analyse(text, outcome="response[trust]")) == T
    with pytest.raises(AnalysisError, match=r"no question 'trsut'. Did you mean 'trust'"):
        analyse(text, outcome="response[trsut]")
    with pytest.raises(AnalysisError, match=r"as in response\[Q0]"):
        analyse(text, outcome="response")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_what_r_writes(tmp_path):
    calls = ["write.table(d, f)", "write.table(d, f, quote=FALSE)", "write.table(d, f, sep=',')", "write.csv2(d, f)"]
    script = "d <- data.frame(group=c(rep(c('a','b'), each=4), NA), y=c(2,3,3,4,4,5,5,6,9) + .5);"
    script += "".join(f"f <- '{index}.txt'; {call};" for index, call in enumerate(calls))
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    for index in range(len(calls)):
        assert outcome(analyze_table(tmp_path / f"{index}.txt", outcome="y", condition="group")) == T


def test_unquoted_decimal_commas_are_not_taken_for_row_names(analyse):
    with pytest.raises(AnalysisError, match="line 2 has 4 cells"):
        analyse("id,group,y\n" + lines("{id},{group},{y},5"))


@pytest.mark.parametrize("heading", ["my\xa0score", "my\u202fscore\xa0", "\u200bmy score"])
def test_a_heading_may_hold_spaces_that_look_like_any_other(analyse, heading):
    assert outcome(analyse(PLAIN.replace(",y", f",{heading}"), outcome="my score")) == T


def test_a_total_is_no_eleventh_person():
    results = analyze_table(CASES / "wide-total-row.csv", compare="after:before")
    assert {s.condition: (s.participants, s.mean.value) for s in results.summaries}["after"] == approx((10, 5.1))
    assert results.data.dropped["a total or other summary"] == 1


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + "Mean,a,3\nMean,b,5\nSD,a,0.8\nSD,b,0.8\nN,a,4\n",
        PLAIN.replace("5,b", "Mittelwert:,a,3\n5,b"),
        "group,y\n" + lines("{group},{y}") + "\nMean,4\nMax,6\nChecked on Monday\n",
        "group,y\n" + lines("{group},{y}").replace("b,4", "a Total,12\nb,4") + "b Total,20\nGrand Total,32\n",
    ],
    ids=["below", "between", "among conditions", "subtotals"],
)
def test_summaries_are_left_out(analyse, text):
    assert outcome(analyse(text, compare="b:a")) == T
    assert {"Mean", "Max", "a Total", "Grand Total"}.isdisjoint(analyse(text).data.design.cells)


def test_a_condition_or_a_person_may_have_the_name_of_a_summary(analyse):
    text = "group,y\n" + lines("{group},{y}").replace("a,", "1st,").replace("b,", "mean,")
    assert outcome(analyse(text)) == T
    assert outcome(analyse(PLAIN.replace("8,b", "Max,b"), participant="id")) == T


def test_a_total_without_a_word_is_asked_about(analyse):
    text = (CASES / "wide-total-row.csv").read_text().replace("Total", "")
    options = {"outcome": None, "condition": None, "compare": "after:before"}
    with pytest.raises(AnalysisError, match="line 13: its after is the sum"):
        analyse(text, **options)
    assert analyse(text, **options, keep="last").comparisons[0].participants == 11


def test_na_is_no_condition_unless_it_is_compared():
    options = {"outcome": "score", "condition": "group"}
    data = analyze_table(CASES / "na-cond.csv", **options).data
    missing = pd.read_csv(CASES / "na-cond.csv").group.isna().sum()
    assert (data.design.cells, data.dropped) == (("plain", "saliency"), {"no group": missing})
    assert analyze_table(CASES / "na-cond.csv", compare="plain:NA", **options).comparisons[0].b == "NA"


def test_a_code_for_no_answer_can_be_named(analyse):
    text = PLAIN + "9,a,-99\n10,b,missing\n11,b,#DIV/0!\n12,b,undefined\n"
    results = analyse(text + "13,-99,1\n14,a,-99.0\n15,a,skipped\n", missing=["-99", "Skipped"])
    assert (outcome(results), results.data.dropped) == (T, {"no group": 1, "no y": 6})


def test_only_a_comparison_that_loses_rows_says_so():
    notes = {f.a: f.note for f in analyze_table(CASES / "left-out.csv", outcome="y", condition="group").comparisons}
    assert "left out" not in notes["b"]
    assert "3 rows without y are left out" in notes["c"]


@pytest.mark.parametrize(
    "text", ["group;y\na;1.234\na;1.500\n", "group\ty\na\t987\na\t1.234\n", "group;y\na;987\na;1,234\n"]
)
def test_an_ambiguous_mark_is_asked_about(analyse, text):
    with pytest.raises(AnalysisError, match="Say which with --decimal"):
        analyse(text)


@pytest.fixture
def folder(tmp_path):
    """Three people, whose files differ in separator, order of columns and format."""
    (tmp_path / "p1.csv").write_text("cond,rt\na,1.0\nb,1.4\nb,1.6\n")
    (tmp_path / "p2.tsv").write_text("extra\tRT\tcond\nx\t1.2\ta\nx\t1.6\tb\n")
    pd.DataFrame({"cond": ["a", "b"], "rt": [0.9, 1.5]}).to_excel(tmp_path / "p3.xlsx")
    for other in ("p1.log", "._p1.csv", "~$p3.xlsx"):
        (tmp_path / other).write_bytes(b"\xff")
    return tmp_path


def test_a_folder_with_one_file_a_person(folder):
    (folder / "p4.csv").write_text("date\n")
    report = run("analyze", folder, "--outcome=rt", "--condition=cond", "--json")
    assert report["comparisons"][0]["p"] == approx(stats.ttest_rel([1.5, 1.6, 1.5], [1.0, 1.2, 0.9]).pvalue)
    assert "1 file without the columns, left out: p4.csv" in report["warnings"][0]
    assert "Each file is taken as one person" in report["warnings"][1]
    named = run(
        "analyze", *folder.glob("p[123].[ctx]*"), "--outcome=rt", "--condition=cond", "--participant=file", "--json"
    )
    assert (named["comparisons"], "Each file" in str(named["warnings"])) == (report["comparisons"], False)


def test_a_fault_names_its_file(folder):
    options = {"outcome": "rt", "condition": "cond"}
    (folder / "p4.csv").write_text("cond,rt\na,1\nb,slow\n")
    with pytest.raises(AnalysisError, match=r"p4.csv, line 3: 'slow'"):
        analyze_table(folder, **options)
    (folder / "p4.csv").write_text("date\n")
    with pytest.raises(AnalysisError, match=r"p4.csv: there is no column"):
        analyze_table([folder / "p1.csv", folder / "p4.csv"], **options)
    with pytest.raises(AnalysisError, match="given twice"):
        analyze_table([folder, folder / "p1.csv"], **options)
    shutil.copy(folder / "p1.csv", folder / "p4.csv")
    assert "p4.csv as p1.csv" in analyze_table(folder, **options).data.warnings[0]


def test_a_file_for_each_group_or_wave(tmp_path):
    table = pd.DataFrame(ROWS, columns=["group", "y"]).assign(participant=[1, 2, 3, 4] * 2)
    for name, rows in table.groupby("group"):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(AnalysisError, match="--participant participant"):  # two groups, or two waves?
        analyze_table(tmp_path, outcome="y", condition="file")
    assert outcome(analyze_table(tmp_path, outcome="y", condition="file", participant="row")) == T
    assert outcome(analyze_table(tmp_path, outcome="y", condition="group", participant="row")) == T
    shared = analyze_table(tmp_path, outcome="y", condition="group", participant="participant").data.warnings
    assert "4 IDs in more than one file, such as 1 in a and b" in shared[0]
