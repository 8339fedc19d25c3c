"""The builder and the editor in a real browser."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Study
from studies.services import folders
from studies.studyfile import load
from tests.browser import acting
from tests.browser.researching import click, follow, go, log_in, picture, press, start, text_of, type_text
from tests.studies.console import lab

LEVELS = ("plain", "heat", "arrows")


def test_a_study_is_built_in_forms_alone_and_goes_on_to_its_report(console, site, new_page, look):
    page, study = console, start(console)
    preview, findings = page.frame_locator("#frame"), page.locator("#findings")
    page.get_by_label("Title", exact=True).fill("Study #2: trust")
    look(page, "builder-basics")

    go(page, "Conditions")
    page.get_by_label("Name of level 2").fill("heat")
    click(page, "Add level")
    expect(page.get_by_label("Name of level 3")).to_be_focused()
    page.keyboard.type("arrows")
    page.keyboard.press("Tab")
    expect(page.locator("#source")).to_contain_text("arrows:")
    look(page, "builder-conditions")

    go(page, "Clips")
    click(page, "Remove the clip first")
    names = [f"{clip}-{level}.png" for clip in ("maze", "court") for level in LEVELS]
    names[-1] = "IMG_07.png"
    page.get_by_label("Upload pictures or videos").set_input_files([picture(n, 40 * i) for i, n in enumerate(names)])
    expect(page.locator(".gap")).to_have_count(1)
    look(page, "builder-grid")
    page.get_by_label("File of court under arrows").select_option("IMG_07.png")
    page.get_by_label("Right answer for court").fill("left")
    page.get_by_label("Right answer for maze").fill("right")

    go(page, "Flow")
    expect(findings).to_contain_text("No mistakes")
    click(page, "Remove: Survey: demographics")
    page.get_by_role("link", name="Page: instructions.md").click()
    page.get_by_label("Text of instructions.md").fill("# Your task\n\nGuess the **next move**.")
    expect(preview.locator("strong")).to_have_text(["next move"])
    look(page, "builder-page")
    page.get_by_role("link", name="Trials: main").click()
    page.get_by_label("Ask how sure people are", exact=True).uncheck()
    page.locator("#cell").select_option("arrows")
    expect(preview.locator("img")).to_have_attribute("src", "/console/studies/trust/design/file/IMG_07.png")
    expect(preview.locator(".choices label")).to_have_count(2)
    look(page, "builder-trials")
    click(page, "Add survey")
    page.get_by_label("Question", exact=True).fill("How far do you agree?")
    page.get_by_label("Name in the data", exact=True).fill("trust")
    page.get_by_label("Kind of answer", exact=True).select_option("likert")
    for number, words in enumerate(("It is reliable.", "It is erratic, at times."), 1):
        click(page, "Add statement")
        page.get_by_role("group", name=f"Statement {number}").get_by_label("Statement", exact=True).fill(words)
    page.get_by_label("statement_2", exact=True).check()
    expect(preview.locator(".statement legend").last).to_have_text("It is erratic, at times.")
    look(page, "builder-survey")

    go(page, "Recruiting")
    look(page, "builder-recruiting")
    go(page, "Plan")
    page.get_by_label("Number of participants", exact=True).fill("6")
    page.get_by_label("Accuracy").first.check()
    page.get_by_label("trust", exact=True).first.check()
    click(page, "Add comparison")
    second = page.get_by_role("group", name="Comparison 2")
    expect(second.get_by_label("Condition 1")).to_have_value("arrows")
    tests = second.get_by_label("Test", exact=True).locator("option").evaluate_all("all => all.map(one => one.value)")
    assert "mann-whitney" in tests and "wilcoxon" not in tests  # which needs the same people twice
    while page.locator("#power:not([data-done])").count():
        page.wait_for_timeout(500)
        lab.work()
    expect(page.locator("#power")).to_contain_text("% power")
    look(page, "builder-plan")

    press(page, "Save and render")
    built = load(folders.folder_of(study))
    assert (built.title, built.study.cells()) == ("Study #2: trust", [(level,) for level in LEVELS])
    assert "# the words in the condition column" in built.source
    assert [(scale.name, scale.reversed) for scale in built.outline().scales] == [("trust", ("statement_2",))]
    lab.work()
    follow(page, "Launch")
    lab.work()
    page.locator("[name=wave][value=main]").check()
    page.get_by_label("Go ahead despite").check()
    press(page, "Launch")
    visitor = new_page()
    acting.agree(visitor, site + entry_path(Study.objects.get()))
    acting.finish(visitor)
    follow(page, "Results")
    with page.expect_navigation():
        page.get_by_role("button", name="Rehearse").click()
    lab.work()
    follow(page, "Read the report")
    for words in ("heat", "arrows", "trust"):
        expect(page.locator("body")).to_contain_text(words)


def test_the_editor_completes_marks_and_mends(console, look):
    page, _ = console, start(console, "predict-action")
    follow(page, "Text and files")
    source = text_of(page)
    type_text(page, source.replace("- page: instr", "-page: instr"))
    expect(page.locator(".mistakes")).to_contain_text("a space is missing after the dash")
    look(page, "editor-slip")
    page.get_by_role("button", name="Mend line").click()
    expect(page.locator("#findings")).to_contain_text("No mistakes")
    assert text_of(page) == source
    expect(page.locator("#code .ace_comment").first).to_contain_text("# Does a saliency map")
    page.keyboard.press("Control+End")
    page.keyboard.type("  alp")
    expect(page.locator(".ace_autocomplete")).to_contain_text("alpha")
    look(page, "editor-completion")
    page.keyboard.press("Enter")
    assert text_of(page) == source + "  alpha: "
    with page.expect_popup() as opened:
        page.locator("#hint").get_by_role("link", name="alpha").click()
    expect(opened.value.locator("pre")).to_contain_text("alpha: ")
    look(opened.value, "manual-key")
    follow(opened.value, "The study file")
    look(opened.value, "manual-page")


def test_typed_text_outlasts_the_login_and_a_colleague_s_version(console, site, look):
    page, study = console, start(console)
    title = page.get_by_label("Title", exact=True)
    expect(title).to_be_enabled()
    page.context.clear_cookies()
    title.fill("Typed too late")
    click(page, "Save")
    expect(page.locator("#logged-out")).to_be_visible()
    page.reload()
    log_in(page)
    expect(title).to_have_value("Typed too late")

    other = page.context.new_page()
    other.goto(f"{site}/console/studies/trust/design/")
    type_text(other, text_of(other).replace("participants: 120", "participants: 90"))
    expect(page.locator("#source")).to_contain_text("participants: 90")  # the first tab follows
    other.context.clear_cookies()  # a new login gives a new token, which the first tab's page does not have
    other.reload()
    log_in(other)
    follow(other, "Log")
    expect(other.locator("#kept")).to_be_visible()
    other.close()

    saved = folders.read(study, "study.yaml")
    folders.save(study, "study.yaml", theirs := saved.replace("0.10", "0.15"), folders.version(saved))
    click(page, "Save")
    marked = page.locator(".conflict pre")
    expect(marked.first.locator("mark")).to_have_text(
        ["title: Typed too late", "participants: 90", "smallest_effect: 0.10"]
    )
    expect(marked.last.locator("mark").last).to_have_text("smallest_effect: 0.15")
    assert folders.read(study, "study.yaml") == theirs
    look(page, "conflict")
    click(page, "Keep mine")
    click(page, "Save")
    expect(page.locator("#unsaved")).to_have_text("All is saved")
    assert "title: Typed too late\n\nparticipants: 90\n" in folders.read(study, "study.yaml")


def test_in_the_narrow_preview_the_button_to_take_over_stands_above_next(console, look):
    start(page := console, "takeover")
    go(page, "Flow")
    page.get_by_role("link", name="Trials").last.click()
    press_button, next_button = (page.frame_locator("#frame").locator(name) for name in (".press", ".next"))
    expect(press_button).to_be_visible()
    look(page, "builder-takeover")
    box = press_button.bounding_box()
    assert box["y"] + box["height"] <= next_button.bounding_box()["y"]
