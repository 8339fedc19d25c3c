"""Brings every method's map onto one grid of cells over the network's input, so that methods can be compared."""

import numpy as np
from numpy.typing import NDArray

from agents.spec import SCREEN_SHAPE, Preprocessing
from saliency.displays.kinds import BOXES, FEATURE_NAMES, LABELS, OVER_PICTURE, STRIDE, kind_of, named
from saliency.drawing.geometry import resized, spread
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.scores import Scores

CELL = 5  # pixels of the input. Cells lie around the centres of the default perturbation grid.
Maps = NDArray[np.float64]  # (steps, cells), row by row


def nearest(size: int, stride: int) -> NDArray[np.int64]:
    """For each pixel along one side, the nearest of the centres 0, stride, 2 * stride..."""
    return ((np.arange(size) + stride // 2) // stride).clip(max=(size - 1) // stride)


def cell_of_pixel(size: int) -> NDArray[np.int64]:
    """(size, size): the number of each pixel's cell."""
    along = nearest(size, CELL)
    return along[:, None] * (along[-1] + 1) + along


def on_features(scores: Scores, explanation: Explanation, names: tuple[str, ...]) -> Maps:
    """Where the agent sees features, each is a cell."""
    if (name := features_in(scores, explanation, names)) is None:
        raise SaliencyError(
            f"the checks of quality need a score for each feature, and {explanation.explain!r} has none."
        )
    return np.abs(scores[name]).astype(np.float64)


def features_in(scores: Scores, explanation: Explanation, names: tuple[str, ...]) -> str | None:
    """The array that has a score for each feature."""
    bars = (name for name in named(scores.arrays, "bars") if tuple(scores[LABELS + name][0]) == names)
    targets = explanation.targets if FEATURE_NAMES in scores.arrays else ()
    return next(iter(targets), None) or next(bars, None)


def on_cells(scores: Scores, explanation: Explanation, view: Preprocessing) -> Maps:
    """How much each cell matters. An object's sign is dropped: one that harms matters too."""
    if not (name := next(iter(scores.maps(explanation)), None) or scores.objects(explanation)):
        raise SaliencyError(f"the checks of quality need a map, and the method {explanation.explain!r} shows none.")
    values, along = np.abs(scores[name]).astype(np.float64), nearest(view.size, CELL)
    if values.ndim == 2:
        return np.stack([_boxes(*step, view).ravel() for step in zip(scores[BOXES], values, strict=True)])
    stride = int(scores[STRIDE][0]) if STRIDE in scores.arrays else 1
    if STRIDE not in scores.arrays:
        values = np.stack([_on_input(frame, name, view) for frame in values])
    shares = np.zeros((along[-1] + 1, values.shape[-1]))
    np.add.at(shares, (along, nearest(view.size, stride)), 1)
    shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(shares @ values @ shares.T).reshape(len(values), -1)


def _on_input(values: NDArray[np.float64], name: str, view: Preprocessing) -> NDArray[np.float32]:
    """(size, size), from a heat of any size."""
    if kind_of(name) == OVER_PICTURE:
        values = spread(values, name, view, (max(SCREEN_SHAPE[0], view.rows[1]), SCREEN_SHAPE[1]))[
            slice(*view.rows)
        ].astype(np.float64)
    return resized(values, (view.size, view.size))


def _boxes(boxes: NDArray[np.integer], values: NDArray[np.float64], view: Preprocessing) -> NDArray[np.float64]:
    """Each cell takes the largest value among the objects that touch it."""
    along, (first, last) = nearest(view.size, CELL), view.rows
    rows, columns = (along[np.arange(pixels) * view.size // pixels] for pixels in (last - first, SCREEN_SHAPE[1]))
    cells = np.zeros((along[-1] + 1,) * 2)
    for (top, left, bottom, right), value in zip(boxes.tolist(), values, strict=True):
        touched = np.ix_(rows[max(top - first, 0) : max(bottom - first, 0)], columns[left:right])
        cells[touched] = np.maximum(cells[touched], value)
    return cells
