"""Against a stand-in. None of this has met Prolific itself."""

import io
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection

from studies.errors import StudyError
from studies.fieldwork.links import ADDRESS_FILE, link
from studies.fieldwork.pay import drafting, following, listings
from studies.models import Event, Listing, Participant, Role
from studies.outputs import packs
from studies.protocols import history
from studies.recruiters.prolific_api import ProlificApi, ProlificError
from tests import kit
from tests.fieldwork.prolific import TOKEN, StandIn, error
from tests.fieldwork.test_privacy import everything_stored
from tests.servers import Running, wait_until
from tests.studies.console import lab
from tests.support import Cli


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (slept := []).append)
    return slept


def publish(small, count=2, pilot=None, **keys):
    keys = {"recruiter": "prolific", "minutes": 9, "codes": {"completed": "DONE"}} | keys
    return small(pilot=pilot, **kit.one_page("xy", count=count, **keys))


def go_live(prolific, study):
    remote = prolific.studies[drafting.draft(study, Decimal(2)).listing.remote_id]
    remote["status"] = "ACTIVE"
    return remote["id"]


def visitor(study, submission, more=""):
    return kit.Person(study, f"?PROLIFIC_PID={submission['participant_id']}{more}")


def command(*arguments):
    call_command(*arguments, "--json", stdout=(out := io.StringIO()), stderr=io.StringIO())
    return json.loads(out.getvalue())


def test_no_test_has_a_token_or_an_address_for_prolific(settings, tmp_path):
    inherited = Cli(tmp_path).environment
    assert (settings.PROLIFIC_API, settings.PROLIFIC_TOKEN) == ("", "")
    assert (inherited["SECONDGUESS_PROLIFIC_API"], inherited["SECONDGUESS_PROLIFIC_TOKEN"]) == ("", "")
    with pytest.raises(ProlificError, match="the token was not sent"):
        ProlificApi(settings.PROLIFIC_API, TOKEN).study("a" * 24)


def test_a_draft_has_the_link_codes_and_places_and_bars_the_pilot(small, prolific):
    study = publish(small, count=6, pilot=2, codes={"completed": "DONE", "no_consent": "NO", "incompatible": "NO"})
    pilot = go_live(prolific, study)
    visitor(study, early := prolific.accept(pilot)).start().finish()
    history.open_up(study, "ada")
    history.resize(study, 8, "ada")

    made = command("prolific", "draft", "small", "--reward", "1.15", "--description", "A <b> & c\n\nMore")
    remote = prolific.studies[made["id"]]
    assert prolific.studies[pilot]["total_available_places"] == 2
    assert (remote["status"], remote["total_available_places"], remote["reward"]) == ("UNPUBLISHED", 8, 115)
    assert remote["external_study_url"] == link(study) + "&STUDY_ID={{%STUDY_ID%}}"
    assert remote["filters"] == [{"filter_id": "custom_blocklist", "selected_values": [early["participant_id"]]}]
    assert remote["description"] == "<p>A &lt;b&gt; &amp; c</p><p>More</p>"
    assert (remote["estimated_completion_time"], made["time_limit_minutes"]) == (9, 2 + 18 + 6)
    actions = {one["code"]: one["actions"][0]["action"] for one in remote["completion_codes"]}
    codes = command("study", "status", "small")["codes"]
    assert actions.keys() == set(codes.values())
    assert {ending for ending, code in codes.items() if actions[code] == "MANUALLY_REVIEW"} == {
        "completed",
        "screened_out",
        "failed_attention",
    }
    assert actions[codes["turned_away"]] == "REQUEST_RETURN"
    assert {path for method, path in prolific.calls if method != "GET"} == {"/api/v1/studies/"}


def test_drafting_again_keeps_what_was_chosen_there_and_makes_no_second_study(small, prolific):
    study = publish(small)
    remote = prolific.studies[drafting.draft(study, Decimal(2)).listing.remote_id]
    chosen = [{"filter_id": "fluent-languages", "selected_values": ["19"]}]
    chosen.append({"filter_id": "age", "selected_range": {"lower": 18, "upper": 60}})
    chosen.append({"filter_id": "custom_blocklist", "selected_values": ["b" * 24]})
    remote.update(filters=list(chosen), description="Theirs")
    assert not drafting.draft(study, Decimal(3)).new
    assert (remote["filters"], remote["description"], remote["reward"]) == (chosen, "Theirs", 300)
    prolific.studies.clear()
    live = go_live(prolific, study)
    assert [one.remote_id for one in Listing.objects.all()] == [live]
    with pytest.raises(StudyError, match="published on Prolific already"):
        drafting.draft(study, Decimal(2))
    for reward in ("0", "2.505", "NaN", "25000"):
        with pytest.raises(StudyError, match="pounds or dollars"):
            drafting.draft(study, Decimal(reward))


