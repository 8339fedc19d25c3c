"""Reloads, Back and second tabs give a person nothing extra, cost them nothing, and tell them the truth."""

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Participant, Response
from tests import kit
from tests.browser import acting

CONSENT = {"consent": "consent.md"}
PHONE = {"viewport": {"width": 360, "height": 740}}
QUESTIONS = [
    {"name": "hand", "ask": "Which hand?", "options": ["left", "right"]},
    {"name": "games", "ask": "Which games?", "type": "multiple", "options": ["Pong", "Chess"]},
    {"name": "mood", "ask": "Your mood?", "type": "slider"},
    {"name": "hours", "ask": "Hours of play a week?", "type": "number", "min": 0, "max": 99},
    {"name": "note", "ask": "Anything else?", "type": "text"},
]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def pressed(page):
    return page.locator(".choices :checked").evaluate_all("all => all.map(button => button.value)")


def set_clock_back(seconds):
    """As if the current trial's last frame had first shown this much earlier."""
    person = Participant.objects.get()
    for page in person.viewings.values():
        page["shown_at"] = page["shown_at"] and page["shown_at"] - seconds
    person.save(update_fields=["viewings"])


def test_viewings_and_the_clock_outlast_reloads_back_and_a_second_tab(small, site, page, tmp_path):
    trials = kit.TRIALS | {"replays": 1, "time_limit": 600, "feedback": True, "shuffle": False}
    study, plays = small(items=2, flow=[CONSENT, {"trials": trials}]), []
    page.context.expose_function("notePlay", lambda: plays.append(1))
    page.context.add_init_script("addEventListener('play', () => notePlay(), true)")
    page.route("**/media/0/0", lambda route: route.abort(), times=2)
    acting.agree(page, site + entry_path(study))
    for status in ("This could not be shown.", "This could not be shown.", "1 replay left."):
        expect(page.locator(".status")).to_have_text(status)
        if "left" in status:
            page.wait_for_timeout(300)
        page.reload()
    expect(page.locator(".status")).to_have_text("1 replay left.")  # a reload spends none
    assert len(plays) == 1
    page.locator(".replay").click()
    expect(page.locator(".status")).to_have_text("0 replays left.")
    page.locator("footer a").click()
    set_clock_back(300)
    page.go_back()
    stale = page.context.new_page()
    stale.goto(page.url)
    for tab in (stale, page):
        acting.unlocked(tab)
        expect(tab.locator(".replay")).to_be_disabled()
        assert tab.locator("video").evaluate("video => [video.currentTime, video.played.length]") == [0.5, 0]
        assert int(tab.locator(".clock").inner_text().split()[0]) <= 300
    assert len(plays) == 2

    acting.choose(stale, 0)  # the right answer
    acting.step(page, 1)
    acting.unlocked(page)
    page.locator("footer a").click()
    set_clock_back(600)
    page.go_back()
    expect(page.locator(".late")).to_contain_text("Time ran out.")
    page.locator(".next").click()
    page.wait_for_selector("#code")
    stale.locator(".next").click()
    expect(stale.locator(".stale")).to_contain_text("What you just sent was not stored.")
    assert "are saved" not in stale.locator("#stage").inner_text()

    first, second = kit.exported(study, tmp_path / "out")["trials"]
    assert (first["response"], first["clip_viewings"], first["replays"], first["watched"]) == ("right", "2", "1", "1.0")
    assert 300_000 < float(first["rt_ms"]) < 300_000 + float(first["server_ms"])
    assert (second["status"], second["clip_viewings"]) == ("timeout", "1")


