"""From what a checkpoint tells, and what its owner adds, to settings that are known to fit together."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from agents.environments import (
    action_names,
    atari,
    environment,
    feature_names,
    fixed_settings,
    runnable,
    screen_height,
    start_game,
)
from agents.environments.checking import check_replay
from agents.environments.gymnasium.declaration import SIMULATOR, without_names
from agents.environments.running import dimensions
from agents.errors import AgentError, describe
from agents.formats import onnx_graph
from agents.formats.atari import inner_skip, wrapper_settings
from agents.formats.checkpoint import OTHER_WAYS, Converted
from agents.formats.custom import probe
from agents.formats.fitting import check_fit, check_pictures, check_ranges, chosen_actions
from agents.formats.normalising import normalised
from agents.formats.observations import feature_order, reordered
from agents.formats.onnx_graph import GRAPH_KEYS
from agents.formats.questions import ask
from agents.playing import input_shape
from agents.spec import AgentSpec, EmulatorSettings, Preprocessing
from agents.storage import Weights

EMULATOR_KEYS = tuple(
    key for key in EmulatorSettings.model_fields if key not in ("frames_per_second", "inner_skip", "dimensions")
)
OVERRIDES = (*Preprocessing.model_fields, *EMULATOR_KEYS, "epsilon", "activation", "atari_wrappers", *GRAPH_KEYS)
Statistics = str | Path | Literal[False] | None  # VecNormalize's file, or False to say that there is none


def settle(
    converted: Converted, named: str | None, overrides: Mapping[str, Any], normalise: Statistics
) -> tuple[AgentSpec, Weights]:
    """`named` is the game as it was typed."""
    for key in overrides.keys() - OVERRIDES:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(key, OVERRIDES, n=1))
        raise AgentError(f"an agent has no setting {key!r}.{hint}")
    told, ours = converted.settings, "game" in converted.settings
    game = _game(told.get("game"), named)
    if not (joystick := environment(game).joystick):
        check_replay(game)
    if "atari_wrappers" in overrides and (ours or not joystick):
        raise AgentError("--atari-wrappers is only for another program's checkpoint of an Atari game.")
    if wrappers := overrides.get("atari_wrappers") or converted.atari_wrappers:
        told = told | wrapper_settings(wrappers)
    version = named if named and joystick and not ours else ""
    try:
        preprocessing = _preprocessing(told, game, overrides)
        emulator = EmulatorSettings.model_validate(
            _emulator(told, game, {**atari.version_settings(version), **overrides})
        )
        if wrappers:
            emulator = emulator.model_copy(update={"inner_skip": inner_skip(version, emulator)})
        network = _network(converted, game, preprocessing, emulator, overrides)
        ask(converted, version, game, {**overrides, "normalise": normalise})
        converted = replace(converted, settings=told | {"network": _activated(network, overrides.get("activation"))})
        order = feature_order(converted.space, game, normalised=bool(normalise))
        if not ours:
            converted = reordered(converted, order)
        if normalise:
            converted = normalised(converted, Path(normalise), order)
        epsilon = overrides.get("epsilon", told.get("epsilon", None if _samples(network) else 0))
        settled = {"game": game, "preprocessing": preprocessing, "emulator": emulator, "epsilon": epsilon}
        spec = AgentSpec.model_validate(converted.settings | settled | {"features": feature_names(game)})
    except ValidationError as error:
        raise AgentError(f"these settings cannot be used: {describe(error)}") from error
    return spec, converted.weights


def _network(
    converted: Converted, game: str, preprocessing: Preprocessing, emulator: EmulatorSettings, asked: Mapping[str, Any]
) -> dict[str, Any]:
    actions, shape = emulator.actions or action_names(game), input_shape(game, preprocessing)
    # A network that is code or a graph gives a continuous action in the game's units.
    bound: dict[str, Any] = {"bound": {"squash": False}} if emulator.dimensions else {}
    if (network := converted.settings.get("network", {})) == onnx_graph.UNTRIED:
        check_pictures(None, game, shape[0], preprocessing.size)
        return (
            onnx_graph.probe(converted.weights, game, shape, len(actions), asked, listed=not bound).model_dump() | bound
        )
    if asked.keys() & GRAPH_KEYS:
        raise AgentError("--output, --value, --state and --pixels are only for an ONNX file.")
    if converted.network:  # a registered one, whose shape the checkpoint does not tell
        return probe(converted.network, shape, len(actions)).model_dump() | bound
    if network["kind"] != "mlp" and "game" not in converted.settings and not feature_names(game):
        check_pictures(converted.space, game, network["channels"], preprocessing.size)
    check_fit(network, game, preprocessing, actions)
    check_ranges(converted.ranges, game)
    return network


def _samples(network: Mapping[str, Any]) -> bool:
    """Whether its outputs are known to be a policy. Those of a graph without a critic may be Q-values."""
    graph = network.get("graph")
    return not network.get("bound") and (not graph or bool(graph["value"] or graph["probabilities"]))


def _activated(network: dict[str, Any], activation: str | None) -> dict[str, Any]:
    if activation and network.get("layers"):
        return network | {"layers": network["layers"] | {"activation": activation}}
    if activation and not (activation == "ReLU" and network["kind"].startswith("nature")):
        raise AgentError(f"the {network['kind']} network cannot be given the activation {activation}. {OTHER_WAYS}")
    return network


def _game(told: str | None, asked: str | None) -> str:
    if not (named := asked or told):
        raise AgentError("this checkpoint does not tell its game. Name it (--game, or --env).")
    game = runnable(named).name
    if told and without_names(runnable(told).name) != without_names(game):
        raise AgentError(f"this agent plays {told}, not {game}.")
    return game


def _emulator(told: Mapping[str, Any], game: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    asked = {key: value for key, value in overrides.items() if key in EMULATOR_KEYS}
    listed = asked.pop("actions", None) or _told_actions(told, game)
    actions = {"actions": chosen_actions(game, [listed] if isinstance(listed, str) else listed)} if listed else {}
    if (fixed := fixed_settings(game)) is None:
        return told.get("emulator", {}) | asked | actions | ({"inner_skip": None} if "frame_skip" in asked else {})
    if (environment(game).settings or fixed.dimensions) and actions and actions["actions"] != fixed.actions:
        raise AgentError(f"an agent of {game} must have all its actions.")
    if asked:
        raise AgentError(f"{game} runs in no Atari emulator, so it has no setting {', '.join(asked)}.")
    return fixed.model_dump() | actions


def _told_actions(told: Mapping[str, Any], game: str) -> Sequence[str]:
    """By the names that they have now, since an agent is added again in order to rename them."""
    actions = () if dimensions(game) else told.get("emulator", {}).get("actions", ())
    if not (actions and "game" in told and environment(game).simulator == SIMULATOR):
        return actions
    played: Any = start_game(told["game"], EmulatorSettings(actions=actions))
    return [action_names(game)[number] for number in played.action_numbers]


def _preprocessing(told: Mapping[str, Any], game: str, overrides: Mapping[str, Any]) -> Preprocessing:
    asked = {key: value for key, value in overrides.items() if key in Preprocessing.model_fields}
    if feature_names(game):
        if asked:
            raise AgentError(
                f"agents of {game} see features and no screen, so they have no setting {', '.join(asked)}."
            )
        return Preprocessing()
    fields = told.get("preprocessing", {}) | asked
    if fields.get("rows", ()) is None:
        fields["rows"] = (0, screen_height(game))
    preprocessing = Preprocessing.model_validate(fields)
    if preprocessing.rows[1] > screen_height(game):
        raise AgentError(f"the crop ends at row {preprocessing.rows[1]}, but {game} has {screen_height(game)} rows.")
    return preprocessing
