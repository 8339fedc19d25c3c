"""One study, taken by touch on a phone, by keyboard alone, and in Firefox."""

import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.support.expected_conditions import element_to_be_clickable
from selenium.webdriver.support.wait import WebDriverWait

from studies.fieldwork.links import entry_path
from tests import kit
from tests.support import program

QUESTIONS = [
    {"name": "pet", "ask": "Which?", "options": ["cat", "dog"]},
    {"name": "note", "ask": "Why?", "type": "text"},
]
TRIALS = kit.TRIALS | {"confidence": True, "shuffle": False, "feedback": True}
FLOW = [{"consent": "consent.md"}, {"page": "page.md"}, {"trials": TRIALS}, {"survey": {"questions": QUESTIONS}}]
# What to press, in order. Each selector matches only once its turn has come.
PRESSES = ["#agree", "[data-position='0'] .primary"]
for position in (1, 2):
    here = f"[data-position='{position}']"
    PRESSES += [
        f"{here} label:has([name=choice][value='1']:enabled)",
        "label:has([name=confidence][value='3'])",
        ".next",
    ]
    PRESSES += [".asking:has(.verdict) .next"]
PRESSES += ["[name=q0][value='1']"]


@pytest.fixture
def visit(small, site, tmp_path):
    """The link, and a check that the export holds the same answers however they were given."""
    study = small(items=2, flow=FLOW)

    def check():
        tables = kit.exported(study, tmp_path / "out")
        answers = [(row["item"], row["response"], row["correct"], row["confidence"]) for row in tables["trials"]]
        assert answers == [("c0", "right", "0", "4"), ("c1", "right", "1", "4")]
        assert all(float(row["watched"]) >= 0.9 and float(row["rt_ms"]) > 0 for row in tables["trials"])
        assert [(row["state"], row["pet"], row["note"]) for row in tables["participants"]] == [
            ("completed", "dog", "é")
        ]

    return site + entry_path(study), check


def test_by_touch_at_phone_size(visit, new_page):
    page, (address, check) = new_page(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True), visit
    page.goto(address)
    for selector in PRESSES:
        page.locator(selector).tap()
        if selector.endswith((".next", ".primary")):
            page.wait_for_timeout(600)  # the page ignores the second half of a double tap
        assert selector == "#agree" or page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("textarea").fill("é")
    page.locator(".primary").tap()
    page.wait_for_selector("#code")
    check()


def test_by_keyboard_alone(visit, page):
    address, check = visit
    page.goto(address)
    for ready, keys in [
        ("#agree", "Tab Enter"),
        ("[data-position='0']", "Tab Enter"),
        ("[data-position='1'] .answers:enabled", "ArrowRight 4 Enter"),
        (".asking:has(.verdict) .next:enabled", "Enter"),
        (
            "[data-position='2'] .answers:enabled",
            "Tab Tab Tab ArrowDown Tab Space ArrowRight ArrowRight ArrowRight Tab Enter",
        ),
        (".asking:has(.verdict) .next:enabled", "Enter"),
        ("[data-position='3']", "Tab ArrowDown Tab"),
    ]:
        expect(page.locator(ready)).to_be_visible()
        for key in keys.split():
            page.keyboard.press(key)
    page.keyboard.type("é")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#code")
    check()


def test_in_firefox(visit, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    options, (address, check) = webdriver.FirefoxOptions(), visit
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # so that it reaches nothing but the test's own server
    options.set_preference("fission.autostart", False)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as firefox:

        def find(selector):
            return WebDriverWait(firefox, 120).until(element_to_be_clickable(("css selector", selector)))

        firefox.get(address)
        for selector in PRESSES:
            find(selector).click()
        find("textarea").send_keys("é")
        find(".primary").click()
        assert find("#code").text
    check()
