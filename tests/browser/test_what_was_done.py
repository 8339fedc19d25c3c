"""What a person did is what is stored: by finger, by keyboard, against the clock and without a connection."""

import pytest
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.browser.test_one_truth import press, set_clock_back

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
TRIALS = kit.TRIALS | {"shuffle": False}
COUNT = {"name": "count", "type": "number", "ask": "How many?", "min": 0, "max": 1_000_000}
WORDS = [{"name": f"note{n}", "type": "text", "ask": f"Note {n}", "optional": True} for n in range(3)]


@pytest.fixture
def begin(small, site, tmp_path):
    """Starts a study of one step. Returns what reads its export."""

    def started(page, step, **keys):
        study = small(**{"items": 2, "flow": [step]} | keys)
        acting.agree(page, site + entry_path(study))
        return lambda table="trials": kit.exported(study, tmp_path / "out")[table]

    return started


def touch(page, *points):
    screen = page.context.new_cdp_session(page)
    for kind, at in zip(["touchStart", *["touchMove"] * (len(points) - 1)], points, strict=True):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": at[0], "y": at[1]}]})
        page.wait_for_timeout(20)
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def on(slider, share):
    box = slider.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def test_a_finger_that_scrolls_moves_no_slider_a_tap_sets_one_and_arrows_rank(begin, new_page):
    ranking = {"name": "order", "type": "ranking", "ask": "Rank", "options": ["Ball", "Paddle", "Bricks"]}
    sliders = [{"name": name, "type": "slider", "ask": name, "optional": True} for name in ("effort", "fun", "idle")]
    rows = begin(page := new_page(**PHONE), {"survey": {"questions": [ranking, *sliders, *WORDS]}})
    page.locator("select").first.focus()
    press(page, "ArrowDown", "Tab", "ArrowDown", "ArrowDown", "Tab", "ArrowDown", "ArrowDown", "ArrowDown")
    effort, fun, idle = page.locator("[type=range]").all()
    effort.fill("20")
    for slider in (effort, idle):
        slider.scroll_into_view_if_needed()
        (x, y), before = on(slider, 0.87), page.evaluate("scrollY")
        touch(page, *((x, y - 15 * step) for step in range(7)))
        page.wait_for_timeout(400)
        assert page.evaluate("scrollY") > before
    fun.scroll_into_view_if_needed()
    touch(page, on(fun, 0.5))
    expect(page.locator("output")).to_have_text(["20", "50", "Not set"])
    page.locator(".primary").click()
    page.wait_for_selector("#code")
    [person] = rows("participants")
    assert person == person | {"order": "Ball;Paddle;Bricks", "effort": "20", "fun": "50", "idle": ""}


def test_an_input_methods_enter_sends_nothing_and_a_french_digit_counts(begin, page):
    rows = begin(page, {"trials": TRIALS | {"confidence": True, "reason": True, "questions": [COUNT]}})
    keyboard = page.context.new_cdp_session(page)
    acting.unlocked(page)
    press(page, "ArrowLeft")
    keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "é", "code": "Digit2", "text": "é"})
    page.get_by_label("How many?").focus()
    keyboard.send("Input.imeSetComposition", {"text": "３", "selectionStart": 1, "selectionEnd": 1})
    enter = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown"} | enter)
    keyboard.send("Input.insertText", {"text": "３"})
    page.locator("[name=reason]").fill("So.")
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-position='1']")
    [row] = rows()
    assert row == row | {"response": "left", "confidence": "2", "count": "3", "reason": "So."}


def test_a_choice_made_in_time_stands_in_a_second_tab(begin, page):
    rows = begin(page, {"trials": TRIALS | {"time_limit": 600, "confidence": True}})
    acting.unlocked(page)
    with page.expect_response(lambda reply: "rt_ms" in (reply.request.post_data or "")):
        press(page, "ArrowRight")
    set_clock_back(600)
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.get_by_label("Right")).to_be_checked()
    expect(second.get_by_label("Left")).to_be_disabled()
    press(second, "3", "Enter")
    second.wait_for_selector("#stage[data-position='1']")
    [row] = rows()
    assert row == row | {"status": "answered", "response": "right", "confidence": "3"} and float(row["rt_ms"]) < 600_000


