import chess
import chess.engine
import pytest

from agents import AgentError
from agents.boards.positions import read_move, read_position, without_piece
from agents.boards.puzzle_search import is_clear, kind_of
from agents.boards.puzzles import write_puzzles
from studies.sources.puzzles.table import read_puzzles
from tests.support import ROOT, program

START = chess.STARTING_FEN
PROMOTION = "8/P6k/8/8/8/8/8/K7 w - - 0 1"
CASTLING = "4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1"
TEMPLATE = ROOT / "studies/examples/puri-2020-chess/puzzles.csv"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("rnbqkbnr/pppppppp/8 w", "cannot be read"),
        ("", "cannot be read"),
        ("4k3/8/8/8/8/8/8/4K2R", "whose move"),
        ("8/8/8/8/8/8/8/4K2R w - - 0 1", "a king is missing"),
        ("4k3/8/8/8/8/8/8/3KK3 w - - 0 1", "more than one king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - - 0 1", "first or last rank"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - - 0 1", "not to move is in check"),
        ("4k3/8/8/8/8/8/8/4K2R w - e6 0 1", "en passant"),
        ("R5k1/5ppp/8/8/8/8/8/K7 b - - 0 1", "checkmate"),
        ("7k/5Q2/8/8/8/8/8/K7 b - - 0 1", "stalemate"),
        ("8/" * 1000, "at most 200 characters"),
    ],
)
def test_a_position_without_a_legal_move_is_refused_with_its_cause(fen, cause):
    with pytest.raises(AgentError, match=cause):
        read_position(fen)


def test_a_fen_may_lack_its_counters_and_keep_idle_castling_rights():
    assert read_position(" 4k3/8/8/8/8/8/8/4K2R\u00a0 w KQkq –\n").fen() == "4k3/8/8/8/8/8/8/4K2R w K - 0 1"


@pytest.mark.parametrize(
    ("fen", "text", "uci"),
    [
        *[(START, text, "g1f3") for text in ("g1f3", "G1F3", "Nf3", " 1. Nf3!? ", "Ng1-f3", "g1-f3", "♘f3")],
        *[(PROMOTION, text, "a7a8n") for text in ("a7a8n", "a8=N", "a8N")],
        *[(CASTLING, text, "e1g1") for text in ("O-O", "0-0", "e1g1", "e1h1")],
    ],
)
def test_moves_are_read_as_people_write_them(fen, text, uci):
    assert read_move(read_position(fen), text).uci() == uci


@pytest.mark.parametrize(
    ("fen", "text"), [(START, "e2e5"), (START, "0000"), (START, "--"), (START, "e4 e5"), (PROMOTION, "a7a8")]
)
def test_an_illegal_move_is_refused(fen, text):
    with pytest.raises(AgentError, match="not a legal move for White"):
        read_move(read_position(fen), text)


def test_an_ambiguous_move_is_refused():
    with pytest.raises(AgentError, match="more than one piece"):
        read_move(read_position("4k3/8/8/8/8/8/4K3/R6R w - - 0 1"), "Rd1")


def test_a_removal_takes_along_the_rights_that_depended_on_the_piece():
    assert without_piece(chess.Board(CASTLING), chess.H1).fen() == "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1"
    passed = chess.Board("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2")
    assert without_piece(passed, chess.D5).fen() == "4k3/8/8/4P3/8/8/8/4K3 w - - 0 2"


@pytest.mark.parametrize(
    ("fen", "move", "value", "kind"),
    [
        ("4k3/8/8/3q4/8/8/8/3RK3 w - - 0 1", "Rxd5", 9, None),  # the queen hangs
        ("4k3/8/4q3/3n4/8/1B6/8/3Q2K1 w - - 0 1", "Qxd5", 4, None),  # the knight is attacked twice, guarded once
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "Ra8#", 40, None),
        ("4k3/8/8/8/4N3/8/8/4RK2 w - - 0 1", "Nc5+", 5, None),  # without the knight, Black would be in check
        ("r3k3/8/8/3N4/8/8/8/4K3 w - - 0 1", "Nc7+", 3, "check"),
        ("6k1/5ppp/8/8/8/3B4/8/4K3 w - - 0 1", "Bxh7+", 3, "sacrifice"),
        ("6k1/8/2r1n3/8/3PP3/8/8/4K3 w - - 0 1", "d5", 3, "quiet"),
        ("2r3k1/5ppp/8/8/8/8/4R3/4R1K1 w - - 0 1", "Re8+", 40, "mate"),
    ],
)
def test_only_moves_that_take_thought_make_puzzles(fen, move, value, kind):
    board = chess.Board(fen)
    assert kind_of(board, board.parse_san(move), value) == kind


@pytest.mark.parametrize(("best", "second", "clear"), [(3, 0, True), (9, 4, False), (1, -5, False), (3, 1.4, False)])
def test_a_move_is_clearly_best_if_it_alone_wins(best, second, clear):
    assert is_clear({"e2e4": best, "d2d4": second}, chess.Move.from_uci("e2e4")) == clear


def test_the_templates_puzzles_are_varied_and_an_independent_search_solves_them():
    puzzles = read_puzzles(TEMPLATE.read_text())
    assert write_puzzles(puzzles) == TEMPLATE.read_text()
    boards = [chess.Board(puzzle.fen) for puzzle in puzzles]
    assert len(boards) == 18
    assert sum(board.turn for board in boards) == 9
    assert sum(b.is_capture(chess.Move.from_uci(p.move)) for b, p in zip(boards, puzzles, strict=True)) <= 9
    with chess.engine.SimpleEngine.popen_uci(program("stockfish", "/usr/games")) as engine:
        for board, puzzle in zip(boards, puzzles, strict=True):
            assert engine.play(board, chess.engine.Limit(depth=11)).move.uci() == puzzle.move
