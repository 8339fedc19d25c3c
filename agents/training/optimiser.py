"""What both trainers learn with: Muon for the hidden layers, Adam for the rest, bfloat16 where that is faster."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.networks import Network

_CPU = torch.cpu.get_capabilities()
# Intel's vector instructions for bfloat16 are slower than those for float32: only its matrix unit gains.
BFLOAT16 = bool(_CPU.get("amx_bf16") or (_CPU.get("avx512_bf16") and "AMD" in _CPU.get("cpu_name", "")))


def fast_arithmetic() -> torch.autocast:
    return torch.autocast("cpu", enabled=BFLOAT16)


def to_bytes(observations: list[NDArray[np.float32]]) -> Tensor:
    """(batch, size, size, channels): a quarter of the memory, in the order in which convolutions are fastest."""
    return torch.from_numpy(np.stack(observations)).mul_(255).add_(0.5).byte().permute(0, 2, 3, 1).contiguous()


def from_bytes(stored: Tensor) -> Tensor:
    """(batch, channels, size, size) in 0..1."""
    return stored.to(torch.bfloat16 if BFLOAT16 else torch.float32).div_(255).permute(0, 3, 1, 2)


class Optimiser:
    """Muon (Jordan et al. 2024) makes each layer's update orthogonal, so that rare things such as a ball of four
    pixels are learnt as fast as common ones. torch's own Muon takes no convolutions."""

    def __init__(self, network: Network, rate: float, decay: float = 0.0, momentum: float = 0.9) -> None:
        self.rate, self.decay, self.momentum = rate, decay, momentum
        self._network = network.to(memory_format=torch.channels_last).requires_grad_(True)  # type: ignore[call-overload]
        hidden = {
            name: weights
            for name, weights in network.named_parameters()
            if weights.dim() > 1 and not name.startswith(("actor", "critic"))
        }
        self._hidden = list(hidden.values())
        self._velocities = [torch.zeros_like(weights) for weights in self._hidden]
        rest = [weights for name, weights in network.named_parameters() if name not in hidden]
        self._adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.99), eps=1e-6, weight_decay=decay, fused=True)

    def step(self, loss: Tensor, scale: float) -> None:
        """One update, at `scale` times the learning rate."""
        loss.backward()
        rate = self.rate * scale
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
            for weights, velocity in zip(self._hidden, self._velocities, strict=True):
                assert weights.grad is not None
                velocity.lerp_(weights.grad, 1 - self.momentum)
                update = _orthogonalise(weights.grad.lerp_(velocity, self.momentum).flatten(1))
                # This factor gives an update the size of Adam's, so that the two share one learning rate.
                size = 0.2 * max(update.shape) ** 0.5
                weights.mul_(1 - rate * self.decay).add_(update.reshape(weights.shape), alpha=-rate * size)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._network.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"velocities": self._velocities, "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._velocities = state["velocities"]
        self._adam.load_state_dict(state["adam"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Brings the singular values near 1, by Newton-Schulz steps with Muon's coefficients."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if BFLOAT16 else torch.float32)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
