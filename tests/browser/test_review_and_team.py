"""Review, agents, the team and accounts in a real browser, with long names, at desktop and phone width."""

import os

from django.contrib.auth.models import User
from playwright.sync_api import expect

from studies.models import Membership, Role, Study
from studies.services import accounts, drafts
from tests import kit
from tests.browser.researching import press
from tests.studies.console import lab

LONG = "maximiliane.schwarzenberg-oberndorfer@psychologie.a-university-with-a-long-name.example"
FITS = "[...document.querySelectorAll('.scroll')].every((one) => one.scrollWidth <= one.clientWidth)"


def test_reasons_of_all_pages_are_sent_and_long_names_fit(console, site, look, settings, tmp_path):
    def see(name):
        look(page, name)
        assert page.evaluate(FITS), name
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate(FITS), name
        if folder := os.environ.get("SECONDGUESS_SHOTS"):
            page.screenshot(path=f"{folder}/{name}-phone.png", full_page=True)
        page.set_viewport_size({"width": 1280, "height": 800})

    page, base, other = console, site + "/console/studies/small/", accounts.add(LONG, "test")[0]
    study = drafts.create("own-videos", "small", User.objects.get(username="researcher"))
    Membership.objects.create(study=study, user=other, role=Role.ANALYST)
    clips = {"main": {"agent": "breakout", "select": "episode", "count": 13, "seconds": 0.25}}  # a page has 12
    flow, people = [{"trials": {"task": "rate-clip", "clips": "main"}}], lab.PROLIFIC
    kit.write_study(settings.STUDIES_FOLDER / "small", 0, conditions=None, clips=clips, flow=flow, participants=people)
    drafts.render(study)
    lab.work()

    for number, reason in ((1, "Too dark"), (2, "Too dull")):
        page.goto(f"{base}review/?page={number}")
        page.locator(".item summary").first.click()
        page.get_by_label("Why?").first.fill(reason)
    page.reload()
    expect(page.locator("#elsewhere output")).to_have_text("1")
    expect(page.get_by_label("Why?")).to_have_value("Too dull")
    page.locator(".item").get_by_role("button", name="Replace every clip").click()
    page.wait_for_selector("#rejected")
    lab.work()
    page.goto(base + "review/")
    expect(page.locator("#elsewhere")).to_be_hidden()
    assert sorted(drafts.candidate(study).rejected["main"].values()) == ["Too dark", "Too dull"]
    see("rejected")
    page.locator("#rejected").get_by_role("link", name="main-13").click()
    expect(page.locator(".item h2")).to_have_text("main-13")

    kit.publishing.history.launch(drafts.candidate(study), LONG, pilot=2)
    person = kit.Person(Study.objects.get(), "?PROLIFIC_PID=5f1e2d3c4b5a69788796a5b4").start()
    person.finish(pasted=True, viewing={"watched": 0.1, "hidden_ms": 90_000})
    for tab in ("team", "participants", "log"):
        page.goto(base + tab + "/")
        see(f"long-{tab}")

    page.goto(site + "/console/accounts/")
    press(page, "New password")
    password = page.locator("#password").inner_text()
    see("long-accounts")
    page.reload()
    assert accounts.find(LONG).check_password(password)

    page.goto(site + "/console/agents/")
    page.get_by_text("Upload a checkpoint").click()
    for file, needed in (("a.safetensors", False), ("a.pt", True)):
        page.get_by_label("Checkpoint").set_input_files({"name": file, "mimeType": "text/plain", "buffer": b"x"})
        expect(page.get_by_label("Game")).to_have_js_property("required", needed)
    page.get_by_text("If it was trained otherwise").click()
    see("upload-agent")
