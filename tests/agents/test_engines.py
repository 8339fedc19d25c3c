import os
import re
import sys

import chess
import pytest

from agents import AgentError
from agents.boards import program as programs
from agents.boards.gnugo import gnugo
from agents.boards.go import read_sgf
from agents.boards.stockfish import stockfish
from tests.support import program

BACK_RANK = chess.Board("3r2k1/5ppp/8/8/8/8/5PPP/3R2K1 b - - 0 1")
GREETING = "option name MultiPV type spin default 1 min 1 max 500\nuciok"
# Black's last move takes the stone at B4, and White may not take back at once.
KO = b"(;SZ[5]KM[0.5]AB[ab][ba][bc]AW[bb][ca][cc][db];B[cb])"


@pytest.fixture
def fake_stockfish(tmp_path, monkeypatch):
    """Installs a program that greets like an engine, and runs the given code when asked to search."""

    def install(on_go, greets=True):
        path = tmp_path / "engine"
        path.write_text(
            f"#!{sys.executable}\nimport os, sys, time\nopen({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n"
            f"for line in sys.stdin:\n    if line == 'uci\\n' and {greets}: print({GREETING!r}, flush=True)\n"
            "    if line == 'isready\\n': print('readyok', flush=True)\n"
            f"    if line.startswith('go'):\n        {on_go}\n"
        )
        path.chmod(0o755)
        monkeypatch.setenv("STOCKFISH_PATH", str(path))

    return install


def test_every_legal_move_gets_the_value_that_the_engine_prints():
    board = chess.Board("r3k3/1p3pp1/8/3N4/8/8/1P3PP1/4K3 w - - 0 1")
    program("stockfish", "/usr/games")
    with programs.running("stockfish") as plain:
        asked = "uci", "setoption name MultiPV value 100", f"position fen {board.fen()}", "go depth 6"
        printed = "\n".join(plain.ask(*asked, until=lambda line: line.startswith("bestmove")))
    lines = re.findall(r"info depth 6 .* score cp (-?\d+) .* pv (\w+)", printed)
    with stockfish() as engine:
        values = engine.values(board, depth=6)
    assert set(values) == {move.uci() for move in board.legal_moves}
    assert list(values.items()) == [(move, int(score) / 100) for score, move in lines]


def test_mate_counts_forty_for_the_side_to_move_and_an_earlier_search_changes_nothing():
    program("stockfish", "/usr/games")
    with stockfish() as engine:
        first = engine.values(BACK_RANK)
        engine.values(chess.Board(), depth=4)
        assert engine.values(BACK_RANK) == first
        assert engine.values(BACK_RANK, among=["d8d5", "a1a2", "d8d1"]).keys() == {"d8d1", "d8d5"}
    assert first["d8d1"] == 40
    assert first["g8h8"] == -40


def test_a_missing_engine_is_named_with_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("STOCKFISH_PATH", str(tmp_path / "absent"))
    with pytest.raises(AgentError, match=r"STOCKFISH_PATH is .*absent"), stockfish():
        pass
    with pytest.raises(AgentError, match=r"not installed.*apt install absentfish"), programs.running("absentfish"):
        pass


@pytest.mark.parametrize(
    ("on_go", "cause"),
    [
        ("sys.exit(1)", "stopped unexpectedly"),
        ("time.sleep(600)", "no answer within 1 seconds"),
        ("print('info depth 1 multipv 1 score cp 5 nodes 1 pv d8d1\\nbestmove d8d1', flush=True)", "MultiPV"),
    ],
)
def test_an_engine_that_fails_gives_a_message_and_is_ended(fake_stockfish, tmp_path, on_go, cause):
    fake_stockfish(on_go)
    with pytest.raises(AgentError, match=cause), stockfish(answer_seconds=1 if "sleep" in on_go else 60) as engine:
        engine.values(BACK_RANK)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_program_that_is_no_engine_does_not_hang(fake_stockfish):
    fake_stockfish("pass", greets=False)
    with pytest.raises(AgentError, match="no answer"), stockfish(greeting_seconds=0.2):
        pass


def test_a_record_is_followed_through_setup_captures_and_ko():
    position = read_sgf(KO)
    black = {point for point, colour in position.stones.items() if colour == "black"}
    assert black == {"A4", "B5", "B3", "C4"}
    assert position.stones.keys() - black == {"C5", "C3", "D4"}
    assert (position.turn, position.ko, position.komi, position.played) == ("white", "B4", 0.5, None)
    before = read_sgf(KO, move_number=1)
    assert (before.turn, before.played, before.stones["B4"]) == ("black", "C4", "white")


@pytest.mark.parametrize(
    ("data", "turn", "stones"),
    [
        (b"\xef\xbb\xbf(;SZ[9]CA[GB2312]C[\xd6\xd0\xff]\r\n;B[aa](;W[bb])(;W[cc]))", "black", {"A9", "B8"}),
        (b"(;HA[2]AB[dd][pp])", "white", {"D16", "Q4"}),
        (b"(;SZ[9]AB[aa:ba]PL[W])", "white", {"A9", "B9"}),
        (b"(;SZ[9];B[ii];W[];B[tt])", "white", {"J1"}),
    ],
)
def test_records_are_read_as_programs_write_them(data, turn, stones):
    position = read_sgf(data)
    assert (position.turn, set(position.stones)) == (turn, stones)


