import json
import re
from xml.etree import ElementTree

import chess
import chess.engine
import pandas as pd
import pytest
from PIL import Image

from agents.boards.puzzle_search import find_puzzles
from agents.boards.stockfish import stockfish
from saliency import SaliencyError
from saliency.boards import chess_scores, chess_svg
from studies.errors import StudyError
from studies.management.puri import reproduce_puri
from studies.sources.puzzles.table import read_puzzles
from tests.studies.test_commands import said
from tests.support import program, public_data

BACK_RANK = "r5k1/5ppp/8/8/8/8/5PPP/6K1 b - - 0 1"


@pytest.fixture(autouse=True)
def engine_path():
    return program("stockfish", "/usr/games")


def test_explain_scores_and_draws_a_chess_position(cli, tmp_path):
    result = cli.json("explain", "--fen", BACK_RANK, "--method", "object", "--depth", 4, "--out", tmp_path / "b.svg")
    assert result["move"] == "a8a1"
    assert result["scores"] == chess_scores(BACK_RANK, "a8a1", "object", depth=4)
    assert (tmp_path / "b.svg").read_text() == chess_svg(BACK_RANK, result["scores"])


def test_explain_scores_and_draws_a_move_of_a_game_of_go(cli, tmp_path):
    program("gnugo", "/usr/games")
    (tmp_path / "game.sgf").write_text("(;SZ[5];B[ab];W[aa];B[ee];W[bb];B[];W[ca];B[ba])")
    out = tmp_path / "go.svg"
    result = cli.json("explain", "--sgf", tmp_path / "game.sgf", "--move-number", 7, "--depth", 1, "--out", out)
    assert (result["move"], result["scores"]["A4"]) == ("B5", 1)
    assert sum(shape.get("fill") == "white" for shape in ElementTree.parse(out).iter()) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--fen", "8/8/8/8/8/8/8/K7 w"], "a king is missing"),
        (["--fen", BACK_RANK, "--move", "a8b1"], "not a legal move for Black"),
        (["--fen", BACK_RANK, "--method", "gradient"], "no method 'gradient' for chess"),
        (["--sgf", "absent.sgf"], "absent.sgf: No such file"),
    ],
)
def test_explain_refuses_a_bad_board_and_writes_nothing(cli, tmp_path, arguments, cause):
    assert cause in cli.refusal("explain", *arguments, "--out", tmp_path / "b.svg")
    assert not (tmp_path / "b.svg").exists()


def test_puzzles_repeat_with_their_seed_and_have_one_winning_move(cli, tmp_path, engine_path):
    cli.json("puzzles", "--count", 1, "--seed", 1, "--out", tmp_path / "puzzles.csv")
    (puzzle,) = read_puzzles((tmp_path / "puzzles.csv").read_text())
    with stockfish() as engine:
        assert find_puzzles(engine, 1, seed=1) == [puzzle]
    with chess.engine.SimpleEngine.popen_uci(engine_path) as reference:
        best, second = reference.analyse(chess.Board(puzzle.fen), chess.engine.Limit(depth=12), multipv=2)
    assert best["pv"][0].uci() == puzzle.move
    assert best["score"].relative.score(mate_score=4000) > second["score"].relative.score(mate_score=4000) + 150


def test_reproduce_gives_curves_and_areas_that_agree_with_its_table(tmp_path):
    entries = json.loads(public_data("chess/chess-saliency-half.json").read_text())["puzzles"]
    smallest = sorted(entries, key=lambda entry: len(chess.Board(entry["fen"]).piece_map()))[:1]
    (tmp_path / "set.json").write_text(json.dumps({"puzzles": smallest}))
    result = reproduce_puri([tmp_path / "set.json"], tmp_path / "out")
    pieces = pd.read_csv(tmp_path / "out/pieces.csv")
    assert pieces["marked"].sum() == sum(len(entry["saliencyGroundTruth"]) for entry in smallest)
    for method, found in result.data["methods"].items():
        marked, others = (pieces[method][pieces["marked"] == each] for each in (1, 0))
        wins = [(one > other) + (one == other) / 2 for one in marked for other in others]
        assert found["auc"] == pytest.approx(sum(wins) / len(wins))
        assert f"{found['auc']:.3f}" in result.text
    assert result.data["methods"]["moved-piece"]["without_moved_piece"] == 0.5
    with Image.open(tmp_path / "out/roc.png") as picture:
        assert picture.size == (650, 650)


def test_reproduce_refuses_what_is_not_the_data_set(tmp_path):
    with pytest.raises(StudyError, match="name the paper's chess saliency data set"):
        reproduce_puri([], None)
    (tmp_path / "set.json").write_text('{"puzzles": [{"fen": "8/8", "solution": ["e4"]}]}')
    with pytest.raises(SaliencyError, match=r"puzzles\.0\.saliencyGroundTruth: Field required"):
        reproduce_puri([tmp_path / "set.json"], None)


def test_the_surrogate_command_reports_on_a_real_checkpoint(cli, tmp_path):
    cli.json("agent", "add", "mine", public_data("checkpoints/pong-80M.tar"), "--game", "pong", "--no-play")
    result = cli.json("surrogate", "--agent", "mine", "--steps", 300, "--depth", 5, "--out", tmp_path / "tree.svg")
    assert {"depth": 5, **result["fidelity"]} in result["by_depth"]
    assert {sprite["name"] for sprite in result["sprites"]} == {"the ball", "the green paddle", "the opponent"}
    assert result["fidelity"]["cross_entropy"]["agent"] < result["fidelity"]["cross_entropy"]["tree"]
    assert (tmp_path / "tree.svg").read_text().count("%)") == result["fidelity"]["leaves"]


def test_reproduce_names_a_puzzle_that_it_left_out_and_needs_pieces_of_both_sorts(tmp_path):
    def data_set(*marked):
        puzzle = {"fen": "k7/8/1K6/8/8/8/8/7R w - - 0 1", "solution": ["Rh8"], "saliencyGroundTruth": marked}
        (tmp_path / "set.json").write_text(json.dumps({"puzzles": [puzzle, puzzle | {"solution": ["Qh8"]}]}))
        return tmp_path / "set.json"

    text = said("reproduce", "puri-2020", data_set("h1", "b6"))[0]
    assert "1 puzzle, 3 pieces, 2 of them marked" in text and "Left out: set.json, puzzle 2:" in text
    # Of the two marked pieces, the rook that moves beats the unmarked king, and the other king ties with it.
    assert re.search(r"moved-piece +0\.750 ", text)
    assert "have only one sort" in said("reproduce", "puri-2020", data_set(), status=1)[1]
