"""The one table of methods, for clips and for chess, ours and those of plugins."""

import difflib

from agents import plugins
from agents.registry import Registry
from saliency import stored
from saliency.errors import SaliencyError
from saliency.registry.parameters import Parameter
from saliency.registry.record import Method, Origin

# The keys that mean the same in every level, and the word for a plain clip on the command line.
RESERVED = {
    *("explain", "like", "sham", "match_brightness", "layout", "still_gap", "colour", "second_colour"),
    *("hide_score", "mark_player", "at_decision", "show_words"),
    *("agent", "select", "advice", "on_request", "parameters", "idle_parameters", "described"),
}
PLAIN = "none"

REGISTRY: Registry[Method] = Registry("method", SaliencyError)
METHODS = REGISTRY.known  # those whose code this process has
OUR_PARAMETERS: dict[str, Parameter] = {}  # A name means the same in all our methods.


def register(method: Method, module: str = __name__) -> Method:
    if method.name in (PLAIN, "motion-sham", *stored.RENAMED.values()):
        raise REGISTRY.taken(method.name)
    ours, names = module.startswith("saliency."), [each.name for each in method.parameters]
    if clash := [name for name in names if (name in RESERVED and not ours) or names.count(name) > 1]:
        raise SaliencyError(
            f"the method {method.name!r} cannot have a parameter {min(clash)!r}: its levels already have that key."
        )
    REGISTRY.add(method.name, method, module, method.model_dump(mode="json"))
    OUR_PARAMETERS.update({each.name: each for each in method.parameters if ours})
    return method


def known() -> dict[str, Method]:
    """Every method. A plugin's is its description, as its source now stands, and has no code."""
    described: dict[str, Method] = {}
    for plugin, name, fields in REGISTRY.announced():
        origin = Origin(module=plugin.module, version=plugin.version, source=plugin.source)
        method = Method.model_validate(fields | {"origin": origin})
        # One plugin may import another, and so announce the same method.
        if described.setdefault(name, method).model_copy(update={"origin": origin}) != method:
            raise SaliencyError(f"two plugins have a method {name!r}, and one is {plugin.module}. Rename one.")
    return METHODS | described


def keys_of(name: str, like: str | None = None) -> set[str]:
    """The keys of a level that belong to a method, and to the one that it wraps."""
    if (method := lookup(name)) is None:
        return set()
    return {*method.keys, "like", *keys_of(like or method.wraps)} if method.wraps else set(method.keys)


def owners(key: str) -> list[str]:
    """Those of our methods that have a use for the key."""
    return [name for name in METHODS if is_ours(name) and key in keys_of(name)]


def clip_methods() -> dict[str, Method]:
    return {name: method for name, method in known().items() if method.for_clips}


def chess_methods() -> dict[str, Method]:
    return {name: method for name, method in METHODS.items() if method.chess}


def is_ours(name: str) -> bool:
    return REGISTRY.owners.get(name, "").startswith("saliency.")


def lookup(name: str) -> Method | None:
    """A study with none but our methods never waits for a plugin."""
    return METHODS[name] if is_ours(name) else known().get(name)


def find(name: str) -> Method:
    """A method for clips."""
    if (found := lookup(name)) and found.for_clips:
        return found
    names = list(clip_methods())
    hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name.lower(), names, n=1))
    raise SaliencyError(f"there is no method {name!r}.{hint} The methods are {', '.join(names)}. {about_plugins()}")


def about_plugins() -> str:
    """Why a plugin's method may be missing."""
    found = (
        "; ".join(plugins.problems()) or f"a plugin's method needs its plugin installed, or named in {plugins.VARIABLE}"
    )
    return found[0].upper() + found[1:]
