"""Any order of pilots, launches, amendments, pay lists and erasures, against a ledger of who is owed what."""

import secrets
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule, run_state_machine_as_test

from studies.errors import StudyError, TurnedAway
from studies.fieldwork import enrol, links
from studies.fieldwork.pay import listings, pay_lists
from studies.fieldwork.pay.payments import reconcile
from studies.fieldwork.respond import respond
from studies.fieldwork.responses.answers import Submission
from studies.fieldwork.runs import Run
from studies.models import Participant
from studies.services.withdraw import erase_identities, withdraw
from tests import kit
from tests.fieldwork.test_history_machine import FILE, FILES, Fieldwork
from tests.fieldwork.test_prolific_drafts import ADULT

RATES = dict(zip(FILES, map(Decimal, ("0.10", "0.25", "0.40")), strict=True))  # for each person's one right answer
WHICH = st.integers(0, 20)
ENDING = st.sampled_from(["completed", "completed", "screened_out"])
ENDINGS = st.lists(st.one_of(ENDING, st.none()), min_size=1, max_size=3)  # None is someone who stays at work
SOURCE = st.sampled_from(["api", "file", "file without times"])

# The study's steps and their model, without the other machine's participants, rules and invariants.
Steps = type(
    "Steps",
    (Fieldwork,),
    {
        name: None
        for name, member in vars(Fieldwork).items()
        if any(key.startswith("hypothesis_stateful") for key in getattr(member, "__dict__", ()))
        and name not in ("pilot", "publish", "move_door")
    },
)


@dataclass
class Worker:
    row: Participant
    wave: int  # the pilot's number, or 0 for the main study
    bonus: Decimal
    submission: dict
    state: str = "active"
    erased: bool = False

    @property
    def name(self):
        return self.submission["participant_id"]

    @property
    def owed(self):
        if self.erased or self.state not in ("completed", "screened_out"):
            return set()
        if self.state == "screened_out":
            return set() if self.submission["status"] == "SCREENED OUT" else {"screened_out"}
        return {"bonuses"} | ({"approve"} if self.submission["status"] == "AWAITING REVIEW" else set())


