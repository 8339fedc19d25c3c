"""Which block is forecast, the command, and the line in the checklist."""

import io
import json

import pytest
from django.conf import settings
from django.core.management import call_command

from studies.errors import StudyError
from studies.jobs import queue
from studies.jobs.workers.worker import work_once
from studies.models import Job, Study
from studies.services import forecasts
from studies.studyfile import load
from studies.studyfile.forecast_plan import plan_forecast
from tests import kit
from tests.studies.console import lab

CLIPS = {"agent": "pong", "count": 1, "seconds": 0.25, "stability": 0}
PLAYED = {
    "items": 0,
    "clips": {"main": CLIPS},
    "conditions": {"levels": {"plain": None, "map": {"explain": "gradient"}}},
}


def study(folder, **keys):
    return load(kit.write_study(folder, **PLAYED | keys), settings.AGENTS_FOLDER)


def command(*arguments):
    call_command("forecast", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_command_gives_each_condition_s_accuracy_and_marks_it(tmp_path):
    found = json.loads(command(study(tmp_path).folder, "--games", 8, "--seconds", 5, "--json"))
    assert [one["name"] for one in found["conditions"]] == ["plain", "map"]
    assert all(0.5 < one["low"] < one["accuracy"] <= one["high"] for one in found["conditions"])
    assert "no evidence about people" in found["caveat"] and found["samples"][0]["games"] == 8


@pytest.mark.parametrize(
    ("template", "words"),
    [("own-videos", "your own files"), ("puri-2020-chess", "puzzles"), ("iyer-2018-matching", "no key for match-map")],
)
def test_a_study_that_cannot_be_forecast_gets_a_sentence(tmp_path, template, words):
    if template == "own-videos":
        kit.write_study(tmp_path / "study")
    else:
        call_command("new", template, str(tmp_path / "study"), stdout=io.StringIO())
    assert words in command(tmp_path / "study")
    assert json.loads(command(tmp_path / "study", "--json"))["conditions"] == []


def test_a_test_on_plain_clips_is_not_passed_off_as_forecast(tmp_path):
    call_command("new", "surrogate-rules", str(tmp_path / "study"), stdout=io.StringIO())
    bundle = load(tmp_path / "study", settings.AGENTS_FOLDER)
    plan = plan_forecast(bundle)
    assert plan.block == "learn1" and "test1 cannot be forecast: it shows plain to everyone" in plan.notes[0]
    assert not plan_forecast(bundle, "test1").parts
    with pytest.raises(StudyError, match="Did you mean 'learn"):
        plan_forecast(bundle, "lern")


def test_only_conditions_with_the_same_agent_are_compared(tmp_path):
    levels = {"plain": None, "map": {"explain": "gradient"}, "other": {"agent": "breakout-50k"}}
    clips = {"main": CLIPS | {"agent": "breakout"}}
    parts = plan_forecast(study(tmp_path, clips=clips, conditions={"levels": levels})).parts
    assert {part.agent: list(dict(part.conditions)) for part in parts} == {
        "breakout": ["plain", "map"],
        "breakout-50k": ["other"],
    }


def test_a_forecast_outlasts_a_rewording_but_not_another_method(database, tmp_path):
    forecasts.start(study(tmp_path))
    reworded = study(tmp_path, title="Other", participants=8, clips={"main": CLIPS | {"count": 2, "seed": 3}})
    forecasts.start(reworded)
    assert forecasts.status(reworded).running and Job.objects.count() == 1
    changed = study(tmp_path, conditions={"levels": {"plain": None, "map": {"explain": "sarfa"}}})
    assert forecasts.status(changed).offered
    with pytest.raises(StudyError, match="one at a time"):
        forecasts.start(changed)


def test_the_checklist_offers_a_forecast_and_nothing_waits_for_it(owner):
    owner.draft(**PLAYED | {"clips": {"main": CLIPS | {"agent": "frozen-lake", "seconds": 1}}})
    owner.render()
    job = Job.objects.filter(kind="forecast")
    assert "Run the forecast" in owner.read("launch") and not job.exists()
    owner.do("forecast")
    job.update(state=Job.State.FAILED, error="too few moments")
    lab.work()
    assert "It could not be made. Too few moments. Run the forecast" in owner.read("launch")

    assert "You need not wait" in owner.do("forecast")
    assert "Open points: power, address." in owner.do("start", wave="pilot", people=2, anyway="on")
    queue.enqueue("power", "behind the forecast, with one worker", Job.objects.filter(kind="power")[0].payload)
    work_once()
    assert job.get().state == Job.objects.get(key="behind the forecast, with one worker").state == Job.State.DONE
    page = owner.read("launch")
    assert Study.objects.get().state == "pilot" and "Run the forecast" not in page
    assert "no evidence about people" in page and "With map, " in page

    [made] = job.get().result["parts"]
    small = {"accuracy": 0.7, "low": 0.6, "high": 0.8, "gain": {"value": 0.01, "low": -0.02, "high": 0.04}, "curve": []}
    plain, other = (small | {"name": name, "hard": small} for name in ("plain", "map"))
    job.update(result={"parts": [made | {"conditions": [plain, other], "planted": other}]})
    assert "With map, no clear gain (+1.0 points, -2.0 to +4.0)" in (page := owner.read("launch"))
    assert "says little here" in page
