"""The limits of the processes that hold games."""

from dataclasses import replace

import numpy as np
import pytest

from agents import AgentError, Environment, load, register_environment
from agents.catalog import find
from saliency.explanation import Explanation
from saliency.live.game import LiveGame
from saliency.live.host import Host
from saliency.live.hosts import GameFailed, Hosts, Limits, Unavailable
from saliency.live.states import Adviser, Request, advised
from saliency.scale import colour_scale
from saliency.scores import Scores
from tests import lamp
from tests.agents.checkpoints import stored_with_names
from tests.play.lake import DOWN, RIGHT

ADVISER = Adviser(find("frozen-lake").path, Explanation(), None, 0.01)
ASKED = Request(1, ADVISER, 7, 1, 50, (RIGHT, DOWN), ())


@pytest.fixture
def host():
    return Host(Limits(games=1), None)


def test_a_game_that_was_put_out_of_memory_is_rebuilt_as_it_was(host):
    state = host.answer(ASKED)
    assert host.answer(replace(ASKED, game=2, actions=())) != state and len(host._games) == 1
    assert host.answer(ASKED) == state


def test_other_rewards_fail_the_game_and_a_missing_agent_fails_none(host, tmp_path):
    assert isinstance(host.answer(replace(ASKED, rewards=(1.0,))), GameFailed)
    lost = replace(ADVISER, file=tmp_path / "gone.safetensors")
    assert isinstance(host.answer(replace(ASKED, adviser=lost)), Unavailable)


def test_a_methods_caption_stands_beside_the_game_with_its_bars():
    explanation = Explanation(explain="surrogate")
    game = LiveGame(load("frozen-lake"), 7, explanation)
    read = {"read": np.eye(65)[:1], "labels_features": np.array([game.agent.feature_names])}
    scores = Scores(explanation.scoring, 0, read | {"rules": np.array(["If on A1"])})
    chart, words = game.drawn(scores, colour_scale(explanation, [scores]))[1]
    assert (chart.bars[0], words) == (("On A1", 1, 1), "If on A1")


def test_past_the_limit_of_waiting_moves_the_site_is_busy_at_once():
    hosts = Hosts(Limits(waiting=1))
    for _ in range(2):  # A refusal uses up no room.
        with hosts.admitted(), pytest.raises(Unavailable), hosts.admitted():
            pass


@pytest.mark.parametrize(("losses", "wrong"), [([0.5, 0, 0.04, 0.06], 3), ([0.01, 0, 0.04, 0.05], 1)])
def test_wrong_advice_is_the_best_action_that_is_clearly_worse_if_there_is_one(losses, wrong):
    assert (advised(losses, 0.01, False), advised(losses, 0.01, True)) == (1, wrong)


def test_moves_past_the_end_of_a_game_fail_it(host):
    reply = host.answer(replace(ASKED, actions=(DOWN,) * 1000))
    assert isinstance(reply, GameFailed) and "ended sooner than its seed and moves say" in str(reply)


class Wild(lamp.LampGame):
    """Its middle action pays without bound, and with the seed 7 it is over at once."""

    def reset(self, seed):
        super().reset(seed)
        self.steps += 1000 * (seed == 7)

    def step(self, action):
        return super().step(action) + (np.inf if action == 1 else 0)


def test_a_game_that_is_over_at_once_or_gives_no_numbers_fails_with_the_cause(host, registering, tmp_path):
    register_environment(Environment(name="wild", simulator=Wild, steps_per_second=10))
    agent = stored_with_names(tmp_path, "wild")
    asked = replace(ASKED, adviser=replace(ADVISER, file=tmp_path / "old.safetensors"), actions=())
    for request, cause in ((asked, "over before its first move"), (replace(asked, seed=1, actions=(1,)), "of inf")):
        assert isinstance(reply := host.answer(request), GameFailed) and cause in str(reply)
    agent.network.actor.bias[0] = np.nan
    with pytest.raises(AgentError, match="values are no numbers"):
        LiveGame(agent, 1, Explanation())


def test_a_process_that_misses_its_agent_logs_why_and_blames_no_game(tmp_path, caplog):
    hosts, lost = Hosts(Limits(processes=1)), replace(ADVISER, file=tmp_path / "gone.safetensors")
    try:
        for thread in hosts.prepare([lost]):
            thread.join()
        with pytest.raises(Unavailable, match="there is no file"):
            hosts.state(replace(ASKED, adviser=lost))
    finally:
        hosts.stop()
    assert caplog.text.count(f"a game cannot be played: there is no file {lost.file}") == 2