class Paying(Steps):
    def __init__(self, protocols, prolific, seen):
        super().__init__(protocols)
        self.prolific, self.seen = prolific, seen
        self.remotes, self.shown, self.ledger = {}, [], set()

    @property
    def remote(self):
        """The present run's study on Prolific."""
        if self.wave not in self.remotes:
            self.study.refresh_from_db()
            made = self.prolific.add(external_study_url=links.link(self.study), status="ACTIVE")
            self.remotes[self.wave] = listings.connect(self.study, made["id"]).remote_id
        return self.remotes[self.wave]

    def knock(self, name):
        arrival = enrol.arrive(self.study, {"PROLIFIC_PID": name})
        return enrol.enrol(replace(arrival, listed=True), secrets.token_hex(16))

    def end(self, person, ending):
        respond(person.row.token, Submission(position=0, fields={"q0": ["0" if ending == "completed" else "1"]}))
        for position in (1, 2) if ending == "completed" else ():
            respond(person.row.token, Submission(position=position, fields={"choice": ["0"]}, rt_ms=900))
        person.state = ending
        person.submission.update(status="AWAITING REVIEW", study_code="DONE" if ending == "completed" else "OUT")

    def sent_to(self, wave):
        return [one for remote, one in self.prolific.submissions if remote == self.remotes[wave]]

    def file_of(self, wave, source):
        columns = ["participant_id", "status", "study_code", *["started_at"] * (source == "file")]
        rows = [",".join(one[column] or "" for column in columns) for one in self.sent_to(wave)]
        return "\n".join(["Participant id,Status,Completion code,Started at", *rows])

    def offered(self, wave, text):
        """The run's lists as pairs of a person and a kind of pay. Whatever the file, they hold only the run's own."""
        lists, own = reconcile(self.study, text, Run(wave)), {one.name: one for one in self.people if one.wave == wave}
        names = {
            "approve": lists.approve,
            "bonuses": [one.id for one in lists.bonuses],
            "screened_out": lists.screened_out,
        }
        pairs = [(name, kind) for kind in names for name in names[kind]]
        assert len(set(pairs)) == len(pairs) and not self.ledger.intersection(pairs), "the same pay is offered twice"
        assert {name for name, _ in pairs} <= own.keys(), "someone is in another run's list"
        assert all(one.amount == own[one.id].bonus for one in lists.bonuses)
        return lists, set(pairs)

    def check_lists(self, wave, source):
        own = [one for one in self.people if one.wave == wave]
        if own and all(one.erased for one in own):
            with pytest.raises(StudyError, match="have been erased"):
                self.offered(wave, None)
            return []
        # Without times, a file of nothing but people who came back looks like that of their own run.
        lists, pairs = self.offered(wave, self.file_of(wave, source) if own and source != "api" else None)
        assert pairs == {(one.name, kind) for one in own for kind in one.owed} - self.ledger
        waiting = {one["participant_id"] for one in self.sent_to(wave) if one["status"] == "AWAITING REVIEW"}
        strangers = {one.name for one in self.people if one.wave != wave}
        assert strangers & {one.id for one in lists.review} == strangers & waiting
        self.seen["paid after an erasure"] += bool(pairs) and any(one.erased for one in self.people)
        self.seen["left out as paid"] += lists.paid
        return [(offer.number, {pair for pair in pairs if pair[1] == kind}) for kind, offer in lists.offers.items()]

    @initialize(pilots=st.lists(st.tuples(FILE, ENDINGS), min_size=1, max_size=2))
    def begin(self, pilots):
        for file, endings in pilots:
            self.next_run(file, "pilot", endings, erase=False)

    @precondition(lambda self: self.wave)
    @rule(file=FILE, kind=st.sampled_from(["main", "pilot", "reopen"]), endings=ENDINGS, erase=st.booleans())
    def next_run(self, file, kind, endings, erase):
        if erase or kind == "reopen":
            self.move_door("close")
        if erase:
            self.erase_ids()
        if kind == "reopen":
            self.move_door("resume")
        else:
            self.pilot(file, 3) if kind == "pilot" else self.publish(file)
        if self.door == "open":
            self.take_part(endings)

    @precondition(lambda self: self.door == "open")
    @rule(endings=ENDINGS)
    def take_part(self, endings):
        for ending in endings:
            submission = self.prolific.accept(self.remote)
            try:
                row = self.knock(submission["participant_id"])
            except TurnedAway as turned:
                assert turned.reason == "full"
                submission["status"] = "RETURNED"
                return
            self.people.append(person := Worker(row, self.wave, RATES[self.file], submission))
            if ending:
                self.end(person, ending)

    @precondition(lambda self: self.people)
    @rule(which=WHICH, ending=ENDING, leaves=st.sampled_from([False, False, True]))
    def go_on(self, which, ending, leaves):
        """The person finishes, Prolific pays them, or they withdraw."""
        person = self.people[which % len(self.people)]
        if leaves:
            withdraw(person.row)
            person.state = "withdrawn"
        elif person.state == "active":
            self.end(person, ending)
        elif person.state != "withdrawn":
            person.submission["status"] = "APPROVED" if person.state == "completed" else "SCREENED OUT"

    @precondition(lambda self: any(one.wave not in (0, self.wave) for one in self.people))
    @rule(which=WHICH, status=st.sampled_from(["AWAITING REVIEW", "APPROVED", "RETURNED"]))
    def submit_again(self, which, status):
        """A pilot's person gives its code in a later run."""
        earlier = [one for one in self.people if one.wave not in (0, self.wave)]
        name, remote = earlier[which % len(earlier)].name, self.remote
        if name not in [one["participant_id"] for one in self.sent_to(self.wave)]:
            self.prolific.accept(remote, status, name, study_code="DONE")
            self.seen["came back"] += 1

    @precondition(lambda self: self.remotes)
    @rule(which=WHICH, source=SOURCE, pays=st.booleans())
    def look_at_lists(self, which, source, pays):
        self.shown += self.check_lists(list(self.remotes)[which % len(self.remotes)], source)
        if pays and self.shown:
            self.pay(which)

    @precondition(lambda self: self.shown)
    @rule(which=WHICH)
    def pay(self, which):
        """Perhaps a list that was made long ago."""
        number, pairs = self.shown.pop(which % len(self.shown))
        pay_lists.mark(self.study, [number])
        self.ledger |= pairs

    @precondition(lambda self: len(self.remotes) > 1)
    @rule(named=WHICH, given=WHICH, source=st.sampled_from(["file", "file without times"]))
    def give_the_wrong_file(self, named, given, source):
        waves = list(self.remotes)
        named = waves.pop(named % len(waves))
        given = waves[given % len(waves)]
        inside = {one["participant_id"] for one in self.sent_to(given)}
        found = {one.wave for one in self.people if one.name in inside}
        try:
            self.offered(named, self.file_of(given, source))
        except StudyError as error:
            assert "seems to be that of" in str(error) or "have been erased" in str(error)
            self.seen["wrong file"] += 1
        else:
            assert named in found or given not in found, "a file that is plainly another run's was taken"

    @rule()
    def erase_ids(self):
        self.study.refresh_from_db()
        with nullcontext() if self.door == "closed" else pytest.raises(StudyError, match="close the study"):
            erase_identities(self.study)
            for person in self.people:
                person.erased = True

    @invariant()
    def everyone_is_offered_what_they_are_owed_once_and_in_their_own_run(self):
        self.study.refresh_from_db()
        for wave in self.remotes:
            self.check_lists(wave, "file without times")

    @invariant()
    def a_pilot_s_people_stay_out(self):
        for person in self.people:
            if person.wave and (person.erased or (person.wave != self.wave and person.state != "active")):
                with pytest.raises(TurnedAway, match="piloted|closed" if self.over else "piloted"):
                    self.knock(person.name)
        assert self.study.participants.count() == len(self.people)


def test_nobody_is_offered_pay_twice_or_in_another_run_and_a_pilot_s_people_stay_out(database, prolific, tmp_path):
    flow = [{"consent": "consent.md"}, {"survey": {"questions": [ADULT]}}, {"trials": kit.TRIALS}]
    protocols, seen = {}, Counter()
    for name, (_, count, seed) in FILES.items():
        people = {"count": count, "seed": seed, "recruiter": "prolific", "bonus_per_correct": float(RATES[name])}
        people["codes"] = {"completed": "DONE", "screened_out": "OUT"}
        protocols[name] = kit.render(kit.write_study(tmp_path / name, 2, participants=people, flow=flow))
    options = settings(max_examples=20, stateful_step_count=15, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Paying(protocols, prolific, seen), settings=options)
    assert len(+seen) == 4, f"the sequences missed a case: {seen}"
