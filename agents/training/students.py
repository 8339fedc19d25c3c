"""The untrained agent that a recipe calls for."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from agents.agent import Agent
from agents.catalog import cards
from agents.environments import (
    action_names,
    atari,
    environment,
    feature_names,
    fixed_settings,
    game_name,
    observation_shape,
    runnable,
    screen_height,
    start_game,
)
from agents.environments.actions import actions_of
from agents.environments.checking import check_replay
from agents.environments.naming import features_of
from agents.environments.running import dimensions
from agents.environments.spaces import space_of
from agents.errors import AgentError
from agents.networks import Network, build_network
from agents.playing import channels
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, AgentSpec, Bound, Hints, Layers, NetworkSpec
from agents.storage import assemble, load
from agents.training.recipe import Recipe
from agents.training.tuning import standardise

LAYERS = Layers(actor=(64, 64), critic=(64, 64), activation="Tanh", clip=10)
Q_LAYERS = Layers(actor=(128, 128), activation="ReLU", clip=10)


def new_student(name: str, recipe: Recipe, teacher: Agent | None, folder: Path) -> Agent:
    spec = _distilled_spec(recipe, teacher) if teacher else _own_spec(recipe)
    if recipe.start_from:
        start = load(recipe.start_from, folder)
        theirs = start.spec.network
        if theirs.layers and (theirs.has_critic, theirs.actions) == (spec.network.has_critic, spec.network.actions):
            spec = spec.model_copy(update={"network": theirs})
        if _outline(start.spec) != _outline(spec):
            raise AgentError(
                f"training cannot start from {start.name}, which has another game or network: the new agent plays "
                f"{spec.game} with the {spec.network.kind} network on {spec.network.channels} input channels."
            )
        if _controls(start.spec) != _controls(spec):
            raise AgentError(
                f"training cannot start from {start.name}: its actions are {', '.join(actions_of(start.spec))}, and "
                f"the new agent's are {', '.join(actions_of(spec))}."
            )
        return assemble(name, spec, start.network.state_dict())
    with torch.random.fork_rng():
        torch.manual_seed(recipe.seed)
        network = build_network(spec.network, spec.emulator.dimensions)
        if not teacher:
            _initialise_for_ppo(network)
    student = Agent(name, spec, network)
    if spec.features:
        standardise(student, np.random.default_rng(recipe.seed))
    return student


def _outline(spec: AgentSpec) -> object:
    """Other keyword arguments, such as those for denser traffic, leave a network its meaning."""
    return spec.game.partition(" ")[0], features_of(spec), spec.network


def _controls(spec: AgentSpec) -> object:
    """What each output does. Gymnasium's actions go by their numbers, since a declaration may rename them."""
    return getattr(start_game(spec.game, spec.emulator), "action_numbers", actions_of(spec))


def _own_spec(recipe: Recipe) -> AgentSpec:
    game = runnable(recipe.game or "").name
    if not environment(game).joystick:
        check_replay(game)
    for refusal in space_of((), dimensions(game)).refusals("DQN") if recipe.algorithm == "dqn" else ():
        raise AgentError(f"{refusal}. Use PPO.")
    if not (features := feature_names(game)):
        if recipe.algorithm == "dqn":
            raise AgentError(f"DQN learns from features, and agents of {game} see the screen. Use PPO.")
        return _spec(recipe, _standard_spec(game, recipe.game or ""))
    if recipe.objects:
        raise AgentError(f"agents of {game} see features, to which no object planes can be added.")
    q_values = recipe.algorithm == "dqn"
    network = _network(game, kind="mlp", channels=len(features), layers=Q_LAYERS if q_values else LAYERS)
    epsilon = 0 if q_values or network.bound else None
    return AgentSpec(game=game, network=network, emulator=fixed_settings(game), features=features, epsilon=epsilon)


def _network(game: str, **keys: Any) -> NetworkSpec:
    return NetworkSpec(actions=len(action_names(game)), bound=Bound(squash=True) if dimensions(game) else None, **keys)


def _standard_spec(game: str, named: str) -> AgentSpec:
    network = _network(game, kind="nature-actor-critic")
    preprocessing = STANDARD_PREPROCESSING.model_copy(update={"rows": (0, screen_height(game))})
    emulator = fixed_settings(game) or STANDARD_EMULATOR.model_copy(update=atari.version_settings(named))
    return AgentSpec(game=game, network=network, preprocessing=preprocessing, emulator=emulator)


def _distilled_spec(recipe: Recipe, teacher: Agent) -> AgentSpec:
    if recipe.game and game_name(recipe.game) != teacher.spec.game:
        raise AgentError(f"the teacher {teacher.name} plays {teacher.spec.game}, not {game_name(recipe.game)}.")
    if teacher.spec.hints:
        raise AgentError(f"{teacher.name} needs hints itself, so it cannot teach. Use {teacher.spec.hints.expert}.")
    for refusal in teacher.action_space.refusals("distillation"):
        raise AgentError(f"{refusal}.")
    spec = _spec(recipe, teacher.spec)
    if not recipe.hints:
        return spec
    experts = [card.name for card in cards() if card.fingerprint == teacher.fingerprint]
    if not experts:
        raise AgentError(
            f"hints must come from a bundled agent, so that the new one runs anywhere, and {teacher.name} is none."
        )
    # Sampling would cost only the control its play, since the other is sure of every move.
    return spec.model_copy(update={"hints": Hints(expert=experts[0]), "epsilon": 0.0})


def _spec(recipe: Recipe, model: AgentSpec) -> AgentSpec:
    """An agent that sees and plays as `model` does, with the one of our networks that takes frames of that size."""
    if own := observation_shape(model.game):
        raise AgentError(
            f"distillation needs agents that see the screen, but {model.game} gives observations of {own}."
        )
    preprocessing = model.preprocessing.model_copy(update={"objects": recipe.objects})
    if preprocessing.size not in (80, 84):
        raise AgentError(f"our networks take frames of 80 or 84 pixels, and the teacher's have {preprocessing.size}.")
    network = NetworkSpec(
        kind="a3c-gru" if preprocessing.size == 80 else "nature-actor-critic",
        actions=model.network.actions,
        channels=channels(model.game, preprocessing),
        bound=model.network.bound,
    )
    played = {"emulator": model.emulator, "epsilon": 0 if network.bound else None}
    return AgentSpec(game=model.game, network=network, preprocessing=preprocessing, **played)


def _initialise_for_ppo(network: Network) -> None:
    """Orthogonal weights, with a policy that starts out nearly uniform."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.orthogonal_(layer.weight, {"actor": 0.01, "critic": 1.0}.get(name, 2**0.5))
            nn.init.zeros_(layer.bias)
