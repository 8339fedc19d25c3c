"""Five published designs, each taken in Chromium and followed into its export and through its plan."""

import io
import os
from collections import Counter
from itertools import count, product

import pytest
from PIL import Image
from playwright.sync_api import expect

from analysis.data.panel_use import too_little
from analysis.reading.export import read_export
from analysis.results.analysing import analyse
from studies.fieldwork.links import entry_path
from studies.models import Pool
from studies.outputs.export import export
from studies.participant.simulation import Crowd, simulate
from studies.protocols.frozen import frozen
from studies.services.withdraw import withdraw
from tests import designs, kit
from tests.browser import acting
from tests.browser.test_panels import LAPTOP, PHONE

SATISFACTIONS = ("satisfaction_describing", "satisfaction_comparing")
SETTLED = "scrollTo(0, 0); new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Visit:
    """One person takes a design on a laptop. Each new kind of page is also seen on a phone."""

    def __init__(self, material, site, page, folder):
        self.study, self.folder = kit.publish(designs.write_design(material, folder / "study")), folder
        self.page, self.link, self.looked, self.shots = page, site + entry_path(self.study), set(), count()

    def start(self, condition, variant=None):
        """Others enrol until one has the wanted place, and that one gives it up."""
        stimuli = frozen(self.study.protocol_id).stimuli
        while (other := kit.Person(self.study).start().row).condition != condition or (
            variant and stimuli[other.stages.exclude(stimulus=None).first().stimulus_id].variant != variant
        ):
            pass
        withdraw(other)
        self.page.set_viewport_size(LAPTOP)
        acting.agree(self.page, self.link)
        return self

    def look(self, page):
        kind = page.locator("h1").first.inner_text(), page.locator(".panel").count(), page.locator(".verdict").count()
        if kind in self.looked:
            return
        self.looked.add(kind)
        name = f"{self.study.slug}-{next(self.shots)}"
        for size in (PHONE, LAPTOP):
            page.set_viewport_size(size)
            page.evaluate(SETTLED)
            if folder := os.environ.get("SECONDGUESS_SHOTS"):
                page.screenshot(path=f"{folder}/{name}-{size['width']}.png", full_page=size is PHONE)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def tables(self):
        """The person's row, their trials, and their panels."""
        manifest = export(self.study, out := self.folder / "real")
        files = manifest.files | {"panels": manifest.panels}
        tables = {name: kit.read_csv(out / file.path) for name, file in files.items()}
        [person] = (row for row in tables["participants"] if row["state"] == "completed")
        return person, tables["trials"], tables["panels"]

    def planned_outcomes(self, people):
        """How many of the plan's tests give a p-value for each outcome, on simulated people."""
        assert simulate(self.study, people, Crowd(seed=1)) == people
        export(self.study, self.folder / "simulated", Pool.SIMULATED)
        tests = analyse(read_export(self.folder / "simulated")).to_json()["comparisons"]
        return Counter(test["outcome"] for test in tests if test["p"] is not None)


@pytest.fixture
def visit(site, page, tmp_path):
    return lambda material, *place, **more: Visit(material, site, page, tmp_path).start(*place, **more)


def in_sight(page, *parts):
    boxes = [one.bounding_box() for part in parts for one in page.locator(part).all()]
    return all(box["y"] + box["height"] <= LAPTOP["height"] for box in boxes)


