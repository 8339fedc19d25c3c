"""Agents for the tests of the methods: untrained ones of each kind, linear ones, and the public checkpoints."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

import agents
from agents.networks import Network, Output, build_network
from agents.spec import AgentSpec, EmulatorSettings, NetworkSpec, Preprocessing
from saliency.surrogate import fitting
from tests.support import public_data

NATURE = {
    "preprocessing": Preprocessing(rows=(0, 210), grey="luminance", stretch=False, size=84, resize="area", stack=4),
    "emulator": EmulatorSettings(frame_skip=(4, 4), max_pool=True),
}
SPECS = {
    "recurrent": AgentSpec(game="pong", network=NetworkSpec(kind="a3c-lstm", actions=6)),
    "stacking": AgentSpec(
        game="pong", network=NetworkSpec(kind="nature-actor-critic", actions=6, channels=4), **NATURE
    ),
    "value-based": AgentSpec(
        game="pong", network=NetworkSpec(kind="nature-q", actions=6, channels=4), epsilon=0.5, **NATURE
    ),
}


@cache
def untrained(kind, seed=0, game="pong"):
    spec = SPECS[kind].model_copy(update={"game": game})
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = build_network(spec.network).eval().requires_grad_(False)
    # With torch's own small weights, the biases alone would choose the action.
    for name, weights in network.named_parameters():
        weights *= 0 if "bias" in name else 3
    agent = agents.Agent(kind, spec, network)
    if game == "pong":
        logits = [step.logits for step in agents.replay(agent, agents.record(agent, 0, 40), 20)]
        network.actor.bias -= torch.tensor(np.mean(logits, axis=0))
    return agents.Agent(kind, spec, network)


@cache
def checkpoint(game):
    with tempfile.TemporaryDirectory() as folder:
        file = public_data(f"checkpoints/{game.replace('_', '')}-80M.tar")
        agents.add("public", file, Path(folder), game=game, play=False)
        return agents.load("public", Path(folder))


class Linear(Network):
    """Each output is a weighted sum of the input, so what any change does to it is known."""

    def __init__(self, actor, critic, bias):
        super().__init__()
        self.encoder = nn.Sequential(nn.Flatten())
        self.critic = None
        for name, weights in {"actor": actor, "bias": bias}.items():
            self.register_buffer(name, torch.tensor(weights, dtype=torch.float32))
        if critic is not None:
            self.critic = nn.Parameter(torch.tensor(critic, dtype=torch.float32), requires_grad=False)

    def decide(self, features, state):
        value = None if self.critic is None else features @ self.critic.flatten()
        return Output(features @ self.actor.flatten(1).T + self.bias, value, state)


def linear(actor, critic=None, bias=0.0, *, game="pong", stacked=False):
    """`actor` is (actions, channels, size, size) and `critic` (channels, size, size)."""
    kind = "nature-q" if critic is None else "nature-actor-critic"
    network = NetworkSpec(kind=kind, actions=len(actor), channels=actor.shape[1])
    return agents.Agent(
        "linear", AgentSpec(game=game, network=network, **(NATURE if stacked else {})), Linear(actor, critic, bias)
    )


def with_tree(folder, agent, tree, predicts="action", leaves=None):
    """Makes a folder a cache in which the surrogate finds this tree, and so need not play its 8,000 steps."""
    name = fitting.file_name(agent, fitting.DEPTH, fitting.default_steps(agent, predicts), 0, predicts, leaves)
    (folder / name).write_text(tree.model_dump_json(), encoding="utf-8")
    return folder


def cache_for(explanation, agent, folder):
    """The surrogate gets a tree from 100 steps of the agent's play."""
    return with_tree(folder, agent, fitting.fitted(agent, steps=100)) if explanation.explain == "surrogate" else None
