"""Uploads, clip sets and templates in the forms."""

from django.contrib.auth.models import User
from playwright.sync_api import expect

from studies.models import Role, Study
from studies.services import accounts, drafts, folders
from studies.sources.own_files.table import read_own_table
from tests import kit
from tests.browser.researching import click, follow, go, picture, press, start
from tests.studies.console import lab

NAMES = [f"{clip}-{level}.png" for clip in ("court", "maze") for level in ("explained", "plain")]


def save(page):
    click(page, "Save")
    expect(page.locator("#unsaved")).to_have_text("All is saved")


def shown(study, table):
    """The bytes of each file that a table names."""
    clips = read_own_table(("plain", "explained"), table, folders.read(study, table)).clips.values()
    return [(folders.folder_of(study) / row.file).read_bytes() for clip in clips for row in clip.rows]


def test_an_upload_replaces_no_file_names_what_it_refuses_and_stays_in_its_set(console, look):
    page, study = console, start(console)
    upload, rows = page.get_by_label("Upload pictures or videos"), page.locator(".matching tbody tr")
    expect(page.locator("#findings")).to_contain_text("No mistakes")
    go(page, "Clips")
    look(page, "own-videos")
    first = [picture(name, 10 * place) for place, name in enumerate(NAMES)]
    upload.set_input_files([*first, {"name": "maze.heic", "mimeType": "image/heic", "buffer": b"x"}])
    expect(page.locator("#refusal")).to_contain_text("Not stored: maze.heic is no video")
    expect(page.get_by_label("Name of the clip in row 1")).to_have_value("court")
    expect(rows).to_have_count(2)

    click(page, "Add my own files")
    expect(upload).to_have_count(2)
    second = [picture(name, 100 + place) for place, name in enumerate(NAMES[:2])]
    upload.last.set_input_files(second)
    expect(page.locator("#news")).to_contain_text("The study already has court-explained.png, court-plain.png")
    expect(rows).to_have_count(3)
    expect(page.get_by_role("button", name="Match unused files")).to_have_count(0)
    look(page, "builder-second-set")
    save(page)
    assert shown(study, "clips.csv") == [one["buffer"] for one in first]
    assert shown(study, "set_1.csv") == [one["buffer"] for one in second]

    upload.first.set_input_files(mended := picture("maze-plain.png", 200))
    expect(page.get_by_label("File of maze under plain")).to_have_value("upload2/maze-plain.png")
    save(page)
    assert shown(study, "clips.csv")[3] == mended["buffer"]
    assert (folders.folder_of(study) / "maze-plain.png").read_bytes() == first[3]["buffer"]

    page.context.clear_cookies()
    upload.first.set_input_files(picture("late-plain.png", 0))
    expect(page.locator("#refusal")).to_contain_text("Nothing was uploaded")


def test_the_grid_s_answers_mark_the_researcher_s_own_question(console, site, look, tmp_path):
    page, study = console, drafts.create("own-videos", "small", User.objects.get())
    question = {"name": "way", "ask": "Which way?", "options": ["Left", "Right"]}
    trials = {"clips": "main", "questions": [question], "shuffle": False}
    kit.write_study(folders.folder_of(study), 3, flow=[{"trials": trials}])
    page.goto(f"{site}/console/studies/small/design/forms/?at=clips")
    look(page, "grid-idle-answers")
    click(page, "Mark “way” by the table's answers")
    expect(page.get_by_label("Right answer to way for c1")).to_have_value("Right")
    page.get_by_label("Right answer to way for c2").select_option("Right")
    page.get_by_label("Name of the clip in row 1").fill("first")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Right answer to way for first")).to_have_value("Left")
    expect(page.locator("#findings")).not_to_contain_text("mark nothing")
    look(page, "grid-own-question")
    go(page, "Plan")
    page.locator("#more-analysis > summary").click()
    expect(page.locator("#in-analysis\\/labels legend")).to_have_text("Names in the report")
    look(page, "plan-labels")
    press(page, "Save and render")
    lab.work()
    study = kit.publishing.launch(drafts.candidate(study))
    kit.Person(study).start().finish(fields={"q0": ["1"]})
    marks = {row["item"]: row["way_correct"] for row in kit.exported(study, tmp_path / "out")["trials"]}
    assert marks == {"first": "0", "c1": "1", "c2": "1"}


def test_own_method_opens_without_mistakes(console, look):
    start(console, "own-method")
    expect(console.locator("#findings")).to_contain_text("No mistakes")
    expect(console.locator("#findings")).to_contain_text("Get the moments")
    go(console, "Conditions")
    look(console, "own-method")


def test_a_renamed_set_keeps_its_moments_and_rejections(console, site, look):
    def rename(name):
        page.goto(f"{site}/console/studies/small/design/forms/?at=clips")
        page.get_by_label("Name of clip set 1").fill(name)
        press(page, "Save and render")
        lab.work()
        return drafts.candidate(Study.objects.get())

    def items(protocol):
        return [(item.name, item.recipe["spans"]) for item in protocol.items.order_by("position")]

    page, study = console, drafts.create("own-videos", "small", User.objects.get())
    clips = {"main": {"agent": "breakout", "select": "episode", "count": 2, "seconds": 0.5}}
    flow = [{"trials": {"task": "rate-clip", "clips": "main"}}]
    kit.write_study(folders.folder_of(study), 0, conditions=None, clips=clips, flow=flow)
    drafts.render(study)
    lab.work()
    page.goto(f"{site}/console/studies/small/review/")
    page.locator(".item summary").first.click()
    page.get_by_label("Why?").first.fill("Too dark")
    page.locator(".item").first.get_by_role("button", name="Replace every clip").click()
    page.wait_for_selector("#rejected")
    lab.work()
    reviewed = drafts.candidate(study)

    renamed = rename("test")
    assert items(renamed) == items(reviewed) and renamed.rejected == {"test": reviewed.rejected["main"]}
    expect(page.locator("#rejected")).to_contain_text("It was in main-01")
    kit.publishing.launch(renamed)
    amended = rename("final")
    assert items(amended) == items(reviewed) and amended.rejected == {"final": reviewed.rejected["main"]}
    follow(page, "Design")
    go(page, "Clips")
    look(page, "builder-renamed")


def test_an_administrator_takes_over_from_an_owner_who_has_left(console, site, look):
    gone = accounts.add("gone", "test")[0]
    study = drafts.create("own-videos", "small", gone)
    accounts.disable(gone, "test")
    console.goto(f"{site}/console/studies/small/team/")
    look(console, "team-left")
    press(console, "Remove")
    assert not study.memberships.filter(role=Role.OWNER).exists()
    expect(console.get_by_text("Took gone off the study.")).to_be_visible()
