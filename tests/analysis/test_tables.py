"""Anyone's table gives the clean file's result, or a message that names the cause."""

from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_table

PATH = Path(__file__).parent / "data" / "between.csv"
CLEAN, TABLE = PATH.read_text(), pd.read_csv(PATH)
COLUMNS = {"outcome": ["score", "correct"], "condition": "condition", "participant": "participant", "item": "item"}
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


@pytest.fixture
def analyse(tmp_path):
    def run(text, **options):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return analyze_table(tmp_path / "table.csv", **COLUMNS | {"compare": "b:a"} | options)

    return run


def numbers(results):
    return [number for found in results.comparisons for number in (found.effect.value, found.p, found.participants)]


EXPECTED = approx(numbers(analyze_table(PATH, compare="b:a", **COLUMNS)))
SAVED = {
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a title": 'Pilot 2, "final; really\n\nsep=;\n' + EUROPEAN.replace("\n", "\n", 1),
    "an index column": TABLE.to_csv(),
    "TRUE and FALSE": TABLE.assign(correct=TABLE.correct.map({1: "TRUE", 0: "FALSE"})).to_csv(index=False),
    "spaces": CLEAN.replace(",", " , "),
    "capitals in the header": TABLE.rename(columns=str.title).to_csv(index=False),
    "careless conditions": CLEAN.replace(",b,", ",B ,", 3),
    "a full stop after a condition": CLEAN.replace(",b,", ",b.,", 3).replace(",a,", ",ａ,", 3),
    "participants as 1.0": CLEAN.replace("\n1,", "\n1.0,", 2),
    "shuffled": TABLE.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(index=False),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_same_result(analyse, form):
    assert numbers(analyse(SAVED[form])) == EXPECTED


def test_conditions_may_be_numbers(analyse):
    text = TABLE.assign(condition=TABLE.condition.map({"a": 0.0, "b": 0.5})).to_csv(index=False, sep=";", decimal=",")
    assert numbers(analyse(text, compare="0.5:0")) == EXPECTED


def test_a_condition_may_be_called_none_or_hold_a_colon(analyse):
    assert numbers(analyse(CLEAN.replace(",a,", ",None,").replace(",b,", ",1:1,"), compare="1:1:None")) == EXPECTED


def test_a_workbook_is_searched_for_its_table(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["nothing"]}).to_excel(book, sheet_name="About")
        TABLE.astype({"correct": bool}).to_excel(book, sheet_name="Data", startrow=3, startcol=1)
    assert numbers(analyze_table(path, compare="b:a", **COLUMNS)) == EXPECTED
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        TABLE.head(20).to_excel(book, sheet_name="Old")
    with pytest.raises(AnalysisError, match=r"several sheets .*Data, Old"):
        analyze_table(path, compare="b:a", **COLUMNS)
    assert numbers(analyze_table(path, compare="b:a", sheet="Data", **COLUMNS)) == EXPECTED
    with pytest.raises(AnalysisError, match=r"no sheet 'Date'\. Did you mean 'Data'"):
        analyze_table(path, compare="b:a", sheet="Date", **COLUMNS)


def test_every_dropped_row_is_counted(analyse):
    extra = ["", ",,,,,", CLEAN.splitlines()[0], "Total,,,,see note,", ",1,a,30,1,1", "90,1,a,30,NA,1", "91,1,c,30,1,1"]
    results = analyse(CLEAN + "\n".join(extra) + "\n", outcome="score")
    assert results.data.dropped == {
        "empty": 2,
        "repeats the header": 1,
        "no condition": 1,
        "no participant": 1,
        "no score": 1,
        "condition not compared": 1,
    }
    assert numbers(results) == approx(EXPECTED.expected[:3])


def test_one_row_a_person(analyse):
    people = TABLE.groupby(["participant", "condition"], as_index=False).score.mean()
    (found,) = analyse(people.to_csv(), outcome="score", participant=None, item=None).comparisons
    assert found.p == approx(0.10392137)  # t.test(score ~ condition, people) in R


