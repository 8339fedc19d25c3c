"""Games through the real views, checked against plain Gymnasium and the lake's exact chances."""

import io
import json
import re
from collections import defaultdict
from decimal import Decimal
from statistics import fmean
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.files.storage import default_storage

import agents
from agents.storage import assemble, save
from benchmarks.frozen_lake import chances, measure
from studies.errors import InvalidStudy, StudyError
from studies.fieldwork import outcomes, runs
from studies.fieldwork.pay.bonuses import earned_bonuses
from studies.fieldwork.play import processes
from studies.fieldwork.play.processes import hosts
from studies.models import Move, Pool, Role, Study
from studies.outputs.export import export
from studies.outputs.packs.archive import INDEX
from studies.outputs.packs.reading import unpack
from studies.outputs.packs.writing import pack
from studies.participant.simulation import Crowd, simulate
from studies.services import publish, withdraw
from studies.storage.files import agent_file
from studies.studyfile import load
from tests import kit
from tests.play import lake
from tests.play.lake import DOWN, LEFT, NAMES, RIGHT, UP, Player
from tests.studies.console import lab

EXPLAINED = {"explain": "goal-chances"}
VALUES = {"explain": "action-values"}  # for short games
TRUE = chances()
ERROR = 0.03  # of the agent's values, at worst


@pytest.fixture(scope="module", autouse=True)
def _no_children_left():
    yield
    hosts.stop()


@pytest.fixture
def published(database, tmp_path):
    return lambda amend=False, **keys: kit.publish(lake.write(tmp_path / "study", **keys), amend)


def tables(study, folder, pool=Pool.REAL):
    manifest = export(study, folder, pool)
    return [kit.read_csv(folder / file.path) for file in (manifest.files["trials"], manifest.moves)]


def by_game(moves):
    games = defaultdict(list)
    for move in moves:
        games[move["participant"], move["trial"]].append(move)
    return games


def test_the_bundled_agent_reaches_the_goal_as_often_as_the_best_policy():
    found = measure(agents.load("frozen-lake"))
    assert found["best_possible"] == pytest.approx(0.92, abs=0.005)  # as a separate calculation gave
    assert found["goal"] > 0.91 and found["worst_error"] < ERROR


def test_each_state_has_gymnasiums_picture_and_the_true_chances_and_nothing_of_the_seed(published, tmp_path):
    study = published(
        levels={"explained": EXPLAINED}, block={"advice": "with"}, participants={"count": 2, "bonus_per_point": 0.5}
    )
    person, scores = Player(study).start(), []
    while person.stage["kind"] != "end":
        seed, actions, state = person.seed, [], person.turn()
        assert str(seed) not in json.dumps(person.stage)
        while True:
            env, cell, rewards = lake.plain(seed, actions)
            assert np.array_equal(lake.picture(state), env.render()) and str(seed) not in json.dumps(state)
            assert (state["left"], float(state["score"])) == (50 - len(actions), sum(rewards))
            if state["over"]:
                break
            true, shown = (
                TRUE[len(actions), cell],
                [int(text) / 100 for text in re.findall(r"<dd>(\d+)%", state["aside"])],
            )
            assert shown == pytest.approx(true, abs=ERROR) and true[state["advice"]] > true.max() - 0.01
            assert NAMES[state["advice"]] in state["words"]
            actions.append(state["advice"])
            state = person.move(actions[-1])
        scores.append(sum(rewards))
        person.answer(choice="over")
    trials, _ = tables(study, tmp_path / "out")
    assert [float(row["score"]) for row in trials] == scores and sum(scores)
    assert {(row["agreement"], row["followed"], row["value_loss"], row["correct"]) for row in trials} == {
        ("1.0", "1.0", "0.0", "")
    }
    assert earned_bonuses(study, runs.MAIN) == {person.row.pk: Decimal(sum(scores)) / 2}
    assert [(one.column, one.share) for one in outcomes.by_condition(study)] == [("score", fmean(scores))]


