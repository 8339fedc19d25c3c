"""Zips of Stable-Baselines3's PPO, A2C, TRPO, DQN, QR-DQN and ARS, with an MlpPolicy or the default CnnPolicy, and
of its SAC, TD3, DDPG and TQC with an MlpPolicy.

The zip's `data` is JSON with pickles inside its strings. Only plain values are read from it.
"""

import re
from dataclasses import replace
from typing import get_args

import torch
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from agents.errors import AgentError, describe
from agents.formats.checkpoint import OTHER_WAYS, Checkpoint, Converted, Space, standard_settings
from agents.formats.dense import layers_under, perceptron
from agents.formats.q_critics import actor_and_critics
from agents.spec import Activation, Share
from agents.storage import Weights

EXTRACTOR = {"cnn.0": "encoder.0", "cnn.2": "encoder.2", "cnn.4": "encoder.4", "linear.0": "hidden"}
LAYERS = {
    **{f"{owner}features_extractor.{name}": ours for owner in ("", "q_net.") for name, ours in EXTRACTOR.items()},
    "action_net": "actor",
    "value_net": "critic",
    "q_net.q_net.0": "actor",
}
COPIES = ("pi_features_extractor.", "vf_features_extractor.", "q_net_target.")
OTHER_LAYERS = ("mlp_extractor.", "q_net.q_net.2.", "action_net.0.")
MARKS = {"action_net.weight", "q_net.q_net.0.weight", "quantile_net.quantile_net.0.weight"}
# A policy of any other module has code of its own, of which its weights tell nothing.
POLICIES = ("stable_baselines3.common", "stable_baselines3.dqn", "sb3_contrib.qrdqn", "sb3_contrib.ars")
WITH_Q_CRITICS = ("stable_baselines3.sac", "stable_baselines3.td3", "sb3_contrib.tqc")
ARS = "action_net.0.weight"


class _Policy(BaseModel):
    features_extractor_class: str = ""
    share_features_extractor: bool = True
    activation_fn: str | None = None  # such as "<class 'torch.nn.modules.activation.ReLU'>"
    normalize_images: bool = True
    n_quantiles: int = Field(200, ge=1)
    squash_output: bool = False
    clip_mean: float = Field(2.0, allow_inf_nan=False)


class _Class(BaseModel):
    module: str = Field("", alias="__module__")


class _Space(BaseModel):
    kind: str = Field("", alias=":type:")
    dtype: str | None = None
    shape: list[int] | None = Field(None, validation_alias=AliasChoices("_shape", "shape"))
    low: str = ""  # as NumPy prints them
    high: str = ""
    start: int | str = 0

    @property
    def bounds(self) -> list[set[str]]:
        words = (text.replace("[", " ").replace("]", " ").split() for text in (self.low, self.high))
        return [{word.rstrip(".") for word in each} - {""} for each in words]

    @property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        """There are none where NumPy has cut its print short."""
        try:
            low, high = (map(float, re.sub(r"[][]", " ", text).split()) for text in (self.low, self.high))
            return tuple(zip(low, high, strict=True))
        except ValueError:
            return ()

    @property
    def recorded(self) -> Space:
        image = self.dtype == "uint8" and len(self.shape or ()) == 3 and self.bounds == [{"0"}, {"255"}]
        kind = self.kind.rpartition(".")[2].rstrip("'>")
        return Space(kind, None if self.shape is None else tuple(self.shape), self.dtype or "", image)


class _Data(BaseModel):
    policy_class: _Class = _Class()
    policy_kwargs: _Policy = _Policy()
    observation_space: _Space = _Space()
    action_space: _Space = _Space()
    exploration_final_eps: Share = 0.01
    unnormalised: object = Field(None, alias="_last_original_obs")

    @property
    def has_q_critics(self) -> bool:
        return self.policy_class.module.removesuffix(".policies") in WITH_Q_CRITICS


def convert(checkpoint: Checkpoint) -> Converted | None:
    if "data" not in checkpoint.notes and not checkpoint.weights.keys() & {*MARKS, ARS}:
        return None
    try:
        data = _Data.model_validate_json(checkpoint.notes.get("data", "{}"))
    except ValidationError as error:
        raise AgentError(f"the settings in {checkpoint.path.name} cannot be read: {describe(error)}") from error
    checkpoint = replace(checkpoint, weights=_without_quantiles(checkpoint.weights, data.policy_kwargs.n_quantiles))
    pictures = any(".cnn.0." in key for key in checkpoint.weights)
    if oddity := _oddity(checkpoint.weights, data, pictures):
        raise AgentError(
            f"{checkpoint.path.name} is a Stable-Baselines3 agent with {oddity}, so it cannot be imported as it is. "
            + OTHER_WAYS
        )
    q_values, box = "q_net.q_net.0.weight" in checkpoint.weights, data.action_space.recorded.kind == "Box"
    if box:  # The agent plays its mean action, so it needs no noise.
        checkpoint = replace(checkpoint, weights={k: t for k, t in checkpoint.weights.items() if k != "log_std"})
    converted, space = (_cnn if pictures else _mlp)(checkpoint, data, q_values), data.observation_space.recorded
    greedy = {"epsilon": data.exploration_final_eps if q_values else 0} if q_values or ARS in checkpoint.weights else {}
    if box:
        network = {"bound": {"squash": data.policy_kwargs.squash_output}} | converted.settings["network"]
        converted = replace(
            converted, settings=converted.settings | {"network": network}, ranges=data.action_space.ranges
        )
    # An agent with a replay buffer always keeps an unnormalised observation, and the others only under VecNormalize.
    # That wrapper makes floats of a picture, unless it normalises only rewards.
    normalised = data.unnormalised and not (q_values or data.has_q_critics or pictures or space.image)
    unsaid = converted.unsaid | ({"normalise"} if normalised else set())
    return replace(converted, settings=converted.settings | greedy, space=space, unsaid=unsaid)


