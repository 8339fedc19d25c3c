"""Teach, then test: a split set, and where a baseline and a moderator may stand."""

from collections import Counter

import pytest
from pytest import approx

import analysis
from studies import planning
from studies.errors import InvalidStudy
from studies.fieldwork import outcomes
from studies.models import Item
from studies.participant.simulation import Crowd
from studies.protocols import history
from studies.protocols.design import schedule
from studies.studyfile import load
from tests import kit, unrendered

BLOCKS = ["pre", "learn", "post"]
PLAYS = {"survey": {"questions": [{"name": "plays", "ask": "Do you play?", "options": ["No", "Yes"]}]}}
WITHIN = {"assign": "within", "levels": dict.fromkeys(kit.LEVELS)}


def block(name, **keys):
    return {"trials": kit.TRIALS | {"name": name} | keys}


PRE, LEARN, POST = block("pre", condition="plain"), block("learn"), block("post", condition="plain")


def keys(flow=(PRE, LEARN, POST), split=BLOCKS, **more):
    return {"items": 12, "clips": {"main": {"table": "clips.csv", "split": split}}, "flow": list(flow)} | more


def refusal(folder, **study):
    with pytest.raises(InvalidStudy) as caught:
        load(kit.write_study(folder, **study))
    return " ".join(map(str, caught.value.mistakes))


@pytest.mark.parametrize(
    "more", [{}, {"conditions": WITHIN}, {"conditions": WITHIN, "flow": [PRE, block("learn", repeat=True), POST]}]
)
def test_nobody_has_an_item_in_two_blocks_and_each_falls_evenly(tmp_path, more):
    study, answers = load(kit.write_study(tmp_path, **keys(**more))).study, ["left", "right"] * 6
    people = [schedule(study, {study.blocks[0].deck: answers}, slot) for slot in range(24)]
    for stages in people:
        held = {(stage.entry, stage.item) for stage in stages}
        assert sorted(item for _, item in held) == list(range(12))
        assert set(Counter((entry, answers[item]) for entry, item in held).values()) == {2}
    counts = Counter((stage.entry, stage.item, stage.cell, stage.flipped) for stages in people for stage in stages)
    assert len(counts) == 3 * 12 * 2 * 2
    assert all(len({n for key, n in counts.items() if key[0] == entry}) == 1 for entry in range(3))


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (keys(split=["pre", "learn", "pots"]), "Did you mean 'post'"),
        (keys(split=["pre", "learn"]), "must name the block 'post'"),
        (keys(split=[*BLOCKS, "pre"]), "each once"),
        (keys(items=8), "8 items cannot be divided equally among 3 blocks"),
        (keys([PRE, block("learn", sample=2), POST]), "cannot be sampled too"),
        (
            keys([block("pre", task="rate-clip"), block("post", task="compare-agents")], items=0, conditions=[])
            | {"clips": {"main": {"agents": {"a": "pong", "b": "pong-control"}, "count": 2, "split": ["pre", "post"]}}},
            "its blocks' tasks make different items of it",
        ),
    ],
)
def test_a_split_that_cannot_be_dealt_is_refused(tmp_path, study, message):
    assert message in refusal(tmp_path, **study)


def test_a_share_that_the_within_conditions_cannot_divide_is_warned_of(tmp_path):
    warnings = load(
        kit.write_study(tmp_path, **keys([PRE, LEARN], ["pre", "learn"], items=6, conditions=WITHIN))
    ).warnings
    assert "the 3 items of 'learn' do not divide evenly into 2 within conditions" in warnings


def test_the_limit_on_trials_counts_each_share_once(tmp_path):
    """20 blocks of 6 items are 120 trials. Counted whole, they would be 2,400."""
    names = [f"block{number}" for number in range(20)]
    bundle = load(kit.write_study(tmp_path, **keys(map(block, names), names, items=120)))
    assert sum(map(bundle.items_each, bundle.study.blocks)) == 120


LEGEND = {"files": {"page.md": "{{legend}}"}}


