"""Along a game in the library's own wrappers, an imported agent that sees features has the library's logits."""

import json
import shlex
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
import torch
from minigrid import wrappers as grid_wrappers
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize, VecTransposeImage
from torch import nn

import agents
from agents import AgentError
from agents.environments import feature_names
from agents.environments.gymnasium.making import WRAPPERS, registered
from agents.playing import Player
from tests.agents.checkpoints import model_of, outputs_of, saved
from tests.support import ROOT

CASES = ROOT / "tests/agents/cases"
ROOM = "MiniGrid-DoorKey-5x5-v0"
ROAD = ("highway-fast-v0", {"config": {"vehicles_count": 3}})
IMAGE = {"ImgObsWrapper": {}}
ONE_HOT = ({"OneHotPartialObsWrapper": {}}, IMAGE)  # bytes of (7, 7, 20), whose first axis is the shortest


def stack(count, **keys):
    return {"VecFrameStack": {"n_stack": count, **keys}}


class Game:
    """One environment, as we declare it and as the libraries build it."""

    def __init__(self, game, *wrappers):
        self.id, self.kwargs = (game, {}) if isinstance(game, str) else game
        self.wrappers = [pair for each in wrappers for pair in each.items()]
        self.name = f"{self.id} {json.dumps({'kwargs': self.kwargs, 'wrappers': wrappers})}"

    def plain(self):
        registered(self.id)  # imports the package
        env = gymnasium.make(self.id, render_mode="rgb_array", **self.kwargs)
        for name, keys in self.wrappers:
            if name != "VecFrameStack":
                kind = getattr(grid_wrappers, name, None) or getattr(gymnasium.wrappers, name)
                env = kind(env, **keys)
        return env

    def vector(self):
        env = DummyVecEnv([self.plain])
        keys = dict(self.wrappers).get("VecFrameStack")
        return VecFrameStack(env, **keys) if keys else env

    def __repr__(self):
        return "-".join([self.id, *(name for name, _ in self.wrappers)])


GAMES = [
    Game("CartPole-v1"),
    Game("FrozenLake-v1"),
    Game("CartPole-v1", {"ClipReward": {"max_reward": 0.5}}, {"TimeLimit": {"max_episode_steps": 6}}),
    Game("CartPole-v1", {"DelayObservation": {"delay": 2}}, {"StickyAction": {"repeat_action_probability": 0.5}}),
    Game("MountainCar-v0", {"DiscretizeObservation": {"bins": 9}}, {"RepeatAction": {"num_repeats": 8}}),
    Game("MountainCar-v0", {"DiscretizeObservation": {"bins": 40, "multidiscrete": True}}),
    Game("Pendulum-v1", {"DiscretizeAction": {"bins": 3}}, {"RescaleObservation": {"min_obs": 0.0, "max_obs": 1.0}}),
    Game("Acrobot-v1", {"MaxAndSkipObservation": {}}, {"ReshapeObservation": {"shape": (2, 3)}}),
    Game("CartPole-v1", {"TimeAwareObservation": {"flatten": False}}),
    Game("Blackjack-v1", {"FlattenObservation": {}}),
    Game("CartPole-v1", {"FrameStackObservation": {"stack_size": 3}}, {"FlattenObservation": {}}),
    Game("FrozenLake-v1", {"FrameStackObservation": {"stack_size": 2}}),
    Game("CartPole-v1", stack(3)),
    Game(ROAD, {"FrameStackObservation": {"stack_size": 5}}),
    Game(ROAD, stack(5)),
    Game(ROAD, stack(2, channels_order="first")),
    Game(ROOM, IMAGE),
    Game(ROOM, *ONE_HOT),
    Game(ROOM, IMAGE, stack(2)),
    Game(ROOM, IMAGE, stack(4)),
    Game(ROOM, *ONE_HOT, stack(2)),
    Game(ROOM, IMAGE, {"FrameStackObservation": {"stack_size": 2}}),
    Game(ROOM, {"ViewSizeWrapper": {"agent_view_size": 3}}, IMAGE),
    Game(ROOM, {"FullyObsWrapper": {}}, IMAGE),
    Game(ROOM, {"SymbolicObsWrapper": {}}, IMAGE),
    Game(ROOM, {"FlatObsWrapper": {}}),
    Game(ROOM, {"FilterObservation": {"filter_keys": ["direction"]}}),
    Game(ROOM, {"RGBImgObsWrapper": {"tile_size": 4}}, IMAGE),
    Game(ROOM, {"RGBImgPartialObsWrapper": {"tile_size": 3}}, IMAGE, {"GrayscaleObservation": {}}),
    Game((ROOM, {"tile_size": 4}), {"AddRenderObservation": {}}),
    Game("MiniGrid-LavaGapS5-v0", {"NoDeath": {"no_death_types": ("lava",)}}, IMAGE),
]


