"""Against a stand-in. None of this has met Prolific itself."""

import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection

from studies.errors import StudyError
from studies.fieldwork import runs
from studies.fieldwork.pay import following, listings
from studies.fieldwork.pay.drafting import draft
from studies.models import Event, Listing, Role
from studies.protocols import history
from studies.services import withdraw
from tests import kit
from tests.fieldwork.prolific import SCREEN_OUT, error
from tests.fieldwork.test_privacy import everything_stored
from tests.fieldwork.test_prolific_api import command, go_live, publish, visitor
from tests.studies.console import lab

ADULT = {"name": "adult", "ask": "Adult?", "options": ["yes", "no"], "screen_out": ["no"]}
BY_HAND = [{"action": "MANUALLY_REVIEW"}]
TWO = Decimal(2)


def screening(small, **codes):
    keys = kit.one_page("xy", count=6, recruiter="prolific", minutes=10, codes={"screened_out": "OUT"} | codes)
    return small(**keys | {"flow": [{"consent": "consent.md"}, {"survey": {"questions": [ADULT]}}]})


def paying(cents, slots):
    return [{"action": SCREEN_OUT, "fixed_screen_out_reward": cents, "slots": slots}]


def entry(prolific, code):
    [remote] = prolific.studies.values()
    return next((one for one in remote["completion_codes"] if one["code"] == code), None)


def test_a_double_click_makes_one_draft_and_holds_up_no_participant(small, prolific):
    study, asked, go_on = publish(small), threading.Event(), threading.Event()
    prolific.faults = [lambda: asked.set() or (go_on.wait(30) and None)]

    def click():
        try:
            return draft(study, TWO).new
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        clicks = [threads.submit(click) for _ in range(2)]
        assert asked.wait(30)
        assert kit.Person(study, "?PROLIFIC_PID=a").start().finish().row.state == "completed"
        go_on.set()
    assert sorted(one.result() for one in clicks) == [False, True]
    assert len(prolific.studies) == Listing.objects.count() == 1


def test_deleting_a_spare_draft_leaves_the_check_of_ids_on(small, prolific):
    study = publish(small)
    live = go_live(prolific, study)
    for by_command in (True, False):
        spare = listings.connect(study, prolific.add(**prolific.studies[live] | {"status": "UNPUBLISHED"})["id"])
        del prolific.studies[spare.remote_id]
        assert command("payments", "small")["approve"] == []
        if by_command:
            assert [one["id"] for one in command("prolific", "status", "small")["studies"]] == [live]
    assert kit.Person(study, "?PROLIFIC_PID=madeup").knock().json()["reason"] == "unlisted"
    assert list(Listing.objects.values_list("remote_id", "trouble")) == [(live, "")]


def test_a_copy_takes_the_place_of_the_only_draft_when_that_is_deleted(small, prolific):
    study = publish(small)
    copy = prolific.add(**prolific.studies.pop(draft(study, TWO).listing.remote_id) | {"status": "ACTIVE"})["id"]
    assert following.read(history.now(study), listings.api()) is None
    assert "draft has been deleted on Prolific" in lab.Researcher("ada", study, Role.OWNER).read("launch")
    assert kit.Person(study, f"?PROLIFIC_PID=madeup&STUDY_ID={copy}").knock().json()["reason"] == "unlisted"
    assert visitor(study, prolific.accept(copy)).knock().status_code == 200
    assert list(Listing.objects.values_list("remote_id", "trouble")) == [(copy, "")]


def test_a_pilot_s_study_on_prolific_is_not_followed_for_the_main_study(small, prolific):
    pilot = go_live(prolific, study := publish(small, pilot=1))
    history.open_up(study, "ada")
    with pytest.raises(StudyError, match="belongs to pilot 1"):
        listings.connect(study, pilot)


def test_those_whose_ids_are_erased_are_barred_all_the_same(small, prolific):
    pilot = go_live(prolific, study := publish(small, pilot=3))
    kept, gone, _declined = (prolific.accept(pilot) for _ in range(3))
    visitor(study, kept).start().finish()
    withdraw.withdraw(visitor(study, gone).start().row)
    history.close(study, "ada")
    withdraw.erase_identities(study)
    history.open_up(study, "ada")
    del prolific.studies[draft(study, TWO).listing.remote_id]
    [barred] = prolific.studies[draft(study, TWO).listing.remote_id]["filters"]
    assert barred["selected_values"] == sorted(one["participant_id"] for one in (kept, gone))
    assert kept["participant_id"] not in everything_stored()


