"""The activation functions, on a row of lanes."""

from numba.extending import register_jitable

from agents.incremental.lanes import Lanes, shift_to_exponent

LINEAR, RELU, ELU = range(3)
ROUNDER = 1.5 * 2**23 + 127  # adding it to a float32 leaves the nearest whole number, plus 127, in the lowest bits


@register_jitable(forceinline=True)
def _exponential(x: Lanes) -> tuple[Lanes, Lanes]:
    """(s, p) with exp(x) = s + s * p, for x up to 80. Near x = 0, s is 1 and p is exp(x) - 1 in full precision."""
    x = max(x, -80.0)
    rounded = x * 1.4426950408889634 + ROUNDER
    twos = rounded - ROUNDER
    r = x - twos * 0.693359375 + twos * 2.12194440e-4  # ln 2 in two parts, of which the first multiplies exactly
    series = 1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))))
    return shift_to_exponent(rounded), r + r * r * series


@register_jitable(forceinline=True)
def exp(x: Lanes) -> Lanes:
    scale, rest = _exponential(x)
    return scale + scale * rest


@register_jitable(forceinline=True)
def expm1(x: Lanes) -> Lanes:
    scale, rest = _exponential(x)
    return (scale - 1.0) + scale * rest


@register_jitable(forceinline=True)
def activated(kind: int, z: Lanes) -> Lanes:
    if kind == ELU:
        return max(z, 0.0) + expm1(min(z, 0.0))
    return max(z, 0.0) if kind == RELU else z
