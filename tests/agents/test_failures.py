"""Failures and their matches, in games whose failures are known from outside."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.classic_control import CartPoleEnv

import agents
from agents.environments import environment, start_game
from agents.moments.losses import follow, lost
from agents.moments.survey import survey
from agents.networks import Network, Output
from agents.recorded.losses import failed_steps
from tests import catching, recorded
from tests.agents.checkpoints import stored_with_names
from tests.agents.scripted import scripted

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
        ("MiniGrid-DistShift1-v0", lambda seen: 2, True),  # straight into the lava
        ("MiniGrid-Empty-5x5-v0", lambda seen: 1 if seen.reshape(7, 7, 3)[3, 5, 0] == 2 else 2, False),  # along walls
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


class Walker(CartPoleEnv):
    """Ends with its third step, and tells how."""

    def __init__(self, flags, info, render_mode=None):
        super().__init__(render_mode=render_mode)
        self.flags, self.info, self.steps = flags, info, 0

    def reset(self, **keys):
        self.steps = 0
        return super().reset(**keys)

    def step(self, action):
        self.steps += 1
        vars(self).update(self.flags)
        return super().step(action)[0], 0, self.steps == 3, False, self.info if self.steps == 3 else {}


@pytest.mark.parametrize(
    ("flags", "info", "fails"),
    [
        ({}, {}, False),
        ({"game_over": True}, {}, True),
        ({"is_healthy": False}, {}, True),
        ({}, {"crashed": True}, True),
        ({"game_over": True}, {"crashed": False}, False),
    ],
)
def test_an_unknown_environment_fails_only_where_its_info_or_its_flags_say_so(flags, info, fails, registering, request):
    name = f"Walker{request.node.callspec.indices['flags']}-v0"
    gymnasium.register(name, Walker, kwargs={"flags": flags, "info": info})
    request.addfinalizer(lambda: gymnasium.registry.pop(name))
    game = start_game(name)
    assert [lost(game, 0, game.step(0)) for _ in range(3)] == [False, False, fails]


def test_an_agent_that_never_fails_is_said_to(tmp_path):
    idle = stored_with_names(tmp_path, "MountainCar-v0")
    with pytest.raises(agents.AgentError, match=r"Found 0 of 6 .* in 1 games\. The agent lost no life"):
        agents.choose_moments(idle, agents.Selection(**KEYS, episodes=1))


def test_without_known_objects_a_loss_shows_when_the_joystick_stops_working():
    """Expected is the step after the last at which two ways of holding the joystick give two pictures."""
    agent = scripted("frostbite", ["DOWNLEFT"], emulator=agents.spec.EmulatorSettings(frame_skip=(4, 4)))
    [(game, surveyed)] = survey(agent, [1], 80)
    (shown, counted), *_ = follow(agent, game, surveyed)[0]

    def answers(step):
        pictures = set()
        for way in ("LEFT", "RIGHT"):
            emulator.restore(states[step])
            for _ in range(4):
                emulator.step(emulator.action_names.index(way))
            pictures.add(emulator.draw().tobytes())
        return len(pictures) == 2

    emulator, states = start_game("frostbite", agent.spec.emulator, 1), []
    for action in game.recording.actions[:counted]:
        states.append(emulator.save())
        emulator.step(action)
    dead = next(step for step in reversed(range(counted - 4)) if answers(step)) + 1
    assert dead <= shown <= dead + 4 < counted - 10


def falling(number, rounds=12):
    """A recording of `Catching`, with its lives."""
    game, rows = catching.Catching("catching", None, number), []
    for _ in range(rounds * catching.ROUND):
        frame = game.draw()
        game.step(0)
        rows.append((frame, 0, game.lost and game.steps % catching.ROUND == catching.LANDS))
    return dict(zip(("frames", "actions", "failures"), map(np.array, zip(*rows, strict=True)), strict=True))


def test_recorded_failures_come_with_the_score_of_the_best_threshold_on_the_set():
    keys = {"select": "failures", "count": 10, "seconds": 0.5, "horizon": 0.3, "blind_limit": 1}
    chosen = recorded.picked([falling(number) for number in range(8)], True, **keys).chosen
    failed = np.array([moment.answer == "failure" for moment in chosen.moments])
    cues = np.array([list(moment.cues.values()) for moment in chosen.moments]).T
    hits = np.array([((cue < limit) == failed).mean() for cue in cues for limit in cue])
    [score] = (score for rule, score in chosen.blind_scores.items() if rule.endswith("(fitted on these clips)"))
    assert failed.sum() == 5 and score == pytest.approx(np.maximum(hits, 1 - hits).max())


def test_too_few_recorded_failures_are_counted():
    game = falling(0)
    with pytest.raises(agents.AgentError, match=rf"of 40 .* {game['failures'].sum()} failures followed 0.5 s of play"):
        recorded.picked([game], True, select="failures", count=40, horizon=0.3)


class Unnamed(catching.Catching):
    """Agents get its picture as it is, and know no features."""

    feature_names = ()

    def observe(self):
        return self.draw().transpose(2, 0, 1).repeat(2, 2) / 255


class Waiting(Network):
    encoder = torch.nn.Flatten()

    def decide(self, features, state):
        return Output(torch.tensor([[9.0, 0]]).expand(len(features), 2), None, state)


def test_where_nothing_is_known_of_a_picture_the_cues_are_its_brightness_and_motion(registering):
    record = agents.Environment(name="unnamed", simulator=Unnamed, steps_per_second=10, dying_frames=2)
    agents.register_environment(record)
    network = agents.spec.NetworkSpec(kind="nature-q", actions=2, channels=3)
    spec = agents.spec.AgentSpec(game="unnamed", network=network, emulator=record.settings, epsilon=0)
    selection = agents.Selection(**KEYS | {"count": 2, "replays": 5, "episodes": 1})
    chosen = agents.choose_moments(agents.Agent("waiting", spec, Waiting()), selection)
    for moment in chosen.moments:
        state = catching.state_at(moment.recording.seed, moment.stop - 1)
        assert moment.cues["the picture's brightness"] == pytest.approx(state.draw().mean() / 255, rel=1e-3)
        # The thumbnail has 12 columns, two for each of the game's. Only the ball moves.
        assert moment.cues["the x of the picture's motion"] == pytest.approx(2 * state.ball + 0.5)
