"""Reads a network's layers into the form that the sparse path runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from agents.incremental.activations import LINEAR
from agents.incremental.lanes import LANES, Matrix
from agents.incremental.layers import Layer, Window, convolutions
from agents.networks import A3CNetwork, NatureNetwork, Network
from saliency.passes import heads


@dataclass(frozen=True)
class Stack:
    layers: tuple[Layer, ...]  # the convolutions, then the first dense layer as a convolution with one position
    head: Callable[[heads.Vector, Matrix, heads.Vector], Matrix]
    readout: Matrix  # (hidden units, outputs): the actor's weights, then the critic's

    @property
    def windows(self) -> tuple[Window, ...]:
        return tuple(layer.window for layer in self.layers)


def read_layers(network: Network, size: int) -> Stack | None:
    """None for a network that the sparse path does not know."""
    head: Callable[[heads.Vector, Matrix, heads.Vector], Matrix]
    layers = convolutions(network)
    if layers and isinstance(network, NatureNetwork):
        weight, bias, head = network.hidden.weight, network.hidden.bias, heads.relu_change
    elif layers and isinstance(network, A3CNetwork):
        cell = network.cell
        weight, bias = cell.weight_ih, cell.bias_ih
        head = partial(heads.lstm_change, cell) if isinstance(cell, nn.LSTMCell) else partial(heads.gru_change, cell)
    else:
        return None
    if network.actor.in_features % LANES:
        return None
    for layer in layers:
        size = layer.window.side(size)
    layers.append(Layer(Window(size, 1, 0), weight.detach().view(len(weight), -1, size, size), bias, LINEAR))
    readout = torch.cat([linear.weight.detach() for linear in (network.actor, network.critic) if linear is not None])
    return Stack(tuple(layers), head, readout.T.contiguous().numpy())
