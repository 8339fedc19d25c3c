import json
import math
import re
from xml.etree import ElementTree

import chess
import pandas as pd
import pytest

from agents.boards.go import read_sgf
from saliency import SaliencyError
from saliency.boards import chess_scores, chess_svg, go_scores, go_svg
from saliency.boards.experts import agreement, read_marked
from saliency.boards.names import BOARD_LEGEND, BOARD_METHODS
from saliency.boards.removal import Removals
from tests.support import program, public_data

SVG = "{http://www.w3.org/2000/svg}"
# Black mates with Ra1, because White's three pawns shut their king in.
BACK_RANK = "r5k1/1p3ppp/8/8/8/8/1P3PPP/6K1 b - - 0 1"


@pytest.fixture(autouse=True)
def engines():
    program("stockfish", "/usr/games")


def coloured(svg):
    """The opacity of each coloured square, by its place in squares from the top left."""
    squares = (
        rect for rect in ElementTree.fromstring(svg).iter(f"{SVG}rect") if rect.get("fill") == BOARD_LEGEND.colour
    )
    return {
        (float(r.get("x")) / float(r.get("width")), float(r.get("y")) / float(r.get("width"))): float(r.get("opacity"))
        for r in squares
    }


def test_the_three_scores_follow_their_formulae_over_the_moves_legal_in_both():
    before = {"a": math.log(6), "b": math.log(3), "c": 0.0, "lost": 9.0}
    after = {"gained": 9.0, "c": math.log(2), "b": math.log(2), "a": 0.0}
    removals = Removals("a", before, {"piece": after, "king": None, "idle": before, "needed": {"b": 1.0}})
    drop, k = 0.6 - 0.2, 1 / (1 + 0.75 * math.log(0.75 / 0.5) + 0.25 * math.log(0.25 / 0.5))
    distance = (math.log(6) ** 2 + math.log(1.5) ** 2 + math.log(2) ** 2) / 2
    for method, score in {"sarfa": 2 * k * drop / (k + drop), "object": math.log(6), "perturbation": distance}.items():
        assert removals.scores(method) == pytest.approx({"piece": score, "king": 0, "idle": 0, "needed": max(score, 1)})


@pytest.mark.parametrize("method", BOARD_METHODS)
def test_every_method_scores_every_piece_with_the_mover_on_top_and_kings_at_zero(method):
    scores = chess_scores(BACK_RANK, None, method, depth=4)
    assert scores.keys() == {chess.square_name(square) for square in chess.Board(BACK_RANK).piece_map()}
    assert scores["a8"] == max(scores.values()) >= 1
    assert scores["g1"] == scores["g8"] == 0
    assert method not in chess_svg(BACK_RANK, scores)


@pytest.mark.parametrize("method", ["sarfa", "sarfa-deep"])
def test_sarfa_marks_the_pawns_that_shut_the_king_in_and_no_others(method):
    scores = chess_scores(BACK_RANK, "Ra1#", method, depth=6)
    assert {square for square, score in scores.items() if score > 0.1} == {"a8", "f2", "g2", "h2"}


def test_the_control_marks_only_the_piece_to_move_and_needs_no_engine(monkeypatch):
    monkeypatch.setenv("STOCKFISH_PATH", "absent")
    scores = chess_scores(BACK_RANK, "b7b5", "moved-piece")
    assert {square: score for square, score in scores.items() if score} == {"b7": 1}


def test_a_piece_that_shields_its_king_scores_zero_and_one_that_the_move_needs_scores_one():
    scores = chess_scores("4k3/4n3/8/3p4/2P5/8/8/4R1K1 w - - 0 1", "cxd5", "sarfa", depth=2)
    assert (scores["e7"], scores["d5"], scores["c4"]) == (0, 1, 1)


def test_a_single_legal_move_keeps_its_chance_though_its_value_changes():
    fen = "R6k/6p1/8/8/8/8/8/K7 b - - 0 1"
    sarfa, change, distance = (
        chess_scores(fen, None, method, depth=2)["g7"] for method in ("sarfa", "object", "perturbation")
    )
    assert sarfa == 0
    assert distance == pytest.approx(change**2 / 2)
    assert distance > 0


def test_an_unknown_method_gets_the_nearest_name():
    with pytest.raises(SaliencyError, match="Did you mean sarfa"):
        chess_scores(BACK_RANK, None, "safra")


