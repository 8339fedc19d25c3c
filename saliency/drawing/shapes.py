"""The grey object map: every object in its own shape and in one shade, on plain blue scenery."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from agents.environments.frames import Screen
from saliency.displays.kinds import BOXES, KINDS, Arrays
from saliency.displays.symbols import FLOOR, GHOST, NEUTRAL, RIMS, WALL, ghost_inks

SMALL = 4  # pixels. An object no larger is drawn as a block with a margin, or its shade could not be seen.
EYES = 6  # rows. A ghost no taller has been eaten: only its harmless eyes are left.


def draw_shapes(screen: Screen, row: Arrays, strengths: NDArray[np.float32]) -> Screen:
    """`strengths` go from -1 (black) to 1 (white), one for each of the row's boxes."""
    grey = np.asarray(Image.fromarray(screen).convert("L"))
    solid = grey != np.bincount(grey.ravel()).argmax()
    drawn = np.full_like(screen, ImageColor.getrgb(FLOOR))
    drawn[solid] = ImageColor.getrgb(WALL)
    drawn[solid & (grey == 0)] = 0  # what lies around the field of play
    boxes = row[BOXES].tolist()
    objects = [
        (box, kind, round(NEUTRAL + 127 * strength))
        for box, kind, strength in zip(boxes, row.get(KINDS, [""] * len(boxes)), strengths, strict=True)
        if box[0] < box[2]  # not padding
    ]
    for (top, left, bottom, right), kind, shade in sorted(objects, key=lambda each: _layer(*each[:2])):
        if kind in RIMS and bottom - top > EYES:
            drawn[top:bottom, left:right] = ImageColor.getrgb(FLOOR)
            _ghost(drawn, (top + bottom) // 2, (left + right) // 2, ghost_inks(kind, shade))
        elif max(bottom - top, right - left) <= SMALL:
            drawn[max(top - 1, 0) : bottom + 1, left:right] = shade
        else:
            drawn[top:bottom, left:right][solid[top:bottom, left:right]] = shade
    return drawn


def _layer(box: list[int], kind: str) -> tuple[bool, bool, int]:
    """A small object lies on a large one, a ghost on the dots, and Ms. Pac-Man on all."""
    top, left, bottom, right = box
    return kind == "ms-pacman", kind in RIMS, -(bottom - top) * (right - left)


def _ghost(drawn: Screen, row: int, column: int, inks: dict[str, str]) -> None:
    """A ghost's own sprite is too small to be known without its colour."""
    letters = np.array([list(line) for line in GHOST])
    for letter, colour in inks.items():
        places = np.argwhere(letters == letter) + np.array([row, column]) - np.array(letters.shape) // 2
        drawn[*places[((places >= 0) & (places < drawn.shape[:2])).all(axis=1)].T] = ImageColor.getrgb(colour)
