"""The payloads of the jobs that search, score and draw recordings."""

from pydantic import BaseModel

from agents.recorded.game import Reading
from agents.recorded.picking import Picking
from saliency.explanation import Scoring
from studies.jobs.payloads import Payload
from studies.sources.games.payloads import Drawing


class StoredGame(BaseModel, frozen=True):
    name: str
    arrays: str
    video: str | None
    reading: Reading = Reading()


class RecordedMoment(BaseModel, frozen=True):
    game: StoredGame
    actions: tuple[str, ...]
    start: int
    stop: int


class ScoredMoment(RecordedMoment, frozen=True):
    scores: str | None


class GameScan(Payload, frozen=True):
    """One of the last three fields says where to look."""

    kind = "recorded game"
    picking: Picking
    predicted: bool
    game: StoredGame
    digest: str
    stops: list[int] = []
    whole: int = 0
    taken: list[tuple[int, int]] = []


class SetChoice(Payload, frozen=True):
    kind = "recorded set"
    picking: Picking
    predicted: bool
    foils: bool
    games: list[str]
    rejected: list[str]
    clips: str
    tolerance: float = 0


class MomentScores(Payload, frozen=True):
    kind = "recorded scores"
    shot: RecordedMoment
    scoring: Scoring
    lent: RecordedMoment | None = None  # the moment whose map gives a sham its pattern


class OptionValues(Payload, frozen=True):
    kind = "recorded values"
    game: StoredGame
    actions: tuple[str, ...]
    step: int
    options: tuple[str, ...]


class LastActions(Payload, frozen=True):
    kind = "recorded actions"
    game: StoredGame
    stop: int


class ClipDrawing(Drawing, frozen=True):
    kind = "recorded clip"
    shots: list[ScoredMoment]
    fps: float