def test_the_squares_fill_the_picture_with_the_side_to_move_at_the_bottom():
    svg = chess_svg(BACK_RANK, {"a8": 8.0, "h2": 4.0, "b2": -20.0, "f2": 0.0})
    assert coloured(svg) == pytest.approx({(7, 7): 0.9, (0, 1): 0.45}, abs=0.01)
    assert coloured(chess_svg(BACK_RANK.replace(" b ", " w "), {"a8": 1})).keys() == {(0, 0)}
    root = ElementTree.fromstring(svg)
    assert root.get("viewBox") == "0 0 360 360"
    squares = [rect for rect in root.iter(f"{SVG}rect") if "square" in rect.get("class", "")]
    assert {(int(r.get("x")), int(r.get("y"))) for r in squares} == {
        (45 * x, 45 * y) for x in range(8) for y in range(8)
    }


def test_a_map_adds_nothing_to_the_plain_board_but_its_colour():
    plain = chess_svg(BACK_RANK, None)
    assert chess_svg(BACK_RANK, {"a8": 0.0}) == plain
    assert re.sub(f"<rect[^>]*{BOARD_LEGEND.colour}[^>]*/>", "", chess_svg(BACK_RANK, {"a8": 1, "h2": 0.3})) == plain


def test_in_go_the_stones_of_a_capture_matter_and_are_drawn_in_place():
    program("gnugo", "/usr/games")
    # Black at B5 would be suicide, but for the white stone at A5 that it takes.
    position = read_sgf(b"(;SZ[5]AB[ab]AW[aa][bb][ca]PL[B])")
    scores = go_scores(position, "b5", "sarfa", depth=1)
    assert scores.keys() == {"A4", "A5", "B4", "C5"}
    assert scores["A4"] == 1
    assert coloured(go_svg(position, {"A4": 1.0, "C5": 0.5})) == {(1, 2): 0.9, (3, 1): 0.45}
    with pytest.raises(SaliencyError, match="'A5' is not a legal move for Black"):
        go_scores(position, "A5", depth=1)
    with pytest.raises(SaliencyError, match="no method 'moved-piece' for Go"):
        go_scores(position, None, "moved-piece")


def test_agreement_is_the_share_of_pairs_that_are_ranked_as_the_experts_would():
    pieces = pd.DataFrame(
        [
            (1, "R", 1, 1.0, 1),
            (1, "p", 1, 0.0, 0),
            (1, "K", 0, 0.0, 0),
            (2, "q", 1, 1.0, 1),
            (2, "P", 0, 0.5, 0),
            (2, "n", 1, 0.6, 0),
        ],
        columns=["puzzle", "piece", "marked", "sarfa", "moved-piece"],
    )
    result = agreement(pieces, "sarfa")
    assert (result.auc, result.without_moved_piece, result.without_kings) == (6.5 / 8, 2.5 / 4, 3 / 4)
    assert result.interval == (0.75, 1.0)  # each puzzle alone


def test_a_puzzle_that_cannot_be_used_is_named_and_the_rest_are_kept(tmp_path):
    entries = [{"fen": BACK_RANK, "solution": [move], "saliencyGroundTruth": ["A8"]} for move in ("Ra1#", "Qa1")]
    (tmp_path / "set.json").write_text(json.dumps({"puzzles": entries}), encoding="utf-8-sig")
    (puzzle,), (left_out,) = read_marked([tmp_path / "set.json"])
    assert (puzzle.move.uci(), puzzle.marked) == ("a8a1", {"a8"})
    assert left_out.startswith("set.json, puzzle 2: 'Qa1' is not a legal move")


def test_the_public_data_set_is_read_whole():
    puzzles, left_out = read_marked([public_data("chess/chess-saliency-half.json")])
    assert (len(puzzles), left_out) == (51, [])
    assert sum(len(puzzle.marked) for puzzle in puzzles) == 275


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            json.dumps({"puzzles": [{"fen": BACK_RANK, "solution": ["Qa1"], "saliencyGroundTruth": []}]}),
            r"no puzzle to explain\.\nmarked\.json, puzzle 1: .*Qa1",
        ),
        (" " * 5_000_001, "over 5,000,000 bytes"),
    ],
    ids=["an impossible move", "too large"],
)
def test_a_data_set_without_a_usable_puzzle_is_refused(content, cause, tmp_path):
    (tmp_path / "marked.json").write_text(content)
    with pytest.raises(SaliencyError, match=cause):
        read_marked([tmp_path / "marked.json"])
