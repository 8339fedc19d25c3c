"""The payloads of the jobs that the console starts."""

from pydantic import field_serializer

from analysis.design import Design
from analysis.plan import Plan
from analysis.power.flow import TrialFlow
from saliency.explanation import Explanation
from studies.jobs.payloads import FrozenAgent, Json, Payload
from studies.models import Pool
from studies.studyfile.forecast_plan import SharedMoments


class Upload(Payload, frozen=True):
    upload: str  # its name in the storage
    file: str  # the name that its owner knows it by
    user: int


class PackImport(Upload, frozen=True):
    kind = "unpack"


class AgentImport(Upload, frozen=True):
    kind = "agent"
    name: str
    game: str | None = None
    settings: Json = {}
    network: str | None = None
    no_normalise: bool = False
    normalise: str = ""  # an upload with the statistics of observations
    normalise_file: str = ""


class Power(Payload, frozen=True):
    kind = "power"
    design: Design
    plan: Plan
    flow: TrialFlow
    plugins: dict[str, list[str]] = {}  # One may have the plan's test, and be installed or mended later.


class Report(Payload, frozen=True):
    kind = "report"
    study: int
    pool: Pool
    withdrawn: int = 0
    simulate: int | None = None  # the protocol to rehearse first


class Try(Payload, frozen=True):
    kind = "try"
    agent: FrozenAgent
    explanation: Explanation
    game: int
    second: int | float  # A whole number stays one, since the key would change.
    seconds: int | float

    @field_serializer("explanation")
    def _as_given(self, explanation: Explanation) -> Json:
        return explanation.model_dump(mode="json", exclude_unset=True)


class Forecast(Payload, frozen=True):
    kind = "forecast"
    agents: list[FrozenAgent]
    parts: tuple[SharedMoments, ...]
