"""A study's blocks of trials, with all that decides who answers what. Readable without pandas."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, product
from typing import NamedTuple

from analysis.dealing import DealingRules, group_of, variant_of
from analysis.design import Block, Design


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


@dataclass(frozen=True)
class TrialFlow:
    steps: tuple[TrialStep, ...]  # practice is not among them
    seed: int = 0

    @classmethod
    def outlined(cls, design: Design) -> "TrialFlow":
        """As far as a design tells it: everyone gets every block, and each item fills all its block's columns."""
        return cls(tuple(_outlined(block, design) for block in design.scored_blocks))

    def only(self, blocks: Iterable[str]) -> "TrialFlow":
        names = set(blocks)
        return replace(self, steps=tuple(step for step in self.steps if step.block in names))

    def items(self, column: str) -> int:
        """How many different items fill this column. Conditions' own moments count as one item for each place."""
        return sum(map(len, self._positions(column).values()))

    def resized(self, items: int, column: str) -> "TrialFlow":
        """With this many items that fill the column. Each set grows or shrinks in proportion."""
        planned, sizes, before = self.items(column), {}, 0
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
        for person, step in product(range(people), self.steps):
            own = cells[group_of(person, len(cells), self.seed)]
            for position, within, showing in step.rules.deal(person // len(cells), len(own)):
                if shown := step.showings.get(own[within]):
                    item, sampled = shown.items[position], bool(step.rules.sample)
                    many = len(item.variants)
                    variant = item.variants[
                        many > 1 and variant_of(many, position, showing, self.seed, sampled=sampled)
                    ]
                    acting = shown.acting_on.get(column, shown.acting)
                    yield DealtTrial(person, own[within], acting, step.block, step.deck, item.name, variant, item.lacks)

    def _positions(self, column: str) -> dict[str, set[int]]:
        decks: dict[str, set[int]] = {}
        for step in self.steps:
            decks.setdefault(step.deck, set()).update(step.positions(column))
        return decks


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

    def showing(cell: str) -> Showing:
        variants = tuple(map(str, range(block.variants.get(cell, 0)))) or ("",)
        own = f"@{cell}" * (len(block.item_names) > size)  # some conditions have moments of their own
        return Showing(tuple(FlowItem(name + own, variants) for name in names), cell)

    return TrialStep(block.name, "/".join([block.task, *names]), rules, {cell: showing(cell) for cell in design.cells})
