import math
import re
from dataclasses import replace
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier
from torch import nn

from agents import Agent, record, replay
from agents.environments.actions import move_words
from agents.networks import Network, Output
from agents.objects import detect
from agents.spec import AgentSpec, NetworkSpec, Preprocessing
from saliency import SaliencyError
from saliency.surrogate import Surrogate, fitted, fitting
from saliency.surrogate.assessment import assess
from saliency.surrogate.features import Feature, features, table
from saliency.surrogate.fidelity import fidelity
from saliency.surrogate.games import Games, play
from saliency.surrogate.moving import move_sprite
from saliency.surrogate.picture import tree_svg
from saliency.surrogate.shapley import shapley_values
from saliency.surrogate.sprites import follow
from saliency.surrogate.tree import Leaf, Split
from saliency.surrogate.words import condition
from tests.agents.scripted import scripted

PADDLE, BALL, OPPONENT = range(3)
INF = math.inf


class Chaser(Network):
    """Plays Pong from pixels by a known rule: toward the ball, once it is past the opponent."""

    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential()

    def decide(self, features, state):
        def row(columns):
            light = features[:, -1, :78, columns].sum(dim=2)
            return (light * torch.arange(78)).sum(dim=1) / light.sum(dim=1)

        gap = (row(slice(20, 68)) - row(slice(70, 72))).nan_to_num()
        return Output(30 * torch.eye(6)[2 * (gap < -4) + 3 * (gap > 4)], None, state)


CHASER = Agent("chaser", AgentSpec(game="pong", network=NetworkSpec(kind="nature-q", actions=6)), Chaser())


def leaf(move, steps=1):
    return Leaf(move=move, chances=tuple(0.8 if each == move else 0.1 for each in range(3)), steps=steps)


def split(feature, limit, yes, no, absent=False):
    return Split(feature=features("pong").index(feature), limit=limit, absent=absent, yes=yes, no=no)


def pong_tree(root):
    return Surrogate(game="pong", moves=("stay", "move up", "move down"), root=root)


GAP = Feature(BALL, "offset", 1)
CHASE = pong_tree(split(GAP, -9, leaf(1), split(GAP, 8, leaf(0, steps=2), leaf(2), absent=True)))


@pytest.fixture(scope="module")
def steps():
    return list(replay(CHASER, record(CHASER, 0, 120)))


@pytest.fixture(scope="module")
def assessment():
    return assess(CHASER, depth=6, steps=1600, seed=0)


def test_the_tree_recovers_a_known_rule(assessment):
    shallow, deep = assessment.by_depth[1].preferred, assessment.by_depth[6].preferred
    assert deep.tree > 0.9
    assert deep.tree > shallow.tree + 0.05
    assert deep.tree > deep.majority + 0.15


def test_the_sprite_that_the_agent_ignores_ranks_last_and_moving_it_changes_nothing(assessment):
    *used, ignored = assessment.sprites
    assert ignored.name == "the opponent"
    assert ignored.changes_move == 0 < min(sprite.changes_move for sprite in used)
    assert assessment.moving.top > assessment.moving.low + 0.2


def test_stored_trees_answer_as_scikit_learn_does_also_for_absent_sprites():
    games, other = play(CHASER, 600, 0), play(CHASER, 200, 0, held_out=True)
    other.sprites[::7, PADDLE] = np.nan
    tree = Surrogate.model_validate_json(fitting.grow(games, 8).model_dump_json())
    reference = DecisionTreeClassifier(max_depth=8, min_samples_leaf=20, random_state=0)
    reference.fit(table("pong", games.sprites), games.preferred)
    assert not np.array_equal(games.sprites[:50], other.sprites[:50], equal_nan=True)
    for sprites in (games.sprites, other.sprites):
        assert tree.predict(sprites)[0].tolist() == reference.predict(table("pong", sprites)).tolist()


def test_fidelity_and_its_baselines_count_what_they_say():
    def games(gaps, preferred, first):
        sprites = np.zeros((len(gaps), 3, 4), np.float32)
        sprites[:, BALL, 1] = gaps
        moves = np.array(preferred)
        return Games(
            "pong", CHASE.moves, np.arange(3), sprites, np.eye(3)[moves], moves, moves * 0, np.array(first), ()
        )

    learnt_from = games([0, 0, 0], [2, 2, 1], [True, False, False])
    held_out = games([-20, -20, 0, 20, np.nan], [1, 1, 1, 2, 0], [True, False, True, False, False])
    result = fidelity(CHASE, learnt_from, held_out)
    assert (result.preferred.tree, result.preferred.majority, result.preferred.repeat) == (4 / 5, 1 / 5, 1 / 5)
    assert (result.taken.tree, result.taken.majority, result.leaves) == (2 / 5, 1, 3)
    assert result.cross_entropy.tree == pytest.approx(-(4 * math.log(0.8) + math.log(0.1)) / 5)
    assert result.cross_entropy.agent == 0


