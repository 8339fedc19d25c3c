from collections import Counter

import chess
import pytest

from agents.boards.answer_keys import Verdict, judge, tempting_mistake
from agents.boards.puzzle_search import _stays_even
from agents.boards.stockfish import stockfish
from tests.support import program


@pytest.fixture(scope="module")
def engine():
    program("stockfish", "/usr/games")
    with stockfish() as running:
        yield running


def forces_mate(board, move, moves):
    """By trying everything, without an engine."""
    board = board.copy(stack=False)
    board.push(move)
    if moves == 1 or board.is_game_over():
        return board.is_checkmate()
    for reply in board.legal_moves:
        after = board.copy(stack=False)
        after.push(reply)
        if not any(forces_mate(after, onward, moves - 1) for onward in after.legal_moves):
            return False
    return True


@pytest.mark.parametrize(
    ("fen", "key", "moves"),
    [
        ("6k1/5ppp/8/8/8/8/5PPP/R2R2K1 w - - 0 1", "a1a8", 1),
        ("7k/8/8/8/8/8/R7/1R4K1 w - - 0 1", "a2a7", 2),
    ],
)
def test_every_mate_as_short_as_the_key_is_found_and_no_longer_one(engine, fen, key, moves):
    board = chess.Board(fen)
    others = sorted(move.uci() for move in board.legal_moves if move.uci() != key and forces_mate(board, move, moves))
    assert others and judge(engine, board, chess.Move.from_uci(key)) == Verdict(tuple(others))


@pytest.mark.parametrize(
    ("fen", "key", "doubt"),
    [
        ("3r2k1/5ppp/8/8/8/8/5PPP/R5K1 b - - 0 1", "d8d2", "refutes the key. Rd2 loses to mate in 2, while"),
        (
            "7k/8/6K1/8/8/8/8/R7 w - - 0 1",
            "a1a2",
            "prefers another move to the key. Ra2 mates in 2, while Ra8# mates in 1",
        ),
    ],
)
def test_a_doubt_names_the_moves_and_what_they_lead_to(engine, fen, key, doubt):
    assert doubt in judge(engine, chess.Board(fen), chess.Move.from_uci(key)).doubt


@pytest.mark.parametrize(("key", "refuted"), [("d1c2", False), ("d1e1", True)])
def test_every_move_that_holds_the_draw_is_as_right_as_the_key(engine, key, refuted):
    """The black king is too far off to guard its pawn, so Kxc2, Kc1 and Kd2 all win it. After Ke1 it queens."""
    verdict = judge(engine, chess.Board("k7/8/8/8/8/8/2p5/3K4 w - - 0 1"), chess.Move.from_uci(key))
    assert set(verdict.equals) == {"d1c2", "d1c1", "d1d2"} - {key}
    assert bool(verdict.doubt) == refuted


def test_the_only_legal_move_is_beyond_doubt(engine):
    assert judge(engine, chess.Board("7k/8/8/8/8/8/6q1/7K w - - 0 1"), chess.Move.from_uci("h1g2")) == Verdict()


@pytest.mark.parametrize(
    ("fen", "key", "mistakes"),
    [
        ("k7/8/8/8/8/8/2p5/3K4 w - - 0 1", "d1c2", {"d1e1", "d1e2"}),  # Kc1 and Kd2 draw as well
        ("k7/8/8/8/8/8/8/3K4 w - - 0 1", "d1c2", {None}),
    ],
)
def test_wrong_advice_is_never_a_move_as_good_as_the_key(engine, fen, key, mistakes):
    assert tempting_mistake(engine, chess.Board(fen), chess.Move.from_uci(key)) in mistakes


def test_puzzles_for_advice_are_taken_only_while_no_look_gives_the_keys_away(engine):
    """The rook mates with a check and no capture. No other move checks or captures."""
    board, key, lopsided = chess.Board("6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"), chess.Move.from_uci("a1a8"), Counter()
    assert [_stays_even(lopsided, engine, board, key, 2) for _ in range(3)] == [True, True, False]
    assert (lopsided["a check"], lopsided["a capture"]) == (2, 0)
    drawn = chess.Board("k7/8/8/8/8/8/8/3K4 w - - 0 1")
    assert not _stays_even(Counter(), engine, drawn, chess.Move.from_uci("d1c2"), 2)
