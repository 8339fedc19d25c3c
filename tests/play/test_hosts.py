"""The limits of the processes that hold games."""

from dataclasses import replace

import numpy as np
import pytest

from agents import load
from agents.catalog import find
from saliency.explanation import Explanation
from saliency.live.game import LiveGame
from saliency.live.host import Host
from saliency.live.hosts import GameFailed, Hosts, Limits, Unavailable
from saliency.live.states import Adviser, Request, advised
from saliency.scale import colour_scale
from saliency.scores import Scores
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
