"""Gymnasium's environments, against plain loops over Gymnasium itself."""

import itertools
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

from agents import AgentError, Environment, check_environment, record, register_environment
from agents.environments import action_names, environment, feature_names, fixed_settings, moves_in, start_game
from agents.environments.checking import check_replay
from agents.environments.gymnasium.declaration import name_from
from agents.environments.naming import how_to_name, is_unnamed
from agents.environments.record import Objects
from agents.spec import EmulatorSettings
from tests import catching, lamp
from tests.agents.checkpoints import stored_with_names

ROAD = {"config": {"vehicles_count": 2}}
HIGHWAY = "highway-fast-v0 {kwargs: {config: {vehicles_count: 2}}}"


@pytest.mark.parametrize(
    ("game", "kwargs", "steps"),
    [
        ("CartPole-v1", {}, 8),
        ("Acrobot-v1", {}, 8),
        ("LunarLander-v3", {}, 30),
        ("LunarLander-v3 {kwargs: {enable_wind: true, gravity: -5.0}}", {"enable_wind": True, "gravity": -5.0}, 8),
        ("MiniGrid-DoorKey-5x5-v0", {}, 8),
        (HIGHWAY, ROAD, 3),
    ],
)
def test_a_game_is_that_of_gymnasium_with_the_same_seed_though_we_draw_only_its_end(game, kwargs, steps):
    ours = start_game(game, seed=7)
    theirs = gymnasium.make(game.split()[0], render_mode="rgb_array", **kwargs)
    theirs.reset(seed=7)
    for action in np.random.default_rng(0).integers(theirs.action_space.n, size=steps).tolist():
        theirs.render()
        seen, reward, *_ = theirs.step(action)
        assert ours.step(action) == reward
        assert np.array_equal(ours.observe(), np.ravel(seen["image"] if isinstance(seen, dict) else seen))
    assert np.array_equal(ours.draw(), theirs.render())
    assert ours.draw().std() > 10


@pytest.mark.parametrize("game", ["CartPole-v1", "FrozenLake-v1", "LunarLander-v3", "MiniGrid-Empty-5x5-v0"])
def test_it_keeps_the_contract_of_an_environment(game):
    check_environment(game, steps=2)


def test_a_restored_lander_goes_on_as_before_and_with_a_new_seed_its_engines_scatter_anew():
    def onward(seed=None):
        game.restore(state, seed)
        game.step(2)
        return game.observe().tolist()

    game = start_game("LunarLander-v3", seed=1)
    game.step(2)
    state = game.save()
    game.step(2)
    assert game.observe().tolist() == onward() != onward(5) == onward(5) != onward(6)


def test_the_lander_s_names_say_what_is_seen_on_screen():
    def after(action):
        game = start_game("LunarLander-v3", seed=1)
        for _ in range(10):
            game.step(game.action_names.index(action))
        return dict(zip(game.feature_names, game.observe(), strict=True))

    left, idle, right = (after(action)["Sideways speed"] for action in ("Steer left", "Do nothing", "Steer right"))
    assert left < idle < right
    assert after("Fire main engine")["Vertical speed"] > after("Do nothing")["Vertical speed"]
    lander = gymnasium.make("LunarLander-v3").unwrapped
    lander.reset(seed=1)
    for _ in range(10):
        lander.step(0)
    assert lander.legs[0].position.x > lander.legs[1].position.x
    assert feature_names("LunarLander-v3")[6:] == ("Right leg touches", "Left leg touches")


def test_a_grid_s_features_are_named_from_where_the_agent_stands():
    game = start_game("MiniGrid-Empty-5x5-v0")  # it starts top left, facing right, and the goal is bottom right
    goals = [name for name, value in zip(game.feature_names, game.observe(), strict=True) if value == 8]
    assert goals == ["2 ahead, 2 right: object"]


def test_a_step_on_the_highway_has_the_frames_between_two_decisions():
    game = start_game(HIGHWAY)
    frames = [game.draw()]
    game.step(game.action_names.index("Speed up"))
    frames += [*game.between(), game.draw()]
    assert (game.steps_per_second, game.frames_per_step, len(frames)) == (1, 5, 6)
    assert len({frame.tobytes() for frame in frames}) == 6
    assert feature_names(HIGHWAY)[3::5][:2] == ("Own car: speed", "Car 1: speed difference")


def test_a_file_declares_wrappers_names_and_speed(tmp_path):
    (file := tmp_path / "env.YAML").write_text(
        "id: cartpole-v1\nsteps_per_second: 10\naction_names: [Links, Rechts]\n"
        "wrappers:\n  - FrameStackObservation: {stack_size: 2}\n  - TimeLimit: {max_episode_steps: 3}\n",
        encoding="utf-8-sig",
    )
    name = name_from(str(file))
    ours, theirs = start_game(name, seed=2), gymnasium.wrappers.FrameStackObservation(gymnasium.make("CartPole-v1"), 2)
    theirs.reset(seed=2)
    for action in (0, 1, 1):
        assert not ours.over
        ours.step(action)
        assert np.array_equal(ours.observe(), theirs.step(action)[0].ravel())
    assert ours.over and ours.cut_off
    assert (action_names(name), fixed_settings(name).steps_per_second) == (("Links", "Rechts"), 10)


