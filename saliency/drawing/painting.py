"""One frame of a condition, from the game's picture and that step's scores."""

import numpy as np

from agents.environments.frames import Screen
from agents.spec import Preprocessing
from saliency.displays.kinds import FEATURE_NAMES, Arrays
from saliency.drawing import beside, boxes, heat
from saliency.drawing.player import Ring
from saliency.explanation import Explanation
from saliency.scale import Scale
from saliency.scores import Scores

GUTTER = 4  # pixels between panels
LARGE = 260  # a screen with a longer side is not enlarged


class Painter:
    """For scores that have the same arrays as these. A plain clip has none."""

    def __init__(
        self, explanation: Explanation, scores: Scores | None, scale: Scale | None, view: Preprocessing
    ) -> None:
        self._how = (explanation, scale, view)
        self._maps = scores.maps(explanation) if scores else []
        self._objects = scores.objects(explanation) if scores else None
        self.detail = detail(explanation, scores)
        # Displays that stand beside the game anyway need no copy of it to lie on.
        self._beside = explanation.layout == "beside" and bool(self.detail == 1 or self._maps or self._objects)

    def ground(self, game: Screen) -> Screen:
        """What the map is drawn on."""
        return heat.dimmed(game) if self._beside else game

    def overlay(self, ground: Screen, row: Arrays | None) -> Screen:
        explanation, scale, view = self._how
        if row and scale and self._maps:
            ground = heat.draw(ground, row, self._maps, explanation, scale, view)
        return boxes.draw(ground, row, self._objects, explanation, scale) if row and scale and self._objects else ground

    def game(self, game: Screen, row: Arrays | None, ring: Ring | None) -> Screen:
        """The game with its map, at the screen's size."""
        drawn = self.overlay(self.ground(game), row)
        drawn = ring.on(drawn) if ring else drawn
        return _joined([game, drawn], GUTTER) if self._beside else drawn

    def columns(self, game: Screen, row: Arrays | None) -> list[Screen]:
        """The displays that stand beside that."""
        explanation, scale, view = self._how
        return beside.columns(game, row, explanation, scale, view) if self.detail > 1 and row and scale else []

    def __call__(self, game: Screen, row: Arrays | None, ring: Ring | None) -> Screen:
        drawn, (explanation, scale, view) = self.game(game, row, ring), self._how
        if is_large(game.shape) and self.detail > 1 and row and scale:
            drawn = _joined([drawn, *beside.pictures(game, row, explanation, scale, view, detail=1)], GUTTER)
            return np.vstack([drawn, *beside.beneath(row, explanation, scale, drawn.shape[1])])
        columns = self.columns(game, row)
        return _joined([finer(drawn, self.detail), *columns], GUTTER * self.detail) if columns else drawn


def _joined(parts: list[Screen], gap: int) -> Screen:
    gutter = np.zeros_like(parts[0][:, :gap])
    return np.hstack([piece for part in parts for piece in (gutter, part)][1:])


def detail(explanation: Explanation, scores: Scores | None) -> int:
    """How many pixels of a frame stand for one of a small screen, along each side."""
    names = list(scores.arrays) if explanation.method and scores else []
    return beside.DETAIL if FEATURE_NAMES in names or beside.among(names) else 1


def is_large(shape: tuple[int, ...]) -> bool:
    return max(shape[:2]) > LARGE


def finer(picture: Screen, times: int) -> Screen:
    return picture if times == 1 else picture.repeat(times, axis=0).repeat(times, axis=1)
