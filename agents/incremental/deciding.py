"""A whole pass of a known network, for one player. It is `Network.forward` in NumPy, since for so little work
torch's calls cost more than the arithmetic."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from agents.incremental.encoder import Encoder
from agents.incremental.layers import convolutions
from agents.networks import A3CNetwork, NatureNetwork, Network

Vector = NDArray[np.float32]


class Decider:
    def __init__(self, network: A3CNetwork | NatureNetwork, size: int) -> None:
        self._encoder = Encoder(convolutions(network), size)
        self._numbers = {name: weights.numpy() for name, weights in network.state_dict().items()}
        self._cell = network.cell if isinstance(network, A3CNetwork) else None
        dense = network.cell.weight_ih if isinstance(network, A3CNetwork) else network.hidden.weight
        self._weights = _by_position(dense, dense._version, len(self._encoder.passes[-1].values))
        self._parts = np.zeros(self._weights.shape[::2], np.float32)  # what each position adds to the first dense layer

    @classmethod
    def of(cls, network: Network, size: int) -> "Decider | None":
        return cls(network, size) if isinstance(network, A3CNetwork | NatureNetwork) and convolutions(network) else None

    def __call__(self, observation: NDArray[np.float32], state: Vector) -> tuple[Vector, float | None, Vector]:
        """The logits, the value and the next state."""
        last, numbers = self._encoder(observation), self._numbers
        for position in last.flags.nonzero()[0].tolist():
            np.dot(last.values[position], self._weights[position], out=self._parts[position])
        hidden, state = self._hidden(self._parts.sum(axis=0), state)
        value = (
            (numbers["critic.weight"] @ hidden + numbers["critic.bias"]).item() if "critic.bias" in numbers else None
        )
        return numbers["actor.weight"] @ hidden + numbers["actor.bias"], value, state

    def _hidden(self, given: Vector, state: Vector) -> tuple[Vector, Vector]:
        if self._cell is None:
            return np.maximum(given + self._numbers["hidden.bias"], 0), state
        units = self._cell.hidden_size
        given = (given + self._numbers["cell.bias_ih"]).reshape(-1, units)
        recalled = (self._numbers["cell.weight_hh"] @ state[:units] + self._numbers["cell.bias_hh"]).reshape(-1, units)
        if isinstance(self._cell, nn.LSTMCell):
            admit, keep, new, show = given + recalled
            memory = expit(keep) * state[units:] + expit(admit) * np.tanh(new)
            hidden = expit(show) * np.tanh(memory)
            return hidden, np.concatenate([hidden, memory])
        reset, update = expit(given[:2] + recalled[:2])
        new = np.tanh(given[2] + reset * recalled[2])
        hidden = new + update * (state - new)
        return hidden, hidden


@lru_cache(maxsize=4)
def _by_position(weight: Tensor, version: int, positions: int) -> NDArray[np.float32]:
    """(positions, channels, units), shared by all players. Training changes a weight's `version`."""
    return weight.detach().view(len(weight), -1, positions).permute(2, 1, 0).contiguous().numpy()
