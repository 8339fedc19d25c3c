"""From what a checkpoint tells, and what its owner adds, to settings that are known to fit together."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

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
from agents.errors import AgentError, describe
from agents.formats.custom import probe
from agents.formats.fitting import check_fit, chosen_actions
from agents.playing import input_shape
from agents.spec import AgentSpec, EmulatorSettings, Preprocessing

EMULATOR_KEYS = tuple(key for key in EmulatorSettings.model_fields if key != "frames_per_second")
OVERRIDES = (*Preprocessing.model_fields, *EMULATOR_KEYS, "epsilon", "activation")


def settle(told: Mapping[str, Any], game: str | None, overrides: Mapping[str, Any], network: str | None) -> AgentSpec:
    """`network` names a registered one, whose shape the checkpoint does not tell."""
    for key in overrides.keys() - OVERRIDES:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(key, OVERRIDES, n=1))
        raise AgentError(f"an agent has no setting {key!r}.{hint}")
    named, game = game, _game(told.get("game"), game)
    if not environment(game).joystick:
        check_replay(game)
    elif named and "game" not in told:
        overrides = {**atari.version_settings(named), **overrides}
    try:
        preprocessing = _preprocessing(told, game, overrides)
        emulator = _emulator(told, game, overrides)
        actions = emulator.get("actions") or action_names(game)
        if network:
            shape = probe(network, input_shape(game, preprocessing), len(actions)).model_dump()
        else:
            check_fit(shape := told["network"], game, preprocessing, actions)
        if activation := overrides.get("activation"):
            if not shape.get("layers"):
                raise AgentError("--activation is for a network of dense layers.")
            shape = shape | {"layers": shape["layers"] | {"activation": activation}}
        epsilon = overrides.get("epsilon", told.get("epsilon"))
        settled = {"game": game, "network": shape, "preprocessing": preprocessing, "emulator": emulator}
        return AgentSpec.model_validate({**told, **settled, "epsilon": epsilon, "features": feature_names(game)})
    except ValidationError as error:
        raise AgentError(f"these settings cannot be used: {describe(error)}") from error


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
        return told.get("emulator", {}) | asked | actions
    if environment(game).settings and actions and actions["actions"] != fixed.actions:
        raise AgentError(f"an agent of {game} must have all its actions.")
    if asked:
        raise AgentError(f"{game} runs in no Atari emulator, so it has no setting {', '.join(asked)}.")
    return fixed.model_dump() | actions


def _told_actions(told: Mapping[str, Any], game: str) -> Sequence[str]:
    """By the names that they have now, since an agent is added again in order to rename them."""
    actions = told.get("emulator", {}).get("actions", ())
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
