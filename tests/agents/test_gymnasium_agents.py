"""Imported agents against Stable-Baselines3 itself, and training on features."""

import pickle
from collections import OrderedDict, deque
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

import agents
from agents import AgentError
from agents.environments import start_game
from agents.training.rewards import Reward, Transition
from tests.agents.checkpoints import LEAN, CleanRL, balancer, imported, saved, stable_baselines
from tests.support import public_data


def outputs(agent, seen):
    return agent.think(seen, agent.initial_state(len(seen)))


@pytest.mark.parametrize(
    ("file", "game", "statistics", "score"),
    [  # from a NumPy loop over the weights, greedy, on the seeds 0 to 19
        ("ppo-CartPole-v1", "CartPole-v1", None, 500.0),
        ("ppo-LunarLander-v2", "LunarLander-v3", None, 245.8),
        ("dqn-MountainCar-v0", "MountainCar-v0", None, -99.2),
        ("ppo-MountainCar-v0", "MountainCar-v0", "sb3/ppo-MountainCar-v0-vecnormalize.pkl", -102.9),
        ("ppo-MountainCar-v0", "MountainCar-v0", False, -200.0),
    ],
)
def test_public_agents_of_version_1_0_get_their_scores(file, game, statistics, score, tmp_path):
    options = {"game": game, "settings": {"epsilon": 0}, "normalise": statistics and public_data(statistics)}
    added = agents.add("zoo", public_data(f"sb3/{file}.zip"), tmp_path, **options, play=score == -200)
    assert agents.evaluate(agents.load("zoo", tmp_path), 20, seed=0).mean == pytest.approx(score, abs=0.051)
    assert any("--normalise" in warning for warning in added.warnings) == (score == -200)


@pytest.mark.parametrize(
    ("algorithm", "policy"),
    [
        (PPO, {}),
        (PPO, {"net_arch": {"pi": [7, 5, 9], "vf": [3]}, "activation_fn": nn.ELU}),
        (A2C, {"net_arch": [], "activation_fn": nn.ReLU}),
        (DQN, {}),
        (DQN, {"net_arch": [4] * 6, "activation_fn": nn.Tanh}),
        (QRDQN, {"net_arch": [8], "n_quantiles": 7, "activation_fn": nn.LeakyReLU}),
    ],
)
def test_an_mlp_policy_gives_the_outputs_of_stable_baselines(algorithm, policy, tmp_path):
    small = {"buffer_size": 1} if algorithm in (DQN, QRDQN) else {}
    model = algorithm("MlpPolicy", "Acrobot-v1", policy_kwargs=policy, seed=0, device="cpu", **small)
    model.save(tmp_path / "model.zip")
    seen = torch.randn(50, 6, generator=torch.Generator().manual_seed(0))
    ours = outputs(imported("mine", tmp_path / "model.zip", tmp_path, "Acrobot-v1"), seen.numpy())
    if small:
        values = model.q_net(seen) if algorithm is DQN else model.quantile_net(seen).mean(dim=1)
        torch.testing.assert_close(ours.logits, values)
    else:
        torch.testing.assert_close(ours.logits.softmax(1), model.policy.get_distribution(seen).distribution.probs)
        torch.testing.assert_close(ours.value, model.policy.predict_values(seen)[:, 0])


def test_vec_normalize_s_statistics_are_applied_with_their_clipping(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]), clip_obs=1.5)
    seen = np.random.default_rng(0).normal((1, -2, 0, 3), (1, 2, 0.1, 5), (50, 4)).astype(np.float32)
    env.obs_rms.update(seen)
    model = PPO("MlpPolicy", env, seed=0, device="cpu")
    model.save(tmp_path / "model.zip")
    env.save(tmp_path / "stats.pkl")
    agents.add("mine", tmp_path / "model.zip", tmp_path, game="CartPole-v1", normalise=tmp_path / "stats.pkl")
    expected = model.policy.predict_values(torch.tensor(env.normalize_obs(seen)))[:, 0]
    torch.testing.assert_close(outputs(agents.load("mine", tmp_path), seen).value, expected)


