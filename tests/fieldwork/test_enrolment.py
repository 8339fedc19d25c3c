import hashlib
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from studies.fieldwork import monitor
from studies.fieldwork.enrol import pass_path
from studies.fieldwork.links import entry_path
from studies.models import Identity, Participant, Pool, Slot
from studies.participant.simulation import Crowd, simulate
from studies.protocols import history
from tests import kit

PROLIFIC = {"count": 10, "recruiter": "prolific"}


def run_out_of_time(*people):
    Participant.objects.filter(pk__in=[p.row.pk for p in people]).update(deadline=timezone.now() - timedelta(seconds=1))


def test_a_known_person_never_sees_a_second_condition(small):
    study = small(items=2, participants=PROLIFIC)
    first = kit.Person(study, "?PROLIFIC_PID=abc&SESSION_ID=1").start()
    first.answer()
    run_out_of_time(first)
    assert kit.Person(study, "?PROLIFIC_PID=other").start().row.slot_number == first.row.slot_number

    again = kit.Person(study, "?prolific_pid=ABC&SESSION_ID=2")
    again.visitor = first.visitor
    assert (again.start().base, again.stage["position"]) == (first.base, 1)
    again.client.post(again.base + "withdraw")
    history.pause(study, "ada")
    assert again.find().json() == {"url": first.base}
    assert "You have withdrawn" in again.start().stage["html"]
    assert kit.Person(study, again.query).knock().json()["reason"] == "used"
    assert Participant.objects.count() == 2


def test_someone_from_the_pilot_cannot_take_the_main_study(small, tmp_path):
    study = small(items=2, participants=PROLIFIC, pilot=1)
    early = kit.Person(study, "?PROLIFIC_PID=abc").start().finish()
    assert kit.Person(study, "?PROLIFIC_PID=next").knock().json()["reason"] == "full"
    history.open_up(study, "ada")
    assert early.knock().json()["reason"] == "piloted"
    page = kit.Person(study, early.query).find().json()["html"]
    assert "You took part in this study&#x27;s pilot" in page and "return it" in page and early.base not in page
    assert kit.exported(study, tmp_path / "main")["participants"] == []
    assert len(kit.exported(study, tmp_path / "pilot", Pool.PILOT)["trials"]) == 2


def test_a_link_preview_takes_no_place_and_nothing_sets_a_cookie(small):
    study, client = small(items=2, participants=PROLIFIC), Client()
    for fetch in (client.get, client.head):
        assert fetch(entry_path(study) + "?PROLIFIC_PID=abc").status_code == 200
    assert client.get(entry_path(study) + "start?PROLIFIC_PID=abc").status_code == 405
    assert not any(table.objects.exists() for table in (Participant, Slot, Identity))
    person = kit.Person(study, "?PROLIFIC_PID=abc").start().finish()
    person.client.get(person.base)
    assert not client.cookies and not person.client.cookies


def test_every_cell_reaches_its_target_despite_unequal_dropout(small, tmp_path):
    study, rng, left = small(items=2, participants=40), random.Random(1), []
    while (person := kit.Person(study)).knock().status_code == 200:
        if person.start().row.condition == "saliency" and rng.random() < 0.3:
            run_out_of_time(person)
            left.append(person)
        else:
            person.finish()
    assert len(left) > 3
    assert [(g.condition, g.started, g.states["completed"], g.states["dropped"]) for g in monitor.groups(study)] == [
        ("plain", 20, 20, 0),
        ("saliency", 20 + len(left), 20, len(left)),
    ]

    assert 'id="code"' in left[0].finish().stage["html"]
    rows = kit.exported(study, tmp_path / "out")["participants"]
    assert [(row["participant"], row["state"]) for row in rows if row["late"] == "1"] == [
        (left[0].row.pseudonym, "completed")
    ]


def test_a_late_finisher_takes_their_place_back_if_it_is_still_free(small):
    study = small(items=2, participants=1)
    slow = kit.Person(study).start()
    assert "This study is full" in Client().get(entry_path(study)).text
    run_out_of_time(slow)
    assert 'id="agree"' in Client().get(entry_path(study)).text
    slow.finish()
    assert kit.Person(study).knock().json()["reason"] == "full"


def test_the_default_time_limit_is_prolifics(small):
    row = kit.Person(small(items=2, participants={"count": 2, "minutes": 9})).start().row
    assert row.deadline - row.started_at == timedelta(minutes=2 + 2 * 9 + 2 * 3)


def test_previews_and_simulated_people_change_neither_counts_nor_the_default_export(small, tmp_path):
    study = small(items=2, participants={"count": 2, "codes": {"completed": "REALCODE"}})
    assert simulate(study, 3, Crowd()) == 3
    preview = kit.Person(study, "?" + pass_path(study, Pool.PREVIEW).partition("?")[2]).start().finish()
    preview.client.post(f"{entry_path(study)}leave{preview.query}")
    assert "REALCODE" not in preview.stage["html"]
    real = [kit.Person(study).start().finish().row for _ in range(2)]

    study.refresh_from_db()
    assert ([row.slot_number for row in real], study.declined) == ([0, 1], 0)
    tables = kit.exported(study, tmp_path / "real")
    assert Counter(row["participant"] for row in tables["trials"]) == {row.pseudonym: 2 for row in real}
    simulated = kit.exported(study, tmp_path / "simulated", Pool.SIMULATED)["participants"]
    assert [row["simulated"] for row in simulated] == ["1"] * 3
    assert Client().get(entry_path(study) + preview.query + "x").status_code == 404


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_shut_door_stops_newcomers_and_lets_others_finish(small, state):
    study = small(items=2)
    inside = kit.Person(study).start()
    {"paused": history.pause, "closed": history.close}[state](study, "ada")
    assert kit.Person(study).knock().json()["reason"] == state
    assert inside.finish().row.state == "completed"


def test_a_cap_can_be_lowered_below_those_who_have_started_and_raised_again(small):
    study = small(items=2)
    people = [kit.Person(study).start() for _ in range(4)]
    history.resize(study, 2, "ada")
    run_out_of_time(people[0])
    assert kit.Person(study).knock().json()["reason"] == "full"
    history.resize(study, 5, "ada")
    assert [kit.Person(study).start().row.slot_number for _ in range(2)] == [0, 4]
    assert kit.Person(study).knock().json()["reason"] == "full"


def test_consent_is_stored_with_the_hash_of_the_text_that_was_shown(small):
    study = small(items=2)
    stale = kit.Person(study)
    row = kit.Person(study).start().row
    assert row.consent == hashlib.sha256(b"# Consent\n\nMay we?").hexdigest()
    small(items=2, amend=True, files={"consent.md": "Other terms."})
    assert "reload" in stale.knock().json()["error"]


def test_starts_are_limited_by_address_except_for_who_is_in_already(small, settings):
    study, settings.STARTS_PER_ADDRESS = small(items=2), 2
    inside = [kit.Person(study).start() for _ in range(2)]
    assert kit.Person(study).knock().status_code == 429
    assert inside[0].knock().json()["url"] == inside[0].base
    elsewhere = kit.Person(study)
    elsewhere.client = Client(REMOTE_ADDR="192.0.2.7")
    assert elsewhere.knock().status_code == 200
