"""`power` simulates the trials that a study deals, and the test that its plan runs."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import analysis
from analysis.design import factor_column, value_column
from analysis.plan.questions import questions
from analysis.power.scenario import build_scenario
from analysis.power.study import DealtStudy
from analysis.procedures import find_test
from analysis.reliance import AFTER_FIRST
from analysis.results.answering import answer, sample_for
from studies import planning
from studies.participant.simulation import Crowd
from studies.protocols.frozen import frozen
from studies.protocols.templates import templates
from studies.protocols.trial_flow import trial_flow
from studies.studyfile import load
from studies.studyfile.acting import acting_levels
from tests import kit, unrendered
from tests.analysis.test_commands import refusal, run

WITHIN = {"assign": "within", "levels": dict.fromkeys(kit.LEVELS)}
MIXED = [WITHIN | {"name": "overlay"}, {"name": "site", "levels": {"north": None, "south": None}}]


def block(name, **keys):
    return {"trials": kit.TRIALS | {"name": name} | keys}


def table(items, variants):
    """Clips in two groups, whose saliency has variants."""
    rows = [
        f"c{item},{level},c{item}{level}.mp4,{('left', 'right')[item % 3 == 0]},{'xy'[item % 2]},{variant}"
        for item in range(items)
        for level, variant in [("plain", ""), *(("saliency", f"v{number}") for number in range(variants))]
    ]
    return {"clips.csv": "\n".join(["clip,condition,file,answer,group,variant", *rows])}


KEYED = {"name": "side", "ask": "Which side?", "options": ["l", "r"], "answer": {"c0": "l", "c1": "r"}}
DESIGNS = {
    "four blocks of the same clips": {"items": 7, "flow": [block(name) for name in "abcd"]},
    "a block for each group": {"flow": [block("a") | {"only": ["plain"]}, block("b") | {"only": ["saliency"]}]},
    "a pretest and a chosen block": {
        "flow": [block("pre", condition="plain"), block("learn", repeat=True), block("more", repeat=True)],
        "analysis": {"block": ["pre", "more"]},
    },
    "two samples with strata and variants": {
        "items": 8,
        "files": table(8, 3),
        "flow": [block("a", sample=4, strata="group"), block("b", sample=2)],
    },
    "a sample in rounds": {
        "items": 12,
        "files": table(12, 2),
        "conditions": MIXED,
        "flow": [{"rounds": [block("main", sample=4)]}],
    },
    "a survey in rounds": {
        "conditions": WITHIN,
        "flow": [
            {"rounds": [block("main"), {"survey": {"questions": [{"name": "ease", "type": "number", "ask": "?"}]}}]}
        ],
        "analysis": {"outcomes": "ease"},
    },
    "two tasks, and keys for some items": {
        "flow": [block("a", questions=[KEYED]), {"trials": {"name": "b", "clips": "main", "questions": [KEYED]}}],
        "analysis": {"outcomes": ["side_correct", "rt_ms"]},
    },
}


def rows_of(sample, people):
    """Who answered what. A namesake's suffix is left out, since it is a protocol's hash."""
    rows = sample.rows.assign(participant=sample.rows.participant.map(people))
    if "item" in rows:
        rows["item"] = rows["item"].astype(str).str.replace("@.*", "@", regex=True)
    wanted = ["participant", "block", "item", "variant", *(factor_column(f.name) for f in sample.design.factors)]
    rows = rows[[column for column in wanted if column in rows and rows[column].notna().any()]]
    return [tuple(map(str, row)) for row in rows.astype(object).fillna("").itertuples(index=False)]


def with_keys(flow, decks):
    """A split set is cut by its right answers, which `power` cannot know before an agent has played."""
    rules = (replace(step.rules, sample_answers=tuple(decks[step.deck])) for step in flow.steps)
    steps = (replace(step, rules=its) if its.shares > 1 else step for step, its in zip(flow.steps, rules, strict=True))
    return replace(flow, steps=tuple(steps))


def check_against_simulate_and_analyze(file, people, folder):
    bundle, study = load(file), unrendered.publish(file)
    data = unrendered.simulated_data(study, people, Crowd(effect=1), folder)
    slots = dict(study.participants.values_list("pseudonym", "slot_number"))
    design, flow, checked = bundle.outline(), with_keys(trial_flow(bundle), frozen(study.protocol_id).decks), 0
    for number, question in enumerate(questions(bundle.analysis, design), 1):
        if not find_test(question.test).power or question.outcome in AFTER_FIRST:  # whose rows depend on the answers
            continue
        scenario = build_scenario(design, bundle.analysis, flow, number=number, effect=0.1, sd=1)
        dealt, real = DealtStudy(scenario, people, scenario.items), sample_for(data, question)
        real = real.only(np.any([real.within(name) for name in scenario.arms], axis=0))
        ours, theirs = rows_of(dealt.sample, int), rows_of(real, slots)
        assert ours and sorted(ours) == sorted(theirs)

        values = np.array([*map(dict(zip(theirs, real.rows.value, strict=True)).get, ours)])
        marks = data.trials.set_index([data.trials.participant.map(slots).astype(int), "block", "item"])
        before = dealt.before[["participant", "block", "item"]].itertuples(index=False)
        values = np.append(values, [marks.at[tuple(row), value_column(question.outcome)] for row in before])
        found = answer(data, question)[0]
        assert dealt.analyse(values).p == approx(found.p)
        if found.p is not None and not scenario.power.stand_in:
            assert np.ravel(scenario.power.p_values(dealt.studies(values[:, None]))) == approx([found.p])
        checked += 1
    assert checked


@pytest.mark.parametrize("name", templates())
def test_a_template_is_dealt_and_tested_as_it_will_be(database, tmp_path, name):
    file = unrendered.template(name, tmp_path / name)
    people = max(2 * len(load(file).study.cells()), 6)
    check_against_simulate_and_analyze(file, people, tmp_path / "export")


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_is_dealt_and_tested_as_it_will_be(database, tmp_path, name):
    check_against_simulate_and_analyze(kit.write_study(tmp_path / "study", **DESIGNS[name]), 13, tmp_path / "export")


def power(folder, **keys):
    file = kit.write_study(folder, items=7, **keys)
    return planning.power(file, effect=0.15, participants=100, items=7, runs=1000)


def test_the_same_clips_in_four_blocks_have_the_power_of_one(tmp_path):
    once, four = power(tmp_path), power(tmp_path, flow=[block(name) for name in "abcd"])
    assert 0.4 < once.power < 0.7 and four.power == approx(once.power, abs=0.05)
    assert list(four.table.columns) == [7] and "so it counts once" in repr(four)
    design, plan = four.scenario.design, four.scenario.plan
    of_export = analysis.simulate_power(design, plan, effect=0.15, participants=100, items=7, runs=1000)
    assert of_export.power == approx(once.power, abs=0.05)


def test_a_pretest_has_no_effect_to_find_and_a_test_after_learning_has_all_of_it(tmp_path):
    flow = [block("pre", condition="plain"), block("learn", repeat=True), block("post", condition="plain", repeat=True)]
    before, after, both = (
        power(tmp_path, flow=flow, analysis={"block": names}) for names in ("pre", "post", ["pre", "post"])
    )
    assert before.power < 0.07 and after.power == approx(power(tmp_path).power, abs=0.05)
    assert before.power < both.power < after.power and "does not act on 50% of the trials" in repr(both)


def test_a_question_that_comes_before_a_trials_explanation_has_no_effect_to_find(tmp_path):
    before, after = (KEYED | {"name": name, "answer": "l"} for name in ("before", "after"))
    parts = [{"condition": "plain", "questions": [before]}, {"questions": [after]}]
    flow = [{"trials": {"clips": "main", "parts": parts}}]
    first, second = (power(tmp_path, flow=flow, analysis={"outcomes": f"{n}_correct"}) for n in ("before", "after"))
    assert first.power < 0.07 and second.power == approx(power(tmp_path).power, abs=0.05)


def test_simulated_people_gain_only_once_they_have_seen_an_explanation(database, tmp_path):
    flow = [block("pre", condition="plain"), block("learn", repeat=True), block("post", condition="plain", repeat=True)]
    study = unrendered.publish(kit.write_study(tmp_path / "study", items=6, flow=flow))
    trials = unrendered.simulated_data(study, 12, Crowd(effect=20), tmp_path / "export").trials
    right = trials.groupby([factor_column("condition"), "block"], observed=True)[value_column("correct")].mean()
    assert right["saliency", "pre"] < 0.9 and right["saliency", "learn"] == right["saliency", "post"] == 1
    assert right["plain", "pre"] == right["plain", "post"] < 0.9


PLAIN = block("test", condition="plain", repeat=True)
OWN_WORDS = {"name": "use", "type": "number", "ask": {"saliency": "How many maps helped?"}}
SAME = {"same.csv": "clip,file,answer\nc0,c0plain.mp4,left\nc1,c1plain.mp4,right"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"flow": [PLAIN]}, ["plain"]),
        ({"flow": [{"page": "page.md"}, PLAIN]}, ["plain"]),
        ({"flow": [{"page": "page.md", "only": ["saliency"]}, PLAIN]}, ["saliency"]),
        ({"flow": [block("warm", practice=True), PLAIN]}, ["saliency", "saliency"]),
        ({"flow": [block("a", questions=[OWN_WORDS]) | {"only": ["saliency"]}, PLAIN]}, ["saliency", "saliency"]),
        ({"flow": [block("a", condition="plain", reveal=True)]}, ["saliency"]),
        (
            {
                "files": SAME,
                "clips": kit.STUDY["clips"] | {"same": {"table": "same.csv"}},
                "flow": [block("a", clips="same"), block("b"), block("c", clips="same")],
            },
            ["plain", "saliency", "saliency"],
        ),
        ({"conditions": WITHIN, "flow": [block("a"), PLAIN]}, ["saliency", "plain"]),
        ({"conditions": WITHIN, "flow": [{"rounds": [block("a"), PLAIN]}]}, ["saliency", "saliency"]),
        ({"conditions": WITHIN, "flow": [{"rounds": [PLAIN, block("a", repeat=True)]}]}, ["plain", "saliency"]),
    ],
)
def test_a_level_acts_from_where_it_makes_a_difference(tmp_path, keys, expected):
    acting = acting_levels(load(kit.write_study(tmp_path, **keys)))
    assert [level for (_, cell), (level,) in acting.items() if cell == ("saliency",)] == expected


def test_a_size_at_which_the_analysis_gives_no_p_value_has_no_power(tmp_path):
    result = planning.power(kit.write_study(tmp_path, participants=3), participants=40, items=4, runs=100)
    assert result.power == 0 < result.table[4][40] and "no test *" in repr(result)
    assert "gives no p-value, and so has no power. Only one participant answered" in result.advice


def test_a_published_study_is_spared_newer_checks_by_the_commands_that_plan(database, tmp_path):
    published, new = (kit.write_study(tmp_path / slug, slug=slug, title="A {{gap}}") for slug in ("published", "new"))
    kit.publish_unchecked(published)
    assert "% power" in run("power", published, "--participants", 20, "--items", 4, "--runs", 100)
    assert "% power" in run("preregister", published)
    assert "your own files" in run("forecast", published)
    assert all("{{gap}}" in refusal(command, new) for command in ("power", "preregister", "forecast"))


def test_other_numbers_of_items_count_those_that_have_a_key(tmp_path):
    bundle = load(
        kit.write_study(tmp_path, flow=[block("a", questions=[KEYED])], analysis={"outcomes": "side_correct"})
    )
    scenario = build_scenario(bundle.outline(), bundle.analysis, trial_flow(bundle))
    assert scenario.items == 2
    assert [DealtStudy(scenario, 4, count).sample.rows["item"].nunique() for count in (1, 2, 5)] == [1, 2, 5]
