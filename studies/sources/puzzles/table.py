"""The table of chess puzzles that a study names: our own, or a part of Lichess's."""

import re
from contextlib import suppress
from functools import lru_cache

import chess

from agents.boards.positions import read_move, read_position
from agents.boards.puzzles import Puzzle
from agents.errors import AgentError
from studies.errors import InvalidStudy, Mistake, StudyError
from studies.texts.tables import Row, read_rows

MAX_PUZZLES = 2_000
TAKE_A_PART = (
    f"A table holds at most {MAX_PUZZLES:,} puzzles, so keep only the rows that you need. For the first of Lichess's: "
    f"zstdcat lichess_db_puzzle.csv.zst | head -n {MAX_PUZZLES} > puzzles.csv"
)
# A row of Lichess's: the puzzle's ID, the FEN and the moves. Older tables have no header, nor has what grep picks.
LICHESS_ROW = re.compile(r'^[^,;\t\n]*([,;\t])[ "]*(\w+/){7}[\w -]+"?\1[ "]*[a-h][1-8][a-h][1-8]')


def read_puzzles(text: str) -> list[Puzzle]:
    """From the columns fen and move (UCI or SAN), or Lichess's FEN and Moves. Raises with all bad rows at once."""
    return list(_read(text))


@lru_cache(maxsize=4)  # a full table takes a second, and checking a study asks for it many times
def _read(text: str) -> list[Puzzle]:
    rows = _rows(text)
    if not rows:
        raise StudyError("the table has no puzzles")
    if len(rows) > MAX_PUZZLES:
        raise StudyError(f"the table has {len(rows):,} puzzles. {TAKE_A_PART}")
    puzzles, mistakes = [], []
    first_lines: dict[str, int] = {}
    for row in rows:
        try:
            puzzles.append(_puzzle(row, first_lines))
        except (StudyError, AgentError) as error:
            mistakes.append(Mistake(str(error), line=row.line))
    if mistakes:
        raise InvalidStudy(mistakes)
    return puzzles


def _rows(text: str) -> list[Row]:
    try:
        return read_rows(text, ("fen", "move"))
    except StudyError:
        with suppress(StudyError):
            return read_rows(text, ("fen", "moves"))
        # A header that we do not know may give the third column another meaning.
        if not (first := LICHESS_ROW.match(text.lstrip())):
            raise
    header = first[1].join(("id", "fen", "moves"))
    return [Row(row.line - 1, row.cells) for row in read_rows(f"{header}\n{text}", ("fen", "moves"))]


def _puzzle(row: Row, first_lines: dict[str, int]) -> Puzzle:
    written = row["move"] if "move" in row.cells else row["moves"]
    if not row["fen"] or not written:
        raise StudyError(f"the {'move' if row['fen'] else 'fen'} is missing")
    board = read_position(row["fen"])
    if "move" not in row.cells:
        board, written = _after_the_opponent(board, written.split())
    elif re.fullmatch(r"[a-h1-8]{4}[qrbn]?( [a-h1-8]{4}[qrbn]?)+", written):
        raise StudyError(
            "this is a line of moves. If it is Lichess's, where the opponent begins, name the column Moves"
        )
    move = read_move(board, written)
    if (first := first_lines.setdefault(board.epd(), row.line)) != row.line:
        raise StudyError(f"this position is on line {first} already")
    return Puzzle(fen=board.fen(), move=move.uci())


def _after_the_opponent(board: chess.Board, moves: list[str]) -> tuple[chess.Board, str]:
    """Lichess gives the position before the opponent's mistake, and a line that ends with a move of the solver."""
    if len(moves) % 2:
        raise StudyError(
            "Moves is read as Lichess writes it: the opponent's move and then the solution, an even number in all, "
            f"and here it is {len(moves)}. If the solver begins, give that one move in a column named move"
        )
    board.push(read_move(board, moves[0]))
    return read_position(board.fen()), moves[1]
