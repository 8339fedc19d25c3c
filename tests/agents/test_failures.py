"""Failures and their matches, in games whose failures are known from outside."""

import numpy as np
import pytest

import agents
from agents.environments import environment, start_game
from agents.moments.losses import follow, lost
from agents.moments.survey import survey
from agents.recorded.losses import failed_steps
from tests import catching, recorded

KEYS = {"select": "failures", "count": 6, "replays": 12, "seconds": 0.6, "horizon": 0.3}


@pytest.fixture
def catcher(tmp_path, switch_on):
    return catching.add_agent(tmp_path, switch_on)


def test_failures_are_certain_and_each_has_a_safe_match_in_its_scene(catcher):
    chosen = agents.choose_moments(catcher, agents.Selection(**KEYS))
    kinds = {"failure": [], "safe": []}
    for moment in chosen.moments:
        last = catching.state_at(moment.recording.seed, moment.stop - 1)
        assert moment.stop - moment.start == 6 and moment.stability == 1 and not last.gusty
        assert moment.answer == ("safe" if last.ball == last.paddle else "failure")
        kinds[moment.answer].append(last.steps % catching.ROUND)
    assert kinds == {"failure": [catching.LANDS - 3] * 3, "safe": [catching.LANDS - 3] * 3}

    out = next(moment for moment in chosen.moments if moment.answer == "failure")
    mended = agents.choose_moments(catcher, agents.Selection(**KEYS), rejected=[out.key]).moments
    assert out not in mended and sum(moment.answer == "failure" for moment in mended) == 3
    assert sum(before == after for before, after in zip(chosen.moments, mended, strict=True)) >= 4


def test_too_few_failures_are_counted_in_the_message(catcher):
    with pytest.raises(
        agents.AgentError, match=r"Found 0 of 6 .* They had \d+ failures. Of those, 0 .*lower `seconds`"
    ):
        agents.choose_moments(catcher, agents.Selection(**KEYS | {"seconds": 40, "episodes": 2}))


def test_a_lost_ball_shows_as_it_passes_the_paddle_and_not_when_it_is_counted():
    agent = agents.load("breakout-0")
    [(game, surveyed)] = survey(agent, [1], 120)
    losses, _ = follow(agent, game, surveyed)
    steps = list(agents.replay(agent, game.recording))
    assert losses
    for shown, counted in losses:
        assert steps[counted].lives == steps[counted - 1].lives - 1 and shown < counted
        # The console keeps the ball's height here. At 180 the ball reaches the paddle.
        assert 170 <= steps[shown - 1].ram[101] <= 182 <= steps[shown + 1].ram[101]


@pytest.mark.parametrize(
    ("game", "actions", "fails"),
    [
        ("CartPole-v1", lambda seen: 0, True),
        ("MountainCar-v0", lambda seen: 2 * int(seen[1] > 0), False),  # it ends at the flag, on a negative reward
        ("LunarLander-v3", lambda seen: 0, True),
        ("LunarLander-v3", lambda seen: landing(seen), False),
        ('FrozenLake-v1 {"kwargs": {"is_slippery": false}}', lambda seen: 1, True),
    ],
)
def test_a_crash_is_a_failure_and_a_goal_is_none(game, actions, fails):
    emulator, failures = start_game(game, environment(game).settings or agents.spec.EmulatorSettings(), 1), []
    while not emulator.over:
        failures.append(lost(emulator, 0, emulator.step(actions(emulator.observe()))))
    assert not emulator.cut_off and failures == [False] * (len(failures) - 1) + [fails]


def landing(seen):
    from types import SimpleNamespace

    from gymnasium.envs.box2d.lunar_lander import heuristic

    return heuristic(SimpleNamespace(unwrapped=SimpleNamespace(continuous=False)), seen)


def test_a_recording_tells_its_failures_by_flags_or_by_lives():
    arrays = {key: value[:8] for key, value in recorded.game(0).items()}
    lives, ends = np.array([3, 3, 2, 2, 1, 1, 0, 0]), np.arange(8) == 3
    assert np.flatnonzero(failed_steps(recorded.opened(arrays | {"lives": lives}))).tolist() == [1, 3, 5]
    assert np.flatnonzero(failed_steps(recorded.opened(arrays | {"lives": lives, "terminals": ends}))).tolist() == [
        1,
        5,
    ]
    assert np.flatnonzero(failed_steps(recorded.opened(arrays | {"lives": lives, "failures": ends}))).tolist() == [3]
    for words, bad in {"other values": lives, "one number for each step": np.zeros((8, 2))}.items():
        with pytest.raises(agents.AgentError, match=words):
            failed_steps(recorded.opened(arrays | {"failures": bad}))
