"""The payloads of the jobs for chess puzzles."""

from studies.jobs.payloads import Payload


class EngineQuery(Payload, frozen=True):
    kind = "engine"
    asked: str  # when the protocol was made
    needed: bool


class Puzzle(Payload, frozen=True):
    fen: str
    move: str
    engine: str | None = None  # the version that a worker must have


class KeyCheck(Puzzle, frozen=True):
    kind = "key"
    equals: bool = False  # It keeps verdicts of earlier releases, which name no equal moves, out of new studies.


class BoardDrawing(Puzzle, frozen=True):
    kind = "board"
    method: str | None


class MistakeSearch(Puzzle, frozen=True):
    kind = "mistake"


class AdviceDrawing(Puzzle, frozen=True):
    kind = "advised boards"
    wrong: str
    method: str
