import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.procedures import TESTS
from studies.errors import StudyError
from studies.studyfile import InvalidStudy, check, load
from studies.studyfile.flow import Trials
from studies.studyfile.forecast_plan import plan_forecast
from tests.kit import explanation
from tests.manual import examples
from tests.support import ROOT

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
        ("participants: 20", "participants: {count: 20, recruiter: prolfic}", 4, "Did you mean 'prolific'?"),
        ("participants: 20", "participants: {count: 20, follows: My Pilot}", 4, "the earlier study's slug"),
        ("participants: 20", "participants: {count: 2, codes: {completed: A, no_consent: A}}", 4, "another ending"),
        ("participants: 20", "participants: {count: 20, min_screen: wide}", 4, "as in 1024x600"),
        ("title: A pilot", "title: {{pilot}}", 3, "in quotes"),
        ("  assign: between", "  name: response", 6, "'response' is already a column"),
        ("    plain:", "    plain:\n    Plain:", 9, "already a level 'Plain'"),
        ("    plain:", "    plain: {explain: sham, like: salience}", 8, "Did you mean 'saliency'?"),
        ("    plain:", "    plain:\n    sham: {explain: sham, like: plain}", 9, "the level 'plain' has no `explain`"),
        ("agent: breakout", "agent: breakout, agents: [pong]", 11, "`agent` or `agents`, not both"),
        ("count: 6", "count: 6, join: true", 11, "a summary video cannot be predicted"),
        ("predict-action", "match-map", 11, "the condition 'plain' has no `explain`"),
        ("predict-action", "rate-clip, labels: [Good]", 14, "two `labels` or more"),
        ("predict-action", "rate-clip, advice: with", 14, "rate-clip has none to advise"),
        ("{task: predict-action, clips: main}", "main", 14, "must be a set of `key: value` lines"),
        ("clips: main}", "clips: main, options: [a, b]}", 14, "come from the game"),
        ("clips: main}", "clips: main, player: free, replays: 1}", 14, "`replays` would have no effect"),
        ("clips: main}", "clips: main, sample: 2, strata: goal}", 14, "no 'goal', nor any other column"),
        ("clips: main}", "clips: main}\n    suffix: after", 14, "`suffix` is for a survey's columns"),
        ("demographics", "demographics\n    only: [plane]", 16, "Did you mean 'plain'?"),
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


WITHIN = "{assign: within, levels: {a: null, b: null}}"
PAGE, BLOCK = "{page: consent.md}", "{trials: {task: rate-clip, clips: main}}"
WHY = "name: why, type: text, ask: Why"
NINE = [", ".join(f"{factor}{level}: null" for level in range(9)) for factor in "ab"]


def design(flow=PAGE, conditions="[]", clips="{agent: breakout}"):
    head = STUDY.partition("conditions:")[0]
    return f"{head}conditions: {conditions}\nclips: {{main: {clips}}}\nflow: [{{consent: consent.md}}, {flow}]"


def crossed(first, second, names="xy"):
    return f"[{{name: {names[0]}, levels: {{{first}}}}}, {{name: {names[1]}, levels: {{{second}}}}}]"


def asking(question):
    return f"{{survey: {{questions: [{{{question}}}]}}}}"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (design(BLOCK, clips="{count: 2}"), "say which `agent` plays"),
        (
            design(BLOCK.replace("rate-clip", "estimate-action"), "{name: abs_error, levels: {a: null}}"),
            "'abs_error' is already a column",
        ),
        (design(""), "needs a step after consent"),
        (design(PAGE, crossed(*NINE)), "cross into 81 conditions, and the limit is 64"),
        (design(PAGE, crossed("a: null", "b: null", "xx")), "a `name` of its own"),
        (design(PAGE, crossed("a: {agent: pong}", "b: {agent: pong}")), "the factor 'x' sets `agent` too"),
        (design(f"{{rounds: [{{rounds: [{PAGE}]}}]}}", WITHIN), "`rounds` cannot stand inside `rounds`"),
        (design(f"{{rounds: [{PAGE}], only: [a]}}", WITHIN), "put `only` on the steps inside"),
        (design(f"{asking(WHY)}, {{rounds: [{PAGE}], if: {{why: {{answered: true}}}}}}", WITHIN), "put `if` on the"),
        (design("{page: consent.md, only: [a]}", WITHIN), "everyone gets 'a', so `only` can name it only inside"),
        (design(asking(f"{WHY}, only: [a]"), WITHIN), "everyone gets 'a', so a survey can name it only inside"),
        (design(asking(f"{WHY}, only: [b]")[:-1] + ", only: [a]}", "{levels: {a: null, b: null}}"), "nobody would be"),
        (design(asking("name: g, type: likert, ask: A, only: [c], statements: {s: S}"), WITHIN), "no level 'c'"),
        (design(asking(f"{WHY}, answer: So")), "each question of a `comprehension` has an `answer`"),
        (design(asking("name: q, ask: A, options: [a, b], points: {c0: {a: 1}}")), "only on a trial can `points`"),
        (design(BLOCK, "{levels: {a: {agent: pong}}}", "{agents: [breakout]}"), "a level cannot set `agent`"),
        (design(BLOCK, clips="{agent: pendulum-steady, dimension: '*'}"), "`dimension` must name one"),
        (
            design(BLOCK, "{levels: {a: {explain: perturbation, at_decision: true}}}", "{agent: pong, join: true}"),
            "a summary video plays on",
        ),
        (
            design(BLOCK, "{levels: {a: {explain: what-if, action: asked}}}", "{agent: pong, join: true}"),
            "'main' needs single clips of an agent",
        ),
        (
            design(
                BLOCK.replace("rate-clip", "compare-agents"),
                clips="{agents: {a: frozen-lake, b: frozen-lake}, select: disagreements, seconds: 0.25}",
            ),
            "needs clips of 3 steps or more",
        ),
        (
            design(BLOCK.replace("rate-clip", "compare-agents, answer: {c: a}"), clips="{agents: {a: pong, b: pong}}"),
            "no agent label 'c'",
        ),
        (
            design(BLOCK, crossed(NINE[0], "b: null, c: null"), "{agent: pong, count: 300}"),
            "makes 5,400 stimuli, and the limit is 5,000",
        ),
        (
            design(
                BLOCK[:-2] + ", repeat: true}}",
                f"{{assign: within, levels: {{{NINE[0]}}}}}",
                "{agent: pong, count: 250}",
            ),
            "makes 2,250 trials a person, and the limit is 2,000",
        ),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_parts_of_a_design_that_do_not_fit_each_other_are_named(file, source, words):
    [(_, message)] = mistakes(source, file)
    assert words in message


