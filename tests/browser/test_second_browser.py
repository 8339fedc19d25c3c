"""One recruiter's ID in several browsers."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Participant, Response
from studies.protocols import history
from tests import kit
from tests.browser import acting

NOTE = {"survey": {"questions": [{"name": "note", "ask": "Anything?", "type": "text"}]}}
FLOW = [{"consent": "consent.md"}, {"trials": kit.TRIALS}, NOTE]
PANEL = {"count": 1, "recruiter": "general", "codes": {"completed": "EARNED"}, "time_limit_minutes": 60}


@pytest.fixture
def study(small):
    return small(items=2, flow=FLOW, participants=PANEL | {"exits": {"no_consent": "https://panel.invalid/no/{id}"}})


def fall_silent():
    then = timezone.now() - timedelta(minutes=5)
    Participant.objects.update(seen_at=then, active_at=then)


def test_a_second_browser_waits_goes_on_and_gets_the_code_and_only_the_first_can_withdraw(study, site, new_page, look):
    link, (first, second, third) = f"{site}{entry_path(study)}?id=1001", (new_page() for _ in range(3))
    acting.agree(first, link)
    acting.step(first)
    own = first.url
    second.goto(link)
    expect(second.get_by_role("heading", name="This study is open in another browser")).to_be_visible()
    look(second, "id-at-work")

    first.goto("about:blank")
    fall_silent()
    second.reload()
    expect(second.get_by_text("May we?")).to_be_visible()
    look(second, "id-taking-over")
    second.route("**/start?*", lambda route: (route.fetch(), route.abort()), times=1)  # the reply is lost
    second.get_by_text("I agree, and go on here").click()
    second.wait_for_selector("#stage[data-position='1']")
    acting.step(second)
    second.reload()
    second.wait_for_selector("#stage[data-position='2']")
    second.get_by_text("Withdraw from the study").click()
    expect(second.locator("h1")).to_have_text("You cannot withdraw in this browser")
    look(second, "id-cannot-withdraw")
    second.get_by_text("Back to the study").click()
    second.wait_for_selector("#stage[data-position='2']")
    assert acting.finish(second) == "EARNED" and second.url != own
    history.close(study, "ada")
    for page in (second, first):
        page.goto(link)
        expect(page.locator("#code")).to_have_text("EARNED")
    assert first.url == own and Participant.objects.get().counts["taken_over"] == 1

    third.goto(link)
    expect(third.get_by_role("heading", name="This ID has been used already")).to_be_visible()
    look(third, "id-used")
    third.goto(link + "2")
    expect(third.get_by_role("heading", name="This study has closed")).to_be_visible()
    first.get_by_text("Withdraw from the study").click()
    first.get_by_text("Withdraw and erase").click()
    expect(first.locator("h1")).to_have_text("You have withdrawn")
    assert not Response.objects.exists()


def test_the_first_browser_takes_its_study_back_and_has_a_way_out_after_withdrawing(study, site, new_page, look):
    link, first, second = f"{site}{entry_path(study)}?id=1001", new_page(), new_page()
    acting.agree(first, link)
    fall_silent()
    second.goto(link)
    second.locator("#take-over").click()
    acting.choose(second, 0)
    acting.step(first, 1)
    second.locator(".next").click()
    for _ in range(2):
        expect(second.locator("h1")).to_have_text("This study has gone on in another browser")
        look(second, "id-moved")
        second.reload()
    assert [row.data["response"] for row in Response.objects.all()] == ["right"]

    first.get_by_text("Withdraw from the study").click()
    first.get_by_text("Withdraw and erase").click()
    for _ in range(2):
        expect(first.locator("#exit")).to_have_attribute("href", "https://panel.invalid/no/1001")
        look(first, "id-withdrawn")
        first.reload()


def test_two_people_share_a_browser_and_writing_for_long_is_no_silence(small, site, page):
    link = site + entry_path(small(items=0, clips={}, flow=[FLOW[0], NOTE], participants=PANEL | {"count": 2}))
    page.clock.install()
    acting.agree(page, link + "?id=1")
    own = page.url
    acting.agree(page, link + "?id=2")
    assert page.url != own and "/p/" not in page.evaluate("JSON.stringify(localStorage)")
    page.goto(link + "?id=1")
    page.wait_for_selector("textarea")
    assert page.url == own

    fall_silent()
    page.clock.fast_forward(61_000)
    with page.expect_response("**/active"):
        page.locator("textarea").press("a")
    study = Participant.objects.first().study
    assert [kit.Person(study, f"?id={name}").find().json()["reason"] for name in "12"] == ["at_work", "silent"]
