import chess
import pytest

from agents.boards.puzzles import Puzzle
from studies.errors import StudyError
from studies.sources.puzzles.table import read_puzzles
from studies.studyfile import InvalidStudy, load
from tests import kit

START = chess.STARTING_FEN
PROMOTION = "8/P6k/8/8/8/8/8/K7 w - - 0 1"
CASTLING = "4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1"
BEFORE = "3r2k1/5ppp/8/8/8/8/5PPP/R5K1 b - - 0 1"
HEADER = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags\n"
ROW = f"x1,{BEFORE},d8d2 a1a8 d2d8 a8d8,600,80,90,100,mate mateIn2,https://lichess.org/x/black#1,\n"


@pytest.mark.parametrize(
    "text",
    [
        f"fen,move\n{START},g1f3\n",
        f"FEN;Move\r\n{START};Nf3\r\n;\r\n",
        f'My puzzles\n\nid\tmove \t fen\n1\t"Nf3"\t{START}',
        f'sep=,\r"fen", "move",\r"{START}", "Nf3","easy, they say"\r',
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    assert read_puzzles(text) == [Puzzle(fen=START, move="g1f3")]


@pytest.mark.parametrize("text", [HEADER + ROW, ROW, "\n" + ROW.replace(",", ";"), f"fen,moves\n{BEFORE},Rd2 Ra8+"])
def test_in_a_table_of_lichess_the_opponent_moves_first(text):
    assert read_puzzles(text) == [Puzzle(fen="6k1/5ppp/8/8/8/8/3r1PPP/R5K1 w - - 1 2", move="a1a8")]


def test_a_table_with_both_columns_is_ours():
    assert read_puzzles(f"fen,move,moves\n{START},e4,e2e4 e7e5") == [Puzzle(fen=START, move="e2e4")]


def test_the_whole_of_lichess_is_refused_with_a_way_to_take_a_part(tmp_path):
    clips, flow = {"main": {"puzzles": "p.csv", "count": 1}}, [{"trials": {"task": "solve-puzzle", "clips": "main"}}]
    file = kit.write_study(tmp_path, 0, conditions=None, clips=clips, flow=flow, files={"p.csv": ROW * 10_000})
    with pytest.raises(InvalidStudy, match=r"larger than 1,000 kB.*head -n 2000"):
        load(file)


def test_every_bad_line_is_named_at_once():
    with pytest.raises(StudyError) as refusal:
        read_puzzles(f"fen,move\n{START},e4\n\n{CASTLING},Qd4\nnonsense,e4\n{PROMOTION}\n{START},d4\n")
    mistakes = refusal.value.mistakes
    assert [mistake.line for mistake in mistakes] == [4, 5, 6, 7]
    assert "move is missing" in mistakes[2].text
    assert "on line 2 already" in mistakes[3].text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header"),
        (f"{START},e4", "needs a header"),
        ("fen,move\n", "no puzzles"),
        (HEADER.replace("Moves", "move") + ROW, "name the column Moves"),
        (HEADER.replace("Moves", "Line") + ROW, "needs a header"),
        (f"fen,moves\n{START},e2e4 e7e5 g1f3", "line 2: .* even number"),
        (ROW + ROW, "line 2: this position is on line 1"),
        (f"fen,move,move\n{START},e4,d4", "two columns named move"),
        ("fen,move\n" + "x,y\n" * 2001, "at most 2,000"),
        ('fen,move\n"' + "x" * 200_000, "not a CSV table"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_table_of_puzzles_is_refused(text, cause):
    with pytest.raises(StudyError, match=cause):
        read_puzzles(text)
