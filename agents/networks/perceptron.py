"""A network of dense layers, for agents that see features."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from agents.networks.architectures import Network, Output
from agents.spec import NetworkSpec


class Standardise(nn.Module):
    """Does to features what Stable-Baselines3's VecNormalize does. As part of the network, it lets methods work on
    features in the game's own units."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, clip: float | None) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.clip = clip

    def forward(self, features: Tensor) -> Tensor:
        scaled = (features.flatten(1) - self.mean) / self.spread
        return scaled.clamp(-self.clip, self.clip) if self.clip else scaled


class Perceptron(Network):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        layers = spec.layers
        assert layers
        self.standardise = Standardise(spec.channels, layers.clip)
        self.encoder = nn.Sequential()
        shared = (spec.channels, *layers.shared)
        self.shared = _dense(shared, layers.activation)
        self.deciding = _dense((shared[-1], *layers.actor), layers.activation)
        self.actor = nn.Linear((*shared, *layers.actor)[-1], spec.actions)
        self.critic_takes_action = layers.critic_takes_action
        judging = (shared[-1] + spec.actions * layers.critic_takes_action, *(layers.critic or ()))
        self.judging = _dense(judging, layers.activation)
        self.critic = None if layers.critic is None else nn.Linear(judging[-1], 1)

    def decide(self, features: Tensor, state: Tensor) -> Output:
        hidden = self.shared(self.standardise(features))
        logits = self.actor(self.deciding(hidden))
        if self.critic_takes_action and self.bounding:
            hidden = torch.cat([hidden, self.bounding(logits)], dim=1)
        return Output(logits, self.critic(self.judging(hidden)).squeeze(1) if self.critic else None, state)


def _dense(widths: tuple[int, ...], activation: str) -> nn.Sequential:
    return nn.Sequential(*(part for pair in pairwise(widths) for part in (nn.Linear(*pair), getattr(nn, activation)())))
