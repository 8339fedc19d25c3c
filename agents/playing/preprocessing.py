"""From screens to the network's input, one named step at a time."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agents.spec import Preprocessing

Bytes = NDArray[np.uint8]
# OpenCV's fixed-point weights, which Gymnasium's wrappers use. Their sums are exact in single precision.
LUMINANCE = np.array([9798, 19235, 3735], np.float32) / (1 << 15)


def preprocess(screen: Bytes, settings: Preprocessing) -> NDArray[np.float32]:
    """One screen (rows, columns, 3) to one frame (size, size) in 0..1."""
    top, bottom = settings.rows
    if settings.grey_step == "last":
        frame = _grey(np.dstack([_resize(screen[top:bottom, :, colour], settings) for colour in range(3)]), settings)
    else:
        frame = _resize(_grey(screen[top:bottom], settings), settings)
    return frame.astype(np.float32) / np.float32(255)


def pool(one: Bytes, other: Bytes, settings: Preprocessing) -> Bytes:
    """The brighter of two screens at each pixel: colour by colour, or as a whole if they are made grey first."""
    if settings.grey_step == "first":
        return np.where((one @ LUMINANCE >= other @ LUMINANCE)[..., None], one, other)
    return np.maximum(one, other)


def _grey(screen: Bytes, settings: Preprocessing) -> Bytes:
    """Most rows of a screen repeat the one above, so only the others are converted."""
    flat, new = screen.reshape(len(screen), -1), np.ones(len(screen), bool)
    new[1:] = (flat[1:] != flat[:-1]).any(axis=1)
    return _grey_rows(screen[new], settings)[new.cumsum() - 1]


def _grey_rows(screen: Bytes, settings: Preprocessing) -> Bytes:
    if settings.grey == "mean":
        # Summing all neighbours and keeping every third is quicker than slicing out the three colours.
        flat = screen.reshape(-1).astype(np.uint16)
        levels, shades = (flat[:-2] + flat[1:-1] + flat[2:])[::3].astype(np.intp), np.arange(766) / 3
    else:
        luminance = (screen.reshape(-1, 3).astype(np.float32) @ LUMINANCE + 0.5).astype(np.uint8)
        if not settings.stretch:
            return luminance.reshape(screen.shape[:2])
        levels, shades = luminance.astype(np.intp), np.arange(256.0)
    if settings.stretch:
        low, high = shades[levels.min()], shades[levels.max()]
        shades = (shades - low) * (255 / ((high - low) or 1))
    return (shades.clip(0, 255) + 0.5).astype(np.uint8).take(levels).reshape(screen.shape[:2])


def _resize(grey: Bytes, settings: Preprocessing) -> Bytes:
    size = settings.size
    if settings.resize == "bilinear":
        return np.asarray(Image.fromarray(grey).resize((size, size), Image.Resampling.BILINEAR))
    rows, columns = grey.shape
    return np.rint(_coverage(rows, size) @ grey @ _coverage(columns, size).T).astype(np.uint8)


@cache
def _coverage(source: int, target: int) -> NDArray[np.float32]:
    """(target, source): the share of each output pixel that each input pixel covers, as in OpenCV's INTER_AREA."""
    edges, pixels = np.linspace(0, source, target + 1)[:, None], np.arange(source)
    overlap = (np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)).clip(min=0)
    return (overlap * target / source).astype(np.float32)
