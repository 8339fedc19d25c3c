"""What the server keeps of a trial that several pages have shown, and the hand-over of a lab's computer."""

import itertools
from datetime import timedelta

import pytest
from django.utils import timezone

from studies.fieldwork.links import entry_path
from studies.models import Participant, Response
from tests import kit

LAB = {"count": 9, "recruiter": "lab"}
serials = itertools.count(1)


@pytest.fixture
def wait(monkeypatch):
    """Stops the server's clock, and moves it on by so many seconds."""
    times = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: times[-1])
    return lambda seconds: times.append(times[-1] + timedelta(seconds=seconds))


def report(page, position=0, **facts):
    return {"position": position, "page": page, "serial": next(serials)} | facts


def tell(person, report):
    return person.client.post(person.base + "seen", report, content_type="application/json")


def test_viewings_and_the_clock_go_on_from_page_to_page_and_reach_the_export(small, wait, tmp_path):
    study = small(items=2)
    person = kit.Person(study)
    person.knock()
    wait(1)
    person.start()
    wait(2)
    early, late = report("a", played=1), report("a", played=2, watched=1, clock_ms=500)
    for sent in (late, early, late):  # overtaken, and repeated
        assert tell(person, sent).json()["seen"] == {"played": 0, "clock_ms": None, "in_time": None}
    wait(30)
    assert person.start().stage["seen"] == {"played": 2, "clock_ms": 30_500, "in_time": None}
    tell(person, report("b", played=1))
    tell(person, report("b", played=0))  # the clip failed
    assert tell(person, report("c", played=1, clock_ms=0)).json()["seen"] == {
        "played": 2,
        "clock_ms": 30_500,
        "in_time": None,
    }
    wait(1.5)
    following = person.answer(report=report("d", played=1), viewing={"watched": 0.2})["stage"]

    assert following["seen"] == {"played": 0, "clock_ms": None, "in_time": None}
    assert tell(person, report("a", played=3)).json()["seen"] is None  # a tab that is still on the first trial
    wait(4)
    person.answer(report=report("e", position=1, played=1), viewing={"watched": 0.95})
    tables = kit.exported(study, tmp_path / "out")
    columns = ("clip_viewings", "replays", "watched", "server_ms")
    assert [[float(row[name]) for name in columns] for row in tables["trials"]] == [
        [4, 3, 1, 33_500],
        [1, 0, 0.95, 4000],
    ]
    assert set(columns) <= {row["column"] for row in kit.read_csv(tmp_path / "out" / "codebook.csv")}


def test_an_answer_without_a_report_keeps_its_own_measurements(small, wait):
    person = kit.Person(small(items=2)).start()
    wait(3)
    person.answer(rt_ms=1234.5, viewing={"watched": 1, "replays": 2})
    data = Response.objects.get().data
    assert (data["rt_ms"], data["replays"], data["server_ms"], "clip_viewings" in data) == (1234.5, 2, 3000, False)


def test_reports_are_checked_and_take_bounded_room(small):
    person = kit.Person(small(items=2)).start()
    assert "page" in tell(person, report("not hexadecimal")).json()["error"]
    for page in (pages := [f"a{number:03}" for number in range(202)]):
        tell(person, report(page, played=1))
    assert list(person.row.viewings) == pages[:200]
    person.client.post(person.base + "withdraw")
    assert tell(person, report(pages[0], played=2)).json()["seen"] is None and person.row.viewings == {}


def test_a_handed_over_link_shows_and_erases_nothing(small):
    study = small(items=2, participants=LAB)
    person = kit.Person(study).start()
    client = person.client
    client.post(person.base + "hand-over")  # too early
    ending = person.finish().stage["html"]
    assert "Start the next person" in ending and person.row.pseudonym in ending

    client.post(person.base + "hand-over")
    for reply in (client.get(person.base), client.get(person.base + "withdraw"), client.post(person.base + "withdraw")):
        assert reply.url == entry_path(study)
    for reply in (client.post(person.base + "resume"), person.send(position=1, choice=0), person.knock()):
        assert reply.json()["reason"] == "unknown"
    assert client.get(person.base + "media/1/0").status_code == 404
    assert (person.row.state, Response.objects.count()) == ("completed", 2)


def test_outside_a_lab_a_link_stays_open_for_withdrawing(small):
    person = kit.Person(small(items=2)).start().finish()
    assert "next person" not in person.stage["html"]
    person.client.post(person.base + "hand-over")
    person.client.post(person.base + "withdraw")
    assert (person.row.state, Response.objects.count()) == ("withdrawn", 0)


@pytest.mark.parametrize(("recruiter", "query"), [("open", ""), ("prolific", "?PROLIFIC_PID=a")])
def test_declining_after_agreeing_elsewhere_says_what_is_stored(small, recruiter, query):
    study = small(items=2, participants={"count": 9, "recruiter": recruiter})
    person = kit.Person(study, query).start()
    form = {"ending": "no_consent", "visitor": person.visitor}
    html = person.client.post(f"{entry_path(study)}leave{query}", form).json()["html"]
    assert "Your agreement is stored" in html and f'href="{person.base}withdraw"' in html
    study.refresh_from_db()
    assert (study.declined, Participant.objects.get().state) == (0, "active")
