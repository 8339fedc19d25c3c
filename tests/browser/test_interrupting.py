"""One press while a clip plays, once."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.studies.test_failures import INTERRUPT, of_table

# Holds the clip on one frame, and presses there. In kit's videos a square moves one pixel with each frame.
HOLD = """async (second) => {
  const video = document.querySelector("video");
  while (video.currentTime < second) await new Promise(requestAnimationFrame);
  video.pause();
}"""


def started(page):
    page.wait_for_selector(".press:enabled")


def frame_on_screen(page):
    picture = np.asarray(Image.open(io.BytesIO(page.locator("video").screenshot())).convert("L"))
    row = picture[round(len(picture) * 55 / 120)]
    return round(np.flatnonzero(row > 128)[0] * 120 / len(row))


@pytest.mark.parametrize("phone", [False, True])
def test_a_press_is_timed_by_the_frame_on_screen(phone, database, site, new_page, tmp_path):
    study = kit.publish(of_table(tmp_path / "s", INTERRUPT | {"confidence": True}, ["2.mp4,2.5", "1.mp4,"]))
    page = new_page(
        **{"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True} if phone else {}
    )
    page.goto(site + entry_path(study))
    page.locator("#agree").click()
    started(page)
    page.evaluate(HOLD, 0.4)
    frame, button, video = frame_on_screen(page), *(page.locator(one).bounding_box() for one in (".press", "video"))
    assert button["y"] + button["height"] <= page.viewport_size["height"]
    assert video["y"] >= 0 and (
        button["y"] >= video["y"] + video["height"] or button["x"] >= video["x"] + video["width"]
    )
    assert page.locator(".next").is_disabled() and page.locator("[name=confidence]").first.is_disabled()
    page.locator(".press").tap() if phone else page.keyboard.press("Space")
    page.evaluate("document.querySelector('video').play()")
    page.keyboard.press("Space")  # only the first press counts
    acting.step(page)
    page.wait_for_selector(".press.over")
    page.keyboard.press("Space")  # and none once the clip is over
    assert page.locator(".replay").is_hidden()
    acting.finish(page)

    hit, safe = kit.exported(study, tmp_path / "out")["trials"]
    assert (float(hit["pressed_at"]), float(hit["lead_ms"]), hit["correct"]) == (frame / 20, 2500 - 50 * frame, "1")
    assert (safe["pressed"], safe["pressed_at"], safe["correct"]) == ("0", "", "1")


def test_a_reload_or_a_second_tab_keeps_the_answer_and_never_plays_the_clip_again(database, site, page, tmp_path):
    study = kit.publish(of_table(tmp_path / "s", INTERRUPT, ["2.mp4,2.5", "1.mp4,", "2.mp4,3", "2.mp4,3"]))
    played = "document.querySelector('video').played.length"
    acting.agree(page, site + entry_path(study))
    for said in ("You took over.", "You did not take over."):
        started(page)
        page.keyboard.press("Space") if said == "You took over." else page.wait_for_selector(".press.over")
        page.reload()
        expect(page.locator(".pressed")).to_have_text(said)
        assert not page.evaluate(played)
        acting.step(page)

    started(page)  # A clip that is cut short has no answer.
    page.reload()
    expect(page.locator(".status")).to_have_text("This clip was started before, and plays only once.")
    assert page.evaluate(f"{played} + document.querySelector('video').currentTime") == 0
    page.locator(".give-up").click()

    page.wait_for_selector("#stage[data-position='3'] .press:enabled")
    page.evaluate("document.querySelector('video').pause(); Object.defineProperty(document, 'hidden', {value: true})")
    second = page.context.new_page()
    second.goto(page.url)
    second.wait_for_selector(".give-up:visible")
    with page.expect_response("**/seen"):
        page.keyboard.press("Space")
    second.locator(".give-up").click()
    expect(second.locator(".pressed")).to_have_text("You took over.")
    assert not second.evaluate(played)
    acting.finish(second)

    trials = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["status"], row["pressed"], row["correct"], row["clip_viewings"]) for row in trials] == [
        ("answered", "1", "1", "1"),
        ("answered", "0", "1", "1"),
        ("playback_failure", "", "", "1"),
        ("answered", "1", "1", "1"),
    ]
