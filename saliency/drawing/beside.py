"""The displays that do not lie on the game, in columns beside it."""

import numpy as np

from agents.environments.frames import Screen
from agents.spec import Preprocessing
from saliency.displays.kinds import LABELS, OVER_INPUT, OVER_PICTURE, Arrays, heats, kind_of, named
from saliency.drawing import cards, heat
from saliency.explanation import Explanation
from saliency.scale import Scale

ROW = 24  # pixels of a bar or a line beneath a large screen
DETAIL = 2  # a frame with columns has this many pixels for each of the screen's, so that words can be read


def among(names: list[str]) -> list[str]:
    """The displays that do not lie on the game."""
    return [
        name
        for name in named(names, OVER_INPUT, OVER_PICTURE, "picture", "bars", "text")
        if name not in heats(names)[:1]
    ]


def columns(screen: Screen, row: Arrays, explanation: Explanation, scale: Scale, view: Preprocessing) -> list[Screen]:
    """Each is DETAIL times the screen. Bars and words share the last."""
    written, found = named(row, "bars", "text"), pictures(screen, row, explanation, scale, view)
    heights = map(len, np.array_split(range(DETAIL * screen.shape[0]), len(written) or 1))
    sizes = ((DETAIL * screen.shape[1], height) for height in heights)
    parts = [_card(row, name, explanation, scale, size) for name, size in zip(written, sizes, strict=False)]
    return [*found, np.vstack(parts)] if parts else found


def beneath(row: Arrays, explanation: Explanation, scale: Scale, width: int) -> list[Screen]:
    """Bars and words under a large screen. Beside it they would be too small once the page has shrunk the two."""
    lines = {name: len(row[name]) if row[name].ndim else 6 for name in named(row, "bars", "text")}
    return [_card(row, name, explanation, scale, (width, 2 * cards.MARGIN + ROW * lines[name])) for name in lines]


def pictures(
    screen: Screen, row: Arrays, explanation: Explanation, scale: Scale, view: Preprocessing, detail: int = DETAIL
) -> list[Screen]:
    names = (name for name in among(list(row)) if kind_of(name) not in ("bars", "text"))
    return [column(screen, row, name, explanation, scale, view, detail) for name in names]


def column(
    screen: Screen, row: Arrays, name: str, explanation: Explanation, scale: Scale, view: Preprocessing, detail: int
) -> Screen:
    """Of a picture, or of a further heat."""
    size = (detail * screen.shape[1], detail * screen.shape[0])
    if heats([name]):
        return cards.picture(heat.draw(heat.dimmed(screen), row, [name], explanation, scale, view), "", size)
    return cards.picture(row[name], str(row[LABELS + name]), size)


def _card(row: Arrays, name: str, explanation: Explanation, scale: Scale, size: cards.Size) -> Screen:
    if kind_of(name) == "text":
        return cards.text(str(row[name]), size)
    bars = [(str(label), value) for label, value in zip(row[LABELS + name], row[name], strict=True) if label]
    colours = explanation.colour, explanation.second_colour
    return cards.bars(bars, scale.top(name), name in scale.signed, colours, size)
