"""Reads a network's convolutions into the form that the compiled loops run."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.incremental.activations import ELU, RELU
from agents.incremental.lanes import LANES
from agents.networks import A3CNetwork, NatureNetwork, Network


class Window(NamedTuple):
    """A square convolution's geometry."""

    kernel: int
    stride: int
    padding: int

    def side(self, before: int) -> int:
        """How many positions it has along a side, after a layer with that many."""
        return (before + 2 * self.padding - self.kernel) // self.stride + 1

    def reads(self, before: int) -> NDArray[np.int64]:
        """(side, kernel): what each position reads along one side, or -1 for padding."""
        reads = self.stride * np.arange(self.side(before))[:, None] + np.arange(self.kernel) - self.padding
        return np.where((reads < 0) | (reads >= before), -1, reads)


@dataclass(frozen=True)
class Layer:
    window: Window
    weight: Tensor  # (out, in, kernel, kernel)
    bias: Tensor | None
    activation: int


@cache
def sources(window: Window, before: int) -> NDArray[np.int32]:
    """(positions, taps): the positions read in the layer before, counted row by row, or -1 for padding."""
    reads = window.reads(before)
    down, across = reads[:, None, :, None], reads[None, :, None, :]
    return np.where((down < 0) | (across < 0), -1, down * before + across).reshape(len(reads) ** 2, -1).astype(np.int32)


def convolutions(network: Network) -> list[Layer]:
    """Empty for a network that the loops do not know. A subclass or a hook may compute anything, so it is unknown."""
    if type(network) not in (A3CNetwork, NatureNetwork) or network.bounding:
        return []
    *modules, last = network.encoder
    hooked = any(module._forward_hooks or module._forward_pre_hooks for module in network.modules())
    if hooked or type(last) is not nn.Flatten or len(modules) % 2:
        return []
    layers = [layer for layer in map(_convolution, modules[::2], modules[1::2]) if layer]
    return layers if 2 * len(layers) == len(modules) else []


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
