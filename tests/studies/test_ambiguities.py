"""Tables and pages that could mean two things, and options that a spreadsheet would change."""

import pytest

from analysis.reading.export import read_export
from studies.outputs.export.writers import inert
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.support import ROOT

PAGE = [{"consent": "consent.md"}, {"page": "page.md"}, {"trials": kit.TRIALS}]


def table(folder, cells, column="answer", trials=kit.TRIALS, files=None):
    """A study of three clips, with these in one column."""
    rows = [f"c{n},c{n}.mp4,{cell}" for n, cell in enumerate(cells)]
    texts = {"clips.csv": "\n".join([f"clip,file,{column}", *rows])} | (files or {})
    flow = [{"consent": "consent.md"}, {"trials": trials}]
    return kit.write_study(folder, len(cells), files=texts, conditions={"levels": {"one": None}}, flow=flow)


def mistakes(file):
    with pytest.raises(InvalidStudy) as caught:
        load(file)
    return list(map(str, caught.value.mistakes))


def test_an_answer_with_a_stray_full_stop_is_a_mistake_in_its_row():
    [mistake] = mistakes(ROOT / "tests/studies/cases/own-table")
    assert mistake.startswith("clips.csv:4: the answer 'left.' is nearly 'left'")


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("left", "Left!"),
        ("left", "left\u200b"),
        ("left", "'left'"),
        ("move left", "move  left"),
        ("move left", "move\xa0left"),
        ("move left", "move_left"),
        ("don't move", "don’t move"),
        ("左", "左。"),
        ("1", "1.0"),
    ],
)
def test_the_rarer_of_two_spellings_is_marked_unless_both_are_listed(tmp_path, usual, odd):
    [mistake] = mistakes(table(tmp_path, [odd, usual, usual, "right"]))
    assert mistake.startswith(f"clips.csv:2: the answer {odd!r} is nearly {usual!r}") and "`options`" in mistake
    listed = kit.TRIALS | {"options": [usual, odd, "right"]}
    assert load(table(tmp_path, [odd, usual, usual, "right"], trials=listed)).warnings == []


@pytest.mark.parametrize("answers", [("-1", "1", "+1"), ("1.5", "15", ".15"), ("<", ">", "?", "!"), ("Nf3", "Nf3+")])
def test_signs_and_decimal_points_tell_answers_apart(tmp_path, answers):
    assert load(table(tmp_path, answers)).warnings == []


def test_a_lone_answer_that_is_nearly_a_common_one_gets_a_warning(tmp_path):
    assert load(table(tmp_path, ["right", "left", "right", "rigth"])).warnings == [
        "clips.csv, line 5: only this clip has the answer 'rigth'. Did you mean 'right'?"
    ]


@pytest.mark.parametrize(
    ("column", "cells", "mistake"),
    [
        ("answer,group", ["left,hard", "right,hard", "left,hard."], "clips.csv:4: the group 'hard.' is nearly 'hard'"),
        ("answer,Txet", ["left,", "right,It flees"], "clips.csv:3: there is no column 'txet'. Write 'text'"),
        ("answer,option", ["left,left;up", "right,"], "clips.csv:2: there is no column 'option'. Write 'options'"),
        ("answer", ["left", "right, then up"], "clips.csv:3: 'then up' stands in no column"),
        ("answer,right answer", ["left,Left", "right,left"], "clips.csv:3: the columns `answer` and `right answer`"),
        ("answer,ask", ["left,", "right,Well {{name}}?"], "clips.csv:3: nothing fills in {{name}}"),
    ],
)
def test_what_would_be_lost_or_doubled_is_a_mistake_in_its_row(tmp_path, column, cells, mistake):
    [found] = mistakes(table(tmp_path, cells, column))
    assert found.startswith(mistake)


def test_other_columns_get_a_warning_and_notes_none(tmp_path):
    source, unheaded = load(table(tmp_path, ["left,a,b,c", "right,,,"], "answer,Notes,source,")).warnings
    assert "there is no column 'source'" in source and unheaded.endswith("it has no heading")


@pytest.mark.parametrize(
    ("name", "text", "mistake"),
    [
        ("bars.csv", "label,value\nCoins,1\nGhosts,0,5\n", "bars.csv:3: '5' stands in no column"),
        ("why.md", "It flees.\n\nAs {{agent}} does.", "why.md:3: nothing fills in {{agent}}"),
    ],
)
def test_the_files_that_a_table_names_are_looked_into(tmp_path, name, text, mistake):
    files = {name: text, "clips.csv": f"clip,file,answer\nc0,{name},left\nc1,c1.mp4,right\n"}
    [found] = mistakes(table(tmp_path, ["left", "right"], files=files))
    assert found.startswith(mistake)


@pytest.mark.parametrize(
    ("page", "mistake"),
    [
        ("# Hello\n\nYou said that\nyou are {{expertise}}.", "page.md:4: nothing fills in {{expertise}}"),
        ("{{Legend}}", "page.md:1: nothing fills in {{Legend}}"),
        ("[Go on](https://example.org/?id={{%PROLIFIC_PID%}})", "page.md:1: nothing fills in {{%PROLIFIC_PID%}}"),
        ("| a |\n|---|\n| {{ b }} |", "page.md:3: nothing fills in {{ b }}"),
        ("The colours:\n{{legend}}", "page.md:2: {{legend}} is a paragraph of its own"),
    ],
)
def test_a_placeholder_that_nothing_fills_in_is_a_mistake_on_its_line(tmp_path, page, mistake):
    [found] = mistakes(kit.write_study(tmp_path, flow=PAGE, files={"page.md": page}))
    assert found.startswith(mistake)


def test_so_is_one_in_a_question_and_none_in_code(tmp_path):
    survey = {"survey": {"questions": [{"name": "why", "type": "text", "ask": "Why {{expertise}}?"}]}}
    page = "{{ legend }}\n\nType `{{name}}`.\n\n```\n{{more}}\n```"
    [found] = mistakes(file := kit.write_study(tmp_path, flow=[*PAGE, survey], files={"page.md": page}))
    line = next(n for n, text in enumerate(file.read_text().splitlines(), 1) if "expertise" in text)
    assert found.startswith(f"study.yaml:{line}: nothing fills in {{{{expertise}}}}")


def test_only_numbers_that_a_spreadsheet_keeps_go_unmarked():
    kept = ["0", "7", "-1", "10", "0.5", "-2.25", "left", "123456789012345"]
    changed = ["+1", "007", "1.50", "1.0", ".5", "1,5", "1e3", "-0", "1234567890123456", "-a", "=1"]
    assert [inert(text, "option") for text in kept + changed] == kept + [f"'{text}" for text in changed]


def test_options_that_a_spreadsheet_would_change_are_marked_and_the_analysis_reads_them(database, tmp_path):
    asked = kit.TRIALS | {"questions": [{"name": "code", "ask": "Which?", "options": ["01", "02"]}]}
    study = kit.publish(table(tmp_path, ["+1", "007"], trials=asked))
    kit.Person(study).start().finish(fields={"q0": ["1"]})
    tables = kit.exported(study, tmp_path / "export")
    assert [row["answer_key"] for row in tables["items"]] == ["'+1", "'007"]
    assert {row["response"] for row in tables["trials"]} == {"'+1"}
    assert {row["code"] for row in tables["trials"]} == {"'02"}
    trials = read_export(tmp_path / "export").trials
    assert ({*trials.response}, {*trials.answer_key}) == ({"+1"}, {"+1", "007"})
