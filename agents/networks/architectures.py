"""The networks. Recurrent state is passed in and out, as one tensor, so that a pass never changes a network."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from agents.networks.registry import build_registered
from agents.spec import Bound, Dimension, NetworkSpec


class Output(NamedTuple):
    logits: Tensor  # (batch, actions): the actor's logits, Q-values, or a continuous action on a scale from -1 to 1
    value: Tensor | None  # (batch,); None without a critic
    state: Tensor  # (batch, state_size)


@dataclass(frozen=True)
class Bounding:
    """Puts a last layer's continuous action on the scale from -1 to 1."""

    bound: Bound
    dimensions: tuple[Dimension, ...]

    def __call__(self, raw: Tensor) -> Tensor:
        if self.bound.squash:
            return (raw.clamp(-self.bound.limit, self.bound.limit) if self.bound.limit else raw).tanh()
        low, high = raw.new_tensor([(one.low, one.high) for one in self.dimensions]).T
        return ((raw - (low + high) / 2) / ((high - low) / 2)).clamp(-1, 1)


class Network(nn.Module):
    """`encoder` turns observations (batch, channels, size, size) in 0..1 into features; `decide` does the rest."""

    encoder: nn.Sequential
    state_size = 0
    bounding: Bounding | None = None

    def decide(self, features: Tensor, state: Tensor) -> Output:
        raise NotImplementedError

    def forward(self, observations: Tensor, state: Tensor) -> Output:
        output = self.decide(self.encoder(observations), state)
        return output._replace(logits=self.bounding(output.logits)) if self.bounding else output


class A3CNetwork(Network):
    """The network of Greydanus et al. 2018. An LSTM's state is its hidden half followed by its cell half."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for channels in (spec.channels, 32, 32, 32):
            layers += [nn.Conv2d(channels, 32, 3, stride=2, padding=1), nn.ELU()]
        self.encoder = nn.Sequential(*layers, nn.Flatten())
        lstm = spec.kind == "a3c-lstm"
        self.cell = nn.LSTMCell(800, 256) if lstm else nn.GRUCell(800, 256)
        self.state_size = 512 if lstm else 256
        self.actor = nn.Linear(256, spec.actions)
        self.critic = nn.Linear(256, 1)

    def decide(self, features: Tensor, state: Tensor) -> Output:
        if isinstance(self.cell, nn.LSTMCell):
            hidden, memory = self.cell(features, state.chunk(2, dim=1))
            state = torch.cat([hidden, memory], dim=1)
        else:
            hidden = state = self.cell(features, state)
        return Output(self.actor(hidden), self.critic(hidden).squeeze(1), state)


class NatureNetwork(Network):
    """The network of Mnih et al. 2015, as Stable-Baselines3 and CleanRL build it."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(spec.channels, 32, 8, stride=4),
            nn.ReLU(),
            nn.Conv2d(32, 64, 4, stride=2),
            nn.ReLU(),
            nn.Conv2d(64, 64, 3, stride=1),
            nn.ReLU(),
            nn.Flatten(),
        )
        self.hidden = nn.Linear(3136, 512)
        self.actor = nn.Linear(512, spec.actions)
        self.critic = nn.Linear(512, 1) if spec.has_critic else None

    def decide(self, features: Tensor, state: Tensor) -> Output:
        hidden = self.hidden(features).relu()
        return Output(self.actor(hidden), self.critic(hidden).squeeze(1) if self.critic else None, state)


class CustomNetwork(Network):
    """The operator's own module, which does all the work in one call. docs/guides/material/agents.md gives the
    protocol."""

    def __init__(self, name: str, channels: int, actions: int, order: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.order = list(order)
        self.encoder = nn.Sequential()
        self.module = build_registered(name, channels, actions)
        self.state_size = getattr(self.module, "state_size", 0)

    def decide(self, features: Tensor, state: Tensor) -> Output:
        logits, value, state = self.module(features[:, self.order] if self.order else features, state)
        return Output(logits, None if value is None else value.reshape(len(logits)), state)
