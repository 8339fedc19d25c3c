"""Studies of Gymnasium's environments, and of the next action, from the study file to the export."""

import json
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from ruamel.yaml import YAML
from torch import nn

import agents
from agents.environments import start_game
from agents.playing.replaying import film
from agents.spec import EmulatorSettings
from saliency import Explanation
from saliency.live.game import LiveGame
from saliency.shot import Shot
from studies.models import Item
from studies.protocols.frozen import frozen
from tests import kit
from tests.agents.checkpoints import LEAN, balancer, imported, saved
from tests.agents.scripted import scripted
from tests.studies.test_rendering import decoded

BARS = {"plain": None, "bars": {"explain": "perturbation"}, "sham": {"explain": "sham"}}


@pytest.fixture
def folder(settings, tmp_path):
    settings.AGENTS_FOLDER = tmp_path
    return tmp_path


def publish(small, levels, clips, *blocks):
    flow = [{"trials": {"clips": "main", "name": block["task"]} | block} for block in blocks]
    return small(items=0, format=2, conditions={"levels": levels}, clips={"main": clips}, flow=flow)


def test_a_clip_ends_on_the_frame_of_the_decision_and_its_bars_are_that_clip_s(small, folder):
    balancer(folder)
    clips = {"agent": "balancer", "at": [{"seed": 3, "step": 10}], "seconds": 0.4}
    study = publish(small, BARS, clips, {"task": "predict-action"})
    env, pictures = gymnasium.make("CartPole-v1", render_mode="rgb_array"), []
    seen, _ = env.reset(seed=3)
    for _ in range(10):
        seen, *_ = env.step(int(seen @ LEAN > 0))
        pictures.append(env.render())
    plain, bars, sham = (frozen(study.protocol_id).find("predict-action/main", 0, (level,)) for level in BARS)

    assert np.array_equal(decoded(plain), decoded(bars))
    env.step(int(seen @ LEAN > 0))
    later = np.array([*pictures, env.render()], np.int16)[:, 150:330, 240:360]
    nearest = [np.abs(later - frame).sum(axis=(1, 2, 3)).argmin() for frame in decoded(plain)[:, 150:330, 240:360]]
    assert len(nearest) == 10 and nearest == sorted(nearest) and np.array_equal(later[nearest[-1]], later[9])
    video, chart = bars.content.sides[0].panels
    timeline = chart.changes
    assert (video.seconds, len(timeline), timeline[-1][0]) == (0.4, 10, 0.36)
    assert {dict(state)["Cart position"] for _, state in timeline} == {0}
    assert sham.content.legend == bars.content.legend and sham.content.sides[0].panels[1].timeline != chart.timeline

    kit.Person(study).start().finish(choice=int(seen @ LEAN > 0))
    [trial] = kit.exported(study, folder / "export")["trials"]
    assert (trial["response"], trial["correct"]) == (("push left", "push right")[int(seen @ LEAN > 0)], "1")


def test_a_german_page_has_the_methods_words_in_german(small, folder):
    balancer(folder)
    methods = ["perturbation", "action-values", "what-if", "surrogate"]
    study = small(
        items=0,
        language="de",
        conditions={"assign": "within", "levels": {name: {"explain": name} for name in methods}},
        clips={"main": {"agent": "balancer", "at": [{"seed": 3, "step": 10}], "seconds": 0.25}},
        flow=[{"trials": {"clips": "main", "task": "rate-clip", "repeat": True}}],
    )
    person, pages = kit.Person(study).start(), ""
    for _ in methods:
        pages += person.stage["html"]
        person.answer()
    for german in (
        "Je länger der Balken",
        "<dt>Position des Wagens",
        "<dt>nach links schieben",
        "Was wäre, wenn",
        "“ ist ",
    ):
        assert german in pages
    assert not re.search("Cart |Pole |push |What if|The longer|” is |&quot;id&quot;", pages)


def test_the_other_tasks_work_on_features(small, folder):
    balancer(folder), balancer(folder, "nervous", np.array([0, 0, 1, 1], np.float32))
    clips = {"agents": ["balancer", "nervous"], "select": "highlights", "count": 1, "seconds": 0.25, "episodes": 1}
    tasks = ["compare-agents", "match-map", "rate-clip"]
    blocks = [{"task": task} for task in tasks] + [{"task": "name-object", "options": ["pole", "cart"]}]
    study = publish(small, {"rules": {"explain": "sarfa"}}, clips, *blocks)
    kit.Person(study).start().finish()
    trials = kit.exported(study, folder / "export")["trials"]
    assert [row["task"] for row in trials] == ["compare-agents", *np.repeat([*tasks[1:], "name-object"], 2)]
    assert Item.objects.count() == 7


def test_a_highway_clip_has_the_frames_between_decisions_and_bars_that_change_with_each(small, folder):
    network = nn.Sequential(nn.Linear(25, 8), nn.Linear(8, 5))
    game = "highway-fast-v0 {kwargs: {config: {vehicles_count: 2, duration: 4}}}"
    imported("driver", saved(network, folder / "driver.pt"), folder, game, activation="Tanh")
    clips = {"agent": "driver", "at": [{"seed": 0, "step": 2}], "seconds": 2}
    study = publish(small, {"bars": {"explain": "action-values"}}, clips, {"task": "rate-clip"})
    shown = frozen(study.protocol_id).find("rate-clip/main", 0, ("bars",))
    video, chart = shown.content.sides[0].panels
    assert (video.seconds, len({frame.tobytes() for frame in decoded(shown)})) == (2, 10)
    assert decoded(shown).std() > 10
    assert [second for second, _ in json.loads(chart.timeline)] == [0, 1]