def test_nothing_in_a_file_of_statistics_is_run(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    balancer(tmp_path)
    (tmp_path / "stats.pkl").write_bytes(pickle.dumps(Touches()))
    with pytest.raises(AgentError, match="Nothing in it was run"):
        agents.add("mine", tmp_path / "balancer.safetensors", tmp_path, normalise=tmp_path / "stats.pkl")
    assert not (tmp_path / "ran").exists()


def test_a_network_that_learnt_on_bytes_keeps_its_policy(tmp_path):
    model = stable_baselines("PPO", tmp_path / "model.zip", policy_kwargs={"normalize_images": False})
    frames = torch.randint(256, (2, 4, 84, 84), generator=torch.Generator().manual_seed(0), dtype=torch.uint8)
    ours = outputs(
        imported("mine", tmp_path / "model.zip", tmp_path, "PongNoFrameskip-v4"), frames.numpy() / np.float32(255)
    )
    expected = model.policy.get_distribution(frames).distribution.probs
    torch.testing.assert_close(ours.logits.softmax(1), expected, atol=1e-3, rtol=0)


def test_the_policy_net_of_two_is_imported_with_its_reduced_actions(tmp_path):
    online, target = CleanRL(3, dqn=True), CleanRL(3, dqn=True)
    online.network[-1].bias.data[2] = 100
    file = saved({"target_net": target.state_dict(), "policy_net": online.state_dict()}, tmp_path / "dqn.pt")
    with pytest.raises(AgentError, match=r"3 actions, but pong has 6.*--actions"):
        imported("mine", file, tmp_path, "pong")
    agent = imported("mine", file, tmp_path, "PongNoFrameskip-v4", actions=["noop", "2", "LEFT"], epsilon=0)
    assert agent.spec.emulator.actions == ("NOOP", "RIGHT", "LEFT")
    *_, last = agents.replay(agent, agents.record(agent, 0, 30))
    paddle = np.flatnonzero((last.picture[34:194, 141] == (92, 186, 92)).all(axis=1))
    assert paddle.min() > 140  # LEFT moves it down


@pytest.mark.parametrize(
    ("network", "game", "cause", "misleading"),
    [
        (lambda: CleanRL(4 * 51, dqn=True), "breakout", "as in C51", "another game"),
        (lambda: CleanRL(6), "breakout", "6 actions, but breakout has 4.*another game", "--network"),
        (lambda: CleanRL(2), "CartPole-v1", "sees the screen.*another game", "--network"),
        (lambda: nn.Sequential(nn.Linear(8, 5), nn.Linear(5, 2)), "CartPole-v1", "takes 8 features", "--network"),
    ],
)
def test_a_network_that_does_not_fit_is_told_the_real_cause(network, game, cause, misleading, tmp_path):
    with pytest.raises(AgentError, match=cause) as refusal:
        imported("mine", saved(network(), tmp_path / "agent.pt"), tmp_path, game)
    assert misleading not in str(refusal.value)


def test_an_imported_agent_is_loaded_by_its_name_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDGUESS_HOME", str(tmp_path))
    (tmp_path / "agents").mkdir()
    balancer(tmp_path / "agents")
    assert outputs(agents.load("Balancer"), np.ones((1, 4), np.float32)).logits[0, 1] == LEAN.sum()


def test_a_changed_reward_is_the_weighted_sum_of_its_terms(tmp_path):
    spec, game = balancer(tmp_path).spec, start_game("CartPole-v1")
    terms = ["points=0.5", "action:push-left=-2", "feature:Cart speed=3", "size:Cart speed=7", "step=0.25", "end=-100"]
    reward, env = Reward(spec, terms, float), gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    while not game.over:
        (_, speed, *_), points, fell, *_ = env.step(0)
        expected = 0.5 * points - 2 + 3 * speed + 7 * abs(speed) + 0.25 - 100 * fell
        assert reward(Transition(0, game.step(0), False, game)) == pytest.approx(expected, abs=1e-4)
    for term, cause in {"speed=1": "no term", "action:jump=1": "It has Push left", "life=-1": "no lives"}.items():
        with pytest.raises(AgentError, match=cause):
            Reward(spec, [term], float)


def test_ppo_learns_to_balance(tmp_path):
    agents.train("pupil", agents.Recipe(game="CartPole-v1", steps=12_000), tmp_path)
    assert agents.evaluate(agents.load("pupil", tmp_path), 5).mean > 100  # random actions get 22


@pytest.mark.parametrize("side", ["left", "right"])
def test_dqn_learns_what_the_changed_reward_pays_for(side, tmp_path):
    reward = ("points=0", f"action:Push {side}=1")
    recipe = agents.Recipe(game="CartPole-v1", algorithm="dqn", steps=700, discount=0.5, reward=reward)
    agents.train("pupil", recipe, tmp_path)
    assert set(agents.record(agents.load("pupil", tmp_path), 0, 5).actions) == {side == "right"}


class Note:
    """Is pickled as a call of a class method, as a time zone is."""

    @classmethod
    def again(cls):
        return cls()

    def __reduce__(self):
        return self.again, ()


@pytest.mark.parametrize("protocol", [3, 5])
def test_statistics_are_read_in_any_protocol_whatever_else_the_wrapper_kept(protocol, tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    seen = np.random.default_rng(0).normal((1, -2, 0, 3), (1, 2, 0.1, 5), (50, 4)).astype(np.float32)
    env.obs_rms.update(seen)
    env.kept = OrderedDict(scores=deque([1, 2]), note=Note())
    (stats := tmp_path / "stats.pkl").write_bytes(pickle.dumps(env, protocol))
    balancer(tmp_path)
    options = {"game": "CartPole-v1", "settings": {"activation": "ReLU"}, "normalise": stats, "play": False}
    agents.add("mine", tmp_path / "balancer.pt", tmp_path, **options)
    ours = outputs(agents.load("mine", tmp_path), seen).logits[:, 1]
    np.testing.assert_allclose(ours, env.normalize_obs(seen) @ LEAN, atol=1e-4)

    env.obs_rms.var[0] = np.nan
    stats.write_bytes(pickle.dumps(env, protocol))
    for file, cause in ((stats, "infinite, zero or not numbers"), (tmp_path / "absent.pkl", "there is no file")):
        with pytest.raises(AgentError, match=cause):
            agents.add("other", tmp_path / "balancer.pt", tmp_path, **options | {"normalise": file})


def test_statistics_of_whole_numbers_or_for_a_network_that_sees_the_screen_are_refused(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    env.save(stats := tmp_path / "stats.pkl")
    with pytest.raises(AgentError, match="--normalise is for a network of dense layers"):
        agents.add("mine", saved(CleanRL(), tmp_path / "a.pt"), tmp_path, game="PongNoFrameskip-v4", normalise=stats)
    env.obs_rms.mean = np.arange(4)
    env.save(stats)
    balancer(tmp_path)
    with pytest.raises(AgentError, match="Nothing in it was run"):
        agents.add("mine", tmp_path / "balancer.safetensors", tmp_path, normalise=stats)