@pytest.mark.parametrize("written", ["1024x600", "1024 by 600", "{width: 1024, height: 600}"])
def test_the_smallest_window_has_several_spellings(file, written):
    people = check(STUDY.replace("20", f"{{count: 20, min_screen: {written}}}"), file).study.participants
    assert (people.min_screen.width, people.min_screen.height) == (1024, 600)


@pytest.mark.parametrize("method", ["what-if", "action-values"])
def test_a_failure_is_given_away_by_how_the_game_goes_on_and_not_by_the_next_action(tmp_path, method):
    (tmp_path / "consent.md").write_text("May we?")
    levels, clips = f"{{levels: {{a: {{explain: {method}}}}}}}", "{agent: breakout, select: failures}"
    source = design(BLOCK.replace("rate-clip", "predict-outcome"), levels, clips)
    if method == "what-if":
        [(_, message)] = mistakes(source, tmp_path / "study.yaml")
        assert "shows how the game goes on, which gives away the answer to predict-outcome" in message
    else:
        assert not [one for one in check(source, tmp_path / "study.yaml").warnings if "gives away" in one]


def test_imported_maps_are_left_out_of_a_forecast(file):
    mine = "mine: {explain: imported, folder: maps, legend: Mine}"
    plan = plan_forecast(check(STUDY.replace(" plain:", f" plain:\n    {mine}"), file))
    assert [name for part in plan.parts for name, _ in part.conditions] == ["plain", "saliency"]
    assert [note.partition(":")[0] for note in plan.notes] == ["The condition mine is left out"]
    plan = plan_forecast(check(design(BLOCK.replace("rate-clip", "predict-action"), f"{{levels: {{{mine}}}}}"), file))
    assert plan.block is None and "cannot be forecast: it shows imported results" in plan.notes[0]


def test_a_plan_is_checked_with_a_plugins_test_that_this_process_must_not_import(file, switch_on, tmp_path):
    source = STUDY.replace("[saliency, plain]", "{levels: [saliency, plain], test: yuen}")
    assert "'yuen'" in mistakes(source, file)[0][1]
    assert check(source, file, frozen=True).study.analysis.test_names  # A published study runs without it.

    (plugin := tmp_path / "trimming.py").write_text("import broken_off")
    switch_on(plugin)
    assert any("the plugin trimming cannot be loaded" in message for _, message in mistakes(source, file))
    code = examples(ROOT / "docs/extending/tests.md")[0]
    plugin.write_text(f"import statsmodels\nprint('Loaded', end='')\n{code}")
    # The manual's test is for different people in the two conditions.
    [(line, message)] = mistakes(source.replace("between", "within"), file)
    assert line == 17 and "yuen" in message and "no test" not in message
    check(source, file)
    assert "yuen" not in TESTS


def test_a_damaged_list_of_plugin_methods_is_named(tmp_path):
    (tmp_path / "consent.md").write_text("May we?")
    (tmp_path / "plugin-methods.json").write_text('{"mine": ')
    [(_, message)] = mistakes(STUDY, tmp_path / "study.yaml")
    assert "plugin-methods.json is damaged" in message


def test_the_keys_of_a_plugins_method_are_checked_by_its_signature(file, switch_on, tmp_path):
    code = "import saliency\n@saliency.method('counting', legend='Why.', displays=[saliency.Text])\n"
    (tmp_path / "counting_plugin.py").write_text(f"{code}def counting(agent, step, *, size: int = 3): ...")
    switch_on(tmp_path / "counting_plugin.py")
    for keys, words in (("sise: 4", "Did you mean 'size'?"), ("size: big", "'big'")):
        [(line, message)] = mistakes(STUDY.replace("perturbation", f"counting, {keys}"), file)
        assert line == 9 and words in message
