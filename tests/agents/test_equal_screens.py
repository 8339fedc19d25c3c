"""Along a game in the library's own wrappers, an imported agent that sees a screen has the library's logits."""

import json
import zlib

import ale_py
import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from minigrid.wrappers import ImgObsWrapper, RGBImgObsWrapper
from PIL import Image
from sb3_contrib import QRDQN
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common import atari_wrappers as atari
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

import agents
from agents import AgentError
from agents.networks import build_network
from agents.playing import Player, observe
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, AgentSpec, NetworkSpec
from tests.agents.checkpoints import A3C, CleanRL, model_of, outputs_of, saved

cv2 = pytest.importorskip("cv2", reason="the libraries' wrappers need OpenCV")
gymnasium.register_envs(ale_py)
SEED = 3
ROOM = "MiniGrid-DoorKey-6x6-v0"


@pytest.fixture
def added(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.chdir(tmp_path)

    def add(file, game, **settings):
        agents.add("mine", file, tmp_path, game=game, settings=settings, play=False, replace=True)
        return agents.load("mine", tmp_path)

    return add


class OurChance(gymnasium.Wrapper):
    """Draws idle frames and frame skips from the generator of our game."""

    def reset(self, **keywords):
        first = super().reset(**keywords)
        self.unwrapped.np_random = np.random.default_rng([SEED, 0])
        return first


def console(game, **keywords):
    """Sticky actions are off, since ale-py draws those from a generator that cannot be set."""
    return OurChance(gymnasium.make(game, repeat_action_probability=0, **keywords))


def assert_equal_along_a_game(agent, env, outputs, steps=None):
    """By default until six steps after a lost life. A pixel may be rounded to another level than OpenCV's."""
    player, rng = Player(agent, SEED), np.random.default_rng(0)
    env.seed(SEED)
    seen, lives = env.reset(), player.emulator.lives
    while player.index != steps:
        assert player.index < 400, "no life was lost"
        step = player.step(int(rng.integers(agent.spec.network.actions)))
        levels = seen[0] if seen.dtype == np.uint8 else seen[0] * 255
        assert abs(step.observation * 255 - levels).max() < 1.01, step.index
        np.testing.assert_array_equal(observe(agent.spec, step.view.screens), step.observation)
        logits, value = outputs(seen)
        np.testing.assert_allclose(step.logits - step.logits[0], logits - logits[0], atol=1e-3 * np.ptp(logits))
        assert step.value == (None if value is None else pytest.approx(value, abs=1e-3))
        seen, *_ = env.step(np.array([step.action]))
        if steps is None and step.lives < lives:
            steps = player.index + 6


@pytest.mark.parametrize(
    ("algorithm", "game", "made", "wrapped", "settings", "steps"),
    [
        (PPO, "BreakoutNoFrameskip-v4", {}, {}, {}, None),
        (DQN, "ALE/Breakout-v5", {}, {}, {"frame_skip": (16, 16)}, None),
        (A2C, "ALE/Breakout-v5", {"frameskip": 1}, {}, {"frame_skip": (4, 4)}, None),
        (A2C, "ALE/Breakout-v5", {}, {"frame_skip": 1}, {"frame_skip": (4, 4), "max_pool": False}, None),
        (QRDQN, "Breakout-v4", {}, {}, {"frame_skip": (8, 16)}, None),
        (A2C, "BreakoutNoFrameskip-v4", {}, {"terminal_on_life_loss": False}, {"episodic_life": False}, None),
        (A2C, "BreakoutNoFrameskip-v4", {"full_action_space": True}, {}, {"actions": "all"}, None),
        (A2C, "ALE/MsPacman-v5", {}, {}, {"frame_skip": (16, 16)}, None),
        (A2C, "PongNoFrameskip-v4", {}, {"screen_size": 88, "noop_max": 0}, {"size": 88, "noops": 0}, 20),
    ],
)
def test_atari_wrapper_with_vec_frame_stack(algorithm, game, made, wrapped, settings, steps, added):
    env = VecFrameStack(DummyVecEnv([lambda: atari.AtariWrapper(console(game, **made), **wrapped)]), 4)
    model = model_of(algorithm, env, "CnnPolicy")
    agent = added("model.zip", game, sticky=0, **settings)
    assert_equal_along_a_game(agent, model.env, outputs_of(model), steps)


def by_hand(network):
    @torch.no_grad()
    def outputs(seen):
        hidden = network.network(torch.tensor(seen) / 255)[0]
        critic = hasattr(network, "critic")
        return (network.actor(hidden).numpy(), network.critic(hidden).item()) if critic else (hidden.numpy(), None)

    return outputs


@pytest.mark.parametrize("dqn", [False, True])
def test_the_wrappers_of_cleanrl(dqn, added):
    def make():
        env = atari.MaxAndSkipEnv(atari.NoopResetEnv(console("BreakoutNoFrameskip-v4")))
        env = wrappers.ResizeObservation(atari.FireResetEnv(atari.EpisodicLifeEnv(env)), (84, 84))
        # It pins a version of Gymnasium whose GrayScaleObservation is this call.
        grey = gymnasium.spaces.Box(0, 255, (84, 84), np.uint8)
        env = wrappers.TransformObservation(env, lambda seen: cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY), grey)
        return wrappers.FrameStackObservation(env, 4)

    network = CleanRL(4, dqn)
    agent = added(saved(network, "model.pt"), "BreakoutNoFrameskip-v4")
    assert_equal_along_a_game(agent, DummyVecEnv([make]), by_hand(network))


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a3c_in_the_loop_of_its_author(cell, added):
    network, env, memory = A3C(6, cell).requires_grad_(False), console("Pong-v4"), None
    player = Player(added(saved(network, "model.tar"), "pong"), SEED)
    screen, _ = env.reset(seed=SEED)
    for _ in range(30):
        grey = screen[35:195].mean(axis=2)
        stretched = ((grey - grey.min()) * (255 / (np.ptp(grey) or 1)) + 0.5).astype(np.uint8)
        frame = np.asarray(Image.fromarray(stretched).resize((80, 80), Image.Resampling.BILINEAR), np.float32) / 255
        logits, _, memory = network(torch.tensor(frame)[None, None], memory)
        step = player.step()
        np.testing.assert_allclose(step.logits, logits[0], atol=1e-6)
        screen, *_ = env.step(step.action)


