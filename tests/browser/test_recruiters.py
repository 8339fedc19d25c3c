"""The recruiters' sites are stand-ins inside the browser, which resolves no name."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Participant
from studies.protocols import history
from tests import kit
from tests.browser import acting

CREDIT = "https://school.invalid/webstudy_credit.aspx?experiment_id=7&credit_token=T&survey_code="


def test_a_student_is_sent_for_credit_once_all_is_stored_and_can_come_back_to_withdraw(small, site, page):
    study, states = small(**kit.one_page("xy", count=2, recruiter="sona", credit_url=CREDIT)), []

    def credit(route):
        states.append(Participant.objects.get().state)
        route.fulfill(body="A stand-in")

    page.context.route("https://school.invalid/**", credit)
    acting.agree(page, link := f"{site}{entry_path(study)}?id=0042")
    page.context.set_offline(True)
    page.locator("#stage .primary").click()
    expect(page.locator("#connection")).to_be_visible()
    page.close()
    page.context.set_offline(False)
    (page := page.context.new_page()).goto(link, wait_until="commit")
    page.wait_for_url(CREDIT + "0042")
    page.goto(link)
    expect(page.locator("#exit")).to_have_text("Return to SONA")
    expect(page.locator("#code")).to_have_count(0)
    page.get_by_text("Withdraw from the study").click()
    assert states == ["completed"]


def test_who_is_turned_away_while_reading_the_consent_gets_an_ending(small, site, page):
    study = small(**kit.one_page("xy", count=2, recruiter="prolific", codes={"turned_away": "AWAY"}))
    page.goto(f"{site}{entry_path(study)}?PROLIFIC_PID=abc")
    history.pause(study, "ada")
    page.locator("#agree").click()
    for _ in range(2):
        expect(page.locator("#code")).to_have_text("AWAY")
        expect(page.locator("#exit")).to_have_text("Return to Prolific")
        page.reload()