def test_a_set_is_balanced_and_no_threshold_on_a_feature_passes_the_limit(folder):
    agent = balancer(folder)
    chosen = agents.choose_moments(agent, agents.Selection(count=30, seconds=0.25, replays=5, stability=0, lasts=0))
    ends = np.array([next(agents.replay(agent, one.recording, one.stop - 1)).observation for one in chosen.moments])
    right = np.array([one.recording.actions[one.stop - 1] for one in chosen.moments])
    assert [one.answer for one in chosen.moments] == [("push left", "push right")[side] for side in right]
    best = max(np.abs((right == (values[:, None] < values).T).mean(axis=1) - 0.5).max() for values in ends.T) + 0.5
    assert right.sum() == 15 and best <= max(chosen.blind_scores.values()) + 1e-6 <= 0.70001


def test_a_failed_search_names_its_set_and_advice_that_works(database, folder):
    balancer(folder)
    keys = {"agent": "balancer", "count": 4, "seconds": 1, "replays": 5}

    def rendered():
        return kit.render(kit.write_study(folder / "study", items=0, conditions=[], clips={"main": keys}))

    [advice] = re.findall(r"The clip set 'main': Found \d of 4 .* It works with `(lasts: 0.*?)`", rendered().error)
    keys |= YAML().load(f"{{{advice}}}")
    assert rendered().state == "ready"


def test_the_lander_is_asked_about_in_flight_with_left_and_right_on_their_sides():
    agent = agents.load("lunar-lander-steady")
    chosen = agents.choose_moments(agent, agents.Selection(count=4, seconds=1, replays=5, blind_limit=1))
    assert chosen.options == ("steer left", "do nothing", "fire main engine", "steer right")
    assert 1 / agent.spec.emulator.steps_per_second > 0.3
    for moment in chosen.moments:
        env = gymnasium.make("LunarLander-v3")
        env.reset(seed=moment.recording.seed)
        for action in np.repeat(moment.recording.actions[: moment.stop], 8):
            seen, *_ = env.step(action)
        assert seen[1] > 0.25 and not seen[6:].any()  # its height, and whether its legs touch


def test_a_highway_game_is_the_same_while_an_intersection_is_played_beside_it():
    code = """import gymnasium, highway_env
env = gymnasium.make('highway-fast-v0')
env.reset(seed=1)
print([env.step(4)[0].ravel().tolist() for _ in range(5)][-1])"""
    alone = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    crossing, road = start_game("intersection-v0"), start_game("highway-fast-v0", seed=1)
    for _ in range(5):
        crossing.step(0)
        road.step(4)
    assert road.observe().tolist() == json.loads(alone.splitlines()[-1])


def test_a_held_action_is_filmed_frame_by_frame(folder):
    game = "CartPole-v1 {wrappers: [{RepeatAction: {num_repeats: 3}}]}"
    agent = imported(
        "slow",
        saved(nn.Sequential(nn.Linear(4, 8), nn.Linear(8, 2)), folder / "slow.pt"),
        folder,
        game,
        activation="Tanh",
    )
    recording, env, pictures = agents.record(agent, 0, 2), gymnasium.make("CartPole-v1", render_mode="rgb_array"), []
    env.reset(seed=0)
    for action in np.repeat(recording.actions, 3):
        pictures.append(env.render())
        env.step(action)
    steps, screens = zip(*film(agent, recording, 0, 2), strict=True)
    assert steps == (0, 0, 0, 1, 1, 1) and np.array_equal(screens, pictures)


def test_cars_bear_their_numbers_in_just_the_frames_that_go_with_names_of_features():
    def shown(**keys):
        shot = Shot(agent, recording, 0, 2)
        return np.array([view.game for view in shot.views(Explanation(**keys), None)])

    agent = agents.load("highway-right")
    recording = agents.record(agent, 0, 2)
    plain = shown()
    for keys, numbered in [
        ({"explain": "sham"}, [True] * 20),
        ({"explain": "gradient", "at_decision": True}, [False] * 10 + [True] * 10),
        ({"explain": "action-values"}, [False] * 20),
    ]:
        assert (shown(**keys) != plain).any(axis=(1, 2, 3)).tolist() == numbered
    live = LiveGame(agent, 0, Explanation(explain="gradient"))
    assert (live.still(live.scores(0)).screen != plain[0]).any() and (live.still().screen == plain[0]).all()


def test_an_action_that_was_chance_is_not_asked_about(folder):
    balancer(folder)
    agent = imported("dice", folder / "balancer.safetensors", folder, "CartPole-v1", epsilon=1)
    with pytest.raises(agents.AgentError, match="Found 0 of 2"):
        agents.choose_moments(agent, agents.Selection(count=2, seconds=0.25))


def test_the_next_action_can_be_asked_for_in_any_atari_game():
    agent = scripted("boxing", ["UP"] * 3 + ["LEFTFIRE"] * 3, emulator=EmulatorSettings(frame_skip=(8, 12)))
    places = [{"seed": 0, "step": step} for step in (7, 16)]
    chosen = agents.choose_moments(agent, agents.Selection(at=places, seconds=1, replays=5))
    assert [one.answer for one in chosen.moments] == ["move up", "move left and fire"]
    assert len(chosen.options) == 18
