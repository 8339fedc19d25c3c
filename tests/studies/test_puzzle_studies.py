"""A chess study from its table to its export."""

import subprocess

import chess
import pytest

from studies.fieldwork import outcomes
from studies.jobs.workers.worker import work_once
from studies.models import Job, Response, Stimulus
from studies.services import publish, review
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.support import program, watching

TWO_MATES = "6k1/5ppp/8/8/8/8/5PPP/R2R2K1 w - - 0 1"
LADDER = "7k/8/8/8/8/8/R7/1R4K1 w - - 0 1"  # either rook to the seventh rank mates in two
CAPTURES = ["k7/8/8/8/8/8/1q6/2K5 w - - 0 1,c1b2", "k7/8/8/8/8/8/2q5/3K4 w - - 0 1,d1c2"]  # or else the queen wins
MAPS = {"assign": "between", "levels": {"none": None, "map": {"explain": "sarfa"}}}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the real engine under another version's name."""

    def version(name):
        script = tmp_path / "engine"
        real = program("stockfish", "/usr/games")
        renamed = f'"id name "*) echo "id name {name}"'
        script.write_text(
            f'#!/bin/sh\n{real} | while read -r line; do case $line in {renamed};; *) echo "$line";; esac; done\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("STOCKFISH_PATH", str(script))

    return version


def puzzles(*rows, **block):
    """The keys of a study of these puzzles, without a map."""
    return {
        "conditions": None,
        "clips": {"main": {"puzzles": "p.csv", "count": len(rows)}},
        "flow": [{"trials": {"task": "solve-puzzle", "clips": "main", **block}}],
        "files": {"p.csv": "\n".join(["fen,move", *rows])},
    }


def play(study, fen, move):
    legal = sorted(one.uci() for one in chess.Board(fen).legal_moves)
    return kit.Person(study).start().past_feedback(choice=legal.index(move))


def test_every_checkmate_is_right_even_without_an_engine(small, tmp_path, monkeypatch):
    monkeypatch.setenv("STOCKFISH_PATH", str(tmp_path / "absent"))
    study = small(**puzzles(f"{TWO_MATES},a1a8", feedback=True))
    said = [play(study, TWO_MATES, move) for move in ("a1a8", "d1d8", "d1d7")]
    assert ["Correct." in html for html in said] == [True, True, False]
    assert "rook from a1 to a8 (Ra8) or rook from d1 to d8 (Rd8)" in said[2]
    (warning,) = study.protocol.findings["warnings"]
    assert "no engine has checked 1 of the 1 keys" in warning and "apt install stockfish" in warning
    assert review.describe(study.protocol.items.get()).answers == ["Ra8", "Rd8"]

    Response.objects.filter(data__response="d1d8").update(correct=False)  # as earlier versions stored it
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["answer_key"], row["correct"]) for row in rows] == [("a1a8", "1"), ("a1a8", "1"), ("a1a8", "0")]
    assert "a checkmate" in (tmp_path / "out/codebook.csv").read_text()
    assert [one.right for one in outcomes.by_condition(study)] == [2]


@pytest.mark.parametrize(("conditions", "items", "correct"), [(None, 1, "0"), (MAPS, 2, "1")])
def test_a_corrected_move_is_the_same_puzzle_unless_a_map_explained_the_old_one(
    small, install, tmp_path, conditions, items, correct
):
    install("Stockfish 1")
    play(small(**puzzles(f"{LADDER},g1f1") | {"conditions": conditions}), LADDER, "g1f1")
    study = small(**puzzles(f"{LADDER},a2a7") | {"conditions": conditions}, amend=True)
    tables = kit.exported(study, tmp_path / "out")
    assert (len(tables["items"]), [row["correct"] for row in tables["trials"]]) == (items, [correct])


def boards(study):
    return {one.condition: one.content for one in Stimulus.objects.filter(item__protocol=study.protocol)}


def test_a_refuted_key_is_a_warning_and_an_equal_mate_is_right_through_amendments(small, install, monkeypatch):
    install("Stockfish 1")
    keys = puzzles(f"{LADDER},a2a7", "7k/8/6K1/8/8/8/8/6R1 w - - 0 1,g6h6")  # which is stalemate
    for title in ("First", "Amended"):
        study = small(**keys, title=title, amend=True)
        (warning,) = study.protocol.findings["warnings"]
        assert "'main-02'" in warning and "refutes the key. Kh6 is worth +0.0 pawns" in warning
        assert review.describe(study.protocol.items.get(position=0)).answers == ["Ra7", "Rb7"]
        monkeypatch.setenv("STOCKFISH_PATH", "absent")


def test_an_equally_short_mate_is_marked_right_and_a_longer_one_wrong(small, install):
    install("Stockfish 1")
    study = small(**puzzles(f"{LADDER},a2a7", feedback=True))
    assert ["Correct." in play(study, LADDER, move) for move in ("b1b7", "b1b6")] == [True, False]


