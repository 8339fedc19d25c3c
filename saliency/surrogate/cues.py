"""What the tree of moves may ask about, in each game."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agents.environments import moves_in
from agents.messages import Message, _
from agents.spec import SCREEN_SHAPE
from saliency.surrogate import scales
from saliency.surrogate.features import PLAYER
from saliency.surrogate.sprites import cast, cast_of
from saliency.surrogate.watching import BALL, Look, centres
from saliency.surrogate.words import beside, sentence

SCREEN = SCREEN_SHAPE[::-1]


@dataclass(frozen=True)
class Cue:
    subject: str  # what a sentence about it begins with
    roles: tuple[int, ...]  # the sprites that it reads
    measure: Callable[[Look], float]
    scale: scales.Bands
    says: Callable[[str, str], str] = sentence  # from the subject and the scale's words
    lead: str = ""  # what stands between the two in a question
    group: str | None = None  # a kind of object, all of which it reads
    needs: "Cue | None" = None  # what tells why it has no value, though its sprites are there


@cache
def cues(game: str) -> tuple[Cue, ...]:
    found = [cue for role in range(len(cast(game))) for axis in (0, 1) for cue in _of_sprite(game, role, axis)]
    moves = moves_in(game)
    if moves.court:
        found += _of_landing(game, 1 - moves.court.axis)
    if kind := cast_of(game).counted:
        found += [_number(game, kind, side) for side in (0, -1, 1)]
        found += [_outermost(kind, "left", min), _outermost(kind, "right", max)]
    if moves.maze:
        found += map(_way, moves.directions)
    return tuple(found)


def measures(look: Look) -> NDArray[np.float32]:
    """(cues,), not rounded; NaN where there is no value."""
    return np.array([cue.measure(look) for cue in cues(look.game)], np.float32)


def bands(game: str, measured: NDArray[np.float32]) -> NDArray[np.float32]:
    """(..., cues): the band of its scale that each measure lies in."""
    rounded = [np.digitize(measured[..., index], cue.scale.cuts) for index, cue in enumerate(cues(game))]
    return np.where(np.isnan(measured), np.nan, np.stack(rounded, axis=-1)).astype(np.float32)


@cache
def speed_cue(game: str, role: int, axis: int) -> Cue:
    return Cue(cast(game)[role].name, (role,), lambda look: look.speeds[role, axis], scales.speed(axis))


def _of_sprite(game: str, role: int, axis: int) -> Iterator[Cue]:
    name, (unit, size), steered = cast(game)[role].name, cast_of(game).unit, moves_in(game).axes[1 - axis]
    if role == PLAYER and not steered:
        return
    yield Cue(name, (role,), lambda look: 100 * look.places[role, axis] / SCREEN[axis], scales.place(axis))
    if cast(game)[role].moves:
        yield speed_cue(game, role, axis)
    if role == PLAYER:
        origin = Message(f"where {cast_of(game).pronoun} was a second ago")
        level = _("about as far across as a second ago"), _("about as high as a second ago")
        drift = scales.distance(axis, unit, origin, level[axis])
        yield Cue(name, (role,), lambda look: (look.places[role, axis] - look.earlier[axis]) / size, drift)
    elif steered:  # along any other axis, the distance from the player says no more than the place
        gap = _from_player(game, axis)
        yield Cue(name, (role, PLAYER), lambda look: (look.places[role, axis] - look.places[PLAYER, axis]) / size, gap)


def _from_player(game: str, axis: int) -> scales.Bands:
    player = cast(game)[PLAYER].name
    level = _("in line with {thing}", thing=player), _("level with {thing}", thing=player)
    return scales.distance(axis, cast_of(game).unit[0], player, level[axis])


def _of_landing(game: str, axis: int) -> list[Cue]:
    """`axis` is the paddle's: 0 runs to the right, 1 down."""
    approach, size = speed_cue(game, BALL, 1 - axis), cast_of(game).unit[1]

    def says(subject: str, place: str) -> str:
        return sentence(subject, _("heading for a spot {place}", place=place))

    def cue(roles: tuple[int, ...], measure: Callable[[Look], float], scale: scales.Bands) -> Cue:
        return Cue(approach.subject, roles, measure, scale, says, "heading for a spot ", needs=approach)

    return [
        cue((BALL,), lambda look: 100 * look.landing / SCREEN[axis], scales.place(axis)),
        cue((BALL, PLAYER), lambda look: (look.landing - look.places[PLAYER, axis]) / size, _from_player(game, axis)),
    ]


def _number(game: str, kind: str, side: int) -> Cue:
    """Counts those to the left of the player (-1), to its right (1), or all (0)."""

    def count(look: Look) -> float:
        offsets = centres(look.found[look.rows_of(kind)])[:, 0] - look.places[PLAYER, 0]
        if not side:
            return len(offsets)
        return math.nan if look.cast[PLAYER] is None else int(np.count_nonzero(side * offsets > 0))

    def says(subject: str, amount: str) -> str:
        return Message(f"The number of {kind}s{where} is {{amount}}.", amount=amount, **sides)

    where, sides = (" to the {side}", {"side": beside(0, side > 0, cast(game)[PLAYER].name)}) if side else ("", {})
    subject = f"the number of {kind}s{where.format(**sides)}"
    return Cue(subject, (PLAYER,) if side else (), count, scales.NUMBER, says, group=kind)


def _outermost(kind: str, side: str, pick: Callable[..., float]) -> Cue:
    def column(look: Look) -> float:
        return 100 * pick(centres(look.found[look.rows_of(kind)])[:, 0], default=math.nan) / SCREEN[0]

    return Cue(Message(f"the {side}most {kind}"), (), column, scales.place(0), group=kind)


def _way(direction: str) -> Cue:
    name = Message(f"the way {'to the ' * (direction in ('left', 'right'))}{direction}")
    return Cue(name, (PLAYER,), lambda look: direction in look.exits if look.exits else math.nan, scales.OPEN)
