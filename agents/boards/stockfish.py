"""Stockfish over UCI, as a source of action values."""

import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import chess
from chess import engine

from agents.boards.program import ANSWER_SECONDS, GREETING_SECONDS, failure, find_program
from agents.errors import AgentError

NAME = "stockfish"
DEPTH = 8
MAX_DEPTH = 20
MATE = 40.0  # pawns, as in Puri et al. 2020
MOST_MOVES = 256  # no position has more


@dataclass(frozen=True)
class Line:
    """What a move leads to, for the side that makes it."""

    move: str  # UCI
    pawns: float
    mate: int | None  # in so many moves; below 0, it is mated

    @property
    def mates_in(self) -> int:
        """0 if it forces no mate."""
        return max(self.mate or 0, 0)


class Stockfish:
    def __init__(self, opened: engine.SimpleEngine, answer_seconds: float) -> None:
        self._engine, self.name = opened, opened.id.get("name", "Stockfish")
        self._answer_seconds = answer_seconds

    def values(
        self, board: chess.Board, depth: int = DEPTH, best: int | None = None, among: Sequence[str] = ()
    ) -> dict[str, float]:
        """The value in pawns, for the side to move, of every legal move (UCI), best first. `best` keeps it to so
        many, and `among` to those of these moves that are legal.

        The search is limited by depth and starts from an empty memory, so that its result repeats."""
        return {line.move: line.pawns for line in self.lines(board, depth, best, among)}

    def lines(
        self, board: chess.Board, depth: int = DEPTH, best: int | None = None, among: Sequence[str] = ()
    ) -> list[Line]:
        """As `values`, with the length of each mate."""
        if not 1 <= depth <= MAX_DEPTH:
            raise AgentError(f"the search depth must be from 1 to {MAX_DEPTH}, not {depth}.")
        moves = [move for move in map(chess.Move.from_uci, among) if board.is_legal(move)]
        if not (count := min(len(moves) if among else board.legal_moves.count(), best or MOST_MOVES)):
            return []
        # python-chess waits for ever on a search by depth. A new `game` empties the engine's memory.
        alarm = threading.Timer(self._answer_seconds, self._engine.close)
        alarm.start()
        try:
            keys: dict[str, Any] = {"multipv": count, "root_moves": moves or None, "game": object()}
            found = self._engine.analyse(board.copy(stack=False), engine.Limit(depth=depth), **keys)
        except engine.EngineError as error:
            late = f"gave no answer within {self._answer_seconds:g} seconds"
            stopped = late if alarm.finished.is_set() else "stopped unexpectedly"
            raise failure(NAME, stopped if isinstance(error, engine.EngineTerminatedError) else str(error)) from None
        finally:
            alarm.cancel()
        lines = [_line(one["pv"][0], one["score"].relative) for one in found if one.get("pv") and "score" in one]
        if len(lines) != count:
            raise AgentError(f"{self.name} valued {len(lines)} of {count} moves. An engine must support MultiPV.")
        return lines


def _line(move: chess.Move, score: engine.Score) -> Line:
    if (mate := score.mate()) is not None:
        return Line(move.uci(), MATE if mate > 0 else -MATE, mate)
    return Line(move.uci(), max(-MATE, min(MATE, (score.score() or 0) / 100)), None)


@contextmanager
def stockfish(
    greeting_seconds: float = GREETING_SECONDS, answer_seconds: float = ANSWER_SECONDS
) -> Iterator[Stockfish]:
    path = find_program(NAME)
    try:
        opened = engine.SimpleEngine.popen_uci(path, timeout=greeting_seconds, stderr=subprocess.DEVNULL)
    except TimeoutError:
        raise failure(NAME, f"gave no answer within {greeting_seconds:g} seconds") from None
    except (OSError, engine.EngineError) as error:
        raise failure(NAME, f"at {path} cannot be started: {error}") from None
    try:
        yield Stockfish(opened, answer_seconds)
    finally:
        opened.close()
        opened.returncode.result()
