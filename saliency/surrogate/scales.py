"""Rounds measures to bands that a lay reader can picture, and puts a run of bands in words.

The tree sees only the band, so the words state its questions exactly."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from agents.messages import Message, _
from saliency.surrogate.words import HEADINGS, ON_SCREEN, PARTS, along, away, beside, near_edge, negated

IN_LINE = 0.25  # of the player's size; nearer than this, a sprite is on neither side
LENGTHS = (IN_LINE, 0.5, 1, 2, 3, 4, 6)
SLOW, FAST = 8, 80  # pixels a second; under the first, a sprite only changes its shape


@dataclass(frozen=True)
class Bands:
    cuts: tuple[float, ...]  # band n lies from cut n - 1 to before cut n
    phrase: Callable[[float, float], str]  # what follows "the ball is", for measures between two cuts
    sided: bool = False  # whether the middle band lies between two sides, which one phrase cannot span

    def words(self, low: float, high: float, band: float) -> str:
        """For the bands from `low` to `high`. Of these, a sided scale names the side that `band` is on: "moving left"
        is easier to read than "not moving right", and leads to the same leaf."""
        middle = len(self.cuts) // 2
        if self.sided and band <= middle:
            high = min(high, middle - (band < middle))
        if self.sided and band >= middle:
            low = max(low, middle + (band > middle))
        edges = (-math.inf, *self.cuts, math.inf)
        return self.phrase(edges[int(max(low, 0))], edges[int(min(high, len(self.cuts))) + 1])

    def question(self, limit: int) -> tuple[str, bool]:
        """Words for the shorter end of the scale, and whether that is the end above `limit`."""
        if limit < (len(self.cuts) - 1) / 2:
            return self.words(-math.inf, limit, limit), False
        return self.words(limit + 1, math.inf, limit + 1), True


def place(axis: int) -> Bands:
    """For percent of the screen."""

    def end(part: str, share: float) -> str:
        return Message(f"in the {part} half of the screen") if share == 50 else near_edge(part, share)

    def phrase(low: float, high: float) -> str:
        first, last = PARTS[axis]
        if math.isinf(low) and math.isinf(high):
            return ON_SCREEN
        if math.isinf(low):
            return end(first, high) if high <= 60 else negated(end(last, 100 - high))
        if math.isinf(high):
            return end(last, 100 - low) if low >= 40 else negated(end(first, low))
        return along(axis, low, high)

    return Bands(tuple(range(10, 100, 10)), phrase)


def distance(axis: int, unit: str, origin: str, level: str) -> Bands:
    """For multiples of a `unit`, such as "paddle width", from an `origin`. `level` names the middle band."""

    def amount(size: float) -> str:
        return "½" if size == 0.5 else f"{size:g}"

    def length(size: float) -> str:
        return Message(f"{{number}} {unit}{'s' * (size > 1)}", number=amount(size))

    def phrase(low: float, high: float) -> str:
        if low < 0 < high:
            return level
        near, far = sorted((abs(low), abs(high)))
        side = beside(axis, low > 0, origin)
        if math.isinf(far):
            return side if near == IN_LINE else _("over {amount}", amount=away(length(near), side))
        if near == IN_LINE:
            return _("up to {amount}", amount=away(length(far), side))
        return _("{low} to {high}", low=amount(near), high=away(length(far), side))

    return Bands((*(-size for size in reversed(LENGTHS)), *LENGTHS), phrase, sided=True)


def speed(axis: int) -> Bands:
    """For pixels a second."""

    def phrase(low: float, high: float) -> str:
        if low < 0 < high:
            return (_("not moving sideways"), _("not moving up or down"))[axis]
        near, far = sorted((abs(low), abs(high)))
        motion = Message(f"moving {HEADINGS[axis][low > 0]}")
        if near == FAST:
            return _("{motion} fast", motion=motion)
        return _("{motion} slowly", motion=motion) if far == FAST else motion

    return Bands((-FAST, -SLOW, SLOW, FAST), phrase, sided=True)


def _number(low: float, high: float) -> str:
    low = max(low, 0)
    if math.isinf(high):
        return _("{amount} or more", amount=f"{low:g}")
    if low == high - 1:
        return f"{low:g}"
    return (
        _("{low} to {high}", low=f"{low:g}", high=f"{high - 1:g}") if low else _("under {amount}", amount=f"{high:g}")
    )


NUMBER = Bands(tuple(range(1, 37)), _number)
OPEN = Bands((1,), lambda low, high: _("open") if low > 0 else _("blocked"))
