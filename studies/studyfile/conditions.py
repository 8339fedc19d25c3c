"""The `conditions:` key: factors, their levels, and what each level changes."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from agents.selection import Selection
from saliency.explanation import FILLED_IN, Explanation
from saliency.registry import table
from studies.kinds.keys import Name, Part
from studies.studyfile.advice_keys import LevelAdvice

MAX_LEVELS = 12
ASKED = "asked"  # as the `action` of what-if, it lets people choose
Cell = tuple[str, ...]  # one level from each of several factors


def cell_name(cell: Cell) -> str:
    return "+".join(cell) or "all"


if TYPE_CHECKING:

    class Look(Part):
        explain: str | None = None
        like: str | None = None

else:
    # The keys of an explanation without its checks. Those apply to a whole cell, and depend on the kind of clip.
    _written = {key: (f.annotation, f) for key, f in Explanation.model_fields.items() if key not in FILLED_IN}
    # Our methods' parameters come from their signatures. As fields they reach the schema and a protocol's defaults.
    _written |= {name: parameter.as_field() for name, parameter in table.OUR_PARAMETERS.items()}
    Look = create_model("Look", __base__=Part, **_written)


class Level(Look):
    """A level with no keys shows the plain clip. The parameters of its method are further keys."""

    agent: str | None = Field(None, description="Under this level, this agent plays instead of the clip set's.")
    select: Selection.model_fields["select"].annotation | None = Field(  # type: ignore[valid-type]
        None, description="Under this level, moments are chosen in this way instead of the clip set's."
    )
    advice: LevelAdvice | None = Field(
        None, description="How this level changes a block's `advice`. With `none`, people get none."
    )
    on_request: bool = Field(False, description="Keeps the explanation covered until a person asks for it.")
    parameters: SkipJsonSchema[dict[str, Any]] = Field({}, exclude=True)  # as written, since the method checks them

    def changes(self) -> dict[str, Any]:
        """The keys that decide what is drawn."""
        own = {key: value for key, value in self.parameters.items() if value is not None}
        return own | self.model_dump(exclude_unset=True, exclude_none=True, exclude={"advice", "on_request"})

    def settings(self) -> dict[str, Any]:
        """With those that decide when people get it."""
        advice = self.advice.model_dump(exclude_none=True) if self.advice else {}
        return self.changes() | advice | ({"on_request": True} if self.on_request else {})


KEYS = [key for key in Level.model_fields if key not in FILLED_IN]


class Factor(Part):
    """One factor, or a list of named factors, whose levels are crossed."""

    name: Name = Field("condition", description="The factor's column in the export. Needed if there are several.")
    assign: Literal["between", "within"] = Field(
        "between", description="Each person gets one level (between), or all of them (within)."
    )
    order: Literal["counterbalanced", "fixed"] = Field(
        "counterbalanced",
        description="The order of a within factor's levels in `rounds`: a balanced Latin square, or as written.",
    )
    levels: dict[Name, Level] = Field(min_length=1, max_length=MAX_LEVELS, description="The levels, by name.")


def asks_why_not(changes: dict[str, Any]) -> bool:
    return changes.get("explain") == "what-if" and str(changes.get("action")).casefold() == ASKED


def as_factors(written: Any) -> Any:
    """One factor stands for a list of one. Where a method is a plugin's, a level's keys that could be its parameters
    are set aside. That needs no plugin, so a frozen study is read without it."""
    factors = [written] if isinstance(written, dict) else written or ()
    if not isinstance(factors, list) or not all(
        isinstance(each, dict) and isinstance(each.get("levels"), dict) for each in factors
    ):
        return factors
    levels = [level for factor in factors for level in factor["levels"].values() if isinstance(level, dict)]
    if not any(_is_plugin(level.get("explain")) for level in levels):
        return factors
    return [
        factor | {"levels": {name: _parted(level) for name, level in factor["levels"].items()}} for factor in factors
    ]


def _is_plugin(name: Any) -> bool:
    return isinstance(name, str) and not table.is_ours(name)


def _parted(level: Any) -> Any:
    if not isinstance(level, dict) or not ("like" in level or "explain" not in level or _is_plugin(level["explain"])):
        return level
    shared = table.RESERVED - {*FILLED_IN}
    own = {key: value for key, value in level.items() if key not in shared}
    return {key: value for key, value in level.items() if key in shared} | {"parameters": own}
