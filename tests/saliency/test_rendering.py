"""Clips and stills, drawn from made-up scores so that the right picture is known."""

import tracemalloc
from itertools import combinations

import av
import numpy as np
import pytest
from PIL import ImageColor

import agents
import saliency
from agents.environments.atari_emulator import Emulator
from agents.objects import detect
from saliency import Explanation, SaliencyError, Scale, Scores, Shot
from saliency.displays.scoreboard import without_score
from saliency.drawing.geometry import on_screen
from saliency.experiments.colour_vision import DEFICIENCIES, as_seen
from saliency.shot import frames
from tests.saliency.players import SPECS, untrained

AGENT = untrained("recurrent")
GAME = agents.record(AGENT, 0, 130)
PLAIN, ACTOR = Explanation(), Explanation(explain="perturbation")
BOTH = Explanation(explain="perturbation", target="both")
UNIT = Scale(tops={"actor": 1, "critic": 1})


def shot_of(actor, critic=None, start=30):
    maps = {"actor": actor, "critic": actor * 0 if critic is None else critic, "stride": np.full(len(actor), 5)}
    scores = Scores(ACTOR.scoring, start, maps)
    return Shot(AGENT, GAME, start, start + len(actor), scores)


def decoded(path):
    with av.open(path) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)], np.int16)


def pictures(shot, explanation, scale=UNIT):
    return np.array(list(frames(shot, explanation, scale)))


def test_a_plain_clip_is_the_recorded_steps_enlarged_and_sharp(tmp_path):
    rendered = saliency.render([Shot(AGENT, GAME, 30, 36)], PLAIN, None, tmp_path / "clip.mp4")
    expected = np.array([step.picture for step in agents.replay(AGENT, GAME, 30, 36)]).repeat(4, 1).repeat(4, 2)
    errors = np.abs(decoded(tmp_path / "clip.mp4") - expected).max(axis=3)
    assert errors.mean() < 3
    assert (errors > 40).mean() < 1e-5
    assert (rendered.frames, rendered.fps) == (6, 20)


def test_conditions_share_their_format_and_no_file_names_them(tmp_path):
    formats = []
    for explanation in (PLAIN, BOTH):
        saliency.render([shot_of(np.ones((4, 16, 16)))], explanation, UNIT, tmp_path / "clip.mp4")
        content = (tmp_path / "clip.mp4").read_bytes()
        assert content.index(b"moov") < content.index(b"mdat")
        assert not any(word in content for word in (b"perturbation", b"recurrent", b"pong"))
        with av.open(tmp_path / "clip.mp4") as video:
            codec = video.streams[0].codec_context
            formats.append((codec.name, codec.pix_fmt, codec.extradata, video.duration, video.metadata))
    assert formats[0] == formats[1]
    assert formats[0][:2] == ("h264", "yuv420p")


@pytest.mark.parametrize(
    ("kind", "cells", "expected"), [("recurrent", 16, (76, 121)), ("stacking", 17, (51.25, 115.24))]
)
def test_a_cell_lands_on_the_screen_pixels_behind_it(kind, cells, expected):
    grid = np.zeros((cells, cells), np.float32)
    grid[4, 12] = 1  # the input's pixel (20, 60)
    drawn = on_screen(grid, 5, SPECS[kind].preprocessing).clip(min=0)
    centre = (np.indices(drawn.shape) + 0.5).reshape(2, -1) @ drawn.ravel() / drawn.sum()
    assert centre == pytest.approx(expected, abs=0.1)


def test_one_scale_serves_the_whole_set_and_ignores_an_outlier():
    clips = [
        shot_of(np.full((steps, 16, 16), peak)).scores for steps, peak in [(5, 1.0), (14, 4.0), (1, 1e6), (80, 0.0)]
    ]
    scale = saliency.colour_scale(ACTOR, iter(clips))
    assert scale.tops == {"actor": 4}
    assert scale.strength("actor", np.array([0, 1, 4, 1e6])).tolist() == [0, 0.5, 1, 1]


def test_sprites_stand_out_under_the_strongest_map_by_brightness_alone():
    (drawn,), (plain,) = (pictures(shot_of(np.ones((1, 16, 16))), each) for each in (ACTOR, PLAIN))
    brightness = drawn @ [0.299, 0.587, 0.114]
    boxes = detect(plain, "pong")
    assert len(boxes) == 3
    for box in boxes:
        row = int(box.centre[0])
        assert brightness[row, box.left] - brightness[row, box.left - 1] > 40


@pytest.mark.parametrize("deficiency", DEFICIENCIES)
def test_colour_blind_people_can_tell_actor_from_critic_from_background(deficiency):
    actor, critic = np.zeros((2, 1, 16, 16))
    actor[0, 8, 5] = critic[0, 8, 10] = 1
    spots = pictures(shot_of(actor, critic, start=5), BOTH)[0, 116, [51, 101, 76]]
    legend = [ImageColor.getrgb(entry.colour) for entry in BOTH.legend("pong")]
    assert np.abs(spots[:2] - legend).max() < 0.16 * 255  # a glow is 85% opaque
    assert min(np.linalg.norm(a - b) for a, b in combinations(as_seen(spots, deficiency).astype(int), 2)) > 100


