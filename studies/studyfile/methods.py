"""The methods that a study's levels name: their own keys, shams that are `like` a level, and plugins."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agents import plugins
from saliency import stored
from saliency.displays.kinds import FEATURE_BARS
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.registry import table
from saliency.registry.record import Method
from studies.errors import StudyError, unknown
from studies.kinds.keys import Problem
from studies.studyfile.conditions import KEYS, Cell, Level, asks_why_not
from studies.studyfile.study import StudyFile
from studies.texts.tables import read_text

# Among a protocol's texts: the plugins' methods as they were, with their legends, versions and hashes of their source.
FROZEN = "plugin-methods.json"
MAX_BYTES = 1_000_000
_methods = TypeAdapter(dict[str, Method])
PublishedMethods = Callable[[], Mapping[str, Method]]  # those of the protocol that the study would amend


def frozen_methods(texts: Mapping[str, str]) -> dict[str, Method]:
    return _methods.validate_json(texts[FROZEN]) if FROZEN in texts else {}


def explanation_keys(study: StudyFile, cell: Cell, frozen: Mapping[str, Method]) -> dict[str, Any]:
    """A sham takes the keys of the level that it is like, and names that level's method."""
    keys = study.changes(cell)
    if (like := keys.get("like")) in study.factor_of:
        real = study.changes((like,))
        keys = real | keys | {"like": real.get("explain")}
    # Until people ask why not, they see the plain clip.
    apart = ("agent", "select", *["explain"] * asks_why_not(keys))
    keys = {key: value for key, value in keys.items() if key not in apart}
    if "explain" not in keys:  # Another factor may vary a parameter. A plain clip's job holds only the stored ones.
        kept = {*Explanation.model_fields, *stored.EXPLANATION} - {"like"}
        return {key: value for key, value in keys.items() if key in kept}
    described = frozen.get(keys.get("like") or "") or frozen.get(keys["explain"])
    return keys | ({"described": described} if described else {})


def freeze_methods(
    study: StudyFile, folder: Path, texts: dict[str, str], as_frozen: bool, published: PublishedMethods
) -> Iterator[Problem]:
    """Adds the plugins' methods to `texts`, and checks the levels' keys. The folder of a study that came from a pack
    describes its methods, which serves where the plugin is missing, and in any case `as_frozen`."""
    levels = {
        ("conditions", place, "levels", name): level
        for place, factor in enumerate(study.conditions)
        for name, level in factor.levels.items()
    }
    try:
        kept = _kept(folder)
        names = sorted({level.explain for level in levels.values() if level.explain})
        found = {name: _method(name, kept, as_frozen) for name in names}
    except (StudyError, SaliencyError) as error:
        yield ("conditions",), str(error)
        return
    methods = {name: _as_published(method, published) for name, method in found.items() if method}
    if described := {
        name: each.model_dump(mode="json", exclude_defaults=True) for name, each in methods.items() if each.origin
    }:
        texts[FROZEN] = json.dumps(described, indent=2, ensure_ascii=False) + "\n"
    for path, level in levels.items():
        if level.explain and level.explain not in methods:
            message = unknown("method", level.explain, table.known())
            plain = "Did you mean" in message and not plugins.problems()
            yield (*path, "explain"), message if plain else f"{message} {table.about_plugins()}."
        elif len(methods) == len(names):
            yield from (((*path, key), problem) for key, problem in _key_problems(study, level, methods))


def _method(name: str, kept: Mapping[str, Method], as_frozen: bool) -> Method | None:
    described = None if table.is_ours(name) else kept.get(name)
    return described if described and as_frozen else table.lookup(name) or described


def _as_published(method: Method, published: PublishedMethods) -> Method:
    """A published record that names FeatureBars only as bars stays, so that an unchanged study keeps its hash."""
    vague = method.model_copy(update={"displays": tuple(kind for kind in method.displays if kind != FEATURE_BARS)})
    return vague if method.origin and vague != method and published().get(method.name) == vague else method


def _kept(folder: Path) -> dict[str, Method]:
    if not (folder / FROZEN).is_file():
        return {}
    try:
        methods = _methods.validate_json(read_text(folder / FROZEN, MAX_BYTES))
    except ValidationError:
        raise StudyError(f"{FROZEN} is damaged. Delete it, and install the plugins that the study uses") from None
    return {name: each for name, each in methods.items() if each.origin and each.name == name}


def _key_problems(study: StudyFile, level: Level, methods: Mapping[str, Method]) -> Iterator[tuple[str, str]]:
    name = level.explain
    if level.like is not None:
        if level.like not in study.factor_of:
            yield "like", unknown("level", level.like, study.factor_of)
            return
        if (name := study.changes((level.like,)).get("explain")) is None:
            yield "like", f"a sham imitates a heat map, and the level {level.like!r} has no `explain`"
            return
    # A level with no method of its own may be crossed with any.
    named = [methods[each] for each in dict.fromkeys([name, level.explain]) if each]
    own = [each for method in named or methods.values() for each in method.parameters]
    for key, value in level.parameters.items():
        parameters = [each for each in own if each.name == key]
        if not parameters and key not in KEYS:
            yield key, unknown("key", key, [*(each.name for each in own), *KEYS])
        elif len(parameters) == 1 and value is not None:
            try:
                parameters[0].read(value)
            except SaliencyError as error:
                yield key, str(error)
