"""Studies of games that were played elsewhere."""

import io
import json
import re
import tracemalloc
import zipfile
from collections import Counter

import numpy as np
import pytest
from ruamel.yaml import YAML

from agents.errors import AgentError
from agents.recorded.choosing import choose
from agents.recorded.game import RecordedGame
from agents.recorded.picking import Picking
from agents.recorded.scanning import scan
from saliency.drawing.video import write_video
from saliency.scores import Scores
from studies.models import Job
from studies.protocols.content import Panel
from studies.storage.files import fetch
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.recorded import (
    ACTIONS,
    BITS,
    CLIPS,
    RATE,
    cells_of,
    frames_of,
    game,
    items,
    opened,
    panels,
    picked,
    places,
    recorded,
    rendered,
    write_games,
    write_study,
)
from tests.support import ROOT


def at(*steps):
    return [{"game": "game-0", "step": step} for step in steps]


def test_a_clip_and_its_displays_end_on_the_step_whose_action_is_its_answer(database, tmp_path):
    levels = {"plain": None, "map": recorded("attention"), "bars": recorded("values"), "words": recorded("words")}
    levels["running"] = recorded("words") | {"show_words": "every-step"}
    levels["late"] = recorded("words") | {"at_decision": True}
    with pytest.raises(InvalidStudy, match="`values` shows what the agent is about to do"):
        load(write_study(tmp_path, levels=levels))
    file = write_study(tmp_path, levels=levels, blocks=[kit.TRIALS | {"feedback": True}])
    study = kit.publish(file)
    for item in items(study.protocol):
        shown = places(panels(item)[0])
        number, stop = shown[-1][0], shown[-1][1] + 1
        arrays, steps = game(number), range(stop - 5, stop)
        assert shown == [(number, step) for step in steps] == places(panels(item, "map")[0])
        assert item.scene["answer"] == ACTIONS[arrays["actions"][stop - 1]]
        lit = [cells_of(frame, 4)[:, 2].argmax() for frame in frames_of(panels(item, "map")[0]["file"])]
        assert lit == [step % BITS for step in steps]
        said = [f"*step* {n}" for n in steps]
        for level, expected in {"running": said, "words": said[-1:], "late": ["", said[-1]]}.items():
            assert [words for _, words in json.loads(panels(item, level)[1]["timeline"])] == expected
        labels, shares = zip(*Panel(**panels(item, "bars")[1]).changes[-1][1], strict=True)
        values = arrays["values"][stop - 1]
        assert list(labels) == ACTIONS and np.divide(shares, max(shares)) == pytest.approx(
            values / values.max(), abs=0.01
        )
    assert sorted(item.scene["answer"] for item in items(study.protocol)) == sorted(ACTIONS)
    assert any("cannot be replayed" in warning for warning in study.protocol.findings["warnings"])
    kit.Person(study).start().finish()
    tables = kit.exported(study, tmp_path / "export")
    assert [row["correct"] for row in tables["trials"]].count("1") == 1
    assert {row["agent"] for row in tables["items"]} <= {"games/game-0.npz", "games/game-1.npz"}


def test_highlights_are_the_most_important_steps_of_all_games():
    games, peaks = [game(number % 16) for number in range(30)], [(29, 30), (17, 0), (29, 59), (3, 12)]
    for height, (number, step) in zip((9, 8, 7, 6), peaks, strict=True):
        games[number]["values"][step] = height, 0, -np.inf
    moments = picked(games, select="highlights", count=4).chosen.moments
    assert [(m.recording.seed, m.start, m.stop) for m in moments] == [
        (29, 27, 32),
        (17, 0, 5),
        (29, 55, 60),
        (3, 9, 14),
    ]