@pytest.mark.parametrize("wrapper", ["{RepeatAction: {num_repeats: 4}}", "MaxAndSkipObservation"])
def test_a_wrapper_that_skips_steps_does_not_speed_up_the_clip(wrapper):
    assert start_game(f"CartPole-v1 {{wrappers: [{wrapper}]}}").steps_per_second == 25 / 4


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("Pendulum-v1 {wrappers: [DiscretizeAction: {bins: 3, multidiscrete: true}]}", "MultiDiscrete actions"),
        ("LunarLander-v2", "Did you mean LunarLander-v3"),
        ("this:CartPole-v1", "names a module to import"),
        ("CartPole-v1 {wrappers: [RecordVideo]}", "'RecordVideo' cannot be declared"),
        ("CartPole-v1 {wrappers: [os.TimeLimit]}", "'os.TimeLimit' cannot be declared"),
        ("CartPole-v1 {kwargs: {colour: red}}", "cannot be made: TypeError.*colour"),
        ("CartPole-v1 {kwarg: {}}", "Its keys are id, kwargs"),
        ("CartPole-v1 {kwargs: {", "no valid YAML"),
        ("CartPole-v1 {action_names: [Left]}", "has 2 actions"),
        ("CartPole-v1 {kwargs: &same {}, wrappers: *same}", "uses an alias"),
        ("CartPole-v1 {kwargs: {render_mode: human}}", "leave `render_mode` out"),
        ("CartPole-v1 {wrappers: [VecFrameStack: {n_stack: 0}]}", "`n_stack` must be 1 to"),
        ("FrozenLake-v1 {wrappers: [VecFrameStack: {n_stack: 2}]}", "where an observation is one array"),
        ("Pendulum-v1 {action_ends: [[a, b], [c, d]]}", "has 1 continuous dimensions"),
        ("Pendulum-v1 {action_ends: [[same, same]]}", "must differ from each other"),
        ("highway-v0 {kwargs: {config: 3}}", "`config` must hold keys"),
        ("highway-v0 {kwargs: {config: {other_vehicles_type: this.s}}}", "one of highway_env's own vehicles"),
        ("MiniGrid-Empty-5x5-v0 {wrappers: [FullyObsWrapper]}", "not only numbers"),
        ("LunarLander-v3 {wrappers: [FrameStackObservation: {stack_size: 513}]}", "4,104 numbers, .* limit is 4,096"),
    ],
)
def test_what_cannot_be_played_is_refused_with_its_cause(game, cause):
    with pytest.raises(AgentError, match=cause):
        start_game(game)


@pytest.mark.parametrize(
    ("game", "extra"), [("LunarLander-v3", "lander"), ("MiniGrid-Empty-5x5-v0", "minigrid"), ("highway-v0", "highway")]
)
def test_a_missing_extra_is_named_with_its_install_command(game, extra, monkeypatch):
    for package in ("Box2D", "minigrid", "highway_env"):
        monkeypatch.setitem(sys.modules, package, None)  # Python then takes it as not installed.
    with pytest.raises(AgentError, match=rf"pip install 'secondguess\[{extra}\]'"):
        start_game(game)


class Restless(CartPoleEnv):
    games = itertools.count()

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=next(self.games))


class Dark(CartPoleEnv):
    def render(self):
        return np.zeros((40, 60, 3), np.uint8)


class Grey(CartPoleEnv):
    def render(self):
        return np.ones((40, 60))


class Unseen(CartPoleEnv):
    metadata = CartPoleEnv.metadata | {"render_modes": []}


class Boundless(CartPoleEnv):
    def __init__(self, **keys):
        super().__init__(**keys)
        self.action_space = gymnasium.spaces.Box(0, np.inf, (1,))


class Broken(CartPoleEnv):
    def step(self, action):
        raise KeyError("pole")


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Restless, "does not replay the same way"),
        (Dark, "frames are blank"),
        (Grey, r"must draw bytes of \(rows, columns, 3\), not float64 of \(40, 60\)"),
        (Unseen, "rgb_array is not among its render modes"),
        (Boundless, "each with a finite range"),
        (Broken, r"Broken-v0 failed in step: KeyError\('pole'\)"),
    ],
)
def test_an_environment_that_replays_differently_or_draws_nothing_is_refused(kind, cause, request):
    name = f"{kind.__name__}-v0"
    gymnasium.register(name, kind)
    request.addfinalizer(lambda: gymnasium.registry.pop(name))
    with pytest.raises(AgentError, match=cause):
        check_replay(name)


def find_paddle(screen):
    [column] = np.flatnonzero(screen[-1, :: catching.CELL, 1]) * catching.CELL
    return np.array([[0, len(screen) - catching.CELL, column, len(screen), column + catching.CELL]])


