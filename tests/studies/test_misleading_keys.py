"""Keys that would mislead are refused in a new study, and a published one keeps them."""

import math
import re
from dataclasses import replace

import pytest

from agents.environments.gymnasium.declaration import declared
from agents.environments.record import Environment
from agents.environments.registry import ENVIRONMENTS, register_environment
from studies.errors import InvalidStudy
from studies.studyfile import load, read
from studies.studyfile.checks.misleading import misleading
from tests import kit
from tests.play import lake

CHANCES = {"plain": None, "told": {"explain": "goal-chances"}}


@pytest.fixture
def lakes():
    limits = {"endless-lake": None, "long-lake": 51, "short-lake": 50}
    for name, limit in limits.items():
        record = Environment(name=name, simulator=f"lakes:{name}", steps_per_second=2, max_episode_steps=limit)
        register_environment(record)
    yield
    for name in limits:
        del ENVIRONMENTS.known[name], ENVIRONMENTS.owners[name]


@pytest.mark.parametrize("block", [{"moves": 49}, {"steps_per_move": 2}])
def test_chances_of_the_goal_need_all_the_moves_that_the_agent_reckons_with(tmp_path, block):
    load(lake.write(tmp_path, CHANCES))
    load(lake.write(tmp_path, {"plain": None, "told": {"explain": "action-values"}}, block))
    with pytest.raises(InvalidStudy, match=r"too high a chance.*`moves: 50`"):
        load(lake.write(tmp_path, CHANCES, block))


@pytest.mark.parametrize(
    ("game", "refusal"),
    [
        ("Unheard-v0", "no limit.*under `kwargs`"),
        ("Unheard-v0 {kwargs: {max_episode_steps: 51}}", "`moves: 51`"),
        ("Unheard-v0 {kwargs: {max_episode_steps: 50}}", "^$"),
        ("endless-lake", "no limit.*in its record"),
        ("long-lake", "`moves: 51`"),
        ("short-lake", "^$"),
    ],
)
def test_chances_of_the_goal_in_a_plugins_game_need_its_limit(tmp_path, lakes, game, refusal):
    bundle = load(lake.write(tmp_path, CHANCES, {"moves": 50}))
    card = bundle.cards["frozen-lake"]
    bundle.cards["frozen-lake"] = card.model_copy(update={"spec": card.spec.model_copy(update={"game": game})})
    assert re.search(refusal, "".join(str(mistake) for _, mistake in misleading(bundle)))


def test_a_study_that_was_published_so_can_be_amended(tmp_path):
    before = load(lake.write(tmp_path, CHANCES))
    file = lake.write(tmp_path, CHANCES, {"moves": 20})
    before = replace(before, study=read(file.read_text()))
    assert "too high a chance" in " ".join(load(file, published=lambda slug: before).warnings)


@pytest.mark.parametrize(
    ("game", "steps"),
    [
        ("FrozenLake-v1", 100),
        ("FrozenLake-v1 {kwargs: {max_episode_steps: 30}}", 30),
        ("FrozenLake-v1 {wrappers: [{RepeatAction: {num_repeats: 4}}]}", 25),
        ("FrozenLake-v1 {wrappers: [{TimeLimit: {max_episode_steps: 7}}]}", 7),
        ("CliffWalking-v1", math.inf),
        ("Unheard-v0", math.inf),
        ("Unheard-v0 {kwargs: {max_episode_steps: 30}}", 30),
        ("Unheard-v0 {wrappers: [{TimeLimit: {max_episode_steps: 7}}]}", 7),
    ],
)
def test_the_limit_of_a_game_is_that_of_gymnasium_unless_it_is_declared(game, steps):
    assert declared(game).most_steps == steps


@pytest.mark.parametrize(("game", "hidden"), [("lunar-lander", False), ("breakout", True)])
def test_a_score_is_hidden_and_said_to_be_hidden_only_where_its_place_is_known(tmp_path, game, hidden):
    def study(level):
        keys = {"clips": {"main": {"agents": {"a": game, "b": game}}}, "conditions": {"levels": {"one": level}}}
        return load(
            kit.write_study(tmp_path, 0, flow=[{"trials": {"task": "compare-agents", "clips": "main"}}], **keys)
        )

    bundle = study(None)
    deck = bundle.deck(bundle.study.blocks[0])
    assert ("score hidden" in bundle.study.clips["main"].describe_condition(deck, deck.conditions[0])) == hidden
    if not hidden:
        with pytest.raises(InvalidStudy, match="`hide_score` would cover nothing"):
            study({"hide_score": True})


def test_nobody_is_asked_to_predict_an_agent_whose_hints_are_on_screen(tmp_path):
    keys = {"clips": {"main": {"agent": "pong-overfit"}}, "conditions": None}
    with pytest.raises(InvalidStudy, match="hint pixels on screen"):
        load(kit.write_study(tmp_path, 0, **keys))
