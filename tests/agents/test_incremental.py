"""A player's compiled convolutions, against torch's."""

import dataclasses

import numpy as np
import pytest
import torch

from agents import load, record, replay
from agents.environments.atari_emulator import Emulator
from agents.incremental.encoder import Encoder
from agents.incremental.layers import convolutions
from agents.moments.survey import survey
from agents.playing import Player
from agents.playing.replaying import pictures
from tests.support import watching


@pytest.mark.parametrize("name", ["breakout", "space-invaders", "ms-pacman", "ms-pacman-objects"])
def test_a_player_decides_as_the_network_does(name):
    agent = load(name)
    player = Player(agent, 3)
    with watching(Encoder.__call__) as calls:
        steps = [player.step() for _ in range(100)]
    assert len(calls) == 100
    output = agent.think(np.stack([step.observation for step in steps]), torch.cat([step.state for step in steps]))
    np.testing.assert_allclose([step.logits for step in steps], output.logits, atol=1e-4)
    np.testing.assert_allclose([step.value for step in steps], output.value, atol=1e-4)


def test_features_do_not_depend_on_what_was_seen_before():
    agent = load("ms-pacman")
    seen = [step.observation for step in replay(agent, record(agent, 1, 90), 70)]
    following, backward = (Encoder(convolutions(agent.network), 84) for _ in range(2))
    assert np.array_equal(list(map(following, seen)), list(map(backward, seen[::-1]))[::-1])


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
