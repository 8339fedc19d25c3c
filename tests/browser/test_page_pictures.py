from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.browser.test_templates import SCREENSHOTS
from tests.studies.test_page_pictures import write

ALL_SHOWN = """count => [...document.querySelectorAll('.picture')]
    .filter((one) => one.naturalWidth || one.videoWidth).length === count"""


def test_pictures_arrive_after_a_failure_fit_a_phone_and_can_be_chosen(database, site, new_page, tmp_path):
    study, page = kit.publish(write(tmp_path)), new_page(viewport={"width": 360, "height": 700})

    def shows(count):
        expect(page.locator(".picture")).to_have_count(count)
        while not page.evaluate(ALL_SHOWN, count) and (tries := next(patience)):
            page.wait_for_timeout(tries)
        assert page.evaluate(ALL_SHOWN, count) and page.evaluate("document.documentElement.scrollWidth") <= 360
        if SCREENSHOTS:
            page.screenshot(path=f"{SCREENSHOTS}/pictures-{next(numbers)}.png", full_page=True)

    patience, numbers = iter([100] * 600 + [0]), iter(range(9))
    page.route("**/picture/*", lambda route: route.abort(), times=1)
    page.goto(site + entry_path(study))
    shows(1)
    acting.agree(page, site + entry_path(study))
    shows(2)
    acting.step(page)
    page.reload()
    shows(2)
    page.get_by_alt_text("Blue").click()
    page.locator("#stage .primary").click()
    acting.unlocked(page)
    shows(2)
    acting.finish(page)
    assert kit.exported(study, tmp_path / "out")["participants"][0]["liked"] == "blue"


def test_an_example_video_has_room_for_its_controls_below_the_picture(database, site, new_page, tmp_path):
    study = kit.publish(write(tmp_path, files={"example.csv": "clip,file,answer\nshown,film.mp4,left"}))
    acting.agree(page := new_page(viewport={"width": 360, "height": 700}), site + entry_path(study))
    video = page.locator(".example video")
    expect(video).not_to_have_js_property("videoWidth", 0)
    assert video.evaluate("one => one.clientHeight - one.clientWidth * one.videoHeight / one.videoWidth") > 30
