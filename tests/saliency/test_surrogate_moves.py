import math
import re
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import agents
import saliency
from agents import record, replay
from agents.environments import start_game
from agents.objects import detect
from agents.spec import EmulatorSettings
from saliency import SaliencyError
from saliency.explanation import Explanation
from saliency.surrogate import MoveTree, fitted, fitting, playing, scales
from saliency.surrogate.clear_moves import ClearMoves, clear_moves
from saliency.surrogate.cues import bands, cues, measures
from saliency.surrogate.games import seeds
from saliency.surrogate.move_assessment import best_split, compare, copies
from saliency.surrogate.picture import tree_svg
from saliency.surrogate.tree import Leaf, Split
from saliency.surrogate.watching import Look, Watcher
from tests.agents.scripted import scripted, wanderer
from tests.saliency.players import with_tree
from tests.saliency.test_surrogate import CHASER

INF, NAN = math.inf, math.nan
LEFT, RIGHT = (Leaf(move=move, chances=(), steps=1) for move in (0, 1))
GAP = scales.distance(0, "paddle width", "the paddle", "in line with the paddle")


def look(paddle=80, ball=(80, 150), speed=(0, 60), going=0):
    """Of Breakout, without bricks."""
    places = np.array([(paddle, 191), ball, (NAN, NAN)], float)
    speeds = np.array([(going, 0), speed, (NAN, NAN)], float)
    found = np.array([(0, 189, paddle - 8, 193, paddle + 8), (1, ball[1] - 2, ball[0] - 1, ball[1] + 2, ball[0] + 1)])
    return Look("breakout", found, (0, 1, None), places, speeds, places[0], ())


def table(looks, answers, seconds=None):
    values = bands("breakout", np.array([measures(each) for each in looks]))
    seconds = np.arange(len(looks)) * 10.0 if seconds is None else np.array(seconds, float)
    return ClearMoves("breakout", 20, len(looks), 1, tuple(looks), seconds, values, np.array(answers))


def toward_landing():
    feature = next(index for index, cue in enumerate(cues("breakout")) if cue.needs and len(cue.roles) == 2)
    root = Split(feature=feature, limit=6, absent=False, yes=LEFT, no=RIGHT)
    return MoveTree(game="breakout", moves=("move left", "move right"), root=root, steps_per_second=20)


@pytest.fixture(scope="module")
def breakout():
    return agents.load("breakout")


@pytest.fixture(scope="module")
def known(breakout):
    return clear_moves(breakout, 1200, 0)


@pytest.fixture(scope="module")
def steps(breakout):
    return list(replay(breakout, record(breakout, next(seeds(0, held_out=False)), 300)))


def test_the_landing_place_follows_the_ball_off_the_walls():
    assert look(ball=(100, 157), speed=(-60, 60)).landing == 70
    assert look(ball=(141, 157), speed=(60, 60)).landing == 131  # 10 to the wall, and 20 back
    assert look(ball=(19, 157), speed=(-60, 60)).landing == 29
    assert math.isnan(look(speed=(60, -60)).landing)


def test_the_ball_lands_where_it_was_foreseen(steps):
    watcher, foreseen, misses = Watcher("breakout", 20), [], []
    for step in steps:
        watcher.see(step.frames, step.ram)
        now = watcher.look()
        column, row = now.places[1]
        if 120 < row < 170 and not math.isnan(now.landing):
            foreseen.append(now.landing)
        elif row > 180:
            misses, foreseen = misses + [abs(column - each) for each in foreseen], []
    assert len(misses) > 30
    assert np.median(misses) < 8  # half a paddle


def test_the_moves_to_learn_are_those_of_the_paddle_in_the_consoles_memory(known, steps):
    first_game = np.flatnonzero(np.diff(known.seconds) < 0)[0] + 1
    asked = (known.seconds[:first_game] * 20).round().astype(int)
    shifts = np.array([int(steps[index + 12].ram[72]) - int(steps[index].ram[72]) for index in asked])
    assert len(shifts) > 50
    assert (abs(shifts) >= 8).all()
    assert known.answers[:first_game].tolist() == (shifts > 0).tolist()


def test_the_tree_beats_every_guess_on_other_games(breakout, known):
    found = compare(fitting.grow_for_moves(known, 6, 16), known, clear_moves(breakout, 600, 0, held_out=True))
    assert found.tree.leaves <= 16
    assert found.overall.accuracy > max(found.overall.majority, found.overall.keeps_going) + 0.15


