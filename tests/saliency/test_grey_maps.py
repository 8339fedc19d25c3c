"""What a participant must be able to read from stills of Ms. Pac-Man. The scores are made up."""

import numpy as np
import pytest
from PIL import ImageColor

import agents
import saliency
from agents.objects import Box, detect, erase
from saliency import Explanation, Scale, Scores, Shot
from saliency.displays.symbols import FLOOR, RIMS, RING, WALL
from saliency.drawing.player import Ring, follow
from saliency.rendering import BAND
from saliency.shot import frames

GREY = Explanation(explain="object", style="grey")
STEP = 110


@pytest.fixture(scope="module")
def game():
    agent = agents.load("ms-pacman-objects")
    return agent, agents.record(agent, 0, STEP + 1)


@pytest.fixture(scope="module")
def screen(game):
    return next(frames(Shot(*game, STEP, STEP + 1), Explanation(), None))


def drawn(game, boxes, values):
    edges = [(box.top, box.left, box.bottom, box.right) for box in boxes]
    arrays = {
        "actor": np.array([values], float),
        "boxes": np.array([edges]),
        "kinds": np.array([[b.kind for b in boxes]]),
    }
    shot = Shot(*game, STEP, STEP + 1, Scores(GREY.scoring, STEP, arrays))
    return next(frames(shot, GREY, Scale(tops={"actor": 1}, power=1)))


def where(picture, colour):
    return (picture == ImageColor.getrgb(colour)).all(axis=2)


@pytest.mark.parametrize("scored", [True, False])
def test_she_is_ringed_though_she_does_not_matter_or_was_not_scored(game, screen, scored):
    her, *others = detect(screen, "ms_pacman")
    boxes = [her, *others] if scored else others
    ring = np.argwhere(where(drawn(game, boxes, np.zeros(len(boxes))), RING)) + 0.5
    assert (ring.min(axis=0) + ring.max(axis=0)) / 2 == pytest.approx(her.centre, abs=1)


def test_the_ring_stays_where_she_was_last_seen(screen):
    her = detect(screen, "ms_pacman")[0]
    hidden = erase(screen, her, "ms_pacman")
    assert [ring and ring.player for *_, ring in follow(enumerate([hidden, screen, hidden]), "ms_pacman")] == [
        None,
        her,
        her,
    ]


def test_the_ring_hides_no_dot(screen):
    her = detect(screen, "ms_pacman")[0]
    row, column = map(int, her.centre)
    dot = Box("dot", row - 1, column + 8, row + 1, column + 12)
    alone, beside = (where(Ring(her, dots).on(screen), RING)[row, dot.left : dot.right] for dots in ([], [dot]))
    assert alone.any() and not beside.any()


def test_a_screenshot_gets_the_same_ring_and_nothing_else(game, screen):
    marked = next(frames(Shot(*game, STEP, STEP + 1), Explanation(mark_player=True), None))
    boxes = detect(screen, "ms_pacman")
    np.testing.assert_array_equal((marked != screen).any(axis=2), where(drawn(game, boxes, np.ones(len(boxes))), RING))


@pytest.mark.parametrize(("value", "shade"), [(1, "#ffffff"), (0, "#808080"), (-0.5, "#404040")])
def test_every_kind_of_object_has_its_shade_and_ghosts_a_rim(game, screen, value, shade):
    boxes = detect(screen, "ms_pacman")
    picture = drawn(game, boxes, np.full(len(boxes), value))
    for kind in ("ms-pacman", "ghost", "dot"):
        box = next(box for box in boxes if box.kind == kind)
        assert where(picture, shade)[box.top : box.bottom, box.left : box.right].mean() > 0.4
        around = np.s_[box.top - 2 : box.bottom + 2, box.left - 2 : box.right + 2]
        assert where(picture, RIMS["ghost"])[around].any() == (kind == "ghost")


def test_the_eyes_of_an_eaten_ghost_are_not_drawn_as_a_threat(game):
    assert not where(drawn(game, [Box("ghost", 60, 40, 64, 48)], [1]), RIMS["ghost"]).any()


def test_walls_stand_out_from_the_corridors(game, screen):
    boxes = detect(screen, "ms_pacman")
    picture = drawn(game, boxes, np.zeros(len(boxes)))
    wall, floor = picture[1, 80], picture[3, 20]
    assert (tuple(wall), tuple(floor)) == (ImageColor.getrgb(WALL), ImageColor.getrgb(FLOOR))
    light, dark = ((((colour / 255 + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722] for colour in (wall, floor))
    assert (light + 0.05) / (dark + 0.05) >= 3  # what WCAG 2.2 asks of graphics


def test_the_legend_shows_the_ring_and_both_kinds_of_ghost():
    entries = GREY.legend("ms_pacman")
    for words, colour in [("marks Ms. Pac-Man", RING), ("catch her", RIMS["ghost"]), ("eaten", RIMS["edible-ghost"])]:
        assert [colour in dict(entry.picture) for entry in entries if words in entry.text] == [True]
    assert not [entry for entry in GREY.legend("carnival") if "ring" in entry.text or "ghost" in entry.text]


@pytest.mark.parametrize(("start", "steps"), [(30, [92, 96, 100]), (96, [96, 98, 100])])
def test_close_stills_end_with_the_clip_and_stay_inside_it(game, start, steps):
    stills = np.array(saliency.render_stills(Shot(*game, start, 101), Explanation(still_gap=0.25), None))
    expected = list(frames(Shot(*game, start, 101), Explanation(), None, steps))
    np.testing.assert_array_equal(stills[:, :-BAND:4, ::4], expected)
    assert len({band.tobytes() for band in stills[:, -BAND:]}) == 3
    # The band has only its digit. An arrow could be taken for the answer "right".
    inked = np.flatnonzero(stills[:, -BAND:].any(axis=(0, 1, 3)))
    assert np.abs(inked - stills.shape[2] / 2).max() < BAND / 2


def test_the_player_of_an_unknown_game_cannot_be_marked(game):
    (problem,) = Explanation(mark_player=True).problems(game[0].spec.model_copy(update={"game": "carnival"}))
    assert "not of carnival" in problem