@pytest.mark.parametrize(
    ("flow", "plan", "more", "message"),
    [
        ([PRE, LEARN, POST], {"baseline": "post"}, {}, "'post' does not come before the conditions differ"),
        ([block("pre"), LEARN, POST], {"baseline": "pre"}, {}, "from step 1 of the flow"),
        ([block("pre", condition="plain", reveal=True), LEARN, POST], {"baseline": "pre"}, {}, "from step 1"),
        ([{"page": "page.md", "only": ["saliency"]}, PRE, LEARN, POST], {"baseline": "pre"}, {}, "from step 1"),
        ([{"page": "page.md"}, PRE, LEARN, POST], {"baseline": "pre"}, LEGEND, "from step 1"),
        ([PRE, LEARN, PLAYS, POST], {"moderator": "plays"}, {}, "plays is not known before the conditions differ"),
        ([PRE, LEARN, POST], {"moderator": "duration_s"}, {}, "duration_s is not known before"),
        ([PRE, LEARN | {"only": ["saliency"]}, POST], {"curve": BLOCKS}, {}, "not every condition takes the block"),
        (
            [PRE, LEARN, POST],
            {"baseline": "pre", "compare": [{"levels": ["saliency", "plain"], "test": "t-test"}]},
            {},
            "no planned test adjusts for it",
        ),
    ],
)
def test_what_the_treatment_could_change_is_refused(tmp_path, flow, plan, more, message):
    assert message in refusal(tmp_path, **keys(flow, analysis=plan, **more))


def test_an_amendment_that_splits_a_set_keeps_its_items_and_what_people_were_dealt(small, tmp_path):
    flow = [PRE, block("learn", repeat=True), block("post", condition="plain", repeat=True)]
    first = small(items=12, flow=flow)
    before, early = first.protocol, kit.Person(first).start()
    amended = small(amend=True, **keys(flow))
    late = kit.Person(amended).start().finish()
    early.finish()
    trials = kit.exported(amended, tmp_path / "export")["trials"]
    seen = [Counter(row["item"] for row in trials if row["participant"] == one.row.pseudonym) for one in (early, late)]
    assert seen == [{f"c{item}": times for item in range(12)} for times in (3, 1)]
    assert Item.objects.filter(protocol=before).count() == 12


def test_simulated_people_learn_and_the_report_finds_it(database, tmp_path):
    plan = {"baseline": "pre", "curve": ["pre", "post"], "moderator": "plays", "block": "post"}
    file = kit.write_study(tmp_path / "study", **keys([PLAYS, PRE, LEARN, POST], analysis=plan, items=24))
    unrendered.simulated_data(unrendered.publish(file), 36, Crowd(seed=1, effect=4), tmp_path / "export")
    results = analysis.analyze_export(tmp_path / "export", tmp_path / "report")
    found = {one.question.test: one for one in results.comparisons if not one.follow_up}
    assert found["crossed"].verdict == "difference" and found["curve"].effect.value > 0.1
    assert found["moderator"].term == "condition × plays at Yes − No" and found["moderator"].p
    method = (tmp_path / "report/method/method.md").read_text(encoding="utf-8")
    assert "The set “main” was divided into 3 equal shares" in method and "“pre” had 8 trials" in method


def test_an_export_has_the_power_of_its_study_file(database, tmp_path):
    """Half of the trials come before the treatment, a block is for one group, and most items have no key."""
    asked = [{"name": "side", "ask": "Which?", "options": ["l", "r"], "answer": {f"c{n}": "l" for n in range(7)}}]
    pre, learn = (
        block(name, questions=asked, repeat=True, **more)
        for name, more in (("pre", {"condition": "plain"}), ("learn", {}))
    )
    flow = [pre, learn, block("more", questions=asked, repeat=True) | {"only": ["plain"]}]
    file = kit.write_study(tmp_path / "study", items=16, flow=flow, analysis={"outcomes": "side_correct"})
    data = unrendered.simulated_data(unrendered.publish(file), 2, Crowd(), tmp_path / "export")
    options = {"effect": 0.15, "participants": 100, "items": 7, "runs": 1000}
    own, exported = planning.power(file, **options), analysis.simulate_power(data.design, data.plan, **options)
    assert exported.power == approx(own.power, abs=0.04) and "may be too high" not in repr(exported)
    guessed = analysis.simulate_power(load(file).outline(), data.plan, **options)
    assert guessed.power > own.power + 0.3 and "may be too high" in repr(guessed)


def test_the_monitor_leaves_the_baseline_out_as_the_tests_do(small):
    study = small(**keys(analysis={"baseline": "pre"}), participants=2)
    for _ in range(2):
        kit.Person(study).start().finish()
    history.look(study, history.Look.MONITOR, "someone")
    assert [one.answers for one in outcomes.by_condition(study)] == [8, 8]
