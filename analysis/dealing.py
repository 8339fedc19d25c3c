"""Which trials the holder of a slot gets. Real people are dealt theirs here, and so are those whom `power` simulates.
Readable without pandas."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from analysis.sampling import hand, nth_variant


class DealtItem(NamedTuple):
    position: int  # in the clip set
    within: int  # the number of the within condition
    showing: int  # how many earlier slots have this item under these levels. It decides the variant


@dataclass(frozen=True)
class DealingRules:
    """How a block shares out a clip set. Each tuple has an entry for each item."""

    answers: tuple[str, ...]  # the right ones, or "" where there is none or it is not known yet
    strata: tuple[str, ...]
    repeat: bool = False  # each item comes under every within condition
    sample: int | None = None
    # Blocks on one clip set cut it alike, though their tasks have other answers. So they share these two.
    sample_answers: tuple[str, ...] = ()
    sample_seed: str = ""
    shares: int = 1  # the number of blocks among which the set is split
    share: int = 0  # this block's place among them

    def deal(self, turn: int, within: int) -> Iterator[DealtItem]:
        """`turn` counts the earlier slots of the person's group, and `within` the study's within conditions."""
        # The people of one Latin square get the same items, so that each item comes once under each level.
        square = turn if self.repeat else turn // within
        held = dict.fromkeys(range(len(self.answers)), square)
        if self.sample:
            held = hand(self.strata, self.sample_answers or self.answers, self.sample, square, self.sample_seed)
        elif self.shares > 1:
            held = self._share(turn, within)
        # Dealing in the order of strata and right answers gives every condition its share of each.
        in_order = sorted(held, key=lambda position: (self.strata[position], self.answers[position]))
        ranks = {position: rank for rank, position in enumerate(in_order)}
        for position, showing in held.items():
            for level in range(within) if self.repeat else [(ranks[position] + turn) % within]:
                yield DealtItem(position, level, showing)

    def _share(self, turn: int, within: int) -> dict[int, int]:
        """Each share has its part of every right answer. The rotations come in shuffled cycles, so that none goes
        together with one side or one order of the rounds."""
        square, row = divmod(turn, within)
        number = (nth_variant(self.shares, square, f"{self.sample_seed}:split") + self.share) % self.shares
        size, cycle = len(self.answers) // self.shares, square // self.shares
        items = hand(self.strata, self.sample_answers or self.answers, size, number, self.sample_seed)
        return dict.fromkeys(items, cycle * within + row if self.repeat else cycle)


def group_of(slot: int, groups: int, seed: int) -> int:
    """Slots go to the groups in shuffled blocks, so that groups never differ by more than one person."""
    return _block(seed, groups, slot // groups)[slot % groups]


def variant_of(count: int, position: int, showing: int, seed: int, *, sampled: bool) -> int:
    """The variant whose turn it is. Where items have the same variants, a person gets the same one of each.
    Not so in a sample: whole rounds of people would then get one variant, until each item had been seen."""
    return nth_variant(count, showing, f"{seed}:{position if sampled else ''}")


@lru_cache(maxsize=4096)
def _block(seed: int, groups: int, turn: int) -> Sequence[int]:
    block = list(range(groups))
    random.Random(f"{seed}:block:{turn}").shuffle(block)
    return block
