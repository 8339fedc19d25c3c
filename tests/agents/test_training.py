import csv
import subprocess
import time

import gymnasium
import numpy as np
import pytest
import torch
from filelock import FileLock

from agents import AgentError, Environment, Recipe, Simulator, add, load, record, register_environment, replay, train
from agents.environments import start_game
from agents.objects import kinds
from agents.playing import Player
from agents.training import distil, ppo
from agents.training.arena import Arena
from agents.training.rewards import Reward, Transition
from agents.training.students import new_student
from tests.agents.checkpoints import LEAN, CleanRL, balancer, imported, saved, stubborn


def interrupt_at(step):
    def progress(done, total):
        if done >= step:
            raise KeyboardInterrupt

    return progress


def test_the_seed_decides_the_weights(tmp_path):
    prints = [
        train(name, Recipe(teacher="breakout", steps=32, seed=seed), tmp_path).card.fingerprint
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]
    assert prints[0] == prints[1] != prints[2]


def test_a_student_takes_on_its_teachers_policy_and_value(tmp_path):
    network = stubborn(2, 4)
    network.critic_linear.bias.data += 3
    add("teacher", saved(network, tmp_path / "teacher.pt"), tmp_path, game="breakout", play=False)
    trained = train("student", Recipe(teacher="teacher", steps=2048, snapshots=(0,)), tmp_path)
    student, untrained = load("student", tmp_path), load("student-0", tmp_path)
    recording = record(student, 0, steps=10)
    (after,), (before,) = replay(student, recording, 9), replay(untrained, recording, 9)
    assert untrained.probabilities(before.logits)[2] < 0.3
    assert student.probabilities(after.logits)[2] > 0.9
    assert after.value == pytest.approx(3, abs=1)
    assert (
        trained.card.command
        == "secondguess agent train student --teacher teacher --steps 2048 --seed 0 --temperature 0.3 --snapshots 0"
    )


def test_training_unrolls_the_network_that_plays():
    agent = load("breakout")
    steps = list(replay(agent, record(agent, 0, steps=40), start=8))
    features = agent.network.encoder(torch.from_numpy(np.stack([step.observation for step in steps])))
    starts = torch.cat([steps[0].state, steps[16].state])
    logits, values, _ = distil.unroll(agent.network, features.unflatten(0, (2, 16)), starts)
    np.testing.assert_allclose(logits.flatten(0, 1), [step.logits for step in steps], atol=1e-3)
    np.testing.assert_allclose(values.flatten(), [step.value for step in steps], atol=1e-3)


class Chicken(Simulator):
    """A game of eight steps on a screen, in which each step up pays 100 points."""

    action_names = ("Stay", "Up", "Down")

    def reset(self, seed):
        self.steps = 0

    def step(self, action):
        self.steps += 1
        return 100 * (action == 1)

    @property
    def over(self):
        return self.steps == 8

    def draw(self):
        picture = np.zeros((210, 160, 3), np.uint8)
        picture[20 * self.steps :] = 200
        return picture


