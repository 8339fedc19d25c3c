"""What a game shows at a decision."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Screen = NDArray[np.uint8]  # (rows, columns, 3)
Boxes = NDArray[np.int64]  # (boxes, 5): the index of a kind of object, then top, left, bottom, right
Point = tuple[float, float]  # row, column


@dataclass(frozen=True)
class Frames:
    """The last two video frames before a decision."""

    last: Screen
    previous: Screen
    flicker: bool = False  # whether some sprites are drawn on alternate frames only
    observation: NDArray[np.float32] | None = None  # the agent's input, where that is not made from the screen
    paired: Screen | None = None  # what max-pooling takes beside `last`, where that is not `previous`
    fresh: bool = False  # whether an episode starts here in the middle of a game, so that the agent forgets its stack

    @property
    def picture(self) -> Screen:
        """What a person sees, whose eye merges frames that flicker."""
        if not self.flicker:
            return self.last
        colours, counts = np.unique(self.last[::7, ::7].reshape(-1, 3).view("V3"), return_counts=True)
        red, green, blue = colours[counts.argmax()].tobytes()
        empty = (self.last[..., 0] == red) & (self.last[..., 1] == green) & (self.last[..., 2] == blue)
        return np.where(empty[..., None], self.previous, self.last)


class LateFrames(Frames):
    """The agent sees features, so the picture is drawn only if somebody looks."""

    _draw: Callable[[], Screen]

    def __init__(self, observation: NDArray[np.float32], draw: Callable[[], Screen]) -> None:
        vars(self).update(observation=observation, _draw=draw)

    @cached_property
    def last(self) -> Screen:
        return self._draw()

    @property
    def previous(self) -> Screen:
        return self.last
