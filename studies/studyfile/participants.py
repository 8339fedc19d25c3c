"""The `participants:` key: how many take part, where they come from, and how they leave."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from studies.kinds.keys import CODE_PATTERN, Line, Part, is_stored
from studies.recruiters import RECRUITERS
from studies.recruiters.prolific import shortest_limit

MAX_PARTICIPANTS = 100_000
SECRETS = ("credit_url", "codes", "exits")  # With these keys, anyone could claim credit or pay.

Ending = Literal[
    "completed", "no_consent", "incompatible", "screened_out", "failed_attention", "failed_comprehension", "turned_away"
]
Code = Annotated[str, StringConstraints(pattern=CODE_PATTERN)]


class Screen(Part):
    """`1024x600` is short for `{width: 1024, height: 600}`. These are CSS pixels of the browser's window."""

    width: int = Field(0, ge=0, le=4000, description="The narrowest window.")
    height: int = Field(0, ge=0, le=4000, description="The lowest window. A browser's bars take about 130 of a screen.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        if not (
            size := re.fullmatch(r"(\d+)(?:\s*(?:x|\N{MULTIPLICATION SIGN}|by)\s*(\d+))?", str(value), re.IGNORECASE)
        ):
            raise ValueError("write a width and a height, as in 1024x600")
        return {"width": int(size[1]), "height": int(size[2] or 0)}


class Participants(Part):
    """`participants: 120` is short for `participants: {count: 120}`."""

    count: int = Field(ge=1, le=MAX_PARTICIPANTS, description="How many people should finish, in all conditions.")
    recruiter: str = Field("open", description=f"Where people come from: {', '.join(RECRUITERS.known)}.")
    follows: Annotated[str, StringConstraints(to_lower=True, strip_whitespace=True, max_length=50)] | None = Field(
        None,
        description="The slug of an earlier study. Only those who completed it may take part, and they keep their "
        "pseudonym and their group.",
    )
    after_hours: float = Field(
        0, ge=0, le=100_000, description="With `follows`: how many hours after completing that study they may start."
    )
    parameter: Code | None = Field(
        None, description="The link's parameter that holds a person's ID, if it is not the recruiter's usual one."
    )
    credit_url: str | None = Field(
        None, max_length=1000, description="For `sona`: the study's client-side completion URL. It is never exported."
    )
    codes: dict[Ending, Code] = Field(
        default_factory=dict, description="The code shown for each way of ending. Those left out are generated."
    )
    exits: dict[Ending, Annotated[str, StringConstraints(max_length=1000)]] = Field(
        default_factory=dict,
        description="For `general`: where people go after each ending. `{id}` and `{code}` are filled in. They are "
        "never exported.",
    )
    minutes: float | None = Field(None, gt=0, le=600, description="How long the study takes. Default: an estimate.")
    time_limit_minutes: float | None = Field(
        None,
        gt=0,
        le=100_000,
        description="After this long an unfinished person's place goes to someone else. Default: that of a followed "
        "study on Prolific, or else 2 + 2t + 2√t for a study of t minutes, which is the least that Prolific allows.",
    )
    attention_failures: int | None = Field(
        None, ge=1, le=100, description="The study ends for a person at this many failed attention checks."
    )
    pay: Line | None = Field(
        None,
        description="For the Method and the supplement: what each person gets, such as `£2.25` or `course credit`.",
    )
    bonus_per_correct: float = Field(
        0, ge=0, le=100, description="The bonus for each right answer outside practice, in the recruiter's currency."
    )
    bonus_per_point: float = Field(
        0, ge=0, le=100, description="The bonus for each of the `points` on trials outside practice, taken together."
    )
    min_screen: Screen | None = Field(None, description="People with a smaller window are told so before consent.")
    seed: int = Field(0, ge=0, lt=2**32, description="Decides the order of assignment and of everyone's trials.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"count": value}

    @field_validator("recruiter")
    @classmethod
    def _known(cls, name: str, info: ValidationInfo) -> str:
        if not is_stored(info) and name.lower() not in RECRUITERS:
            raise ValueError(RECRUITERS.unknown(name))
        return name.lower()

    @field_validator("codes")
    @classmethod
    def _distinct(cls, codes: dict[Ending, str]) -> dict[Ending, str]:
        if list(codes.values()).count(codes.get("completed", "")) > 1:
            raise ValueError("the code for `completed` is used for another ending too, which would give it away")
        return codes

    @field_validator("follows")
    @classmethod
    def _a_slug(cls, slug: str | None) -> str | None:
        if slug is not None and not re.fullmatch("[a-z0-9][a-z0-9_-]*", slug):
            raise ValueError("give the earlier study's slug, which has only letters, digits, - and _")
        return slug

    @model_validator(mode="after")
    def _waits_for_something(self) -> Self:
        if self.after_hours and not self.follows:
            raise ValueError("`after_hours` counts from the end of an earlier study. Name that under `follows`")
        return self

    def time_limit(self, estimate: float) -> float:
        return self.time_limit_minutes or shortest_limit(self.minutes or estimate)