def test_every_exported_game_replays_in_plain_gymnasium(published, tmp_path):
    levels = {"alone": {"advice": "none"}, "asked": {"advice": "asked"}, "after": EXPLAINED}
    study = published(levels=levels, block={"advice": {"right": 0.5}}, games={"count": 3})
    assert simulate(study, 6, Crowd(seed=1)) == 6
    trials, moves = tables(study, tmp_path / "out", Pool.SIMULATED)
    games, planted = by_game(moves), []
    assert len(games) == len(trials) == 18 and len({(row["item"], row["seed"]) for row in trials}) == 3
    for trial in trials:
        its = games[trial["participant"], trial["trial"]]
        actions, seed = [int(move["action"]) for move in its], int(trial["seed"])
        env, cell, rewards = lake.plain(seed, actions)
        assert [float(move["reward"]) for move in its] == rewards and float(trial["score"]) == sum(rewards)
        assert [int(move["move"]) for move in its] == list(range(1, int(trial["moves"]) + 1))
        assert len(its) == 50 or env.unwrapped.desc.ravel()[cell] in b"GH"
        assert float(trial["agreement"]) == pytest.approx(
            fmean(float(move["value_loss"]) <= 0.01 for move in its), abs=1e-6
        )
        assert float(trial["followed"]) == pytest.approx(
            fmean(move["action"] == move["advice"] for move in its), abs=1e-6
        )
        assert (bool(trial["asked"]), bool(trial["first_correct"])) == tuple(
            trial["condition"] == one for one in ("asked", "after")
        )
        env, cell, _ = lake.plain(seed)
        for made, move in enumerate(its):
            losses = TRUE[made, cell].max() - TRUE[made, cell]
            assert float(move["value_loss"]) == pytest.approx(losses[actions[made]], abs=ERROR)
            assert (losses[int(move["advice"])] > 0.03) == (move["advice_correct"] == "0")
            planted += [move["advice_correct"] == "0"] * bool(losses.max() > 0.08)
            cell = env.step(actions[made])[0]
    assert len(planted) > 100 and 0.35 < fmean(planted) < 0.65
    book = kit.read_csv(tmp_path / "out/codebook.csv")
    assert [row["column"] for row in book if row["table"] == "moves"] == list(moves[0])
    method = " ".join(file.read_text() for file in (tmp_path / "out").rglob("*.json"))
    assert "at most 50 moves" in method and "chance of 50% at each move" in method


def test_a_move_is_stored_once_and_no_other_can_be_tried_in_its_place(published):
    person = Player(published(block={"moves": 3})).start()
    assert person.turn()["advice"] is None and person.now["aside"] == ""
    first = person.move(RIGHT)
    assert person.turn(kind="move", number=0, action=RIGHT) == first  # as after a lost reply
    assert person.turn(kind="move", number=0, action=DOWN) == first | {"stored": False}  # from a second tab
    assert person.turn(kind="move", number=2, action=DOWN) == first | {"stored": False}
    assert "choose an answer" in person.turn(kind="move", number=1, action=4)["error"]
    assert person.turn(position=1) is None
    assert "finish the game" in person.send(choice="over").json()["error"]
    person.turn()
    person.move(UP)
    assert person.move(LEFT)["over"] and not person.move(LEFT)["stored"]
    assert list(Move.objects.order_by("number").values_list("action", flat=True)) == [RIGHT, UP, LEFT]
    person.answer(choice="over")
    person.turn()
    person.move(UP)
    withdraw.withdraw(person.row)
    assert person.move(UP) is None and not Move.objects.exists()


def test_advice_and_its_explanation_reach_the_page_only_once_they_are_open(published, tmp_path):
    levels = {"alone": {"advice": "none"}, "asked": VALUES | {"advice": "asked"}, "after": VALUES}
    study = published(levels=levels, block={"advice": "after", "moves": 2}, games={"count": 1})
    people = {person.row.condition: person for person in (Player(study).start() for _ in levels)}
    alone, asked, after = map(people.get, levels)

    def told(state):
        return state["advice"] is not None, "chart" in state["aside"], "advises" in state["words"]

    closed, opened = (False,) * 3, (True,) * 3
    assert {told(person.turn()) for person in people.values()} == {closed}
    assert {told(alone.turn(kind=kind)) for kind in ("ask", "first")} == {told(after.turn(kind="ask"))} == {closed}
    assert told(asked.turn(kind="ask")) == told(asked.turn()) == opened
    assert told(asked.move(RIGHT)) == closed and asked.move(RIGHT)["over"]
    assert after.move(LEFT)["number"] == 0  # A first choice cannot be skipped,
    after.turn(kind="first", action=LEFT)
    assert after.turn(kind="first", action=UP)["first"] == LEFT and told(after.now) == opened  # or changed.
    assert told(after.move(RIGHT)) == closed
    _, moves = tables(study, tmp_path / "out")
    found = [(row["condition"], row["trial"], row["asked"], row["first_action"], row["action"]) for row in moves]
    assert sorted(found) == [("after", "1", "", "0", "2"), ("asked", "1", "0", "", "2"), ("asked", "1", "1", "", "2")]


