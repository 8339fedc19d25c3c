from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import agents
import saliency
from agents.moments.tracking import Sighting
from agents.selection import MAX_EPISODES, Place
from saliency import Explanation, SaliencyError
from saliency.forecast import actions, cases, notes, observers, showing, viewing, wording
from saliency.forecast.hardness import hardened
from saliency.forecast.observers import Marking, sit
from saliency.shot import frames
from tests.agents.checkpoints import balancer
from tests.agents.scripted import scripted
from tests.saliency.players import cache_for

SHORT = agents.Selection(seconds=0.25, horizon=0.25, stability=0)


def test_a_planted_gain_is_found_and_a_sham_gains_nothing(registering):
    """One method's map is faintly lit in a far corner, on the side to which the paddle will move."""
    agent = agents.load("breakout")
    batches = cases.Sampler(agent, SHORT, [0]).games(8, 6, 0)  # the games that the forecast will play
    answers = {(case.seed, last.index): case.answer for batch in batches for case, last in batch.cases.items()}

    @saliency.method("telling", legend="The answer", run_up=0)
    def telling(clip):
        sides = [answers.get((clip.seed, step.index)) for step in clip.steps]
        maps = np.random.default_rng(0).random((len(sides), 80, 80))
        for row, side in enumerate(sides):
            maps[row, :10, slice(10) if side == "left" else slice(70, 80)] += 0.5
        yield from (saliency.Heat(one, stride=1) for one in maps)

    shown = {"told": Explanation(explain="telling"), "sham": Explanation(explain="sham", sham="motion")}
    found = saliency.forecast_gains(agent, SHORT, shown, games=8, seconds=6)
    plain, told, sham = found.conditions
    assert (plain.name, plain.gain, found.games, found.chance) == ("(plain)", None, 8, 0.5)
    assert told.gain.low > 0 and told.hard.gain.low > 0
    assert sham.gain.low <= 0 <= sham.gain.high and sham.hard.gain.low <= 0 <= sham.hard.gain.high
    assert told.gain.value == pytest.approx(told.accuracy - plain.accuracy)
    assert plain.curve[0].moments == 10 and plain.curve[0].accuracy < plain.curve[-1].accuracy == plain.accuracy
    said = list(wording.findings(found))
    assert said[1].startswith("With told, a gain") and said[2].startswith("With sham, no clear gain")


def test_an_observer_cannot_recall_a_game_that_it_is_tested_on():
    rng = np.random.default_rng(0)
    games = np.arange(40).repeat(10)
    marked = rng.random((40, 3))[games].astype(np.float32)  # tells the game, whose answers are all the same
    marks = sit(marked, games, rng.choice(["left", "right"], 40)[games])
    found = Marking(games, np.ones(400)).standing(marks, None)
    assert found.low < 0.5 < found.high < 0.8


def test_with_games_of_one_size_the_interval_is_that_of_a_t_test_on_their_means():
    marks = (np.random.default_rng(0).random((12, 30)) < np.linspace(0.4, 0.8, 12)[:, None]).astype(float)
    found = Marking(np.arange(12).repeat(30), np.ones(360)).mean(marks.ravel())
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(marks.mean(axis=1), 0).confidence_interval())


def test_a_perfect_score_keeps_an_interval():
    assert Marking(np.arange(10).repeat(10), np.ones(100)).mean(np.ones(100)).low == pytest.approx(1 - 3 / 100)


def test_on_hard_moments_no_threshold_on_one_cue_does_well():
    rng = np.random.default_rng(0)
    cues = rng.normal(size=(600, 3)).astype(np.float32)
    right = cues @ [2, 1, 0] + rng.normal(size=600) > 0.5
    weights = hardened(cues, np.where(right, "right", "left"), np.ones(600))

    def best(weights):
        shares = [np.average((cue > limit) == right, weights=weights) for cue in cues.T for limit in cue]
        return max(max(shares), 1 - min(shares))

    assert best(np.ones(600)) > 0.8 and best(weights) <= 0.6
    assert np.average(right, weights=weights) == pytest.approx(0.5)


def test_no_study_can_use_an_observer_s_game():
    assert agents.Selection(seed=2**32 - 1).game_seed(MAX_EPISODES) < cases.FIRST_SEED
    with pytest.raises(ValueError, match="less than"):
        Place(seed=cases.FIRST_SEED, step=1)


