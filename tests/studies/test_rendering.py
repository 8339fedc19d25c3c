"""Studies on the real emulator: what is drawn, and what is never done twice."""

import shutil
from collections import Counter

import av
import numpy as np
import pytest
from django.core.files.storage import default_storage

import agents
import saliency
from saliency.drawing.geometry import on_screen
from studies.jobs.workers.worker import work_once
from studies.models import Item, Job
from studies.protocols.frozen import frozen
from studies.services import review
from studies.services.publish import freeze
from studies.studyfile import load
from tests import kit
from tests.agents.checkpoints import stable_baselines

PLACES = [{"seed": 3, "step": 60}, {"seed": 3, "step": 90}]
RATING = [{"trials": {"task": "rate-clip", "clips": "main"}}]


@pytest.fixture
def publish(small):
    def with_levels(levels, clips=None, flow=RATING, **keys):
        sets = clips or {"main": {"agent": "breakout", "at": PLACES, "seconds": 0.5}}
        before = set(Job.objects.values_list("pk", flat=True))
        study = small(items=0, conditions={"levels": levels}, clips=sets, flow=flow, **keys)
        return study, Counter(Job.objects.exclude(pk__in=before).values_list("kind", flat=True))

    return with_levels


def decoded(shown, side=0):
    with av.open(default_storage.path(shown.content.sides[side].panels[0].file)) as video:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]).astype(int)


def test_no_work_is_done_twice(publish):
    actor = {"explain": "perturbation"}
    levels = {"plain": None, "actor": actor, "critic": actor | {"target": "critic"}, "sarfa": {"explain": "sarfa"}}
    assert publish(levels)[1] == {"moments": 1, "scores": 2, "scale": 3, "clip": 8}
    assert publish(levels, title="Other words")[1] == {}
    assert publish(levels | {"actor": actor | {"colour": "#00ff00"}})[1] == {"scale": 1, "clip": 2}


def test_overlapping_clips_share_their_scores(publish):
    clips = {
        name: {"agent": "breakout", "at": [{"seed": 3, "step": step}], "seconds": 0.5}
        for name, step in {"main": 60, "later": 64}.items()
    }
    flow = [*RATING, {"trials": {"task": "rate-clip", "clips": "later"}}]
    publish({"actor": {"explain": "perturbation"}}, clips, flow)
    [shot] = [job.payload["shot"] for job in Job.objects.filter(kind="scores")]
    assert (shot["start"], shot["stop"]) == (50, 64)


def test_conditions_show_the_same_frames_and_stop_before_the_step_asked_about(publish):
    study, _ = publish({"plain": None, "saliency": {"explain": "perturbation"}})
    plain, explained = (decoded(frozen(study.protocol_id).find("rate-clip/main", 1, (level,))) for level in kit.LEVELS)
    agent = agents.load("breakout")
    recording = agents.record(agent, 3, 92)
    game = np.stack([step.picture for step in agents.replay(agent, recording, 80)]).astype(int)

    assert plain.shape == explained.shape == (10, 840, 640, 3)
    # On the black court, the blue that a frame gains follows that step's scores, and not those of the clip's other end.
    scores = saliency.score(agent, recording, 80, 90, saliency.Explanation(explain="perturbation").scoring)["actor"]
    maps = [np.sqrt(on_screen(grid, 5, agent.spec.preprocessing).clip(min=0)) for grid in scores]
    for frame, other in ((0, 9), (9, 0)):
        court, gain = game[frame].sum(axis=2) == 0, (explained - plain)[frame, 2::4, 2::4, 2]
        own, foreign = (np.corrcoef(gain[court], maps[step][court])[0, 1] for step in (frame, other))
        assert own > max(0.9, foreign + 0.1)
    nearest = [np.abs(game - frame[2::4, 2::4]).sum(axis=(1, 2, 3)).argmin() for frame in plain]
    assert nearest == list(range(10))


def test_huber_s_design_varies_the_choice_of_moments_and_joins_them_into_summaries(small):
    summary = {"name": "summary", "levels": {"lot": {"select": "random"}, "best": {"select": "highlights"}}}
    overlay = {"name": "overlay", "levels": {"bare": None, "mapped": {"explain": "gradient"}}}
    clips = {"main": {"agent": "breakout-20k", "count": 2, "seconds": 0.5, "join": True, "episodes": 1}}
    protocol = frozen(small(items=0, conditions=[summary, overlay], clips=clips, flow=RATING).protocol_id)

    items = {shown.condition: shown.item for shown in protocol.stimuli.values()}
    assert items["lot+bare"] == items["lot+mapped"] != items["best+bare"] == items["best+mapped"]
    assert [len(item.recipe["spans"]) for item in Item.objects.all()] == [2, 2]
    assert len(decoded(protocol.find("rate-clip/main", 0, ("best", "mapped")))) > 20


@pytest.mark.parametrize(
    ("agent", "options"),
    [("pong", {"up", "down"}), ("space-invaders", {"left", "right"}), ("ms-pacman", {"left", "right", "up", "down"})],
)
def test_moves_can_be_predicted_in_every_bundled_game(publish, agent, options):
    clips = {"main": {"agent": agent, "count": 1, "seconds": 0.5}}
    study, _ = publish({"saliency": {"explain": "perturbation"}}, clips, [{"trials": kit.TRIALS}])
    [shown], [item] = frozen(study.protocol_id).stimuli.values(), Item.objects.all()
    assert shown.scene.answer in set(shown.scene.options) == options
    assert item.recipe["stability"] >= 0.9


