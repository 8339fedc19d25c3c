"""A game in Chromium: by keyboard and by touch, in two tabs, and over a connection that loses replies."""

import pytest
from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.fieldwork.play.processes import hosts
from studies.models import Move
from tests import kit
from tests.browser import acting
from tests.play import lake
from tests.play.lake import DOWN, LEFT, RIGHT, UP

EXPLAINED = {"explain": "goal-chances"}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module", autouse=True)
def _no_children_left():
    yield
    hosts.stop()


def actions():
    return list(Move.objects.exclude(action=None).order_by("pk").values_list("action", flat=True))


def test_a_game_goes_on_after_a_reload_a_lost_reply_and_a_second_tab(database, site, page, look, tmp_path):
    block = {"moves": 5, "advice": "asked", "confidence": True}
    study = kit.publish(
        lake.write(tmp_path / "study", {"explained": {"explain": "action-values"}}, block, {"count": 1})
    )
    acting.agree(page, site + entry_path(study))
    acting.move(page, "ArrowRight")
    page.keyboard.press("2")  # the key of a question that is not yet asked
    expect(page.locator(".chart")).to_have_count(0)
    page.keyboard.press("0")
    expect(page.locator(".game-words")).to_contain_text(page.locator(".advised span").inner_text())
    page.reload()
    expect(page.locator(".chart dt")).to_have_count(4)
    expect(page.locator(".game-left")).to_have_text("4")
    look(page, "play")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/play", lose_the_reply, times=1)
    acting.move(page, "ArrowUp")
    second = page.context.new_page()
    second.goto(page.url)
    acting.move(second, "ArrowDown")
    acting.move(page, "ArrowLeft")
    expect(page.get_by_text("gone on in another tab")).to_be_visible()
    assert actions() == [RIGHT, UP, DOWN]
    acting.move(page, "ArrowLeft")
    acting.move(page, "ArrowUp")
    expect(page.locator("[name=confidence]:checked")).to_have_count(0)
    look(page, "played")
    page.wait_for_timeout(1000)  # for which keys are taken to be meant for the game
    page.keyboard.press("4")
    page.keyboard.press("Enter")
    page.wait_for_selector("#code")
    second.keyboard.press("ArrowUp")
    second.wait_for_selector("#code")
    [row] = kit.exported(study, tmp_path / "out")["trials"]
    assert (row["moves"], row["asked"], row["confidence"]) == ("5", "0.2", "4")
    assert actions() == [RIGHT, UP, DOWN, LEFT, UP]


def test_on_a_phone_all_is_in_sight_and_the_buttons_have_one_place_under_every_condition(
    database, site, new_page, tmp_path
):
    levels = {"alone": {"advice": "none"}, "advised": None, "explained": EXPLAINED}
    study, places = kit.publish(lake.write(tmp_path / "study", levels, {"advice": "with"}, {"count": 1})), []
    for page in (new_page(**PHONE) for _ in levels):
        acting.agree(page, site + entry_path(study))
        for made in range(2):
            page.wait_for_selector(f".game[data-number='{made}']")
            expect(page.locator("button:active")).to_have_count(0)  # A button sinks for a moment after a tap.
            parts = page.locator(".game-screen, .game-actions button, .chart").all()
            boxes = [part.bounding_box() for part in parts]
            assert max(box["y"] + box["height"] for box in boxes) <= 640
            places.append(boxes[:5])
            page.get_by_role("button", name="Right").tap()
        page.wait_for_selector(".game[data-number='2']")
    assert places == [places[0]] * 6
    assert actions() == [RIGHT] * 6
