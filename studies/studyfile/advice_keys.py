"""The `advice` key of a block, and that of a level, which overrides it."""

from typing import Any, Literal

from pydantic import Field

from studies.kinds.keys import Part

When = Literal["after", "with", "asked", "none"]
WHEN = (
    "People get it after a first answer (after), with the question (with), behind a button (asked), or not at all "
    "(none)."
)


class Advice(Part):
    """The adviser's answer, which people may follow. A level's explanation comes with it, and explains it."""

    when: When = Field("after", description=WHEN)
    right: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The share of each person's trials on which the advice is right. On the others we plant wrong "
        "advice. Default: none is planted.",
    )

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"when": value} if isinstance(value, str) else value

    @property
    def given(self) -> bool:
        return self.when != "none"

    @property
    def planted(self) -> bool:
        return self.right is not None and self.right < 1


class LevelAdvice(Part):
    """What differs under this level, in the blocks that have `advice`."""

    when: When | None = Field(None, description=f"{WHEN} Default: the block's.")
    right: float | None = Field(None, ge=0, le=1, description="The share of right advice. Default: the block's.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return Advice.from_shorthand(value)

    def over(self, advice: Advice) -> Advice:
        return advice.model_copy(update=self.model_dump(exclude_none=True))
