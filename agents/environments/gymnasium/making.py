"""Makes the environment that a declaration describes, or says why it cannot be used."""

import difflib
import os
import re
import warnings
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium

from agents import plugins
from agents.environments.gymnasium import stacking
from agents.environments.gymnasium.declaration import Declaration, Keywords, declared
from agents.environments.gymnasium.dimensions import check_actions
from agents.environments.gymnasium.families import FAMILIES
from agents.environments.gymnasium.family import Family
from agents.environments.gymnasium.highway import Highway
from agents.environments.gymnasium.minigrid import MiniGrid
from agents.errors import AgentError

# Under the video driver `dummy`, highway-env draws black frames. SDL would also swallow the signal that stops a
# worker, and pygame's greeting would land in a command's JSON.
os.environ.update(
    SDL_VIDEODRIVER="offscreen", SDL_AUDIODRIVER="dummy", SDL_NO_SIGNAL_HANDLERS="1", PYGAME_HIDE_SUPPORT_PROMPT="1"
)

REGISTERING = (MiniGrid(), Highway())  # these packages register their ids only when they are imported
# Others write files, open windows, take functions, or carry something over from one game to the next.
# `Family.names_hold` must know of each one that changes what an action does.
WRAPPERS = {
    "gymnasium.wrappers": [
        "AddRenderObservation",
        "ClipReward",
        "DelayObservation",
        "DiscretizeAction",
        "DiscretizeObservation",
        "FilterObservation",
        "FlattenObservation",
        "FrameStackObservation",
        "GrayscaleObservation",
        "MaxAndSkipObservation",
        "RescaleObservation",
        "RepeatAction",
        "ReshapeObservation",
        "StickyAction",
        "TimeAwareObservation",
        "TimeLimit",
    ],
    "minigrid.wrappers": [
        "FlatObsWrapper",
        "FullyObsWrapper",
        "ImgObsWrapper",
        "NoDeath",
        "OneHotPartialObsWrapper",
        "RGBImgObsWrapper",
        "RGBImgPartialObsWrapper",
        "SymbolicObsWrapper",
        "ViewSizeWrapper",
    ],
    stacking.__name__: ["VecFrameStack"],
}


@cache
def registered(name: str) -> Declaration:
    """With the id as Gymnasium spells it."""
    declaration = declared(name)
    plugins.load()
    for family in REGISTERING:
        if re.match(family.ids, declaration.id, re.IGNORECASE) and declaration.id not in gymnasium.registry:
            _require(family, declaration.id)
            import_module(family.package)
    ids_known = {each.lower(): each for each in gymnasium.registry}
    if declaration.id.lower() not in ids_known:
        near = difflib.get_close_matches(declaration.id.lower(), ids_known, n=1)
        hint = "".join(f" Did you mean {ids_known[each]}?" for each in near)
        broken = "".join(f" Note that {problem}." for problem in plugins.problems())
        raise AgentError(
            f"{declaration.id!r} is no one-player Atari game, and Gymnasium has no such environment.{hint} "
            f"A package that registers its own must be loaded as a plugin ({plugins.VARIABLE}).{broken}"
        )
    return declaration.model_copy(update={"id": ids_known[declaration.id.lower()]})


def family_of(declaration: Declaration) -> Family:
    entry: Any = gymnasium.spec(declaration.id).entry_point
    module = entry if isinstance(entry, str) else getattr(entry, "__module__", "")
    return next(each for each in FAMILIES if not each.package or re.match(rf"{each.package}\b", module))


def make(declaration: Declaration, *, drawn: bool) -> gymnasium.Env:
    family = family_of(declaration)
    _require(family, declaration.id)
    family.check(declaration.kwargs)
    if "render_mode" in declaration.kwargs:
        raise AgentError("leave `render_mode` out of the environment's `kwargs`: it is always rgb_array.")
    wrappers = [pair for each in declaration.wrappers for pair in each.items()]
    classes = [(_wrapper(name, family), keys) for name, keys in wrappers or [(name, {}) for name in family.wrappers]]
    mode = "rgb_array" if drawn or wrappers or not family.plays_unseen else None
    kwargs: dict[str, Any] = declaration.model_copy(deep=True).kwargs  # an environment may change what it is given
    try:
        with warnings.catch_warnings(action="ignore"):  # such as that a later version exists
            env = gymnasium.make(declaration.id, render_mode=mode, disable_env_checker=True, **kwargs)
        for wrapper, keys in classes:
            env = wrapper(env, **_with_tuples(keys))
    except Exception as error:  # an environment's code may raise anything
        cause = str(error).partition(" was raised from the environment creator")[0][:300].rstrip(".")
        raise AgentError(f"{declaration.id} cannot be made: {type(error).__name__}: {cause}.") from error
    if "rgb_array" not in env.metadata.get("render_modes", ()):
        raise AgentError(f"{declaration.id} draws no frames: rgb_array is not among its render modes.")
    check_actions(env.action_space, declaration.id)
    return env


def with_wrapper(name: str, wrapper: str, keys: Keywords) -> str:
    """The name of that environment with one more wrapper around it."""
    declaration = registered(name)
    usual: tuple[dict[str, Keywords], ...] = tuple({each: {}} for each in family_of(declaration).wrappers)
    return declaration.model_copy(update={"wrappers": (*(declaration.wrappers or usual), {wrapper: keys})}).name


def _require(family: Family, name: str) -> None:
    if family.needs and not find_spec(family.needs):
        raise AgentError(
            f"{name} needs {family.needs}, which is not installed. Install it with: "
            f"pip install 'secondguess[{family.extra}]'"
        )


def _wrapper(name: str, family: Family) -> Any:
    modules = ("gymnasium.wrappers", family.wrapper_module, stacking.__name__)
    allowed = {each: module for module in modules for each in WRAPPERS[module]}
    if (short := name.rpartition(".")[2]) not in allowed or name not in (short, f"{allowed[short]}.{short}"):
        raise AgentError(
            f"the wrapper {name[:80]!r} cannot be declared, only {', '.join(allowed)}. "
            "For any other, let a plugin register the wrapped environment under an id of its own."
        )
    return getattr(import_module(allowed[short]), short)


def _with_tuples(keys: Keywords) -> dict[str, Any]:
    """Wrappers insist on them, and YAML has none."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in keys.items()}
