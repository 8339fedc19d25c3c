from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from agents.moments.candidates import CandidateMoment
from agents.moments.cues import is_gap
from agents.moments.packing import pack
from agents.moments.pool import MomentPool
from agents.moments.shortfall import Shortfall
from agents.moments.survey import Game
from agents.moments.thresholds import Threshold, fit_thresholds
from agents.recording import Recording
from agents.selection import FAILURE, SAFE, Selection

GAP = "the distance to the ball"


def draw_candidates(rng, options, size):
    """Two blind rules are mostly right about them. No two look alike."""
    for number in range(size):
        game = Game(Recording(agent="a", seed=int(rng.integers(6)), actions=()), ())
        start, answer = int(rng.integers(60)), str(rng.choice(options))
        blind = {rule: answer if rng.random() < 0.5 else str(rng.choice([*options, ""])) for rule in "ab"}
        cues = {"x": int(rng.integers(9)) + 2 * options.index(answer), "y": int(rng.integers(9))}
        yield CandidateMoment(game, start, start + 10, start + 12, 0, None, np.eye(size)[number], answer, blind, cues)


def best_threshold(chosen, options):
    """How many the best threshold gets right, by trying them all."""
    rules = product("xy", range(20), options, options)
    return max(sum(one.answer == (a if one.cues[cue] < at else b) for one in chosen) for cue, at, a, b in rules)


def is_valid(chosen, options):
    count, answers = len(chosen), Counter(one.answer for one in chosen)
    shares = [
        np.mean([one.blind[r] == one.answer if one.blind[r] else 1 / len(options) for one in chosen]) for r in "ab"
    ]
    return (
        all(abs(answers[a] - answers[b]) <= 1 for a, b in combinations(options, 2))
        and max(Counter(one.seed for one in chosen).values()) <= np.ceil(count / 4)
        and not any(a.seed == b.seed and abs(a.start - b.start) < 12 for a, b in combinations(chosen, 2))
        and all(share <= 0.7 + 1e-9 and (len(options) > 2 or share >= 0.3 - 1e-9) for share in shares)
    )


@pytest.mark.parametrize("options", [("left", "right"), ("left", "right", "up", "down")])
@pytest.mark.parametrize("count", [2, 5, 6])
def test_a_valid_set_is_packed_wherever_brute_force_finds_one(count, options):
    solved = 0
    for seed in range(6):
        rng, pool = np.random.default_rng(seed), MomentPool()
        pool.extend(list(draw_candidates(rng, options, 11)))
        valid = [s for s in combinations(range(11), count) if is_valid([pool.candidates[i] for i in s], options)]
        packed = pack(pool, np.arange(11), Selection(count=count), options)
        if valid:
            solved += 1
            assert tuple(packed) in valid
        else:
            assert len(packed) < count
    assert solved


@pytest.mark.parametrize("options", [("left", "right"), ("left", "right", "up", "down")])
def test_the_fitted_threshold_is_the_best_that_brute_force_finds(options):
    for seed in range(5):
        moves = list(draw_candidates(np.random.default_rng(seed), options, 25))
        best = fit_thresholds(moves, options)[0]
        assert sum(best.guess(one.cues) == one.answer for one in moves) == best_threshold(moves, options)


def test_a_threshold_is_told_in_words_and_guesses_where_its_cue_is_hidden():
    rule = Threshold("the paddle's x", 112.0, "right", "left")
    assert str(rule) == "right if the paddle's x is under 112, else left"
    assert [rule.guess({"the paddle's x": x}) for x in (109, 115)] == ["right", "left"]
    assert rule.guess({}) == ""


def test_the_packed_set_is_as_hard_for_all_rules_as_any_that_brute_force_finds():
    options, foreign, solved = ("left", "right"), Threshold("x", 5, "left", "right"), 0

    def hits(chosen):
        guesses = [[one.blind[rule] for one in chosen] for rule in "ab"] + [[foreign.guess(o.cues) for o in chosen]]
        given = [sum(g == one.answer if g else 0.5 for g, one in zip(row, chosen, strict=True)) for row in guesses]
        return max(*given, *(6 - one for one in given[:2]), 3.6), max(best_threshold(chosen, options), 3.6)

    for seed in range(8):
        pool = MomentPool()
        pool.extend(list(draw_candidates(np.random.default_rng(seed), options, 12)))
        sets = [chosen for chosen in combinations(pool.candidates, 6) if is_valid(chosen, options)]
        valid = [sum(found) for found in map(hits, sets) if found[0] <= 4.2]
        packed = [pool.candidates[i] for i in pack(pool, np.arange(12), Selection(count=6), options, [foreign])]
        if valid:
            solved += 1
            assert is_valid(packed, options) and sum(hits(packed)) == pytest.approx(min(valid))
        else:
            assert len(packed) < 6
    assert solved >= 3


def test_a_large_set_that_one_threshold_would_answer_is_refused():
    """The named rules know nothing of x, which parts the answers cleanly."""
    options, pool = ("left", "right"), MomentPool()
    for n, scene in enumerate(np.eye(40)):
        game, cues = Game(Recording(agent="a", seed=n, actions=()), ()), {"x": 100 * (n % 2) + n}
        pool.extend([CandidateMoment(game, 0, 1, 2, 0, None, scene, options[n % 2], {"a": ""}, cues)])
    assert len(pack(pool, np.arange(40), Selection(count=30), options)) == 21
    assert len(pack(pool, np.arange(40), Selection(count=30, blind_limit=1), options)) == 30


def test_a_shortfall_suggests_only_the_demand_that_binds():
    facts = {"found": 28, "games": 60, "candidates": 900, "tried": 90, "stable": {"up": 40, "down": 50}}
    keys = dict(Selection(count=40))
    assert Shortfall(**facts, limit_needed=0.8, without_balance=28).remedy(keys, True) == {"blind_limit": 0.8}
    assert Shortfall(**facts, limit_needed=None, without_balance=40).remedy(keys, True) == {"balance": False}
    assert Shortfall(**facts, limit_needed=None, without_balance=28).remedy(keys, True) == {"count": 28}
    few, loose = facts | {"found": 10, "limit_needed": None}, keys | {"blind_limit": 1}
    assert Shortfall(**few, without_balance=21).remedy(loose, True) == {"balance": False}
    assert Shortfall(**few, without_balance=20).remedy(loose, True) == {"count": 10}


def test_no_set_of_failures_is_one_that_the_gap_to_the_ball_answers():
    """In 10 pairs the paddle is far off before the failure alone. In 4 more, it is far off before the safe one."""
    candidates = []
    for pair, far in enumerate([FAILURE] * 10 + [SAFE] * 4):
        game = Game(Recording(agent="a", seed=pair, actions=()), ())
        for start, answer in ((0, FAILURE), (50, SAFE)):
            keys = {"cues": {GAP: 30 * (answer == far)}, "pair": (pair, 10) if answer == SAFE else None}
            look = np.eye(28)[len(candidates)]
            candidates.append(CandidateMoment(game, start, start + 10, start + 12, 0, None, look, answer, **keys))

    def packed(size):
        (pool := MomentPool(diverse=False)).extend(candidates[:size])
        return len(pack(pool, np.arange(size), Selection(select="failures", count=20), (FAILURE, SAFE)))

    assert is_gap(GAP) and packed(20) < 20 and packed(28) == 20