def test_a_move_as_good_as_the_key_is_marked_right(small, install):
    install("Stockfish 1")
    fen = "k7/8/8/8/8/8/2p5/3K4 w - - 0 1"  # Kxc2, Kc1 and Kd2 draw, and after Ke1 the pawn queens.
    study = small(**puzzles(f"{fen},d1c2", feedback=True))
    assert ["Correct." in play(study, fen, move) for move in ("d1d2", "d1e1")] == [True, False]
    assert not study.protocol.findings["warnings"]


def test_another_engine_draws_a_new_study_anew_and_leaves_an_amended_one_alone(small, install):
    keys = puzzles(f"{LADDER},a2a7") | {"conditions": MAPS}
    install("Stockfish 1")
    first = boards(small(**keys))
    assert boards(small(**keys, slug="same")) == first
    assert any("engine" in job.payload for job in Job.objects.filter(kind="board"))
    install("Stockfish 2")
    assert boards(small(**keys, title="Amended")) == first
    other = boards(small(**keys, slug="other"))
    assert other["none"] == first["none"] and other["map"]["sides"] != first["map"]["sides"]
    assert [one["map"]["look"]["engine"] for one in (first, other)] == ["Stockfish 1", "Stockfish 2"]


def test_planning_starts_no_engine_and_workers_must_agree_on_theirs(database, install, tmp_path):
    file = kit.write_study(tmp_path / "study", 0, **puzzles(f"{LADDER},a2a7") | {"conditions": MAPS, "format": 2})
    with watching(subprocess.Popen.__init__) as started:
        protocol = publish.freeze(load(file))
    assert not started
    install("Stockfish 1")
    while not protocol.jobs.filter(kind="key").exists():
        assert work_once()
    install("Stockfish 2")
    while work_once():
        pass
    protocol.refresh_from_db()
    assert "begun with Stockfish 1, and a worker has Stockfish 2" in protocol.error


def test_an_amendment_keeps_the_boards_and_the_wrong_advice_and_names_both_engines(small, install):
    def study(*rows, **keys):
        return small(**puzzles(*rows, advice={"right": 0}) | {"conditions": MAPS, "format": 2}, **keys)

    def first(study):
        shown = Stimulus.objects.filter(item__protocol=study.protocol, item__position=0)
        return {one.condition: one.content for one in shown}

    install("Stockfish 1")
    before = first(study(CAPTURES[0]))
    assert len({content["advice"] for content in before.values() if "advice" in content}) == 2
    install("Stockfish 2")
    amended = study(*CAPTURES, amend=True)
    assert first(amended) == before
    assert Job.objects.filter(kind="mistake").count() == 2
    assert "come from Stockfish 1 and Stockfish 2" in " ".join(amended.protocol.findings["warnings"])


def test_wrong_advice_needs_a_worse_move_and_an_engine(database, install, tmp_path, monkeypatch):
    keys = puzzles("k7/8/8/8/8/8/8/7K w - - 0 1,h1h2", advice={"right": 0})  # every move draws
    install("Stockfish 1")
    assert "has no move that is clearly worse" in kit.render(kit.write_study(tmp_path, 0, **keys)).error
    monkeypatch.setenv("STOCKFISH_PATH", str(tmp_path / "absent"))
    assert "apt install stockfish" in kit.render(kit.write_study(tmp_path, 0, **keys, slug="other")).error


def test_right_advice_that_alone_takes_a_piece_is_refused(database, install, tmp_path):
    """The king takes the queen and draws, or steps aside and loses. Six of six has a p of 2 / 2 ** 6."""
    install("Stockfish 1")
    rows = []
    for file, king in zip("bcdefg", "cdedef", strict=True):
        board = chess.Board("k7/8/8/8/8/8/8/8 w - - 0 1")
        board.set_piece_at(chess.parse_square(f"{file}2"), chess.Piece.from_symbol("q"))
        board.set_piece_at(chess.parse_square(f"{king}1"), chess.Piece.from_symbol("K"))
        rows.append(f"{board.fen()},{king}1{file}2")
    error = kit.render(kit.write_study(tmp_path, 0, **puzzles(*rows, advice={"right": 0.5}))).error
    assert "only the right advice is a capture in 6 of 6 puzzles" in error


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"clips": {"main": {"puzzles": "p.csv", "count": 1, "skip": 1}}}, "ask for 2 puzzles, and there are fewer"),
        ({"conditions": {"levels": {"a": {"explain": "gradient"}}}}, "no method for chess 'gradient'"),
        ({"conditions": {"levels": {"a": {"hide_score": True}}}}, "`hide_score` has no effect on chess puzzles"),
    ],
)
def test_keys_that_do_not_suit_puzzles_are_refused(tmp_path, keys, message):
    with pytest.raises(InvalidStudy, match=message):
        load(kit.write_study(tmp_path, 0, **puzzles(f"{LADDER},a2a7") | keys))


@pytest.mark.parametrize(("method", "warned"), [("moved-piece", True), ("sarfa", False)])
def test_a_map_of_the_moved_piece_is_warned_of_since_it_gives_the_move_away(tmp_path, method, warned):
    keys = puzzles(f"{LADDER},a2a7") | {"conditions": {"levels": {"map": {"explain": method}}}}
    warnings = " ".join(load(kit.write_study(tmp_path, 0, **keys)).warnings)
    assert ("gives away the answer to solve-puzzle" in warnings) == warned