def test_an_agent_that_mostly_repeats_itself_gives_a_set_on_which_that_rule_fails():
    sticky = game(0, 240) | {"actions": np.arange(240) // 10 % 3}
    chosen = picked([sticky], predicted=True, count=12).chosen
    repeats = [sticky["actions"][m.stop - 2] == sticky["actions"][m.stop - 1] for m in chosen.moments]
    assert chosen.blind_scores == {"does the same again": pytest.approx(np.mean(repeats))}
    assert np.mean(repeats) <= 0.7  # of all its steps, 0.9
    assert Counter(moment.answer for moment in chosen.moments) == dict.fromkeys(ACTIONS, 4)


def test_answers_against_the_values_are_counted_and_decisive_leaves_them_out():
    exploring = game(0, 200) | {"actions": np.arange(200) % 3}
    for select, expected in ("random", True), ("decisive", False):
        found = picked([exploring], predicted=True, count=9, select=select, blind_limit=1)
        against = sum(exploring["values"][m.stop - 1].argmax() != (m.stop - 1) % 3 for m in found.chosen.moments)
        assert found.against_values == against and bool(against) == expected


def test_lasts_takes_only_actions_that_the_agent_keeps_to():
    actions = game(0, 400)["actions"]
    for moment in picked([game(0, 400)], predicted=True, count=6, lasts=0.3).chosen.moments:
        assert {ACTIONS[one] for one in actions[moment.stop - 1 : moment.stop + 2]} == {moment.answer}


def test_a_failed_search_names_its_set_and_advice_that_works(database, tmp_path):
    error = kit.render(write_study(tmp_path, count=30)).error
    [advice] = re.findall(r"The clip set 'main': Found \d+ of 30 .* It works with `(.*?)`", error)
    assert kit.render(write_study(tmp_path, **{"count": 30} | YAML().load(f"{{{advice}}}"))).state == "ready"


def test_a_game_gives_as_many_clips_as_fit_into_it_and_says_so_beyond_that():
    assert sorted(m.start for m in picked([game(0)], count=12).chosen.moments) == list(range(0, 60, 5))
    with pytest.raises(AgentError, match="Found only 12 moments"):
        picked([game(0)], count=13)
    assert picked([game(0) | {"frames": np.zeros((60, 8, 8, 3), np.uint8)}]).alike and not picked([game(0)]).alike


def test_no_other_set_shows_an_answer_and_a_rejected_clip_is_replaced_alone(database, tmp_path):
    def spans(protocol, clips):
        return [span for item in items(protocol, clips) for span in item.recipe["spans"]]

    clips = {"summary": CLIPS | {"join": True}, "practice": CLIPS | {"count": 2}, "main": CLIPS}
    blocks = [RATE | {"clips": "summary"}, kit.TRIALS | {"clips": "practice", "practice": True}, kit.TRIALS]
    file = write_study(tmp_path, [game(0, 120)], clips=clips, blocks=[{"page": "example.md"}, *blocks[::-1]])
    (tmp_path / "example.md").write_text("{{example}}")
    before = rendered(file)
    used = [
        step
        for name in clips
        for span in spans(before, name)
        for step in range(span["start"], span["stop"] + (name != "summary"))
    ]
    [example] = before.items.get(deck__contains="example").recipe["spans"]
    drawn = [job.payload["shots"][0] for job in Job.objects.filter(kind="recorded clip")]
    sequels = [one for one in drawn if one["start"] + 1 in [span["stop"] for span in spans(before, "practice")]]
    decisions = {span["stop"] - 1 for span in spans(before, "main")}
    assert len(sequels) == 2 and not any(decisions & {*range(one["start"], one["stop"])} for one in sequels)
    used += range(example["start"], example["stop"] + 1)
    assert len(used) == len(set(used)) == 3 * 5 + 6 * 6
    first, *kept = spans(before, "main")
    new, *others = spans(rendered(file, rejected={"main": {first["key"]: "Dull"}}), "main")
    assert others == kept and abs(new["start"] - first["start"]) > 5


def test_two_folders_give_pairs_of_summaries_each_from_other_games(database, tmp_path):
    write_games(tmp_path / "other", [game(2), game(3)])
    keys = {"recordings": {"old": "games", "new": "other"}, "join": True, "summaries": 2, "count": 2}
    pairs = items(rendered(write_study(tmp_path, blocks=[RATE | {"task": "compare-agents"}], **keys)))
    assert [item.name for item in pairs] == ["main-old-vs-new-01", "main-old-vs-new-02"]
    games = [[[number for number, _ in places(panels(item, side=side)[0])] for side in (0, 1)] for item in pairs]
    assert games == [[[0] * 10, [2] * 10], [[1] * 10, [3] * 10]]


def test_a_video_stands_for_the_frames_and_must_have_one_for_each_action(database, tmp_path):
    arrays = game(5)
    frames = arrays.pop("frames")
    file = write_study(tmp_path, [arrays], at=at(40, 7), count=2)
    write_video(frames, 30, tmp_path / "games/game-0.mp4", zoom=2)
    shown = [(places(panels(item)[0]), item.scene["answer"]) for item in items(rendered(file))]
    assert shown == [([(5, n) for n in range(t - 4, t + 1)], ACTIONS[arrays["actions"][t]]) for t in (40, 7)]
    write_video(frames[1:], 30, tmp_path / "games/game-0.mp4", zoom=2)
    assert "games/game-0.npz has 60 actions, and its video has 59 frames" in kit.render(file).error


def test_a_sham_has_the_real_values_elsewhere_and_maps_can_be_matched(database, tmp_path):
    levels = {"map": recorded("attention"), "sham": {"explain": "sham", "like": "map"}}
    levels["glow"] = levels["sham"] | {"sham": "motion"}
    protocol = rendered(write_study(tmp_path, levels=levels, count=2, blocks=[RATE | {"task": "match-map"}]))
    assert sorted(item.scene["answer"] for item in items(protocol)) == ["match", "mismatch"]
    assert [panel["kind"] for panel in panels(items(protocol)[0], "sham", 1)] == ["image"] * 3
    shams = [job for job in Job.objects.filter(kind="recorded scores") if "lent" in job.payload]
    assert len(shams) == 4
    for job in shams:
        maps = Scores.load(fetch(job.result["files"][0], tmp_path))["heat_over_picture"]
        if job.payload["scoring"]["sham"] == "motion":  # only the top two rows ever change
            assert maps[:, :2].mean() > 100 * maps[:, 4].mean()
        else:
            assert (np.sort(maps.reshape(len(maps), -1))[:, -2:] == [0, 1]).all() and not maps[:, 4].any()


def test_the_manuals_ten_lines_write_a_game_for_the_manuals_study(database, tmp_path, monkeypatch):
    page = (ROOT / "docs/guides/material/recordings.md").read_text(encoding="utf-8")
    [code], [keys] = (re.findall(rf"(?s)```{kind}\n(.*?)```", page) for kind in ("python", "yaml"))
    assert len(code.splitlines()) == 10
    (tmp_path / "games").mkdir()
    monkeypatch.chdir(tmp_path)
    exec(code.replace('"rgb_array"', '"rgb_array", max_episode_steps=130'), {})
    protocol = rendered(kit.write_study(tmp_path, items=0, **YAML().load(keys)))
    assert sorted(item.scene["answer"] for item in items(protocol)) == ["Left", "Left", "Right", "Right"]


@pytest.mark.parametrize(
    "change",
    [
        lambda frames: frames / 255,
        lambda frames: frames.astype(">i4"),
        lambda frames: frames[..., 0],
        lambda frames: np.concatenate([frames, frames[..., :1]], axis=3),
        np.asfortranarray,
    ],
)
def test_frames_as_frameworks_save_them_are_the_same_frames(change):
    arrays = game(1)
    found = opened(arrays | {"frames": change(arrays["frames"]), "actions": arrays["actions"][:, None] * 1.0})
    assert np.array_equal(list(found.frames([3, 50])), arrays["frames"][[3, 50]])
    assert np.array_equal(found.actions, arrays["actions"])


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a recording was unpickled",)


@pytest.mark.parametrize(
    ("arrays", "keys", "message"),
    [
        ({"actions": np.array([Trap()] * 60)}, {}, "game-1.npz has pickled Python objects in 'actions'"),
        ({"actions": None}, {}, "game-1.npz has no array `actions`"),
        ({"frames": None}, {}, "no video of the same name"),
        ({"actions": np.zeros(58)}, {}, "60 frames and 58 actions.*only the file's last action may have one more"),
        ({"actions": np.full(60, 3)}, {}, "the action 3 at step 0.*from 0 to 2"),
        ({"actions": np.full(60, 0.5)}, {}, "the action 0.5 at step 0"),
        ({"actions": np.zeros((60, 2))}, {}, "An action is one whole number.*only where nobody predicts them"),
        ({"actions": np.full(60, 0.5)}, {"blocks": [RATE], "select": "decisive"}, "the action 0.5 at step 0"),
        ({}, {"actions": []}, "needs from 2 to 18 different names under `actions`"),
        ({}, {"actions": [], "blocks": [RATE], "select": "decisive"}, "needs the names of the `actions`"),
        ({"actions": np.zeros(108_001)}, {}, "108,001 steps, and the limit is 108,000"),
        ({"frames": np.zeros((60, 3, 8, 8))}, {}, "Put the colours last"),
        ({"frames": np.zeros((60, 8, 8, 3))}, {}, "game-1.npz has frames of 8 by 8 pixels, and games/game-0.npz of 96"),
        ({"frames": np.zeros((60, 4, 48, 96))}, {}, "say how many, as in `stack: 4`"),
        ({"frames": np.zeros(())}, {}, r"the shape \(\), not"),
        ({}, {"stack": 4}, r"the shape \(48, 96, 3\) a step, which does not fit `stack: 4`"),
        ({}, {"marks": {"ends": "last"}}, "no array 'ends' with one value for each step"),
        ({}, {"marks": {"actions": "last"}}, "other values than 0 and 1 in 'actions'"),
        ({}, {"blocks": [RATE], "select": "episode"}, "this needs 3 games, and the folder games has 2"),
        ({"values": np.zeros((60, 2))}, {}, r"not numbers of the shape \(60, 3\)"),
        ({"values": np.full((60, 3), np.nan)}, {}, "NaN or an infinite number in `values`"),
        ({"values": None}, {"select": "highlights"}, "games/game-1.npz has no array `values`"),
        ({"attention": None}, {"levels": {"a": recorded("attention")}}, "games/game-1.npz differs"),
        ({}, {"levels": {"a": recorded("atention")}}, "no array 'atention'.*only actions, attention"),
        ({}, {"levels": {"a": {"explain": "sarfa"}}}, "sarfa needs an agent that we play"),
        ({}, {"levels": {"a": {"select": "disagreements"}}}, "needs agents that we play"),
        ({}, {"levels": {"a": recorded("words"), "b": {"explain": "sham", "like": "a"}}}, "cannot imitate"),
        ({}, {"levels": {"a": recorded("x")}, "clips": {"main": {"agent": "pong"}}}, "an agent that we play has none"),
        ({}, {"recordings": "../games"}, "a folder inside the study's"),
        ({}, {"recordings": "gmes"}, "there is no folder gmes"),
        ({}, {"seconds": 6.1}, "a clip needs 61 steps, and the longest game in games has 60"),
        ({}, {"at": [{"game": "game-0", "step": 60}], "count": 1}, "steps 4 to 59, and not on step 60"),
        ({}, {"select": "explicit"}, "`select: explicit` and `at` go together"),
        ({}, {"at": at(20)}, "`count` is 3, but `at` lists 1"),
        ({}, {"at": [{"game": "game0", "step": 20}], "count": 1}, "Did you mean 'game-0'"),
        ({}, {"at": at(20, 24), "count": 2}, "at steps 20 and 24 of game-0 overlap"),
        ({}, {"at": at(20), "count": 1, "blocks": [RATE | {"task": "match-map"}]}, "needs other moments to choose"),
        ({}, {"select": "episode", "count": 2}, "a whole game has no next action"),
        ({}, {"blocks": [RATE | {"task": "compare-agents"}]}, "compare-agents needs two agents or more"),
        ({}, {"blocks": [RATE], "join": True, "summaries": 3}, "needs 3 games, each in a file of its own.* has 2"),
        ({}, {"levels": {"a": {"hide_score": True}}}, "`hide_score` needs an agent that we play"),
        ({}, {"games": [game(0) | {"wide": np.zeros((60, 999))}], "levels": {"a": recorded("wide")}}, "999 numbers a"),
        ({}, {"games": []}, "has 0 .npz files"),
    ],
)
def test_a_mistake_is_named_before_anything_is_rendered(tmp_path, arrays, keys, message):
    second = {name: array for name, array in (game(1) | arrays).items() if array is not None}
    with pytest.raises(InvalidStudy, match=message):
        load(write_study(tmp_path, **{"games": [game(0), second]} | keys))


def test_a_damaged_file_is_refused_and_so_is_one_that_claims_more_than_it_holds():
    np.savez(whole := io.BytesIO(), **game(0, 6))
    data, rng = whole.getvalue(), np.random.default_rng(0)
    for place in (*rng.integers(len(data), size=40), *range(0, 200, 3), *range(len(data) - 350, len(data), 2)):
        for changed in (data[:place], data[:place] + bytes([data[place] ^ 255]) + data[place + 1 :]):
            try:
                (found := RecordedGame(io.BytesIO(changed), None, ACTIONS)).verify()
            except AgentError:
                continue
            assert np.array_equal(list(found.frames(range(6))), game(0, 6)["frames"])  # a date was hit, say
    with zipfile.ZipFile(claim := io.BytesIO(), "w") as archive, archive.open("frames.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(AgentError, match="is damaged"):
        RecordedGame(claim, None, ACTIONS)


def test_memory_grows_neither_with_the_games_nor_with_a_games_frames():
    def peak(work):
        tracemalloc.start()
        work()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    picking = Picking(actions=ACTIONS, fps=10, count=3, seconds=0.5)
    stored = scan(opened(game(0)), "0" * 12, picking, predicted=False)
    text = stored.model_dump_json()

    def composing(count):
        scans = (stored.model_validate_json(text.replace('"seed":0', f'"seed":{n}')) for n in range(count))
        return peak(lambda: choose(scans, picking, predicted=False, foils=False, rejected=()))

    assert composing(120) < 1.5 * composing(20)
    long = opened({"frames": np.zeros((600, 200, 300, 3), np.uint8), "actions": np.zeros(600)})  # 108 MB
    assert peak(lambda: scan(long, "0" * 12, picking, predicted=False)) < 60e6


def test_answers_against_the_values_and_an_option_that_is_never_right_are_warned_of(database, tmp_path):
    arrays = game(0) | {"values": np.tile([1.0, 0, 0], (60, 1)), "actions": np.arange(60) % 2 * 2}
    warnings = " ".join(rendered(write_study(tmp_path, [arrays], at=at(10, 21, 41))).findings["warnings"])
    assert "2 of the 3 answers in main are not the action of the highest value" in warnings
    assert "no clip in main has the answer Stay. People may learn that, and then guess better than 1 in 3" in warnings


def test_no_other_set_shows_the_moment_that_a_map_was_taken_from(database, tmp_path):
    clips = {"maps": CLIPS | {"count": 2}, "main": CLIPS | {"count": 6}}
    blocks = [{"task": "match-map", "clips": "maps"}, RATE]
    protocol = rendered(write_study(tmp_path, [game(0, 80)], {"map": recorded("attention")}, clips, blocks))
    spans = {(span["start"], span["stop"]) for item in protocol.items.all() for span in item.recipe["spans"]}
    steps = [step for span in spans for step in range(*span)]
    assert len(spans) == 2 + 1 + 6 and len(steps) == len(set(steps))


def test_only_the_first_five_damaged_files_are_named(tmp_path):
    with pytest.raises(InvalidStudy) as raised:
        load(write_study(tmp_path, [{"frames": game(0, 6)["frames"]}] * 7))
    assert re.findall(r"game-(\d)\.npz has no array `actions`", str(raised.value)) == [*"01234"]


def test_a_folder_that_links_out_of_the_study_is_refused(tmp_path):
    write_games(tmp_path / "elsewhere", [game(0)])
    file = write_study(tmp_path / "study", recordings="linked")
    (tmp_path / "study/linked").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InvalidStudy, match="linked lies outside the study's folder"):
        load(file)
