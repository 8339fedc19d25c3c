"""A plugin's game on real servers, whose processes are killed while people play."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import torch

from agents.spec import AgentSpec, EmulatorSettings, Layers, NetworkSpec
from agents.storage import assemble, save
from tests import kit
from tests.fieldwork.remote import Remote, at_once
from tests.play import lake
from tests.servers import Running
from tests.support import Cli

PLUGIN = {"SECONDGUESS_PLUGINS": str(Path(__file__).with_name("faulty_lamp.py")), "SECONDGUESS_MOVE_SECONDS": "6"}
ACTIONS = ("Left", "Stay", "Right", "Raise", "Hang", "Crash")
MOVES = 8


def add_agent(cli, game):
    """It values the action under the lamp at 1, the other two at 0, and the harmful ones at -1."""
    network = NetworkSpec(kind="mlp", actions=6, channels=3, layers=Layers(activation="ReLU"))
    settings = EmulatorSettings(frame_skip=(1, 1), frames_per_second=1, actions=ACTIONS)
    spec = AgentSpec(game=game, network=network, emulator=settings, epsilon=0, features=("a", "b", "c"))
    weights = {"standardise.mean": torch.zeros(3), "standardise.spread": torch.ones(3), "actor.weight": torch.eye(6, 3)}
    (cli.home / "agents").mkdir(parents=True, exist_ok=True)
    weights["actor.bias"] = torch.tensor([0.0] * 3 + [-1] * 3)
    save(assemble("lamp", spec, weights), cli.home / "agents/lamp.safetensors")


class Player(Remote):
    def turn(self, **keys):
        body = json.dumps({"position": self.stage["position"]} | keys)
        while "busy" in (reply := json.loads(self.request(self.base + "play", body)[1])):
            pass
        return reply["game"]

    def follow_the_lamp(self, moves):
        state = self.turn()
        for _ in range(moves):
            state = self.turn(kind="move", number=state["number"], action=lamp(state))
        return state


def lamp(state):
    return int(lake.picture(state)[0, ::16, 0].argmax())


def children(server):
    tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
    return [int(pid) for task in tasks if (file := task / "children").exists() for pid in file.read_text().split()]


@pytest.mark.parametrize("vendor", ["sqlite", "postgres"])
def test_games_outlast_their_processes_and_a_fault_costs_only_its_own_game(vendor, request, tmp_path):
    shared = dict(PLUGIN)
    if vendor == "postgres":
        shared["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    cli = Cli(tmp_path / "home", **shared)
    add_agent(cli, "faulty-lamp")
    games, block = {"agent": "lamp", "count": 1}, {"moves": MOVES, "advice": {"when": "with", "right": 0}}
    levels = {"worded": {"explain": "lamp-words"}}
    published = cli.json("publish", lake.write(tmp_path / "study", levels, block, games))

    with Running(cli, "serve", "--port", 0) as doomed, Running(cli, "serve", "--port", 0) as survivor:
        ports = [urlsplit(server.printed["address"]).port for server in (doomed, survivor)]
        steady, *unlucky = (Player(doomed.printed["address"], published).start() for _ in range(4))
        state = steady.follow_the_lamp(2)
        assert state["advice"] != lamp(state)
        assert f"&lt;{ACTIONS[state['advice']]}&gt; under lamp {lamp(state)}" in state["aside"]
        pids = children(doomed)
        assert len(pids) >= 2
        os.kill(pids[0], signal.SIGKILL)
        assert steady.turn() == state

        def from_a_tab(tab):
            twin = Player(f"http://127.0.0.1:{ports[tab % 2]}", published)
            twin.base, twin.stage = steady.base, steady.stage
            return twin.turn(kind="move", number=2, action=tab % 3)

        replies = at_once(from_a_tab, range(6))
        [taken] = {tab % 3 for tab, reply in enumerate(replies) if reply["stored"]}
        assert all(reply | {"stored": True} == steady.turn() for reply in replies)
        missed, state = taken != lamp(state), steady.turn()
        doomed.kill()
        for person in (steady, *unlucky):
            person.port = ports[1]
        assert steady.resume().turn() == state

        faults = dict(zip(unlucky, ("Raise", "Hang", "Crash"), strict=True))
        for person, fault in faults.items():
            person.follow_the_lamp(1)
            with ThreadPoolExecutor() as threads:
                failing = threads.submit(person.turn, kind="move", number=1, action=ACTIONS.index(fault))
                assert not steady.follow_the_lamp(1)["over"]
            assert "not your fault" in failing.result()["words"] and person.turn() == failing.result()
            assert person.answer(choice="over") and person.stage["kind"] == "end"
        assert steady.follow_the_lamp(MOVES - 3 - len(faults))["over"] and steady.answer(choice="over")

    printed = cli.json("export", "small", "--out", tmp_path / "out")
    whole, *failed = kit.read_csv(printed["trials_file"])
    assert (whole["status"], float(whole["score"]), whole["moves"]) == ("answered", MOVES - missed, str(MOVES))
    assert float(whole["agreement"]) == 1 - missed / MOVES == 1 - float(whole["value_loss"])
    assert float(whole["regret"]) == missed
    assert {(row["status"], row["score"], row["moves"]) for row in failed} == {("playback_failure", "", "1")}
    assert len(failed) == len(faults) and "ZeroDivisionError" in failed[0]["game_error"]
    rng, moves = np.random.default_rng(int(whole["seed"])), kit.read_csv(next(tmp_path.glob("out/data/*moves*")))
    assert [int(row["agent_action"]) for row in moves[:MOVES]] == [rng.integers(3) for _ in range(MOVES)]
    assert len(moves) == MOVES + len(faults)


def test_publish_says_when_a_game_is_slow(tmp_path):
    cli = Cli(tmp_path / "home", **PLUGIN)
    add_agent(cli, "slow-lamp")
    games = {"agent": "lamp", "count": 1}
    assert "too slow to play" in cli.refusal("publish", lake.write(tmp_path, block={"steps_per_move": 30}, games=games))
    assert "People will notice the wait" in cli.run("publish", lake.write(tmp_path, games=games)).stderr
