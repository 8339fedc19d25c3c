from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting

PROMOTION = "fen,move\n8/P7/8/8/8/8/8/k1K5 w - - 0 1,a7a8r\n"


def test_replays_stop_at_their_limit_and_a_revealed_clip_plays_after_the_answer(small, site, page, tmp_path):
    study = small(items=2, flow=[{"trials": kit.TRIALS | {"replays": 1, "condition": "plain", "reveal": True}}])
    acting.agree(page, site + entry_path(study))
    page.locator(".replay").click()
    expect(page.locator(".status")).to_have_text("0 replays left.")
    expect(page.locator(".replay")).to_be_disabled()
    acting.choose(page)
    page.locator(".next").click()
    expect(page.locator("video[data-src$='/0/1']")).to_have_js_property("ended", True)
    assert [row["replays"] for row in kit.exported(study, tmp_path / "out")["trials"]] == ["1"]


def test_a_pawn_is_promoted_by_keyboard_alone_and_by_touch(small, site, new_page, tmp_path):
    flow = [{"trials": {"task": "solve-puzzle", "clips": "main"}}]
    study = small(
        conditions=None, clips={"main": {"puzzles": "p.csv", "count": 1}}, flow=flow, files={"p.csv": PROMOTION}
    )
    desk, phone = new_page(), new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    for page in (desk, phone):
        acting.agree(page, site + entry_path(study))
        acting.unlocked(page)

    for key in ["Tab", *["ArrowUp"] * 6, "Space", "ArrowUp", "Space", "Tab", "Space", "Enter"]:  # a7 to a8, a rook
        desk.keyboard.press(key)
    for target in ("[data-square=a7]", "[data-square=a8]", ".promotion [value=n]", ".next"):
        phone.locator(target).tap()

    for page in (desk, phone):
        page.wait_for_selector("#code")
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["response"], row["correct"]) for row in rows] == [("a7a8r", "1"), ("a7a8n", "0")]


def centre(page, square):
    box = page.locator(f"[data-square={square}]").bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def drag_by_mouse(page, start, end):
    page.mouse.move(**centre(page, start))
    page.mouse.down()
    page.mouse.move(**centre(page, end), steps=4)
    page.mouse.up()


def drag_by_finger(page, start, end):
    screen = page.context.new_cdp_session(page)
    for kind, squares in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [centre(page, one) for one in squares]})


def test_a_piece_is_dragged_by_mouse_and_by_finger_and_the_move_is_shown(small, site, new_page, tmp_path):
    flow = [{"trials": {"task": "solve-puzzle", "clips": "main"}}]
    study = small(
        conditions=None, clips={"main": {"puzzles": "p.csv", "count": 1}}, flow=flow, files={"p.csv": PROMOTION}
    )
    desk, phone = new_page(), new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    for page, drag in ((desk, drag_by_mouse), (phone, drag_by_finger)):
        acting.agree(page, site + entry_path(study))
        acting.unlocked(page)
        drag(page, "c1", "c5")
        expect(page.locator(".move")).to_have_text("From c1 to where?")
        expect(page.locator(".next")).to_be_disabled()
        drag(page, "c1", "d2")
        expect(page.locator(".move")).to_have_text("Your move: king from c1 to d2 (Kd2)")
        drag(page, "d2", "c2")
        expect(page.locator(".move")).to_have_text("Your move: king from c1 to c2 (Kc2)")
        drag(page, "a7", "a8")
        page.locator(".promotion [value=q]").click()
        expect(page.locator(".move")).to_have_text("Your move: pawn from a7 to a8, becoming a queen (a8=Q)")
        expect(page.locator(".squares .arrow")).to_be_visible()
        expect(page.locator(".squares img")).to_have_count(1)
        page.wait_for_function("() => document.querySelector('[data-square=a8] img').naturalWidth > 0")
        page.locator(".next").click()
        page.wait_for_selector("#code")
    assert [row["response"] for row in kit.exported(study, tmp_path / "out")["trials"]] == ["a7a8q"] * 2