def paint_black(screen, kind, rows, columns):
    screen[rows, columns] = 0


def catching_with(scoreboard=(), **keys):
    objects = Objects(**{"kinds": ("paddle",), "find": find_paddle, "paint_over": paint_black} | keys)
    fields = {"simulator": catching.Catching, "steps_per_second": 10, "objects": objects, "scoreboard": scoreboard}
    register_environment(Environment(name="paddled", **fields))
    return "paddled"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"screen": (210, 160)}, r"found on a screen of \(210, 160\)"),
        ({"find": lambda screen: np.array([])}, r"int64 of \(boxes, 5\), also where there is none"),
        ({"find": lambda screen: np.array([[1, 0, 0, 8, 8]])}, "a box of kind 1, which has no name"),
        ({"find": lambda screen: np.array([[0, 0, 40, 8, 49]])}, "a box of paddle that is empty or leaves"),
        ({"paint_over": lambda *given: None}, "leaves the paddle of step 0 as it is"),
        ({"scoreboard": [{"top": 90, "bottom": 97}]}, "scoreboard lies outside"),
    ],
)
def test_the_contract_check_names_what_is_wrong_with_a_game_s_objects(keys, cause, registering):
    with pytest.raises(AgentError, match=cause):
        check_environment(catching_with(**keys), steps=2)


def test_objects_and_a_scoreboard_at_the_picture_s_edge_keep_the_contract(registering):
    check_environment(catching_with([{"top": 90, "bottom": 96}], screen=(96, 48)), steps=2)


def test_a_game_that_is_over_stands_still_and_has_no_earlier_frame_than_its_last():
    game = start_game("CartPole-v1")
    while not game.over:
        game.step(0)
    last = game.observe()
    assert game.step(1) == 0 and np.array_equal(game.observe(), last)
    assert np.array_equal(game.frames.previous, game.draw())


@pytest.mark.parametrize(
    ("text", "cause"), [("- CartPole-v1", "must hold keys"), ("#" * 20_001, "20,000")], ids=["a list", "too long"]
)
def test_a_file_that_declares_no_environment_is_refused(text, cause, tmp_path):
    (file := tmp_path / "env.yaml").write_text(text)
    with pytest.raises(AgentError, match=cause):
        name_from(str(file))


def test_the_frames_within_a_step_are_gymnasium_s_though_no_earlier_step_was_drawn():
    ours = start_game("CartPole-v1 {wrappers: [RepeatAction: {num_repeats: 2}]}", seed=4)
    theirs = gymnasium.make("CartPole-v1", render_mode="rgb_array")
    theirs.reset(seed=4)
    for action in (0, 1, 1):
        ours.step(action)
    for action in (0, 0, 1, 1, 1):
        theirs.step(action)
    assert np.array_equal(ours.between(), [theirs.render()])


def test_a_record_whose_moves_follow_unknown_objects_is_refused():
    pong = dict(environment("pong"))
    with pytest.raises(ValueError, match="so they need `objects`"):
        Environment(**pong | {"objects": None})
    with pytest.raises(ValueError, match="`objects` has no kind ball"):
        Environment(**pong | {"objects": pong["objects"].model_copy(update={"kinds": ("paddle", "opponent")})})


def test_a_plugin_s_game_has_a_name_of_its_own_and_only_what_its_record_says(registering):
    with pytest.raises(AgentError, match="already an environment 'space_invaders'"):
        register_environment(Environment(name="Space-Invaders", simulator=lamp.LampGame, steps_per_second=10))
    lamp.register()
    with pytest.raises(AgentError, match="makes 10 steps a second and has no emulator settings"):
        start_game("lamp", EmulatorSettings())
    with pytest.raises(AgentError, match="moves cannot be read in lamp"):
        moves_in("lamp")


class Unrestorable(lamp.LampGame):
    def restore(self, state, seed=None):
        raise NotImplementedError


def test_a_game_that_says_it_cannot_be_restored_keeps_the_contract_without(registering):
    register_environment(Environment(name="onward", simulator=Unrestorable, steps_per_second=10, restorable=False))
    check_environment("onward", steps=2)


class Nameless(lamp.LampGame):
    feature_names = ()


def test_the_owner_of_a_plugin_s_game_is_told_to_name_its_features_in_the_simulator(registering, tmp_path):
    register_environment(Environment(name="nameless", simulator=Nameless, steps_per_second=10))
    spec = stored_with_names(tmp_path, "nameless").spec
    assert is_unnamed(spec, "feature")
    assert "simulator `feature_names`" in how_to_name(spec, "feature", "old.safetensors")


def test_an_agent_with_an_action_that_its_game_lacks_is_told_which(tmp_path):
    with pytest.raises(AgentError, match="CartPole-v1 has no action 'Jump'"):
        record(stored_with_names(tmp_path, "CartPole-v1", actions=("Push left", "Jump")), 0, 1)
