"""What the parts of the study file share, with the records that bring keys of their own."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core.core_schema import union_schema

from studies.errors import MissingPlugin

Path = tuple[str | int, ...]  # where something stands in the file, such as ("flow", 2, "trials", "clips")
Problem = tuple[Path, str]  # a short way to write Mistake(text, path=path)

STORED = {"stored": True}  # the context in which a published study is read: it opens though a plugin is gone
NAME_PATTERN = r"^[^\W_][\w .-]{0,49}$"
# Names go into exported cells and column headings, so none may start a spreadsheet formula or hold a "+".
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
CODE_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"  # of a completion code
Line = Annotated[str, StringConstraints(min_length=1, max_length=1000, strip_whitespace=True)]
FileName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Only = Annotated[
    tuple[str, ...], Field(max_length=50, description="Shown only under these levels. Default: to everyone.")
]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {} if value is None else cls.from_shorthand(value)

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """Turns a short spelling, such as `participants: 120`, into the mapping that it stands for."""
        return value

    @classmethod
    def kinds(cls) -> Sequence[type["Part"]]:
        """The models that can stand where this one is named."""
        return [cls]

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or key for key, field in cls.model_fields.items() if not field.exclude]


def schema_of_kinds(base: type[Part]) -> GetPydanticSchema:
    """For a key that takes any of `base.kinds()`. Plugins add to those, so they are looked up when the schema is."""
    return GetPydanticSchema(
        get_pydantic_json_schema=lambda _, handler: handler(
            union_schema([kind.__pydantic_core_schema__ for kind in base.kinds()])
        )
    )


def is_stored(info: ValidationInfo) -> bool:
    return info.context == STORED


def changed_since(what: str, error: ValidationError) -> MissingPlugin:
    detail = error.errors()[0]
    return MissingPlugin(
        f"the {what} no longer takes this study's keys ({'.'.join(map(str, detail['loc']))}: {detail['msg']}). "
        "Install the version of its plugin that the study was published with. The study and its answers are safe"
    )


def labelled(options: Any) -> Any:
    """Options are a mapping from stored value to label. A list stands for options that are their own labels."""
    if not isinstance(options, list) or not all(isinstance(option, str) for option in options):
        return options
    if len(set(options)) < len(options):
        raise ValueError("an option is listed twice")
    return {option: option for option in options}
