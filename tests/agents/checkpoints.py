"""Checkpoints as other libraries write them, from networks built without our code."""

import gymnasium
import numpy as np
import torch
from torch import nn

import agents
from agents.environments import action_names, feature_names, fixed_settings, runnable
from agents.networks import build_network
from agents.spec import AgentSpec, Layers, NetworkSpec
from agents.storage import save


class A3C(nn.Module):
    def __init__(self, actions=6, cell="gru"):
        super().__init__()
        for number, channels in enumerate((1, 32, 32, 32), 1):
            self.add_module(f"conv{number}", nn.Conv2d(channels, 32, 3, 2, 1))
        self.add_module(cell, {"gru": nn.GRUCell, "lstm": nn.LSTMCell}[cell](800, 256))
        self.critic_linear, self.actor_linear = nn.Linear(256, 1), nn.Linear(256, actions)

    def forward(self, x, memory):
        for conv in (self.conv1, self.conv2, self.conv3, self.conv4):
            x = nn.functional.elu(conv(x))
        if hasattr(self, "gru"):
            hidden = memory = self.gru(x.flatten(1), memory)
        else:
            hidden, _ = memory = self.lstm(x.flatten(1), memory)
        return self.actor_linear(hidden), self.critic_linear(hidden)[:, 0], memory


class CleanRL(nn.Module):
    def __init__(self, actions=6, dqn=False):
        super().__init__()
        convolutions = [nn.Conv2d(4, 32, 8, 4), nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3, 1)]
        layers = [layer for conv in convolutions for layer in (conv, nn.ReLU())]
        self.network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(3136, 512), nn.ReLU())
        if dqn:
            self.network.append(nn.Linear(512, actions))
        else:
            self.actor, self.critic = nn.Linear(512, actions), nn.Linear(512, 1)


class Tiny(nn.Module):
    """A network of the operator's own, with a memory and no critic."""

    state_size = 3

    def __init__(self, channels, actions):
        super().__init__()
        self.cell, self.head = nn.RNNCell(channels, 3), nn.Linear(3, actions)

    def forward(self, observations, state):
        state = self.cell(observations.mean(dim=(2, 3)), state)
        return self.head(state), None, state


class TwoHeads(nn.Module):
    def __init__(self, channels, actions):
        super().__init__()
        self.body, self.pi, self.v = nn.Linear(channels, 8), nn.Linear(8, actions), nn.Linear(8, 1)

    def forward(self, observations, state):
        hidden = self.body(observations).tanh()
        return self.pi(hidden), self.v(hidden), state


class Spaces(gymnasium.Env):
    """The spaces of Pong under Stable-Baselines3's Atari wrappers."""

    observation_space = gymnasium.spaces.Box(0, 255, (4, 84, 84), np.uint8)
    action_space = gymnasium.spaces.Discrete(6)


def stable_baselines(algorithm, path, **options):
    import stable_baselines3

    small = {"buffer_size": 1} if algorithm == "DQN" else {"n_steps": 64}
    model = getattr(stable_baselines3, algorithm)("CnnPolicy", Spaces(), seed=0, device="cpu", **small, **options)
    model.save(path)
    return model


def model_of(algorithm, env, kind=None, **policy):
    """An untrained model of Stable-Baselines3 with random weights, saved as model.zip."""
    kind = kind or ("MultiInputPolicy" if isinstance(env.observation_space, gymnasium.spaces.Dict) else "MlpPolicy")
    small = {"buffer_size": 1} if "DQN" in algorithm.__name__ else {}
    if algorithm.__name__ == "ARS":
        small = {"zero_policy": False}
    elif not small:
        small, policy = {"n_steps": 128}, policy | {"ortho_init": False}
    model = algorithm(kind, env, policy_kwargs=policy, seed=0, device="cpu", **small)
    model.save("model.zip")
    return model


def outputs_of(model):
    """A function from one observation to the model's own logits and value."""

    @torch.no_grad()
    def outputs(seen):
        policy, name = model.policy, type(model).__name__
        seen, _ = policy.obs_to_tensor(seen)
        if name == "ARS":
            return policy.action_net(policy.extract_features(seen, policy.features_extractor))[0].numpy(), None
        if "DQN" in name:
            return (policy.q_net(seen) if name == "DQN" else policy.quantile_net(seen).mean(dim=1))[0].numpy(), None
        return policy.get_distribution(seen).distribution.logits[0].numpy(), policy.predict_values(seen).item()

    return outputs


def saved(content, path, **options):
    torch.save(content.state_dict() if isinstance(content, nn.Module) else content, path, **options)
    return path


def stubborn(action, actions):
    """An A3C network that always takes one action."""
    network = A3C(actions)
    with torch.no_grad():
        network.actor_linear.bias[action] = 100
    return network


LEAN = np.array([0, 0.5, 10, 2], np.float32)


def balancer(folder, name="balancer", weights=LEAN):
    """A CartPole agent whose Q-values are -w·x for left and w·x for right. It ignores the cart's position."""
    network = nn.Sequential(nn.Linear(4, 2), nn.ReLU(), nn.Linear(2, 2)).requires_grad_(False)
    network[0].weight[:] = torch.tensor(np.stack([weights, -weights]))
    network[2].weight[:] = torch.tensor([[-1.0, 1], [1, -1]])
    network[0].bias[:] = network[2].bias[:] = 0
    return imported(name, saved(network, folder / f"{name}.pt"), folder, "CartPole-v1", epsilon=0, activation="ReLU")


def imported(name, file, folder, game, **settings):
    agents.add(name, file, folder, game=game, settings=settings, play=False)
    return agents.load(name, folder)


def stored_with_names(folder, game, features=None, actions=None):
    """The untrained agent `old`, whose file has those names in place of the environment's own."""
    game, actions = runnable(game).name, actions or action_names(game)
    features = features or feature_names(game)
    network = NetworkSpec(kind="mlp", actions=len(actions), channels=len(features), layers=Layers(activation="Tanh"))
    emulator = fixed_settings(game).model_copy(update={"actions": actions})
    spec = AgentSpec(game=game, network=network, emulator=emulator, features=features)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        save(agents.Agent("old", spec, build_network(network)), folder / "old.safetensors")
    return agents.load("old", folder)
