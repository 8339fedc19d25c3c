"""What follows a network's first dense layer: from the change in that layer to the change in the hidden units.

Each takes the layer's original output (units,), its change (masks, units), and the recurrent state. The half of a
cell that reads the state is the same under every mask, so it is computed once.
"""

import numpy as np
from numpy.typing import NDArray
from torch import nn

from agents.incremental.lanes import Matrix
from saliency.passes.activations import sigmoid_change, tanh_change

Vector = NDArray[np.float32]


def relu_change(z: Vector, d: Matrix, state: Vector) -> Matrix:
    return np.maximum(d + z.clip(max=0), -z.clip(min=0))


def gru_change(cell: nn.GRUCell, z: Vector, d: Matrix, state: Vector) -> Matrix:
    given, recalled = z.reshape(3, -1), _recall(cell, state).reshape(3, -1)
    reset, update = given[:2] + recalled[:2]
    new = given[2] + _sigmoid(reset) * recalled[2]
    d_new = tanh_change(new, d[:, 2 * len(state) :] + sigmoid_change(reset, d, part=0) * recalled[2])
    return d_new * _sigmoid(-update) + sigmoid_change(update, d, part=1) * (state - np.tanh(new) - d_new)


def lstm_change(cell: nn.LSTMCell, z: Vector, d: Matrix, state: Vector) -> Matrix:
    hidden, memory = state.reshape(2, -1)
    admit, keep, new, show = (z + _recall(cell, hidden)).reshape(4, -1)
    d_new = tanh_change(new, d[:, 2 * len(new) : 3 * len(new)])
    d_memory = sigmoid_change(keep, d, part=1) * memory + _sigmoid(admit) * d_new
    d_memory += sigmoid_change(admit, d, part=0) * (np.tanh(new) + d_new)
    memory = _sigmoid(keep) * memory + _sigmoid(admit) * np.tanh(new)
    d_shown = tanh_change(memory, d_memory)
    return sigmoid_change(show, d, part=3) * (np.tanh(memory) + d_shown) + _sigmoid(show) * d_shown


def _recall(cell: nn.RNNCellBase, hidden: Vector) -> Vector:
    return cell.weight_hh.detach().numpy() @ hidden + cell.bias_hh.detach().numpy()


def _sigmoid(z: Vector) -> Vector:
    return np.exp(-np.logaddexp(0, -z))
