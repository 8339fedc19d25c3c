"""Chess: lift off one piece at a time, and see what Stockfish then thinks of the move."""

from dataclasses import dataclass, replace

import chess

from agents.boards.answer_keys import CLEARLY_WORSE
from agents.boards.positions import read_move, read_position, without_piece
from agents.boards.program import find_program
from agents.boards.stockfish import DEPTH, Stockfish, stockfish
from saliency.boards.removal import Progress, Removals, Values, require_method
from saliency.registry.table import chess_methods


@dataclass(frozen=True)
class Search:
    depth: int = DEPTH
    candidates: int | None = None  # how many moves are valued, the explained one and its best rivals; None is all


PLAIN = Search()
# Most moves have no weight in a softmax over pawns. Leaving them out pays for a search that sees the combination.
DEEP = Search(depth=12, candidates=4)
REMEMBERED = 4096
# A study draws one puzzle with several methods and moves, which share their searches.
_recent: dict[tuple[str, str, int, tuple[str, ...]], Values] = {}


def chess_scores(
    fen: str,
    move: str | None = None,
    method: str = "sarfa",
    *,
    depth: int | None = None,
    progress: Progress | None = None,
) -> dict[str, float]:
    """The score of every occupied square, by its name, for `move` (UCI or SAN) or else for the engine's best."""
    require_method(method, "chess")
    board = read_position(fen)
    score = chess_methods()[method].chess
    assert score
    return score(board, choose_move(board, move, depth), depth, progress)


def by_removal(
    board: chess.Board,
    chosen: chess.Move,
    depth: int | None,
    progress: Progress | None,
    mistaken: bool = False,
    *,
    formula: str,
    deep: bool = False,
) -> dict[str, float]:
    search = DEEP if deep else PLAIN
    if depth is not None:
        search = replace(search, depth=depth)
    with stockfish() as engine:
        removals = remove_pieces(engine, board, chosen, search, progress)
    return (removals.believed(CLEARLY_WORSE) if mistaken else removals).scores(formula)


def choose_move(board: chess.Board, move: str | None, depth: int | None = None) -> chess.Move:
    """The move named, or the engine's best. That is the same move for every method."""
    if move is not None:
        return read_move(board, move)
    with stockfish() as engine:
        return chess.Move.from_uci(next(iter(engine.values(board, DEPTH if depth is None else depth))))


def moved_piece(board: chess.Board, move: chess.Move, *unused: object) -> dict[str, float]:
    """The control: it gives away which piece moves, as every other method does, and nothing else."""
    return {chess.square_name(square): float(square == move.from_square) for square in sorted(board.piece_map())}


def remove_pieces(
    engine: Stockfish, board: chess.Board, move: chess.Move, search: Search = PLAIN, progress: Progress | None = None
) -> Removals:
    among = []
    if search.candidates:
        rivals = [other for other in engine.values(board) if other != move.uci()]
        among = [move.uci(), *rivals][: search.candidates]
    squares = sorted(board.piece_map())
    without: dict[str, Values | None] = {}
    for square in squares:
        changed, name = without_piece(board, square), chess.square_name(square)
        if board.piece_type_at(square) == chess.KING or changed.was_into_check():
            without[name] = None
        else:
            without[name] = _values(engine, changed, search.depth, among) if changed.is_legal(move) else {}
        if progress:
            progress(len(without), len(squares))
    return Removals(move.uci(), _values(engine, board, search.depth, among), without)


def _values(engine: Stockfish, board: chess.Board, depth: int, among: list[str]) -> Values:
    if len(_recent) >= REMEMBERED:
        _recent.clear()
    if (key := (find_program("stockfish"), board.fen(), depth, tuple(among))) not in _recent:
        _recent[key] = engine.values(board, depth, among=among)
    return _recent[key]
