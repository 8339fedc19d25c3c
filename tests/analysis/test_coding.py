import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from pytest import approx

from analysis import AnalysisError, analyze_export
from analysis.coding.sheets import import_sheets, write_sheets
from analysis.plan import Code
from tests.analysis.exports import answers, everyone, write_export

TRIALS = answers(people=6, items=6).pipe(lambda t: t.assign(reason=t.correct.map({1: "the ball", 0: "'=1+1"})))
PLAN = {"outcomes": ["insight", "correct"], "codes": {"insight": {"guide": "1 if it names the ball."}}}


@pytest.fixture
def export(tmp_path):
    practice = TRIALS.head(3).assign(practice=1, block="warmup", trial=[90, 91, 92])
    return write_export(tmp_path / "export", pd.concat([TRIALS, practice]), plan=PLAN)


@pytest.fixture
def sheets(export, tmp_path):
    return write_sheets(export, tmp_path / "sheets", ["first", "second"], {})[0]


def coded(path, name="insight"):
    table = pd.read_excel(path)
    return table.assign(**{name: (table.text == "the ball").astype(int)})


def test_sheets_are_shuffled_and_tell_neither_condition_nor_person(sheets):
    first, second = map(pd.read_excel, sheets)
    assert list(first) == ["id", "question", "text", "insight"]
    assert len(first) == first.id.nunique() == len(TRIALS)
    assert sorted(first.id) == sorted(second.id)
    assert list(first.id) != list(second.id)
    assert list(first.text == "the ball") != list(TRIALS.correct == 1)
    book = openpyxl.load_workbook(sheets[0])
    assert {(cell.value, cell.data_type) for cell in book["Texts"]["C"][1:]} == {("the ball", "s"), ("=1+1", "s")}
    assert book["Guide"]["C2"].value == "1 if it names the ball."


def test_scores_reach_their_own_trials_and_become_an_outcome(export, sheets):
    assert "Nobody has coded insight" in analyze_export(export).warnings[0]
    coded(sheets[0]).to_excel(sheets[0], index=False)
    coded(sheets[1]).sort_values("text").to_csv(as_csv := sheets[1].with_suffix(".csv"), sep=";", encoding="utf-8-sig")
    assert import_sheets(export, [sheets[0], as_csv]) == {"first": 72, "second": 72}
    results = analyze_export(export)
    insight, correct = results.comparisons
    assert (insight.effect.value, insight.p) == approx((correct.effect.value, correct.p))
    assert (results.data.agreements[0].alpha.value, results.warnings) == (1, ())


def test_disagreement_is_reported_and_a_new_import_replaces_the_old(export, sheets):
    table = coded(sheets[0])
    table.to_excel(sheets[0])
    table.assign(insight=1 - table.insight).to_excel(sheets[1])
    import_sheets(export, sheets)
    assert "agree poorly" in analyze_export(export).warnings[0]
    table.head(10).to_excel(sheets[1])
    import_sheets(export, sheets[1:])
    assert analyze_export(export).data.agreements[0].alpha.value == 1


def test_an_unplanned_code_of_a_survey_question_is_exploratory(tmp_path):
    people = everyone(TRIALS).assign(strategy=["luck"] * 5 + ["the ball"] * 6 + [""])
    export = write_export(tmp_path / "export", TRIALS, people, design={"texts": ["strategy"]})
    (path,), count = write_sheets(export, tmp_path, ["only"], {"ball": Code(text="strategy")})
    coded(path, "ball").to_excel(path)
    import_sheets(export, [path])
    (found,) = [f for f in analyze_export(export).exploratory if f.question.outcome == "ball"]
    assert (count, found.effect.value) == (11, approx(1 - 1 / 6))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("insight", 2, "whole number from 0 to 1"),
        ("insight", "maybe", "not a number"),
        ("id", "t0", "not in this export"),
    ],
)
def test_a_faulty_sheet_names_its_line_and_nothing_is_stored(export, sheets, column, value, message):
    coded(sheets[0]).to_excel(sheets[0])
    table = coded(sheets[1]).astype(object)
    table.loc[3, column] = value
    table.to_excel(sheets[1])
    with pytest.raises(AnalysisError, match=f"second.xlsx, line 5: .*{message}"):
        import_sheets(export, sheets)
    assert not (export / "coding.json").exists()


def export_of(folder, present, withdrawn=()):
    """Each text starts with its person's name, and has a second line."""
    trials = TRIALS.assign(reason=TRIALS.participant + " wrote,\nthen " + TRIALS.trial.astype(str))
    people = everyone(trials).assign(stages_done=6, strategy=lambda table: table.participant + " guessed")
    people.loc[people.participant.isin(withdrawn), ["state", "strategy"]] = ["withdrawn", ""]
    plan = {"codes": {"insight": {}, "depth": {"text": "strategy"}}}
    people, trials = people[people.participant.isin([*present, *withdrawn])], trials[trials.participant.isin(present)]
    return write_export(folder, trials, people, plan=plan, design={"texts": ["strategy"]})


def scored(path):
    table = pd.read_excel(path)
    return table.assign(insight=(table.index.to_series() % 2).where(table.question == "reason"), notes="café")


def stored(export):
    return {
        coder: len(its) for coder, its in json.loads((export / "coding.json").read_bytes())["scores"]["insight"].items()
    }


