import numpy as np
import pytest

import agents
import saliency
from agents.objects import detect
from saliency import Explanation, Scale, Scores, Shot
from saliency.experiments import sham
from saliency.experiments.trial import Trial
from saliency.shams.maps import motion_glow
from saliency.shot import as_drawn, frames
from tests.saliency.players import checkpoint, untrained

MOTION = Explanation(explain="sham", sham="motion")


@pytest.mark.parametrize("game", ["breakout", "pong"])
def test_both_shams_are_as_bright_as_the_real_map_and_the_unrelated_one_is_uncorrelated(game):
    real, unrelated, motion = sham.run(Trial([checkpoint(game)], seed=2, start=100, steps=60)).table
    assert motion["brightness"] == pytest.approx(1, abs=0.05)
    assert unrelated["brightness"] == pytest.approx(1, abs=0.25)
    assert abs(unrelated["correlation_with_real"]) < 0.1
    assert unrelated["frame_to_frame"] == pytest.approx(real["frame_to_frame"], abs=0.25)


@pytest.mark.parametrize("name", ["space-invaders", "ms-pacman"])  # the test above has the other two games
def test_the_motion_sham_changes_the_pixels_as_much_as_the_real_map(name):
    agent = agents.load(name)
    recording = agents.record(agent, 0, 156)

    def pixels(explanation):
        scores = explanation.scoring and saliency.score(agent, recording, 150, 156, explanation.scoring)
        return np.array(list(frames(Shot(agent, recording, 150, 156, scores), explanation, None)), np.int16)

    plain = pixels(Explanation())
    real, motion = (np.abs(pixels(each) - plain).sum() for each in (Explanation(explain="perturbation"), MOTION))
    assert motion / real == pytest.approx(1, abs=0.05)


def test_the_motion_sham_takes_the_real_maps_brightness_and_not_its_timing():
    agent, glow, real = untrained("recurrent"), np.zeros((2, 16, 16)), np.zeros((2, 16, 16))
    glow[:, 4:8, 4:8] = real[0, 10:14, 10:14] = 1
    scores = Scores(MOTION.scoring, 5, {"actor": glow, "real_actor": real, "stride": np.full(2, 5)})
    first, second = as_drawn(scores, Shot(agent, agents.record(agent, 0, 7), 5, 7), MOTION, Scale(tops={"actor": 1}))[
        "actor"
    ]
    np.testing.assert_array_equal(first, second)
    assert np.sqrt(first.max()) == pytest.approx(0.5, abs=0.03)  # two frames at half strength for one at full


def test_a_motion_sham_scored_before_it_was_matched_is_drawn_as_it_was(tmp_path):
    agent, glow = untrained("recurrent"), np.ones((1, 16, 16))
    np.savez(tmp_path / "old.npz", format=1, scoring='{"method": "sham", "sham": "motion"}', start=0, actor=glow)
    shot = Shot(agent, agents.record(agent, 0, 1), 0, 1, Scores.load(tmp_path / "old.npz"))
    unmatched, matched = (Explanation(explain="sham", sham="motion", match_brightness=each) for each in (False, True))
    assert (next(frames(shot, unmatched, None)) != next(frames(shot, Explanation(), None))).any()
    with pytest.raises(saliency.SaliencyError, match="were made with"):
        next(frames(shot, matched, None))


def test_the_motion_sham_lies_on_the_ball_whatever_the_agent_thinks():
    player, watcher = untrained("recurrent"), untrained("recurrent", seed=1)
    recording = agents.record(player, 0, 36)
    first, second = (saliency.score(agent, recording, 30, 36, MOTION.scoring)["actor"] for agent in (player, watcher))
    np.testing.assert_array_equal(first, second)
    for grid, step in zip(first, agents.replay(player, recording, 30), strict=True):
        ((row, column),) = (box.centre for box in detect(step.picture, "pong") if box.kind == "ball")
        assert grid[round((row - 35) / 10), round(column / 10)] > 0.7
        assert np.median(grid) < 0.01


@pytest.mark.parametrize("target", ["actor", "critic", "both"])
def test_the_legend_does_not_give_the_sham_away(target):
    real, placebo = (Explanation(explain=name, target=target) for name in ("perturbation", "sham"))
    assert placebo.legend("pong") == real.legend("pong")


def test_nothing_glows_where_only_the_score_outside_the_crop_changes():
    before, after = np.zeros((2, 210, 160, 3), np.uint8)
    after[:10] = 255
    assert np.array_equal(motion_glow(after, before, (35, 195), (16, 16)), np.zeros((16, 16)))