def test_games_that_are_all_alike_count_once():
    with pytest.raises(SaliencyError, match="in 1 of them"):
        same = scripted("pong", ["RIGHT"] * 6 + ["LEFT"] * 6, emulator={"frame_skip": (3, 3), "sticky": 1e-9})
        saliency.forecast_gains(same, SHORT, {"plain": Explanation()}, games=8, seconds=1.5)


@pytest.fixture(scope="module")
def moment():
    """A batch with one case."""
    agent = agents.load("breakout")
    batch = next(cases.Sampler(agent, SHORT, [0, 3]).games(1, 4, 0))
    return agent, replace(batch, cases=dict(list(batch.cases.items())[:1]))


@pytest.mark.parametrize(
    "keys",
    [
        {"explain": "gradient", "target": "both", "hide_score": True},
        {"explain": "gradient", "layout": "beside", "mark_player": True},
        {"explain": "sarfa"},
        {"explain": "object", "style": "grey"},
        {"explain": "sham", "sham": "motion", "match_brightness": False},
        {"explain": "surrogate"},
    ],
)
def test_an_observer_gets_the_picture_that_people_get(moment, keys, tmp_path):
    (agent, batch), explanation = moment, Explanation(**keys)
    [(case, step)] = batch.cases.items()
    span = agent, batch.game.recording, step.index + 1 - batch.length, step.index + 1
    whole = saliency.score(*span, explanation.scoring, cache=(cache := cache_for(explanation, agent, tmp_path)))
    scale = saliency.colour_scale(explanation, [whole])
    *_, last = frames(saliency.Shot(*span, whole), explanation, scale)
    [scores] = showing.score_lasts(agent, batch, explanation.scoring, cache, "cpu")
    assert np.array_equal(showing.picture(agent, case.screen, explanation, scores, scale), last)
    assert scores.row(0).get("rules") == whole.row(step.index).get("rules")


def test_the_ball_s_place_is_told_only_where_it_can_be_made_out(moment):
    agent, batch = moment
    [case] = batch.cases
    [cues] = viewing.cues_of("breakout", [case], [0, 3])
    assert not np.isnan(cues[:12]).any()
    for keys, told in (({}, True), ({"style": "grey"}, True), ({"style": "grey", "shapes": "boxes"}, False)):
        explanation = Explanation(explain="object", **keys)
        [scores] = showing.score_lasts(agent, batch, explanation.scoring, None, "cpu")
        scores["actor"][:] = scores["kinds"] == "paddle"  # as a box, a ball that does not matter is lost in the grey
        [noted] = viewing.view(agent, [case], [0, 3], explanation, [scores])
        np.testing.assert_array_equal(noted[:12], [*cues[:4], *(cues[4:12] if told else [np.nan] * 8)])


def test_stills_show_other_frames_than_a_clip(moment):
    agent = moment[0]
    assert showing.glances(agent, Explanation(), 81) == [0, 3]
    assert showing.glances(agent, Explanation(layout="stills"), 81) == [0, 40, 80]
    assert showing.glances(agent, Explanation(layout="stills", still_gap=0.25), 81) == [0, 5, 10]


def test_captions_that_share_a_clause_share_a_number():
    first, second, third = notes.phrases(["The ball is high and falling.", "The ball is low and falling.", "No ball."])
    assert (first @ second, first @ third) == (1, 0)


def test_a_method_of_whole_clips_gets_the_clip_that_people_see(moment, switch_on):
    @saliency.method("mine", legend="Mine")
    def mine(clip):
        steps = [step.index for step in clip.steps]
        yield from (saliency.Heat([[steps[0], index, len(clip.recording)]]) for index in steps)

    agent, batch = moment
    [last] = (step.index for step in batch.cases.values())
    [scores] = showing.score_lasts(agent, batch, Explanation(explain="mine").scoring, None, "cpu")
    assert scores["heat"].tolist() == [[[last - 4, last, last + 1]]]


def test_an_observer_notes_the_words_and_how_a_picture_beside_the_game_differs_from_it(moment, switch_on):
    @saliency.method("mine", legend="Mine")
    def mine(agent, step):
        picture = step.picture.copy()
        picture[105:126, 80:90] = 200  # two cells of the grid, on black
        return saliency.Picture(picture), saliency.Text("The ball is high.")

    (agent, batch), explanation = moment, Explanation(explain="mine")
    scores = showing.score_lasts(agent, batch, explanation.scoring, None, "cpu")
    [noted] = viewing.view(agent, list(batch.cases), [0, 3], explanation, scores)
    [words], grid = notes.phrases(["The ball is high."]), noted[-320:].reshape(20, 16)
    assert np.array_equal(noted[-320 - len(words) : -320], words)
    assert grid[10:12, 8] == pytest.approx([200, 200], abs=15)
    assert np.abs(grid[9:13, 7:10]).sum() == pytest.approx(400, rel=0.05)


