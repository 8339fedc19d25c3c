"""Every format gives the outputs of the code that wrote it."""

import numpy as np
import pytest
import safetensors.torch
import torch

from agents import AgentError, add, load, record, register_network, replay
from agents.formats.checkpoint import read_checkpoint
from agents.formats.registry import FORMATS
from agents.networks.registry import NETWORKS
from tests.agents.checkpoints import A3C, CleanRL, Tiny, TwoHeads, saved, stable_baselines

FRAMES = np.random.default_rng(0).integers(0, 256, (3, 4, 84, 84), dtype=np.uint8)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def imported(path, **options):
    add("mine", path, path.parent / "agents", game="PongNoFrameskip-v4", play=False, **options)
    return load("mine", path.parent / "agents")


def think(agent):
    return agent.think(FRAMES.astype(np.float32) / 255, agent.initial_state(3))


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a3c_matches_over_several_steps(cell, tmp_path):
    original = A3C(cell=cell)
    agent = imported(saved(original, tmp_path / "model.80.tar"))
    state, memory = agent.initial_state(2), None
    for frames in torch.rand(4, 2, 1, 80, 80):
        logits, value, state = agent.think(frames.numpy(), state)
        *expected, memory = original(frames, memory)
        torch.testing.assert_close([logits, value], expected, rtol=0, atol=0)


@pytest.mark.parametrize("algorithm", ["PPO", "A2C"])
def test_actor_critic_matches_stable_baselines(algorithm, tmp_path):
    policy = stable_baselines(algorithm, tmp_path / "model.zip").policy
    output = think(imported(tmp_path / "model.zip"))
    observations, _ = policy.obs_to_tensor(FRAMES)
    torch.testing.assert_close(output.logits.log_softmax(1), policy.get_distribution(observations).distribution.logits)
    torch.testing.assert_close(output.value, policy.predict_values(observations)[:, 0])


def test_dqn_matches_stable_baselines_and_has_no_critic(tmp_path):
    model = stable_baselines("DQN", tmp_path / "model.zip", exploration_final_eps=0.02)
    model.q_net_target.q_net[0].bias.data += 1
    model.save(tmp_path / "model.zip")
    agent = imported(tmp_path / "model.zip")
    output = think(agent)
    torch.testing.assert_close(output.logits, model.q_net(model.policy.obs_to_tensor(FRAMES)[0]))
    assert (output.value, agent.spec.network.has_critic, agent.spec.epsilon) == (None, False, 0.02)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [({"net_arch": [8]}, "further layers"), ({"share_features_extractor": False}, "separate feature extractors")],
)
def test_other_stable_baselines_policies_are_refused(policy, cause, tmp_path):
    stable_baselines("PPO", tmp_path / "model.zip", policy_kwargs=policy)
    with pytest.raises(AgentError, match=cause):
        imported(tmp_path / "model.zip")


@pytest.mark.parametrize("dqn", [False, True])
def test_cleanrl_matches(dqn, tmp_path):
    original = CleanRL(dqn=dqn)
    output = think(imported(saved(original, tmp_path / "run.cleanrl_model")))
    hidden = original.network(torch.from_numpy(FRAMES) / 255)
    expected = (hidden, None) if dqn else (original.actor(hidden), original.critic(hidden)[:, 0])
    torch.testing.assert_close(output[:2], expected)


