import csv
import subprocess
import time

import numpy as np
import pytest
import torch
from filelock import FileLock

from agents import AgentError, Environment, Recipe, Simulator, add, load, record, register_environment, replay, train
from agents.objects import kinds
from agents.playing import Player
from agents.training import distil, ppo
from agents.training.arena import Arena
from agents.training.rewards import Reward, Transition
from agents.training.students import new_student
from tests.agents.checkpoints import CleanRL, saved, stubborn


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
    ],
)
def test_a_recipe_that_cannot_work_is_refused_before_anything_is_written(recipe, cause, tmp_path):
    with pytest.raises(AgentError, match=cause):
        train("mine", Recipe(**recipe), tmp_path)
    assert not list(tmp_path.iterdir())