def test_an_imported_agent_is_frozen_with_the_protocol(database, settings, tmp_path):
    settings.AGENTS_FOLDER = tmp_path / "agents"
    stable_baselines("PPO", tmp_path / "ppo.zip")
    agents.add("mine", tmp_path / "ppo.zip", settings.AGENTS_FOLDER, game="PongNoFrameskip-v4", play=False)
    # It is untrained, so none of its moves is stable.
    clips = {"main": {"agent": "mine", "count": 2, "seconds": 0.5, "stability": 0, "replays": 5, "blind_limit": 1}}
    conditions = {"levels": {"plain": None, "saliency": {"explain": "perturbation"}}}
    file = kit.write_study(tmp_path / "study", items=0, clips=clips, conditions=conditions)
    protocol = freeze(load(file, settings.AGENTS_FOLDER))
    shutil.rmtree(settings.AGENTS_FOLDER)
    while work_once():
        pass
    assert sorted(frozen(protocol.pk).decks["predict-action/main"]) == ["down", "up"]


def test_too_few_moments_fail_with_a_message(database, tmp_path):
    clips = {"main": {"agent": "breakout-0", "count": 400, "episodes": 1, "seconds": 2}}
    protocol = kit.render(kit.write_study(tmp_path, items=0, clips=clips))
    assert protocol.state == "failed"
    assert "400" in protocol.error


def test_no_clip_that_counts_ends_on_the_scene_of_a_practice_clip(publish):
    def places(study):
        items = Item.objects.filter(protocol=study.protocol, deck="predict-action/main").order_by("position")
        return [{"seed": span["seed"], "step": span["stop"]} for item in items for span in item.recipe["spans"]]

    easy = {"agent": "breakout", "seconds": 0.5, "replays": 5, "stability": 0}
    clips, counted = {"main": easy | {"count": 2, "episodes": 1, "blind_limit": 1}}, {"trials": kit.TRIALS}
    first, second = places(publish({"plain": None}, clips, [counted])[0])

    clips["warmup"], practice = easy | {"at": [first]}, {"trials": kit.TRIALS | {"clips": "warmup", "practice": True}}
    replaced, kept = places(publish({"plain": None}, clips, [practice, counted], slug="practised")[0])
    assert kept == second
    assert abs(replaced["step"] - first["step"]) >= 10


def test_practice_that_an_amendment_adds_makes_way_for_the_published_clips(publish):
    def keys(study, name):
        return {item.recipe["spans"][0]["key"] for item in study.protocol.items.filter(deck__endswith=name)}

    same = {"agent": "breakout", "seconds": 0.5, "replays": 5, "stability": 0, "count": 2, "blind_limit": 1, "seed": 1}
    counted, practice = {"trials": kit.TRIALS}, {"trials": kit.TRIALS | {"clips": "warmup", "practice": True}}
    before = keys(publish({"plain": None}, {"main": same}, [counted])[0], "main")
    study, _ = publish({"plain": None}, {"main": same, "warmup": same}, [practice, counted])
    assert keys(study, "main") == before and len(keys(study, "warmup") - before) == 2


def test_each_game_is_a_job_and_a_rejection_plays_none_again(publish):
    keys = {"count": 3, "seconds": 0.5, "replays": 5, "stability": 0.8, "seed": 1}
    study, jobs = publish({"plain": None}, {"main": {"agent": "breakout", **keys}}, [{"trials": kit.TRIALS}], format=2)
    assert jobs == {"game": 3, "fit rules": 1, "set": 1, "blind scores": 1, "clip": 3}
    first = [item.recipe["spans"][0]["key"] for item in study.protocol.items.order_by("position")]
    assert max(study.protocol.findings["blind_scores"]["main"].values()) <= 0.7

    review.reject(study, study.protocol, {("main", first[1]): "dull"})
    while work_once():
        pass
    second = [item.recipe["spans"][0]["key"] for item in study.protocols.latest("pk").items.order_by("position")]
    assert [key in first for key in second] == [True, False, True]
    numbers = [job.payload["number"] for job in Job.objects.filter(kind="game")]
    assert sorted(numbers) == list(range(len(numbers)))


def test_the_sequel_of_a_move_ends_with_the_paddle_where_the_key_says(publish):
    def paddle(frame):
        row = frame[round(len(frame) * 191 / 210)]
        inside = slice(len(row) // 18, -len(row) // 18)  # the walls' feet are red too
        return np.flatnonzero(row[inside, 0] - row[inside, 1] > 70).mean()

    easy = {"agent": "breakout", "seconds": 0.5, "replays": 5, "stability": 0, "episodes": 1, "blind_limit": 1}
    study, _ = publish({"plain": None}, {"main": easy | {"count": 4}}, [{"trials": kit.TRIALS | {"practice": True}}])
    protocol = frozen(study.protocol_id)
    for shown in protocol.stimuli.values():
        sequel = protocol.sequel(shown)
        moved = paddle(decoded(sequel)[-1]) - paddle(decoded(shown)[-1])
        assert (moved > 0, abs(moved) > 15) == (shown.scene.answer == "right", True)
        assert sequel.content.seconds == pytest.approx(0.6, abs=0.1)