def test_a_number_is_refused_beside_its_field_and_cannot_be_mended_after_the_limit(begin, page):
    rows = begin(page, {"trials": {"clips": "main", "questions": [COUNT], "time_limit": 600}})
    field = page.get_by_label("How many?")
    field.fill("-1")
    field.press("Enter")
    expect(page.locator(".question .error")).to_have_text("Please give a number from 0 to 1000000: How many?")
    expect(field).to_be_focused()
    with page.expect_response(lambda reply: "three" in (reply.request.post_data or "")):
        field.fill("three")
    page.locator("footer a").click()
    set_clock_back(600)
    page.go_back()
    expect(page.locator(".clock")).to_have_text("Time is up")
    page.locator(".next").click()
    expect(page.locator(".late")).to_be_visible()
    expect(field).to_be_disabled()
    assert [(row["status"], row["count"]) for row in rows()] == [("timeout", "")]


def test_on_a_phone_the_clock_is_in_sight_and_typing_past_it_answers_nothing(begin, new_page):
    block = {"task": "name-object", "clips": "main", "options": ["left", "right"], "time_limit": 3, "questions": WORDS}
    rows = begin(page := new_page(**PHONE), {"trials": block})
    page.get_by_label("Note 2").click()
    expect(page.locator(".clock")).to_be_in_viewport(ratio=1)
    for _ in range(60):  # which are the keys of the next trial's options, and of Next
        press(page, "a", "b", "Enter")
        page.wait_for_timeout(100)
    expect(page.locator(".late")).to_have_text("Time ran out.")
    expect(page.locator(".late")).to_be_in_viewport()
    assert acting.position(page) == 0
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-position='1'] .late")
    assert [(row["status"], row["response"], row["correct"], row["rt_ms"]) for row in rows()] == [
        ("timeout", "", "0", "")
    ] * 2


def test_a_cut_connection_gives_back_no_viewing_and_no_time(begin, page):
    page.route("**/seen", lambda route: route.abort())
    rows = begin(page, {"trials": TRIALS | {"replays": 1, "time_limit": 600}})
    page.locator(".replay").click()
    expect(page.locator(".status")).to_have_text("0 replays left.")
    left = int(page.locator(".clock").inner_text().split()[0])
    address = page.url
    page.goto("about:blank")
    page.unroute("**/seen")
    page.goto(address)
    expect(page.locator(".status")).to_have_text("0 replays left.")
    assert int(page.locator(".clock").inner_text().split()[0]) <= left < 599
    acting.step(page)
    assert [row["clip_viewings"] for row in rows()] == ["2"]


def test_parts_outlast_a_reload_and_a_stale_tab_cannot_change_a_locked_answer(begin, page):
    def rating(name):
        return {"name": name, "type": "likert", "ask": name, "labels": ["No", "Perhaps", "Yes"]}

    parts = [{"condition": "plain", "questions": [rating("before")]}, {"questions": [rating("after")]}]
    rows = begin(page, {"trials": {"clips": "main", "parts": parts}})
    stale = page.context.new_page()
    stale.goto(page.url)
    acting.unlocked(page)
    press(page, "1", "Enter")
    page.wait_for_selector("#stage[data-attempt='1']")
    page.reload()
    stale.get_by_label("Yes").check()
    stale.locator(".next").click()
    expect(stale.locator(".stale")).to_be_visible()
    acting.unlocked(page)
    expect(page.locator("legend")).to_have_text("after")
    press(page, "2", "Enter")
    page.wait_for_selector("#stage[data-position='1']")
    assert [(row["before"], row["after"]) for row in rows()] == [("1", "2")]
