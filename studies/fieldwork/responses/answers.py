"""What a participant's page sends."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from studies.errors import BadAnswer


def _storable(text: str) -> str:
    """Postgres stores no NUL."""
    return text.replace("\0", "").replace("\r\n", "\n").strip()


def _measure(most: float) -> AfterValidator:
    """A strange measurement is clipped: it must never cost the answer that it came with."""
    return AfterValidator(lambda value: min(max(value, 0), most))


Fields = Annotated[dict[str, list[Annotated[str, AfterValidator(_storable)]]], Field(max_length=6000)]  # of a form
Milliseconds = Annotated[float, _measure(10**9)]
Count = Annotated[int, _measure(10**9)]


class Sent(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            detail = error.errors()[0]
            raise BadAnswer(
                f"The answer could not be read ({'.'.join(map(str, detail['loc']))}: {detail['msg']})."
            ) from None


class Viewing(Sent):
    """Measured by the browser. The names are the export's columns."""

    watched: Annotated[float, _measure(1)] | None = None
    replays: Count = 0
    stalls: Count = 0
    dropped_frames: Count = 0
    hidden_ms: Count = 0
    display_width: Count | None = None
    display_height: Count | None = None


class PanelUse(Sent):
    """Of one panel, on one page. The names are the panel table's columns."""

    plays: Count = 0
    pauses: Count = 0
    scrubs: Count = 0
    slider_moves: Count = 0
    enlargements: Count = 0
    enlarged_ms: Count = 0
    visible_ms: Count = 0
    watched: Annotated[float, _measure(1)] = 0


class InTime(Sent):
    """What has been entered within a time limit, and is yet to be sent."""

    fields: Fields
    rt_ms: Milliseconds


class Report(Sent):
    """What one page has shown of a trial's part so far."""

    position: int = Field(ge=0, le=10**6)
    attempt: int = Field(0, ge=0, le=100)
    page: str = Field(pattern="^[0-9a-f]{1,32}$")  # a random name, new with each showing of the trial
    serial: Count
    played: Count = 0
    watched: Annotated[float, _measure(1)] | None = None
    clock_ms: Milliseconds | None = None  # since the last frame first showed on this page
    panels: tuple[PanelUse, ...] = Field((), max_length=50)  # in the order in which the page shows them
    in_time: InTime | None = None


class Submission(Sent):
    """The answer to one stage, or to one part of a trial."""

    position: int = Field(ge=0, le=10**6)
    attempt: int = Field(0, ge=0, le=100)  # at a comprehension check, or the part of a trial
    status: Literal["answered", "timeout", "playback_failure"] = "answered"
    fields: Fields = {}
    rt_ms: Milliseconds | None = None
    viewing: Viewing = Viewing()
    report: Report | None = None  # the page's last, in case the earlier ones did not get through
    pasted: bool = False
