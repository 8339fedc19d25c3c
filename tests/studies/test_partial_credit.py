"""`value_loss` and `rank`, for agents whose values follow from the lamp in the frame."""

import io
import json
import math

import numpy as np
import pytest
import torch

from agents.playing.valuing import option_values
from analysis import analyze_export
from analysis.plan.checks import known_outcomes
from analysis.power.scenario import build_scenario
from studies.models import Item, Pool, Study
from studies.outputs.packs import pack, unpack
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.services import publish
from studies.studyfile import InvalidStudy, load
from studies.tasks import Scene
from studies.tasks.partial_credit import credit
from tests import kit, lamp, recorded
from tests.agents.checkpoints import imported, saved

# By the lamp that is on: the values of Left, Stay and Right, and then each one's loss and rank.
VALUES = np.array([[9.8125, 1.8125, 0.3125], [2.8125, 8.8125, 2.8125], [0.8125, 2.3125, 9.8125]])
LOSSES = {"left": [0, 8, 9.5], "stay": [6, 0, 6], "right": [9, 7.5, 0]}
RANKS = {"left": [1, 2, 3], "stay": [2, 1, 2], "right": [3, 2, 1]}
PLANNED = {"outcomes": ["value_loss"], "secondary": ["rank"], "compare": [["other", "plain"]]}
LEVELS = {"plain": None, "other": None}


def games():
    return [game | {"values": VALUES[game["actions"]]} for game in map(lamp.game, range(2))]


def write_recordings(folder, played=None, block=kit.TRIALS, **keys):
    recorded.write_games(folder / "games", played or games())
    keys = {"conditions": {"levels": LEVELS}, "flow": [{"trials": block}]} | keys
    return kit.write_study(folder, items=0, clips={"main": recorded.CLIPS}, **keys)


@pytest.fixture(params=["greedy", "sampling", "recordings"])
def file(request, database, tmp_path, settings, switch_on):
    if request.param == "recordings":
        return write_recordings(tmp_path / "study", analysis=PLANNED)
    (plugin := tmp_path / "lamp_plugin.py").write_text("from tests import lamp\n\nlamp.register()\n")
    switch_on(plugin)
    settings.AGENTS_FOLDER = tmp_path
    first, last = torch.nn.Linear(5, 3), torch.nn.Linear(3, 3)
    first.weight.data, last.weight.data = torch.eye(3, 5), torch.tensor(VALUES.T.copy(), dtype=torch.float32)
    first.bias.data, last.bias.data = torch.zeros(3), torch.zeros(3)
    weights = saved(torch.nn.Sequential(first, last), tmp_path / "follower.pt")
    epsilon = 0 if request.param == "greedy" else None
    imported("follower", weights, tmp_path, "lamp", activation="ReLU", epsilon=epsilon)
    clips = {"main": {"agent": "follower", "replays": 5, "count": 3, "seconds": 0.3, "blind_limit": 1, "episodes": 2}}
    keys = {"conditions": {"levels": LEVELS}, "flow": [{"trials": kit.TRIALS}], "analysis": PLANNED}
    return kit.write_study(tmp_path / "study", items=0, clips=clips, **keys)


def take(study, choice):
    """Gives one answer throughout, and returns all that the server sent."""
    person = kit.Person(study).start()
    sent = [person.stage, person.client.get(person.base).content.decode()]
    while person.stage["kind"] != "end":
        sent.append(person.answer(choice=choice))
    return json.dumps(sent)


def assert_credited(rows):
    for row in rows:
        key, chosen = row["answer_key"].lower(), ["left", "stay", "right"].index(row["response"].lower())
        assert (float(row["value_loss"]), int(row["rank"])) == (LOSSES[key][chosen], RANKS[key][chosen])


def test_every_answer_gets_the_agents_own_loss_and_rank_which_no_page_tells(file, tmp_path):
    study = kit.publish(file)
    for choice in range(3):
        sent = take(study, choice)
        assert not any(words in sent for words in (".8125", ".3125", "value_loss"))
    rows = kit.exported(study, tmp_path / "export")["trials"]
    assert len({(row["answer_key"], row["response"]) for row in rows}) == 9
    assert_credited(rows)
    assert "an option's value is the" in (tmp_path / "export/materials/method.json").read_text()


def test_an_option_of_several_actions_has_their_best_value_or_their_summed_odds():
    values, actions = np.log([0.3, 0.4, 0.3]), ["stay", "left", "stay"]
    assert option_values(values, actions, ["left", "stay"]) == pytest.approx([math.log(0.4), math.log(0.3)])
    summed = option_values(values, actions, ["left", "stay"], sampled=True)
    assert summed == pytest.approx([math.log(0.4), math.log(0.6)])


