"""Prolific sends someone new as soon as a person leaves, and without its API it does not say who left."""

import itertools
from collections import Counter

import pytest
from django.test import Client

from studies.fieldwork import places
from studies.fieldwork.links import entry_path
from studies.models import Participant
from studies.protocols import history
from studies.studyfile import load
from studies.studyfile.checks import advice
from tests import kit
from tests.fieldwork.test_recruiters import way_out

PAGES = [{"consent": "consent.md"}, *[{"page": "page.md"}] * 4]
NAMES = itertools.count()
SCREEN = {"survey": {"questions": [{"name": "age", "ask": "Age?", "type": "number", "screen_out_below": 18}]}}
OTHER = {"survey": {"questions": [{"name": "mood", "ask": "Well?", "options": ["yes", "no"]}]}}
QUIZ = {"questions": [{"name": "q", "ask": "Which?", "options": ["a", "b"], "answer": "a"}]}


def publish(small, count, **keys):
    keys = {"recruiter": "prolific", "codes": {"turned_away": "AWAY"}} | keys
    return small(pilot=keys.pop("pilot", None), **kit.one_page("xyz", count=count, **keys) | {"flow": PAGES})


def newcomer(study):
    return kit.Person(study, f"?PROLIFIC_PID=p{next(NAMES)}")


def completed():
    return Counter(Participant.objects.filter(state="completed").values_list("condition", flat=True))


def test_each_replacement_gets_the_slot_of_who_left(small):
    study = publish(small, 6)
    people = [newcomer(study).start() for _ in range(6)]
    for place in (4, 1, -1):  # the last to leave is a replacement
        left = people.pop(place)
        for person in people:
            person.answer()
        assert 'id="agree"' in Client().get(entry_path(study) + "?PROLIFIC_PID=next").text
        people.append(newcomer(study).start())
        assert people[-1].row.slot_number == left.row.slot_number
    assert sorted(person.finish().row.slot_number for person in people) == list(range(6))
    assert completed() == {"x": 2, "y": 2, "z": 2}
    assert newcomer(study).knock().json()["reason"] == "full"


def test_a_wrong_guess_harms_nobody_and_is_not_repeated(small):
    study = publish(small, 3)
    reader, first, second = (newcomer(study).start() for _ in range(3))
    first.answer(), second.answer()  # and the first leaves, while the reader is silent
    people = [reader, newcomer(study).start()]
    assert people[1].row.condition == reader.row.condition
    second.answer()  # and leaves too
    for person in people:
        person.answer()
    assert newcomer(study).start().finish().row.condition in (first.row.condition, second.row.condition)
    assert (reader.finish().row.state, reader.row.late) == ("completed", False)


def test_the_cap_holds_when_nobody_has_left_and_a_flood_has_a_limit(small):
    study = publish(small, 3)
    people = [newcomer(study).start() for _ in range(4)]
    for person in people:
        person.answer()
    assert newcomer(study).knock().json()["reason"] == "full"
    Participant.objects.all().delete()
    assert Counter(newcomer(study).knock().status_code for _ in range(20)) == {200: 3 + places.LEAST_SPARE, 409: 7}
    assert sorted(Counter(Participant.objects.values_list("condition", flat=True)).values()) == [4, 4, 5]


@pytest.mark.parametrize("reason", ["full", "paused", "closed", "piloted"])
def test_who_is_turned_away_gets_a_code_and_a_way_back_before_consent_and_after(small, reason):
    study = publish(small, 1, pilot=1 if reason == "piloted" else None)
    done = newcomer(study).start().finish()
    steps = {"full": lambda *_: None, "paused": history.pause, "closed": history.close, "piloted": history.open_up}
    steps[reason](study, "ada")
    person = done if reason == "piloted" else newcomer(study)
    reply = person.knock().json()
    assert reply["reason"] == reason
    before = person.find().json().get("html") or Client().get(entry_path(study) + person.query).text
    for page in (reply["html"], before):
        assert way_out(page) == "https://app.prolific.com/submissions/complete?cc=AWAY"
        assert ">AWAY<" in page and "return it there" in page


@pytest.mark.parametrize(
    ("steps", "keys", "words"),
    [
        ([{"page": "page.md"}, SCREEN, {"comprehension": QUIZ}, {"trials": kit.TRIALS}], {"attention_failures": 2}, ""),
        ([OTHER], {"attention_failures": 1, "minutes": 4.9}, ""),
        ([OTHER], {"attention_failures": 1, "minutes": 5}, "after one failed attention check"),
        ([{"comprehension": QUIZ | {"tries": 1}}], {}, "two tries"),
        ([{"trials": kit.TRIALS}, {"comprehension": QUIZ}], {}, "comprehension check only at the start"),
        ([{"trials": kit.TRIALS | {"practice": True}}, SCREEN], {}, "Ask 'age' in the first survey"),
        ([OTHER, SCREEN], {}, "Ask 'age' in the first survey"),
        ([OTHER, SCREEN], {"recruiter": "open"}, ""),
    ],
)
def test_a_design_that_breaks_prolifics_rules_is_warned_of(tmp_path, steps, keys, words):
    people = {"count": 2, "recruiter": "prolific", "codes": {"completed": "DONE"}} | keys
    file = kit.write_study(tmp_path, items=2, participants=people, flow=[PAGES[0], *steps])
    found = [warning for warning in advice.warnings(load(file, tmp_path)) if "Prolific" in warning]
    assert [words in warning for warning in found] == [True] * bool(words)