def _without_quantiles(weights: Weights, quantiles: int) -> Weights:
    """A QR-DQN as the DQN that gives the means of its quantiles, by which it acts."""
    last = layers_under(weights, "quantile_net.quantile_net.")[-1:]
    heads = [key for key in weights if key.rpartition(".")[0] in last and len(weights[key]) % quantiles == 0]
    means = {key: weights[key].unflatten(0, (quantiles, -1)).mean(dim=0) for key in heads}
    return {key.replace("quantile_net", "q_net"): tensor for key, tensor in (weights | means).items()}


def _cnn(checkpoint: Checkpoint, data: _Data, q_values: bool) -> Converted:
    weights = {key: tensor for key, tensor in checkpoint.renamed(LAYERS).items() if not key.startswith(COPIES)}
    settings = standard_settings("nature-q" if q_values else "nature-actor-critic", weights)
    if not data.policy_kwargs.normalize_images and data.observation_space.dtype == "uint8":
        weights["encoder.0.weight"] = weights["encoder.0.weight"] * 255  # it learnt on bytes, and ours are 0..1
    return Converted(weights, settings, atari_wrappers="AtariWrapper")


def _mlp(checkpoint: Checkpoint, data: _Data, q_values: bool) -> Converted:
    weights = {key: tensor for key, tensor in checkpoint.weights.items() if not key.startswith(COPIES)}
    shared, critic, usual = list[str](), list[str](), "ReLU"
    if q_values:
        actor = layers_under(weights, "q_net.q_net.")
    elif actor := layers_under(weights, "action_net."):  # ARS, which may do without biases
        weights = {f"{name}.bias": torch.zeros(weights[f"{name}.weight"].shape[:1]) for name in actor} | weights
    else:  # before version 1.8, actor and critic could share layers
        shared, actor, critic = (
            layers_under(weights, f"mlp_extractor.{n}_net.") for n in ("shared", "policy", "value")
        )
        actor, critic, usual = [*actor, "action_net"], [*critic, "value_net"], "Tanh"
    # A zip names its activation only if that is not the usual one. A bare state dict never does.
    activation = _activation(data.policy_kwargs) or (usual if data.policy_class.module else None)
    if data.has_q_critics:
        converted = actor_and_critics(weights, _activation(data.policy_kwargs) or "ReLU", data.policy_kwargs.clip_mean)
    else:
        converted = perceptron(weights, activation, actor, critic, shared)
    if data.observation_space.recorded.image and data.policy_kwargs.normalize_images:
        converted.weights["standardise.spread"] *= 255  # it takes a grid of bytes for a picture
    return converted


def _activation(policy: _Policy) -> str | None:
    return policy.activation_fn and policy.activation_fn.removeprefix("<class 'torch.nn.modules.activation.").rstrip(
        "'>"
    )


def _oddity(weights: Weights, data: _Data, pictures: bool) -> str | None:
    policy, module, space = data.policy_kwargs, data.policy_class.module, data.observation_space
    if module.startswith("sb3_contrib.common.maskable"):
        return "action masks, which come from code that the file does not hold"
    if any(key.startswith("lstm_") for key in weights):
        return "a memory"
    if module and module.removesuffix(".policies") not in (*POLICIES, *WITH_Q_CRITICS):
        return f"a policy class of its own (from {module:.80})"
    if data.action_space.recorded.kind not in ("", "Discrete", "Box"):
        return "several actions at once"
    if data.action_space.recorded.kind == "Box" and ARS in weights:
        return "ARS's continuous actions, of which the file does not say whether they are squashed"
    if data.has_q_critics and pictures:
        return "a convolutional network for each of its actor and critics"
    if any(set(str(each.start)) & set("123456789") for each in (space, data.action_space)):
        return "actions or states that are not counted from 0"
    ours = ("NatureCNN",) if pictures else ("FlattenExtractor", "CombinedExtractor")
    named = policy.features_extractor_class
    if named and not any(f"stable_baselines3.common.torch_layers.{name}'" in named for name in ours):
        return "a feature extractor of its own"
    if space.recorded.kind == "Dict" and pictures:
        return "a picture among several observations"
    if not pictures:
        if any("features_ex" in key for key in weights):
            return "a feature extractor of its own"
        known = _activation(policy) in (None, *get_args(Activation))
        return None if known else f"the activation {policy.activation_fn:.80}"
    if space.dtype not in (None, "uint8") and space.bounds != [{"0"}, {"1"}]:
        return "pictures that are neither bytes nor scaled to 0..1, as under VecNormalize"
    if any(key.startswith(OTHER_LAYERS) for key in weights):
        return "further layers after its feature extractor"
    critics = {key.removeprefix("vf_"): tensor for key, tensor in weights.items() if key.startswith("vf_")}
    if not policy.share_features_extractor or any(not weights.get(key, t).equal(t) for key, t in critics.items()):
        return "separate feature extractors for actor and critic"
    return None
