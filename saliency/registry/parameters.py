"""A method's own keys, as plain data, so that a process that cannot import the method can check a study file."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from operator import not_
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import Field, PydanticUserError, TypeAdapter, ValidationError

from agents.spec import Frozen
from saliency.errors import SaliencyError

Single = bool | int | float | str
Value = Single | tuple[Single, ...] | None
Values = tuple[tuple[str, Value], ...]  # pairs, so that they can be hashed
KINDS: dict[str, tuple[type, str]] = {
    "boolean": (bool, "true or false"),
    "integer": (int, "a whole number"),
    "number": (float, "a number"),
    "string": (str, "text"),
}
LIMITS = {"minimum": "ge", "exclusiveMinimum": "gt", "maximum": "le", "exclusiveMaximum": "lt"}
LIMIT_WORDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
TARGET = "What the map explains: the choice of action (actor), the expected reward (critic), or both, in two colours."
STYLE = "How objects are drawn: colours on the game, or one shade of grey per object."
SHAPES = (
    "How the grey style draws objects: in their own shapes, with the player marked (sprites), or as boxes on grey "
    "(boxes)."
)


class Parameter(Frozen):
    name: str
    kind: Literal["boolean", "integer", "number", "string"]
    required: bool = False
    default: Value = None
    optional: bool = False  # whether it may be None
    many: bool = False  # whether it is a list
    choices: tuple[Single, ...] = ()
    limits: tuple[tuple[Literal["ge", "gt", "le", "lt"], int | float], ...] = ()
    description: str = ""
    drawn: bool = Field(False, exclude_if=not_)  # whether it changes only what is drawn of the scores
    only_if: tuple[str, Single] | None = Field(None, exclude_if=not_)  # a key, and the value that makes this one count

    def applies(self, arguments: Mapping[str, Any]) -> bool:
        return not self.only_if or arguments.get(self.only_if[0], self.only_if[1]) == self.only_if[1]

    def as_field(self) -> tuple[Any, Any]:
        """The annotation and the field of a pydantic model."""
        kind: Any = Literal[self.choices] if self.choices else KINDS[self.kind][0]
        kind = Annotated[kind, Field(**dict[str, Any](self.limits))]
        kind = tuple[kind, ...] if self.many else kind
        return kind | None if self.default is None else kind, Field(self.default, description=self.description)

    def read(self, value: Any) -> Value:
        """From Python, or from the text of a study file or a flag. In text, commas part a list."""
        if value is None and self.optional:
            return None
        if not self.many:
            return self._single(value)
        parts = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
        return tuple(map(self._single, parts if isinstance(parts, list | tuple) else [parts]))

    def _single(self, value: Any) -> Single:
        kind, wanted = KINDS[self.kind]
        limits: dict[str, Any] = dict(self.limits) | ({"allow_inf_nan": False} if kind is float else {})
        try:
            limited: Any = Annotated[kind, Field(**limits)]
            found: Single = TypeAdapter(limited).validate_python(value)
            if found in (self.choices or [found]) and (kind is bool or not isinstance(value, bool)):
                return found
        except ValidationError:
            pass
        wanted = ", ".join([wanted, *(f"{LIMIT_WORDS[limit]} {edge}" for limit, edge in self.limits)])
        wanted = "one of " + ", ".join(map(str, self.choices)) if self.choices else wanted
        raise SaliencyError(f"{self.name} must be {wanted}, not {value!r:.60}")


def only_if(**condition: Single) -> Any:
    """Annotates a parameter that counts only where one other has that value, or with `sees="pixels"` on a screen."""
    [pair] = condition.items()
    return Field(json_schema_extra={"only_if": list(pair)})


def drawing_parameters(targets: Sequence[str], displays: Sequence[str]) -> list[Parameter]:
    """The keys that a method gets through its targets and its displays."""

    def choice(name: str, choices: Sequence[str], words: str, **more: Any) -> Parameter:
        keys = {"choices": choices, "default": choices[0], "description": words, **more}
        return Parameter(name=name, kind="string", drawn=True, **keys)

    found = [choice("target", [*targets, "both"] if len(targets) == 2 else targets, TARGET)] if targets[1:] else []
    if "boxes" in displays:
        found.append(choice("style", ["colour", "grey"], STYLE))
        found.append(choice("shapes", ["sprites", "boxes"], SHAPES, only_if=("style", "grey")))
    return found


def parameters_of(code: Callable[..., Any], first: str) -> tuple[Parameter, ...]:
    """The annotated arguments after the `first`, such as "agent, step". A class's are those of its __init__."""
    given = len(first.split())
    function = code.__init__ if isinstance(code, type) else code  # type: ignore[misc]
    signature = inspect.signature(code)
    try:
        signature.bind_partial(*[None] * given)
    except TypeError:
        raise SaliencyError(f"it must take ({first}) first") from None
    found = []
    for each in list(signature.parameters.values())[given:]:
        if each.annotation is not each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            found.append(_parameter(each, _resolved(each.annotation, function)))
        elif each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            raise SaliencyError(f"its argument {each.name} needs an annotation, such as `{each.name}: float`")
    return tuple(found)


def differing(parameters: Sequence[Parameter], given: Mapping[str, Any]) -> Values:
    """The checked values that are not defaults. Only those go into a job's key, so a new parameter changes none."""
    if missing := [each.name for each in parameters if each.required and given.get(each.name) is None]:
        raise SaliencyError(f"the key {missing[0]!r} is missing")
    read = ((each, each.read(given[each.name])) for each in parameters if each.name in given)
    return tuple(sorted((each.name, value) for each, value in read if each.required or value != each.default))


def _resolved(annotation: Any, function: Callable[..., Any]) -> Any:
    """One at a time: the annotations of `agent` and `step` may name what is imported only for a type checker."""
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    return get_type_hints(holder, inspect.unwrap(function).__globals__, include_extras=True)["it"]


def _parameter(argument: inspect.Parameter, annotation: Any) -> Parameter:
    try:
        schema = TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        schema = {}
    options = schema.get("anyOf", [schema])
    real = [option for option in options if option.get("type") != "null"]
    single = schema | real[0]
    if many := single.get("type") == "array":
        single = single.get("items", {})
    if len(real) > 1 or single.get("type") not in KINDS:
        raise SaliencyError(
            f"its argument {argument.name} must be a bool, int, float, str or Literal, or a list of one"
        )
    found = Parameter(
        name=argument.name,
        kind=single["type"],
        required=argument.default is argument.empty,
        optional=len(real) < len(options) or argument.default is None,
        many=many,
        choices=single.get("enum", [single["const"]] if "const" in single else ()),
        limits=[(ours, single[theirs]) for theirs, ours in LIMITS.items() if theirs in single],
        description=schema.get("description", ""),
        only_if=schema.get("only_if"),
    )
    return found if found.required else found.model_copy(update={"default": found.read(argument.default)})
