import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from pydantic import ValidationError

from agents import AgentError
from agents.recorded.archive import ArrayArchive
from agents.recorded.choosing import choose
from agents.recorded.picking import Picking
from agents.recorded.scanning import scan
from agents.recording import Recording
from agents.selection import Moment, Selection, answer_options
from agents.spec import AgentSpec, EmulatorSettings, NetworkSpec
from tests import recorded


def spec(game, **settings):
    return AgentSpec(game=game, network=NetworkSpec(kind="a3c-gru", actions=4), **settings)


def at(*steps):
    return [{"seed": 1, "step": step} for step in steps]


def test_selections_are_read_without_heavy_libraries():
    code = "import sys, agents.selection; print({'torch', 'numba', 'ale_py', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_named_places_imply_the_method_and_the_count():
    selection = Selection(at=at(100, 300))
    assert (selection.select, selection.count) == ("explicit", 2)
    assert Selection.model_validate_json(selection.model_dump_json()) == selection
    assert selection.problems(spec("pong"), predicted=True) == []


@pytest.mark.parametrize(
    ("game", "keys", "predicted", "cause"),
    [
        ("pong", {"select": "junction"}, False, "needs the maze"),
        ("ms_pacman", {"select": "junction", "predicts": "action"}, True, "leave out `predicts: action`"),
        ("freeway", {"dimension": "Push"}, True, "`dimension` is for continuous actions"),
        ("no-such-game", {}, True, "cannot play here"),
        ("freeway", {"predicts": "move"}, True, "cannot be predicted in freeway"),
        ("freeway", {"stay": True}, True, "`stay` belongs to moves"),
        ("pong", {"select": "episode"}, True, "no next move"),
        ("pong", {"select": "episode", "count": 70}, False, "`episodes: 70`"),
        ("pong", {"select": "explicit"}, True, "needs `at`"),
        ("pong", {"select": "random", "at": at(100)}, True, "leave out `select: random`"),
        ("pong", {"count": 3, "at": at(100)}, True, "`at` lists 1"),
        ("pong", {"at": at(79)}, True, "too early for a clip of 4 seconds (80 steps)"),
        ("pong", {"at": at(179, 100)}, True, "steps 100 and 179 of seed 1 overlap"),
    ],
)
def test_keys_that_cannot_work_get_their_cause(game, keys, predicted, cause):
    [problem] = Selection(**keys).problems(spec(game), predicted=predicted)
    assert cause in problem


def test_an_agent_that_always_plays_the_same_game_is_pointed_out():
    steady = spec("pong", epsilon=0, emulator=EmulatorSettings(frame_skip=(4, 4)))
    assert "all its games are the same" in Selection().problems(steady, predicted=True)[0]
    assert Selection(episodes=1).problems(steady, predicted=True) == []


@pytest.mark.parametrize("keys", [{"count": 0}, {"count": 501}, {"seconds": float("nan")}, {"seed": -1}, {"at": 5}])
def test_values_out_of_range_are_refused(keys):
    with pytest.raises(ValidationError):
        Selection(**keys)


def test_options_follow_the_game():
    assert answer_options("pong", Selection()) == ("up", "down")
    assert answer_options("breakout", Selection(stay=True)) == ("left", "stay", "right")
    assert answer_options("freeway", Selection()) == ()


