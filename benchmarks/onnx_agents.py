"""What ONNX costs: one perturbation clip of a Nature CNN through PyTorch in batches, and through a copy in ONNX.

Run it from a checkout: python -m benchmarks.onnx_agents [--steps N] [--rounds N] [--json]
"""

import argparse
import json
import statistics
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import agents
import saliency
from agents.networks import NatureNetwork
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, AgentSpec, NetworkSpec
from saliency.scoring.isolation import cpu_seconds

GAME, START = "space_invaders", 60
TARGETS = ("actor", "critic", "sarfa")


class Unknown(NatureNetwork):
    """The sparse path knows no subclass, so this takes the batched one."""


class Heads(torch.nn.Module):
    def __init__(self, network: NatureNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.network(observation, torch.zeros(0))[:2]


def contenders(folder: Path) -> dict[str, agents.Agent]:
    """Time does not depend on the weights, so untrained ones will do."""
    torch.manual_seed(0)
    layers = NetworkSpec(kind="nature-actor-critic", actions=6, channels=4)
    network = Unknown(layers).eval().requires_grad_(False)
    for weights in network.parameters():
        if weights.ndim > 1:
            torch.nn.init.orthogonal_(weights, 2**0.5)
    spec = AgentSpec(game=GAME, network=layers, preprocessing=STANDARD_PREPROCESSING, emulator=STANDARD_EMULATOR)
    found = {"batched": agents.Agent("batched", spec, network)}
    settings = {"value": "value", "pixels": 1, "atari_wrappers": "CleanRL"}
    for name, axes in {"onnx": {"seen": [0]}, "onnx_batch_of_one": None}.items():
        file, names = folder / f"{name}.onnx", {"input_names": ["seen"], "output_names": ["logits", "value"]}
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                Heads(network), (torch.zeros(1, 4, 84, 84),), file, dynamic_axes=axes, dynamo=False, **names
            )
        agents.add(name, file, folder, game="SpaceInvadersNoFrameskip-v4", settings=settings, play=False)
        graph = agents.load(name, folder)
        # All must see the same frames.
        found[name] = agents.Agent(name, spec.model_copy(update={"network": graph.spec.network}), graph.network)
    return found


def measure(folder: Path, steps: int, rounds: int) -> dict[str, dict[str, float]]:
    torch.set_num_threads(1)
    players, scoring = contenders(folder), saliency.Explanation(explain="perturbation").scoring
    game = agents.record(players["batched"], 0, START + steps)

    def clip(name: str, stop: int = START + steps) -> Callable[[str], np.ndarray]:
        return saliency.score(players[name], game, START, stop, scoring).__getitem__

    seconds, scores = {name: list[float]() for name in players}, {}
    for name in players:
        clip(name, START + 1)  # It starts the graph's process.
    for _ in range(rounds):
        for name in players:
            begun = cpu_seconds()
            scores[name] = clip(name)
            seconds[name].append(cpu_seconds() - begun)

    def error(name: str, target: str) -> float:
        ours = scores["batched"](target)
        return float(np.abs(scores[name](target) - ours).max() / ours.max())

    return {
        name: {
            "cpu_seconds": round(statistics.median(times), 2),
            "ratio": round(statistics.median(np.divide(times, seconds["batched"])), 2),
            **{f"{target}_error_of_peak": float(f"{error(name, target):.2g}") for target in TARGETS},
        }
        for name, times in seconds.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30, help="of the clip (30)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts (3)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        found = measure(Path(temporary), options.steps, options.rounds)
    lines = (f"{name:<20}" + "  ".join(f"{key} {value:g}" for key, value in its.items()) for name, its in found.items())
    print(json.dumps(found, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