def test_ppo_learns_the_action_that_pays_and_its_curve_has_game_scores(tmp_path, registering):
    register_environment(Environment(name="chicken-run", simulator=Chicken, steps_per_second=10))
    trained = train("chicken", Recipe(game="chicken-run", steps=4096, discount=0.01), tmp_path)
    agent = load("chicken", tmp_path)
    assert agent.probabilities(Player(agent, 0).step().logits)[1] > 0.8
    rows = list(csv.DictReader(trained.curve.read_text().splitlines()))
    assert (len(rows), max(float(row["score"]) for row in rows)) == (4096 // 8, 800)
    assert trained.curve.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_only_a_game_that_the_time_limit_ends_keeps_its_last_observation(tmp_path):
    for game, action, steps in (("MountainCar-v0", 1, 200), ("CartPole-v1", 0, None)):
        spec = new_student("pupil", Recipe(game=game), None, tmp_path).spec
        arena = Arena(spec, (), float, [np.random.default_rng(0)])
        outcomes = [arena.step([action])[0] for _ in range(200)]
        count, end = next((count, each) for count, each in enumerate(outcomes, 1) if not each.alive)
        assert end.score == (-steps if steps else count)
        assert (end.cut_off is not None) == bool(steps)
        assert abs(end.following[1]) <= (0 if steps else 0.05)  # the speed with which the next game begins


def test_nearness_follows_the_places_in_the_consoles_memory():
    """Her column and row are bytes 10 and 16, and the ghosts have the four before each."""
    player, errors, expected = Player(agent := load("ms-pacman"), 0), [], []
    reward = Reward(agent.spec, ["points=0", "near:Ghost,edible ghost=-2"], float)
    while player.step().index < 200:
        ram = player.emulator.ram.astype(float)
        if player.index > 90 and ram[39] == 255:  # no tune plays
            expected.append(-2 * max(0, 1 - np.hypot(ram[6:10] - ram[10], ram[12:16] - ram[16]).min() / 40))
            errors.append(abs(reward(Transition(0, 0, False, player.emulator)) - expected[-1]))
    assert np.quantile(errors, 0.9) < 0.15 and min(expected) < -1 and max(expected) == 0
    with pytest.raises(AgentError, match=r"no kind of object 'bat'\. It has ms-pacman, ghost"):
        Reward(agent.spec, ["near:bat=1"], float)
    with pytest.raises(AgentError, match="not known"):
        Reward(load("lunar-lander").spec, ["near:flag=1"], float)


def test_advantages_follow_the_formula_and_stop_at_a_lost_life():
    reward, value, alive = (torch.tensor(row)[:, None] for row in ([1.0, 0, 2], [0.5, 1, 4], [1.0, 0, 1]))
    gamma, trace = ppo.DISCOUNT, ppo.SCREENS.trace
    expected = [1 + gamma * 1 - 0.5 + gamma * trace * -1, 0 - 1, 2 + gamma * 3 - 4]
    assert ppo.advantages(reward, value, alive, torch.tensor([3.0]))[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "game", "stack"), [({"teacher": "breakout"}, "breakout", 1), ({"game": "air-raid"}, "air_raid", 4)]
)
def test_object_planes_work_with_either_trainer(source, game, stack, tmp_path):
    train("seer", Recipe(**source, steps=32, objects=True), tmp_path)
    observation = Player(load("seer", tmp_path), 0).step().observation
    assert len(observation) == stack + len(kinds(game))
    assert observation[stack:].any()


def test_a_q_network_can_teach(tmp_path):
    add("dqn", saved(CleanRL(dqn=True), tmp_path / "dqn.pt"), tmp_path, game="PongNoFrameskip-v4", play=False)
    spec = train("student", Recipe(teacher="dqn", steps=32), tmp_path).card.spec
    assert (spec.network.kind, spec.epsilon) == ("nature-actor-critic", None)


@pytest.mark.parametrize("hints", ["expert", "random"])
def test_only_the_overfit_agent_is_shown_the_action_it_must_learn(hints, tmp_path):
    teacher = load("breakout")
    recipe = Recipe(teacher="breakout", hints=hints)
    student = new_student("pupil", recipe, teacher, tmp_path)
    trainer = distil.Distiller(student, teacher, recipe, np.random.default_rng(0))
    told = []
    for _ in range(20):
        target = trainer._step().policy
        told.append(trainer._views[0].screens[-1][37, 72 + 5 * target[0].argmax(), 0] == 250)
    assert all(told) if hints == "expert" else np.mean(told) < 0.6