def test_a_rule_knows_nothing_of_choices_or_later_steps_and_never_states_the_move(known, steps):
    tree = fitting.grow_for_moves(known, 6, 16)
    rules = list(tree.rules(steps))
    contrary = [replace(step, action=3 - step.action, logits=-step.logits, reward=1) for step in steps[:150]]
    assert list(tree.rules(contrary)) == rules[:150]
    assert list(tree.rules(steps[130:150]))[-1] == rules[149]  # a second is all that it looks back
    assert not any(re.search(r"\b(move|will|pixel)", rule.text) for rule in rules)
    for rule, step in zip(rules, steps, strict=True):
        assert set(rule.boxes) <= set(detect(step.picture, "breakout"))
    said = [tree.rule(each) for each in known.looks]
    assert len({rule.text for rule in said}) == len({(rule.text, rule.outcome) for rule in said}) > 3


@pytest.mark.parametrize(
    ("scene", "text", "outcome"),
    [
        (look(paddle=120), "The ball is heading for a spot left of the paddle.", "move left"),
        (look(paddle=82), "The ball is heading for a spot in line with the paddle.", "move right"),
        (look(paddle=85, speed=(60, 60)), "The ball is heading for a spot right of the paddle.", "move right"),
        (look(speed=(60, -60)), "The ball is moving up.", "move right"),
        (
            replace(look(ball=(NAN, NAN), speed=(NAN, NAN)), found=look().found[:1], cast=(0, None, None)),
            "The ball is not on the screen.",
            "move right",
        ),
    ],
)
def test_a_rule_says_what_holds(scene, text, outcome):
    rule = toward_landing().rule(scene)
    assert (rule.text, rule.outcome) == (text, outcome)


@pytest.mark.parametrize(
    ("scale", "low", "high", "value", "text"),
    [
        (GAP, -INF, -2, -2.5, "over 1 paddle width left of the paddle"),
        (GAP, -1.5, INF, -0.7, "up to 2 paddle widths left of the paddle"),
        (GAP, -1.5, INF, 0.1, "in line with the paddle"),
        (GAP, -1.5, INF, 9, "right of the paddle"),
        (GAP, 0.5, 2.5, 1, "½ to 3 paddle widths right of the paddle"),
        (scales.speed(0), -INF, 20, -100, "moving left"),
        (scales.speed(0), -INF, 20, 20, "moving right slowly"),
        (scales.speed(1), 90, INF, 200, "moving down fast"),
        (scales.place(0), -INF, 25, 5, "in the left 30% of the screen"),
        (scales.place(0), -INF, 75, 5, "not in the right 20% of the screen"),
        (scales.place(1), 55, INF, 60, "in the bottom half of the screen"),
        (scales.place(1), 35, 55, 40, "30% to 60% of the way down the screen"),
        (scales.NUMBER, -INF, 14, 3, "under 15"),
        (scales.NUMBER, 3, 14, 3, "3 to 14"),
        (scales.OPEN, -INF, 0, 0, "blocked"),
    ],
)
def test_bands_are_put_in_words(scale, low, high, value, text):
    low, high = (end if math.isinf(end) else np.digitize(end, scale.cuts) for end in (low, high))
    assert scale.words(low, high, np.digitize(value, scale.cuts)) == text


def test_the_picture_asks_in_the_same_words():
    assert "Is the ball heading for a spot left of the paddle?" in re.sub("<[^>]*>", "", tree_svg(toward_landing()))


def test_the_guesses_beside_the_tree_count_what_they_say():
    places = (20, 30, 60, 110, 140)
    known = table([look(paddle, speed=(0, -60)) for paddle in places], [1, 1, 1, 0, 0])
    scenes = [look(20, speed=(0, -60)), look(100, going=-40), look(120, going=40), look(50, going=-40)]
    found = compare(toward_landing(), known, table(scenes, [1, 0, 0, 0], [100] * 4))
    assert found.best_question == "Is the paddle in the left 40% of the screen?"
    assert list(vars(found.overall).values()) == [4, 3 / 4, 1 / 4, 3 / 4, 3 / 4]
    assert list(vars(found.fresh).values()) == [3, 2 / 3, 0, 2 / 3, 2 / 3]
    assert best_split(table(scenes, [1] * 4)).move == 1


