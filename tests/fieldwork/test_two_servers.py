"""Two web processes on one Postgres, each with a data folder of its own, and one of them killed."""

import threading
from collections import Counter
from itertools import cycle
from urllib.parse import urlsplit

from tests import kit
from tests.fieldwork.remote import Remote, at_once, query
from tests.servers import Running, wait_until
from tests.support import Cli

PAGES = 8
KEYS = {"flow": [{"consent": "consent.md"}, *[{"page": "page.md"}] * PAGES]}
ANSWERS = "SELECT COUNT(*) FROM studies_response"
knock = Remote.knock


def test_two_servers_keep_the_guarantees_of_one_even_when_one_is_killed(postgres, tmp_path):
    shared = {"DATABASE_URL": postgres.new_database(), "SECONDGUESS_STARTS_PER_ADDRESS": "20"}
    one, other = Cli(tmp_path / "one", **shared), Cli(tmp_path / "other", **shared)

    def publish(levels, count, *flags):
        keys = kit.one_page(levels, count=count, recruiter="general", codes={"completed": "DONE"}) | KEYS
        return one.json("publish", kit.write_study(tmp_path / "study", **keys), *flags)

    def cells():
        return dict(query(one, "SELECT condition, COUNT(*) FROM studies_participant GROUP BY condition"))

    with Running(one, "serve", "--port", 0) as doomed, Running(other, "serve", "--port", 0) as survivor:
        addresses = [server.printed["address"] for server in (doomed, survivor)]

        def crowd(names, published):
            return [Remote(at, published, f"?id={name}", "a" * 32) for name, at in zip(names, cycle(addresses))]

        first = publish("xy", 12)
        twins = at_once(Remote.start, crowd(["twin"] * 8, first))
        assert len({twin.base for twin in twins}) == 1
        assert all(at_once(Remote.answer, twins)) and query(one, ANSWERS) == [(1,)]

        people = crowd([f"a{number}" for number in range(24)], first)
        outcomes = at_once(knock, people)
        assert (Counter(outcomes), cells()) == ({200: 11, "full": 13}, {"x": 6, "y": 6})

        amended = publish("xyz", 24, "--amend")
        assert [knock(stale) for stale in crowd(["b", "c"], first)] == ["changed"] * 2
        # Twelve have started from this address. Counting by itself, each server would let in all of its eight.
        assert Counter(at_once(knock, crowd([f"d{number}" for number in range(16)], amended))) == {200: 8, "busy": 8}
        assert sorted((Counter(cells()) - Counter(x=6, y=6)).values()) == [2, 3, 3]  # newcomers are dealt evenly

        inside = [person for person, outcome in zip(people, outcomes, strict=True) if outcome == 200]
        for person in inside:
            person.start().port = urlsplit(addresses[0]).port
        going, moved = threading.Event(), []

        def work(person):
            while person.stage["kind"] != "end":
                if person.stage["position"] == PAGES - 1:
                    going.wait(60)
                if not person.answer():  # the page sends it again, and the proxy picks the server that is left
                    person.port = urlsplit(addresses[1]).port
                    moved.append(person)
            return person.stage["html"]

        def kill():
            try:
                wait_until(lambda: query(one, ANSWERS)[0][0] > 2 * len(inside), "answers to flow")
                doomed.kill()
            finally:
                going.set()

        threading.Thread(target=kill).start()
        assert all("DONE" in page for page in at_once(work, inside))
        assert (len(moved), query(one, ANSWERS)) == (len(inside), [(1 + PAGES * len(inside),)])

        addresses[0] = addresses[1]
        query(one, "UPDATE studies_startcount SET since = since - interval '10 minutes'")
        assert Counter(at_once(knock, crowd([f"e{number}" for number in range(6)], amended))) == {200: 4, "full": 2}
        assert cells() == {"x": 6 + 4, "y": 6 + 4, "z": 4}