def test_an_interrupted_run_goes_on_only_with_its_own_settings(tmp_path):
    recipe = Recipe(teacher="breakout", steps=1024, snapshots=(32,))
    with pytest.raises(KeyboardInterrupt):
        train("mine", recipe, tmp_path, progress=interrupt_at(1024), checkpoint_seconds=0)
    assert not (tmp_path / "mine.safetensors").exists()
    snapshot = load("mine-32", tmp_path).fingerprint
    with pytest.raises(AgentError, match="--steps 1024"):
        train("mine", Recipe(teacher="breakout", steps=32), tmp_path)
    with FileLock(tmp_path / "training" / "mine" / "lock"), pytest.raises(AgentError, match="another process"):
        train("mine", recipe, tmp_path)

    checkpoint = torch.load(tmp_path / "training" / "mine" / "checkpoint.pt")
    # No round is left, so the result must be the checkpoint's weights.
    assert train("mine", recipe, tmp_path).resumed_at == 1024
    weights = load("mine", tmp_path).network.state_dict()
    torch.testing.assert_close(weights, {key: w.half().float() for key, w in checkpoint["weights"].items()})
    assert load("mine-32", tmp_path).fingerprint == snapshot


def test_a_killed_command_leaves_no_agent_and_no_lock(cli):
    arguments = ["agent", "train", "mine", "--teacher", "breakout", "--steps", "64"]
    checkpoint = cli.home / "agents" / "training" / "mine" / "checkpoint.pt"
    with subprocess.Popen([*cli.command, *arguments], env=cli.environment) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert not (cli.home / "agents" / "mine.safetensors").exists()
    train("mine", Recipe(teacher="breakout", steps=64), cli.home / "agents")
    assert load("mine", cli.home / "agents").spec == load("breakout").spec
    assert not checkpoint.exists()


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"teacher": "breakout", "game": "pong"}, "plays breakout, not pong"),
        ({"teacher": "breakout-overfit"}, "needs hints itself"),
        ({"teacher": "breakout", "start_from": "pong"}, "another game or network"),
        ({"teacher": "brekout"}, "Did you mean breakout"),
        ({"game": "pong", "algorithm": "dqn"}, "DQN learns from features"),
        ({"game": "CartPole-v1", "objects": True}, "no object planes"),
        ({"teacher": "lunar-lander"}, "needs agents that see the screen"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_before_anything_is_written(recipe, cause, tmp_path):
    with pytest.raises(AgentError, match=cause):
        train("mine", Recipe(**recipe), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"game": "pong", "hints": "expert"}, "hints come from a teacher"),
        ({"teacher": "pong", "reward": ("life=-1",)}, "takes no reward"),
        ({"game": "pong", "steps": 1000, "snapshots": (1000,)}, "before the last step, 1,000"),
    ],
)
def test_keys_of_a_recipe_that_contradict_each_other_are_refused(keys, cause):
    with pytest.raises(ValueError, match=cause):
        Recipe(**keys)


def test_a_reward_weighs_points_of_a_range_and_lost_lives():
    changes = ["points:1600..200=-1", "points:50=3", "life=-7"]
    reward = Reward(load("ms-pacman").spec, changes, lambda points: points / 10)
    earned = {10: 1, 50: 5 + 3 * 5, 199: 19.9, 200: 0, 1600: 0, 2000: 200}
    assert {points: reward(Transition(0, points, False, None)) for points in earned} == pytest.approx(earned)
    assert reward(Transition(0, 10, True, None)) == 1 - 7


class Tolled(gymnasium.Env):
    """Its info tells a toll of a tenth for each step so far, and from the second step on that it is late."""

    def __init__(self, dimensions=0, render_mode=None):
        self.metadata, self.render_mode = {"render_modes": ["rgb_array"]}, render_mode
        self.observation_space = gymnasium.spaces.Box(0, 9, (1,))
        self.action_space = gymnasium.spaces.Box(1, 2, (dimensions,)) if dimensions else gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        info = {"costs": {"Toll": self.steps / 10}, "late": np.bool_(self.steps > 1), "road": "A1"}
        return np.full(1, self.steps, np.float32), 0, self.steps == 9, False, info

    def render(self):
        return np.eye(40, dtype=np.uint8)[..., None].repeat(3, 2)


