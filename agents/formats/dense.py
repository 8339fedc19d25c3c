"""Gives the dense layers of any format the names that our perceptron has for them."""

import re
from collections.abc import Sequence
from typing import Any

import torch

from agents.errors import AgentError
from agents.formats.checkpoint import OTHER_WAYS, Converted
from agents.storage import Weights

# A state dict does not record its activation. These programs fix it, and are known by the names and widths of their
# hidden layers, in the file's order.
FIXED: dict[tuple[tuple[str, int], ...], str] = {
    (("critic.0", 64), ("critic.2", 64), ("actor.0", 64), ("actor.2", 64)): "Tanh",  # CleanRL's ppo.py
    (("network.0", 120), ("network.2", 84)): "ReLU",  # CleanRL's dqn.py
    (("layer1", 128), ("layer2", 128)): "ReLU",  # PyTorch's DQN tutorial
    (): "ReLU",  # with no hidden layer, it is never used
}


def layers_under(weights: Weights, prefix: str) -> list[str]:
    """Those of a Sequential, in their order."""
    numbers = (re.fullmatch(rf"{re.escape(prefix)}(\d{{1,3}})\.weight", key) for key in weights)
    return [f"{prefix}{number}" for number in sorted((found[1] for found in numbers if found), key=int)]


def perceptron(
    weights: Weights,
    activation: str | None,
    actor: Sequence[str],
    critic: Sequence[str] = (),
    shared: Sequence[str] = (),
) -> Converted:
    """`actor` and `critic` name their layers, the output last. A network of Q-values has no critic. `activation`
    is None where the file does not record it."""
    hidden = {"shared": shared, "deciding": actor[:-1], "judging": critic[:-1]}
    ours = {name: f"{part}.{2 * place}" for part, names in hidden.items() for place, name in enumerate(names)}
    inner = {f"{name}.weight": name for name in ours}
    ours |= {actor[-1]: "actor"} | ({critic[-1]: "critic"} if critic else {})
    wanted = {f"{name}.{leaf}": f"{new}.{leaf}" for name, new in ours.items() for leaf in ("weight", "bias")}
    odd = wanted.keys() ^ weights.keys() or {name for name in ours if weights[f"{name}.weight"].dim() != 2}
    if odd:
        raise AgentError(f"the network is more than a row of dense layers (see {min(odd)[:60]}). {OTHER_WAYS}")
    activation = activation or FIXED.get(tuple((inner[key], len(weights[key])) for key in weights if key in inner))

    def widths(names: Sequence[str]) -> list[int]:
        return [len(weights[f"{name}.weight"]) for name in names]

    count = weights[f"{[*shared, *actor][0]}.weight"].shape[1]
    layers = {"shared": widths(shared), "actor": widths(actor[:-1]), "critic": widths(critic[:-1]) if critic else None}
    network: dict[str, Any] = {"kind": "mlp", "actions": widths(actor)[-1], "channels": count}
    unchanged = {"standardise.mean": torch.zeros(count), "standardise.spread": torch.ones(count)}
    return Converted(
        {new: weights[old] for old, new in wanted.items()} | unchanged,
        {"network": network | {"layers": layers | {"activation": activation}}},
        unsaid=frozenset() if activation else frozenset({"activation"}),
    )
