"""The payloads of the jobs that choose, score and draw agents' moments."""

from typing import Any, Self

from pydantic import BaseModel

from agents.recording import Recording
from agents.selection import Moment, Selection
from saliency.explanation import Scoring
from studies.jobs.payloads import FrozenAgent, Json, Payload
from studies.sources.games.payloads import Drawing


class CutMoment(BaseModel, frozen=True):
    """A moment without the actions that follow it, so that no drawing can depend on them."""

    recording: Recording
    start: int
    stop: int
    paused: bool = False

    @classmethod
    def of(cls, moment: Moment, **more: Any) -> Self:
        cut = moment.recording.model_copy(
            update={"actions": moment.recording.actions[: moment.stop], "finished": False}
        )
        return cls(recording=cut, start=moment.start, stop=moment.stop, paused=moment.paused, **more)


class ScoredMoment(CutMoment, frozen=True):
    scores: str | None


class Choice(Payload, frozen=True):
    agent: FrozenAgent
    selection: Selection


class RuleFit(Choice, frozen=True):
    kind = "fit rules"


class BlindScores(Choice, frozen=True):
    kind = "blind scores"
    moments: tuple[Moment, ...]
    rules: list[Json]


class Search(Choice, frozen=True):
    predicted: bool
    foils: bool


class GameSearch(Search, frozen=True):
    kind = "game"
    number: int

    @property
    def game_seed(self) -> int:
        return self.selection.game_seed(self.number)


class NamedChoice(Search, frozen=True):
    kind = "moments"
    rejected: list[str]


class SetChoice(Search, frozen=True):
    kind = "set"
    games: list[str]
    rules: list[Json]
    rejected: list[str]
    unlike: list[CutMoment] = []
    tolerance: float = 0


class JointChoice(Payload, frozen=True):
    agents: list[FrozenAgent]
    selection: Selection


class MatchedChoice(JointChoice, frozen=True):
    kind = "matched"
    foils: bool
    rejected: list[str]


class ForkSearch(JointChoice, frozen=True):
    kind = "forks"
    number: int


class ForkChoice(JointChoice, frozen=True):
    kind = "disagreements"
    forks: list[list[Json]]
    rejected: list[str]


class Replay(Payload, frozen=True):
    kind = "replay"
    agent: FrozenAgent
    seed: int
    steps: int


class OfMoment(Payload, frozen=True):
    agent: FrozenAgent
    shot: CutMoment

    @property
    def game_seed(self) -> int:
        return self.shot.recording.seed


class MomentFile(OfMoment, frozen=True):
    kind = "moment file"
    stem: str


class MomentScores(OfMoment, frozen=True):
    kind = "scores"
    scoring: Scoring
    real: str | None = None  # for a sham: the file with the scores that it imitates


class ImportedScores(MomentScores, frozen=True):
    kind = "imported"
    results: list[tuple[str, str]]  # each file's name and its upload
    lent: tuple[str, str] | None = None  # the map that gives a sham its pattern


class ClipDrawing(Drawing, frozen=True):
    kind = "clip"
    agent: FrozenAgent
    shots: list[ScoredMoment]

    @property
    def game_seed(self) -> int:
        return self.shots[0].recording.seed


class SequelDrawing(Drawing, CutMoment, frozen=True):
    kind = "sequel"
    agent: FrozenAgent

    @property
    def game_seed(self) -> int:
        return self.recording.seed


class WhyNotDrawing(SequelDrawing, frozen=True):
    kind = "why not"
    hold: float  # seconds
    answer: str | None  # the moment's, which may be a move on screen

    @classmethod
    def of(cls, moment: Moment, **more: Any) -> Self:
        return super().of(moment, answer=moment.answer, **more)


class OptionValues(Payload, frozen=True):
    kind = "values"
    agent: FrozenAgent
    recording: Recording  # up to the decision
    options: tuple[str, ...]

    @property
    def game_seed(self) -> int:
        return self.recording.seed
