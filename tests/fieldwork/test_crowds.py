"""Many requests at once, to the real server, on both databases."""

from collections import Counter

from django.db import connection

from studies.models import Slot
from tests import kit
from tests.fieldwork.remote import Remote, at_once, query, stored

TAB = "a" * 32  # all tabs of one browser have the same number


def test_fifty_parallel_entries_give_fifty_participants_in_balanced_cells(live):
    people = at_once(lambda number: live.person(f"crowd{number}").start(), range(50))
    assert len({person.base for person in people}) == 50
    rows = query(live.cli, 'SELECT slot_number, "condition" FROM studies_participant')
    assert sorted(slot for slot, _ in rows) == list(range(len(rows)))
    cells = Counter(condition for _, condition in rows)
    assert abs(cells["plain"] - cells["saliency"]) <= 1


def test_ten_parallel_entries_with_one_id_give_one_participant(live):
    before = query(live.cli, "SELECT id FROM studies_participant")
    assert len({person.base for person in at_once(lambda _: live.person("twin", TAB).start(), range(10))}) == 1
    assert len(query(live.cli, "SELECT id FROM studies_participant")) == len(before) + 1


def test_of_several_browsers_with_one_id_one_starts_and_later_one_takes_over(live):
    def rush():
        return Counter(at_once(Remote.knock, [live.person("wanted") for _ in range(6)]))

    assert rush() == {200: 1, "at_work": 5}
    its = "id IN (SELECT participant_id FROM studies_identity WHERE recruiter_id = 'wanted')"
    query(live.cli, f"UPDATE studies_participant SET seen_at = '2020-01-01 00:00:00' WHERE {its}")
    assert rush() == {200: 1, "at_work": 5}
    assert query(live.cli, "SELECT COUNT(*) FROM studies_takeover") == [(1,)]


def test_the_last_answer_sent_six_times_at_once_gives_one_row_and_the_same_code(live):
    person = live.person("eager", TAB).start()
    for _ in range(11):
        person.answer()
    tabs = [live.person("eager", TAB).start() for _ in range(6)]
    assert all(at_once(lambda pair: pair[1].answer(choice=pair[0] % 2), enumerate(tabs)))
    assert all(">DONE<" in tab.stage["html"] for tab in tabs)
    assert sum("was not stored" in tab.stage["html"] for tab in tabs) == 3  # those with the other choice
    assert [data["rt_ms"] for data in stored(live.cli, person)] == list(range(1000, 1012))


def test_nul_in_an_answer_is_no_error(live):
    person = live.person("nul").start()
    assert person.answer(reason="a\0b 😀")
    assert stored(live.cli, person)[0]["reason"] == "ab 😀"
    assert person.request(person.link + "?PROLIFIC_PID=a%00b")[0] == 400


def test_a_rush_for_the_last_places_does_not_pass_the_cap(small):
    study = small(items=2, participants=4)

    def knock(person):
        try:
            return person.knock().status_code
        finally:
            connection.close()

    assert Counter(at_once(knock, [kit.Person(study) for _ in range(12)])) == {200: 4, 409: 8}
    assert Slot.objects.count() == 4
