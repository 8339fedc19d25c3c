"""Outlines, and Boxes: one shade per object, in two colours or in grey as in Iyer et al. 2018."""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from agents.environments.frames import Screen
from saliency.displays.kinds import BOXES, Arrays
from saliency.displays.symbols import NEUTRAL
from saliency.drawing.heat import tint
from saliency.drawing.shapes import draw_shapes
from saliency.explanation import Explanation
from saliency.scale import Scale

MARGIN = 3  # pixels of colour around an object: a ball alone is too small to show a shade
GAP = 2  # pixels between a sprite and its outline
FAINT = 0.12  # the map of grey boxes keeps this much of the screen, so that walls can be made out


def draw(screen: Screen, row: Arrays, name: str, explanation: Explanation, scale: Scale) -> Screen:
    if explanation.at_decision and not row[BOXES].any():  # The grey styles would repaint the lead-up's scenery.
        return screen
    if not explanation.box_style:
        return _outlined(screen, row[BOXES][row[name] > 0], explanation.colour)
    strengths = scale.strength(name, row[name]) * np.sign(row[name])
    if explanation.box_style == "sprites":
        return draw_shapes(screen, row, strengths)
    grey = explanation.box_style == "boxes"
    signed = np.zeros(screen.shape[:2], np.float32)
    # Margins come first, so that none covers a neighbour, and where objects overlap the strongest comes last.
    for margin, index in product((1 if grey else MARGIN, 0), np.abs(strengths).argsort()):
        top, left, bottom, right = row[BOXES][index]
        if strengths[index]:
            signed[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin] = strengths[index]
    if not grey:
        return tint(screen, [(explanation.colour, signed), (explanation.second_colour, -signed)])
    brightness = np.asarray(Image.fromarray(screen).convert("L"), np.float32)
    shades = NEUTRAL + np.where(signed, 127 * signed, FAINT * (brightness - np.median(brightness)))
    return shades.round().astype(np.uint8)[..., None].repeat(3, axis=2)


def _outlined(screen: Screen, boxes: NDArray[np.integer], colour: str) -> Screen:
    image = Image.fromarray(screen)
    pen = ImageDraw.Draw(image)
    for top, left, bottom, right in boxes.tolist():
        pen.rectangle((left - GAP - 1, top - GAP - 1, right + GAP, bottom + GAP), outline=colour)
    return np.asarray(image)