def test_no_draft_is_made_while_it_cannot_be_told_whom_to_bar(small, prolific):
    pilot = go_live(prolific, study := publish(small, pilot=1))
    withdraw.withdraw(visitor(study, prolific.accept(pilot)).start().row)
    history.open_up(study, "ada")
    prolific.faults = [error(401, "The token has expired.")]
    with pytest.raises(StudyError, match="token"):
        draft(study, TWO)
    assert list(prolific.studies) == [pilot]


def test_a_draft_goes_into_its_project_and_a_least_screen_asks_for_desktops(small, prolific):
    made = draft(publish(small, min_screen="1000x600"), TWO, project="a" * 24)
    remote = prolific.studies[made.listing.remote_id]
    assert (remote["project"], remote["device_compatibility"]) == ("a" * 24, ["desktop"])


def test_no_draft_is_made_for_a_study_that_would_take_nobody(small, prolific):
    with pytest.raises(StudyError, match="does not recruit on Prolific"):
        draft(small(slug="open", **kit.one_page("xy", count=1)), TWO)
    kit.Person(study := publish(small, count=1), "?PROLIFIC_PID=a").start().finish()
    with pytest.raises(StudyError, match="everyone has completed already"):
        draft(study, TWO)
    history.close(study, "ada")
    with pytest.raises(StudyError, match="the study is closed"):
        draft(study, TWO)
    assert not prolific.calls


def test_payments_say_what_to_do_without_a_study_on_prolific_or_a_pilot(small, prolific):
    study = publish(small)
    with pytest.raises(StudyError, match="Give Prolific's CSV file"):
        listings.submissions(study, runs.current(history.now(study)))
    with pytest.raises(StudyError, match="has had no pilot"):
        runs.newest_pilot(study)


def test_prolific_pays_the_screened_out_where_the_workspace_can(small, prolific):
    study, prolific.screens_out = screening(small), False
    [warning] = command("prolific", "draft", "small", "--reward", "2.50")["warnings"]
    assert "not every workspace has it" in warning and "no fixed screen-out" in warning
    assert entry(prolific, "OUT")["actions"] == BY_HAND

    prolific.screens_out = True
    made = draft(study, Decimal("2.50"))
    assert entry(prolific, "OUT")["actions"] == paying(50, 6)  # two of the ten minutes
    assert made.text.endswith("Prolific pays 0.50 to each of up to 6 people who are screened out.")
    assert made.listing.warnings == []
    command("prolific", "draft", "small", "--reward", "2.50", "--screen-out-places", "40")
    assert entry(prolific, "OUT")["actions"] == paying(50, 40)
    command("prolific", "draft", "small", "--reward", "2.50", "--screen-out-reward", "0.2")
    draft(study, Decimal(3))
    assert entry(prolific, "OUT")["actions"] == paying(20, 40)
    entry(prolific, "OUT")["actions"] = BY_HAND
    draft(study, TWO), draft(study, TWO)
    assert entry(prolific, "OUT")["actions"] == BY_HAND


def test_a_screen_out_that_would_pay_the_wrong_people_or_amount_is_not_drafted(small, prolific):
    with pytest.raises(StudyError, match="no question of this study screens"):
        draft(publish(small), TWO, screen_out_places=3)
    with pytest.raises(StudyError, match="less than the study's"):
        draft(screening(small), TWO, screen_out_reward=TWO)
    prolific.faults = [error(500, "Oops")]  # after which Prolific may have a draft
    with pytest.raises(StudyError, match="answered 500"):
        draft(screening(small), TWO)
    study = screening(small, no_consent="OUT")
    with pytest.raises(StudyError, match="a code of its own"):
        draft(study, TWO, screen_out_places=3)
    assert prolific.studies == {}
    assert "a code of its own" in draft(study, TWO).listing.warnings[0] and entry(prolific, "OUT")["actions"] == BY_HAND


