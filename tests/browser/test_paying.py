"""A pilot and the main study, from the draft on Prolific's stand-in to lists that are marked as paid."""

import time

from playwright.sync_api import expect

from studies.protocols import history
from studies.services import accounts
from tests import kit
from tests.browser.researching import follow, press
from tests.fieldwork.prolific import TOKEN, StandIn
from tests.fieldwork.test_prolific_drafts import ADULT


def test_each_run_is_drafted_once_and_paid_once(console, site, look, small, settings):
    def take_part(answer):
        sent = prolific.accept(list(prolific.studies)[-1], "AWAITING REVIEW", study_code="DONE")
        kit.Person(study, f"?PROLIFIC_PID={sent['participant_id']}").start().finish(fields={"q0": [answer]})
        return sent["participant_id"]

    def ask(page, run):
        page.goto(base + "participants/")
        page.get_by_label("Run").select_option(label=run)
        press(page, "Ask Prolific for the submissions")

    page, base = console, site + "/console/studies/small/"
    flow = [{"consent": "consent.md"}, {"survey": {"questions": [ADULT]}}, {"trials": kit.TRIALS}]
    people = {"count": 4, "recruiter": "prolific", "codes": {"completed": "DONE"}, "bonus_per_correct": 0.25}
    study = small(items=2, pilot=3, flow=flow, participants=people | {"minutes": 10})
    with StandIn() as prolific:
        settings.PROLIFIC_API, settings.PROLIFIC_TOKEN = prolific.address, TOKEN
        accounts.add("colleague", "test")
        follow(page, "Accounts")
        press(page, "Allow Prolific")
        expect(page.get_by_role("row", name="colleague")).to_contain_text("may draft on Prolific")
        look(page, "accounts-prolific")

        page.goto(base + "launch/")
        page.get_by_label("Reward, in pounds").fill("2")
        prolific.overrides = {"maximum_allowed_time": 44}
        prolific.faults = [lambda: time.sleep(1)]  # so that the second click comes before the first one's reply
        page.get_by_role("button", name="Make the draft").evaluate(
            "b => { b.click(); setTimeout(() => b.click(), 300) }"
        )
        expect(page.get_by_text("Prolific pays 0.40 to each of up to 3")).to_be_visible()
        expect(page.get_by_text("has 44 as its time limit")).to_be_visible()
        look(page, "drafted")
        assert len(prolific.studies) == 1

        early, out = take_part("0"), take_part("1")
        ask(page, "Pilot 1")
        expect(page.locator("#bonuses")).to_have_value(f"{early},0.25\n")
        expect(page.locator("#screened-out")).to_have_value(f"{out}\n")
        late = take_part("0")
        ask(other := page.context.new_page(), "Pilot 1")
        expect(other.get_by_text("Some of these were in list 2 too")).to_be_visible()
        look(other, "pay-lists")
        page.get_by_label("I have paid list 2").check()
        page.get_by_label("I have paid list 3").check()
        press(page, "Mark the ticked lists as paid")
        look(page, "marked")
        ask(page, "Pilot 1")
        expect(page.locator("#bonuses")).to_have_value(f"{late},0.25\n")
        expect(page.get_by_text("Left out, since they are marked as paid: 2.")).to_be_visible()
        follow(page, "Back to the participants")
        press(page, "Undo the mark on list 3")

        history.open_up(study, "ada")
        page.reload()
        file = f"Participant id,Status\n{early},AWAITING REVIEW\n".encode()
        page.locator("[name=file]").set_input_files({"name": "pilot.csv", "mimeType": "text/csv", "buffer": file})
        press(page, "Make the lists")
        expect(page.get_by_text("This file seems to be that of pilot 1")).to_be_visible()
        look(page, "wrong-file")
        ask(page, "Pilot 1")
        expect(page.locator("#screened-out")).to_have_value(f"{out}\n")
