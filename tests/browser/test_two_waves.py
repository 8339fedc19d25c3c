"""A study of two waves with a branch, from the builder's forms to its report and its public export."""

import csv
import io
import re
import zipfile
from datetime import timedelta

from django.db.models import F
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Participant, Study
from tests.browser import acting
from tests.browser.researching import click, follow, go, picture, press
from tests.studies.console import lab

SECRET = "My name is Zoë"


def begin(page, site, name):
    """A study of two pictures under two conditions, with its flow open."""
    page.goto(f"{site}/console/new/")
    page.locator("form:has([value=own-videos]) [name=name]").fill(name)
    press(page, "Start from own-videos")
    go(page, "Clips")
    click(page, "Remove the clip first")
    names = [f"{clip}-{level}.png" for clip in ("maze", "court") for level in ("plain", "explained")]
    page.get_by_label("Upload pictures or videos").set_input_files([picture(n, 40 * i) for i, n in enumerate(names)])
    page.get_by_label("Right answer for court").fill("left")
    page.get_by_label("Right answer for maze").fill("right")
    go(page, "Flow")
    click(page, "Remove: Page: instructions.md")
    click(page, "Remove: Page: debrief.md")


def launch(page, look=lambda: None):
    expect(page.locator("#findings")).to_contain_text("No mistakes")
    press(page, "Save and render")
    lab.work()
    follow(page, "Launch")
    lab.work()
    page.reload()
    look()
    page.locator("[name=wave][value=main]").check()
    page.get_by_label("Go ahead despite").check()
    press(page, "Launch")


def build_second_wave(page, look):
    click(page, "Remove: Survey: demographics")
    click(page, "Add survey")
    first, second = (page.get_by_role("group", name=f"Question {number}") for number in (1, 2))
    first.get_by_label("Question", exact=True).fill("Did you practise?")
    first.get_by_label("Name in the data", exact=True).fill("practised")
    for number, option in enumerate(("Yes", "No"), 1):
        first.get_by_label(f"Option {number}", exact=True).fill(option)
    click(page, "Add question")
    second.get_by_label("Question", exact=True).fill("How did you?")
    second.get_by_label("Name in the data", exact=True).fill("how")
    second.get_by_label("Kind of answer", exact=True).select_option("text")
    second.get_by_text("More settings").click()
    click(second, "Add rule")
    second.get_by_role("group", name="The answer was one of these").get_by_label("Yes").check()
    go(page, "Recruiting")
    page.get_by_label("Second visit").fill("learning")
    page.get_by_label("Hours until they may come back").fill("48")
    expect(page.locator("#source")).to_contain_text("after_hours: 48")
    look(page, "waves-recruiting")


def second_visit(page, practised):
    page.locator("#agree").click()
    page.wait_for_selector("#stage[data-position]")
    while page.locator("#stage").get_attribute("data-kind") == "trials":
        acting.step(page)
    page.get_by_label(practised, exact=True).check()
    expect(page.get_by_text("How did you?")).to_be_visible(visible=practised == "Yes")
    if practised == "Yes":
        page.locator("textarea").fill(SECRET)
    page.locator("#stage .primary").click()
    page.wait_for_selector("#stage[data-kind=end]")


def downloaded(page, name):
    """The participant tables of the two waves, and all the text in the archive."""
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    with zipfile.ZipFile(download.value.path()) as archive:
        texts = {one: archive.read(one).decode() for one in archive.namelist() if re.search(r"\.(csv|json|md)$", one)}
    tables = sorted((one for one in texts if "table-participants" in one), key=len, reverse=True)
    return *(list(csv.DictReader(io.StringIO(texts[one]))) for one in tables), "".join(texts.values())


def test_two_waves_with_a_branch_go_from_the_forms_to_a_report_and_a_public_export(console, site, new_page, look):
    page = console
    begin(page, site, "Learning")
    launch(page)
    first, people = Study.objects.get(), [new_page() for _ in range(3)]
    for visitor in people:
        acting.agree(visitor, site + entry_path(first))
        acting.finish(visitor)
    before = list(first.participants.order_by("pk"))
    press(page, "Close the study")

    begin(page, site, "Retention")
    build_second_wave(page, look)
    launch(page, lambda: look(page, "waves-checklist"))
    expect(page.locator("#expected")).to_contain_text("0 may come now. Another 3 must wait")
    look(page, "waves-launch")
    link, last_page = site + entry_path(Study.objects.get(slug="retention")), people[0].url
    people[1].goto(link)
    expect(people[1].get_by_role("heading")).to_have_text("It is too early for this part of the study")
    look(people[1], "waves-too-early")

    # Two days later they come in the other order: one in their own browser, and one on another device.
    Participant.objects.update(finished_at=F("finished_at") - timedelta(hours=48))
    people[1].reload()
    second_visit(people[1], "Yes")
    (device := new_page()).goto(link)
    for typed in ("p123", last_page):
        device.get_by_label("Your number, or the address of your last page").fill(typed)
        look(device, "waves-unrecognised")
        press(device, "Continue")
    second_visit(device, "No")
    people[1].goto(link)
    people[1].get_by_role("link", name="Withdraw from the study").click()
    expect(people[1].get_by_text("This covers the answers of your other visits too.")).to_be_visible()

    press(page, "Close the study")
    follow(page, "Results")
    press(page, "Make the export and report")
    lab.work()
    page.reload()
    earlier, later, text = downloaded(page, "Download the data")
    assert [(row["participant"], row["condition"]) for row in later] == [
        (one.pseudonym, one.condition) for one in (before[1], before[0])
    ]
    assert before[0].condition != before[1].condition and len(earlier) == 3 and SECRET in text
    assert [(row["how"], row["not_asked"], row["age@learning"]) for row in later] == [
        (SECRET, "", "30"),
        ("", "how", "30"),
    ]

    page.get_by_text("Data to publish").click()
    expect(page.locator(".public")).to_contain_text("Removed reason and how: free text")
    expect(page.locator(".public")).to_contain_text("The planned tests give the same results")
    look(page, "waves-results")
    earlier, later, text = downloaded(page, "Download the public export")
    groups = {row["participant"]: row["condition"] for row in earlier}
    assert {(groups[row["participant"]], row["condition"], row["not_asked"]) for row in later} == {
        (one.condition, one.condition, "(withheld)") for one in before[:2]
    }
    assert not re.search("|".join([SECRET, r"20\d\d-\d\d-\d\d", *(one.pseudonym for one in before)]), text)

    follow(page, "Read the report")
    returns = page.get_by_role("region", name="Who came back")
    expect(returns.get_by_role("row", name=f"{before[2].condition} 2 1 (50%) 1 (50%)")).to_be_visible()
    expect(page.locator(".paper")).to_contain_text("who had finished the study “learning”, 2 came back (67%)")
    look(page, "waves-report")
