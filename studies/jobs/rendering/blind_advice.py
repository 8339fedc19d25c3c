"""Whether some feature goes with wrong advice, or with right advice, more often than chance would have it."""

from collections.abc import Sequence

from scipy.stats import binomtest

BY_CHANCE = 0.05


def lopsided(with_wrong: Sequence[bool], size: int) -> tuple[str, int, float] | None:
    """A sign test over those of `size` items whose versions differ in it. Returns which advice has it, how often, and
    the share that a rule on it gets right, which has to guess at the other items."""
    wrong, items = sum(with_wrong), len(with_wrong)
    if not items or binomtest(wrong, items).pvalue >= BY_CHANCE:
        return None
    hits = max(wrong, items - wrong)
    return "wrong" if hits == wrong else "right", hits, (hits + (size - items) / 2) / size