def test_helping_and_harming_objects_differ_in_colour_and_in_grey():
    colour, grey = Explanation(explain="object"), Explanation(explain="object", style="grey", shapes="boxes")
    arrays = {"actor": np.array([[1, -1, 0]]), "boxes": np.array([[[60, 40, 64, 44], [60, 90, 64, 94], [0, 0, 0, 0]]])}
    shot = Shot(AGENT, GAME, 5, 6, Scores(colour.scoring, 5, arrays))
    helps, harms = pictures(shot, colour)[0, 62, [42, 92]].astype(int)
    assert helps[2] - helps[0] > 100 and harms[0] - harms[2] > 100
    assert pictures(shot, grey)[0, 62, [42, 92, 66], 0].tolist() == [255, 1, 128]


@pytest.mark.parametrize("target", ["actor", "critic"])
def test_the_legend_of_objects_has_the_two_colours_that_are_drawn(target):
    explanation = Explanation(explain="object", target=target)
    assert [entry.colour for entry in explanation.legend("pong")] == [explanation.colour, explanation.second_colour]


def test_beside_leaves_the_game_untouched_and_the_plain_clip_as_wide():
    shot = shot_of(np.ones((2, 16, 16)))
    explained, plain = (pictures(shot, each.model_copy(update={"layout": "beside"})) for each in (ACTOR, PLAIN))
    assert explained.shape == plain.shape
    np.testing.assert_array_equal(explained[:, :, :160], pictures(shot, PLAIN))
    assert explained[0, 60, 240, 2] > 200 > plain[0, 60, 240, 2]


@pytest.mark.parametrize(("count", "steps"), [(1, [38]), (3, [30, 34, 38]), (4, [30, 33, 35, 38])])
def test_stills_are_evenly_spaced_and_end_with_the_last_frame(count, steps):
    stills = saliency.render_stills(Shot(AGENT, GAME, 30, 39), PLAIN, None, count)
    expected = [step.picture for step in agents.replay(AGENT, GAME, 30, 39) if step.index in steps]
    np.testing.assert_array_equal([np.asarray(still)[::4, ::4] for still in stills], expected)


def test_a_summary_joins_its_shots_with_a_black_pause(tmp_path):
    saliency.render([Shot(AGENT, GAME, 30, 33), Shot(AGENT, GAME, 90, 92)], PLAIN, None, tmp_path / "summary.mp4")
    assert [frame.max() > 20 for frame in decoded(tmp_path / "summary.mp4")] == [True] * 3 + [False] * 8 + [True] * 2


def test_a_shot_takes_its_own_steps_out_of_longer_scores():
    actor = np.zeros((6, 16, 16))
    actor[3] = 1
    shot = Shot(AGENT, GAME, 32, 35, shot_of(actor).scores)
    assert (pictures(shot, ACTOR) != pictures(shot, PLAIN)).any(axis=(1, 2, 3)).tolist() == [False, True, False]


@pytest.mark.parametrize("game", ["breakout", "pong", "space_invaders", "ms_pacman"])
def test_hiding_the_score_removes_the_digits_and_no_object(game):
    emulator, rng, boards = Emulator(game, AGENT.spec.emulator, 0), np.random.default_rng(0), set()
    rows = {"breakout": np.s_[:17], "pong": np.s_[:24], "space_invaders": np.s_[:21], "ms_pacman": np.s_[172:]}[game]
    for step in range(500):
        emulator.step(rng.integers(4))
        if step % 20 == 10:
            screen = emulator.frames.picture
            hidden = without_score(screen, game)
            assert detect(hidden, game) == detect(screen, game)
            if not any(box.top < 21 for box in detect(screen, game)):
                assert len(np.unique(hidden[rows].reshape(-1, 3), axis=0)) == 1
            assert game != "space_invaders" or not (hidden[180:195] == (162, 134, 56)).all(axis=2).any()
            boards.add(screen[rows].tobytes())
    assert len(boards) > 1


def test_a_clip_ten_times_as_long_takes_no_more_memory(tmp_path):
    peaks = []
    for steps in (10, 100):
        shot = shot_of(np.ones((steps, 16, 16)))
        tracemalloc.start()
        saliency.render([shot], ACTOR, UNIT, tmp_path / "clip.mp4")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("shot", "explanation", "cause"),
    [
        (Shot(AGENT, GAME, 0, 2), ACTOR, "needs scores"),
        (Shot(AGENT, GAME, 29, 32, shot_of(np.ones((2, 16, 16))).scores), ACTOR, "steps 30 to 31 were scored"),
        (shot_of(np.ones((2, 16, 16))), Explanation(explain="gradient"), "these scores were made with"),
    ],
)
def test_scores_that_do_not_fit_are_refused_and_the_old_file_stays(shot, explanation, cause, tmp_path):
    (tmp_path / "clip.mp4").write_text("old")
    with pytest.raises(SaliencyError, match=cause):
        saliency.render([shot], explanation, UNIT, tmp_path / "clip.mp4")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_damaged_or_pickled_file_of_scores_is_refused(tmp_path):
    shot_of(np.random.default_rng(0).random((2, 16, 16))).scores.save(tmp_path / "whole.npz")
    whole = (tmp_path / "whole.npz").read_bytes()
    for index, content in enumerate([b"", whole[:-40], whole[:700] + bytes(40) + whole[740:]]):
        (tmp_path / f"{index}.npz").write_bytes(content)
    np.savez(tmp_path / "3.npz", format=1, actor=np.array([{}], object))
    for index in range(4):
        with pytest.raises(SaliencyError, match="not a file of scores"):
            Scores.load(tmp_path / f"{index}.npz")
