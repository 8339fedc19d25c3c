"""Finds puzzles in games that the engine plays against itself, with the slips of a casual player."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator

import chess

from agents.boards.answer_keys import WINNING, tempting_mistake
from agents.boards.positions import without_piece
from agents.boards.puzzles import Puzzle
from agents.boards.stockfish import MATE, Stockfish
from agents.errors import AgentError

KINDS = ("mate", "sacrifice", "check", "quiet")
WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 100}
# A short search must find the move, or people would not. A long one must confirm it, or it would not be right.
DEPTHS = (5, 8, 14)
MARGIN = 2.0  # pawns: the move's least lead over every other
STILL_OPEN = 1.5  # no other move is worth more, or it would win as well
HOPELESS = -6.0  # a game is given up here
PLIES = range(16, 90)
FEWEST_PIECES = 12
GAMES_PER_PUZZLE = 200
LOPSIDED = 1 / 8  # of the puzzles for advice, by which one look may favour the keys


def find_puzzles(
    engine: Stockfish,
    count: int,
    seed: int,
    progress: Callable[[int, int], None] | None = None,
    for_advice: bool = False,
) -> list[Puzzle]:
    """Puzzles with one clearly best move: each from another game, in equal shares of the kinds and the sides.

    `for_advice` gives up the equal shares of kinds, so that right advice is hardly more often a check, say, than wrong
    advice is."""
    most, lopsided = count if for_advice else count / len(KINDS), Counter[str]()
    rng = random.Random(seed)
    puzzles: list[Puzzle] = []
    found: Counter[str | bool] = Counter()
    for _ in range(GAMES_PER_PUZZLE * count):
        if progress:
            progress(len(puzzles), count)
        if len(puzzles) == count:
            rng.shuffle(puzzles)
            return puzzles
        for board, values in _casual_game(engine, rng):
            move = chess.Move.from_uci(next(iter(values)))
            kind = kind_of(board, move, values[move.uci()])
            if kind is None or found[kind] >= most or found[board.turn] >= count / 2:
                continue
            if not (is_clear(values, move) and all(is_clear(engine.values(board, d, best=2), move) for d in DEPTHS)):
                continue
            if for_advice and not _stays_even(lopsided, engine, board, move, count * LOPSIDED):
                continue
            puzzles.append(Puzzle(fen=board.fen(), move=move.uci()))
            found.update([kind, board.turn])
            break
    raise AgentError(f"the search found only {len(puzzles)} of {count} puzzles. Try another seed.")


def is_clear(values: dict[str, float], move: chess.Move) -> bool:
    """Whether the move wins and no other does, by values that stand best first."""
    (first, best), (_, second), *_ = values.items()
    return first == move.uci() and best >= max(WINNING, second + MARGIN) and second <= STILL_OPEN


def kind_of(board: chess.Board, move: chess.Move, value: float) -> str | None:
    """What sort of puzzle the move makes, or None if it makes none."""
    mover = board.piece_type_at(move.from_square)
    assert mover
    # A king cannot be lifted off, nor can a piece that hides a check, so no map would mark the piece to move.
    if mover == chess.KING or without_piece(board, move.from_square).was_into_check():
        return None
    after = board.copy(stack=False)
    after.push(move)
    if after.is_checkmate():
        return None
    loss = _exchange(after, move.to_square) - _taken(board, move)
    if board.is_capture(move) and loss <= 0:
        return None  # taking what hangs, or taking back, needs no thought
    if value >= MATE:
        return "mate"
    if loss > 1:
        return "sacrifice"
    return "check" if after.is_check() else "quiet"


def looks(board: chess.Board, move: chess.Move) -> dict[str, bool]:
    """What one sees of a move without calculating."""
    after = board.copy(stack=False)
    after.push(move)
    return {
        "a check": after.is_check(),
        "a capture": board.is_capture(move),
        "a sacrifice": _exchange(after, move.to_square) - _taken(board, move) > 1,
        "a move of the king": board.piece_type_at(move.from_square) == chess.KING,
    }


def _stays_even(lopsided: Counter[str], engine: Stockfish, board: chess.Board, key: chess.Move, most: float) -> bool:
    """`lopsided` counts how much more often keys have each look than wrong advice does. A puzzle that fits is added."""
    if (wrong := tempting_mistake(engine, board, key)) is None:
        return False
    right, other = looks(board, key), looks(board, chess.Move.from_uci(wrong))
    change = {look: right[look] - other[look] for look in right}
    if fits := all(abs(lopsided[look] + change[look]) <= most for look in change):
        lopsided.update(change)
    return fits


def _exchange(board: chess.Board, square: chess.Square) -> int:
    """What the side to move gains by captures on that square, where both take with their least piece or stop."""
    captures = list(board.generate_legal_moves(to_mask=chess.BB_SQUARES[square]))
    if not captures:
        return 0
    move = min(captures, key=lambda capture: WORTH[board.piece_type_at(capture.from_square) or chess.KING])
    after = board.copy(stack=False)
    after.push(move)
    return max(0, _taken(board, move) - _exchange(after, square))


def _taken(board: chess.Board, move: chess.Move) -> int:
    return WORTH[board.piece_type_at(move.to_square) or chess.PAWN] if board.is_capture(move) else 0


def _lead(board: chess.Board) -> int:
    """The material by which the side to move is ahead."""
    return sum(
        WORTH[piece.piece_type] * (1 if piece.color == board.turn else -1) for piece in board.piece_map().values()
    )


def _casual_game(engine: Stockfish, rng: random.Random) -> Iterator[tuple[chess.Board, dict[str, float]]]:
    """The positions that could be puzzles, with a short search of each. Both sides look too little ahead."""
    board = chess.Board()
    while board.ply() < PLIES.stop and len(board.piece_map()) >= FEWEST_PIECES and not board.is_game_over():
        # A side that is ahead already wins by merely keeping what it has.
        if board.ply() in PLIES and _lead(board) <= 1 and board.legal_moves.count() > 1 and not board.is_check():
            yield board, engine.values(board, depth=4, best=2)
        glance = engine.values(board, depth=1, best=4)
        if max(glance.values()) < HOPELESS:
            return
        board.push_uci(rng.choices(list(glance), [math.exp(2 * value) for value in glance.values()])[0])
