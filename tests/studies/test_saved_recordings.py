"""Recordings as other programs save them: with stacked frames, several games, one more row, or any kind of action."""

import json
import re
import shutil

import numpy as np
import pytest

from agents.errors import AgentError
from agents.recorded.picking import Picking
from agents.recorded.scanning import scan
from saliency.drawing.video import write_video
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.recorded import (
    ACTIONS,
    RATE,
    frames_of,
    game,
    items,
    opened,
    panels,
    picked,
    places,
    recorded,
    rendered,
    write_study,
)
from tests.support import ROOT

STEPS = np.arange(60)
FIRSTS, LASTS = np.isin(STEPS, (0, 13, 40)), np.isin(STEPS, (12, 39, 59))
GAMES = [range(13), range(13, 40), range(40, 60)]


def case(name, folder, old="", new=""):
    file = shutil.copytree(ROOT / "tests/studies/cases" / name, folder, dirs_exist_ok=True) / "study.yaml"
    file.write_text(file.read_text().replace(old, new))
    return file


def dots(item):
    """For each frame of a clip, the columns of the 48 in which row 20 is bright."""
    rows = (frame[int(20.5 * len(frame) / 48)].max(axis=1) for frame in frames_of(panels(item)[0]["file"]))
    return [np.flatnonzero(row[((np.arange(48) + 0.5) * len(row) / 48).astype(int)] > 100).tolist() for row in rows]


def columns(frames):
    return [np.flatnonzero(frame[20]).tolist() for frame in frames]


def test_stacked_frames_are_asked_about_and_then_show_the_newest_in_white(database, tmp_path):
    with pytest.raises(InvalidStudy, match=r"games/g.npz has 4 channels.*`stack: 4`.*`stack: 1`"):
        load(case("frame-stack", tmp_path))
    [item] = items(rendered(case("frame-stack", tmp_path, "fps:", "stack: 4, fps:")))
    assert dots(item) == [[8 + 2 * step, 9 + 2 * step] for step in range(5, 15)]
    last = frames_of(panels(item)[0]["file"])[-1].astype(int)
    assert last.max() > 240 and np.ptp(last, axis=2).max() < 10 and item.scene["answer"] == "Left"


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(
    ("colour", "stacked"),
    [
        (False, lambda some: np.stack(some, axis=-1)),  # Stable-Baselines3's VecFrameStack
        (False, lambda some: np.stack(some, axis=1)),  # Gymnasium's FrameStackObservation
        (True, lambda some: np.concatenate(some, axis=-1)),
        (True, lambda some: np.concatenate(some, axis=-1).transpose(0, 3, 1, 2)),  # after VecTransposeImage
        (True, lambda some: np.stack(some, axis=1)),
    ],
)
def test_no_stack_passes_unasked_and_each_gives_its_newest_frames(tmp_path, colour, stacked, count):
    frames = np.random.default_rng(0).integers(0, 256, (63, 16, 20, 3 if colour else 1), np.uint8)
    some = [frames[back : back + 60] if colour else frames[back : back + 60, ..., 0] for back in range(4 - count, 4)]
    games = [game(0) | {"frames": stacked(some)}]
    with pytest.raises(InvalidStudy, match="`stack: "):
        load(write_study(tmp_path, games))
    load(write_study(tmp_path, games, stack=count))
    assert (np.array(list(opened(games[0], stack=count).frames(range(60)))) == frames[3:]).all()


@pytest.mark.parametrize(("alpha", "keys"), [(255, {}), (128, {"stack": 1})])
def test_opaque_rgba_needs_no_word_and_other_rgba_one(database, tmp_path, alpha, keys):
    frames = np.concatenate([game(0)["frames"], np.full((60, 48, 96, 1), alpha, np.uint8)], axis=3)
    at = {"at": [{"game": "game-0", "step": 9}], "count": 1}
    [item] = items(rendered(write_study(tmp_path, [game(0) | {"frames": frames}], **at, **keys)))
    assert places(panels(item)[0]) == [(0, step) for step in range(5, 10)]


