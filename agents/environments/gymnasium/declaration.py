"""A Gymnasium environment with its keyword arguments and wrappers, as data.

The environment's name holds all of it, as in `FrozenLake-v1 {"kwargs": {"is_slippery": false}}`. So an agent's file
tells how to make its environment, and two agents play the same game exactly when they have the same `game`."""

import json
import math
import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue, ValidationError
from ruamel.yaml import YAML, YAMLError

from agents.environments.record import Environment
from agents.errors import AgentError, describe
from agents.spec import Frozen, Label, Named

SUITE = "Gymnasium (Towers et al., 2024)"
SIMULATOR = "agents.environments.gymnasium.simulator:GymnasiumSimulator"
LONGEST = 20_000  # characters of a declaration
SLOWEST = 0.2  # steps a second
REPEATING = {"RepeatAction": ("num_repeats", 1), "MaxAndSkipObservation": ("skip", 4)}  # the key, and its default
SUFFIXES = (".yaml", ".yml", ".json")

Keywords = dict[str, JsonValue]
Wrapper = Annotated[
    dict[str, Keywords],
    BeforeValidator(lambda given: {given: {}} if isinstance(given, str) else given),
    Field(min_length=1, max_length=1),
]


class Declaration(Frozen):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]{0,99}$")  # no colon: Gymnasium imports what precedes one
    kwargs: Keywords = {}
    wrappers: tuple[Wrapper, ...] = Field((), max_length=20)  # the innermost first
    steps_per_second: float | None = Field(None, ge=SLOWEST, le=60)
    action_names: tuple[Label, ...] = ()
    action_ends: tuple[tuple[Label, Label], ...] = ()  # what the two halves of each continuous dimension do
    feature_names: tuple[Label, ...] = ()

    @property
    def name(self) -> str:
        rest = self.model_dump(mode="json", exclude={"id"}, exclude_defaults=True)
        return f"{self.id} {json.dumps(rest, sort_keys=True)}" if rest or not is_declared(self.id) else self.id

    @property
    def wrapping(self) -> list[tuple[str, Keywords]]:
        """Each wrapper's name without its module, and its keys."""
        return [(name.rpartition(".")[2], keys) for each in self.wrappers for name, keys in each.items()]

    @property
    def repeats(self) -> int:
        """How many of the environment's own steps make one of the agent's."""
        return math.prod(int(str(keys.get(*REPEATING[name]))) for name, keys in self.wrapping if name in REPEATING)

    @property
    def most_steps(self) -> float:
        """Of the agent's, after which a game is sure to be cut off. Infinite if only a plugin could tell."""
        from gymnasium import registry

        usual = registry[self.id].max_episode_steps if self.id in registry else None
        own = int(str(self.kwargs.get("max_episode_steps") or usual or -1))
        most = own if own > 0 else math.inf
        for name, keys in self.wrapping:
            most /= int(str(keys.get(*REPEATING[name]))) if name in REPEATING else 1
            most = min(most, int(str(keys["max_episode_steps"]))) if name == "TimeLimit" else most
        return most

    def names(self, kind: Named) -> tuple[str, ...]:
        return self.feature_names if kind == "feature" else self.action_names

    @property
    def record(self) -> Environment:
        return Environment(name=self.name, title=self.id, suite=SUITE, simulator=SIMULATOR, steps_per_second=None)


def is_declared(name: str) -> bool:
    """Whether the name has the form of an id with its version, or has keys."""
    return bool(re.search(r"-v\d+\s*$|\{", name, re.IGNORECASE))


@lru_cache(maxsize=256)
def declared(name: str) -> Declaration:
    """An id, and after it any other keys in YAML's or JSON's braces."""
    head, brace, rest = name.partition("{")
    if ":" in head:
        raise AgentError(f"{head.strip()[:80]!r} names a module to import. Give the id alone, and load it as a plugin.")
    return _checked(_keys(brace + rest if brace else "{}", "the environment") | {"id": head.strip()}, "the environment")


def without_names(name: str) -> str:
    """Of any environment. Two that are alike in this play alike."""
    if not is_declared(name):
        return name
    return declared(name).model_copy(update={"action_names": (), "action_ends": (), "feature_names": ()}).name


def name_from(text: str) -> str:
    """For what is typed in a command, which may also be a file that holds the declaration."""
    if not text.lower().endswith(SUFFIXES):
        return text
    with Path(text).open(encoding="utf-8-sig", errors="replace") as file:
        return _checked(_keys(file.read(LONGEST + 1), text), text).name


def _keys(text: str, what: str) -> dict[str, Any]:
    if len(text) > LONGEST:
        raise AgentError(f"{what} is declared in more than {LONGEST:,} characters.")
    try:
        if any(type(token).__name__ == "AliasToken" for token in YAML(typ="safe", pure=True).scan(text)):
            raise AgentError(f"{what} uses an alias (*). Write the value out.")
        keys = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError) as error:
        raise AgentError(f"{what} is no valid YAML: {getattr(error, 'problem', 'it is nested too deeply')}.") from error
    if not isinstance(keys, dict):
        raise AgentError(f"{what} must hold keys, such as `id: CartPole-v1`.")
    return keys


def _checked(keys: dict[str, Any], what: str) -> Declaration:
    try:
        return Declaration.model_validate(keys)
    except ValidationError as error:
        known = ", ".join(Declaration.model_fields)
        raise AgentError(f"{what} cannot be used: {describe(error)} Its keys are {known}.") from error