def test_an_amendment_leaves_games_under_way_and_other_rules_make_other_items(published, tmp_path):
    early = Player(published(block={"moves": 2}, games={"count": 1})).start()
    early.turn()
    early.move(RIGHT)
    study = published(amend=True, block={"moves": 3}, games={"count": 1})
    for person in (early, Player(study).start()):
        person.play(lambda state: RIGHT)
    trials, moves = tables(study, tmp_path / "out")
    assert [row["moves"] for row in trials] == ["2", "3"] and trials[0]["seed"] == trials[1]["seed"]
    assert len({row["item"] for row in trials}) == 2 and {row["item"] for row in moves} == {
        row["item"] for row in trials
    }


def test_a_pack_plays_the_same_games_and_the_console_replays_them_once_unblinded(published, tmp_path, settings):
    lab.isolate(settings, tmp_path / "site")
    study = published(levels={"explained": VALUES}, block={"advice": "with", "moves": 3}, games={"count": 1})
    seed = study.protocol.items.get().recipe["spans"][0]["seed"]
    with (tmp_path / "pack.zip").open("wb") as file:
        pack(study.protocol, file)
    Study.objects.update(slug="packed")
    study = publish.launch(unpack(tmp_path / "pack.zip"))
    (person := Player(study).start()).play(lambda state: RIGHT)
    analyst, stage = lab.Researcher("analyst", study, Role.ANALYST), person.row.stages.get().pk
    assert "no game to replay" in analyst.read("games") and analyst.get("replay", stage, 0).status_code == 404
    outcomes.unblind(study, "test")
    assert person.row.pseudonym in analyst.read("games", item="games-01") and "3 moves so far" in analyst.read(
        "monitor"
    )
    assert (
        "Move 3 of 3: Right" in (words := lab.words(analyst.get("replay", stage, 2))) and "the bar, the higher" in words
    )
    shown = lake.Image.open(lake.io.BytesIO(analyst.get("replay", stage, 2, picture=0).content))
    assert np.array_equal(shown, lake.plain(seed, [RIGHT] * 2)[0].render())
    assert analyst.get("replay", stage, 4).status_code == analyst.get("replay", stage, 2, picture=9).status_code == 404
    assert lab.Researcher("outsider").get("replay", stage, 2).status_code == 404


def test_a_map_lies_on_an_atari_game_whose_actions_are_held(published):
    levels = {"plain": None, "over": {"explain": "gradient"}, "beside": {"explain": "gradient", "layout": "beside"}}
    games = {"agent": "breakout", "count": 1, "tie": None}
    study, shown = published(levels=levels, block={"steps_per_move": 4, "moves": 9}, games=games), {}
    for person in [Player(study).start() for _ in levels]:
        person.turn()
        shown[person.row.condition] = [person.move(action) for action in (1, 2, 2)][-1]
    player = agents.playing.Player(agents.load("breakout"), person.seed)
    for action in np.repeat([1, 2, 2], 4):
        player.step(int(action))
    plain, over, beside = (lake.picture(shown[level]) for level in levels)
    assert np.array_equal(plain, player.frames.picture) and np.array_equal(plain, beside)
    assert over.shape == plain.shape == lake.picture(shown["beside"], 1).shape and not np.array_equal(over, plain)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"block": {"task": "predict-action"}}, "predict-action needs"),
        ({"clips": {"games": {"agent": "frozen-lake"}}}, "play needs games of an `agent`, with `select: starts`"),
        ({"flow": [{"trials": {"task": "play", "clips": "games", "name": name}} for name in "ab"]}, "know their luck"),
        ({"block": {"parts": [{"task": True}]}}, "no `parts`"),
        ({"block": {"time_limit": 5}}, "no `time_limit`"),
        ({"block": {"moves": 1000, "steps_per_move": 11}}, "the limit is 10,000"),
        ({"levels": {"a": {"explain": "what-if"}}}, "which a player must not know"),
        ({"levels": {"a": EXPLAINED | {"on_request": True}}}, "write `advice: asked`"),
        ({"levels": {"a": {"agent": "breakout"}}}, "another environment"),
        ({"levels": {"a": EXPLAINED}, "games": {"agent": "breakout"}}, "needs Q-values"),
        ({"block": {"replays": 1}}, "a game is no clip"),
        ({"levels": {"a": {"select": "random"}}}, "a level cannot set `select`"),
        ({"levels": {"a": {"explain": "perturbation", "layout": "stills"}}}, "no `layout: stills`"),
        ({"levels": {"a": {"explain": "imported", "folder": "maps", "legend": "Mine"}}}, "is read from files"),
        ({"levels": {"a": {"explain": "perturbation", "like": "a"}}}, "like has no effect on perturbation"),
        ({"games": {"agent": "pong-overfit"}}, "hint pixels on screen, which would advise everyone"),
    ],
)
def test_what_cannot_be_played_is_refused(keys, words, tmp_path):
    with pytest.raises(InvalidStudy, match=re.escape(words)):
        load(lake.write(tmp_path, **keys))


