"""Any order of steps and arrivals, against a model that keeps a few plain numbers and lists."""

import itertools
import secrets
from collections import Counter, defaultdict
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from django.conf import settings as site
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import F
from django.test import Client
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from studies.errors import StudyError, TurnedAway
from studies.fieldwork import enrol, monitor, outcomes
from studies.fieldwork.places import drop_overdue
from studies.fieldwork.respond import respond
from studies.fieldwork.responses.answers import Submission
from studies.models import Identity, Job, Participant, Pool, Response, Study
from studies.operating.backup import backup, restore
from studies.protocols import history
from studies.services import reports
from studies.services.withdraw import erase_identities, erase_person, withdraw
from tests import kit

FILES = {"A": ("xy", 3, 0), "B": ("xyz", 6, 0), "C": ("xw", 3, 7)}  # levels, count and seed
FILE = st.sampled_from(list(FILES))


@dataclass
class Visitor:
    row: Participant
    name: str
    wave: int  # the pilot's number, or 0 for the main study
    state: str = "active"


class Fieldwork(RuleBasedStateMachine):
    def __init__(self, protocols):
        super().__init__()
        self.protocols, self.study, self.undo = protocols, Study.objects.get(), transaction.atomic()
        self.undo.__enter__()
        self.door, self.file, self.places, self.wave, self.pilots, self.pilot_places = "draft", None, 0, 0, 0, 0
        self.kinds, self.people, self.unblinded = [], [], False

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.__exit__(None, None, None)

    @property
    def begun(self):
        return any(person.wave == 0 for person in self.people)

    @property
    def over(self):
        return self.door == "closed" and self.begun

    @property
    def holders(self):
        held = (one for one in self.people if one.wave == self.wave and one.state in ("active", "completed"))
        return Counter(one.row.condition for one in held)

    def step(self, kind, refused, take, idle=False):
        """Takes a step, and says whether it should have been recorded."""
        with pytest.raises(StudyError) if refused and not idle else nullcontext():
            take()
        self.kinds += [] if refused or idle else [kind]
        return not (refused or idle)

    def enrol(self, name):
        return enrol.enrol(enrol.arrive(self.study, {}), name)

    def finish(self, person):
        respond(person.row.token, Submission(position=0))

    def give(self, file):
        if self.file is None or FILES[file][1] != FILES[self.file][1]:
            self.places = FILES[file][1]
        self.file = file

    @initialize(file=FILE, pilot=st.integers(0, 2))
    def begin(self, file, pilot):
        self.pilot(file, pilot) if pilot else self.publish(file)

    @rule(file=FILE, size=st.integers(1, 3))
    def pilot(self, file, size):
        if self.step("pilot", self.begun, lambda: history.launch(self.protocols[file], "ada", pilot=size)):
            self.give(file)
            self.pilots += 1
            self.door, self.wave, self.pilot_places = "open", self.pilots, size

    @rule(file=FILE)
    def publish(self, file):
        first = self.door == "draft" or self.wave > 0
        kind, idle = "launch" if first else "amend", not first and file == self.file
        if self.step(kind, self.over, lambda: history.launch(self.protocols[file], "ada", amend=True), idle):
            self.give(file)
            self.door, self.wave = "open" if first else self.door, 0

    @rule(places=st.integers(1, 8))
    def resize(self, places):
        if self.step("resize", self.over, lambda: history.resize(self.study, places, "ada"), places == self.places):
            self.places = places

    @rule(kind=st.sampled_from(["pause", "resume", "resume", "close"]))
    def move_door(self, kind):
        door = {"pause": "paused", "resume": "open", "close": "closed"}[kind]
        refused = {"pause": self.door == "closed", "resume": self.door == "open" or self.over, "close": False}[kind]
        idle = kind != "resume" and door == self.door
        if self.step(kind, refused, lambda: getattr(history, kind)(self.study, "ada"), idle):
            self.door = door

    @rule()
    def look(self):
        if self.step("look", False, lambda: history.look(self.study, history.Look.EXPORT, "ada"), not self.begun):
            self.unblinded |= self.door != "closed"

    @rule(count=st.integers(1, 4))
    def arrive(self, count):
        for _ in range(count):
            name, held = secrets.token_hex(16), self.holders
            full = held.total() >= (self.pilot_places if self.wave else self.places)
            if reason := (self.door if self.door != "open" else "full" if full else ""):
                with pytest.raises(TurnedAway, match=reason):
                    self.enrol(name)
                return
            row, levels = self.enrol(name), FILES[self.file][0]
            assert (row.protocol, row.pilot) == (self.protocols[self.file], self.wave)
            assert row.pool == ("pilot" if self.wave else "real")
            offering = [self.protocols[file] for file in FILES if set(levels) <= set(FILES[file][0])]
            here = (one for one in self.people if one.wave == self.wave and one.state in ("active", "completed"))
            alike = Counter(one.row.condition for one in here if one.row.protocol in offering)
            assert row.condition in levels and alike[row.condition] == min(alike[level] for level in levels)
            self.people.append(Visitor(row, name, self.wave))

    @precondition(lambda self: self.people)
    @rule(which=st.integers(0, 20), act=st.sampled_from(["finish", "stall", "stall, finish", "withdraw", "return"]))
    def act(self, which, act):
        person = self.people[-1 - which % len(self.people)]
        if "stall" in act and person.state == "active":
            Participant.objects.filter(pk=person.row.pk).update(deadline=F("started_at"))
            drop_overdue(self.study, person.row.pool)
            person.state = "dropped"
        if "finish" in act and person.state in ("active", "dropped"):
            self.finish(person)
            person.state = "completed"
        if act == "withdraw":
            withdraw(person.row)
            person.state = "withdrawn"
        if act == "return":
            barred = person.wave not in (0, self.wave) and person.state != "active"
            with pytest.raises(TurnedAway, match="piloted") if barred else nullcontext():
                assert self.enrol(person.name) == person.row

    @invariant()
    def agrees(self):
        self.study.refresh_from_db()
        steps, state = history.record(self.study), "pilot" if self.wave and self.door == "open" else self.door
        last = steps[-1]
        assert [step.kind for step in steps] == self.kinds
        assert (
            (last.state, last.protocol) == (state, self.protocols[self.file]) == (self.study.state, self.study.protocol)
        )
        assert (last.places, last.pilot, last.pilot_places) == (self.places, self.pilots, self.pilot_places)
        assert outcomes.hidden(self.study) == (self.door != "closed" and not self.unblinded)
        cap, held = self.pilot_places if self.wave else self.places, self.holders.total()
        groups = monitor.groups(self.study, pool := Pool(last.pool))
        assert sum(group.target for group in groups) == max(cap, held)
        assert monitor.filling(self.study, pool, groups).full == (held >= cap)


