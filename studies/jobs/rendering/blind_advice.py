"""Whether some feature goes with wrong advice, or with right advice, more often than chance would have it."""

from collections.abc import Sequence

from scipy.stats import binomtest

BY_CHANCE = 0.05


def lopsided(with_wrong: Sequence[bool]) -> tuple[str, int] | None:
    """A sign test over the items whose versions differ in it. Returns which advice has it, and how often."""
    wrong, items = sum(with_wrong), len(with_wrong)
    if not items or binomtest(wrong, items).pvalue >= BY_CHANCE:
        return None
    return ("wrong", wrong) if 2 * wrong > items else ("right", items - wrong)
