"""What may stand where in a study file: the shapes of values, and the keys of each group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from saliency.errors import SaliencyError
from saliency.registry import table
from saliency.registry.parameters import Parameter
from saliency.registry.record import Method
from studies.clip_sets import Source, source_of
from studies.kinds.keys import Part, labelled
from studies.questions import QUESTION_TYPES, Question
from studies.studyfile.conditions import Level
from studies.studyfile.flow import KINDS, FlowStep, Trials
from studies.studyfile.question_types import type_of
from studies.tasks import TASKS

SINGLE = ("text", "number", "switch")
GATHERED = "parameters"  # a field that holds a plugin's keys, and is no key itself
SWITCHED = dict.fromkeys(("true", "yes", "on", "y", "t", "1"), "true") | dict.fromkeys(
    ("false", "no", "off", "n", "f", "0"), "false"
)


@dataclass(frozen=True)
class Shape:
    kind: Literal["text", "number", "switch", "group", "list", "mapping"]
    choices: tuple[str, ...] = ()  # of a text, or of a mapping's names
    model: type[BaseModel] | None = None  # of a group
    entries: tuple["Shape", ...] = ()  # what an entry of a list or a mapping may be
    length: int = 0  # of a list, if it is fixed

    def fits(self, value: Any) -> bool:
        if self.kind in SINGLE:
            return isinstance(value, str)
        if not isinstance(value, list if self.kind == "list" else dict):
            return False
        parts = () if self.kind == "group" else value if isinstance(value, list) else value.values()
        return all(part is None or any(entry.fits(part) for entry in self.entries) for part in parts)


TEXT = Shape("text")


@dataclass(frozen=True)
class Key:
    owner: str  # the name of its model, or of its method
    name: str
    shapes: tuple[Shape, ...] = (TEXT,)
    about: str = ""
    default: str = ""
    required: bool = False
    applies: bool = True  # given the other keys of its group
    brought: bool = False  # by the task, method or plugin's source that its group names


def shapes_of(annotation: Any) -> tuple[Shape, ...]:
    """The ways in which such a value may be written."""
    found = list(_shapes(annotation))
    singles = [shape for shape in found if shape.kind in SINGLE]
    if len(singles) > 1:
        words = [shape.choices or ("true", "false") * (shape.kind == "switch") for shape in singles]
        singles = [Shape("text", sum(words, ()) if all(words) else ())]
    return (*singles, *(shape for shape in found if shape.kind not in SINGLE))


def _shapes(annotation: Any) -> Iterator[Shape]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        if any(getattr(note, "func", None) is labelled for note in arguments[1:]):
            yield Shape("list", entries=(TEXT,))
        yield from _shapes(arguments[0])
    elif origin in (Union, UnionType):
        yield from (shape for argument in arguments if argument is not NoneType for shape in _shapes(argument))
    elif origin is Literal:
        yield Shape("text", tuple(map(as_written, arguments)))
    elif origin in (tuple, list, set, frozenset):
        fixed = origin is tuple and arguments[-1] is not Ellipsis
        yield Shape("list", entries=shapes_of(arguments[0]), length=len(arguments) * fixed)
    elif origin is dict:
        yield Shape("mapping", shapes_of(arguments[0])[0].choices, entries=shapes_of(arguments[1]))
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield Shape("group", model=annotation)
    else:
        yield Shape("switch" if annotation is bool else "number" if annotation in (int, float) else "text")


def as_written(value: Any) -> Any:
    """As the study file's reader gives it, where every single value is text."""
    if isinstance(value, dict):
        return {key: as_written(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(as_written, value)]
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def spelt_out(model: type[BaseModel], written: Any) -> dict[str, Any] | None:
    """A group's keys, also where it is written short, such as `participants: 120`. None if it is no such group."""
    if written is None or isinstance(written, dict):
        return {} if written is None else written
    if not issubclass(model, Part):  # the plan's short forms give the one key that is needed
        return next(({key.name: written} for key in own_keys(model) if key.required), None)
    try:
        long = model.from_shorthand(written)
    except ValueError:
        return None
    return dict(as_written(long)) if isinstance(long, dict) else None


@cache
def own_keys(model: type[BaseModel]) -> tuple[Key, ...]:
    def default(value: Any) -> str:
        return str(as_written(value)) if isinstance(value, str | int | float) else ""

    return tuple(
        Key(
            model.__name__,
            field.alias or name,
            shapes_of(field.rebuild_annotation()),
            field.description or "",
            default(field.default),
            field.is_required(),
        )
        for name, field in model.model_fields.items()
        if name != GATHERED and not field.exclude
    )


def keys_of(model: type[BaseModel], values: dict[str, Any]) -> list[Key]:
    """All that a group may have. Which of them apply can depend on one of its values."""
    return list(DEPENDENT[model](values) if model in DEPENDENT else own_keys(model))


def methods() -> dict[str, Method]:
    try:
        return table.known()
    except SaliencyError:  # which the check of the study reports
        return table.METHODS


def parameter_key(method: Method, parameter: Parameter) -> Key:
    single = Shape("switch" if parameter.kind == "boolean" else "text" if parameter.kind == "string" else "number")
    single = Shape("text", tuple(map(as_written, parameter.choices))) if parameter.choices else single
    shape = Shape("list", entries=(single,)) if parameter.many else single
    default = "" if parameter.many else as_written(parameter.default) or ""
    return Key(method.name, parameter.name, (shape,), parameter.description, default, parameter.required, brought=True)


def _of_step(values: dict[str, Any]) -> Iterator[Key]:
    kind = next((name for name in KINDS if name in values), None)
    for key in own_keys(FlowStep):
        yield replace(key, required=key.name == kind, applies=key.name == kind or key.name not in KINDS)


def _of_trials(values: dict[str, Any]) -> Iterator[Key]:
    yield from own_keys(Trials)
    if (task := str(values.get("task"))) in TASKS:
        yield from (replace(key, brought=True) for key in own_keys(TASKS[task]))


def _of_question(values: dict[str, Any]) -> Iterator[Key]:
    """Every type's keys, so that those of another type are dropped when the type changes."""
    kind, kinds = type_of(values) or Question, Shape("text", tuple(QUESTION_TYPES))
    keys = {key.name: key for each in (Question, *QUESTION_TYPES.values(), kind) for key in own_keys(each)}
    keys["type"] = replace(keys["type"], shapes=(kinds,))
    foreign = not kind.__module__.startswith("studies.")
    for name, key in keys.items():
        own = name in kind.key_names()
        yield replace(
            key, owner=Question.__name__, applies=own, brought=foreign and name not in Question.key_names() and own
        )


def _of_level(values: dict[str, Any]) -> Iterator[Key]:
    known = methods()
    method = known.get(str(values.get("explain")))
    # A level without a method may be crossed with any, and a sham is drawn as the map that it is like.
    owned = {"like", *table.OUR_PARAMETERS} if method else set()
    idle = owned - (table.keys_of(method.name) if method else set())
    parameters = {parameter.name: parameter_key(method, parameter) for parameter in method.parameters} if method else {}
    for key in own_keys(Level):
        yield parameters.pop(key.name, replace(key, applies=key.name not in idle))
    yield from parameters.values()
    if method is None or "like" in values:  # parameters of another level's method, or of a plugin that is not here
        others = (name for name in values if name not in Level.model_fields and name not in parameters)
        yield from (Key(Level.__name__, name, about="A parameter of a method.", brought=True) for name in others)


def _of_clips(values: dict[str, Any]) -> Iterator[Key]:
    source = source_of(values)
    foreign = not source.__module__.startswith("studies.")
    return (replace(key, brought=foreign) for key in own_keys(source))


DEPENDENT: dict[type[BaseModel], Any] = {
    FlowStep: _of_step,
    Trials: _of_trials,
    Question: _of_question,
    Level: _of_level,
    Source: _of_clips,
}
