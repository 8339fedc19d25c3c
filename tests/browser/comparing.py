"""Opens each block of a study under each of its conditions, to compare where the game is."""

import os
from collections import defaultdict

from studies.fieldwork.enrol import pass_path
from studies.models import Participant, Pool
from studies.protocols.frozen import frozen
from tests import kit

WINDOWS = [(1366, 680), (1920, 970), (900, 700), (360, 640)]
SETTLED = "scrollTo(0, 0); new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
BOX = "(one) => { const box = one.getBoundingClientRect(); return [box.x, box.y + scrollY, box.width, box.height] }"
LOADED = """() => document.querySelector(".fitted")
  && [...document.querySelectorAll("[data-src]")].every((one) => one.readyState > 1 || one.naturalWidth)"""


def trials(study, site, page):
    """Opens a preview at one trial of each block under each condition, and yields those two."""
    protocol, opened = frozen(study.protocol_id), set()
    for group in protocol.study.cells("between"):
        query = "?" + pass_path(study, Pool.PREVIEW, group=group).partition("?")[2]
        person = kit.Person(study, query).start()
        for stage in person.row.stages.exclude(stimulus=None).order_by("position"):
            if (stage.entry, stage.stimulus.condition) not in opened:
                opened.add((stage.entry, stage.stimulus.condition))
                Participant.objects.filter(pk=stage.participant_id).update(position=stage.position)
                page.goto(site + person.base)
                page.wait_for_function(LOADED)
                yield protocol.study.entries[stage.entry].step.trials.block, stage.stimulus.condition


def measured(study, site, page, measure, windows=WINDOWS):
    """What `measure` makes of the page, by block and window, and then by condition."""
    found = defaultdict(dict)
    for block, condition in trials(study, site, page):
        for width, height in windows:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate(SETTLED)
            if folder := os.environ.get("SECONDGUESS_SHOTS"):
                page.screenshot(path=f"{folder}/{study.slug}-{block}-{width}-{condition}.png", full_page=width < 400)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (block, condition, width)
            found[block, width][condition] = measure(page)
    return found


def first_pictures(page):
    """The left, top, width and height of each side's first video or picture. The top is counted from that of the
    page, which scrolls by itself when a clip ends."""
    sides = page.locator(".side:has([data-src])").all()
    return [round(value) for side in sides for value in side.locator("[data-src]").first.evaluate(BOX)]


def differing(found, pixels=0):
    """Those of `measured` in which the conditions are further apart than that."""

    def apart(measures):
        return any(max(some) - min(some) > pixels for some in zip(*measures, strict=True))

    return {where: conditions for where, conditions in found.items() if apart(conditions.values())}
