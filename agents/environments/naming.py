"""Whether people can rely on the names of an agent's features and actions. Readable without torch or an emulator.

The names in an agent's file are part of its fingerprint, so they stay as they were written, right or wrong."""

from collections.abc import Sequence

from agents.environments.gymnasium import declaration
from agents.environments.gymnasium.families import FAMILIES
from agents.environments.registry import environment
from agents.environments.running import feature_names
from agents.spec import MOST_FEATURES, AgentSpec, Named, neutral_names


def features_of(spec: AgentSpec) -> tuple[str, ...]:
    """The names to show. They are the environment's present ones, so this starts it."""
    return feature_names(spec.game) if spec.features and _is_gymnasium(spec) else spec.features


def is_unnamed(spec: AgentSpec, kind: Named) -> bool:
    """Whether the agent has features or actions whose names say nothing, or may be false."""
    if not (names := spec.features if kind == "feature" else spec.emulator.actions):
        return False
    if not _is_gymnasium(spec):
        return kind == "feature" and _are_neutral(names, kind)
    declared = declaration.declared(spec.game)
    known = any(family.names_hold(declared, kind) for family in FAMILIES) and not _are_neutral(names, kind)
    return not (known or declared.names(kind))


def how_to_name(spec: AgentSpec, kind: Named, file: str) -> str:
    """Advice for the owner of the agent in that file."""
    again = f"secondguess agent add NEW-NAME {file}"
    if not _is_gymnasium(spec):
        return f"Give the environment's simulator `{kind}_names`, and add the agent again: {again}"
    keys = declaration.declared(spec.game).model_dump_json(exclude_defaults=True)
    return (
        f'Save {keys[:-1]}, "{kind}_names": [...]}} as env.yaml, with a name for each {kind} in the environment\'s '
        f"order, and add the agent again: {again} --env env.yaml"
    )


def _is_gymnasium(spec: AgentSpec) -> bool:
    # The form of the name comes first, since a card can be read where its game's plugin is missing.
    return declaration.is_declared(spec.game) and environment(spec.game).simulator == declaration.SIMULATOR


def _are_neutral(names: Sequence[str], kind: Named) -> bool:
    # An agent may have only some of the game's actions, so the numbers need not start at 0.
    return set(names) <= set(neutral_names(kind, MOST_FEATURES))
