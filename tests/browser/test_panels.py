"""Panels in a real browser: using them, and fitting them on a laptop and a phone."""

import io
import os

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from saliency.drawing.video import write_video
from studies.fieldwork.links import entry_path
from studies.models import Participant
from studies.outputs.export import export
from tests import composed, kit
from tests.browser import acting
from tests.browser.researching import OPTIONS

LAPTOP = {"width": 1366, "height": 640}  # what a browser's bars leave of 768
PHONE = {"width": 360, "height": 640}


def check(page, name):
    """No barrier, nothing wider than a phone, and on a laptop the whole stimulus and Next in sight."""
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0); new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        if folder := os.environ.get("SECONDGUESS_SHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size['width']}.png", full_page=size is PHONE)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if size is PHONE:
            assert min(panel.bounding_box()["width"] for panel in page.locator(".panel").all()) > 280
    for part in (".stimulus", ".next"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= LAPTOP["height"], (name, part)
    assert not Axe().run(page, options=OPTIONS).response["violations"]


def test_every_kind_of_panel_fits_and_its_use_outlasts_a_reload(site, page, tmp_path):
    blocks = composed.BLOCKS | {"pairs": {"task": "compare-agents", "confidence": True, "reason": True}}
    file = composed.write_study(tmp_path, blocks, participants={"count": 2, "min_screen": "1000x600"})
    write_video(np.full((300, 45, 160, 3), 90, np.uint8), 5, tmp_path / "long.mp4")
    (tmp_path / "mixed.csv").write_text(
        composed.TABLES["mixed.csv"].replace("c0plain", "long").replace(",saliency,", ",,")
    )
    study = kit.publish(file)

    page.set_viewport_size(PHONE)
    page.goto(site + entry_path(study))
    expect(page.locator("#small-screen output")).to_have_text("360 × 640")
    expect(page.locator("#agree")).to_be_hidden()
    page.get_by_text("I have no larger screen").click()
    expect(page.get_by_role("heading", name="This screen is too small for the study")).to_be_visible()
    assert not Participant.objects.exists()
    page.reload()
    page.wait_for_selector("#small-screen")
    page.set_viewport_size(LAPTOP)
    page.locator("#agree").click()

    acting.unlocked(page)  # long before the clip's minute is over
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Place in the clip").press("End")
    assert page.locator("video").evaluate("video => video.paused && video.currentTime") == pytest.approx(60, abs=0.3)
    box = page.locator(".slider .frame").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20, steps=4)
    page.mouse.up()
    expect(page.locator(".wipe input")).to_have_value("50")
    check(page, "mixed")
    with page.expect_response(lambda reply: '"enlargements":1' in (reply.request.post_data or "")):
        page.locator(".slider .enlarge").click()
    assert page.locator(".larger .frame").bounding_box()["width"] > 1.5 * box["width"]
    enlarged = Image.open(io.BytesIO(page.locator(".larger .frame").screenshot())).convert("RGB")
    halves = [enlarged.getpixel((enlarged.width * quarter // 4, enlarged.height // 2)) for quarter in (1, 3)]
    assert halves == [(0, 0, 255), (255, 0, 0)]
    page.keyboard.press("a")  # the answers are covered
    page.keyboard.press("Escape")
    expect(page.locator(".slider .frame")).to_be_visible()
    expect(page.locator(".next")).to_be_disabled()

    page.reload()
    acting.unlocked(page)
    page.locator(".wipe input").press("ArrowRight")
    acting.step(page)
    acting.step(page)
    acting.step(page, look=lambda page: check(page, "pair"))
    acting.step(page, look=lambda page: check(page, "match"))

    rows = kit.read_csv(tmp_path / "out" / export(study, tmp_path / "out").panels.path)
    video, slider, _, _ = (row for row in rows if row["item"] == "m0")
    assert [video[name] for name in ("plays", "pauses", "scrubs", "used")] == ["2", "1", "1", "0"]
    assert [slider[name] for name in ("slider_moves", "enlargements", "used")] == ["2", "1", "1"]
    assert int(slider["visible_ms"]) > int(slider["enlarged_ms"]) >= 400
    assert [(row["plays"], row["used"]) for row in rows if row["item"] == "p"][:2] == [("1", "1")] * 2