def test_a_named_moment_cannot_take_its_key_from_the_next_game(database, tmp_path):
    with pytest.raises(InvalidStudy, match=r"step 15 would reach into another game.*steps 9 to 14 or 24 to 29"):
        load(case("several-episodes", tmp_path))
    with pytest.raises(InvalidStudy, match=r"step 14 would reach into another game.*steps 9 to 12 or 24 to 27"):
        load(case("several-episodes", tmp_path, "step: 15}]", "step: 14}], horizon: 0.3"))
    [item] = items(rendered(case("several-episodes", tmp_path, "step: 15", "step: 24")))
    saved = np.load(tmp_path / "games/g.npz")
    assert dots(item) == columns(saved["frames"][15:25])
    assert item.scene["answer"] == ["Left", "Right"][saved["actions"][24, 0]]


@pytest.mark.parametrize(
    ("arrays", "marks", "games"),
    [
        ({"episode_starts": FIRSTS[:, None] * 1.0}, {}, GAMES),
        ({"terminals": STEPS == 12, "timeouts": STEPS == 39}, {}, GAMES),
        ({"terminations": STEPS == 39, "truncations": STEPS == 12}, {}, GAMES),
        ({"dones": LASTS}, {}, GAMES),
        ({"dones": FIRSTS}, {}, GAMES),
        ({"dones": STEPS == 12}, {}, [range(12), range(13, 60)]),
        ({"dones": STEPS == 12}, {"dones": "first"}, [range(12), range(12, 60)]),
        ({"dones": STEPS == 12}, {"dones": "last"}, [range(13), range(13, 60)]),
        ({"dones": LASTS}, {"dones": "none"}, [range(60)]),
        ({"round": np.cumsum(FIRSTS) * 7}, {"round": "number"}, GAMES),
        ({"terminated": STEPS >= 49}, {}, [range(50)]),  # padded to one length
    ],
)
def test_marks_part_the_games(arrays, marks, games):
    assert opened(game(0) | arrays, marks=marks).games == games


@pytest.mark.parametrize(
    "arrays",
    [{"episode_id": np.cumsum(FIRSTS)}, {"episode_starts": np.array([0, 13, 40])}, {"infos/was_reset": FIRSTS}],
)
def test_what_may_be_a_mark_is_asked_about(tmp_path, arrays):
    [name], games = arrays, [game(0) | arrays | {"terminals": np.zeros(60), "episode": np.full(60, 7)}]
    with pytest.raises(InvalidStudy, match=f"1 mistake:\n.*may part several games.*`marks: {{{name}: last}}`"):
        load(write_study(tmp_path, games))
    assert not any("marks" in one for one in load(write_study(tmp_path, games, marks={name: "none"})).warnings)


