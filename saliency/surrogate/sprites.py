"""Follows a fixed cast of sprites through a game, so that every step gives the same row of numbers."""

import colorsys
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agents.environments import environment
from agents.environments.cast import Cast, CastMember
from agents.environments.frames import Screen
from agents.messages import _
from agents.objects import Box, detect
from agents.playing import Step
from saliency.errors import SaliencyError

JUMP = 24  # pixels; a sprite that is further from its last place is a new one
LARGEST_REGION = 32  # pixels a side; a larger region of an unknown game is scenery
HUES = ((15, "red"), (45, "orange"), (70, "yellow"), (170, "green"), (260, "blue"), (335, "purple"), (360, "red"))


# In a game without a cast the player is not known, and sprites go by their colour.
BY_COLOUR = tuple(
    CastMember(
        name=_("the {colour} object", colour=colour),
        kind=str(colour),
        absent=_("There is no {colour} object.", colour=colour),
    )
    for colour in (_("red"), _("orange"), _("yellow"), _("green"), _("blue"), _("purple"), _("light"), _("dark"))
)


@dataclass(frozen=True)
class SeenSprites:
    step: Step
    boxes: tuple[Box | None, ...]  # one for each role, as the detector gives it
    sprites: NDArray[np.float32]  # (roles, 4): column, row, and the sign of the motion along each; NaN if absent


def has_cast(game: str) -> bool:
    return environment(game).cast is not None


def cast(game: str) -> tuple[CastMember, ...]:
    return known.parts if (known := environment(game).cast) else BY_COLOUR


def cast_of(game: str) -> Cast:
    if (known := environment(game).cast) is None:
        raise SaliencyError(f"the environment {game} names no `cast`, so a surrogate has no words for its moves.")
    return known


def follow(steps: Iterable[Step]) -> Iterator[SeenSprites]:
    """Motion is read against the step before. Where that was not given, the video frame before stands in."""
    before: list[Box] = []
    expected, anchor = None, (190.0, 80.0)
    for step in steps:
        if step.index != expected:
            before = _sprites(step.frames.previous, step.game)
        now = _sprites(step.picture, step.game)
        roles = cast(step.game)
        if has_cast(step.game):
            anchor = next((box.centre for box in now if box.kind == roles[0].kind), anchor)
            boxes = [_ranked(now, role.kind, anchor, role.rank) for role in roles]
        else:
            boxes = [_liveliest(now, before, role.kind) for role in roles]
        sprites = np.array(
            [_describe(box, before if role.moves else []) for role, box in zip(roles, boxes, strict=True)], np.float32
        )
        if not has_cast(step.game):
            boxes = [box and replace(box, kind="region") for box in boxes]
        yield SeenSprites(step, tuple(boxes), sprites)
        before, expected = now, step.index + 1


def counterpart(box: Box, others: Sequence[Box]) -> Box | None:
    """The same sprite among the boxes of a neighbouring frame."""
    other = _ranked(others, box.kind, box.centre)
    return other if other and math.dist(other.centre, box.centre) <= JUMP else None


def _ranked(boxes: Sequence[Box], kind: str, point: tuple[float, float], rank: int = 0) -> Box | None:
    ordered = sorted((box for box in boxes if box.kind == kind), key=lambda box: math.dist(box.centre, point))
    return ordered[rank] if rank < len(ordered) else None


def _liveliest(now: Sequence[Box], before: Sequence[Box], kind: str) -> Box | None:
    """The largest that has just moved, or else the largest."""
    still = {box for box in before if box.kind == kind}
    return max(
        (box for box in now if box.kind == kind),
        key=lambda box: (box not in still, (box.bottom - box.top) * (box.right - box.left)),
        default=None,
    )


def _describe(box: Box | None, before: Sequence[Box]) -> tuple[float, ...]:
    if box is None:
        return (math.nan,) * 4
    (row, column), (old_row, old_column) = box.centre, (counterpart(box, before) or box).centre
    # Half a pixel is a change of shape, such as a mouth that opens.
    return column, row, np.sign(math.trunc(column - old_column)), np.sign(math.trunc(row - old_row))


def _sprites(screen: Screen, game: str) -> list[Box]:
    boxes = detect(screen, game)
    if has_cast(game):
        return boxes
    small = (box for box in boxes if max(box.bottom - box.top, box.right - box.left) <= LARGEST_REGION)
    return [replace(box, kind=_colour_of(screen, box)) for box in small]


def _colour_of(screen: Screen, box: Box) -> str:
    """A region reaches its box's top row, where it differs from what lies above."""
    row, above = (screen[y, box.left : box.right].tolist() for y in (box.top, box.top - 1))
    return _colour_name(*next((own for own, other in zip(row, above, strict=True) if own != other), row[0]))


@cache
def _colour_name(red: int, green: int, blue: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(red / 255, green / 255, blue / 255)
    if saturation < 0.2:
        return "light" if value >= 0.5 else "dark"
    return next(name for end, name in HUES if hue * 360 <= end)
