"""An ONNX graph as a network. It can only be run forward."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.errors import AgentError
from agents.graphs.running import Feed, process_for
from agents.networks.architectures import Network, Output
from agents.spec import GraphSpec, Port

LEAST_PROBABILITY = 1e-30  # whose log stands for that of 0


class GraphNetwork(Network):
    graph: Tensor  # the bytes of the file, so that they are stored, packed and fingerprinted as weights are

    def __init__(self, spec: GraphSpec) -> None:
        super().__init__()
        self.spec, self.state_size, self.encoder = spec, spec.state_size, nn.Sequential()
        self.register_buffer("graph", torch.zeros(spec.length, dtype=torch.uint8))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content()).hexdigest()

    def content(self) -> bytes:
        return self.graph.numpy(force=True).tobytes()

    def decide(self, features: Tensor, state: Tensor) -> Output:
        if torch.is_grad_enabled() and (features.requires_grad or state.requires_grad):
            raise AgentError("an ONNX graph can only be run forward, so it has no gradients.")
        try:
            return self._run(features, state)
        except AgentError:
            raise
        except (ValueError, RuntimeError, IndexError) as error:
            raise AgentError(f"the ONNX graph has an input or output of the wrong size ({error}).") from error

    def _run(self, features: Tensor, state: Tensor) -> Output:
        spec, count = self.spec, len(features)
        seen, states = self._as_taken(features.numpy(force=True)), state.numpy(force=True)
        rows = [slice(None)] if spec.batched else [slice(row, row + 1) for row in range(count)]
        names = [spec.output, *filter(None, [spec.value]), *(name for _, name in spec.states)]
        process = process_for(self.digest, self.content, torch.get_num_threads())
        answers = process.run(names, [self._feed(seen[some], states[some]) for some in rows])
        axes = [0] * (len(names) - len(spec.states)) + [_batch_axis(port) for port, _ in spec.states]
        logits, *rest = (
            features.new_tensor(_as_rows(parts, axis, count))
            for parts, axis in zip(zip(*answers, strict=True), axes, strict=True)
        )
        value = rest.pop(0).reshape(count) if spec.value else None
        logits = logits.clamp(min=LEAST_PROBABILITY).log() if spec.probabilities else logits
        return Output(logits, value, torch.cat(rest, dim=1) if rest else state)

    def _as_taken(self, seen: NDArray[Any]) -> NDArray[Any]:
        spec = self.spec
        seen = seen.reshape(len(seen), -1)[:, spec.order] if spec.order else seen
        seen = np.moveaxis(seen, 1, -1) if spec.channels_last else seen
        return seen if spec.white == 1 else seen * spec.white

    def _feed(self, seen: NDArray[Any], states: NDArray[Any]) -> Feed:
        ports = [port for port, _ in self.spec.states]
        parts = np.split(states, np.cumsum([port.size for port in ports]), axis=1)
        pairs = zip([self.spec.observation, *ports], [seen, *parts], strict=False)
        return {port.name: _for_port(port, rows) for port, rows in pairs}


def _batch_axis(port: Port) -> int:
    return port.shape.index(-1) if -1 in port.shape else 0


def _for_port(port: Port, rows: NDArray[Any]) -> NDArray[Any]:
    if np.dtype(port.dtype).kind != "f":
        rows = np.rint(rows).clip(np.iinfo(port.dtype).min, np.iinfo(port.dtype).max)
    if -1 in port.shape:
        rows = np.moveaxis(rows.reshape(len(rows), *(n for n in port.shape if n != -1)), 0, _batch_axis(port))
    return np.asarray(rows.reshape(port.shape), port.dtype, order="C")


def _as_rows(parts: Sequence[NDArray[Any]], axis: int, count: int) -> NDArray[Any]:
    """(count, numbers), from one call's output or from that of a call for each row."""
    return np.concatenate([np.moveaxis(np.atleast_1d(part), axis, 0) for part in parts]).reshape(count, -1)
