"""Mistakes in a study file, in words for the person who wrote it."""

import functools
import json
import operator
import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from studies.errors import MOST_SHOWN, Mistake, nearest, unknown
from studies.kinds.keys import CODE_PATTERN, NAME_PATTERN, Part, Path

Model = TypeVar("Model", bound=BaseModel)
PLAIN_WORDS = {
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number, with a point for decimals",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "text",
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "a set of `key: value` lines",
    "model_type": "a set of `key: value` lines",
}


def validate(model: type[Model], data: Any) -> tuple[Model | None, list[Mistake]]:
    """A misspelt key is reported and then read as the nearest right one, so that it hides no other mistake."""
    data = json.loads(json.dumps(data))  # a copy in which aliases share nothing
    mistakes: list[Mistake] = []
    while True:
        try:
            return model.model_validate(data), mistakes
        except ValidationError as error:
            extra = [detail["loc"] for detail in error.errors() if detail["type"] == "extra_forbidden"]
            if not extra or len(mistakes) > MOST_SHOWN:
                return None, mistakes + list(_schema_mistakes(error, data))
        for where in extra[: MOST_SHOWN + 1]:
            path, keys = _in_file(where, data), _keys_at(model, where[:-1])
            mapping = functools.reduce(operator.getitem, path[:-1], data)
            mistakes.append(Mistake(_misplaced(model, where, mapping) or unknown("key", where[-1], keys), path=path))
            value = mapping.pop(path[-1])
            if (near := nearest(where[-1], keys)) and near != where[-1]:
                mapping.setdefault(near, value)


def _schema_mistakes(error: ValidationError, data: Any) -> Iterator[Mistake]:
    details = [detail for detail in error.errors() if detail["type"] != "extra_forbidden"]
    around = {detail["loc"][:depth] for detail in error.errors() for depth in range(len(detail["loc"]))}
    for detail in details:
        where = detail["loc"]
        # A list whose only entry is wrong would be called too short as well.
        if detail["type"] == "too_short" and where in around:
            continue
        path = _in_file(where, data)
        key = next((key for key in reversed(path) if isinstance(key, str)), "the file")
        if detail["type"] == "missing" and isinstance(where[-1], str):
            yield Mistake(f"the key {where[-1]!r} is missing", path=(*path, where[-1]), key=key)
        else:
            yield Mistake(_text(detail), path=path, key=key)


def _in_file(where: Path, data: Any) -> Path:
    """Drops the steps of pydantic's path that shorthands and unions added."""
    path: list[str | int] = []
    for step in where:
        if step in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            data = data[step]
            path.append(step)
    return tuple(path)


def _text(detail: Any) -> str:
    kind, value = detail["type"], detail["input"]
    if kind == "missing":
        return "an entry is missing"
    if kind == "literal_error":
        return unknown("choice", value, re.findall("'([^']*)'", detail["ctx"]["expected"]))
    if kind == "string_pattern_mismatch" and detail["ctx"]["pattern"] == NAME_PATTERN:
        return (
            f"{value[:60]!r} cannot be a name: use up to 50 letters, digits, spaces and - _ . after a letter or digit"
        )
    if kind == "string_pattern_mismatch" and detail["ctx"]["pattern"] == CODE_PATTERN:
        return f"{value[:70]!r} cannot be a code: use up to 64 of the letters A to Z, digits, - and _"
    if kind == "string_pattern_mismatch" and re.search(r"[\x00-\x1f]", value):
        return f"{value[:60]!r} holds a line break, a tab or the like. Write it on one line"
    if kind in PLAIN_WORDS:
        found = "it is empty" if value is None else f"not {value[:60]!r}" if isinstance(value, str) else "not this"
        return f"must be {PLAIN_WORDS[kind]}, {found}"
    words = detail["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return re.sub("^(Input|String|Tuple|Dictionary) should", "must", words)


def _misplaced(model: type[BaseModel], where: Path, mapping: dict[str, Any]) -> str:
    """Of a key that another kind of this part has, such as another kind of clip set."""
    key, kinds = where[-1], [one.model_fields for one in _models_at(model, where[:-1])]
    if not (own := next((keys for keys in kinds if key in keys), None)):
        return ""
    others = [other for other in mapping if other not in own and any(other in keys for keys in kinds)]
    return f"`{key}` does not go together with `{others[0]}`. Remove one of them" if others else ""


def _keys_at(model: type[BaseModel], where: Path) -> list[str]:
    models = _models_at(model, where)
    return [key for one in models for key in (one.key_names() if issubclass(one, Part) else one.model_fields)]


def _models_at(model: type[BaseModel], where: Path) -> list[type[BaseModel]]:
    models = [model]
    for step in where:
        fields = [
            field for owner in models for key, field in owner.model_fields.items() if step == (field.alias or key)
        ]
        models = [inner for each in fields for inner in models_in(each.annotation)] or models
    return models


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield from annotation.kinds() if issubclass(annotation, Part) else [annotation]
    for argument in get_args(annotation):
        yield from models_in(argument)