def test_shapley_values_are_the_mean_gain_over_all_orders():
    tree = pong_tree(split(Feature(OPPONENT, "place", 1), 40, CHASE.root, split(GAP, 30, leaf(1), leaf(2))))
    explained, background = np.random.default_rng(0).uniform(30, 190, (2, 6, 3, 4)).astype(np.float32)
    expected = np.zeros((6, 3))
    for row, sprites in enumerate(explained):
        move = tree.predict(sprites[None])[0]
        for order in permutations(range(3)):
            mixed = background.copy()
            for role in order:
                before = np.mean(tree.predict(mixed)[0] == move)
                mixed[:, role] = sprites[role]
                expected[row, role] += (np.mean(tree.predict(mixed)[0] == move) - before) / 6
    assert expected.any(axis=0).all()
    assert shapley_values(tree, explained, background) == pytest.approx(expected)


def test_each_rule_is_true_of_the_screen_and_outlines_what_it_reads(steps):
    texts = set()
    for step, rule in zip(steps, CHASE.rules(steps), strict=True):
        boxes = {box.kind: box for box in detect(step.picture, "pong")}
        if "ball" not in boxes:
            expected = "The ball is not on the screen.", "stay"
        elif (gap := boxes["ball"].centre[0] - boxes["paddle"].centre[0]) <= -9:
            expected = "The ball is at least 9 pixels above the green paddle.", "move up"
        elif gap >= 9:
            expected = "The ball is at least 9 pixels below the green paddle.", "move down"
        else:
            expected = "The ball is from 8 pixels above to 8 pixels below the green paddle.", "stay"
        assert (rule.text, rule.outcome) == expected
        assert set(rule.boxes) == {box for kind, box in boxes.items() if kind != "opponent"}
        texts.add(rule.text)
    assert len(texts) >= 3


def test_a_rule_tells_nothing_of_the_agents_choice_or_the_trees(assessment, steps):
    rules = list(assessment.surrogate.rules(steps))
    assert not any(re.search(r"\b(move|stay)\b", rule.text) for rule in rules)
    contrary = [replace(step, action=5 - step.action, logits=-step.logits) for step in steps]
    assert list(assessment.surrogate.rules(contrary)) == rules


def test_motion_has_the_sign_of_the_displacement_even_on_a_clips_first_step(steps):
    ball = np.array([scene.sprites[BALL] for scene in follow(steps)])
    shift = np.diff(ball[:, :2], axis=0)
    flying = np.flatnonzero((abs(shift) >= 2).all(axis=1) & (abs(shift) < 12).all(axis=1))
    assert len(flying) > 20
    assert np.array_equal(ball[flying + 1, 2:], np.sign(shift[flying]))
    assert next(follow(steps[flying[5] + 1 :])).sprites[BALL, 2] == np.sign(shift[flying[5], 0])


@pytest.mark.parametrize(
    ("measure", "axis", "low", "high", "text"),
    [
        ("place", 0, -INF, 39, "in the left 40% of the screen"),
        ("place", 1, 70, INF, "in the bottom 30% of the screen"),
        ("place", 0, 20, 49, "20% to 50% of the way across the screen"),
        ("place", 0, -INF, INF, "on the screen"),
        ("offset", 0, -INF, -1, "left of the paddle"),
        ("offset", 0, -INF, 0, "not right of the paddle"),
        ("offset", 0, 0, INF, "not left of the paddle"),
        ("offset", 0, -INF, 1, "not more than 1 pixel right of the paddle"),
        ("offset", 0, -5, INF, "not more than 5 pixels left of the paddle"),
        ("offset", 0, -12, -3, "3 to 12 pixels left of the paddle"),
        ("offset", 0, -4, 0, "0 to 4 pixels left of the paddle"),
        ("offset", 0, -3, 5, "from 3 pixels left to 5 pixels right of the paddle"),
        ("offset", 1, 0, 0, "neither above nor below the paddle"),
        ("offset", 1, 7, 7, "7 pixels below the paddle"),
        ("motion", 0, -INF, -1, "moving left"),
        ("motion", 1, 1, INF, "moving down"),
        ("motion", 1, 0, INF, "not moving up"),
        ("motion", 0, 0, 0, "not moving left or right"),
    ],
)
def test_ranges_are_put_in_words(measure, axis, low, high, text):
    assert condition("breakout", Feature(BALL, measure, axis), low, high) == text