def test_a_column_for_each_condition_is_paired(analyse):
    results = analyse("before,after\n1,3\n2,3\n4,8\n3,3\n", compare="after:before", **dict.fromkeys(COLUMNS))
    assert results.comparisons[0].p == approx(stats.ttest_rel([3, 3, 8, 3], [1, 2, 4, 3]).pvalue)


def test_an_answer_in_words_can_be_the_yes(analyse):
    text = TABLE.assign(said=TABLE.correct.map({1: "Ball", 0: "none"})).to_csv(index=False)
    results = analyse(text, outcome="said", response="ball")
    assert numbers(results) == approx(EXPECTED.expected[3:])
    assert results.to_json()["comparisons"][0]["outcome"] == "said=ball"


def test_where_keeps_some_rows_and_counts_the_rest(analyse):
    results = analyse(CLEAN, item=None, where="item=1")
    assert results.data.dropped == {"item is not 1": 140}


def test_the_practice_in_our_own_trial_table_is_left_out(analyse):
    ours = TABLE.assign(protocol="ab", simulated=1, status="answered", practice=0)
    results = analyse(pd.concat([ours, ours.head(9).assign(practice=1, item=99)]).to_csv(index=False))
    assert (numbers(results), results.data.dropped, results.data.simulated) == (EXPECTED, {"practice": 9}, True)


def test_a_mark_that_could_be_read_two_ways_needs_an_option(analyse):
    text = "condition;score\na;987\na;1.234\nb;1.500\nb;2.100\n"
    options = {"outcome": "score", "participant": None, "item": None}
    with pytest.raises(AnalysisError, match=r"line 3: '1.234' .* --decimal"):
        analyse(text, **options)
    assert analyse(text, decimal=",", **options).comparisons[0].effect.value == approx(1800 - 1110.5)


@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
def test_three_decimals_are_decimals_where_the_delimiter_says_so(analyse, marks):
    text = "condition,score\na,100\na,66.667\nb,33.333\nb,50\n".translate(str.maketrans(",.", marks))
    assert analyse(text, outcome="score", participant=None, item=None).comparisons[0].effect.value == approx(-41.667)


