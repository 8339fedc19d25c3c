"""What a researcher does in the console."""

import io

from PIL import Image
from playwright.sync_api import expect

from studies.models import Study
from studies.services import accounts

# Without `preload`, axe-core fetches nothing, so whatever the content policy refuses is ours.
OPTIONS = {"resultTypes": ["violations"], "preload": False}


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def text_of(page):
    return page.evaluate("ace.edit('code').getValue()")


def type_text(page, text):
    """In place of all that the editor holds."""
    page.locator("#code").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def log_in(page):
    """On the login's page. The new password ends the logins of all other browsers."""
    page.get_by_label("Name").fill("researcher")
    page.get_by_label("Password").fill(accounts.reset(accounts.find("researcher"), "test"))
    press(page, "Log in")


def picture(name, shade):
    Image.new("RGB", (160, 120), (shade, 90, 255 - shade)).save(content := io.BytesIO(), "PNG")
    return {"name": name, "mimeType": "image/png", "buffer": content.getvalue()}


def start(page, template="own-videos"):
    follow(page, "Choose a template")
    page.locator(f"form:has([value={template}]) [name=name]").fill("Trust")
    press(page, f"Start from {template}")
    return Study.objects.get()


def click(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def go(page, section):
    page.get_by_role("navigation", name="Parts of the study").get_by_role("link", name=section).click()
    expect(page.locator("#heading")).to_have_text(section)