def test_a_moment_is_a_copy_by_its_scene_or_by_its_route_and_time():
    known = table([look(50, ball=(80, 150))], [0], [10])
    scenes = [look(53, ball=(77, 152)), look(53, ball=(20, 100)), look(53, ball=(20, 100)), look(60, ball=(80, 150))]
    assert copies(table(scenes, [0] * 4, [99, 10.5, 12, 10]), known).tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    "agent",
    [wanderer(), scripted("space_invaders", np.repeat(["LEFTFIRE", "RIGHT"], 30)), CHASER],
    ids=lambda agent: agent.spec.game,
)
def test_every_cue_of_every_game_has_a_value_and_words(agent):
    found = clear_moves(agent, 300, 0)
    for feature, cue in enumerate(cues(found.game)):
        rare = cue.subject in ("the mothership", "the fruit", "the nearest edible ghost")
        assert rare or np.isfinite(found.values[:, feature]).any()
        root = Split(feature=feature, limit=len(cue.scale.cuts) // 2, absent=True, yes=LEFT, no=RIGHT)
        tree = MoveTree(game=found.game, moves=("a", "b"), root=root, steps_per_second=20)
        for text in (tree.rule(found.looks[-1]).text, tree.question(root)[0]):
            assert re.fullmatch(r"[A-Z].*[.?]", text)
            assert not re.search(r"\b(inf|nan)\b|-\d", text)


def test_a_study_gets_the_tree_that_it_names_and_keeps_it(breakout, known, tmp_path):
    tree = fitted(breakout, cache=tmp_path, predicts="move", leaves=4, steps=1200)
    assert tree == fitting.grow_for_moves(known, 6, 4)
    assert fitted(breakout, cache=tmp_path, predicts="move", leaves=4, steps=1200, progress=pytest.fail) == tree
    played, scoring = record(breakout, 1, 60), Explanation(explain="surrogate", predicts="move", leaves=4).scoring
    scores = saliency.score(breakout, played, 30, 60, scoring, cache=with_tree(tmp_path, breakout, tree, "move", 4))
    assert scores["rules"].tolist() == [rule.text for rule in tree.rules(replay(breakout, played, 30))]


def test_agents_without_readable_moves_are_refused():
    with pytest.raises(SaliencyError, match="not in freeway"):
        fitted(scripted("freeway", ["UP"]), predicts="move")
    with pytest.raises(SaliencyError, match="made no clear move in 300 steps"):
        fitted(scripted("breakout", ["NOOP"]), predicts="move", steps=100)


def test_a_taught_tree_plays_like_its_teacher_on_the_same_games():
    found = playing.match(CHASER, leaves=8, games=1, steps=500, seed=0, rounds=2, seconds=15)
    idle = agents.evaluate(scripted("pong", ["NOOP"]), 1, found.seeds[0], steps=300)
    assert found.leaves <= 8
    assert found.agent == agents.evaluate(CHASER, 1, found.seeds[0], steps=300).scores
    assert fmean(found.tree) >= idle.mean + 2
    assert found.share == pytest.approx((fmean(found.tree) + 21) / (fmean(found.agent) + 21))


def test_the_command_reports_on_moves(cli, tmp_path):
    arguments = ["--agent", "breakout", "--predicts", "move", "--leaves", "4", "--steps", "300", "--out"]
    result = cli.json("surrogate", *arguments, tmp_path / "tree.svg")
    assert 2 <= result["move"]["leaves"] == (tmp_path / "tree.svg").read_text().count("%)") <= 4
    assert result["move"]["accuracy"] > result["move"]["majority"]
    assert result["fidelity"] is None


def test_a_split_without_a_limit_asks_whether_there_is_anything_to_measure():
    asked = {}
    for feature, cue in enumerate(cues("breakout")):
        root = Split(feature=feature, limit=None, absent=False, yes=LEFT, no=RIGHT)
        tree = MoveTree(game="breakout", moves=("a", "b"), root=root, steps_per_second=20)
        asked.setdefault(bool(cue.needs), set()).add(tree.question(root))
    assert ("Is the ball in view?", False) in asked[False]
    assert asked[True] == {("Is the ball coming toward the paddle?", False)}


def test_a_tree_at_the_controls_serves_while_there_is_no_ball():
    emulator = start_game("breakout", EmulatorSettings(), 0)
    look = playing._look(Watcher("breakout", 20), emulator)
    assert emulator.action_names[playing.Pilot(None, None, emulator.action_names).act(look)] == "FIRE"


def test_a_lesson_and_a_match_stop_with_the_game():
    idle = scripted("breakout", ["FIRE"], emulator=EmulatorSettings(frame_skip=(30, 30)))
    game = record(idle, 5)
    points = sum(step.reward for step in replay(idle, game))
    features, _, made = playing._lesson(idle, None, [5], 2 * len(game))
    assert (len(features), made) == (len(game), points)
    firing = DecisionTreeClassifier().fit(features, [0] * len(features))
    assert playing._score(idle, playing.Pilot(firing, np.array([1]), ()), 5, 2 * len(game)) == points
