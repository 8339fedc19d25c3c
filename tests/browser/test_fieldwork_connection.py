"""Bad connections, reloads, stale tabs and refused storage."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from studies.models import Participant, Response
from tests import kit
from tests.browser import acting

CONSENT, PAGE = {"consent": "consent.md"}, {"page": "page.md"}
PROLIFIC = {"count": 9, "recruiter": "prolific", "codes": {"completed": "SECRET"}}
NO_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, {get() { throw new DOMException("refused", "SecurityError"); }})"""


def responses():
    return [row.data.get("response") for row in Response.objects.order_by("pk")]


def test_answers_outlast_going_offline_and_lost_replies_and_the_code_waits_for_them(small, site, page):
    study = small(items=3, participants=PROLIFIC)
    acting.agree(page, f"{site}{entry_path(study)}?PROLIFIC_PID=abc")
    banner = page.locator("#connection")

    acting.choose(page, 1)
    page.context.set_offline(True)
    page.locator(".next").click()
    expect(banner).to_be_visible()
    assert responses() == []
    page.context.set_offline(False)
    page.wait_for_selector("#stage[data-position='1']")
    expect(banner).to_be_hidden()

    page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=2)  # stored, but the reply is lost
    acting.step(page, 0)

    acting.choose(page, 1)
    page.route("**/answer", lambda route: route.fulfill(body="<h1>Log in to this Wi-Fi</h1>"))
    page.locator(".next").click()
    expect(banner).to_be_visible()
    page.reload()
    expect(banner).to_be_visible()
    assert "SECRET" not in page.content() and len(responses()) == 2
    page.unroute("**/answer")
    expect(page.locator("#code")).to_have_text("SECRET")
    assert responses() == ["right", "left", "right"]

    page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="A stand-in"))
    with page.expect_request("https://app.prolific.com/submissions/complete?cc=SECRET") as leaving:
        page.locator("#exit").click()
    assert "referer" not in leaving.value.headers


def test_a_reload_or_another_device_goes_on_at_the_same_trial_and_viewings_are_counted(small, site, new_page, tmp_path):
    study = small(
        items=2, participants=PROLIFIC, flow=[CONSENT, {"trials": kit.TRIALS | {"replays": 3, "feedback": True}}]
    )
    link, page = f"{site}{entry_path(study)}?PROLIFIC_PID=abc", new_page()
    acting.agree(page, link)
    expect(page.locator(".status")).to_have_text("3 replays left.")
    page.locator(".replay").click()
    expect(page.locator(".status")).to_have_text("2 replays left.")
    page.reload()
    expect(page.locator(".status")).to_have_text("2 replays left.")
    acting.choose(page)
    page.locator(".next").click()
    page.wait_for_selector(".verdict")
    page.reload()
    expect(page.locator(".verdict")).to_contain_text("The answer was")
    page.locator(".next").click()
    expect(page.locator(".status")).to_have_text("3 replays left.")

    other = new_page()
    other.goto(page.url)
    other.wait_for_selector("#stage[data-position='1']")
    acting.finish(other)
    trials = kit.exported(study, tmp_path / "out")["trials"]
    assert [(row["replays"], row["reloads"]) for row in trials] == [("1", "2"), ("0", "1")]
    assert len({row["item"] for row in trials}) == 2 and Participant.objects.count() == 1


def test_a_stale_tab_changes_nothing_and_back_does_no_harm(small, site, page):
    link, stale = site + entry_path(small(items=3)), page.context.new_page()
    stale.goto(link)
    expect(stale.locator("#agree")).to_be_visible()
    acting.agree(page, link)
    stale.locator("#agree").click()
    acting.choose(stale, 1)
    assert (stale.url, Participant.objects.count()) == (page.url, 1)

    acting.step(page, 0)
    acting.step(page, 0)
    stale.locator(".next").click()
    stale.wait_for_selector("#stage[data-position='2']")
    assert responses() == ["left", "left"]

    page.go_back()
    page.go_forward()
    page.wait_for_selector("#stage[data-position='2']")
    page.goto(link)
    page.wait_for_selector("#stage[data-position='2']")


def test_a_double_click_skips_no_page_and_nothing_needs_cookies_storage_or_another_site(small, site, page):
    study, asked = small(items=2, flow=[CONSENT, PAGE, PAGE, {"trials": kit.TRIALS}]), []
    page.add_init_script(NO_STORAGE)
    page.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
    acting.agree(page, site + entry_path(study))

    box = page.locator(".primary").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_selector("#stage:not([data-position='0'])")
    assert page.locator(".primary").is_enabled() and acting.position(page) == 1

    assert acting.finish(page)
    assert len(responses()) == 4 and page.context.cookies() == []
    assert {urlsplit(url).netloc for url in asked} == {urlsplit(site).netloc}


def test_a_lab_computer_is_free_again_after_someone_declines_or_withdraws(small, site, page):
    study = small(items=2, participants={"count": 9, "recruiter": "lab"})
    page.goto(link := site + entry_path(study))
    page.locator("#decline").click()
    expect(page.locator("h1")).to_have_text("You have not taken part")
    acting.agree(page, link)
    acting.step(page)
    page.get_by_text("Withdraw from the study").click()
    page.get_by_text("Withdraw and erase").click()
    expect(page.locator("h1")).to_have_text("You have withdrawn")
    acting.agree(page, link)
    study.refresh_from_db()
    assert (study.declined, responses()) == (1, [])
    assert [person.state for person in Participant.objects.order_by("pk")] == ["withdrawn", "active"]
