"""Chess puzzles as a task. The chess library is loaded only when one is asked."""

import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from studies.kinds.keys import Problem
from studies.tasks.base import Scene, register
from studies.tasks.chess_words import move_words, plain_move
from studies.tasks.choosing import Option, OptionTask
from studies.tasks.widget import Widget
from studies.texts.language import gettext, gettext_noop


@register
class SolvePuzzle(OptionTask):
    """The participant finds the best move of a chess position. The options are its legal moves."""

    name = "solve-puzzle"
    activity = "looked for the best move"
    widget = Widget(Path(__file__).parent / "widgets" / "board")
    arrangement = "board"
    picture = gettext_noop("Chess board")
    columns = {
        "response": "the move, in UCI notation",
        "correct": "it was the answer_key, a checkmate, or another move that the engine accepted at publishing",
    }

    @property
    def answered_by(self) -> tuple[str, ...]:
        return ("action",)

    def question(self, scene: Scene) -> str:
        if scene.fen.split()[1] == "w":
            return gettext("White to move. What is the best move?")
        return gettext("Black to move. What is the best move?")

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        import chess

        board = chess.Board(scene.fen)
        # SAN's + and # would point at forcing moves.
        return [Option(m.uci(), board.san(m).rstrip("+#")) for m in sorted(board.legal_moves, key=chess.Move.uci)]

    def right_answers(self, scene: Scene) -> tuple[str, ...]:
        others = (*_checkmates(scene.fen), *scene.mates, *scene.equals)
        return tuple(dict.fromkeys([*super().right_answers(scene), *others]))

    def spelt_out(self, scene: Scene, option: Option) -> str:
        """For players who read no notation."""
        return f"{plain_move(dict(squares(scene.fen)), option.value)} ({option.label})"

    def chance(self, scene: Scene) -> None:
        return None  # it differs from puzzle to puzzle

    def context(self, scene: Scene, flipped: bool) -> dict[str, Any]:
        board, moves = dict(squares(scene.fen)), self.choices(scene, flipped)
        return {
            "squares": [(name, piece, gettext(piece)) for name, piece in board.items()],
            "moves": moves,
            "said": json.dumps([f"{move_words(board, move.value, move.label)} ({move.label})" for move in moves]),
            "pieces": _pieces(),
        }

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        return iter(())  # reading the table has proved each move legal

    def responses(self, scene: Scene) -> Sequence[str]:
        return ()


@lru_cache(maxsize=4096)
def _checkmates(fen: str) -> tuple[str, ...]:
    """The mates in one, which need no engine."""
    import chess

    board = chess.Board(fen)
    return tuple(sorted(move.uci() for move in board.legal_moves if board.san(move).endswith("#")))


def squares(fen: str) -> list[tuple[str, str]]:
    """Each square's name and what stands on it, row by row as the side to move sees the board."""
    import chess

    board = chess.Board(fen)
    files, ranks = (range(8), range(7, -1, -1)) if board.turn == chess.WHITE else (range(7, -1, -1), range(8))
    order = [chess.square(file, rank) for rank in ranks for file in files]
    pieces = {
        at: f"{chess.COLOR_NAMES[p.color]} {chess.piece_name(p.piece_type)}" for at, p in board.piece_map().items()
    }
    return [(chess.square_name(at), pieces.get(at, "empty")) for at in order]


@cache
def _pieces() -> str:
    """A board is one picture, so the page needs the pieces apart to move one. JSON, from "white rook" to SVG."""
    import chess.svg

    pieces = (chess.Piece(kind, colour) for kind in chess.PIECE_TYPES for colour in chess.COLORS)
    return json.dumps(
        {f"{chess.COLOR_NAMES[p.color]} {chess.piece_name(p.piece_type)}": chess.svg.piece(p) for p in pieces}
    )