def test_a_returned_place_goes_to_the_replacement_and_nobody_else_gets_in(small, prolific):
    study = publish(small)
    remote = go_live(prolific, study)
    prolific.studies[remote]["maximum_allowed_time"] = 75
    slow, leaver = prolific.accept(remote), prolific.accept(remote)
    first, second = visitor(study, slow).start(), visitor(study, leaver).start()
    assert first.row.deadline - first.row.started_at == timedelta(minutes=75)
    assert visitor(study, {"participant_id": "f" * 24}).knock().json()["reason"] == "unlisted"
    assert visitor(study, prolific.accept(remote, "RETURNED")).knock().json()["reason"] == "unlisted"
    extra = prolific.accept(remote)
    assert visitor(study, extra).knock().json()["reason"] == "full"
    assert extra["participant_id"] not in everything_stored()

    leaver["status"] = "RETURNED"  # who is not the one that has been silent the longest
    replacement = visitor(study, extra).start().row
    assert (replacement.condition, replacement.slot_number) == (second.row.condition, second.row.slot_number)
    assert (first.row.state, second.row.state) == ("active", "dropped")
    assert second.start().finish().row.late


def test_places_are_freed_with_nobody_at_the_door(real_workers, small, prolific, settings):
    study = publish(small, count=4)
    remote = go_live(prolific, study)
    people = [(one := prolific.accept(remote), visitor(study, one).start()) for _ in range(4)]
    people[3][1].finish()
    for (submission, _), status in zip(people, ("TIMED-OUT", "ACTIVE", "RETURNED", "RETURNED"), strict=True):
        submission["status"] = status
    stand_in = {"SECONDGUESS_PROLIFIC_API": prolific.address, "SECONDGUESS_PROLIFIC_TOKEN": TOKEN}
    cli = Cli(settings.HOME, DATABASE_URL=os.environ.get("DATABASE_URL", ""), **stand_in)
    with Running(cli, "serve", "--port", 0) as server:
        (settings.HOME / ADDRESS_FILE).unlink()  # or later tests' links would have it
        wait_until(lambda: study.participants.filter(state="dropped").count() == 2, "the server to ask")
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert [person.row.state for _, person in people] == ["dropped", "active", "dropped", "completed"]
    assert command("prolific", "status", "small")["holding"] == 1


def test_only_a_study_with_our_link_is_followed_and_a_copy_is_found_by_its_first_person(small, prolific):
    study = publish(small, count=4)
    own = prolific.add(external_study_url=link(study), status="ACTIVE", maximum_allowed_time=40)
    foreign = prolific.add(external_study_url="https://elsewhere.invalid/", status="ACTIVE")
    with pytest.raises(StudyError, match="does not lead to"):
        listings.connect(study, foreign["id"])
    assert command("prolific", "follow", "small", own["id"])["time_limit_minutes"] == 40
    for named in (foreign["id"], "c" * 24, "../users/me", own["id"]):
        assert visitor(study, prolific.accept(foreign["id"]), f"&STUDY_ID={named}").knock().status_code == 409
    copy = prolific.add(**own)["id"]
    assert visitor(study, prolific.accept(copy), f"&STUDY_ID={copy}").knock().status_code == 200
    assert command("prolific", "forget", "small") == {"forgotten": 2}
    assert kit.Person(study, "?PROLIFIC_PID=anyone").knock().status_code == 200


@pytest.mark.parametrize(
    "fault", [error(500, "Oops"), error(429, "Slow down", Retry_After=90), error(401, "No"), (200, b"<html>", {}), None]
)
def test_people_take_part_while_prolific_is_down_and_it_is_left_alone(small, prolific, fault):
    study, over = publish(small), threading.Event()
    go_live(prolific, study)
    prolific.faults, prolific.calls = [fault or (lambda: over.wait(30) and None)], []
    people = [kit.Person(study, f"?PROLIFIC_PID={name}").start() for name in ("a", "b", "replacement")]
    over.set()
    assert "DONE" in people[2].finish().stage["html"]
    assert len(prolific.calls) <= 1
    assert "People start unchecked" in lab.Researcher("ada", study, Role.OWNER).read("launch")
    rest = following._readings.pop(study.token)
    assert round(rest.rest_until - rest.at, -1) >= (90 if fault and fault[0] == 429 else 30)
    prolific.faults = []
    assert kit.Person(study, "?PROLIFIC_PID=madeup").knock().json()["reason"] == "unlisted"
    assert Listing.objects.get().trouble == ""


def test_a_slow_prolific_holds_two_of_the_servers_threads_at_most(small, prolific):
    study, go_on = publish(small, count=8), threading.Event()
    remote = go_live(prolific, study)
    inside = visitor(study, prolific.accept(remote)).start()
    newcomers = [visitor(study, prolific.accept(remote)) for _ in range(4)]
    prolific.faults = [lambda: go_on.wait(30) and None]

    def knock(person):
        try:
            return person.knock().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        knocks = [threads.submit(knock, one) for one in newcomers]
        wait_until(lambda: sum(one.done() for one in knocks) == 2, "two refusals", 20)
        assert inside.finish().row.state == "completed"
        go_on.set()
    assert sorted(one.result() for one in knocks) == [200, 200, 503, 503]  # which the page sends again
    assert [one.knock().status_code for one in newcomers] == [200] * 4


