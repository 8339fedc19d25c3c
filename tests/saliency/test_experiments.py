import io
import json

import numpy as np
import pytest
import torch
from django.core.management import call_command
from PIL import Image

import agents
from agents.storage import save
from saliency import SaliencyError, Shot
from saliency.experiments import EXPERIMENTS, debugging, learning, overfit
from saliency.experiments.gallery import sentences
from saliency.experiments.memory import memory_scores
from saliency.experiments.trial import Trial
from tests.saliency.players import checkpoint, untrained


@pytest.fixture
def run(tmp_path):
    save(untrained("recurrent"), tmp_path / "mine.safetensors")

    def command(*words):
        flags = ["--agent", tmp_path / "mine.safetensors", "--start", "25", "--steps", "4", "--json"]
        call_command(*words, *flags, stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    return command


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_gives_a_picture_of_the_game_and_a_table(run, name, tmp_path):
    result = run("experiment", name, "--out", tmp_path / "picture.png")
    assert {row["agent"] for row in result["table"]} == {"mine"}
    assert (np.asarray(Image.open(tmp_path / "picture.png")) == (144, 72, 17)).all(axis=2).sum() > 30_000


def test_the_gallery_shows_twelve_different_views_of_one_moment(run, tmp_path):
    assert len(run("gallery", "--out", tmp_path / "gallery")["pictures"]) == 3
    sheet = np.asarray(Image.open(tmp_path / "gallery" / "methods-mine.png"))
    views = {sheet[38 + 458 * row :, 12 + 332 * column :][:420, :320].tobytes() for row, column in np.ndindex(3, 4)}
    assert len(views) == 12


def test_a_rule_is_not_cut_inside_a_sprites_name():
    rule = ["The nearest dot is below Ms. Pac-Man.", "Ms. Pac-Man is not moving left."]
    assert sentences(" ".join(rule)) == rule


@pytest.mark.parametrize("game", ["breakout", "pong", "space-invaders"])
def test_the_overfit_agents_map_lies_on_the_hint_pixels_and_the_controls_does_not(game):
    pair = [agents.load(f"{game}-{kind}") for kind in ("overfit", "control")]
    hinted, control = (row["share_in_top_two_rows"] for row in overfit.run(Trial(pair, 1, 100, 60)).table)
    assert hinted >= max(0.5, 3 * control)


def test_snapshots_watch_the_last_agents_game():
    early, last = learning.run(Trial([untrained("recurrent"), checkpoint("pong")], 0, 60, 6)).table
    assert early["correlation_with_last"] < 0.9 < last["correlation_with_last"] == pytest.approx(1)


@pytest.mark.parametrize(("kind", "first"), [("lstm", 256), ("gru", 0)])
def test_the_memory_score_is_half_the_squared_change_under_a_state_one_percent_smaller(kind, first):
    agent = untrained("recurrent") if kind == "lstm" else checkpoint("pong")
    steps = list(agents.replay(agent, agents.record(agent, 0, 30)))
    state = torch.cat([steps[-1].state[:, :first], 0.99 * steps[-1].state[:, first:]], dim=1)
    change = agent.think(steps[-1].observation[None], state).logits[0].numpy() - steps[-1].logits
    assert memory_scores(agent, [steps[0], steps[-1]]) == pytest.approx([0, 0.5 * (change**2).sum()], rel=0.01)


def test_an_agent_without_memory_is_refused():
    with pytest.raises(SaliencyError, match="no recurrent state"):
        memory_scores(untrained("stacking"), [])


def test_debugging_shows_the_steps_just_before_a_life_is_lost():
    agent = agents.load("breakout-0")
    recording = agents.record(agent, 0, 60)
    lost = next(step.index for step in agents.replay(agent, recording) if step.lives == 4)
    captions = debugging._before_losses(Shot(agent, recording, 0, lost + 1))
    assert captions == {lost - 12: "0.6 s before loss 1", lost - 4: "0.2 s before loss 1"}