@pytest.mark.parametrize("select", ["random", "highlights", "decisive"])
@pytest.mark.parametrize("predicted", [True, False])
def test_no_search_finds_a_clip_or_an_answer_that_spans_two_games(select, predicted):
    arrays = game(0, 240) | {"terminals": np.arange(240) % 8 == 7, "actions": np.arange(240) // 4 % 3}
    arrays["values"] += np.eye(3)[arrays["actions"]]
    moments = picked([arrays], predicted, select=select, count=9, horizon=0.2, blind_limit=1).chosen.moments
    assert len(moments) == 9 and all(one.start // 8 == (one.stop - 1 + predicted) // 8 for one in moments)


def test_a_worker_refuses_a_named_moment_that_spans_two_games():
    picking = Picking(actions=ACTIONS, fps=10, seconds=0.5, at=[{"game": "a", "step": 13}])
    with pytest.raises(AgentError, match="a game's end between the steps 9 and 13"):
        scan(opened(game(0) | {"terminals": LASTS}), "0" * 12, picking, predicted=True, stops=[14])


def test_whole_games_come_from_one_file_in_turn(database, tmp_path):
    games = [game(0) | {"round": np.cumsum(FIRSTS)}, game(1) | {"round": np.full(60, 4)}]
    keys = {"marks": {"round": "number"}, "seconds": 2.5}
    protocol = rendered(write_study(tmp_path, games, blocks=[RATE], select="episode", count=4, **keys))
    expected = [[(0, step) for step in steps[:25]] for steps in GAMES] + [[(1, step) for step in range(25)]]
    assert [places(panels(item)[0]) for item in items(protocol)] == expected


def test_the_frame_after_a_videos_last_action_is_left_out(database, tmp_path):
    [item] = items(rendered(case("one-more-frame", tmp_path / "case")))
    assert len(dots(item)) == 10 and item.scene["answer"] == "Left"
    arrays = {"actions": game(5)["actions"]}
    file = write_study(tmp_path, [arrays], blocks=[RATE], select="episode", count=1, seconds=10)
    write_video(game(5, 61)["frames"], 30, tmp_path / "games/game-0.mp4", zoom=2)
    assert places(panels(items(rendered(file))[0])[0]) == [(5, step) for step in range(60)]
    write_video(game(5, 62)["frames"], 30, tmp_path / "games/game-0.mp4", zoom=2)
    assert "has 60 actions, and its video has more than 61 frames" in kit.render(file).error


def test_the_row_after_the_last_action_is_left_out(database, tmp_path):
    [item] = items(rendered(case("one-more-row", tmp_path / "case")))
    saved = np.load(tmp_path / "case/games/g.npz")
    assert dots(item) == columns(saved["frames"][5:15])
    shares = [share for _, share in json.loads(panels(item, "bars")[1]["timeline"])[-1][1]]
    assert np.divide(shares, max(shares)) == pytest.approx(
        saved["observations"][14] / saved["observations"][14].max(), abs=0.01
    )
    longer = game(0, 61) | {"actions": game(0, 61)["actions"][:60]}
    keys = {"levels": {"plain": None, "words": recorded("words")}, "blocks": [RATE], "select": "episode"}
    first, _ = items(rendered(write_study(tmp_path, [longer, game(1)], count=2, seconds=10, **keys)))
    assert places(panels(first)[0]) == [(0, step) for step in range(60)]
    assert json.loads(panels(first, "words")[1]["timeline"])[-1][1] == "*step* 59"


@pytest.mark.parametrize(
    ("actions", "keys"),
    [
        (np.linspace(-1, 1, 60), {"select": "highlights"}),
        (np.linspace(-1, 1, 120).reshape(60, 2), {"actions": []}),
    ],
)
def test_any_actions_will_do_where_nobody_is_asked_for_them(database, tmp_path, actions, keys):
    arrays = game(0) | {"actions": actions} | ({"values": STEPS / 60} if "actions" in keys else {})
    levels = {"plain": None, "did": recorded("actions"), "worth": recorded("values")}
    [item] = items(rendered(write_study(tmp_path, [arrays], levels, blocks=[RATE], count=1, **keys)))
    [span] = item.recipe["spans"]
    assert places(panels(item)[0]) == [(0, step) for step in range(span["start"], span["stop"])]
    assert len(json.loads(panels(item, "did")[1]["timeline"])[-1][1]) == actions[0].size


def test_a_moment_on_a_mark_that_may_mean_either_end_asks_which_it_means(tmp_path):
    games, at = [game(0) | {"dones": np.arange(60) == 20}], {"at": [{"game": "game-0", "step": 20}], "count": 1}
    with pytest.raises(InvalidStudy, match=re.escape("or say whether `dones` marks a game's first or last step")):
        load(write_study(tmp_path, games, **at))
    load(write_study(tmp_path, games, **at, marks={"dones": "last"}))
