"""`if` and `{{answer: NAME}}` in a browser, for participants and in the builder."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.services import folders
from studies.studyfile import load
from tests import kit
from tests.browser import acting
from tests.browser.researching import click, go, start
from tests.studies.test_branches import CLUB, ELO, EXPERTS, GRID, PLAYS, WHY, flow, survey


def test_a_page_shows_and_hides_at_once_and_as_the_server_counts(small, site, page, look, tmp_path):
    games = {"name": "games", "type": "multiple", "ask": "Which games?", "options": ["Go", "Pong", "Doom"]}
    hours = {"name": "hours", "type": "slider", "ask": "Hours of {{answer: games}}?", "if": {"games": ["Go", "Doom"]}}
    low = WHY | {"ask": "Why only {{answer: trust}}?", "if": {"trust": {"below": 2}}}
    study = small(**flow(survey(PLAYS, ELO, CLUB, games, hours, GRID, low), EXPERTS))
    acting.agree(page, site + entry_path(study))
    shown = page.locator(".question:visible")
    expect(shown).to_have_count(3)
    page.get_by_label("Yes", exact=True).check()
    page.get_by_label("Your rating?").fill("1000")
    expect(shown).to_have_count(4)
    page.get_by_label("Your rating?").fill("1000,5")
    page.get_by_label("Your club?").fill("Rooks")
    page.get_by_label("Pong", exact=True).check()
    expect(shown).to_have_count(5)
    page.get_by_label("Doom", exact=True).check()
    page.get_by_label("Hours of Pong, Doom?").press("End")
    page.locator("[name=q5-0]").nth(0).check()
    page.locator("[name=q5-1]").nth(3).check()  # 1, and 4 reversed
    page.get_by_label("Why only 1.5?").fill("Erratic")
    page.reload()
    expect(shown).to_have_count(7)
    expect(page.get_by_label("Your club?")).to_have_value("Rooks")
    look(page, "branches-open")

    page.get_by_label("No", exact=True).check()  # which hides the follow-up of the follow-up too
    page.locator("[name=q5-1]").nth(2).check()
    expect(shown).to_have_count(4)
    page.locator("#stage .primary").click()
    page.wait_for_selector("#stage[data-kind=end]")
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert row == row | {"elo": "", "club": "", "hours": "100", "why": "", "not_asked": "elo;club;why;experts.md"}


def test_a_timed_trial_asks_a_follow_up_to_one_of_its_shuffled_options(small, site, page, tmp_path):
    why = WHY | {"ask": "Why {{answer: response}}?", "if": {"response": "right"}}
    keys = {"questions": [why], "shuffle_options": True, "time_limit": 60}
    study = small(**flow({"trials": kit.TRIALS | keys}))
    acting.agree(page, site + entry_path(study))
    for position, last in enumerate(("Right", "Left")):
        page.wait_for_selector(f"#stage[data-position='{position}'] .answers:enabled")
        expect(page.locator("textarea")).to_be_hidden()
        page.locator("[data-field=choice] label", has_text="Right").click()
        page.get_by_label("Why Right?").fill("Because")
        page.locator("[data-field=choice] label", has_text=last).click()
        page.locator(".next").click()
    page.wait_for_selector("#stage[data-kind=end]")
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["response"], row["why"], row["not_asked"]) for row in rows] == [
        ("right", "Because", ""),
        ("left", "", "why"),
    ]


def test_rules_are_made_in_the_forms(console, look):
    page, study = console, start(console)
    go(page, "Flow")
    click(page, "Add survey")
    first, second = (page.get_by_role("group", name=f"Question {number}") for number in (1, 2))
    first.get_by_label("Question", exact=True).fill("Do you play chess?")
    first.get_by_label("Name in the data", exact=True).fill("plays")
    for number, option in enumerate(("Yes", "No"), 1):
        first.get_by_label(f"Option {number}", exact=True).fill(option)
    click(page, "Add question")
    second.get_by_label("Question", exact=True).fill("Your rating?")
    second.get_by_label("Name in the data", exact=True).fill("elo")
    second.get_by_label("Kind of answer", exact=True).select_option("number")
    second.get_by_text("More settings").click()
    click(second, "Add rule")
    expect(second.get_by_label("Name of rule 1")).to_have_value("plays")
    second.get_by_role("group", name="The answer was one of these").get_by_label("Yes").check()
    expect(page.frame_locator("#frame").get_by_text("Asked only if “plays” was “Yes”.")).to_be_visible()
    look(page, "builder-question-rule")

    click(page, "Add page")
    step = page.locator(".part:has(> .top .opener[aria-expanded=true])")
    step.locator("textarea").fill("Your rating is {{answer: elo}}.")
    step.get_by_text("More settings").click()
    click(step, "Add rule")
    step.get_by_label("It was at least", exact=True).fill("1800")
    expect(page.locator("#source")).to_contain_text("at_least: 1800")
    expect(page.locator("#findings")).to_contain_text("No mistakes")
    look(page, "builder-step-rule")
    click(page, "Save")
    expect(page.locator("#unsaved")).to_have_text("All is saved")
    asked, told = (entry.step for entry in load(folders.folder_of(study)).study.entries if entry.step.branches)
    assert (asked.survey.questions[1].if_["plays"].one_of, told.if_["elo"].at_least) == (("Yes",), 1800)