@pytest.fixture(autouse=True)
def seeded(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def added(tmp_path):
    def add(file, game, normalise=None, network=None, **settings):
        options = {"normalise": normalise, "network": network, "play": False, "replace": True}
        agents.add("mine", file, tmp_path, game=getattr(game, "name", game), settings=settings, **options)
        return agents.load("mine", tmp_path)

    return add


def assert_equal_along_a_game(agent, env, outputs):
    """`env` is a vector of one. `outputs` gives the logits, which may be shifted, and the value or None."""
    player, rng = Player(agent, 3), np.random.default_rng(0)
    env.seed(3)
    seen, over = env.reset(), False
    while not over and player.index < 8:
        step = player.step(int(rng.integers(agent.spec.network.actions)))
        logits, value = outputs(seen)
        np.testing.assert_allclose(step.logits - step.logits[0], logits - logits[0], atol=2e-5 * np.ptp(logits) + 1e-6)
        assert step.value == (None if value is None else pytest.approx(value, abs=1e-5, rel=1e-4))
        seen, _, [over], _ = env.step(np.array([step.action]))
    assert player.over == over


def normalising(env):
    env = VecNormalize(env, clip_obs=1.5)
    env.seed(0)
    env.reset()
    for action in np.random.default_rng(1).integers(env.action_space.n, size=(30, 1)):
        env.step(action)
    env.training = False
    env.save("stats.pkl")
    return env


def test_every_wrapper_that_can_be_declared_is_played_here():
    assert {name for game in GAMES for name, _ in game.wrappers} == {n for names in WRAPPERS.values() for n in names}


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_each_wrapper_and_shape_of_observation(game, added):
    model = model_of(PPO, game.vector())
    assert_equal_along_a_game(added("model.zip", game), model.env, outputs_of(model))


@pytest.mark.parametrize("game", [Game(ROOM, IMAGE), Game(ROOM, *ONE_HOT)], ids=repr)
@pytest.mark.parametrize(
    ("algorithm", "policy"),
    [
        (A2C, {"net_arch": {"pi": [], "vf": [5]}, "normalize_images": False}),
        (TRPO, {"net_arch": {"pi": [5], "vf": []}}),
        (DQN, {}),
        (QRDQN, {"n_quantiles": 5}),
        (ARS, {"net_arch": [6], "activation_fn": nn.ELU}),
        (ARS, {"net_arch": [], "with_bias": False}),
    ],
)
def test_each_algorithm(algorithm, policy, game, added):
    model = model_of(algorithm, game.vector(), **policy)
    agent = added("model.zip", game)
    assert_equal_along_a_game(agent, model.env, outputs_of(model))
    assert (agent.spec.epsilon == 0) == (algorithm is ARS)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
@pytest.mark.parametrize(
    ("game", "turn"),
    [(Game(ROOM, *ONE_HOT), 0), (Game(ROOM, IMAGE), 0), (Game(ROOM, IMAGE), 1), (Game("Acrobot-v1", stack(2)), 0)],
    ids=repr,
)
def test_under_vec_normalize(algorithm, game, turn, added):
    model = model_of(algorithm, normalising(VecTransposeImage(game.vector()) if turn else game.vector()))
    assert_equal_along_a_game(added("model.zip", game, "stats.pkl"), model.env, outputs_of(model))


def row(*widths, activation=nn.ReLU):
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def by_hand(actor, critic=None):
    @torch.no_grad()
    def outputs(seen):
        seen = torch.tensor(seen).float().flatten()
        return actor(seen).numpy(), critic and critic(seen).item()

    return outputs


class Registered(nn.Sequential):
    def __init__(self, channels, actions):
        super().__init__(*row(channels, 9, actions))

    def forward(self, observations, state=None):
        logits = super().forward(observations)
        return logits if state is None else (logits, None, state)


@pytest.mark.parametrize("game", [Game(ROOM, IMAGE), Game(ROOM, *ONE_HOT), Game(ROAD, stack(2))], ids=repr)
def test_each_kind_of_state_dict(game, added, monkeypatch):
    env = game.vector()
    count, actions = np.prod(env.observation_space.shape), int(env.action_space.n)
    critic, actor = (row(count, 64, 64, outputs, activation=nn.Tanh) for outputs in (1, actions))
    ppo = added(saved(nn.ModuleDict({"critic": critic, "actor": actor}), "ppo.pt"), game)
    assert_equal_along_a_game(ppo, env, by_hand(actor, critic))
    network = row(count, 120, 84, actions)
    assert_equal_along_a_game(added(saved(nn.ModuleDict({"network": network}), "dqn.pt"), game), env, by_hand(network))
    own = row(count, 7, actions, activation=nn.GELU)
    assert_equal_along_a_game(added(saved(own, "own.pt"), game, activation="GELU"), env, by_hand(own))
    env = normalising(env)
    assert_equal_along_a_game(added("own.pt", game, "stats.pkl", activation="GELU"), env, by_hand(own))

    monkeypatch.setenv("SECONDGUESS_NETWORKS", f"mine={__name__}:Registered")
    module = Registered(count, actions)
    agent = added(saved(module, "module.pt"), game, network="mine")
    assert_equal_along_a_game(agent, game.vector(), by_hand(module))
    assert added("mine.safetensors", None).fingerprint == agent.fingerprint


def test_declared_names_follow_their_features_in_a_grid_that_we_turn():
    game = Game(ROOM, {"ViewSizeWrapper": {"agent_view_size": 3}}, IMAGE)
    known = np.moveaxis(np.reshape(feature_names(game.name), (3, 3, 3)), 2, 0).ravel().tolist()
    assert known[:4] == [f"2 ahead, 1 left: {layer}" for layer in ("object", "colour", "state")] + [
        "1 ahead, 1 left: object"
    ]
    assert feature_names(f'{game.name[:-1]}, "feature_names": {json.dumps(known)}}}') == feature_names(game.name)


def test_a_state_dict_is_asked_for_its_activation_unless_its_program_fixes_it(added):
    like_cleanrl = nn.ModuleDict({"actor": row(4, 64, 64, 2), "critic": row(4, 64, 64, 1)})
    model = model_of(PPO, Game("CartPole-v1").vector(), activation_fn=nn.ELU)
    for file in (CASES / "tanh-policy.pt", saved(like_cleanrl, "a2c.pt"), saved(model.policy, "policy.pth")):
        with pytest.raises(AgentError, match=r"which activation.*--activation"):
            added(file, "CartPole-v1")
    assert_equal_along_a_game(added("policy.pth", "CartPole-v1", activation="ELU"), model.env, outputs_of(model))


def test_agents_that_score_500_in_a_plain_loop_do_so_here(added, monkeypatch):
    def score(file, **options):
        return agents.evaluate(added(CASES / file, "CartPole-v1", epsilon=0, **options), 5, seed=0).mean

    assert score("tanh-policy.pt", activation="Tanh") == score("ars-linear.zip") == 500
    with pytest.raises(AgentError, match=r"\(body, pi, v\) are not one row.*--network.*recordings"):
        score("two-heads.pt")
    monkeypatch.setenv("SECONDGUESS_NETWORKS", "heads=tests.agents.checkpoints:TwoHeads")
    assert score("two-heads.pt", network="heads") == 500


@pytest.mark.parametrize(
    "game", [Game(ROAD, stack(3)), Game("CartPole-v1", stack(2)), Game(ROOM, IMAGE, stack(2))], ids=repr
)
def test_of_the_two_stacks_in_the_hint_one_is_equal_and_the_other_refused(game, added):
    model = model_of(PPO, game.vector())
    with pytest.raises(AgentError, match="trained under a wrapper") as refusal:
        added("model.zip", f"{game.id} {json.dumps({'kwargs': game.kwargs})}")
    right, wrong = (shlex.split(option)[1] for option in str(refusal.value).split("`")[1::2])
    assert_equal_along_a_game(added("model.zip", right), model.env, outputs_of(model))
    with pytest.raises(AgentError, match="VecFrameStack joins observations along an axis"):
        added("model.zip", wrong)


def test_an_agent_that_learnt_under_vec_normalize_is_asked_for_the_statistics(added):
    model = model_of(A2C, VecNormalize(Game("CartPole-v1").vector(), norm_obs=False))
    model.learn(1).save("model.zip")
    model.env.save("rewards.pkl")
    with pytest.raises(AgentError, match=r"under VecNormalize.*--normalise.*--no-normalise"):
        added("model.zip", "CartPole-v1")
    for answer in (False, "rewards.pkl"):
        assert_equal_along_a_game(added("model.zip", "CartPole-v1", answer), model.env, outputs_of(model))


class Doubling(ActorCriticPolicy):
    def extract_features(self, obs, *arguments):
        return super().extract_features(obs * 2, *arguments)


def test_what_cannot_be_made_equal_is_refused_with_the_reason(added):
    def refusal(game, file="model.zip", *arguments, **settings):
        with pytest.raises(AgentError) as caught:
            added(file, game, *arguments, **settings)
        return str(caught.value)

    pole, room = Game("CartPole-v1"), Game(ROOM, IMAGE)
    for algorithm, policy, reason in (
        (MaskablePPO, "MlpPolicy", "action masks"),
        (RecurrentPPO, "MlpLstmPolicy", "a memory"),
        (PPO, Doubling, "a policy class of its own"),
    ):
        algorithm(policy, pole.vector(), device="cpu").save("model.zip")
        assert reason in refusal(pole)
    model_of(PPO, VecFrameStack(normalising(pole.vector()), 2))
    assert "normalised before they were stacked" in refusal(Game(pole.id, stack(2)), "model.zip", "stats.pkl")
    timed = Game(pole.id, {"TimeAwareObservation": {"flatten": False}})
    model_of(PPO, VecFrameStack(timed.vector(), 2))
    timed = Game(pole.id, {"TimeAwareObservation": {"flatten": False}}, {"FrameStackObservation": {"stack_size": 2}})
    assert "how the parts of its observations were stacked" in refusal(timed)
    model_of(DQN, normalising(room.vector()))
    assert "trained on observations of float32, but" in refusal(room)
    model = model_of(PPO, room.vector())
    assert "trained on bytes" in refusal(room, "model.zip", "stats.pkl")
    assert "the whole zip" in refusal(room, saved(model.policy, "policy.pth"), activation="Tanh")


class Scaling(FlattenExtractor):
    def forward(self, observations):
        return 2 * super().forward(observations)


@pytest.mark.parametrize(
    ("spaces", "policy", "reason"),
    [
        ({"action_space": gymnasium.spaces.MultiDiscrete([2, 2])}, {}, "several actions at once"),
        ({"observation_space": gymnasium.spaces.Discrete(4, start=1)}, {}, "not counted from 0"),
        ({}, {"features_extractor_class": Scaling}, "a feature extractor of its own"),
    ],
)
def test_spaces_and_extractors_that_cannot_be_made_equal_are_refused(spaces, policy, reason, added):
    env = gymnasium.make("CartPole-v1").unwrapped
    vars(env).update(spaces)
    PPO("MlpPolicy", env, policy_kwargs=policy, device="cpu").save("model.zip")
    with pytest.raises(AgentError, match=reason):
        added("model.zip", "CartPole-v1")