def gymnasium_s(game, **keywords):
    env = wrappers.AtariPreprocessing(console(game, frameskip=1), **keywords)
    return DummyVecEnv([lambda: wrappers.FrameStackObservation(env, 4)])


@pytest.mark.parametrize(("game", "actions"), [("ALE/Breakout-v5", 4), ("ALE/MsPacman-v5", 9)])
def test_a_hand_written_dqn_under_atari_preprocessing(game, actions, added):
    network = CleanRL(actions, dqn=True)
    file = saved(network.network, "model.pt")
    with pytest.raises(AgentError, match=r"(?s)--activation.*--atari-wrappers"):
        added(file, game)
    with pytest.raises(AgentError, match="cannot be given the activation ELU"):
        added(file, game, activation="ELU", atari_wrappers="AtariPreprocessing")
    agent = added(file, game, activation="ReLU", atari_wrappers="AtariPreprocessing", sticky=0)
    assert_equal_along_a_game(agent, gymnasium_s(game), by_hand(network), None if "Break" in game else 90)


def test_a_cnn_policy_on_frames_that_were_scaled_for_it(added):
    model = model_of(A2C, gymnasium_s("ALE/Pong-v5", scale_obs=True), "CnnPolicy", normalize_images=False)
    agent = added("model.zip", "ALE/Pong-v5", atari_wrappers="AtariPreprocessing", sticky=0)
    assert_equal_along_a_game(agent, model.env, outputs_of(model), 10)