def test_sheets_written_again_keep_the_work_gain_new_texts_and_lose_those_of_who_withdrew(tmp_path):
    export = export_of(tmp_path / "export", ["p00", "p01"])
    (path,), _ = write_sheets(export, tmp_path, ["only"], {})
    (before := scored(path).sort_values("text")).to_excel(path, startrow=2)
    import_sheets(export, [path])
    export_of(export, ["p01", "p02"], withdrawn=["p00"])
    for _ in range(2):
        write_sheets(export, tmp_path, ["only"], {})
    with zipfile.ZipFile(path) as book:
        assert not any(b"p00" in book.read(name) for name in book.namelist())
    after = pd.read_excel(path, header=2)[list(before)]
    pd.testing.assert_frame_equal(after[:7], before[7:].reset_index(drop=True), check_dtype=False)
    assert list(after.text[7:].str[:3]) == ["p02"] * 7 and after.insight[7:].isna().all()
    assert stored(export) == {"only": 6}
    after.assign(insight=after.question.map({"reason": 1})).to_excel(path)
    assert import_sheets(export, [path]) == {"only": 12}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_an_import_deletes_the_rows_of_who_withdrew_and_no_others(tmp_path, encoding):
    export = export_of(tmp_path / "export", ["p00", "p01"])
    (book, other), _ = write_sheets(export, tmp_path, ["first", "second"], {})
    (table := scored(book)).to_excel(book, index=False)
    table.to_csv(text := other.with_suffix(".csv"), sep=";", encoding=encoding)
    export_of(export, ["p01"], withdrawn=["p00"])
    named = "" if encoding == "utf-8-sig" else encoding
    assert import_sheets(export, [book, text], named) == stored(export) == {"first": 6, "second": 6}
    kept = table[table.text.str.startswith("p01")]
    kept.to_csv(tmp_path / "expected.csv", sep=";", encoding=encoding)
    assert text.read_bytes() == (tmp_path / "expected.csv").read_bytes()
    pd.testing.assert_frame_equal(pd.read_excel(book), kept.reset_index(drop=True))


def test_a_coders_work_is_never_overwritten(export, sheets, tmp_path):
    coded(sheets[0]).to_excel(sheets[0])
    work = sheets[0].read_bytes()
    partial = write_export(tmp_path / "partial", TRIALS[TRIALS.participant != "p00"], plan=PLAN)
    for folder, extra in ((partial, {}), (export, {"depth": Code()})):
        with pytest.raises(AnalysisError, match="may hold a coder's work"):
            write_sheets(folder, sheets[0].parent, ["first"], extra)
    with pytest.raises(AnalysisError, match="not in this export"):
        import_sheets(partial, sheets[:1])
    write_sheets(export, sheets[0].parent, ["first"], {})
    assert sheets[0].read_bytes() == work
    with pytest.raises(AnalysisError, match="file name"):
        write_sheets(export, sheets[0].parent, ["../up"], {})


def test_texts_without_a_score_are_counted_and_equal_scores_have_no_agreement(export, sheets):
    table = coded(sheets[0]).head(10).assign(insight=1)
    for path in sheets:
        table.to_excel(path)
    import_sheets(export, sheets)
    results = analyze_export(export)
    assert "62 of 72 texts have no score for insight yet." in results.warnings
    assert results.data.agreements[0].alpha is None and "the same score" in results.data.agreements[0].note


def test_a_code_is_greyed_out_beside_other_questions_and_may_be_scored_later(tmp_path):
    people = everyone(TRIALS).assign(strategy="luck")
    export = write_export(tmp_path / "export", TRIALS, people, plan=PLAN, design={"texts": ["strategy"]})
    (path,), _ = write_sheets(export, tmp_path, ["only"], {"ball": Code(text="strategy")})
    header, *rows = openpyxl.load_workbook(path)["Texts"].rows
    grey = {(row[1].value, header[at].value) for row in rows for at in (3, 4) if row[at].fill.fill_type}
    assert grey == {("reason", "ball"), ("strategy", "insight")}
    coded(path).drop(columns="ball").query("question == 'reason'").to_excel(path)
    assert import_sheets(export, [path]) == {"only": 72}


@pytest.mark.parametrize(
    ("trials", "plan", "coders", "extra", "message"),
    [
        (TRIALS, PLAN, ["a"], {"insight": Code()}, "the code insight already exists"),
        (TRIALS, {}, ["a"], {}, "has no `codes`"),
        (TRIALS, {}, ["a"], {"depth": Code(text="why")}, "no free text 'why'"),
        (TRIALS, PLAN, ["Ann", "ann"], {}, "a name of their own"),
        (TRIALS.assign(reason=""), PLAN, ["a"], {}, "nothing to code"),
    ],
)
def test_sheets_that_would_be_useless_are_not_written(tmp_path, trials, plan, coders, extra, message):
    with pytest.raises(AnalysisError, match=message):
        write_sheets(write_export(tmp_path / "export", trials, plan=plan), tmp_path / "sheets", coders, extra)
    assert not (tmp_path / "sheets").exists()


def test_scores_that_cannot_be_used_say_why(export, sheets, tmp_path):
    with pytest.raises(AnalysisError, match="has no scores in a column named insight"):
        import_sheets(export, sheets)
    with pytest.raises(AnalysisError, match="this export has no codes"):
        import_sheets(write_export(tmp_path / "other", TRIALS), sheets)
    (export / "coding.json").write_text("{")
    with pytest.raises(AnalysisError, match=r"coding\.json is damaged"):
        analyze_export(export)