@pytest.mark.parametrize(
    "head",
    [
        *(b"KM[0]HA[1]", b"HA[]", b"KM[]", b"PL[X]", b"PL[]", b"C[they played B[dd\\] once]"),
        "CA[Shift_JIS]GN[発表]".encode("shift_jis"),  # the last byte of 表 is a backslash
        "GN[評]CA[SJIS]".encode("shift_jis"),  # and that of 評 a closing bracket
        "CA[Big5]PB[許]".encode("big5"),
        "CA[gb2312]C[誠]".encode("gbk"),
        "CA[ISO-2022-JP]C[ぼぽ]".encode("iso2022_jp"),
        "CA[GBK]C[黑]".encode(),  # converted since
        b"CA[Shift_JIS]GN[\x95\\\\]",  # by a program that escapes bytes
        b"CA[unheard of]C[\xff]",
    ],
)
def test_no_header_costs_a_move(head):
    position = read_sgf(b"(;GM[1]SZ[9]" + head + b";B[cc];W[gg];B[cg])")
    assert position.stones == {"C7": "black", "G3": "white", "C3": "black"}
    assert (position.turn, position.komi) == ("white", 0)


def test_headers_are_read_in_their_usual_spellings():
    position = read_sgf(b"(;GM[]SZ[9:9]KM[6,5]PL[White]AB[aa])")
    assert (position.size, position.komi, position.turn) == (9, 6.5, "white")
    assert read_sgf(b"(;SZ[9]HA[1])").turn == "black"


@pytest.mark.parametrize(
    ("data", "number", "cause"),
    [
        (b"hello", None, "cannot be read"),
        (b"(;SZ[9];B[aa]", None, "cannot be read"),
        (b"(;SZ[9];B[pp])", None, "off the board"),
        (b"(;SZ[9]AB[pp])", None, "cannot be read: a point is off the board"),
        (b"(;SZ[9];B[aa];W[aa])", None, "move 2 .* A9, which is taken"),
        ("(;SZ[9]GN[発表];B[cc];W[gg])".encode("shift_jis"), None, r"swallows ;B\[cc\].*CA\[Shift_JIS\]"),
        (b"(;SZ[9]C[see\\]AB[cc];W[gg])", None, r"swallows AB\[cc\]"),
        (b"(;SZ[9];B[cc]C[(he is [1d]) good];W[gg])", None, r";W\[gg\] outside"),
        (b"(;SZ[9];B[cc]W[gg])", None, "move 1 .* shares its node"),
        (b"(;SZ[9];B[cc];w[gg])", None, "move 2 .* small letters"),
        (b"(;SZ[9]HA[2];W[gg])", None, "handicap of 2"),
        (b"(;SZ[9]KM[six])", None, r"KM\[six\]"),
        (b"(;SZ[9]AB[aa]PL[X])", None, r"PL\[X\]"),
        (b"(;SZ[9:13])", None, "square board"),
        (b"(;SZ[21])", None, "21 lines"),
        (b"(;GM[3])", None, "another game"),
        (b"(;SZ[5]AB[aa]AW[ab][ba])", None, "no liberties"),
        (KO, 3, "no position before move 3"),
        (b" " * 1_000_001, None, "at most 1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_refused_with_its_cause(data, number, cause):
    with pytest.raises(AgentError, match=cause):
        read_sgf(data, number)


def test_gnu_go_values_the_legal_points_and_not_the_ko():
    program("gnugo", "/usr/games")
    position = read_sgf(KO)
    with gnugo(level=1) as engine:
        values = engine.values(position)
        assert engine.values(position) == values
    empty = {column + row for column in "ABCDE" for row in "12345"} - position.stones.keys()
    # White at A5 would have no liberty and take nothing.
    assert values.keys() == empty - {"B4", "A5"} | {"pass"}
    assert values["pass"] == 0 < max(values.values())


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (f"#!{sys.executable}\ninput()", "stopped unexpectedly"),
        (f"#!{sys.executable}\nwhile True: print('thinking')", "answers with endless text"),
        (
            f"#!{sys.executable}\ninput(); print('? unknown command\\n= done', flush=True); input(); input()",
            "GNU Go refused '.*': unknown command",
        ),
        ("no program", "cannot be started"),
    ],
    ids=["stops", "endless", "refuses", "text"],
)
def test_a_go_engine_that_fails_is_named_with_the_cause(code, cause, tmp_path, monkeypatch):
    (path := tmp_path / "engine").write_text(code)
    path.chmod(0o755)
    monkeypatch.setenv("GNUGO_PATH", str(path))
    with pytest.raises(AgentError, match=cause), gnugo() as engine:
        engine.values(read_sgf(KO))


def test_a_depth_out_of_range_is_refused_and_illegal_moves_get_no_value():
    program("stockfish", "/usr/games")
    with pytest.raises(AgentError, match="GNU Go's level, from 1 to"), gnugo(0):
        pass
    with stockfish() as engine:
        assert engine.values(BACK_RANK, among=["a1a2"]) == {}
        with pytest.raises(AgentError, match="depth must be from 1 to"):
            engine.values(BACK_RANK, depth=0)


def test_a_chess_engine_that_is_no_program_is_named_with_its_path(tmp_path, monkeypatch):
    (path := tmp_path / "engine").write_text("no program")
    path.chmod(0o755)
    monkeypatch.setenv("STOCKFISH_PATH", str(path))
    with pytest.raises(AgentError, match=f"at {re.escape(str(path))} cannot be started"), stockfish():
        pass


def test_an_engine_that_has_closed_its_input_has_stopped(tmp_path, monkeypatch):
    (path := tmp_path / "engine").write_text("#!/bin/sh\nread line\nexec <&-\necho closed\nexec sleep 60\n")
    path.chmod(0o755)
    monkeypatch.setenv("GNUGO_PATH", str(path))
    with programs.running("gnugo") as engine:
        assert engine.ask("name", until=bool) == ["closed"]
        with pytest.raises(AgentError, match="stopped unexpectedly"):
            engine.ask("name", until=bool)
