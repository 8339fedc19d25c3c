"""How the moments of recorded games are chosen: the keys of such a clip set. Readable without torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from agents.environments.spaces import ActionSpace, space_of
from agents.errors import AgentError
from agents.recorded.game import MOST_STEPS, Dimensions
from agents.selection import (
    AFTERMATH,
    FAILURE_HORIZON,
    MAX_CLIPS,
    MAX_SECONDS,
    OUTCOMES,
    AskedDimension,
    Lasts,
    Seed,
    Selection,
    failure_steps,
    implied_keys,
    lasting_steps,
    without_default,
)
from agents.spec import Frozen

MOST_ACTIONS = 64
Select = Literal["random", "highlights", "decisive", "failures", "episode", "explicit"]
ActionName = Annotated[str, StringConstraints(min_length=1, max_length=60, strip_whitespace=True)]


class RecordedPlace(Frozen):
    """One moment of a recording, named by hand."""

    game: str = Field(description="The file's name, without `.npz`.")
    step: int = Field(ge=1, le=MOST_STEPS, description="The step asked about. The clip ends on its frame.")


class Picking(Frozen):
    actions: tuple[ActionName, ...] = Field(
        (),
        max_length=MOST_ACTIONS,
        description="What people read for action 0, action 1 and so on. Predictions and `decisive` need them.",
    )
    dimensions: Dimensions = ()
    dimension: AskedDimension = None
    fps: float = Field(ge=0.2, le=120, description="How many steps a second the clips show.")
    select: Select = Field(
        "random",
        description="How moments are chosen: by lot (`random`), important and diverse (`highlights`), before a sure "
        "action (`decisive`), before failures and like scenes that end well (`failures`), whole games (`episode`), "
        "or those listed under `at` (`explicit`, which `at` implies). The second and third need `values`.",
    )
    count: int = Field(
        10, ge=1, le=MAX_CLIPS, description="The number of clips. For `episode` the default is 1; `at` sets it."
    )
    seconds: float = Field(
        4.0,
        ge=0.25,
        le=MAX_SECONDS,
        description="The length of each clip. For `episode` it is where a longer game is cut off, by default 600.",
    )
    seed: Seed = Field(
        0,
        description="Decides every draw. By default it follows from the set's name.",
        json_schema_extra=without_default,
    )
    at: tuple[RecordedPlace, ...] = Field(
        (), max_length=MAX_CLIPS, description="Moments named by hand, such as `[{game: game-1, step: 300}]`."
    )
    horizon: float | None = Field(
        None,
        ge=0.1,
        le=3,
        description="The answer is the commonest action over this many seconds from the clip's last frame. "
        "Default: one step. Under `failures` it is the time from that frame to the failure, by default "
        f"{FAILURE_HORIZON}.",
    )
    lasts: Lasts = 0  # the researcher sets the pace with `fps`, and no more games can be played to find such moments
    balance: bool = Field(True, description="Whether each option must be the right answer equally often.")
    blind_limit: float = Field(
        0.7,
        ge=0.5,
        le=1,
        description="The most that a rule such as 'does the same again' may score on the set. 1 lifts the limit.",
    )

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, keys: Any) -> Any:
        return implied_keys(keys)

    @field_validator("actions")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Actions that look alike may share a name. Two spellings of one would be two buttons with the same words."""
        if len({name.casefold() for name in names}) < len(set(names)):
            raise ValueError("two actions differ only in capital letters")
        return names

    @model_validator(mode="after")
    def _one_kind_of_action(self) -> Self:
        if self.actions and self.dimensions:
            raise ValueError("give `actions` or `dimensions`, not both")
        if len({one.name.casefold() for one in self.dimensions}) < len(self.dimensions):
            raise ValueError("two `dimensions` have the same name")
        try:
            _ = self.action_space
        except AgentError as error:
            raise ValueError(str(error)) from None
        return self

    @property
    def action_space(self) -> ActionSpace:
        return space_of(self.actions, self.dimensions).asking(self.dimension)

    @property
    def searched(self) -> bool:
        return self.select not in ("episode", "explicit")

    @property
    def of_failures(self) -> bool:
        return self.select == "failures"

    @property
    def as_selection(self) -> Selection:
        """One game may give any number of clips, and none can be replayed."""
        shared = self.model_dump(include={"select", "count", "seconds", "seed", "horizon", "balance", "blind_limit"})
        return Selection(**shared, episodes=1, stability=0)

    def reads_actions(self, predicted: bool) -> bool:
        return (predicted and not self.of_failures) or self.select == "decisive"

    @property
    def options(self) -> tuple[str, ...]:
        return OUTCOMES if self.of_failures else self.action_space.options

    @property
    def clip_steps(self) -> int:
        return max(2, round(self.seconds * self.fps))

    @property
    def horizon_steps(self) -> int:
        if self.of_failures:
            return failure_steps(self.horizon, self.fps)
        return max(1, round((self.horizon or 0) * self.fps))

    @property
    def lasting_steps(self) -> int:
        return lasting_steps(self.lasts, self.horizon, self.fps) if self.searched else 1

    @property
    def steps_beyond(self) -> int:
        """Those after a clip's last that its answer depends on."""
        if self.of_failures:
            return self.horizon_steps - 1 + max(1, round(AFTERMATH * self.fps))
        return max(self.horizon_steps, self.lasting_steps) - 1
