"""Questions on a trial, in a browser."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.studies.test_questions import QUESTIONS, block


def test_questions_are_answered_by_keyboard_and_survive_a_reload(small, site, new_page, tmp_path):
    study = small(**block(task="predict-action", confidence=True, shuffle_options=True, feedback=True))
    page = new_page(viewport={"width": 360, "height": 740})
    acting.agree(page, site + entry_path(study))
    acting.choose(page)
    chosen = page.locator("[data-field=choice] label:has(:checked)").inner_text()
    page.locator(".next").click()  # too early
    expect(page.locator("[name=q0]").first).to_be_focused()
    for label in ("ball", "wall"):
        page.get_by_label(label, exact=True).press("Space")
    expect(page.get_by_label("paddle")).to_be_disabled()
    for place, option in (("Place 1", "x"), ("Place 2", "z"), ("Place 1", "z")):  # the last trades two places
        page.get_by_label(place).select_option(label=option)
    page.locator("[name=q1]").and_(page.get_by_role("radio", name="Left")).press("Space")
    page.get_by_label("Dim").press("ArrowRight")  # which is the task's key too
    for row in ("q4-0", "q4-1"):
        page.locator(f"[name={row}]").first.press("Space")
    page.get_by_label("How many?").press_sequentially("3")  # and this is a key of the confidence scale
    page.get_by_label("How risky?").press("End")
    page.get_by_label("Which word?").fill("Inky")

    page.reload()
    acting.unlocked(page)
    expect(page.get_by_label("paddle")).to_be_disabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("How many?").press("Enter")
    expect(page.locator(".after")).to_contain_text("Your points: 0.3 of 0.3.")
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-position='1'] .answers:enabled")
    expect(page.locator(".question :checked:not(option)")).to_have_count(0)

    [row] = kit.exported(study, tmp_path / "out")["trials"]
    assert row == row | {"response": chosen.split()[0].lower(), "confidence": "4", "objects": "ball;wall", "side": "l"}
    assert row == row | {"order": "z;x", "clear": "2", "trust": "3.0", "count": "3", "risk": "100", "word_correct": "1"}


def test_without_a_task_the_time_limit_is_on_the_questions_but_not_on_free_text(small, site, page, tmp_path):
    questions = [QUESTIONS[1], QUESTIONS[3], QUESTIONS[7]]
    study = small(**block(questions=questions, time_limit=6))
    acting.agree(page, site + entry_path(study))
    for label in ("Left", "Dim"):
        page.get_by_label(label).check()
    expect(page.get_by_label("Right")).to_be_disabled()
    page.reload()
    expect(page.locator(".clock")).to_have_text("Time is up")
    expect(page.get_by_label("Right")).to_be_disabled()
    page.get_by_label("Which word?").fill("Late")
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-position='1']")
    page.get_by_label("Right").check()
    expect(page.locator(".late")).to_be_visible()
    page.locator(".next").click()
    page.wait_for_selector("#code")

    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["status"], row["side_correct"], row["clear"], row["word"]) for row in rows] == [
        ("answered", "1", "1", "Late"),
        ("timeout", "1", "", ""),
    ]
    assert 0 < float(rows[0]["rt_ms"]) < 6000
