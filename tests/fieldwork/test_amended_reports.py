"""Real studies are amended, exported and analysed."""

import html
import json
import random
import re
import subprocess

import pandas as pd
import pytest
from scipy import stats

from analysis import analyze_export
from analysis.report.prose import methods
from studies.outputs.export import export
from studies.protocols import history
from tests import kit
from tests.support import program

CONSENT = {"consent": "consent.md"}


@pytest.fixture
def run(small, tmp_path):
    """Publishes or amends the study, and sends people through it."""
    rng = random.Random(0)

    def wave(people, conditions=("bare", "map"), **keys):
        if isinstance(conditions, tuple):
            conditions = factor(*conditions)
        study = small(amend=True, conditions=conditions, **{"participants": 40} | keys)
        for _ in range(people):
            person = kit.Person(study).start()
            while person.stage["kind"] != "end":
                person.answer(choice=rng.randrange(2), fields={"q0": [str(rng.randrange(50))]})
        return study

    return wave


def factor(*levels, **keys):
    return {"assign": "between", "levels": dict.fromkeys(levels)} | keys


def analysed(study, tmp_path, out=None):
    export(study, tmp_path / "data")
    return analyze_export(tmp_path / "data", out)


def survey(*names):
    questions = [{"name": name, "ask": "How much?", "type": "number", "optional": True} for name in names]
    return {"flow": [CONSENT, {"trials": kit.TRIALS}, {"survey": {"questions": questions}}]}


def block(name):
    return {"flow": [CONSENT, {"trials": kit.TRIALS | {"name": name}}], "analysis": {"block": name}}


