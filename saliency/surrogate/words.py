"""The tree's conditions in words that a participant can read."""

import math
from functools import reduce

from agents.messages import Message, _, capitalised
from saliency.surrogate.features import PLAYER, Feature
from saliency.surrogate.sprites import cast

SIDES = ((_("left of {thing}"), _("right of {thing}")), (_("above {thing}"), _("below {thing}")))
ON_SCREEN = _("on the screen")
PARTS = (("left", "right"), ("top", "bottom"))
HEADINGS = (("left", "right"), ("up", "down"))


def condition(game: str, feature: Feature, low: float, high: float) -> str:
    """What follows "the ball is", when the feature lies from `low` to `high`. An open end is infinite."""
    if math.isinf(low) and math.isinf(high):
        return ON_SCREEN
    if feature.measure == "offset":
        return _offset(low, high, feature.axis, cast(game)[PLAYER].name)
    if feature.measure == "motion":
        return _motion(max(low, -1), min(high, 1), *HEADINGS[feature.axis])
    first, last = PARTS[feature.axis]
    if math.isinf(low):
        return near_edge(first, high + 1)
    if math.isinf(high):
        return near_edge(last, 100 - low)
    return along(feature.axis, low, high + 1)


def near_edge(part: str, percent: float) -> str:
    return Message(f"in the {part} {{share}} of the screen", share=f"{percent:.0f}%")


def along(axis: int, low: float, high: float) -> str:
    way = _("{low} to {high} of the way across the screen"), _("{low} to {high} of the way down the screen")
    return way[axis].of(low=f"{low:.0f}%", high=f"{high:.0f}%")


def beside(axis: int, after: bool, thing: str) -> str:
    return SIDES[axis][after].of(thing=thing)


def away(distance: str, side: str) -> str:
    return _("{distance} {side}", distance=distance, side=side)


def negated(fact: str) -> str:
    return _("not {fact}", fact=fact)


def listed(facts: list[str]) -> str:
    """Joins what is said of one sprite. That it is on the screen follows from anything else."""
    *others, last = [fact for fact in facts if fact != ON_SCREEN] or facts[:1]
    if not others:
        return last
    first = reduce(lambda first, second: _("{first}, {second}", first=first, second=second), others)
    return _("{first} and {second}", first=first, second=last)


def sentence(thing: str, facts: str) -> str:
    return capitalised(_("{thing} is {facts}.", thing=thing, facts=facts))


def _offset(low: float, high: float, axis: int, player: str) -> str:
    if turned := high < 0 or (math.isinf(high) and low <= 0) or (high == 0 and -math.inf < low < 0):
        low, high = -high, -low
    side = beside(axis, not turned, player)
    if low > 0 or low == 0 < high < math.inf:
        if math.isinf(high):
            return side if low == 1 else _("at least {amount}", amount=away(_pixels(low), side))
        far = away(_pixels(high), side)
        return far if low == high else _("{low} to {high}", low=f"{abs(low):.0f}", high=far)
    if math.isinf(low):
        return _("not more than {distance} {side}", distance=_pixels(high), side=side) if high else negated(side)
    if low == high:
        return (_("neither left of nor {side}", side=side), _("neither above nor {side}", side=side))[axis]
    span = _("from {low} left to {high}"), _("from {low} above to {high}")
    return span[axis].of(low=_pixels(low), high=away(_pixels(high), side))


def _motion(low: float, high: float, back: str, forth: str) -> str:
    if low != high:
        return Message(f"not moving {forth if low < 0 else back}")
    return Message(f"moving {back if low < 0 else forth}" if low else f"not moving {back} or {forth}")


def _pixels(count: float) -> str:
    number = f"{abs(count):.0f}"
    return _("{number} pixel", number=number) if abs(count) == 1 else _("{number} pixels", number=number)
