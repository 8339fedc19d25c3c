"""What amendments, resizes and looks do to a running study."""

import json
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection

from studies.errors import StudyError, TurnedAway
from studies.fieldwork import enrol, monitor
from studies.models import Participant, Study
from studies.protocols import history
from tests import kit
from tests.fieldwork.test_enrolment import run_out_of_time


def admit(study, count):
    return [enrol.enrol(enrol.arrive(study, {}), secrets.token_hex(16)) for _ in range(count)]


def cells():
    return Counter(Participant.objects.values_list("condition", flat=True))


def command(*words):
    call_command("study", *words, stdout=(out := StringIO()))
    return out.getvalue()


def test_going_back_to_an_earlier_protocol_makes_it_current_again(small):
    first = small(**kit.one_page("xy", count=9))
    admit(first, 1)
    second = small(amend=True, **kit.one_page("xy", count=9, seed=1))
    admit(second, 1)
    study = small(amend=True, **kit.one_page("xy", count=9))
    assert history.protocols(study) == [first.protocol_id, second.protocol_id, first.protocol_id]
    assert admit(study, 1)[0].protocol_id == history.now(study).protocol_id == first.protocol_id
    steps = json.loads(command("history", "small", "--json"))["steps"]
    assert [(step["kind"], step["started"]) for step in steps] == [("launch", 0), ("amend", 1), ("amend", 2)]


def test_a_crowd_after_a_new_level_is_dealt_over_all_levels(small):
    admit(small(**kit.one_page("xy", count=80)), 80)
    study = small(amend=True, **kit.one_page("xyz", count=122))
    assert [group.target for group in monitor.groups(study)] == [54, 54, 14]

    def knock(_):
        try:
            return admit(Study.objects.get(), 1)[0].condition
        except TurnedAway as turned:
            return turned.reason
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as crowd:
        assert Counter(crowd.map(knock, range(50))) == {"x": 14, "y": 14, "z": 14, "full": 8}
    assert cells() == {"x": 54, "y": 54, "z": 14}
    # One a block, so that the new cell goes through the orders and the Latin square's rows like any other.
    turns = sorted(
        number // 3 for number in study.participants.filter(condition="z").values_list("slot_number", flat=True)
    )
    assert turns == list(range(turns[0], turns[0] + 14))


def test_a_changed_seed_keeps_the_cells_even(small):
    for seed in range(6):
        admit(small(amend=True, **kit.one_page("wxyz", count=12, seed=seed)), 2)
        assert max(cells().values()) - min(cells()[level] for level in "wxyz") <= 1


def test_a_step_between_knocking_and_starting_lets_nobody_in_on_the_old_terms(small):
    study = small(pilot=2, **kit.one_page("xy", count=4))
    arrival = enrol.arrive(study, {})
    history.open_up(study, "ada")
    with pytest.raises(TurnedAway, match="changed"):
        enrol.enrol(arrival, "0" * 32)


def test_the_later_of_a_cap_and_a_count_stands(small):
    study = small(**kit.one_page("xy", count=10))
    command("cap", "small", "4")
    small(**kit.one_page("xy", count=10, seed=1))
    assert "4 places, as it was resized, although the study file says 10" in history.describe(history.now(study))
    small(**kit.one_page("xy", count=6))
    admit(study, 6)
    assert "The study is full" in command("status", "small")


def test_late_finishers_count_toward_the_cap(small):
    study = small(**kit.one_page("xy", count=2))
    slow = [kit.Person(study).start() for _ in range(2)]
    run_out_of_time(*slow)
    replacements = [kit.Person(study).start() for _ in range(2)]
    for person in slow:
        person.finish()
    run_out_of_time(*replacements)
    assert kit.Person(study).knock().json()["reason"] == "full"


def test_an_odd_number_of_places_has_targets_that_are_reached(small):
    study = small(**kit.one_page("xy", count=11))
    before = json.loads(command("status", "small", "--json"))
    admit(study, 11)
    after = json.loads(command("status", "small", "--json"))
    for status in (before, after):
        assert {group["condition"]: group["target"] for group in status["groups"]} == cells()
    assert (before["full"], after["full"]) == (False, True)


def test_a_study_closed_with_data_stays_closed_and_every_export_is_a_look(small, tmp_path, capsys):
    study = small(items=2, participants=2)
    kit.exported(study, tmp_path / "out")  # of nobody
    for _ in range(2):
        kit.Person(study).start().finish()
    kit.exported(study, tmp_path / "out")
    command("close", "small")
    kit.exported(study, tmp_path / "out")
    for words in (["open", "small"], ["pause", "small"], ["cap", "small", "9"]):
        with pytest.raises(SystemExit):
            command(*words)
        assert "closed for good" in capsys.readouterr().err
    with pytest.raises(StudyError, match="closed for good"):
        small(amend=True, items=2, participants=9)
    looks = history.looks(study)
    assert [(look.state, look.completed, look.look) for look in looks] == [
        ("open", 2, "export"),
        ("closed", 2, "export"),
    ]
    assert history.unblinded_at(study) == looks[0].at


def test_someone_still_at_work_in_the_pilot_may_come_back_after_it_has_ended(small):
    study = small(pilot=1, **kit.one_page("xy", count=4, recruiter="prolific"))
    person = kit.Person(study, "?PROLIFIC_PID=abc").start()
    small(pilot=1, **kit.one_page("xy", count=4, recruiter="prolific"))
    assert person.knock().json()["url"] == person.base
    assert person.finish().knock().json()["reason"] == "piloted"