def test_the_report_follows_the_plan_in_force_and_tells_the_whole_history(run, tmp_path):
    study = run(4, participants=6)
    a = history.now(study).protocol.hash[:12]
    history.pause(study, "ada")
    history.resize(study, 8, "ada")
    history.resume(study, "ada")
    b = history.now(run(4, participants=6, analysis={"alpha": 0.2})).protocol.hash[:12]
    assert analysed(study, tmp_path).comparisons[0].alpha == 0.2
    history.look(study, history.Look.MONITOR, "ada")
    run(0, participants=6)
    history.close(study, "ada")

    results = analysed(study, tmp_path, tmp_path / "report")

    assert (results.comparisons[0].alpha, results.data.design.participants) == (0.05, 8)
    steps = [undated(row["Step"]) for row in kit.read_csv(tmp_path / "report/tables/history.csv")]
    assert steps == [
        f"The study was launched with protocol {a}, for 6 participants.",
        "The study was paused.",
        "The planned sample was changed from 6 to 8.",
        "The study was opened again.",
        f"The study was amended to protocol {b}, which changed the analysis plan.",
        "The results were looked at in an export. There was 1 more look, until DATE.",
        f"The study was amended to protocol {a}, which changed the analysis plan.",
        "The study was closed.",
        "The results were looked at in an export.",
    ]
    page = undated(html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report/report.html").read_text())))
    for sentence in (
        "The analysis plan was amended on DATE, when 4 participants had finished.",
        "8 participants had finished, which was after the sample was full and after the results had been looked at.",
        f"follows the plan of protocol {a}, which is the same as the plan under which the first participant started.",
        "The planned sample was at first 6.",
        f"under 2 protocols: 4 under {a} and 4 under {b}.",
        steps[2],
    ):
        assert sentence in page
    assert "ada" not in json.dumps(results.to_json()["history"])


def test_a_plan_that_nobody_took_part_under_is_followed_and_named(run, tmp_path):
    run(4, participants=4)
    results = analysed(run(0, participants=4, analysis={"alpha": 0.2}), tmp_path)
    assert (results.comparisons[0].alpha, results.comparisons[0].participants) == (0.2, 4)
    assert "after the sample was full." in results.warnings[0] and "which differs from" in results.warnings[0]
    assert [(cohort.in_force, cohort.analysed) for cohort in results.cohorts] == [(False, 4), (True, 0)]


def test_a_sample_that_is_raised_twice_was_full_only_the_first_time(run, tmp_path):
    study = run(4, participants=4)
    for places in (6, 8):
        history.resize(study, places, "ada")
    text = undated(methods(analysed(study, tmp_path))["Participants"])
    then = "on DATE, when 4 participants had finished, which was after"
    assert f"from 4 to 6 {then} the sample was full." in text
    assert f"from 6 to 8 {then} an earlier target had been met." in text


WITHIN = {"assign": "within"}
TWO = [factor("bare", "map", name="overlay"), factor("slow", "fast", name="speed")]


@pytest.mark.parametrize(
    ("before", "after", "used", "words"),
    [
        (
            {},
            {"conditions": ("bare", "heat")},
            8,
            "2 participants of protocol A are left out, since their protocol had no level “heat”",
        ),
        ({"conditions": ("bare", "map", "x", "y")}, {}, 10, "is left out, since their condition “x”"),
        ({"conditions": factor("bare", "map", name="old")}, {}, 12, "takes 4 of A and 8 of B together"),
        ({"conditions": TWO}, {"conditions": TWO[0]}, 12, "takes 4 of A and 8 of B together"),
        ({"conditions": TWO[0]}, {"conditions": TWO}, 8, "since their protocol had no factor “speed”"),
        (
            block("first"),
            block("second"),
            8,
            "4 participants of protocol A are left out, since their protocol had no block",
        ),
        ({"flow": block("first")["flow"]}, {}, 12, "no longer has a block “first”"),
        (survey("faith"), survey("trust") | {"analysis": {"outcomes": "trust"}}, 8, "since they have no “trust”"),
        ({}, survey("age") | {"analysis": {"covariates": ["age"]}}, 8, "since they have no “age” to adjust for"),
        (
            {},
            survey("age") | {"analysis": {"moderator": "age"}},
            12,
            "Some planned tests have nobody of protocol A, since they have no “age”.",
        ),
        ({}, survey("trust") | {"analysis": {"outcomes": ["correct", "trust"]}}, 12, "had 8 of its 12"),
        (
            {"conditions": factor("a", "b", **WITHIN)},
            {"conditions": factor("bare", "map", **WITHIN)},
            8,
            "none of their",
        ),
    ],
)
def test_n_is_what_the_test_used_and_the_report_says_who_is_missing(run, tmp_path, before, after, used, words):
    a = history.now(run(4, **before)).protocol.hash[:12]
    b = history.now(study := run(8, **after)).protocol.hash[:12]
    results = analysed(study, tmp_path)
    text = methods(results)["Participants"].replace(a, "A").replace(b, "B")
    assert results.comparisons[0].participants == sum(flow.analysed for flow in results.flow) == used
    assert f"N = {used}" in text and words in text
    assert [cohort.analysed for cohort in results.cohorts] == [used - 8, 8]
    assert ("together" in text) == (used > 8)
    assert not any("lost different shares" in warning for warning in results.warnings)


@pytest.mark.parametrize("assign", ["between", "within"])
def test_a_new_level_is_compared_only_with_people_who_could_have_got_it(small, tmp_path, assign):
    """No level has an effect, but everyone after the amendment rates higher."""
    flow = [
        CONSENT,
        {"trials": kit.TRIALS | {"repeat": True, "questions": [{"name": "n", "type": "number", "ask": "?"}]}},
    ]
    rng = random.Random(0)
    for levels, start in ((("bare", "map"), 0), (("bare", "map", "heat"), 100)):
        compare = [{"levels": [level, "bare"], "test": "t-test"} for level in levels[1:]]
        keys = {"conditions": factor(*levels, assign=assign), "analysis": {"outcomes": "n", "compare": compare}}
        study = small(amend=True, items=2, participants=18, flow=flow, **keys)
        for _ in range(9):
            person = kit.Person(study).start()
            while person.stage["kind"] != "end":
                person.answer(choice=0, fields={"q0": [str(start + rng.randrange(10))]})

    results = analysed(study, tmp_path, tmp_path / "report")

    (old, new), trials = results.comparisons, pd.read_csv(next(tmp_path.glob("data/data/*trials*")))
    late = trials[trials.n >= 100].pivot_table("n", "participant", "condition")
    expected = (
        stats.ttest_rel(late.heat, late.bare)
        if assign == "within"
        else stats.ttest_ind(late.heat.dropna(), late.bare.dropna(), equal_var=False)
    )
    assert new.p == pytest.approx(expected.pvalue) and abs(new.effect.value) < 10
    assert (old.participants, new.participants) == ((18, 9) if assign == "within" else (15, 6))
    assert [one.participants for one in results.summaries if one.condition == "bare"][-1] == late.bare.count()
    assert "their protocol had no level “heat”" in methods(results)["Participants"]
    if assign == "between":
        done = subprocess.run([program("Rscript"), tmp_path / "report/model.R"], capture_output=True, text=True)
        assert float(re.findall(r"p-value = (\S+)", done.stdout)[-1]) == pytest.approx(new.p, rel=1e-3)


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d at \d\d:\d\d UTC", "DATE", text)


def test_texts_that_wait_for_their_coders_put_nobody_outside_the_tests(small, tmp_path):
    coded = {"flow": [CONSENT, {"trials": kit.TRIALS | {"reason": True}}]}
    coded["analysis"] = {"outcomes": "insight", "codes": {"insight": {"guide": "1 if it names the ball."}}}
    for title in ("One", "Other"):
        study = small(amend=True, items=2, title=title, **coded)
        for _ in range(2):
            kit.Person(study).start().finish(reason="The ball went there.")
    results = analysed(study, tmp_path)
    assert [(cohort.analysed, cohort.left_out, cohort.gaps) for cohort in results.cohorts] == [(2, {}, ())] * 2
