"""What Stockfish thinks of a puzzle's key: which other moves are as right, and whether the key is in doubt."""

from dataclasses import dataclass

import chess

from agents.boards.stockfish import MAX_DEPTH, Line, Stockfish

DEPTH = 14  # as in the search for puzzles
WINNING = 2.0  # pawns: the least value of a move that wins
CLEAR = 0.5  # pawns: moves that are closer than this are equally good
CLEARLY_WORSE = 2.0  # pawns


@dataclass(frozen=True)
class Verdict:
    mates: tuple[str, ...] = ()  # other moves (UCI) that mate by force, and no later than the key does
    doubt: str = ""  # what speaks against the key, in words
    equals: tuple[str, ...] = ()  # other moves that are as good as the key, or as the best move if that refutes it


def judge(engine: Stockfish, board: chess.Board, key: chess.Move) -> Verdict:
    """A hard puzzle can look wrong to a short search, so whatever that finds is put to the longest."""
    verdict = _verdict(engine, board, key, DEPTH)
    return verdict if verdict == Verdict() else _verdict(engine, board, key, MAX_DEPTH)


def _verdict(engine: Stockfish, board: chess.Board, key: chess.Move, depth: int) -> Verdict:
    def best(moves: list[str]) -> Line | None:
        return engine.lines(board, depth, best=1, among=moves)[0] if moves else None

    def said(line: Line) -> str:
        return f"{board.san(chess.Move.from_uci(line.move))} {_outcome(line)}"

    others = [move.uci() for move in board.legal_moves if move != key]
    own, rival = best([key.uci()]), best(others)
    assert own
    if rival is None:
        return Verdict()
    mates: list[str] = []
    line: Line | None = rival
    while line and 0 < line.mates_in <= (own.mates_in or rival.mates_in):
        mates.append(line.move)
        others.remove(line.move)
        line = best(others)
    doubt, least = "", own.pawns
    if rival.pawns - own.pawns >= CLEAR or (rival.mates_in and not 0 < own.mates_in <= rival.mates_in):
        stance = "prefers another move to" if own.pawns >= WINNING else "refutes"
        doubt = f"the engine {stance} the key. {said(own)}, while {said(rival)}"
        least = own.pawns if own.pawns >= WINNING else rival.pawns
    equals: list[str] = []
    while line and not own.mates_in and least - line.pawns < CLEAR:
        equals.append(line.move)
        others.remove(line.move)
        line = best(others)
    return Verdict(tuple(sorted(mates)), doubt, tuple(sorted(equals)))


def tempting_mistake(engine: Stockfish, board: chess.Board, key: chess.Move) -> str | None:
    """The best of the moves that are clearly worse than the key. In UCI."""
    [own] = engine.lines(board, DEPTH, among=[key.uci()])
    others = [move.uci() for move in board.legal_moves if move != key]
    while others:
        [line] = engine.lines(board, DEPTH, best=1, among=others)
        if line.pawns <= own.pawns - CLEARLY_WORSE:
            return line.move
        others.remove(line.move)
    return None


def _outcome(line: Line) -> str:
    if line.mate is None:
        return f"is worth {line.pawns:+.1f} pawns"
    return f"mates in {line.mate}" if line.mate > 0 else f"loses to mate in {-line.mate}"