def test_it_asks_for_the_id_and_for_the_frames_of_an_id_that_skips_them(added):
    file = saved(CleanRL(4), "model.pt")
    for game, question in {
        "breakout": "Give the id, such as BreakoutNoFrameskip-v4",
        "ALE/Breakout-v5": "`--frame-skip 16` if both",
        "Breakout-v4": "`--frame-skip 8 16` if both",
    }.items():
        with pytest.raises(AgentError, match=question):
            added(file, game)
    for game, skip in {"ALE/Breakout-v5": 16, "BreakoutNoFrameskip-v0": 4, "BreakoutNoFrameskip-v4": 4}.items():
        emulator = added(file, game, frame_skip=(skip, skip)).spec.emulator
        assert emulator.sticky == gymnasium.spec(game).kwargs["repeat_action_probability"]
        assert emulator.steps_per_second == 60 / skip


def test_a_file_without_the_settings_of_the_wrappers_plays_as_in_the_release():
    """The checksums are from release dda3036: of the game's memory in steps with a lost life, and of the settings."""
    network = NetworkSpec(kind="nature-q", actions=4, channels=4)
    spec = AgentSpec(game="breakout", network=network, preprocessing=STANDARD_PREPROCESSING, emulator=STANDARD_EMULATOR)
    player = Player(agents.Agent("old", spec, build_network(network)), SEED)
    steps = [player.step(2) for _ in range(100)]
    assert zlib.crc32(b"".join(step.ram.tobytes() for step in steps)) == 2416602677
    assert all(step.observation.max(axis=(1, 2)).all() for step in steps)  # no frame is black
    assert zlib.crc32(spec.model_dump_json().encode()) == 1592956238


def room(tile, *more):
    env = ImgObsWrapper(RGBImgObsWrapper(gymnasium.make(ROOM), tile))
    listed = [{"RGBImgObsWrapper": {"tile_size": tile}}, "ImgObsWrapper", *more]
    return env, f"{ROOM} {json.dumps({'wrappers': listed})}"


@pytest.mark.parametrize("tile", [8, 20])
def test_a_picture_of_gymnasium_under_warp_frame(tile, added):
    env, game = room(tile)
    model = model_of(A2C, VecFrameStack(DummyVecEnv([lambda: atari.WarpFrame(env)]), 3), "CnnPolicy")
    with pytest.raises(AgentError, match=r"may have seen colour.*Only if its frames were grey"):
        added("model.zip", game)
    with pytest.raises(AgentError, match=r"how it was made grey.*--grey luminance"):
        added("model.zip", game, stack=3)
    assert_equal_along_a_game(added("model.zip", game, stack=3, grey="luminance"), model.env, outputs_of(model), 8)


def test_a_picture_that_gymnasium_made_grey(added):
    env, game = room(15, {"GrayscaleObservation": {"keep_dim": True}})
    model = model_of(A2C, DummyVecEnv([lambda: wrappers.GrayscaleObservation(env, keep_dim=True)]), "CnnPolicy")
    with pytest.raises(AgentError, match=r"\(1, 90, 90\).*--size"):
        added("model.zip", game, stack=1)
    assert_equal_along_a_game(added("model.zip", game, stack=1, size=90), model.env, outputs_of(model), 8)


@pytest.mark.parametrize(("tile", "frames"), [(14, 1), (14, 2), (8, 1)])
def test_a_network_that_saw_colour_is_refused_whatever_the_stack(tile, frames, added):
    env, game = room(tile)
    model_of(A2C, VecFrameStack(DummyVecEnv([lambda: env]), frames), "CnnPolicy")
    for settings in ({}, {"stack": 3 * frames, "grey": "luminance"}):
        with pytest.raises(AgentError, match=r"in colour.*recordings") as refusal:
            added("model.zip", game, **settings)
        assert "--stack" not in str(refusal.value)
