"""The `if:` key of a question or a step: what earlier answers must be for a person to get it."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from analysis.phrases import listed
from studies.kinds.keys import Line, Part

NOT_ASKED = "not_asked"  # the column that lists what `if` left out
LIMITS = {"at_least": operator.ge, "at_most": operator.le, "above": operator.gt, "below": operator.lt}
Given = Sequence[str | float]  # the options that were picked, or one number or text. It is empty without an answer


class Rule(Part):
    """What one earlier answer must be. `Yes` and `[Yes, Sometimes]` are short for `one_of`. Without an answer, only
    `answered: false` holds."""

    one_of: tuple[Line, ...] = Field((), max_length=50, description="One of these options or numbers was given.")
    none_of: tuple[Line, ...] = Field((), max_length=50, description="None of these options or numbers was given.")
    at_least: float | None = Field(None, description="The number is this or more.")
    at_most: float | None = Field(None, description="The number is this or less.")
    above: float | None = Field(None, description="The number is more than this.")
    below: float | None = Field(None, description="The number is less than this.")
    answered: bool | None = Field(None, description="Whether there is an answer at all.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str | list):
            return {"one_of": value if isinstance(value, list) else [value]}
        return value

    @field_validator("one_of", "none_of", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.named or self.limits) and self.answered is None:
            raise ValueError("say what the answer must be")
        if (self.named or self.limits) and self.answered is False:
            raise ValueError("an answer that is missing cannot also have a value")
        return self

    @property
    def named(self) -> tuple[str, ...]:
        return *self.one_of, *self.none_of

    @property
    def limits(self) -> dict[str, float]:
        return {key: limit for key in LIMITS if (limit := getattr(self, key)) is not None}

    def holds(self, given: Given) -> bool:
        if not given or self.answered is False:
            return not given and self.answered is False
        values = [one if isinstance(one, str) else round(one, 9) for one in given]

        def among(named: Sequence[str]) -> bool:
            return any(one == (text if isinstance(one, str) else float(text)) for one in values for text in named)

        within = all(LIMITS[key](values[0], limit) for key, limit in self.limits.items())
        return within and (not self.one_of or among(self.one_of)) and not among(self.none_of)

    @property
    def words(self) -> str:
        """They complete "The answer was"."""
        said = [f"{key.replace('_', ' ')} {limit:.15g}" for key, limit in self.limits.items()]
        said += [listed([f"“{one}”" for one in self.one_of], "or")] if self.one_of else []
        said += ["other than " + listed([f"“{one}”" for one in self.none_of], "or")] if self.none_of else []
        return " and ".join(said) or ("answered" if self.answered else "not answered")


Rules = Mapping[str, Rule]
If = Annotated[
    dict[Line, Rule],
    Field(
        alias="if",
        max_length=10,
        description="Shown only to those whose earlier answers or scores all fit, as in `{plays: Yes}`.",
    ),
]


def all_hold(rules: Rules, given: Callable[[str], Given]) -> bool:
    return all(rule.holds(given(name)) for name, rule in rules.items())


def in_words(rules: Rules) -> str:
    """They complete "only if"."""
    return " and ".join(f"“{name}” was {rule.words}" for name, rule in rules.items())


def not_asked(cells: Mapping[str, Any]) -> list[str]:
    """The questions that `if` left out of a stored response."""
    return [name for name in str(cells.get(NOT_ASKED) or "").split(";") if name]
