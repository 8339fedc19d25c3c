"""From screens to the network's input, one named step at a time."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.spec import Preprocessing

Bytes = NDArray[np.uint8]
# OpenCV's fixed-point weights, which Gymnasium's wrappers use. Their sums are exact in single precision.
LUMINANCE = np.array([9798, 19235, 3735], np.float32) / (1 << 15)


def preprocess(screen: Bytes, settings: Preprocessing) -> NDArray[np.float32]:
    """One screen (rows, columns, 3) to one frame (size, size) in 0..1."""
    from agents.playing.loops import distinct_rows  # agents that see no screen can do without Numba's import

    cropped = np.ascontiguousarray(screen[slice(*settings.rows)])
    firsts, repeats = distinct_rows(cropped.reshape(len(cropped), -1))
    rows = cropped[firsts]
    if settings.grey_step == "last":
        frame = _grey(np.dstack([_resize(rows[..., colour], repeats, settings) for colour in range(3)]), settings)
    else:
        frame = _resize(_grey(rows, settings), repeats, settings)
    return frame.astype(np.float32) / np.float32(255)


def pool(one: Bytes, other: Bytes, settings: Preprocessing) -> Bytes:
    """The brighter of two screens at each pixel: colour by colour, or as a whole if they are made grey first."""
    if settings.grey_step == "first":
        return np.where((one @ LUMINANCE >= other @ LUMINANCE)[..., None], one, other)
    return np.maximum(one, other)


def _grey(screen: Bytes, settings: Preprocessing) -> Bytes:
    if mean := settings.grey == "mean":
        # Summing all neighbours and keeping every third is quicker than slicing out the three colours.
        flat = screen.reshape(-1).astype(np.uint16)
        levels = (flat[:-2] + flat[1:-1] + flat[2:])[::3].astype(np.intp)
    else:
        luminance = (screen.reshape(-1, 3).astype(np.float32) @ LUMINANCE + 0.5).astype(np.uint8)
        if not settings.stretch:
            return luminance.reshape(screen.shape[:2])
        levels = luminance.astype(np.intp)
    ends = (int(levels.min()), int(levels.max())) if settings.stretch else None
    return _shades(mean, ends).take(levels).reshape(screen.shape[:2])


@lru_cache(maxsize=256)
def _shades(mean: bool, ends: tuple[int, int] | None) -> Bytes:
    """The grey of each level. The levels at the `ends` become black and white."""
    shades = np.arange(766) / 3 if mean else np.arange(256.0)
    if ends:
        low, high = shades[list(ends)]
        shades = (shades - low) * (255 / ((high - low) or 1))
    return (shades.clip(0, 255) + 0.5).astype(np.uint8)


def _resize(rows: Bytes, repeats: NDArray[np.intp], settings: Preprocessing) -> Bytes:
    """Of the grey picture `rows[repeats]`."""
    from agents.playing.loops import resampled, taps

    size, height, width = settings.size, len(repeats), rows.shape[1]
    if settings.resize == "bilinear":
        narrow, (read, weights) = resampled(rows.T.copy(), *taps(width, size)).T.copy(), taps(height, size)
        return resampled(narrow, repeats[read], weights)
    return np.rint(_coverage(height, size) @ rows[repeats] @ _coverage(width, size).T).astype(np.uint8)


@cache
def _coverage(source: int, target: int) -> NDArray[np.float32]:
    """(target, source): the share of each output pixel that each input pixel covers, as in OpenCV's INTER_AREA."""
    edges, pixels = np.linspace(0, source, target + 1)[:, None], np.arange(source)
    overlap = (np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)).clip(min=0)
    return (overlap * target / source).astype(np.float32)