def test_asked_for_an_action_an_observer_gets_grids_of_the_game_and_of_what_is_drawn_on_it(switch_on):
    heat = np.zeros((20, 16))
    heat[10, 3] = 1
    saliency.method("mine", legend="Mine")(lambda agent, step: saliency.Heat(heat, over="picture"))
    agent, explanation = scripted("pong", ["RIGHT"] * 6 + ["LEFT"] * 6), Explanation(explain="mine")
    selection = agents.Selection(predicts="action", seconds=0.25, stability=0, lasts=0)
    batch = next(actions.ActionSampler(agent, selection, [0]).games(1, 3, 0))
    scores = showing.score_lasts(agent, batch, explanation.scoring, None, "cpu")
    (game, nothing), (same, drawn) = (
        actions.view(agent, list(batch.cases), [0], *shown)[0, -640:].reshape(2, 20, 16)
        for shown in ((Explanation(), ()), (explanation, scores))
    )
    screen = next(iter(batch.cases.values())).picture
    bands = screen.reshape(10, 21, 16, 10, 3).mean(axis=(1, 3, 4))
    np.testing.assert_allclose(game.reshape(10, 2, 16).mean(axis=1), bands, atol=4)
    assert np.array_equal(game, same) and not nothing.any()
    assert np.unravel_index(drawn.argmax(), drawn.shape) == (10, 3)


@pytest.mark.parametrize(
    ("keys", "conditions", "games", "cause"),
    [
        ({}, {}, 8, "at least one condition"),
        ({}, {"plain": Explanation()}, 1, "games, not 1"),
        ({"select": "junction"}, {"plain": Explanation()}, 8, "needs the maze"),
    ],
)
def test_a_forecast_that_cannot_work_is_refused(keys, conditions, games, cause):
    with pytest.raises(SaliencyError, match=cause):
        saliency.forecast_gains(agents.load("breakout"), agents.Selection(**keys), conditions, games=games)


def test_an_observer_of_an_agent_on_features_sees_the_maps_over_its_picture(switch_on, tmp_path):
    @saliency.method("mine", legend="Mine", displays=[saliency.Heat, saliency.FeatureBars])
    def mine(agent, step):
        maps = [saliency.Heat([row], over="picture") for row in ([step.action, 1 - step.action], [1, 1])]
        return [*maps, saliency.FeatureBars(agent, [1, 1, 1, 1])]

    balancer(tmp_path)
    agents.add("shaky", tmp_path / "balancer.safetensors", tmp_path, settings={"epsilon": 0.6}, play=False)
    selection = agents.Selection(select="random", seconds=0.25, stability=0, lasts=0)
    shown = {"told": Explanation(explain="mine")}
    found = saliency.forecast_gains(agents.load("shaky", tmp_path), selection, shown, games=8, seconds=2.5)
    assert found.conditions[1].accuracy == 1 > found.conditions[0].accuracy
    assert not actions.needs_screens(agents.load("shaky", tmp_path), Explanation(explain="sham"), None)


def test_an_observer_who_has_only_met_one_answer_gives_it():
    noted = np.random.default_rng(0).random((20, 2)).astype(np.float32)
    assert observers._guess(noted, np.full(20, "left"), noted[:2]).tolist() == ["left", "left"]


def test_a_picture_that_replaces_the_game_and_hides_the_player_tells_no_offsets_from_it():
    sighting = Sighting(np.array([[0, 100, 140, 116, 144], [1, 50, 60, 54, 64], [2, 50, 60, 54, 64]]), (108.0, 142.0))
    own, others = notes.cues("pong", [sighting] * 2)
    told, picture = own.size + others.size, np.zeros((210, 160, 3), np.uint8)
    picture[50:54, 60:64] = 255
    assert np.isnan(notes.read("pong", [sighting] * 2, picture, None)[:told]).all()
    picture[104:112, 140:144] = 255
    assert np.isfinite(notes.read("pong", [sighting] * 2, picture, None)[:told]).all()
