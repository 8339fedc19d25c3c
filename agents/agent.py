"""An agent: a network, and the settings under which it sees and plays its game."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from agents.environments.actions import action_labels
from agents.environments.naming import features_of
from agents.environments.spaces import ActionSpace, action_space
from agents.networks import Network, Output
from agents.spec import Action, AgentSpec


@dataclass(frozen=True)
class Agent:
    name: str
    spec: AgentSpec
    network: Network

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides how the agent plays. Settings added later keep it, at their defaults."""
        digest = hashlib.sha256(self.spec.model_dump_json(exclude_defaults=True).encode())
        for _, weights in sorted(self.network.state_dict().items()):
            digest.update(weights.cpu().contiguous().numpy())
        return digest.hexdigest()

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        """One for each number that it sees, in the order of a flattened observation. A screen has none."""
        return features_of(self.spec)

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        """One for each logit, in words that a participant can read. No two are alike."""
        return tuple(action_labels(self.spec))

    @cached_property
    def action_space(self) -> ActionSpace:
        return action_space(self.spec)

    def initial_state(self, batch: int = 1) -> torch.Tensor:
        return torch.zeros(batch, self.network.state_size)

    @torch.no_grad()
    def think(self, observations: NDArray[np.float32], state: torch.Tensor) -> Output:
        """One pass over observations (batch, channels, size, size) from states (batch, state_size)."""
        return self.network(torch.from_numpy(observations), state)

    def probabilities(self, logits: NDArray[np.float32]) -> NDArray[np.float64]:
        """The chance of each action, for logits (actions,)."""
        return self.action_space.probabilities(logits, self.spec.epsilon)

    def choose(self, logits: NDArray[np.float32], rng: np.random.Generator) -> Action:
        return self.action_space.choose(logits, self.spec.epsilon, rng)