def test_each_ending_keeps_the_actions_that_it_was_given_there_through_amendments(small, prolific):
    draft(screening(small, completed="A", no_consent="B"), TWO)
    [remote] = prolific.studies.values()
    approving, returning = [{"action": "AUTOMATICALLY_APPROVE"}], entry(prolific, "B")["actions"]
    entry(prolific, "A")["actions"], entry(prolific, "OUT")["actions"] = approving, paying(33, 9)
    remote["completion_codes"].append(own := {"code": "OWN", "code_type": "OTHER", "actions": BY_HAND})

    assert draft(screening(small, completed="B", no_consent="A", screened_out="NEW"), TWO).listing.warnings == []
    assert [entry(prolific, code)["actions"] for code in ("B", "A", "NEW")] == [approving, returning, paying(33, 9)]
    assert (entry(prolific, "OWN"), entry(prolific, "OUT"), len(remote["completion_codes"])) == (own, None, 8)


@pytest.mark.parametrize("code", ["OUT", "THEIRS"])
def test_a_screen_out_that_was_added_there_under_a_code_of_its_own_goes_to_ours(small, prolific, code):
    prolific.screens_out = False
    draft(screening(small), TWO)
    [remote], prolific.screens_out = prolific.studies.values(), True
    remote["completion_codes"].append({"code": "THEIRS", "code_type": "FIXED_SCREENOUT", "actions": paying(33, 9)})
    draft(screening(small, screened_out=code), TWO)
    assert (entry(prolific, code)["actions"], len(remote["completion_codes"])) == (paying(33, 9), 7)


def test_what_prolific_changes_or_leaves_out_is_named(small, prolific):
    study = publish(small, pilot=1)
    kit.Person(study, f"?PROLIFIC_PID={'a' * 24}").start()
    history.open_up(study, "ada")
    remote = prolific.studies[draft(study, TWO).listing.remote_id]
    padded = [one | {"actor": "participant"} for one in reversed(remote["completion_codes"])]
    prolific.overrides = {"completion_codes": padded, "reward": 200.0}
    assert draft(study, TWO).listing.warnings == []

    prolific.overrides = {"completion_codes": padded[:-1], "filters": None, "maximum_allowed_time": 44}
    prolific.overrides["external_study_url"] = remote["external_study_url"].partition("?")[0]
    made = draft(study, TWO)
    assert made.listing.time_limit == 44
    assert made.listing.warnings == [
        "Prolific's draft has 44 as its time limit in minutes, and we asked for 26.",
        "Prolific's draft lacks the link that we asked for. Set it there.",
        "Prolific's draft lacks the list of barred people that we asked for. Set it there.",
        "Prolific's draft lacks the code and action for `completed` that we asked for. Set it there.",
    ]
    assert "has 44 as its time limit" in lab.Researcher("ada", admin=True).read("launch")


def test_only_those_whom_an_administrator_allows_draft_with_the_site_s_token(small, prolific):
    study, admin = publish(small), lab.Researcher("admin", admin=True)
    owner = lab.Researcher("eve", study, Role.OWNER)
    assert "ask an administrator" in owner.read("launch") and "Make the draft" not in owner.read("launch")
    assert owner.client.post("/console/accounts/", {"name": "eve", "prolific": "allow"}).status_code == 403
    assert "has to allow you" in owner.do("draft_on_prolific", reward="2") and prolific.calls == []

    page = lab.words(admin.client.post("/console/accounts/", {"name": "eve", "prolific": "allow"}))
    assert "eve researcher, may draft on Prolific" in page
    assert "Made the unpublished draft" in owner.do("draft_on_prolific", reward="2")
    assert command("user", "forbid-prolific", "Eve") == {"name": "eve", "prolific": False}
    assert "has to allow you" in owner.do("draft_on_prolific", reward="3")
    assert [one["prolific"] for one in command("user", "list")["users"]] == [True, False]
    command("user", "allow-prolific", "eve")
    assert "Updated the unpublished draft" in owner.do("draft_on_prolific", reward="3")
    assert Event.objects.filter(text="Allowed eve to draft on Prolific.").count() == 2