def test_a_survey_survives_a_reload_and_keys_do_what_the_page_says(small, site, new_page, tmp_path):
    trials = kit.TRIALS | {"confidence": True, "reason": True, "feedback": True, "shuffle": False}
    study = small(items=2, flow=[CONSENT, {"survey": {"questions": QUESTIONS}}, {"trials": trials}])
    page = new_page(**PHONE)
    acting.agree(page, site + entry_path(study))
    expect(page.locator("html")).to_have_attribute("translate", "no")
    press(page, "Tab", "ArrowDown", "Tab", "Tab", "Space", "Tab", "End", "Tab", "2", ",", "5")
    page.locator("[name=q3]").hover()
    page.mouse.wheel(0, 100)
    press(page, "Tab", "N", "o")
    page.reload()
    expect(page.locator("output")).to_have_text("100")
    page.locator("[name=q3]").press("Enter")

    acting.unlocked(page)
    hint = page.locator(".next kbd")
    expect(hint).to_be_hidden()
    page.mouse.click(2, 300)  # the margin
    press(page, "ArrowLeft", "3", "ArrowRight")
    assert pressed(page) == ["0", "3"] and hint.is_visible()
    press(page, "Tab", "H", "m")
    expect(hint).to_be_hidden()  # in a text box, Enter starts a line
    page.reload()
    acting.unlocked(page)
    expect(page.locator("[name=reason]")).to_have_value("Hm")
    press(page, "ArrowLeft", "4", "Enter")
    expect(page.locator(".verdict")).to_have_text("Correct. The answer was: Left")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator(".next")).to_be_enabled()
    press(page, "Enter")
    page.wait_for_selector("#stage[data-position='2']")
    expect(page.locator("[name=reason]")).to_have_value("")

    tables = kit.exported(study, tmp_path / "out")
    [person], [trial] = tables["participants"], tables["trials"]
    assert [person[question["name"]] for question in QUESTIONS] == ["right", "Chess", "100", "2.5", "No"]
    assert (trial["response"], trial["confidence"], trial["reason"]) == ("left", "4", "Hm")
    assert page.evaluate("sessionStorage.length") == 0


def test_a_puzzle_keeps_its_clock_and_keys_go_on_working_after_a_timeout(small, site, page):
    puzzles = "fen,move\n8/P7/8/8/8/8/8/k1K5 w - - 0 1,a7a8r\n"
    block = {"task": "solve-puzzle", "clips": "main", "feedback": True}
    flow = [{"trials": block | {"name": f"in-{seconds}", "time_limit": seconds}} for seconds in (600, 2)]
    study = small(
        conditions=None, clips={"main": {"puzzles": "p.csv", "count": 1}}, flow=flow, files={"p.csv": puzzles}
    )
    with page.expect_response("**/seen"):
        acting.agree(page, site + entry_path(study))
    page.locator("footer a").click()
    set_clock_back(300)
    page.go_back()
    acting.step(page)
    assert Response.objects.order_by("pk").first().data["rt_ms"] > 300_000
    acting.unlocked(page)
    press(page, "ArrowUp", "ArrowUp")
    expect(page.locator(".late")).to_contain_text("Time ran out.")
    page.wait_for_timeout(1000)  # until then, keys are taken for the end of an answer
    press(page, "Enter")
    page.wait_for_selector("#code")


def test_in_a_lab_back_never_leads_to_the_last_person(small, site, page):
    study = small(items=1, participants={"count": 9, "recruiter": "lab"}, flow=[CONSENT, {"page": "page.md"}])
    link, consent = site + entry_path(study), page.locator("#agree")
    acting.agree(page, link)
    page.locator("footer a").click()  # leaves the page for withdrawing in the history
    page.get_by_text("Back to the study").click()
    page.locator("#stage .primary").click()
    page.get_by_text("Start the next person").click()
    expect(consent).to_be_visible()
    page.go_back()
    expect(consent).to_be_visible()
    page.go_back()
    expect(consent).to_be_visible()

    consent.click()
    page.locator("#stage[data-position] .primary").click()
    page.wait_for_selector("#code")
    second = page.url
    page.goto(link)  # the third comes by a bookmark
    expect(consent).to_be_visible()
    page.goto(second + "withdraw")
    expect(consent).to_be_visible()
    assert [person.state for person in Participant.objects.all()] == ["completed"] * 2 and Response.objects.count() == 2


def test_declining_keeps_its_code_and_says_what_is_stored(small, site, page):
    study = small(items=2, participants={"count": 9, "recruiter": "prolific", "codes": {"no_consent": "NO"}})
    page.goto(f"{site}{entry_path(study)}?PROLIFIC_PID=a")
    page.locator("#decline").click()
    expect(page.locator("#code")).to_have_text("NO")
    page.reload()
    expect(page.locator("#code")).to_have_text("NO")
    page.reload()
    page.get_by_text("Back to the consent page").click()
    expect(page.locator("#agree")).to_be_visible()
    kit.Person(study, "?PROLIFIC_PID=a").start()
    page.locator("#decline").click()
    expect(page.locator("h1")).to_have_text("You agreed to take part earlier")
