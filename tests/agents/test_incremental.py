"""A player's quick passes through a network, against torch's."""

import dataclasses

import numpy as np
import pytest
import torch

from agents import load, record, replay
from agents.environments.atari_emulator import Emulator
from agents.incremental.deciding import Decider
from agents.moments.survey import survey
from agents.playing import Player
from agents.playing.replaying import pictures
from tests.saliency.players import SPECS, untrained
from tests.support import watching


@pytest.mark.parametrize("name", ["breakout", "space-invaders", "ms-pacman-objects", *SPECS])
def test_a_player_decides_as_the_network_does(name):
    agent = untrained(name) if name in SPECS else load(name)
    player = Player(agent, 3)
    with watching(Decider.__call__) as calls:
        steps = [player.step() for _ in range(100)]
    assert len(calls) == 100
    output = agent.think(np.stack([step.observation for step in steps]), torch.cat([step.state for step in steps]))
    np.testing.assert_allclose([step.logits for step in steps], output.logits, atol=1e-4)
    np.testing.assert_allclose(torch.cat([step.state for step in steps[1:]]), output.state[:-1], atol=1e-4)
    values = [None] * 100 if output.value is None else output.value.tolist()
    assert [step.value for step in steps] == pytest.approx(values, abs=1e-4)


def test_a_new_player_has_the_weights_that_training_has_changed():
    agent = load("breakout")
    before = Player(agent, 1).step()
    agent.network.cell.weight_ih.mul_(0.5)
    expected = agent.think(before.observation[None], before.state).logits[0]
    assert not np.allclose(before.logits, expected, atol=1e-2)
    np.testing.assert_allclose(Player(agent, 1).step().logits, expected, atol=1e-4)


def test_decisions_do_not_depend_on_what_was_seen_before():
    agent = load("ms-pacman")
    seen = [step.observation for step in replay(agent, record(agent, 1, 90), 70)]
    following, backward = (Decider(agent.network, 84) for _ in range(2))
    one_way = [following(one, np.zeros(0, "f"))[0] for one in seen]
    assert np.array_equal(one_way, [backward(one, np.zeros(0, "f"))[0] for one in seen[::-1]][::-1])


def test_a_researchers_hook_still_changes_the_play():
    agent = load("breakout")
    agent.network.encoder[2].register_forward_hook(lambda module, given, output: 0 * output)
    first, second = (Player(agent, seed) for seed in (1, 2))
    assert all(np.array_equal(first.step(2).logits, second.step(3).logits) for _ in range(5))


def test_a_clip_of_a_searched_game_starts_from_a_bookmark_and_is_the_same_to_the_last_bit():
    agent = load("breakout")
    [(game, _)] = survey(agent, [11], 280, varied=True)
    with watching(Emulator.step) as played:
        quick, shown = list(replay(agent, game.recording, 270)), list(pictures(agent, game.recording, 270, 280))
    assert len(played) == (280 - 256) + (280 - 270)
    whole = list(replay(dataclasses.replace(agent, name="another"), game.recording))[270:]
    assert np.array_equal([step.logits for step in quick], [step.logits for step in whole])
    assert np.array_equal(shown, [step.picture for step in whole])


def test_a_layer_that_is_no_plain_convolution_is_left_to_torch():
    agent = load("breakout")
    agent.network.encoder[2] = torch.nn.Sequential(agent.network.encoder[2], torch.nn.Tanh())
    step = Player(agent, 1).step()
    np.testing.assert_allclose(step.logits, agent.think(step.observation[None], step.state).logits[0], atol=1e-4)
