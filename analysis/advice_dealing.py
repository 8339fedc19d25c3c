"""On which of a person's trials the advice is wrong. Real people are dealt it here, and so are those whom `power`
simulates. Readable without pandas."""

import math
from collections.abc import Mapping, Sequence

from analysis.sampling import hand

SLACK = 0.005  # so that 0.67 stands for two thirds


def wrong_count(trials: int, right: float) -> int | None:
    """None if no number of these trials gives that share."""
    count = round(trials * (1 - right))
    return count if abs(count - trials * (1 - right)) <= trials * SLACK else None


def wrongly_advised(held: Mapping[int, int], answers: Sequence[str], right: float, seed: str) -> set[int]:
    """Of the items that a person gets in one block under one condition. `held` maps the position of each to how many
    earlier people of the group had it there, and `answers` has the right answer at every position.

    The items take turns, so that in one cycle of people each is wrong equally often. Every cycle is shuffled anew, or
    else an item would be wrong only for the people who get one order of the rounds."""
    positions, count = sorted(held), round(len(held) * (1 - right))
    if not count:
        return set()
    cycle, turn = divmod(min(held.values()), len(held) // math.gcd(len(held), count))
    chosen = hand([""] * len(held), [answers[position] for position in positions], count, turn, f"{seed}:{cycle}")
    return {positions[index] for index in chosen}