def test_moves_are_named_by_what_happens_on_screen():
    agent = scripted("pong", ["RIGHTFIRE"])
    rows = [scene.sprites[PADDLE, 1] for scene in follow(replay(agent, record(agent, 0, 8), start=2))]
    assert rows[-1] < rows[0]
    assert move_words("pong", "RIGHTFIRE") == move_words("pong", "RIGHT") == "move up"
    assert move_words("space_invaders", "LEFTFIRE") == "move left and fire"
    assert move_words("ms_pacman", "DOWNRIGHT") == "move down-right"


def test_a_moved_sprite_is_found_at_its_new_place_and_nothing_else_changes(steps):
    screen = steps[40].picture
    paddle, ball, opponent = detect(screen, "pong")
    moved = detect(move_sprite(screen, ball, "pong", -12, 0), "pong")
    assert moved == [paddle, replace(ball, top=ball.top - 12, bottom=ball.bottom - 12), opponent]


@pytest.mark.parametrize(
    ("game", "moves", "settings"),
    [
        ("breakout", ["FIRE", "LEFT", "RIGHT"], {}),
        ("space_invaders", ["LEFTFIRE", "RIGHT"], {"preprocessing": Preprocessing(stack=4)}),
        ("ms_pacman", ["LEFT", "RIGHT"], {}),
        ("freeway", ["UP", "DOWN"], {}),
    ],
)
def test_any_game_gets_rules_about_real_sprites(game, moves, settings):
    agent = scripted(game, np.repeat(moves, 30), **settings)
    found = assess(agent, depth=3, steps=400, seed=0)
    step = next(replay(agent, record(agent, 0, 91), start=90))
    (rule,) = found.surrogate.rules([step])
    assert rule.boxes
    assert set(rule.boxes) <= set(detect(step.picture, game))
    assert rule.outcome in {move_words(game, move) for move in moves}
    assert {sprite.changes_move for sprite in found.sprites} <= {0, None}  # a script does not look at the screen


def test_an_agent_with_one_move_gets_a_rule_without_a_question(steps):
    tree = fitted(scripted("pong", ["LEFT"]), steps=100)
    (rule,) = tree.rules(steps[:1])
    assert (rule.text, rule.outcome, rule.boxes) == ("The rule is the same whatever is on the screen.", "move down", ())
    assert "move down (100.0%)" in tree_svg(tree)


def test_a_tree_is_fitted_once_for_its_arguments_and_a_damaged_file_is_replaced(tmp_path):
    first = fitted(CHASER, 3, tmp_path, steps=200)
    (path,) = tmp_path.iterdir()
    path.write_text(path.read_text()[:40])
    assert fitted(CHASER, 3, tmp_path, steps=200) == first

    def plays(**changed):
        reports, arguments = [], {"agent": CHASER, "depth": 3, "cache": tmp_path, "steps": 200} | changed
        assert fitted(**arguments, progress=lambda *report: reports.append(report)) == first or changed
        return bool(reports)

    assert not plays()
    for changed in ({"depth": 2}, {"seed": 1}, {"steps": 201}, {"leaves": 2}, {"agent": scripted("pong", ["LEFT"])}):
        assert plays(**changed)


def test_a_tree_of_actions_keeps_to_its_leaves():
    games = play(CHASER, 400, 0)
    assert fitting.grow(games, 6).leaves > fitting.grow(games, 6, leaves=2).leaves == 2


def test_bad_arguments_are_refused(steps):
    with pytest.raises(SaliencyError, match="depth is from 1 to 20"):
        fitted(CHASER, 0)
    with pytest.raises(SaliencyError, match="fitted on breakout, not on pong"):
        next(CHASE.model_copy(update={"game": "breakout"}).rules(steps))


def test_the_picture_asks_each_question_without_a_negation_and_puts_yes_on_top():
    texts = ElementTree.fromstring(tree_svg(CHASE)).iter("{http://www.w3.org/2000/svg}text")
    boxes = sorted((float(text[0].get("y")), "".join(text.itertext()).strip()) for text in texts if len(text))
    assert [label for _, label in boxes] == [
        "move up (25.0%)",
        "Is the ball at least 9 pixels above the green paddle?",
        "move down (25.0%)",
        "Is the ball at least 9 pixels below the green paddle?",
        "stay (50.0%)",
    ]
