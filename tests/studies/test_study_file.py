import pytest
from hypothesis import given
from hypothesis import strategies as st

from studies.errors import StudyError
from studies.studyfile import InvalidStudy, check, load
from studies.studyfile.flow import Trials
from tests.kit import explanation

STUDY = """\
format: 1
slug: pilot
title: A pilot
participants: 20
conditions:
  assign: between
  levels:
    plain:
    saliency: {explain: perturbation}
clips:
  main: {agent: breakout, count: 6}
flow:
  - consent: consent.md
  - trials: {task: predict-action, clips: main}
  - survey: demographics
analysis:
  compare: [[saliency, plain]]
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "consent.md").write_text("May we?")
    (folder.parent / "outside.md").write_text("Not the study's.")
    return folder / "study.yaml"


def mistakes(source, file):
    with pytest.raises(InvalidStudy) as caught:
        check(source, file)
    return [(mistake.line, mistake.message) for mistake in caught.value.mistakes]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("participants:", "particpants:", 4, "Did you mean 'participants'?"),
        ("{explain:", "{explian:", 9, "Did you mean 'explain'?"),
        ("count: 6", "cuont: 6", 11, "Did you mean 'count'?"),
        ("agent: breakout", "agent: brekout", 11, "Did you mean breakout?"),
        ("perturbation", "pertubation", 9, "Did you mean 'perturbation'?"),
        ("perturbation", "moved-piece", 9, "no method 'moved-piece'"),
        ("between", "betwen", 6, "Did you mean 'between'?"),
        ("predict-action", "predict", 14, "Did you mean 'predict-action'?"),
        ("clips: main", "clips: mian", 14, "Did you mean 'main'?"),
        ("demographics", "demographic", 15, "Did you mean 'demographics'?"),
        ("[saliency, plain]", "[salience, plain]", 17, "saliency"),
        ("[saliency, plain]", "{levels: [saliency, plain], item: main-07}", 17, "main-07"),
        ("participants: 20", "participants: many", 4, "must be a whole number, not 'many'"),
        ("participants: 20", "participants: 99999999999", 4, "less than or equal to 100000"),
        ("count: 6", "count: 1000000", 11, "less than or equal to 500"),
        ("format: 1", "format: 3", 1, "reads formats 1 to 2, not 3"),
        ("slug: pilot", "slug: My Pilot", 2, "lower-case letters"),
        ("title: A pilot\n", "", 1, "'title' is missing"),
        ("title: A pilot", "title: A pilot: part 1", 3, "put text with a colon in quotes"),
        ("title: A pilot", 'title: "\\0"', 3, "stands for no character"),
        ("title: A pilot", "title: A\ntitle: B", 4, "already given on line 3"),
        ("  assign:", "\tassign:", 6, "has a tab"),
        ("    plain:", "    =cmd:", 8, "cannot be a name"),
        ("consent.md", "missing.md", 13, "no file missing.md"),
        ("consent.md", "../outside.md", 13, "outside the study's folder"),
        ("- survey: demographics", "- consent: consent.md", 15, "consent is the first step"),
        ("- survey: demographics", "- consent.md", 15, "what kind of step"),
        ("- survey: demographics", "- rounds: [{page: consent.md}]", 15, "needs a factor with `assign: within`"),
        ("- survey: demographics", "- trials: {task: rate-clip, clips: main}", 15, "already a block 'main'"),
        (
            "- survey: demographics",
            "- trials: {task: predict-action, clips: main, name: again, condition: plain}",
            15,
            "under two conditions",
        ),
        (
            "- survey: demographics",
            "- survey: {questions: [{name: correct, type: text, ask: Why}]}",
            15,
            "already a column",
        ),
        ("predict-action", "compare-agents", 14, "two `agents` or more"),
        ("predict-action", "solve-puzzle", 14, "needs `puzzles`"),
        ("clips: main}", "clips: main, reveal: true}", 14, "`reveal` needs `condition`"),
        ("participants: 20", "participants: {count: 20, recruiter: sona}", 4, "needs `credit_url`"),
    ],
)
def test_a_mistake_gets_its_line_and_its_cause(file, right, wrong, line, words):
    [(found_line, message)] = mistakes(STUDY.replace(right, wrong, 1), file)
    assert words in message
    assert found_line == line


def test_mistakes_of_different_kinds_are_listed_at_once(file):
    source = STUDY.replace("title:", "titel:").replace("breakout", "brekout").replace("perturbation", "perturb")
    assert [line for line, _ in mistakes(source.replace("consent.md", "none.md"), file)] == [3, 9, 11, 13]


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n" for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "is empty"),
        ("# only a comment\n", "is empty"),
        ("just words", "key: value"),
        (BOMB, "at most 20,000 values"),
        ("[" * 50_000, "nested more than 16 deep"),
        ("a: &a [*a]", "refers to nothing"),
        ("x" * 200_001, "at most 200,000 characters"),
        (STUDY + "---\n" + STUDY, "second document"),
        ("a: !!python/object/apply:os.getcwd []", "no key 'a'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_study_is_refused_plainly(file, source, words):
    assert any(words in message for _, message in mistakes(source, file))


@pytest.mark.parametrize("encode", [lambda s: b"\xef\xbb\xbf" + s.encode(), lambda s: s.replace("\n", "\r\n").encode()])
def test_a_byte_order_mark_or_crlf_changes_nothing(file, encode):
    file.write_bytes(encode(STUDY))
    assert load(file).study == check(STUDY, file).study


def test_another_encoding_is_named_as_the_cause(file):
    file.write_bytes(STUDY.encode("utf-16"))
    with pytest.raises(StudyError, match="Save it as UTF-8"):
        load(file)


def test_words_and_codes_that_yaml_would_convert_stay_text(file):
    source = STUDY.replace(" plain", " off").replace("saliency", "no")
    study = check(source.replace("participants: 20", "participants: {count: 2, codes: {completed: 007}}"), file).study
    assert (study.cells(), study.participants.codes) == ([("off",), ("no",)], {"completed": "007"})


def test_clip_sets_come_from_different_games_unless_a_seed_is_given(file):
    clips = check(STUDY, file).study.clips["main"]
    assert clips.selection("main", {}).seed != clips.selection("warmup", {}).seed
    assert check(STUDY.replace("count: 6", "seed: 5"), file).study.clips["main"].selection("main", {}).seed == 5


@given(st.integers(0, len(STUDY)), st.integers(0, 12), st.text(":-[]{},&*!|>'\"#\n 0a", max_size=4))
def test_no_slip_of_the_hand_gives_a_traceback(file, start, removed, typed):
    try:
        bundle = check(STUDY[:start] + typed + STUDY[start + removed :], file)
    except InvalidStudy as error:
        assert all(mistake.line >= 1 and mistake.message for mistake in error.mistakes)
    else:
        assert bundle.outline().participants == bundle.study.participants.count


@pytest.mark.parametrize(("task", "hidden"), [("predict-action", False), ("match-map", True), ("compare-agents", True)])
def test_the_score_is_hidden_where_it_would_give_the_answer_away(file, task, hidden):
    trials = Trials(task=task, clips="main")
    assert explanation(check(STUDY, file), trials, ("saliency",)).hide_score is hidden


def test_a_mistake_knows_its_key_apart_from_its_words(file):
    with pytest.raises(InvalidStudy) as caught:
        check(STUDY.replace("count: 6", "count: 0").replace(", clips: main", ""), file)
    low, missing = caught.value.mistakes
    assert (low.line, low.path, low.key) == (11, ("clips", "main", "count"), "count")
    assert low.message == f"count: {low.text}" and "count" not in low.text
    assert (missing.line, missing.path) == (14, ("flow", 1, "trials", "clips"))