def test_a_key_depends_on_the_clip_and_not_on_what_was_recorded_after_it():
    def key(actions, start=1):
        return Moment(recording=Recording(agent="a", seed=0, actions=actions), start=start, stop=3).key

    assert key((0, 1, 2)) == key((0, 1, 2, 3))
    assert len({key((0, 1, 2)), key((0, 1, 1)), key((0, 1, 2), start=0)}) == 3


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"actions": ["Left", "LEFT"]}, "differ only in capital letters"),
        ({"dimensions": [{"name": "Push", "low": 0, "high": 1}] * 2}, "have the same name"),
        ({"dimensions": [{"name": "Push", "low": 1, "high": 1}]}, "`low` must be below `high`"),
    ],
)
def test_actions_of_recordings_that_cannot_be_told_apart_are_refused(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        Picking(fps=10, **keys)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"frames": np.zeros((3, 1, 9, 3), np.uint8)}, "frames of 9 by 1 pixels"),
        ({"actions": np.array(1)}, "need a row for each step"),
        ({f"step{step}": np.ones(1) for step in range(100)}, "more than 100 arrays"),
    ],
)
def test_a_recording_of_an_impossible_shape_is_refused(arrays, cause):
    with pytest.raises(AgentError, match=cause):
        recorded.opened(recorded.game(0, steps=3) | arrays)


@pytest.mark.parametrize(
    ("keys", "cause"), [({"count": 1}, "No other recording is left"), ({"count": 2}, "needs 2 games, and only 1")]
)
def test_too_few_whole_recordings_are_counted(keys, cause):
    picking = Picking(fps=10, select="episode", **keys)
    found = scan(recorded.opened(recorded.game(0)), "0" * 12, picking, predicted=False, whole=1)
    [only] = choose(
        [found], Picking(fps=10, select="episode"), predicted=False, foils=False, rejected=()
    ).chosen.moments
    with pytest.raises(AgentError, match=cause):
        choose([found], picking, predicted=False, foils=False, rejected=[only.key])


def test_a_recording_with_room_for_one_clip_has_no_foil():
    picking = Picking(fps=10, count=1, seconds=4)
    found = scan(recorded.opened(recorded.game(0, steps=60)), "0" * 12, picking, predicted=False)
    with pytest.raises(AgentError, match=r"too few others to be their foils\. You can add recordings"):
        choose([found], picking, predicted=False, foils=True, rejected=())


def test_an_array_too_large_to_hold_is_refused_with_the_remedy():
    np.savez(file := io.BytesIO(), rows=np.zeros((1, 64_000_001), bool), columns=np.zeros((32_000_001, 2), bool).T)
    archive = ArrayArchive(file)
    with pytest.raises(AgentError, match="more than 64 MB a step in 'rows'"):
        next(archive.rows("rows", [0]))
    with pytest.raises(AgentError, match=r"more than 64 MB in 'columns'\. Save it with numpy\.ascontiguousarray"):
        next(archive.rows("columns", [0]))
    with pytest.raises(AgentError, match=r"more than 64 MB in 'rows'$"):
        archive.whole("rows")


@pytest.mark.parametrize(("stated", "cause"), [(None, "is damaged"), (9 * 10**9, "unpacks to more than 8 GB")])
def test_an_archive_that_states_a_huge_header_or_array_is_refused_unread(stated, cause):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("frames.npy", np.lib.format.magic(2, 0) + (2**31).to_bytes(4, "little"))
        if stated:
            archive.getinfo("frames.npy").file_size = stated
    with pytest.raises(AgentError, match=cause):
        ArrayArchive(file)


def test_a_recorded_picture_out_of_range_is_named_with_its_step():
    game = recorded.opened(recorded.game(0, steps=3) | {"mine": np.arange(3.0).reshape(3, 1, 1, 1).repeat(3, 3)})
    with pytest.raises(AgentError, match="float64 outside 0 to 1 in `mine`, at step 2"):
        list(game.pictures("mine", range(3)))


def test_a_recorded_moment_at_which_two_actions_tie_is_neither_decisive_nor_named():
    actions = np.arange(60) % 2 * 2
    game = recorded.opened(recorded.game(0) | {"actions": actions, "values": np.eye(3)[actions]})
    picking = Picking(fps=10, actions=recorded.ACTIONS, select="decisive", seconds=0.5, horizon=0.2, lasts=0)
    assert scan(game, "0" * 12, picking, predicted=True).finds == ()
    with pytest.raises(AgentError, match="no answer at step 19: two actions are equally common"):
        scan(game, "0" * 12, picking, predicted=True, stops=[20])
