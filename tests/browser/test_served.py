"""The site as an operator runs it: the commands alone, on SQLite, and on Postgres with Redis and Celery's worker."""

import csv
import io
import zipfile
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests import kit
from tests.browser import acting
from tests.browser.researching import follow, press, text_of, type_text
from tests.servers import Redis, Running

KEYS = {"first": "left", "second": "left", "third": "right"}
ROWS = [(clip, level, f"{clip}-{level}.mp4", key) for clip, key in KEYS.items() for level in ("plain", "explained")]


@pytest.fixture
def address(either_cli):
    with ExitStack() as running:
        if "DATABASE_URL" in either_cli.environment:
            either_cli.environment["REDIS_URL"] = running.enter_context(Redis()).url
            running.enter_context(Running(either_cli, "worker", "--concurrency", 1))
        server = running.enter_context(Running(either_cli, "serve", "--port", 0))
        yield server.printed["address"]
        assert "Traceback" not in server.log()


def launch_own_videos(page):
    follow(page, "Choose a template")
    page.locator("form:has([value=own-videos]) [name=name]").fill("Served")
    press(page, "Start from own-videos")
    follow(page, "Text and files")
    type_text(page, text_of(page).replace("participants: 120", "participants: 4"))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#unsaved")).to_have_text("All is saved")
    files = {"clips.csv": "\n".join(["clip,condition,file,answer", *map(",".join, ROWS)]).encode()}
    files |= {file: kit.video(30 * index) for index, (_, _, file, _) in enumerate(ROWS)}
    page.get_by_text("Upload files").click()
    page.locator("[name=files]").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()])
    press(page, "Upload")
    press(page, "Save and render")
    expect(page.locator(".item")).to_have_count(len(KEYS))
    follow(page, "Launch")
    expect(page.locator("#checklist")).to_contain_text("% power")
    page.locator("[name=wave][value=main]").check()
    page.get_by_label("Go ahead despite").check()
    press(page, "Launch")


def test_a_study_goes_from_a_template_through_its_participants_to_its_report(either_cli, address, new_page):
    page = new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{address}/console/")
    page.get_by_label("Name").fill("researcher")
    page.get_by_label("Password").fill(either_cli.json("user", "add", "researcher")["password"])
    press(page, "Log in")
    launch_own_videos(page)

    status = either_cli.json("study", "status", "served")
    follow(page, "Monitor")
    for choice in (0, 1):
        acting.agree(visitor := new_page(), status["link"])
        acting.step(visitor)
        acting.step(visitor, choice)
        visitor.reload()
        visitor.wait_for_selector("#stage[data-position='2']")
        assert acting.finish(visitor, choice) == status["codes"]["completed"]
    expect(page.locator(".figures")).to_contain_text("completed2")

    follow(page, "Results")
    press(page, "Unblind, and record it")
    with page.expect_navigation():
        page.locator("#real").get_by_role("button", name="Make the export and report").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the data").click()
    with zipfile.ZipFile(download.value.path()) as export:
        [table] = [name for name in export.namelist() if name.endswith("table-trials_data.csv")]
        trials = list(csv.DictReader(io.StringIO(export.read(table).decode())))
    assert sorted((trial["item"], trial["response"], trial["correct"]) for trial in trials) == [
        (clip, said, str(int(said == key))) for clip, key in KEYS.items() for said in ("left", "right")
    ]
    assert {trial["condition"] for trial in trials} == {"plain", "explained"}
    follow(page, "Read the report")
    expect(page.locator("body")).to_contain_text("Results by condition were first looked at")