WRITERS = {
    "Secondguess": lambda path: add("x", saved(A3C(), path), path.parent, game="pong", play=False).card.path.rename(
        path
    ),
    "A3C": lambda path: saved(A3C(), path),
    "Stable-Baselines3": lambda path: stable_baselines("A2C", path),
    "CleanRL": lambda path: saved(CleanRL(), path),
    "plain DQN": lambda path: saved(CleanRL(dqn=True).network, path),
    "ONNX": lambda path: torch.onnx.export(CleanRL(dqn=True).network, (torch.zeros(1, 4, 84, 84),), path, dynamo=False),
}
ANSWERS = {
    "plain DQN": {"activation": "ReLU", "atari_wrappers": "CleanRL"},
    "ONNX": {"pixels": 1, "atari_wrappers": "CleanRL"},
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("label", FORMATS)
def test_each_format_is_recognised_by_content_kept_exactly_and_playable(label, tmp_path):
    path = tmp_path / "upload.bin"
    WRITERS[label](path)
    checkpoint = read_checkpoint(path)
    assert [name for name, convert in FORMATS.items() if convert(checkpoint)] == [label]
    agent = imported(path, settings=ANSWERS.get(label, {}))
    originals = {tensor.numpy().tobytes() for tensor in checkpoint.weights.values()}
    assert {tensor.numpy().tobytes() for tensor in agent.network.state_dict().values()} == originals
    assert len(record(agent, seed=0, steps=3)) == 3


@pytest.mark.parametrize(
    "write",
    [
        lambda weights, path: saved({"model_state_dict": weights, "epoch": 3}, path),
        lambda weights, path: saved({f"module.{key}": value for key, value in weights.items()}, path),
        lambda weights, path: saved(weights, path, _use_new_zipfile_serialization=False),
        lambda weights, path: safetensors.torch.save_file(weights, path),
    ],
    ids=["wrapped", "data-parallel", "old-torch", "safetensors"],
)
def test_the_way_weights_were_saved_makes_no_difference(write, tmp_path):
    network = A3C()
    plain = imported(saved(network, tmp_path / "plain.pt"))
    write(network.state_dict(), tmp_path / "other.pt")
    assert imported(tmp_path / "other.pt", replace=True).fingerprint == plain.fingerprint


def test_a_registered_network_plays_only_where_it_is_registered(tmp_path, monkeypatch):
    original = Tiny(channels=2, actions=6)
    monkeypatch.setenv("SECONDGUESS_NETWORKS", "other=no.such:Thing, tiny=tests.agents.checkpoints:Tiny")
    settings = {"stack": 2, "size": 40}
    with pytest.raises(AgentError, match="--atari-wrappers"):
        imported(saved(original, tmp_path / "tiny.pt"), network="tiny", settings=settings)
    agent = imported(tmp_path / "tiny.pt", network="tiny", settings=settings | {"atari_wrappers": "AtariWrapper"})
    assert (agent.spec.network.has_critic, agent.spec.network.recurrent) == (False, True)
    state = torch.zeros(1, 3)
    for step in replay(agent, record(agent, seed=0, steps=3)):
        logits, _, state = original(torch.from_numpy(step.observation)[None], state)
        np.testing.assert_array_equal(step.logits, logits.detach()[0])

    monkeypatch.delenv("SECONDGUESS_NETWORKS")
    with pytest.raises(AgentError, match="no network 'tiny' is registered"):
        add("upload", tmp_path / "agents" / "mine.safetensors", tmp_path / "agents")


def test_a_network_is_never_named_by_where_its_code_is(tmp_path):
    with pytest.raises(AgentError, match="is registered"):
        imported(saved(Tiny(4, 6), tmp_path / "tiny.pt"), network="tests.agents.checkpoints:Tiny")


def test_a_plugin_registers_a_network_from_python(tmp_path, request):
    register_network("from-python", Tiny)
    request.addfinalizer(lambda: (NETWORKS.known.pop("from-python"), NETWORKS.owners.pop("from-python")))
    original, settings = Tiny(channels=2, actions=6), {"stack": 2, "size": 40, "atari_wrappers": "AtariWrapper"}
    agent = imported(saved(original, tmp_path / "tiny.pt"), network="from-python", settings=settings)
    [step] = replay(agent, record(agent, seed=0, steps=1))
    logits, *_ = original(torch.from_numpy(step.observation)[None], torch.zeros(1, 3))
    np.testing.assert_array_equal(step.logits, logits.detach()[0])
    with pytest.raises(AgentError, match="already a network 'from-python'"):
        register_network("from-python", torch.nn.Linear)
    assert NETWORKS.get("from-pyton") is None


@pytest.mark.parametrize(
    ("target", "cause"),
    [("torch.nn:Linear", "cannot be built from torch.nn:Linear: TypeError"), ("builtins:dict", "Module, not dict")],
)
def test_a_registered_factory_that_gives_no_network_is_named(target, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDGUESS_NETWORKS", f"tiny={target}")
    with pytest.raises(AgentError, match=cause):
        imported(saved(Tiny(4, 6), tmp_path / "tiny.pt"), network="tiny", settings={"atari_wrappers": "AtariWrapper"})


class Forgetful(Tiny):
    def forward(self, observations, state):
        return super().forward(observations, state)[0], None, state[:, :1]


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (TwoHeads, r"must turn observations of 4 x 84 x 84 and a state into \(logits, value, state\)"),
        (Forgetful, r"logits and state of \(\(2, 6\), \(2, 3\)\), not \(\(2, 6\), \(2, 1\)\)"),
    ],
)
def test_a_registered_network_that_breaks_the_protocol_is_told_how(kind, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("SECONDGUESS_NETWORKS", f"own={kind.__module__}:{kind.__name__}")
    with pytest.raises(AgentError, match=cause):
        imported(saved(kind(4, 6), tmp_path / "own.pt"), network="own", settings={"atari_wrappers": "AtariWrapper"})
