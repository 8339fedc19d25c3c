"""The parts of a plan: comparisons, other tests, exclusions and codes. Readable without pandas."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from analysis.inference.question import Alternative
from analysis.procedures import DEFAULT_COMPARISON, TESTS

Problem = tuple[tuple[str | int, ...], str]
# `block: main` and `block: [main]` mean the same.
Names = Annotated[tuple[str, ...], BeforeValidator(lambda x: (x,) if isinstance(x, str | int) else x)]
Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]*$")
]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


# A test's name is checked with the rest of the plan and not here, so that a stored plan opens without its plugin.
def _list_comparisons(schema: dict[str, Any]) -> None:
    schema["enum"] = [test.name for test in TESTS.values() if test.covers == "pair"]


def _list_other_tests(schema: dict[str, Any]) -> None:
    tests = [test for test in TESTS.values() if test.covers != "pair"]
    schema["enum"] = [test.name for test in tests]
    schema["description"] = " ".join(f"`{test.name}`: {test.wording.about or test.wording.title}." for test in tests)


class PlanPart(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Scope(PlanPart):
    """Which answers a comparison or test looks at."""

    outcome: Names = Field((), description="The outcome, or several. Default: the plan's `outcomes`.")
    response: str | None = Field(
        None, description="Makes the outcome the share of trials with this response, such as `hint-pixels`."
    )
    block: Names = Field((), description="Only this block, or these. Default: the plan's `block`.")
    item: Names = Field((), description="Only this item, or these. Default: all.")
    alternative: Alternative = Field(
        "two-sided", description="`greater` predicts the first level above the second (or above chance); `less` below."
    )


class Comparison(Scope):
    """Two conditions against each other. `[a, b]` is short for `{levels: [a, b]}`."""

    levels: tuple[str, str] = Field(
        description="Two levels of a factor, or two cells such as `highlights+saliency`. The effect is first - second."
    )
    test: str = Field(
        DEFAULT_COMPARISON,
        description=f"`{DEFAULT_COMPARISON}` treats both participants and items as random.",
        json_schema_extra=_list_comparisons,
    )

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        return {"levels": value} if isinstance(value, list | tuple) else value


class Procedure(Scope):
    """A planned analysis that is no comparison of two conditions. `chance` is short for `{test: chance}`."""

    test: str = Field(json_schema_extra=_list_other_tests)
    levels: Names = Field(
        (), description="Run it in each of these conditions. Default: in every condition. `all` pools them."
    )
    by: Literal["item", "trial", "block", "half"] | None = Field(
        None, description="For `anova`: a repeated factor besides the study's own, with a follow-up test at each level."
    )
    against: str | None = Field(
        None, exclude_if=lambda name: name is None, description="For a correlation: the outcome's partner."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"test": value} if isinstance(value, str) else value


class PanelRule(PlanPart):
    """Leaves out people whose mean is lower, over all their panels that have this measure, outside practice."""

    measure: Literal[
        "used", "watched", "plays", "pauses", "scrubs", "slider_moves", "enlargements", "visible_ms", "enlarged_ms"
    ] = Field(description="A column of the export's panel table. The mean of `used` is the share of panels used.")
    at_least: Positive = Field(description="The lowest mean with which a person stays in.")
    panel: str | None = Field(None, min_length=1, description="Only the panels with this heading. Default: all.")

    @model_validator(mode="after")
    def _reachable(self) -> "PanelRule":
        if self.measure in ("used", "watched") and self.at_least > 1:
            raise ValueError(f"`{self.measure}` is a share, so `at_least` is at most 1")
        return self

    @property
    def shortfall(self) -> str:
        panels = f"the panel “{self.panel}”" if self.panel else "their panels"
        return f"a mean “{self.measure}” under {self.at_least:g} for {panels}"


class Exclusions(PlanPart):
    """Withdrawn and screened-out people, practice trials and playback failures are always left out."""

    unfinished: bool = Field(True, description="Leave out people who did not reach the end.")
    attention_failed: int | None = Field(
        None, ge=1, description="Leave out people who failed this many attention checks, or more."
    )
    flags: tuple[Literal["paste", "hidden_tab", "too_fast", "taken_over"], ...] = Field(
        (), description="Leave out people with any of these flags."
    )
    late: bool = Field(False, description="Leave out people who finished after their time had run out.")
    min_duration_s: Positive | None = Field(None, description="Leave out people who took less than this in all.")
    panel_use: tuple[PanelRule, ...] = Field(
        (),
        max_length=20,
        exclude_if=lambda rules: not rules,
        description="Leave out people who used panels too little.",
    )
    min_rt_ms: Positive | None = Field(None, description="Leave out trials answered faster than this.")
    max_rt_ms: Positive | None = Field(None, description="Leave out trials answered slower than this.")
    timeouts: Literal["wrong", "missing"] = Field(
        "wrong", description="Whether a trial that ran out of time counts as a wrong answer or is left out."
    )


class Code(PlanPart):
    """A score that coders give to free text. Its name can be an outcome."""

    text: str = Field("reason", description="`reason` (the trials' free text), or the name of a text question.")
    low: int = Field(0, description="The lowest score.")
    high: int = Field(1, description="The highest score.")
    guide: str = Field("", max_length=5000, description="What coders are told. It is printed in their sheets.")
