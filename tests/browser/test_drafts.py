"""No edit is lost or lands in the wrong place, whatever happens to the login, the tab or the file meanwhile."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from studies.services import drafts, folders
from studies.studyfile import yamltext
from tests import kit
from tests.browser.researching import click, log_in, picture, text_of, type_text

HAND = {"name": "hand", "ask": "Which hand?", "options": ["left", "right"], "attention": "left"}
EYE = {"name": "eye", "ask": "Which eye?", "options": ["this", "that"]}
REWORDED = HAND | {"ask": "Which hand do you write with?"}


def flow(*questions):
    return [{"page": "page.md"}, {"survey": {"questions": list(questions)}}]


def questions(text):
    return yamltext.parse(text).data["flow"][1]["survey"]["questions"]


def swapped(text):
    """The same study file with its questions the other way round."""
    first, second = (text.index(f"    - name: {name}") for name in ("hand", "eye"))
    return text[:first] + text[second:] + text[first:second]


def asks(page):
    return page.get_by_label("Question", exact=True)


def saved(page, study):
    click(page, "Save")
    expect(page.locator("#unsaved")).to_have_text("All is saved")
    return folders.read(study, "study.yaml")


@pytest.fixture
def study(console, site):
    """A published study, whose survey is open in the forms."""
    made = drafts.create("own-videos", "small", User.objects.get())
    kit.publish(kit.write_study(folders.folder_of(made), **kit.one_page(["a"], count=4) | {"flow": flow(HAND, EYE)}))
    console.goto(f"{site}/console/studies/small/design/forms/?at=flow/1")
    expect(asks(console).first).to_be_enabled()
    return made


def test_an_edit_made_after_the_login_ended_is_in_the_text_of_another_tab(console, study, site, look):
    page, other = console, console.context.new_page()
    other.goto(f"{site}/console/studies/small/design/")
    page.context.clear_cookies()
    asks(page).first.fill(REWORDED["ask"])
    expect(page.locator("#logged-out")).to_be_visible()
    expect(other.locator("#unsaved")).to_contain_text("Not saved")
    expect(other.locator("#held")).to_be_visible()
    type_text(other, "This would pull the file from under the edit")
    assert questions(text_of(other)) == [HAND, EYE]
    look(other, "editor-held")

    page.route("**/edit", lambda route: route.abort())  # so that the first tab is of no help
    other.reload()
    log_in(other)
    expect(other.locator("#code")).to_contain_text(REWORDED["ask"])
    type_text(other, swapped(text_of(other)))
    expect(asks(page).first).to_be_disabled()  # it still shows the old order
    page.unroute("**/edit")
    expect(asks(page).first).to_have_value(EYE["ask"])
    asks(page).first.fill("Which eye is better?")
    assert questions(saved(page, study)) == [EYE | {"ask": "Which eye is better?"}, REWORDED]
    expect(other.locator("#unsaved")).to_have_text("All is saved")
    expect(other.locator("#code")).to_contain_text("Which eye is better?")


def test_typing_goes_on_through_a_save_while_a_second_tab_follows(console, study):
    page, other, held = console, console.context.new_page(), []
    other.goto(page.url)
    page.route("**/save", lambda route: held.append(route), times=1)
    asks(page).first.fill("Which hand")
    with page.expect_request("**/save"):
        page.keyboard.press("Control+s")
    page.keyboard.type(" do you", delay=30)
    held[0].continue_()
    page.keyboard.type(" write with?", delay=30)
    expect(asks(other).first).to_have_value(REWORDED["ask"])
    assert questions(saved(page, study)) == [REWORDED, EYE]
    click(page, "Remove: Question 1")
    expect(asks(other)).to_have_count(1)
    click(page, "Undo")
    expect(asks(other)).to_have_count(2)


def test_a_waiting_edit_outlasts_its_tab_and_is_not_applied_to_a_colleague_s_version(console, study):
    page, address, before = console, console.url, folders.read(study, "study.yaml")
    page.context.clear_cookies()
    asks(page).first.fill(REWORDED["ask"])
    folders.save(study, "study.yaml", swapped(before), folders.version(before))
    other = page.context.new_page()
    page.close()
    other.goto(address)
    log_in(other)
    mine, theirs = other.locator(".conflict pre").first, other.locator(".conflict pre").last
    expect(mine).to_contain_text(REWORDED["ask"])
    assert (questions(mine.inner_text()), questions(theirs.inner_text())) == ([REWORDED, EYE], [EYE, HAND])


def test_a_field_in_use_follows_a_colleague_s_version(console, study):
    page, before = console, folders.read(study, "study.yaml")
    asks(page).first.focus()
    folders.save(study, "study.yaml", swapped(before), folders.version(before))
    page.evaluate("dispatchEvent(new Event('focus'))")  # as on coming back to the window
    expect(asks(page).last).to_have_value(HAND["ask"])
    expect(asks(page).first).to_have_value(EYE["ask"])


def test_options_come_back_with_their_kind_of_answer_after_a_reload_too(console, study):
    page, kind = console, console.get_by_label("Kind of answer", exact=True).first
    for passed in ("likert", "slider", "text"):
        kind.select_option(passed)
        expect(page.locator("#source")).to_contain_text(f"type: {passed}")
        expect(page.locator("#findings")).to_contain_text("No mistakes")
    page.reload()
    kind.select_option("choice")
    expect(page.get_by_label("Option 2", exact=True).first).to_have_value("right")
    assert repr(questions(saved(page, study))) == repr([HAND, EYE])
    assert not drafts.differs(study, drafts.candidate(study))


def test_undo_takes_one_step_and_redo_brings_it_back(console, study, look):
    page, text = console, console.get_by_label("Text of page.md")
    page.get_by_role("link", name="Page: page.md").click()
    written = text.input_value()
    page.get_by_label("Add a picture or video").set_input_files(picture("map.png", 0))
    expect(page.frame_locator("#frame").locator("img")).to_have_count(1)
    pictured = text.input_value()
    text.fill(pictured + "Typed since")
    click(page, "Undo")
    expect(text).to_have_value(pictured)
    look(page, "builder-undo")
    click(page, "Undo")
    expect(text).to_have_value(written)
    expect(page.locator("#unsaved")).to_have_text("All is saved")
    click(page, "Redo")
    click(page, "Redo")
    expect(text).to_have_value(pictured + "Typed since")
    click(page, "Discard")
    expect(text).to_have_value(written)
    click(page, "Undo")
    expect(text).to_have_value(pictured + "Typed since")
    saved(page, study)
    assert folders.read(study, "page.md") == pictured + "Typed since"


def test_a_name_that_is_still_being_typed_outlasts_a_reload(console, study):
    console.get_by_role("link", name="Conditions").click()
    console.get_by_label("Name of level 1").fill("baseline")
    expect(console.locator("#unsaved")).to_contain_text("Not saved")
    console.reload()
    expect(console.locator("#source")).to_contain_text("baseline:")
