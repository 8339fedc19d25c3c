"""A study's blocks of trials, with all that decides who answers what. Readable without pandas."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, product
from typing import NamedTuple

from analysis.advice_dealing import wrongly_advised
from analysis.dealing import DealingRules, DealtItem, group_of, variant_of
from analysis.design import Block, BlockDealing, DealtAdvice, Design


@dataclass(frozen=True)
class FlowItem:
    name: str
    variants: tuple[str, ...] = ("",)
    lacks: tuple[str, ...] = ()  # those of its block's columns that it leaves empty, as `correct` without a key


@dataclass(frozen=True)
class Showing:
    """What a step shows to people in one condition."""

    items: tuple[FlowItem, ...]
    acting: str  # the condition that bears on their answers. Before conditions differ it is not their own
    acting_on: dict[str, str] = field(default_factory=dict)  # by column, for parts of a trial that show other levels


@dataclass(frozen=True)
class TrialStep:
    block: str
    deck: str  # steps with the same deck share their items
    rules: DealingRules
    showings: dict[str, Showing]  # by condition. People in the others skip the step

    def positions(self, column: str) -> set[int]:
        """Of the items that fill this column."""
        return {at for one in self.showings.values() for at, item in enumerate(one.items) if column not in item.lacks}

    def resized(self, size: int) -> "TrialStep":
        """On a set of this many items, which take after its own in turn. A sample stays as large, and has no strata."""
        rules, own = self.rules, len(self.rules.answers)
        if size == own:
            return self
        answers, drawn_by = (
            tuple(one[at % own] for at in range(size)) for one in (rules.answers, rules.sample_answers or rules.answers)
        )
        sample = rules.sample and min(rules.sample, size)
        rules = replace(rules, answers=answers, strata=("",) * size, sample=sample, sample_answers=drawn_by)

        def items(showing: Showing) -> tuple[FlowItem, ...]:
            copies = zip(range(size), cycle(showing.items))
            return tuple(item if at < own else replace(item, name=f"{item.name}\n{at}") for at, item in copies)

        showings = {name: replace(one, items=items(one)) for name, one in self.showings.items()}
        return replace(self, rules=rules, showings=showings)


class DealtTrial(NamedTuple):
    person: int
    condition: str
    acting: str
    block: str
    deck: str
    item: str
    variant: str
    lacks: tuple[str, ...]
    wrong_advice: bool


@dataclass(frozen=True)
class TrialFlow:
    steps: tuple[TrialStep, ...]  # practice is not among them
    seed: int = 0
    baseline: tuple[str, ...] = ()  # blocks that are dealt for the adjustment, and whose items do not count

    @classmethod
    def outlined(cls, design: Design) -> "TrialFlow":
        """As far as a design tells it. A block without `dealing` goes to everyone, and has the whole effect."""
        return cls(tuple(_outlined(block, design) for block in design.scored_blocks))

    def outline(self, block: str) -> BlockDealing:
        """What `outlined` needs to deal a block as this flow does."""
        showings = {cell: one for step in self.steps if step.block == block for cell, one in step.showings.items()}
        lacking: dict[str, set[int]] = defaultdict(set)
        for one in showings.values():
            for position, column in ((at, column) for at, item in enumerate(one.items) for column in item.lacks):
                lacking[column].add(position)
        return BlockDealing(
            acting={cell: one.acting for cell, one in showings.items()},
            acting_on={cell: one.acting_on for cell, one in showings.items() if one.acting_on},
            lacking={column: tuple(sorted(positions)) for column, positions in sorted(lacking.items())},
        )

    def only(self, blocks: Iterable[str]) -> "TrialFlow":
        names = set(blocks)
        return replace(self, steps=tuple(step for step in self.steps if step.block in names))

    def items(self, column: str) -> int:
        """How many different items fill this column. Conditions' own moments count as one item for each place."""
        return sum(map(len, self._positions(column).values()))

    def resized(self, items: int, column: str) -> "TrialFlow":
        """With this many items that fill the column. Each set grows or shrinks in proportion."""
        planned, sizes, before = self.items(column), {step.deck: len(step.rules.answers) for step in self.steps}, 0
        if items == planned:
            return self
        for deck, filled in self._positions(column).items():
            wanted = (before + len(filled)) * items // planned - before * items // planned
            own = next(len(step.rules.answers) for step in self.steps if step.deck == deck)
            rounds, last = divmod(wanted - 1, len(filled) or 1)
            sizes[deck], before = wanted and rounds * own + sorted(filled)[last] + 1, before + len(filled)
        return replace(self, steps=tuple(step.resized(sizes[step.deck]) for step in self.steps if sizes[step.deck]))

    def deal(self, design: Design, people: int, column: str = "") -> Iterator[DealtTrial]:
        """The trials of the first slots, as enrolment deals them but for their order. `acting` is for `column`."""
        cells = conditions_by_group(design)
        advice = {block.name: block.advice for block in design.blocks}
        for person, step in product(range(people), self.steps):
            own = cells[group_of(person, len(cells), self.seed)]
            dealt = list(step.rules.deal(person // len(cells), len(own)))
            wrong = [_wrong(advice[step.block].get(cell), step.rules, dealt, at) for at, cell in enumerate(own)]
            for position, within, showing in dealt:
                if shown := step.showings.get(own[within]):
                    item, sampled = shown.items[position], bool(step.rules.sample)
                    many = len(item.variants)
                    variant = item.variants[
                        many > 1 and variant_of(many, position, showing, self.seed, sampled=sampled)
                    ]
                    acting = shown.acting_on.get(column, shown.acting)
                    what = (step.block, step.deck, item.name, variant, item.lacks, position in wrong[within])
                    yield DealtTrial(person, own[within], acting, *what)

    def _positions(self, column: str) -> dict[str, set[int]]:
        decks: dict[str, set[int]] = {}
        for step in (step for step in self.steps if step.block not in self.baseline):
            decks.setdefault(step.deck, set()).update(step.positions(column))
        return decks


def _wrong(advice: DealtAdvice | None, rules: DealingRules, dealt: list[DealtItem], within: int) -> set[int]:
    """The positions with wrong advice, of a person's items under one within condition."""
    held = {one.position: one.showing for one in dealt if one.within == within} if advice else {}
    if not advice or advice.per_move:
        return set()
    if advice.wrong_at:  # In a resized set, the items take after the first ones in turn.
        size = round(len(advice.wrong_at) / (1 - advice.right))
        return {position for position in held if position % size in advice.wrong_at}
    return wrongly_advised(held, rules.answers, advice.right, rules.sample_seed)


def conditions_by_group(design: Design) -> list[list[str]]:
    """For each group of people, the conditions that they get: one for each combination of the within levels."""
    between = [factor.name for factor in design.factors if factor.assign == "between"]
    groups: dict[Sequence[str], list[str]] = {}
    for name, levels in zip(design.cells, product(*(factor.levels for factor in design.factors)), strict=True):
        own = tuple(level for factor, level in zip(design.factors, levels, strict=True) if factor.name in between)
        groups.setdefault(own, []).append(name)
    return list(groups.values())


def _outlined(block: Block, design: Design) -> TrialStep:
    size = block.sampled_from or block.items
    names = block.item_names[:size] or [f"{block.name}-{number}" for number in range(size)]
    strata = tuple(str(number) for number, members in enumerate(block.strata or [size]) for _ in range(members))
    rules = DealingRules(("",) * size, strata, block.repeated, block.items if block.sampled_from else None)
    if block.name in block.split:
        rules = replace(rules, sample=None, shares=len(block.split), share=block.split.index(block.name))

    known = block.dealing or BlockDealing(acting={cell: cell for cell in design.cells})
    empty = {column: set(positions) for column, positions in known.lacking.items()}
    lacks = [tuple(column for column in empty if at in empty[column]) for at in range(len(names))]

    def showing(cell: str) -> Showing:
        variants = tuple(map(str, range(block.variants.get(cell, 0)))) or ("",)
        own = f"@{cell}" * (len(block.item_names) > size)  # some conditions have moments of their own
        items = tuple(FlowItem(name + own, variants, its) for name, its in zip(names, lacks, strict=True))
        return Showing(items, known.acting[cell], known.acting_on.get(cell, {}))

    return TrialStep(block.name, "/".join([block.task, *names]), rules, {cell: showing(cell) for cell in known.acting})
