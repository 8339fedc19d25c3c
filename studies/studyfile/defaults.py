"""The value that each key left out of a study file had when it was frozen. A protocol is stored and read with them, so
a default that changes in a later version reaches only new protocols."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from saliency.registry.table import METHODS, is_ours
from saliency.stored import WORDS
from studies.studyfile.conditions import Level
from studies.studyfile.study import StudyFile

Defaults = dict[str, dict[str, Any]]  # by where in the file they belong, such as /flow/2/trials. A * stands for any
LEVEL = re.compile("(/conditions/[^/]+)/levels/[^/]+")


def defaults_of(study: StudyFile) -> Defaults:
    found = {}
    for path, part in _parts(study, ""):
        left_out = type(part).model_fields.keys() - part.model_fields_set - _implied(study, path)
        values = {key: getattr(part, key) for key in sorted(left_out)}
        found[path or "/"] = {key: to_jsonable_python(v) for key, v in values.items() if not isinstance(v, BaseModel)}
    return found


def inherited(study: StudyFile, written: StudyFile, published: StudyFile) -> Defaults:
    """The defaults of an amendment, so that it changes only what it says. A level that keeps its method keeps the
    values that it had, and so does a clip set that keeps its keys. `written` is `published` without its stored
    defaults."""
    found = defaults_of(study)

    def keep(path: str, as_written: BaseModel, as_published: BaseModel) -> None:
        left_out = found[path].keys() - as_written.model_fields_set
        found[path] |= {key: to_jsonable_python(getattr(as_published, key)) for key in left_out}

    for name, was in study.names_in(written).items():
        if written.clips[was].choice() == study.clips[name].choice():
            keep(f"/clips/{name}", written.clips[was], published.clips[was])
    for place, factor in enumerate(study.conditions):
        for name in factor.levels.keys() & written.factor_of.keys():
            if (old := written.factor_of[name].levels[name]).explain == factor.levels[name].explain:
                keep(f"/conditions/{place}/levels/{name}", old, published.factor_of[name].levels[name])
    return found


def with_defaults(study: StudyFile, defaults: Defaults) -> StudyFile:
    """Where a stored default is no longer the default, it counts as if the file had said it."""

    def restored(value: Any, path: str, pattern: str) -> Any:
        if isinstance(value, tuple):
            return tuple(restored(one, f"{path}/{place}", f"{pattern}/*") for place, one in enumerate(value))
        if isinstance(value, dict):
            return {name: restored(one, f"{path}/{name}", f"{pattern}/*") for name, one in value.items()}
        if not isinstance(value, BaseModel):
            return value
        pattern = pattern.removesuffix("/rounds/*")  # steps are alike inside rounds and outside
        stored, changes = defaults.get(pattern or "/", {}) | defaults.get(path or "/", {}), {}
        stored = _before_show_words(value) | stored if isinstance(value, Level) else stored
        for key, field in type(value).model_fields.items():
            now = getattr(value, key)
            if key in value.model_fields_set or key not in stored or key in _implied(study, path):
                changes[key] = restored(now, f"{path}/{key}", f"{pattern}/{key}")
            elif stored[key] != to_jsonable_python(now):
                changes[key] = TypeAdapter(field.rebuild_annotation()).validate_python(stored[key])
        return _changed(value, {key: new for key, new in changes.items() if new != getattr(value, key)})

    kept: StudyFile = restored(study, "", "")
    return kept


def _before_show_words(level: Level) -> dict[str, str]:
    """What a level showed in a protocol that has no default for this key. A sham follows the level that it is like."""
    name = level.explain
    worded = name and (not is_ours(name) or (METHODS[name].may_show_words and not METHODS[name].wraps))
    return {"show_words": WORDS} if worded else {}


def _changed(part: BaseModel, changes: dict[str, Any]) -> BaseModel:
    if not changes:
        return part
    copy = part.model_copy(update=changes)
    for cached in vars(part).keys() - type(part).model_fields.keys():  # worked out from the old values
        del vars(copy)[cached]
    return copy


def _implied(study: StudyFile, path: str) -> set[str]:
    """The keys here that, when left out, follow from the rest of the file and not from a default."""
    if re.fullmatch("/clips/[^/]+", path):
        return {"seed", "first_named"}  # from the set's name
    if not (level := LEVEL.fullmatch(path)):
        return set()
    others = [factor for place, factor in enumerate(study.conditions) if f"/conditions/{place}" != level[1]]
    set_by_others = {key for factor in others for its in factor.levels.values() for key in its.model_fields_set}
    return {"hide_score", *set_by_others}


def _parts(value: Any, path: str) -> Iterator[tuple[str, BaseModel]]:
    if isinstance(value, BaseModel):
        yield path, value
        value = {key: getattr(value, key) for key in type(value).model_fields}
    for key, inner in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, tuple) else ()
    ):
        yield from _parts(inner, f"{path}/{key}")
