"""The game has one size and one place under every condition. Here it is plain red, and is looked for in screenshots."""

import io
import re

import numpy as np
from PIL import Image
from scipy import ndimage

from saliency.drawing.video import write_video
from studies.fieldwork.enrol import pass_path
from studies.models import Pool
from tests import kit, recorded
from tests.browser import acting, comparing

RED = (255, 0, 0)
WINDOWS = [(1366, 680), (900, 700), (360, 640)]
WORDS = "The agent keeps away from zebras, since they cost it a life. "
TABLES = {
    "single": f"""clip,condition,panel,file,after,text,answer
a,,,game.mp4,,,left
a,bars,Rewards,bars.csv,,,
a,many,What would have happened had it gone the other way,grey.png,white.png,,
a,many,Rewards,bars.csv,,,
a,many,Why,,,"{WORDS * 2}",
a,essay,,sharper.mp4,,,
a,essay,Why,,,"{WORDS * 60}",
b,,,game.mp4,,,right
b,bars,Chart,wide.png,,,
b,many,,game.mp4,,"{WORDS}",
""",
    "before": f"""clip,condition,panel,file,text,answer
a,essay,Why,,"{WORDS * 4}",
a,many,Why,,{"WWWWWWWWW " * 24},
a,bars,Map,grey.png,,
a,,Game,game.mp4,,left
""",
    "pair": f"""clip,condition,agent,panel,file,text,answer
p,,careful,,game.mp4,,careful
p,,greedy,,game.mp4,,
p,bars,careful,Rewards,bars.csv,,
p,bars,greedy,Rewards,bars.csv,,
p,essay,careful,Why,,"{WORDS * 2}",
p,many,,Both,,"{WORDS}",
""",
}


def red_boxes(page):
    """The left, top, width and height of each red area, from the top left."""
    picture = np.asarray(Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")).astype(int)
    areas = ndimage.find_objects(ndimage.label(np.abs(picture - RED).max(axis=2) < 60)[0])
    boxes = [(x.start, y.start, x.stop - x.start, y.stop - y.start) for y, x in areas]
    return [box for box in boxes if min(box[2:]) > 20]


def own_files(folder, blocks):
    levels = dict.fromkeys(["alone", "bars", "many", "essay"])
    file = kit.write_study(
        folder,
        items=0,
        files={f"{name}.csv": table for name, table in TABLES.items()} | {"bars.csv": "label,value\nQuince,2\nFig,-1"},
        conditions={"assign": "between", "levels": levels},
        clips={block["clips"]: {"table": f"{block['clips']}.csv"} for block in blocks},
        flow=[{"consent": "consent.md"}, *({"trials": block} for block in blocks)],
    )
    for name, zoom in (("game", 4), ("sharper", 8)):
        write_video(np.full((2, 90, 120, 3), RED, np.uint8), 10, folder / f"{name}.mp4", zoom)
    for name, size in (("grey", (400, 300)), ("white", (400, 300)), ("wide", (900, 200))):
        Image.new("RGB", size, name.replace("wide", "blue")).save(folder / f"{name}.png")
    return kit.publish(file)


def test_own_files_keep_the_game_in_its_place_whatever_stands_beside_before_or_under_it(site, page, tmp_path):
    asked = [{"name": "clear", "ask": "Was it clear?", "options": ["Quite", "Hardly"], "only": ["bars"]}]
    blocks = [
        {"task": "predict-action", "clips": "single", "shuffle": False, "questions": asked},
        {"task": "predict-action", "clips": "before", "options": ["left", "right"]},
        {"task": "compare-agents", "clips": "pair", "player": "free"},
    ]
    rooms = set()

    def measure(page):
        rooms.add(tuple(re.findall('data-room="[^"]*"', page.content())))
        return [number for box in red_boxes(page) for number in box]

    found = comparing.measured(own_files(tmp_path, blocks), site, page, measure, WINDOWS)
    assert [len(conditions) for conditions in found.values()] == [4] * 9
    assert not comparing.differing(found)
    assert [len(found[block, 360]["alone"]) for block in ("single", "before", "pair")] == [4, 4, 8]
    assert min(conditions["alone"][2] for conditions in found.values()) > 200
    # All conditions are told the same of a block, and that is only numbers.
    assert len(rooms) == len(blocks)
    assert not re.search("zebra|Quince|Rewards|Why|alone|bars|many|essay", str(rooms))


def test_the_game_stays_where_it_was_when_its_explanation_is_revealed(site, page, tmp_path):
    block = {"task": "predict-action", "clips": "single", "condition": "alone", "reveal": True}
    study, boxes, panels = own_files(tmp_path, [block]), [], []

    def look(page):
        page.evaluate(comparing.SETTLED)
        boxes.extend(red_boxes(page))
        panels.append(page.locator(".panel").count())

    acting.agree(page, site + pass_path(study, Pool.PREVIEW, group=("many",)))
    for _ in range(2):
        acting.step(page, look=look)
    assert len(boxes) == 4 and len(set(boxes)) == 1
    assert max(panels) > 1


def test_a_map_on_the_game_beside_it_or_on_stills_leaves_the_game_as_it_is(site, page, tmp_path):
    games = [recorded.game(number) for number in range(2)]
    for game in games:
        game["frames"][:, [0, 1, -2, -1]] = game["frames"][:, :, [0, 1, -2, -1]] = RED
    heat, words = ({"explain": "recorded", "array": name, "legend": WORDS} for name in ("attention", "words"))
    levels = {"plain": None, "overlay": heat, "beside": heat | {"layout": "beside"}, "words": words}
    levels |= {"stills": {"layout": "stills"}, "cards": words | {"layout": "stills"}}
    study = kit.publish(recorded.write_study(tmp_path, games, levels))
    found = comparing.measured(study, site, page, lambda page: red_boxes(page)[0], WINDOWS)
    assert [len(conditions) for conditions in found.values()] == [6] * 3
    assert not comparing.differing(found, pixels=1)