def test_any_order_of_steps_and_arrivals_agrees_with_a_small_model(database, tmp_path):
    protocols = {
        name: kit.render(kit.write_study(tmp_path / name, **kit.one_page(levels, count=count, seed=seed)))
        for name, (levels, count, seed) in FILES.items()
    }
    options = settings(max_examples=20, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Fieldwork(protocols), settings=options)


NOTES = [{"survey": {"questions": [{"name": f"note{n}", "ask": "Anything?", "type": "text"}]}} for n in range(3)]
PANEL = {"recruiter": "general", "codes": {"completed": "EARNED"}, "time_limit_minutes": 600}
WHICH = st.integers(0, 20)


@dataclass
class Trail:
    """What a person has left with us."""

    words: list[str] = field(default_factory=list)  # their answers, each of which is found nowhere else
    links: list[str] = field(default_factory=list)  # of the browsers that took over
    taken: bool = False  # the last of those is open
    silent: bool = False
    has_id: bool = True


class Erasures(Fieldwork):
    """The same with a panel's IDs, other browsers, erasures and restores. A restore takes the model back to the backup,
    but for who has been erased."""

    MODEL = ("door", "file", "places", "wave", "pilots", "pilot_places", "kinds", "people", "unblinded", "trails")

    def __init__(self, sites, vendor, seed, protocols, seen):
        self.sites, self.seen, self.addresses = sites, seen, itertools.count()
        sites.open(vendor)
        restore(seed)
        super().__init__(protocols)
        super().teardown()  # of the transaction, since a restore needs real commits
        self.trails, self.backups, self.said = defaultdict(Trail), [], defaultdict(list)
        self.erased, self.erased_ids = set(), set()

    def teardown(self):
        pass

    @initialize(file=FILE, pilot=st.integers(0, 2))
    def begin(self, file, pilot):
        """With something to lose, or few sequences would get as far."""
        super().begin(file, pilot)
        self.arrive(3)
        for person in self.people:
            self.answer(person, self.own(person))
        self.study.refresh_from_db()
        self.type_an_id(0, wait=True, answers=1)
        self.back_up()

    def enrol(self, name):
        """A person's ID is the start of their first browser's number."""
        return enrol.enrol(enrol.arrive(self.study, {"id": name[:12]}), name)

    def finish(self, person):
        while person.state != "completed":
            self.answer(person, self.own(person))

    def pick(self, which):
        person = self.people[-1 - which % len(self.people)]
        return person, self.trails[person.name]

    def own(self, person):
        return f"/p/{person.row.token}/"

    def send(self, link, position, words):
        sent = {"position": position, "fields": {"q0": [words]}}
        return Client().post(link + "answer", sent, content_type="application/json")

    def answer(self, person, link):
        trail, words = self.trails[person.name], f"said{secrets.token_hex(8)}"
        reply = self.send(link, len(trail.words), words)
        trail.words.append(words)
        self.said[person.name].append(words)
        trail.silent, trail.taken = False, trail.taken and link != self.own(person)
        person.state = "completed" if len(trail.words) == len(NOTES) else person.state
        assert reply.json()["stored"] and ("EARNED" in reply.text) == (person.state == "completed")

    @precondition(lambda self: self.people)
    @rule(which=WHICH, act=st.sampled_from(["finish", "stall", "stall, finish", "withdraw", "withdraw", "return"]))
    def act(self, which, act):
        person, trail = self.pick(which)
        if act != "return" or trail.has_id:
            super().act(which, act)
        if act == "withdraw":
            self.forget(person)

    def forget(self, person):
        person.state, self.trails[person.name].words = "withdrawn", []
        self.erased.add(person.name)

    @precondition(lambda self: self.people)
    @rule(which=WHICH, wait=st.sampled_from([True, True, False]), answers=st.integers(0, 2))
    def type_an_id(self, which, wait, answers):
        person, trail = self.pick(which)
        if not trail.has_id:
            return
        other = kit.Person(self.study, f"?id={person.name[:12]}")
        other.client = Client(REMOTE_ADDR=f"2001:db8::{next(self.addresses):x}")
        if wait:
            other.base, trail.silent = self.own(person), True
            other.fall_silent()
        reasons = {
            "piloted": person.wave not in (0, self.wave) and person.state != "active",
            "used": person.state not in ("active", "dropped") or self.door == "closed",
            "at_work": not trail.silent,
        }
        reason, reply = next((reason for reason, holds in reasons.items() if holds), None), other.knock()
        assert reply.json().get("reason") == reason
        assert person.row.token not in reply.text and "EARNED" not in reply.text
        self.seen[reason or "taken over"] += 1
        if reason:
            return
        trail.links.append(link := reply.json()["url"])
        trail.taken, trail.silent = True, False
        assert Client().post(link + "withdraw").status_code == 403
        assert not any(self.send(link, *earlier).json()["stored"] for earlier in enumerate(trail.words))
        for _ in range(min(answers, len(NOTES) - len(trail.words))):
            self.answer(person, link)

    @precondition(lambda self: self.people)
    @rule(which=WHICH, by_id=st.booleans())
    def erase(self, which, by_id):
        person, trail = self.pick(which)
        with pytest.raises(StudyError, match="nobody") if by_id and not trail.has_id else nullcontext():
            assert erase_person(self.study, person.name[:12] if by_id else person.row.pseudonym) == person.row
            self.forget(person)

    @rule()
    def close_and_erase_ids(self):
        self.move_door("close")
        self.study.refresh_from_db()
        erase_identities(self.study)
        for person in self.people:
            self.trails[person.name].has_id = False
            self.erased_ids.add(person.name)

    @precondition(lambda self: self.people)
    @rule()
    def store_a_report(self):
        """With what the worker would put into it."""
        if (pool := Pool(self.people[-1].row.pool)) == Pool.REAL:
            self.look()
        job = reports.request(self.study, User.objects.get_or_create(username="ada")[0], pool).job
        answers = Response.objects.filter(stage__participant__pool=pool).values_list("data", flat=True)
        name = default_storage.save(f"reports/{job.key}/data.zip", ContentFile(repr(list(answers)).encode()))
        Job.objects.filter(pk=job.pk).update(state="done", result={"stored": {"data.zip": name}})

    @rule()
    def back_up(self):
        backup(file := site.HOME.parent / f"{secrets.token_hex(4)}.zip")
        model = {name: getattr(self, name) for name in self.MODEL}
        self.backups.append((file, site.HOME, deepcopy(model)))

    @rule(which=WHICH, same_folder=st.booleans())
    def restore(self, which, same_folder):
        (file, made_in, model), last = self.backups[which % len(self.backups)], site.HOME
        self.sites.open(connection.vendor, last if same_folder else None)
        # Only a list that lies neither here nor where the backup was made has to be named.
        restore(file, lists=[last] if last not in (site.HOME, made_in) and (last / "files").exists() else [])
        vars(self).update(deepcopy(model))
        self.seen["restored in place" if same_folder else "restored elsewhere"] += 1
        for person in self.people:
            if person.name in self.erased and person.state != "withdrawn":
                self.forget(person)
                self.seen["erased again"] += 1
        known = {person.name for person in self.people if self.trails[person.name].has_id}
        if known and known <= self.erased_ids and self.door != "closed":
            self.door, self.kinds = "closed", [*self.kinds, "close"]
        for name in known & self.erased_ids:
            self.trails[name].has_id = False
            self.seen["ID erased again"] += 1

    @precondition(lambda self: connection.vendor == "sqlite")
    @rule()
    def move_to_postgres(self):
        self.back_up()
        self.sites.open("postgresql", site.HOME)
        restore(self.backups[-1][0])
        assert not list(site.HOME.glob("*.sqlite3*"))
        self.seen["moved"] += 1

    @invariant()
    def keeps_what_it_should_and_no_more(self):
        on_disk = b"".join(file.read_bytes() for file in site.HOME.rglob("*") if file.is_file()).decode("latin-1")
        assert not [words for name in self.erased for words in self.said[name] if words in on_disk]
        assert Participant.objects.count() == len(self.people)
        for person in self.people:
            trail, gone = self.trails[person.name], person.name in self.erased
            row = Participant.objects.get(pk=person.row.pk)
            answers = Response.objects.filter(stage__participant=row).order_by("stage__position")
            assert [words for one in answers for words in one.data.values()] == trail.words
            assert (row.state, row.counts.get("taken_over", 0)) == (person.state, 0 if gone else len(trail.links))
            stored = list(Identity.objects.filter(participant=row).values_list("recruiter_id", flat=True))
            assert stored == (["" if gone else person.name[:12]] if trail.has_id else [])
            for link in trail.links:
                page = Client().get(link)
                assert row.token not in page.text
                assert ("gone on in another browser" in page.text) != (trail.taken and link == trail.links[-1])


@pytest.mark.parametrize("vendor", ["sqlite", "postgresql"])
def test_so_does_any_order_of_takeovers_erasures_and_restores(sites, vendor, tmp_path):
    sites.open("sqlite")
    protocols, seen = {}, Counter()
    for name, (levels, places, seed) in FILES.items():
        keys = kit.one_page(levels, count=places, seed=seed, **PANEL) | {"flow": [{"consent": "consent.md"}, *NOTES]}
        protocols[name] = kit.render(kit.write_study(tmp_path / name, **keys))
    backup(seed := tmp_path / "seed.zip")
    # Shrinking a sequence of restores would take many minutes.
    options = settings(
        max_examples=8, stateful_step_count=25, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Erasures(sites, vendor, seed, protocols, seen), settings=options)
    wanted = {"taken over", "erased again", "restored in place", "restored elsewhere"}
    assert seen.keys() >= wanted | ({"moved"} if vendor == "sqlite" else set())