def test_feedback_tells_the_sum_of_the_games_rewards(published):
    block = {"task": "play", "clips": "games", "feedback": True, "repeat": True}
    player = Player(published(games={"count": 1}, flow=[{"trials": block}])).start()
    seed, actions = player.seed, []

    def best(now):
        actions.append(int(TRUE[len(actions), lake.plain(seed, actions)[1]].argmax()))
        return actions[-1]

    said = player.play(best)["stage"]["html"]
    assert sum(lake.plain(seed, actions)[2]) == 1 and "Your score in this game: 1<" in said


@pytest.mark.parametrize(("block", "games"), [({"repeat": True}, {}), ({}, {"split": ["first", "again"]})])
def test_two_blocks_may_share_games_that_are_split_or_meant_to_repeat(tmp_path, block, games):
    def flow(**keys):
        trials = {"task": "play", "clips": "games"}
        return [{"trials": trials | {"name": "first"}}, {"trials": trials | {"name": "again"} | keys}]

    with pytest.raises(InvalidStudy, match="people have played these games in 'first'"):
        load(lake.write(tmp_path, flow=flow()))
    assert len(load(lake.write(tmp_path, games=games, flow=flow(**block))).study.blocks) == 2


def test_another_agent_of_the_same_name_neither_advises_nor_is_packed(published, tmp_path, settings, caplog):
    lab.isolate(settings, tmp_path / "site")
    settings.AGENTS_FOLDER.mkdir()
    save(agent := agents.load("frozen-lake"), file := settings.AGENTS_FOLDER / "mine.safetensors")
    study = published(games={"agent": "mine", "count": 1})
    person = Player(study).start()
    default_storage.delete(agent_file(agent.fingerprint))
    save(assemble("mine", agent.spec, {key: -value for key, value in agent.network.state_dict().items()}), file)
    processes.get_ready()
    reply = person.client.post(
        person.base + "play", json.dumps({"position": person.stage["position"]}), content_type="text/plain"
    )
    assert "busy" in reply.json() and not Move.objects.exists()
    for start in (f"the games of protocol {study.protocol.hash[:12]}", "a game"):
        assert f"{start} cannot be played: the agent 'mine' is not the one" in caplog.text
    with pytest.raises(StudyError, match="'mine' is no longer the one"), (tmp_path / "pack.zip").open("wb") as out:
        pack(study.protocol, out)


@pytest.mark.parametrize(
    ("card", "words"),
    [({"fingerprint": "0" * 64}, "is not the one on its card"), ({"name": "a b"}, "cannot name an agent")],
)
def test_a_pack_whose_agent_does_not_fit_its_card_is_refused(published, tmp_path, card, words):
    pack(published(games={"count": 1}).protocol, whole := io.BytesIO())
    Study.objects.update(slug="packed")
    with ZipFile(whole) as source, ZipFile(tmp_path / "pack.zip", "w") as target:
        index = json.loads(source.read(INDEX))
        index["agents"]["frozen-lake"]["card"] |= card
        for name in source.namelist():
            target.writestr(name, json.dumps(index) if name == INDEX else source.read(name))
    with pytest.raises(StudyError, match=words):
        unpack(tmp_path / "pack.zip")
    assert Study.objects.count() == 1