@pytest.mark.parametrize("past_the_end", ["404", "empty", "last", "linked"])
def test_every_page_of_submissions_is_read(prolific, past_the_end):
    remote, people, prolific.past_the_end = prolific.add()["id"], [], past_the_end
    prolific.links = past_the_end == "linked"
    for _ in range(8):
        assert [sent.id for sent in listings.api().submissions(remote)] == people
        people.append(prolific.accept(remote)["participant_id"])


def test_the_links_decide_which_page_is_next_and_the_token_goes_nowhere_else(prolific):
    remote = prolific.add()["id"]
    people = [prolific.accept(remote) for _ in range(4)]

    def read(*pages):
        prolific.calls = []
        prolific.faults = [(200, {"results": some, "_links": {"next": {"href": to}}}, {}) for some, to in pages]
        return [sent.id for sent in listings.api().submissions(remote)]

    with StandIn() as other:
        away = f"{other.address}/api/v1/submissions/?cursor=b"
        found = read((people[:2], away), (people[2:3], "?cursor=c"), (people[3:], None))
    assert found == [one["participant_id"] for one in people] and other.calls == []
    assert [path for _, path in prolific.calls[1:]] == [f"/api/v1/submissions/?cursor={one}" for one in "bc"]
    with pytest.raises(ProlificError, match="in a circle"):
        read((people, "?page=1"), (people, "?page=1"))
    with pytest.raises(ProlificError, match="answered 404"):  # or those on the lost page would be turned away
        read((people[:1], f"?study={remote}&page=9"))
    for href in ("/login", "/api/v1/../../login", "?a=é", "//["):
        with pytest.raises(ProlificError, match="leads out of its API"):
            read((people, href))


def test_a_command_waits_as_asked_and_repeats_only_what_is_safe(prolific, waits):
    remote = prolific.add()["id"]
    prolific.faults = [error(429, "Slow down", Retry_After=7), error(503, "Down"), error(502, "Down")]
    assert (listings.api().study(remote).id, waits) == (remote, [7, 1, 2])
    refusals = [
        (error(500, "Oops"), "answered 500: Oops"),
        (error(400, {"reward": ["Too low.", "Raise it."]}), "answered 400: reward: Too low. Raise it."),
        ((400, {"title": "Bad", "detail": [f"Not {TOKEN}"]}, {}), "answered 400: Not …"),
        (error(429, "Slow down", Retry_After=600), "answered 429"),
        ((302, b"", {"Location": prolific.address + "/elsewhere"}), "answered 302"),
        ((201, {"id": "../x", "status": "UNPUBLISHED"}, {}), "not of the form"),
    ]
    for fault, words in refusals:
        prolific.faults, prolific.calls = [fault], []
        with pytest.raises(ProlificError, match=words):
            listings.api().save_draft(None, {})
        assert len(prolific.calls) == 1
    for token, words in (("wrong", "does not accept the token"), ("", "needs an API token"), ("a\nb", "needs an")):
        with pytest.raises(ProlificError, match=words):
            ProlificApi(prolific.address, token).study(remote)


def test_payments_need_no_file_and_the_token_is_stored_nowhere(small, prolific, tmp_path):
    study = publish(small, count=4, pilot=1)
    with pytest.raises(SystemExit):
        command("payments", "small")
    owner = lab.Researcher("ada", admin=True)
    assert "Made the unpublished draft" in owner.do("draft_on_prolific", reward="2.5")
    visitor(study, early := prolific.accept(*prolific.studies, "AWAITING REVIEW", study_code="DONE")).start().finish()
    history.open_up(study, "ada")
    remote = go_live(prolific, study)
    sent = [prolific.accept(remote, "AWAITING REVIEW", study_code=code) for code in ("DONE", None, "DONE", "DONE")]
    for one in sent:
        visitor(study, one).start().finish()
    sent[2]["status"] = "PARTIALLY APPROVED"

    lists = command("payments", "small")
    assert (lists["approve"], lists["others"]) == ([sent[0]["participant_id"], sent[3]["participant_id"]], 1)
    assert lists["review"] == [{"id": sent[1]["participant_id"], "reason": "finished, but gave no code"}]
    pilot = command("payments", "small", "--pilot")
    assert (pilot["approve"], pilot["review"]) == ([early["participant_id"]], [])
    assert "Run Pilot 1 The main study" in owner.read("people")
    assert "Approve (2)" in owner.do("payments", ask="", run="main")
    assert "Approve (1)" in owner.do("payments", ask="", run="pilot-1")

    kit.exported(study, tmp_path / "out")
    with (tmp_path / "out" / "pack.zip").open("wb") as file:
        packs.pack(study.protocol, file)
    written = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*.*")).decode("latin-1")
    assert TOKEN not in written + everything_stored() + owner.get("launch").text
    assert Participant.objects.count() == 5 and Event.objects.filter(text__contains="unpublished draft").exists()
