"""Chess advice and explanations on request, in Chromium."""

import re

import pytest
from django.core.files.storage import default_storage
from playwright.sync_api import expect

from studies.fieldwork.enrol import pass_path
from studies.fieldwork.links import entry_path
from studies.models import Pool
from studies.protocols.frozen import frozen
from tests import kit
from tests.browser import acting
from tests.studies.test_requests import WHY, WHY_NOT, breakout, panel_table
from tests.support import program

# Only the fork Nc7+ wins the queen. In the other, Re8 mates.
PUZZLES = {"q3k3/pp3ppp/8/1N6/8/8/PP3PPP/6K1 w - - 0 1": "b5c7", "6k1/5ppp/8/8/1r6/8/5PPP/4R1K1 w - - 0 1": "e1e8"}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def move(page, uci):
    acting.unlocked(page)
    for square in (uci[:2], uci[2:4]):
        page.locator(f"[data-square={square}]").click()
    here = "".join(f"[data-{key}='{page.locator('#stage').get_attribute(f'data-{key}')}']" for key in acting.PLACE)
    page.locator(".next").click()
    page.wait_for_selector(f"#stage:not({here})")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desk", "phone"])
def test_who_follows_chess_advice_is_right_as_often_as_the_advice(small, site, new_page, look, tmp_path, device):
    program("stockfish", "/usr/games")
    trials = {"task": "solve-puzzle", "clips": "main", "shuffle": False, "advice": {"right": 0.5}}
    study = small(
        conditions={"levels": {"explained": {"explain": "sarfa"}}},
        clips={"main": {"puzzles": "p.csv", "count": 2}},
        flow=[{"consent": "consent.md"}, {"trials": trials}],
        files={"p.csv": "\n".join(["fen,move", *map(",".join, PUZZLES.items())])},
    )
    page = new_page(**device)
    acting.agree(page, site + entry_path(study))
    for _ in PUZZLES:
        acting.unlocked(page)
        assert not page.locator(".advice, .legend:not(.stand-in)").count()
        move(page, "h2h4")
        page.reload()
        acting.unlocked(page)
        expect(page.locator(".first-answer")).to_contain_text("pawn from h2 to h4")
        expect(page.locator(".squares .drawn-advice")).to_be_visible()
        look(page, f"advice-{acting.position(page)}{'-touch' * bool(device)}")
        move(page, "".join(re.search(r"from (\w\d) to (\w\d)", page.locator(".advice").inner_text()).groups()))
    rows = kit.exported(study, tmp_path / "out")["trials"]
    assert [row["correct"] == "1" for row in rows] == [row["advice"] in PUZZLES.values() for row in rows]
    assert sorted((row["correct"], row["over_reliance"], row["rair"]) for row in rows) == [
        ("0", "1", ""),
        ("1", "", "1"),
    ]

    protocol = frozen(study.protocol_id)
    for shown in (one for one in protocol.stimuli.values() if not one.view):
        right, wrong = (board(one) for one in protocol.views(shown).values() if one.content.advice)
        shades = [sorted(re.findall(r'fill="#e8590c" opacity="([\d.]+)"', svg)) for svg in (right, wrong)]
        assert len(right) == len(wrong) and shades[0] == shades[1] and shades[0]


def board(shown):
    with default_storage.open(shown.content.files[0]) as file:
        return file.read().decode()


def test_a_request_plays_the_explanation_and_keeps_the_answer_and_the_clock(database, site, page, look, tmp_path):
    file = breakout(tmp_path, {"why": WHY}, replays=0, time_limit=600)
    study = kit.publish(file)
    acting.agree(page, site + entry_path(study))
    acting.choose(page, 1)
    look(page, "covered")
    page.get_by_role("button", name="Show the explanation").click()
    expect(page.get_by_role("button", name="Hide the explanation")).to_be_enabled()
    page.wait_for_function(
        "() => document.querySelector('video').played.length && document.querySelector('video').ended"
    )
    look(page, "uncovered")
    page.reload()
    expect(page.get_by_role("button", name="Hide the explanation")).to_be_enabled()
    expect(page.locator("[name=choice]").nth(1)).to_be_checked()
    acting.finish(page, 1)
    [row] = kit.exported(study, tmp_path / "out")["trials"]
    plain, explained = panel_table(study, tmp_path / "out")
    assert (row["panel_requests"], plain["used"], explained["used"], explained["requests"]) == ("1", "1", "1", "1")
    assert float(explained["first_request_ms"]) > float(row["rt_ms"])


def test_people_ask_why_not_after_their_prediction(database, site, page, look, tmp_path):
    study = kit.publish(breakout(tmp_path, {"why-not": WHY_NOT, "plain": None}, condition="plain", reveal=True))
    page.goto(site + pass_path(study, Pool.PREVIEW, group=("why-not",)))
    page.locator("#agree").click()
    page.wait_for_selector("#stage[data-position]")
    acting.part(page)
    for number in range(2):
        page.get_by_role("button", name="Why not").nth(number).click()
        expect(page.locator(".offers button").nth(number)).to_have_attribute("aria-current", "true")
        expect(page.get_by_role("group", name="What if")).to_be_visible()
    acting.unlocked(page)
    look(page, "why-not")
    expect(page.locator(".given :checked")).to_have_count(1)
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-kind=end]")