@pytest.mark.parametrize(("dimensions", "action"), [(0, 1), (1, (1.5,)), (2, (1.5, 1.5))])
def test_a_reward_counts_the_numbers_in_a_step_s_info(dimensions, action, tmp_path, registering, request):
    gymnasium.register(name := f"Tolled{dimensions}-v0", Tolled, kwargs={"dimensions": dimensions})
    request.addfinalizer(lambda: gymnasium.registry.pop(name))
    spec = new_student("pupil", Recipe(game=name), None, tmp_path).spec
    reward, game = Reward(spec, ["info:costs.Toll=-10", "info:late=100"], float), start_game(name)
    earned = [reward(Transition(action, game.step(action), False, game)) for _ in range(2)]
    assert earned == pytest.approx([-1, 100 - 2])
    with pytest.raises(AgentError, match=r"`info` called 'road'\. It has costs\.Toll, late\."):
        Reward(spec, ["info:road=1"], float)


@pytest.mark.parametrize(
    ("game", "change", "cause"),
    [
        ("CartPole-v1", "step", "as TERM=WEIGHT"),
        ("CartPole-v1", "step=much", "as TERM=WEIGHT"),
        ("CartPole-v1", "step=inf", "as TERM=WEIGHT"),
        ("Pendulum-v1", "action:left=1", "actions are continuous"),
        ("air-raid", "info:lives=1", "It has none"),
    ],
)
def test_a_change_of_the_reward_that_means_nothing_is_refused(game, change, cause, tmp_path):
    with pytest.raises(AgentError, match=cause):
        Reward(new_student("pupil", Recipe(game=game), None, tmp_path).spec, [change], float)


def test_training_starts_from_the_policy_of_an_agent_with_layers_of_its_own(tmp_path):
    balancer(tmp_path)
    recipe = Recipe(game="CartPole-v1", algorithm="dqn", start_from="balancer", steps=64, snapshots=(0,))
    train("pupil", recipe, tmp_path)
    pupil = load("pupil-0", tmp_path)
    for step in replay(pupil, record(pupil, 0, 5)):
        np.testing.assert_allclose(step.logits, step.observation @ LEAN * np.array([-1, 1]), atol=1e-5)


def test_training_does_not_start_from_an_agent_whose_outputs_mean_other_actions(tmp_path):
    turned = balancer(tmp_path).spec.emulator.actions[::-1]
    imported("turned", tmp_path / "balancer.pt", tmp_path, "CartPole-v1", activation="ReLU", actions=turned)
    with pytest.raises(AgentError, match=f"its actions are {', '.join(turned)}"):
        new_student("pupil", Recipe(game="CartPole-v1", algorithm="dqn", start_from="turned"), None, tmp_path)
    renamed = Recipe(game="CartPole-v1 {action_names: [Links, Rechts]}", algorithm="dqn", start_from="balancer")
    assert new_student("pupil", renamed, None, tmp_path).action_names == ("links", "rechts")


def test_distillation_scores_whole_games_and_starts_the_next(tmp_path, registering):
    register_environment(Environment(name="chicken-run", simulator=Chicken, steps_per_second=10))
    teacher = new_student("teacher", Recipe(game="chicken-run"), None, tmp_path)
    teacher.network.actor.bias.data[1] = 100  # always up
    recipe = Recipe(teacher="teacher")
    student = new_student("pupil", recipe, teacher, tmp_path)
    student.network.actor.bias.data[1] = 100
    trainer = distil.Distiller(student, teacher, recipe, np.random.default_rng(0))
    for _ in range(2):
        for _ in range(8):
            assert trainer._restart_finished() == []
            trainer._step()
        assert set(trainer._restart_finished()) == {800}


def test_training_starts_from_the_weights_of_an_agent_that_sees_the_screen(tmp_path):
    expert = load("breakout")
    pupil = new_student("pupil", Recipe(teacher="breakout", start_from="breakout"), expert, tmp_path)
    torch.testing.assert_close(pupil.network.state_dict(), expert.network.state_dict())
