"""jsPsych's JSON, as it saves it and as JATOS hands it out."""

import json

import pytest
from pytest import approx

from analysis import AnalysisError, analyze_table
from tests.analysis.test_foreign_tables import CASES

TEXT = (CASES / "jspsych.json").read_text()
TRIALS = json.loads(TEXT)
PEOPLE = [
    [{k: v for k, v in trial.items() if k != "subject"} for trial in TRIALS[at : at + 4]] for at in range(0, 24, 4)
]
COLUMNS = {"outcome": "rt", "condition": "cond"}
EXPECTED = approx((9.10, 6), abs=0.005)


def lines(documents, between="\n"):
    return between.join(map(json.dumps, documents))


def result(source, **options):
    (found,) = analyze_table(source, **COLUMNS | options).comparisons
    return abs(found.test.statistic), found.participants


@pytest.mark.parametrize(
    ("name", "text", "participant"),
    [
        ("data.json", TEXT, "subject"),
        ("data.json", "\ufeff" + TEXT.replace("\n", "\r\n"), "subject"),
        ("data.jsonl", lines(TRIALS), "subject"),
        ("jatos_results.txt", "[]\n" + lines(PEOPLE) + "\n\n", "result_number"),
        ("jatos_results.txt", lines(PEOPLE, ""), "result_number"),
        ("jatos_results.txt", lines({"who": at, "trials": trials} for at, trials in enumerate(PEOPLE)), "who"),
    ],
    ids=["a list", "from Windows", "a trial a line", "a person a line", "appended", "wrapped"],
)
def test_each_form_gives_the_same_result_once_people_are_named(tmp_path, name, text, participant):
    (tmp_path / name).write_text(text)
    assert result(tmp_path / name, participant=participant) == EXPECTED
    with pytest.raises(AnalysisError, match="say who gave each row"):
        result(tmp_path / name)


def test_a_folder_with_a_file_for_each_person(tmp_path):
    for at, trials in enumerate(PEOPLE):
        pages = [{"cond": trial["cond"], "response": {"time": trial["rt"]}} for trial in trials]
        (tmp_path / f"{at}.json").write_text(json.dumps([{"trial_type": "instructions", "response": None}, *pages]))
    (tmp_path / "dataset_description.json").write_text('{"name": "A study"}')
    assert result(tmp_path, outcome="response[time]") == EXPECTED


def test_json_beside_a_table_of_its_name_is_not_read_twice(tmp_path):
    (tmp_path / "all.json").write_text(TEXT)
    (tmp_path / "all.csv").write_text(
        "subject,cond,rt\n" + "".join("{subject},{cond},{rt}\n".format(**t) for t in TRIALS)
    )
    assert result(tmp_path, participant="subject") == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(PEOPLE)[:-30], "line 6 is not JSON"),
        (TEXT.replace("691", '"slow"'), "data.json, trial 2: 'slow'"),
        (TEXT.replace('"rt"', '"rts"'), "no column 'rt'. Did you mean 'rts'"),
        (TEXT.replace("html-button-response", "instructions", 1), "differ in trial_type"),
        ("[1, 2]", "where a list of trials should be"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "is empty"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_fault_is_named(tmp_path, text, message):
    (tmp_path / "data.json").write_text(text)
    with pytest.raises(AnalysisError, match=message):
        result(tmp_path / "data.json", participant="subject")