def shade(medium):
    """Of a stand-in, as the page shows it."""
    picture = Image.open(io.BytesIO(medium.screenshot())).convert("L")
    return picture.getpixel((picture.width // 2, picture.height // 2))


def test_huber_2021_scores_objects_deals_one_variant_and_asks_a_scale_twice(visit, page):
    taken = visit(designs.huber_2021, "random+saliency", variant="9")
    acting.step(page)

    def look(page):
        taken.look(page)
        if page.locator("[name=q1]").count():
            for name in ("Power pills", "Blue ghosts"):  # besides Ms. Pac-Man
                page.get_by_label(name).check()
            expect(page.get_by_label("Cherries")).to_be_disabled()
            if page.locator("video[data-seconds^='17']").count():  # the real one
                page.get_by_role("button", name="Pause").click()
        elif page.locator(".trial").count():
            assert page.locator("[name=choice]").count() == 2
            assert in_sight(page, ".stimulus", ".next")
        elif page.locator(".statement").count():
            assert "videos and maps let me" in page.locator(".statement").first.inner_text()
            page.locator(f"[name=q0-3][value='{acting.position(page) // 2}']").check()  # stages 4 and 8

    acting.finish(page, look=look)
    person, trials, _ = taken.tables()
    scores = {row["item"]: (row["objects_score"], row["panel_pauses"]) for row in trials[:3]}
    assert scores == {"regular": ("1.5", "1"), "fear-ghosts": ("1.5", "0"), "power-pill": ("1", "0")}
    assert [row["variant"] for row in trials] == ["9"] * 6
    assert all(row["correct"] == str(1 - int(row["flipped"])) for row in trials[3:])  # the better is listed first
    measures = [float(person[name]) for name in SATISFACTIONS]
    assert (person["objects_score_total"], measures) == ("4", [(1 + 1 + 5 + 3) / 4, (1 + 1 + 5 + 5) / 4])
    assert taken.planned_outcomes(12) == {"objects_score_total": 4, "correct": 4} | dict.fromkeys(SATISFACTIONS, 1)


def test_anderson_2019_reveals_maps_and_bars_after_each_prediction(visit, page):
    taken = visit(designs.anderson_2019, "maps+bars")
    acting.choose(page)
    assert page.locator(".panel").count() == 1
    page.locator(".next").click()
    with page.expect_response(lambda reply: '"enlargements":1' in (reply.request.post_data or "")):
        page.get_by_role("group", name="Tank").get_by_role("button").click()
    page.reload()  # which must not skip the explanation
    expect(page.locator(".next")).to_be_enabled()
    assert (page.locator(".panel").count(), page.locator(".chart dt").count()) == (7, 12)
    page.locator(".next").click()
    page.wait_for_selector("#stage[data-position='1']")
    acting.finish(page, look=taken.look)

    person, trials, panels = taken.tables()
    assert [(row["item"], row["shown"]) for row in trials] == [(f"point{n}", "no-maps+no-bars") for n in range(1, 15)]
    assert Counter(row["revealed"] for row in panels) == {"0": 14, "1": 14 * 7}
    assert [(row["item"], row["heading"]) for row in panels if row["enlargements"] == "1"] == [("point1", "Tank")]
    assert float(person["workload"]) == pytest.approx(5 * 100 / 6)
    assert taken.planned_outcomes(8) == {"correct": 3, "workload": 3}


def test_huber_2023_logs_sliders_and_leaves_out_who_moves_too_few(visit, page):
    taken = visit(designs.huber_2023, "ganterfactual")

    def look(page):
        taken.look(page)
        if acting.position(page) == 0:
            assert in_sight(page, ".stimulus")
            page.locator(".wipe input").nth(2).press("End")
            assert [shade(page.locator(".frame").nth(n)) > 200 for n in (1, 2)] == [False, True]
        elif page.get_by_label("Agent A").count():
            assert [side.locator(".slider").count() for side in page.locator(".side").all()] == [5, 5]
            shades = [shade(side.locator(".frame").first) for side in page.locator(".side").all()]
            page.locator("[name=q1]").nth(shades.index(max(shades))).check()  # the later agent is brighter

    acting.finish(page, look=look)
    person, trials, panels = taken.tables()
    assert [(row["trial"], row["heading"]) for row in panels if row["used"] == "1"] == [("1", "State 3")]
    pairs = sorted(trials[3:], key=lambda row: row["item"])
    assert [row["lasts"] for row in pairs] == ["power-pill", "fear-ghosts", "fear-ghosts"]
    assert ({row["flipped"] for row in pairs}, person["lasts_correct_total"]) == ({"0", "1"}, "2")
    data = read_export(taken.folder / "real")
    assert too_little(data, data.plan.exclude.panel_use[0]) == {person["participant"]}  # 1 move for 45 sliders
    assert set(taken.planned_outcomes(12).values()) == {2}


def test_amitai_2022_shows_two_wide_clips_large_and_forces_a_choice(visit, page):
    taken = visit(designs.amitai_2022, "disagreements")

    def look(page):
        taken.look(page)
        if videos := page.locator("video").all():
            assert in_sight(page, ".stimulus", ".next")
            shades = [shade(video) for video in videos]
            page.locator("[name=choice]").nth(shades.index(min(shades))).click()  # the better is darker

    acting.finish(page, look=look)
    _, trials, _ = taken.tables()
    assert ({row["flipped"] for row in trials}, [row["correct"] for row in trials]) == ({"0", "1"}, ["1"] * 3)
    assert min(int(row["display_width"]) for row in trials) > 600  # side by side, each would have 425 pixels
    assert taken.planned_outcomes(8) == {"correct": 1, "confidence": 1, "satisfaction": 1}


def test_towers_2025_gives_16_of_80_with_shuffled_options(visit, page):
    taken = visit(designs.towers_2025, "all")

    def look(page):
        taken.look(page)
        if page.locator(".trial").count():
            assert in_sight(page, ".stimulus", ".next")
            page.get_by_role("radio", name="Eat all the dots").click()

    acting.finish(page, look=look)
    person, trials, panels = taken.tables()
    methods, goals = ("similar", "rewards", "sarfa", "action"), ("dots", "pills", "survive", "lose")
    assert len(frozen(taken.study.protocol_id).stimuli) == 80
    assert sorted((row["condition"], row["answer_key"]) for row in trials) == sorted(product(methods, goals))
    assert (len({row["item"] for row in trials}), {row["response"] for row in trials}) == (16, {"dots"})
    assert len({row["option_order"] for row in trials}) > 4
    kinds = {row["condition"]: row["kind"] for row in panels if row["heading"] == "Explanation"}
    assert kinds == {"similar": "video", "rewards": "image", "sarfa": "image", "action": "text"}
    assert [person[f"ease_{method}"] for method in methods] == ["1"] * 4
    assert taken.planned_outcomes(8) == {"correct": 3, "confidence": 3, "ease": 3}
