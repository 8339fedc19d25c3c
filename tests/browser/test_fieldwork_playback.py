"""Clips that do not play, and the proof that they did."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Slot
from tests import kit
from tests.browser import acting

CONSENT = {"consent": "consent.md"}
# As a phone that saves power does, from the second clip on.
BLOCK_AUTOPLAY = """const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  const allowed = document.getElementById("stage").dataset.position === "0" || window.tapped;
  return allowed ? play.call(this) : Promise.reject(new DOMException("blocked", "NotAllowedError"));
};
addEventListener("click", (event) => (window.tapped = event.target.matches(".play")), true);"""
SKIP_TO_END = """addEventListener("playing", ({target}) => {
  if (!window.skipped) target.currentTime = target.duration;
  window.skipped = true;
}, true);"""
# A headless browser has no hidden tabs.
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_blocked_autoplay_shows_a_button_and_the_clock_runs_from_the_last_frame(small, site, page, tmp_path):
    study = small(items=2, flow=[CONSENT, {"trials": kit.TRIALS | {"time_limit": 600}}])
    page.add_init_script(BLOCK_AUTOPLAY)
    acting.agree(page, site + entry_path(study))
    acting.step(page)
    expect(page.locator(".play")).to_be_visible()
    page.wait_for_timeout(1200)
    assert page.locator(".clock").inner_text() == "" and page.locator("[name=choice]").first.is_disabled()

    pressed = page.evaluate("performance.now()")
    page.locator(".play").click()
    acting.unlocked(page)
    page.evaluate("Date.now = () => 0")  # the computer's clock is set back
    page.wait_for_timeout(300)
    acting.choose(page)
    chosen = page.evaluate("performance.now()")
    page.locator(".next").click()
    page.wait_for_selector("#code")
    trial = kit.exported(study, tmp_path / "out")["trials"][1]
    assert 250 < float(trial["rt_ms"]) < chosen - pressed - 400  # the last of ten frames shows after 450 ms


def test_a_missing_corrupt_or_stalled_clip_offers_a_retry_and_is_no_wrong_answer(small, site, page, tmp_path):
    study, held = small(items=3), []
    page.route("**/media/0/0", lambda route: route.fulfill(status=404))
    page.route("**/media/1/0", lambda route: route.fulfill(body=kit.video(0)[:900], content_type="video/mp4"))
    page.route("**/media/2/0", lambda route: held.append(route))
    acting.agree(page, site + entry_path(study))
    for position in (0, 1):
        expect(page.locator(f"#stage[data-position='{position}'] .status")).to_have_text("This could not be shown.")
        assert page.locator(".give-up").is_hidden()
        page.locator(".retry").click()
        page.locator(".give-up").click()
    page.wait_for_selector("#stage[data-position='2'] .retry")
    for route in held:
        route.abort()
    page.unroute("**/media/2/0")
    page.locator(".retry").click()
    acting.finish(page)

    trials = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["status"], row["correct"], row["response"]) for row in trials[:2]] == [
        ("playback_failure", "", "")
    ] * 2
    assert trials[2]["status"] == "answered" and int(trials[2]["stalls"]) >= 1


def test_skipping_to_the_end_unlocks_nothing_and_a_preloaded_short_clip_does(small, site, page):
    page.add_init_script(SKIP_TO_END)
    acting.agree(page, site + entry_path(small(items=2)))
    expect(page.locator(".status")).to_have_text("Please watch the whole clip.")
    assert page.locator("[name=choice]").first.is_disabled()
    page.wait_for_function("() => performance.getEntries().some((entry) => entry.name.endsWith('/media/1/0'))")
    page.route("**/media/**", lambda route: route.abort())
    page.locator(".play").click()
    assert acting.finish(page)


def test_viewing_is_measured_and_pasting_and_hiding_become_flags(small, site, new_page, tmp_path):
    study = small(items=2, flow=[CONSENT, {"trials": kit.TRIALS | {"reason": True}}])
    acting.agree(page := new_page(), site + entry_path(study))
    for position in range(2):
        page.wait_for_selector(f"#stage[data-position='{position}']")
        acting.choose(page)
        page.evaluate(HIDE, True)
        page.wait_for_timeout(2100)
        page.evaluate(HIDE, False)
        if position:
            for keys in ("Control+a", "Control+c", "Control+v"):
                page.locator("[name=reason]").press(keys)
        box = page.locator("video").bounding_box()
        page.locator(".next").click()
    page.wait_for_selector("#code")

    tables = kit.exported(study, tmp_path / "out")
    assert [(row["state"], row["flags"]) for row in tables["participants"]] == [("completed", "paste;hidden_tab")]
    assert [row["pasted"] for row in tables["trials"]] == ["0", "1"]
    for row in tables["trials"]:
        assert int(row["hidden_ms"]) >= 2100 and float(row["watched"]) >= 0.9 and int(row["dropped_frames"]) <= 10
        assert abs(int(row["display_width"]) - min(box["width"], box["height"])) <= 1  # the clip is square


def test_a_device_that_cannot_decode_is_turned_away_without_a_place_but_a_bad_connection_is_not(small, site, page):
    study = small(items=2, participants={"count": 1, "recruiter": "prolific", "codes": {"incompatible": "DEVICE"}})
    page.route("**/probe.mp4", lambda route: route.abort())
    page.goto(f"{site}{entry_path(study)}?PROLIFIC_PID=abc")
    expect(page.locator("#agree")).to_be_visible()

    page.route("**/probe.mp4", lambda route: route.fulfill(body=b"\0" * 999, content_type="video/mp4"))
    page.add_init_script("const wait = setTimeout; window.setTimeout = (call, ms, value) => wait(call, 20 * ms, value)")
    page.reload()
    expect(page.locator("#code")).to_have_text("DEVICE")
    study.refresh_from_db()
    assert (study.incompatible, Slot.objects.count(), page.locator("#agree").count()) == (1, 0, 0)
