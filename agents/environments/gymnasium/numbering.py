"""Writes on a picture the numbers by which features call its objects."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from agents.environments.frames import Point, Screen

SIZE, ARROW = 16, 10  # in pixels: the digits' size, and the room for an arrow


def with_numbers(screen: Screen, places: Sequence[Point]) -> Screen:
    """The first place gets the number 1. An object beyond the picture has its number at the edge, with an arrow."""
    if not places:
        return screen
    image, font = Image.fromarray(screen), ImageFont.load_default(SIZE)
    draw, size, spots = ImageDraw.Draw(image), np.array(image.size), np.array(places, float)[:, ::-1]
    outwards = np.sign(spots - spots.clip(0, size))
    taken = list(spots[~outwards.any(axis=1)])
    # The furthest come first, so that those at an edge stand in the order of their objects.
    for number in range(len(places), 0, -1):
        spot, outward = spots[number - 1].clip(SIZE / 2, size - SIZE / 2), outwards[number - 1]
        if outward.any():
            spot = spot - ARROW * outward
            while any(np.abs(spot - other).max() < SIZE for other in taken):
                spot = spot - (SIZE + ARROW) * outward
            taken.append(spot)
            _arrow(draw, spot, outward / np.linalg.norm(outward))
        draw.text(tuple(spot), str(number), "white", font, "mm", stroke_width=2, stroke_fill="black")
    return np.array(image)


def _arrow(draw: ImageDraw.ImageDraw, spot: NDArray[np.float64], way: NDArray[np.float64]) -> None:
    base, across = spot + SIZE / 2 * way, 5 * np.array([way[1], -way[0]])
    draw.polygon([tuple(corner) for corner in (base + across, base - across, base + ARROW * way)], "white", "black")
