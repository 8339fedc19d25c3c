"""No name of a feature or an action reaches participants unless it is known to be true."""

import json
import re
import shlex
from contextlib import nullcontext

import pytest

import agents
from agents.environments.gymnasium.declaration import name_from
from studies.errors import StudyError
from studies.protocols.frozen import frozen
from studies.studyfile import load
from tests import kit
from tests.agents.checkpoints import stored_with_names

DELAYED = "MountainCar-v0 {wrappers: [{DelayObservation: {delay: 5}}]}"
BINNED = "LunarLanderContinuous-v3 {wrappers: [{DiscretizeAction: {bins: 2}}]}"
STACKED = "MountainCar-v0 {wrappers: [{FrameStackObservation: {stack_size: 2}}]}"
ENGINES = ("Do nothing", "Steer left", "Fire main engine", "Steer right")


@pytest.fixture
def folder(settings, tmp_path):
    settings.AGENTS_FOLDER = tmp_path
    return tmp_path


def keys(*methods, task="rate-clip", agent="old", seconds=0.25):
    levels = {"plain": None} | {method: {"explain": method} for method in methods}
    clips = {"agent": agent, "at": [{"seed": 0, "step": 7}], "seconds": seconds}
    flow = [{"trials": {"clips": "main", "task": task}}]
    return {"items": 0, "format": 2, "conditions": {"levels": levels}, "clips": {"main": clips}, "flow": flow}


def labels(study, level):
    panels = frozen(study.protocol_id).find("rate-clip/main", 0, (level,)).content.sides[0].panels
    return [bar.label for panel in panels if panel.chart for bar in panel.chart.bars]


@pytest.mark.parametrize(
    ("game", "stored", "study", "missing"),
    [
        (STACKED, {}, keys("perturbation"), "feature"),
        (STACKED, {}, keys("action-values"), None),
        (STACKED, {}, keys(task="predict-action"), None),
        *((DELAYED, {"features": ("Position", "Speed")}, keys(method), "feature") for method in ("sarfa", "gradient")),
        *((DELAYED, {}, keys(method), "feature") for method in ("sham", "surrogate", "integrated-gradients")),
        (BINNED, {"actions": ENGINES}, keys(task="predict-action"), "action"),
        (BINNED, {}, keys("action-values"), "action"),
        (BINNED, {}, keys("what-if"), "action"),
        (BINNED, {}, keys("perturbation"), None),
    ],
)
def test_validate_asks_for_just_the_names_that_people_would_see(folder, game, stored, study, missing):
    stored_with_names(folder, game, **stored)
    with pytest.raises(StudyError, match=f'"{missing}_names"') if missing else nullcontext():
        assert "_names" not in " ".join(load(kit.write_study(folder / "study", **study), folder).warnings)


def test_a_new_study_is_refused_until_the_advice_is_followed(small, folder):
    stored_with_names(folder, DELAYED, features=("Position", "Speed"))
    with pytest.raises(StudyError, match="names of old's features") as refusal:
        small(**keys("perturbation"))
    text, command = re.search(r"Save (.*) as env.yaml.*agent again: (.*)", str(refusal.value)).groups()
    (folder / "env.yaml").write_text(text.replace("[...]", "[Earlier place, Earlier speed]"))
    agents.add("new", shlex.split(command)[4], folder, game=name_from(str(folder / "env.yaml")), play=False)
    assert labels(small(**keys("perturbation", agent="new")), "perturbation") == ["Earlier place", "Earlier speed"]


def test_a_study_that_was_published_without_names_can_be_amended(small, folder):
    stored_with_names(folder, STACKED)
    first = kit.publish_unchecked(kit.write_study(folder / "study", **keys("perturbation"))).protocol
    assert small(**keys("perturbation"), title="Another title").protocol != first


def test_an_agent_stored_with_wrong_names_is_shown_with_the_right_ones(small, folder):
    seen = {"type": "Kinematics", "vehicles_count": 1, "features": ["x", "y", "vx", "vy"]}
    config = {"observation": seen, "initial_vehicle_count": 1, "simulation_frequency": 3, "spawn_probability": 0}
    wrong = tuple(f"Own car: {words}" for words in ("way driven", "lane", "speed", "sideways speed"))
    old = stored_with_names(folder, f"intersection-v0 {json.dumps({'kwargs': {'config': config}})}", wrong)
    methods = ("perturbation", "integrated-gradients")
    study = small(**keys(*methods, seconds=2))
    right = [f"Own car: {words}" for words in ("position east", "position south", "speed east", "speed south")]
    assert [labels(study, method) for method in methods] == [right, right]
    assert (old.spec.features, study.protocol.agents["old"]["fingerprint"]) == (wrong, old.fingerprint)
