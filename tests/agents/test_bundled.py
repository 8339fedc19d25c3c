"""Whole games take too long for a test, so these check the cards and the opening of a game."""

import shlex
from itertools import combinations

import gymnasium
import pytest
from ruamel.yaml import YAML

from agents import evaluate, load
from agents.catalog import BUNDLED, cards, find
from studies.management.commands.agent import Command
from tests.support import ROOT

# What random play scores in a whole game (Mnih et al. 2015, Extended Data Table 2). In Pong, a draw.
CHANCE = {"pong": 0, "breakout": 1.7, "space-invaders": 148, "ms-pacman": 307.3, "ms-pacman-objects": 307.3}


@pytest.mark.parametrize("card", cards(), ids=lambda card: card.name)
def test_each_card_is_complete_and_belongs_to_its_weights(card):
    assert load(card.name).fingerprint == card.fingerprint
    assert card.description
    assert (card.score is not None, card.episodes) == (True, 20)
    if card.name == "frozen-lake":  # A benchmark fits it to exact values.
        return
    options = Command().create_parser("secondguess", "agent").parse_args(shlex.split(card.command)[2:])
    if options.teacher:
        assert "Greydanus" in card.credit
        assert 0 < card.agreement <= 1
    assert card.hinted == bool(options.hints) == (card.random_hints_score is not None)


@pytest.mark.parametrize("name", CHANCE)
def test_the_openings_of_a_card_s_games_already_bring_more_than_whole_games_of_random_play(name):
    assert evaluate(load(name), 2, seed=1000, steps=700).mean > 1.5 * CHANCE[name] + 2


def test_the_pairs_of_huber_2021_are_keyed_by_the_scores_on_the_agents_cards():
    study = YAML().load(ROOT / "studies/examples/huber-2021/study.yaml")
    scores = {label: find(name).score for label, name in study["clips"]["summaries"]["agents"].items()}
    [answers] = (step["trials"]["answer"] for step in study["flow"] if "answer" in step.get("trials", ()))
    pairs = [pair for pair in combinations(scores, 2) if "regular" in pair]  # the third is not marked
    assert answers == {"-vs-".join(pair): max(pair, key=scores.get) for pair in pairs}


@pytest.mark.parametrize("name", ["lunar-lander", "lunar-lander-steady"])
def test_the_lander_solves_its_task(name):
    assert evaluate(load(name), 3, seed=1000).mean > gymnasium.spec("LunarLander-v3").reward_threshold


def test_all_weights_fit_in_40_mb():
    assert 0 < sum(path.stat().st_size for path in BUNDLED.iterdir()) < 40e6


def test_random_hints_ruin_only_the_overfit_agent():
    def points(name, **options):
        return evaluate(load(name), 2, steps=400, **options).mean

    assert points("pong-overfit", random_hints=True) <= -4
    assert min(points("pong-overfit"), points("pong-control", random_hints=True)) >= -1