def test_another_encoding_can_be_named(analyse):
    text = CLEAN.replace(",a,", ",é,").encode("cp1252")
    with pytest.raises(AnalysisError, match="not UTF-8"):
        analyse(text, compare="b:é")
    assert numbers(analyse(text, compare="b:é", encoding="cp1252")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (CLEAN.splitlines()[0], {}, "no row to analyse"),
        (CLEAN, {"outcome": "scor"}, "no column 'scor'. Did you mean 'score'"),
        (CLEAN, {"compare": "b:c"}, "no condition 'c'. Choose from: a, b"),
        (CLEAN, {"compare": "b"}, "a colon between"),
        (CLEAN, {"compare": "b:b"}, "compared with itself"),
        (CLEAN, {"test": "wilcox"}, "Did you mean 'wilcoxon'"),
        (CLEAN, {"test": "tost"}, "--smallest-effect"),
        (CLEAN, {"test": "chance"}, "needs --chance"),
        (CLEAN, {"test": "t-test", "covariate": "age"}, "cannot adjust"),
        (CLEAN, {"item": "participant"}, "two purposes"),
        (CLEAN + "1,1,a,30,absent,1\n", {}, "line 162: 'absent' in column score is not a number"),
        (CLEAN + "1,1,a,30,inf,1\n", {}, "line 162: 'inf'"),
        (CLEAN + "1,1,a,30,1e999,1\n", {}, "line 162: .* too large"),
        (CLEAN + "1,1,a,30,0,5,1\n", {}, "line 162 has 7 cells"),
        (CLEAN + '1,1,a,30,"0,5",1\n', {}, "line 162: .* decimal mark"),
        (CLEAN + '1,1,"a,30,1,1\n2,1,a,30,1,1\n', {}, "line 162: .* quotation mark"),
        (CLEAN.replace("age", "score"), {}, "2 columns named 'score'"),
        (CLEAN + "1,1,a,30,50%,1\n", {}, "line 162: '50%' .* is a percentage"),
        (CLEAN, {"encoding": "klingon"}, "no text encoding named 'klingon'"),
        (CLEAN, {"encoding": "hex"}, "no text encoding named 'hex'"),
        (CLEAN, {"block": "main"}, "blocks belong to an export"),
        (CLEAN, {"test": "interaction"}, "give --condition twice"),
        (CLEAN, {"outcome": None}, "name the table's columns"),
        (CLEAN, {"condition": None}, "--compare needs --condition"),
        (CLEAN, {"condition": None, "compare": None, "test": "t-test"}, "only one condition"),
        (CLEAN, {"outcome": None, "condition": None, "secondary": "age"}, "go with --outcome"),
        (CLEAN, {"outcome": "correct", "condition": "score"}, "conditions. The limit is 100"),
        (CLEAN, {"condition": ["condition", "item"], "item": None, "compare": "b:1"}, "not levels of the same factor"),
        (CLEAN, {"where": "item"}, "--where takes a column, an equals sign"),
        (CLEAN, {"where": "condition=c"}, "column condition: .*no value 'c'"),
        (CLEAN, {"outcome": "correct", "response": "ball"}, "column correct: .*no response 'ball'"),
        (CLEAN, {"order": "0,1", "response": "1"}, "--order or --response, not both"),
        (CLEAN, {"label": "Points"}, "--label takes a name, an equals sign"),
        (CLEAN, {"smallest_effect": -1}, "smallest_effect: .*greater than 0"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_fault_is_named(analyse, text, options, message):
    with pytest.raises(AnalysisError, match=message):
        analyse(text, **options)


def test_a_file_that_is_no_workbook_is_refused(tmp_path):
    (tmp_path / "table.xlsx").write_text(CLEAN)
    with pytest.raises(AnalysisError, match="cannot be read as an xlsx workbook"):
        analyze_table(tmp_path / "table.xlsx", compare="b:a", **COLUMNS)


@pytest.mark.parametrize(
    ("sizes", "given", "message"),
    [
        ({}, "lost.csv", "no folder or file"),
        ({"notes.pdf": 1}, "", "holds no CSV"),
        ({"table.xls": 1}, "table.xls", "xls files are not read"),
        ({"table.csv": 2**31 + 1}, "table.csv", "table.csv is larger than 2 GB"),
        ({"a.csv": 2**30, "b.csv": 2**30 + 1}, "", "larger than 2 GB in all"),
        ({"table.json": 2**28 + 1}, "table.json", "larger than 256 MB"),
    ],
)
def test_files_that_cannot_be_a_table_are_refused_unread(tmp_path, sizes, given, message):
    for name, size in sizes.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)  # sparse
    with pytest.raises(AnalysisError, match=message):
        analyze_table(tmp_path / given, **COLUMNS)


def test_a_folder_in_which_no_file_has_the_columns_names_one_that_is_missing(tmp_path):
    TABLE.drop(columns="score").to_csv(tmp_path / "table.csv")
    with pytest.raises(AnalysisError, match="no column 'score'"):
        analyze_table(tmp_path, **COLUMNS)


def test_a_person_in_both_groups_and_a_repeated_row_are_pointed_out(analyse):
    warnings = " ".join(analyse(CLEAN + "1,1,b,30,1,1\n" + "2,1,a,30,1,1\n" * 3).warnings)
    assert "1 of 20 participants have rows in more than one condition, such as 1." in warnings
    assert "3 rows repeat an earlier row's participant, item and condition" in warnings


def test_two_factors_with_the_same_codes_are_told_apart(analyse):
    table = TABLE.assign(map=(TABLE.condition == "b").astype(int), late=TABLE.participant % 2)
    options = {"outcome": "score", "item": None, "test": "t-test", "condition": ["map", "late"]}
    (found,) = analyse(table.to_csv(), compare="map=1:map=0", **options).comparisons
    assert found.p == approx(0.10392137)  # as for one row a person
