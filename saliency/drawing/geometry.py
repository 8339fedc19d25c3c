"""Takes a map back through the agent's crop and resize, so that it lands on the right pixels."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agents.spec import SCREEN_SHAPE, Preprocessing
from saliency.displays.kinds import OVER_PICTURE, kind_of


def on_screen(
    grid: NDArray[np.float32],
    stride: int,
    view: Preprocessing,
    height: int = SCREEN_SHAPE[0],
    width: int = SCREEN_SHAPE[1],
) -> NDArray[np.float32]:
    """(height, width) from values at the input's pixels 0, stride, 2 * stride... Zero outside the agent's view."""
    top, bottom = view.rows
    screen = np.zeros((height, width), np.float32)
    screen[top:bottom] = _spline(bottom - top, view.size, stride) @ grid @ _spline(width, view.size, stride).T
    return screen


@cache
def _spline(pixels: int, size: int, stride: int) -> NDArray[np.float32]:
    """(pixels, cells): Catmull-Rom weights, which pass through each cell's value and make round blobs."""
    cells = len(range(0, size, stride))
    places = (((np.arange(pixels) + 0.5) * size / pixels - 0.5) / stride).clip(0, cells - 1)
    far = np.abs(places[:, None] - np.arange(cells))
    weights = np.where(far < 1, (1.5 * far - 2.5) * far**2 + 1, -0.5 * (far - 1) * (far - 2).clip(max=0) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def spread(values: NDArray[np.floating], name: str, view: Preprocessing, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A heat's values on the pixels of a screen of that shape. They are zero where it does not reach."""
    top, bottom = (0, shape[0]) if kind_of(name) == OVER_PICTURE else view.rows
    screen = np.zeros(shape[:2], np.float32)
    screen[top:bottom] = resized(values, screen[top:bottom].shape)
    return screen


def resized(values: NDArray[np.floating], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Bilinear, since a cubic would overshoot, and so draw a sign that the map does not have."""
    return np.asarray(
        Image.fromarray(values.astype(np.float32)).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )
