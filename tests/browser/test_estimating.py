"""The sliders of estimate-action, from the page to the export."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.studies.test_estimating import ESTIMATE, at, write_drive


def test_people_set_each_dimension_by_keyboard_and_keep_it_through_a_reload(database, site, page, tmp_path):
    blocks = [{"consent": "consent.md"}, ESTIMATE | {"feedback": True}]
    study = kit.publish(write_drive(tmp_path / "study", blocks, at=at(20)))
    acting.agree(page, site + entry_path(study))
    acting.unlocked(page)
    page.keyboard.press("ArrowRight")  # The first press only goes to the slider.
    page.keyboard.press("End")
    expect(page.get_by_label("Wheel")).to_have_value("10")
    expect(page.locator(".next")).to_be_disabled()
    page.get_by_label("Pedal").press("Home")
    page.keyboard.press("ArrowRight")
    page.reload()
    acting.unlocked(page)
    expect(page.locator(".amounts output")).to_have_text(["10", "0.01"])
    page.locator(".next").click()
    expect(page.locator(".verdict")).to_contain_text("Not this time. The answer was: Wheel 4; Pedal 0.2")
    acting.finish(page)
    [row] = kit.exported(study, tmp_path / "export")["trials"]
    assert (row["response"], row["answer_key"], row["correct"]) == ("[10, 0.01]", "[4, 0.2]", "0")
    assert float(row["abs_error"]) == (6 / 20 + 0.19) / 2
