"""Stable-Baselines3's SAC, TD3, DDPG and TQC, whose critics are Q-functions of the features and the action."""

from dataclasses import replace

import torch

from agents.errors import AgentError
from agents.formats.checkpoint import OTHER_WAYS, Converted
from agents.formats.dense import layers_under, perceptron
from agents.storage import Weights

MOST_CRITICS = 20
UNUSED = ("actor.log_std", "actor_target.", "critic_target.")


def actor_and_critics(weights: Weights, activation: str, clip_mean: float) -> Converted:
    """`clip_mean` is the limit of the mean action before it is squashed, which only `use_sde` applies."""
    kept = {key: tensor for key, tensor in weights.items() if not key.startswith((*UNUSED, "critic.qf"))}
    actor = layers_under(kept, "actor.latent_pi.") + (layers_under(kept, "actor.mu.") or ["actor.mu"])
    critic = _mean_critic(weights)
    converted = perceptron(kept | critic, activation, actor, layers_under(critic, "q."))
    network = converted.settings["network"]
    # With `use_sde` the noise is a matrix of its own, and otherwise it is a layer or absent.
    bound = {"squash": True, "limit": clip_mean if "actor.log_std" in weights and clip_mean > 0 else None}
    network = network | {"bound": bound, "layers": network["layers"] | {"critic_takes_action": True}}
    return replace(converted, settings={"network": network})


def _mean_critic(weights: Weights) -> Weights:
    """All the critics side by side as one wider network, which gives the mean of their values or quantiles."""
    critics = [names for number in range(MOST_CRITICS) if (names := layers_under(weights, f"critic.qf{number}."))]
    joined = {}
    try:
        for depth, level in enumerate(zip(*critics, strict=True)):
            matrices, biases = ([weights[f"{name}.{leaf}"] for name in level] for leaf in ("weight", "bias"))
            joined[f"q.{depth}.weight"] = torch.block_diag(*matrices) if depth else torch.cat(matrices)
            joined[f"q.{depth}.bias"] = torch.cat(biases)
        last = f"q.{len(critics[0]) - 1}."
    except (ValueError, KeyError, IndexError, RuntimeError) as error:
        raise AgentError(f"the critics are not rows of dense layers of one depth. {OTHER_WAYS}") from error
    return joined | {key: tensor.mean(dim=0, keepdim=True) for key, tensor in joined.items() if key.startswith(last)}
