"""The steps of a study's history, as taken in the console."""

from datetime import timedelta

from django.db.models import F

from studies.models import Participant, Study
from studies.protocols import history
from tests import kit
from tests.studies.console import lab
from tests.studies.console.test_launch import ANALYSED, launched


def test_a_pilot_is_paused_and_closed_and_a_second_has_its_own_figures(owner):
    study = launched(owner, "pilot", 3, items=2)
    for _ in range(2):
        kit.Person(study).start().finish()
    assert "Paused the pilot." in owner.do("pause") and kit.Person(study).knock().json()["reason"] == "paused"
    assert "Opened the pilot again." in owner.do("resume") and Study.objects.get().state == "pilot"
    assert "Closed the pilot." in owner.do("close") and kit.Person(study).knock().json()["reason"] == "closed"
    owner.do("start", wave="pilot", people=1, anyway="on")
    kit.Person(study).start().finish()
    for pilot, minutes in ((1, 20), (2, 3)):
        Participant.objects.filter(pilot=pilot).update(finished_at=F("started_at") + timedelta(minutes=minutes))
    page = owner.read("monitor")
    assert "3.0 min" in page and "The pilot is full. 1 of 1 have completed" in page and "c0 1 of 1 right" in page


def test_a_stale_launch_tab_neither_brings_the_pilot_back_nor_closes_the_main_study(owner):
    study = launched(owner, "pilot", 3, items=2)
    stale = owner.get("launch").context["last"].number
    owner.do("start", wave="main", anyway="on")
    assert "main study is open" in owner.do("start", wave="pilot", people=2, anyway="on")
    owner.do("pause")
    assert "has changed since" in owner.do("start", wave="pilot", people=2, anyway="on", after=stale)
    assert "has changed since" in owner.do("close", after=stale)
    assert [step.kind for step in history.record(study)] == ["pilot", "launch", "pause"]


def test_a_launch_on_a_paused_study_says_what_happened(owner):
    study = launched(owner, "pilot", 3, items=2)
    owner.do("pause")
    assert "Launched the study" in owner.do("start", wave="main", anyway="on") and history.now(study).state == "open"
    owner.do("pause")
    assert "already, and the study is paused" in owner.do("start", wave="main", anyway="on")
    owner.save("consent.md", "New terms")
    owner.render()
    page = owner.do("start", wave="main", anyway="on")
    assert "It stays paused." in page and "Launched" not in page


def test_the_power_check_follows_a_resize(owner):
    launched(owner, participants=100, analysis=ANALYSED["analysis"] | {"smallest_effect": 0.3})
    owner.do("cap", count=6)
    owner.save("consent.md", "New terms")
    owner.render()
    shown = owner.get("launch").context
    assert shown["power"].state == "warning" and shown["power"] in shown["checks"] and shown["planned"] == 6


def test_each_look_in_the_console_is_recorded_with_who_looked(owner):
    study = launched(owner, items=2)
    kit.Person(study).start().finish()
    owner.do("unblind")
    owner.do("make_report", pool="real")
    lab.work()
    lab.body(owner.get("download", "real", "data.zip"))
    assert [(look.look, look.actor) for look in history.looks(study)] == [
        (how, owner.user.username) for how in ("monitor", "export", "results")
    ]