def test_an_action_that_is_not_allowed_comes_last_and_has_no_loss():
    options = ("a", "b", "c")
    scene = Scene(options=options, values=option_values(np.array([1, np.nan, 3]), options, options))
    assert [credit(scene, one) for one in options] == [
        {"value_loss": 2, "rank": 2},
        {"rank": 3},
        {"value_loss": 0, "rank": 1},
    ]


def test_a_timeout_leaves_both_empty(database, tmp_path):
    study = kit.publish(write_recordings(tmp_path / "study", block=kit.TRIALS | {"time_limit": 5}))
    kit.Person(study).start().answer(choice=None, status="timeout")
    [row] = kit.exported(study, tmp_path / "export")["trials"]
    assert (row["status"], row["value_loss"], row["rank"]) == ("timeout", "", "")


def test_both_are_outcomes_of_power_and_of_a_rehearsals_report(database, tmp_path):
    file = write_recordings(tmp_path / "study", analysis=PLANNED)
    bundle = load(file)
    assert {"value_loss", "rank"} <= set(known_outcomes(bundle.analysis, bundle.outline()))
    scenario = build_scenario(bundle.outline(), bundle.analysis, effect=1, sd=4)
    assert (scenario.column, scenario.kind, scenario.items) == ("value_loss", "number", 3)
    simulate(study := kit.publish(file), 8, Crowd())
    assert_credited(kit.exported(study, tmp_path / "export", Pool.SIMULATED)["trials"])
    assert {"value_loss", "rank"} <= {one.question.outcome for one in analyze_export(tmp_path / "export").comparisons}


def test_a_study_without_values_has_no_such_columns_and_cannot_plan_them(database, tmp_path):
    bare = [*map(lamp.game, range(2))]
    kit.Person(study := kit.publish(write_recordings(tmp_path / "bare", bare))).start().finish()
    assert not {"value_loss", "rank"} & kit.exported(study, tmp_path / "export")["trials"][0].keys()
    plan = {"outcomes": ["value_loss"]}
    for file in (
        write_recordings(tmp_path / "bare", bare, analysis=plan),
        write_recordings(tmp_path / "rated", block=recorded.RATE, analysis=plan),
        kit.write_study(tmp_path / "videos", analysis=plan),
        kit.write_study(tmp_path / "moves", 0, clips={"main": {"agent": "breakout"}}, analysis=plan),
    ):
        with pytest.raises(InvalidStudy, match="value_loss needs the agent's values"):
            load(file)


def test_a_researchers_own_names_keep_their_columns(database, tmp_path):
    block = kit.TRIALS | {"questions": [{"name": "rank", "type": "number", "ask": "Your rank?"}]}
    study = kit.publish(write_recordings(tmp_path / "study", block=block))
    kit.Person(study).start().answer(fields={"q0": ["77"]})
    [row] = kit.exported(study, tmp_path / "export")["trials"]
    assert (row["rank"], float(row["value_loss"])) == ("77", LOSSES[row["answer_key"].lower()][0])
    survey = {"survey": {"questions": block["questions"]}}
    keys = {"conditions": {"name": "value_loss", "levels": LEVELS}, "flow": [{"trials": kit.TRIALS}, survey]}
    assert load(write_recordings(tmp_path / "other", **keys)).outline().task_outcomes == ()


def test_a_pack_carries_the_values(database, tmp_path):
    pack(kit.render(write_recordings(tmp_path / "study", analysis=PLANNED)), packed := io.BytesIO())
    Study.objects.all().delete()
    (tmp_path / "pack.zip").write_bytes(packed.getvalue())
    take(study := publish.launch(unpack(tmp_path / "pack.zip")), 0)
    rows = kit.exported(study, tmp_path / "export")["trials"]
    assert len(rows) == 3
    assert_credited(rows)


def test_items_from_before_values_get_them_only_once_a_plan_names_them_and_stay_the_same(database, tmp_path):
    before = kit.render(write_recordings(tmp_path / "study"))
    for item in Item.objects.all():
        del item.scene["values"]
        item.save()
    frozen.cache_clear()
    take(publish.launch(before), 0)
    study = kit.publish(write_recordings(tmp_path / "study", title="In other words"), amend=True)
    assert "rank" not in kit.exported(study, tmp_path / "export")["trials"][0]
    assert frozen(study.protocol_id).bundle.outline().task_outcomes == ()
    take(study := kit.publish(write_recordings(tmp_path / "study", analysis=PLANNED), amend=True), 1)
    rows = kit.exported(study, tmp_path / "export")["trials"]
    assert len({row["item"] for row in rows}) == 3 and [row["rank"] for row in rows[:3]] == [""] * 3
    assert len(rows) == 6
    assert_credited(rows[3:])
