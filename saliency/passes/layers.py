"""Reads a network's layers into the form that the sparse path runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from agents.networks import A3CNetwork, NatureNetwork, Network
from saliency.passes import heads
from saliency.passes.activations import ELU, LINEAR, RELU, Matrix
from saliency.passes.lanes import LANES
from saliency.passes.receptive_fields import Window


@dataclass(frozen=True)
class Layer:
    window: Window
    weight: Tensor  # (out, in, kernel, kernel)
    bias: Tensor | None
    activation: int


@dataclass(frozen=True)
class Stack:
    layers: tuple[Layer, ...]  # the convolutions, then the first dense layer as a convolution with one position
    head: Callable[[heads.Vector, Matrix, heads.Vector], Matrix]
    readout: Matrix  # (hidden units, outputs): the actor's weights, then the critic's

    @property
    def windows(self) -> tuple[Window, ...]:
        return tuple(layer.window for layer in self.layers)


def read_layers(network: Network, size: int) -> Stack | None:
    """None for a network that the sparse path does not know. A subclass may compute anything, so types must match."""
    head: Callable[[heads.Vector, Matrix, heads.Vector], Matrix]
    if network.bounding:  # The sparse path's last step is linear.
        return None
    if type(network) is NatureNetwork:
        weight, bias, head = network.hidden.weight, network.hidden.bias, heads.relu_change
    elif type(network) is A3CNetwork:
        cell = network.cell
        weight, bias = cell.weight_ih, cell.bias_ih
        head = partial(heads.lstm_change, cell) if isinstance(cell, nn.LSTMCell) else partial(heads.gru_change, cell)
    else:
        return None
    *modules, last = network.encoder
    if type(last) is not nn.Flatten or not modules or len(modules) % 2:
        return None
    layers = []
    for convolution, activation in zip(modules[::2], modules[1::2], strict=True):
        if (layer := _convolution(convolution, activation)) is None:
            return None
        layers.append(layer)
        size = (size + 2 * layer.window.padding - layer.window.kernel) // layer.window.stride + 1
    if network.actor.in_features % LANES:
        return None
    layers.append(Layer(Window(size, 1, 0), weight.detach().view(len(weight), -1, size, size), bias, LINEAR))
    readout = torch.cat([linear.weight.detach() for linear in (network.actor, network.critic) if linear is not None])
    return Stack(tuple(layers), head, readout.T.contiguous().numpy())


def _convolution(module: nn.Module, activation: nn.Module) -> Layer | None:
    if type(module) is not nn.Conv2d or isinstance(module.padding, str):
        return None
    down, across = map(Window, module.kernel_size, module.stride, module.padding)
    plain = module.groups == 1 and module.dilation == (1, 1) and module.padding_mode == "zeros"
    if not plain or down != across or module.out_channels % LANES:
        return None
    if type(activation) is nn.ReLU:
        return Layer(down, module.weight.detach(), module.bias, RELU)
    if type(activation) is nn.ELU and activation.alpha == 1:
        return Layer(down, module.weight.detach(), module.bias, ELU)
    return None
