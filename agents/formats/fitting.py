"""Whether a network fits a game, and which of the game's actions it has."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.environments import action_names, environment, feature_names, observation_shape
from agents.environments.atari import joystick
from agents.environments.gymnasium.making import with_wrapper
from agents.environments.running import dimensions
from agents.environments.spaces import space_of
from agents.errors import AgentError
from agents.formats.checkpoint import OTHER_WAYS, RECORD, Space
from agents.formats.observations import observation_space
from agents.playing import channels
from agents.spec import Preprocessing

INPUT_SIZES = {"a3c": range(65, 81), "nature": range(84, 92)}  # those that leave the first dense layer its width
ATOMS = (51, 101, 200)  # the usual numbers of outputs an action in C51 and QR-DQN
GREY_ONLY = f"Agents see only grey here, so one that saw colour cannot be imported: {RECORD}."


def chosen_actions(game: str, asked: Sequence[str | int]) -> tuple[str, ...]:
    """`asked` has names, or numbers in the game's own list. For Atari, `all` stands for the joystick's 18."""
    own = action_names(game)
    possible = {_key(name): name for name in (joystick.ACTIONS if environment(game).joystick else own)}
    words = [word.strip() for each in asked for word in str(each).split(",") if word.strip()]
    if [_key(word) for word in words] == ["all"]:
        return tuple(possible.values())
    known = {str(number): name for number, name in enumerate(own)} | possible
    if unknown := [word for word in words if _key(word) not in known or word.startswith("-")]:
        raise AgentError(f"{game} has no action {unknown[0]!r}. Its actions, from 0 on, are {', '.join(own)}.")
    chosen = tuple(known[_key(word)] for word in words)
    if len(set(chosen)) < max(len(chosen), 2):
        raise AgentError("--actions needs two actions or more, and each only once.")
    return chosen


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def check_fit(network: Mapping[str, Any], game: str, preprocessing: Preprocessing, actions: Sequence[str]) -> None:
    kind, own, width = network["kind"], observation_shape(game), network["channels"]
    count = len(feature_names(game))
    if own and kind not in ("custom", "mlp", "onnx"):
        raise AgentError(
            f"the {kind} network sees the screen, but {game} gives observations of {own}. Is it for another game?"
        )
    if kind == "mlp" and count != width:
        raise AgentError(
            f"the checkpoint takes {width} features, but {game} gives {count or 'a screen'}. Is it for "
            f"another game, or was it trained under a wrapper?{_about_stacking(game, count, width)}"
        )
    if bool(network.get("bound")) != bool(dimensions(game)):
        unknown = f" A state dict does not say how its outputs are squashed and scaled. {OTHER_WAYS}"
        raise AgentError(
            f"{game} has {space_of(actions, dimensions(game)).noun}, and the checkpoint was not read as having those. "
            "Is it for another game?" + unknown * (not network.get("bound"))
        )
    if network["actions"] != len(actions):
        raise AgentError(_about_actions(network["actions"], game, actions))
    if kind != "mlp" and width != channels(game, preprocessing):
        advice = "Set" if width % 3 else f"It may have seen colour. {GREY_ONLY} Only if its frames were grey, set"
        raise AgentError(
            f"the network takes {width} input channels, but its preprocessing gives {channels(game, preprocessing)}. "
            f"{advice} the number of stacked frames (--stack)."
        )
    sizes = INPUT_SIZES.get(kind.partition("-")[0])
    if sizes and preprocessing.size not in sizes:
        raise AgentError(
            f"the {kind} network takes frames of {sizes[0]} to {sizes[-1]} pixels, not {preprocessing.size}."
        )


def check_ranges(recorded: Sequence[tuple[float, float]], game: str) -> None:
    own = [(one.low, one.high) for one in dimensions(game)]
    if recorded and not (len(recorded) == len(own) and np.allclose(recorded, own, rtol=1e-4)):
        raise AgentError(
            f"the checkpoint was trained on actions in the ranges {list(recorded)}, but those of {game} are {own}. If "
            "a wrapper rescaled them, let a plugin register the wrapped environment."
        )


def check_pictures(recorded: Space | None, game: str, width: int, size: int) -> None:
    """For a network of another program, which takes `width` channels."""
    if width % 3 == 0 and getattr(observation_space(game), "shape", None) in ((size, size, 3), _picture(recorded)):
        raise AgentError(f"the network takes the pictures of {game} in colour. {GREY_ONLY}")
    if recorded and recorded.shape and recorded.shape[1:] != (size, size):
        sizes = INPUT_SIZES["nature"]
        raise AgentError(
            f"the checkpoint was trained on pictures of {recorded.shape}, not of {size} x {size} pixels. Grey squares "
            f"of {sizes[0]} to {sizes[-1]} pixels can be imported (--size). For any other, {RECORD}."
        )


def _picture(recorded: Space | None) -> tuple[int, ...]:
    return (*recorded.shape[1:], 3) if recorded and recorded.shape else ()


def _about_stacking(game: str, count: int, width: int) -> str:
    if not count or width % count or observation_space(game) is None:
        return ""
    theirs = with_wrapper(game, "VecFrameStack", {"n_stack": width // count})
    other = with_wrapper(game, "FrameStackObservation", {"stack_size": width // count})
    return f" For Stable-Baselines3's stack give `--env '{theirs}'`, and for Gymnasium's `--env '{other}'`."


def _about_actions(outputs: int, game: str, names: Sequence[str]) -> str:
    each, rest = divmod(outputs, len(names))
    if (each > 10 and not rest) or any(outputs % atoms == 0 for atoms in ATOMS):
        return distributional(outputs)
    found = f"the checkpoint has {outputs} actions, but {game} has {len(names)} ({', '.join(names)})."
    if outputs == len(joystick.ACTIONS) and environment(game).joystick:
        return f"{found} Is it for another game? If it was trained with the whole joystick, add `--actions all`."
    fewer = " If it was trained with only some of them, list those (--actions)." * (outputs < len(names))
    return f"{found} Is it for another game?{fewer}"


def distributional(outputs: int) -> str:
    return (
        f"the checkpoint's last layer has {outputs} outputs: a distribution of values for each action, as in C51. "
        f"Such a head cannot be imported as it is, but a network that returns its expected values can. {OTHER_WAYS}"
    )
