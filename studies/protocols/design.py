"""Who sees what, in which order: pure functions of the study file and a slot's number."""

import itertools
import random
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from analysis.dealing import DealingRules, group_of

if TYPE_CHECKING:
    from studies.studyfile.conditions import Cell
    from studies.studyfile.study import Entry, StudyFile

Decks = Mapping[str, Sequence[str]]  # for each deck, the right answer of each of its items
Strata = Mapping[int, Sequence[str]]  # for each entry that has `strata`, the stratum of each of its items


@dataclass(frozen=True)
class Assignment:
    group: "Cell"  # the between factors' levels
    order: tuple["Cell", ...]  # the within cells, in the order of the rounds
    flipped: bool  # sides
    turn: int  # how many earlier slots are this group's


@dataclass(frozen=True)
class Planned:
    entry: int
    cell: "Cell"  # the person's levels at this stage
    item: int | None = None
    flipped: bool = False
    showing: int = 0  # how many earlier slots have this item under these levels. It decides the variant


def assign(study: "StudyFile", slot: int) -> Assignment:
    groups, orders, rows = study.cells("between"), _orders(study), len(study.cells("within"))
    turn, group = slot // len(groups), groups[group_of(slot, len(groups), study.participants.seed)]
    # Over a cycle the three digits take every combination. The fastest is the row of the Latin square that deals the
    # items. Adding it to the others keeps each of them balanced in a sample that stops short of a cycle.
    rest, rotation = divmod(turn, rows)
    side, order = divmod(rest, len(orders))
    return Assignment(group, orders[(order + rotation) % len(orders)], (side + rotation) % 2 == 1, turn)


def deal(
    study: "StudyFile", held: Mapping["Cell", int], vacant: Iterable[int], opened: int
) -> Iterator[tuple[int, "Cell"]]:
    """The slot and the group of each newcomer: the lowest free slot among the groups with the fewest people.

    `held` counts each group's people, whichever protocol placed them. Free are the `vacant` slots, in rising order,
    and all from `opened` on. Unless the study was amended or someone has left, that gives the slots in turn."""
    groups = study.cells("between")
    people = [held.get(group, 0) for group in groups]
    free = itertools.chain(vacant, itertools.count(opened))
    passed: list[deque[int]] = [deque() for _ in groups]
    while True:
        fewest = min(people)
        while not (offers := [(its[0], index) for index, its in enumerate(passed) if its and people[index] == fewest]):
            passed[group_of(slot := next(free), len(groups), study.participants.seed)].append(slot)
        _, index = min(offers)
        people[index] += 1
        yield passed[index].popleft(), groups[index]


def schedule(
    study: "StudyFile", decks: Decks, slot: int, group: "Cell | None" = None, strata: Strata | None = None
) -> list[Planned]:
    """Every stage after consent. A preview may name the `group`."""
    assignment = assign(study, slot)
    levels = assignment.group if group is None else group
    rng = random.Random(f"{study.participants.seed}:person:{slot}")
    stages: list[Planned] = []
    for rounds, run in itertools.groupby(study.entries, key=lambda entry: entry.rounds):
        entries = list(run)
        for within in [()] if rounds is None else assignment.order:
            cell = study.combine(*levels, *within)
            for entry in entries:
                if entry.step.consent or not study.applies(entry.step, cell):
                    continue
                if trials := entry.step.trials:
                    block = list(_block_trials(study, entry, cell, decks, strata or {}, assignment))
                    stages += rng.sample(block, len(block)) if trials.shuffle else block
                else:
                    stages.append(Planned(entry.index, cell))
    return stages


def williams_square(size: int) -> list[list[int]]:
    """Orders in which everything stands in every place, and follows everything else, equally often."""
    first = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]
    rows = [[(entry + shift) % size for entry in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def dealing_rules(study: "StudyFile", entry: "Entry", decks: Decks, strata: Strata) -> DealingRules:
    trials = entry.step.trials
    assert trials
    answers = tuple(decks[trials.deck])
    layers = tuple(strata[entry.index]) if trials.strata else ("",) * len(answers)
    split, seed = study.clips[trials.clips].split, f"{study.participants.seed}:{study.first_names[trials.clips]}"
    if not (trials.sample or split):
        return DealingRules(answers, layers, trials.repeat, sample_seed=seed)
    alike = (decks[other.deck] for other in study.blocks if other.clips == trials.clips)
    drawn_by = next(tuple(theirs) for theirs in alike if len(theirs) == len(answers))
    shares = (len(split), split.index(trials.block)) if split else ()
    return DealingRules(answers, layers, trials.repeat, trials.sample, drawn_by, seed, *shares)


def _orders(study: "StudyFile") -> list[tuple["Cell", ...]]:
    def cells(order: str) -> list["Cell"]:
        factors = [factor for factor in study.conditions if factor.assign == "within" and factor.order == order]
        return list(itertools.product(*(factor.levels for factor in factors)))

    fixed, varied = cells("fixed"), cells("counterbalanced")
    return [tuple(study.combine(*a, *varied[b]) for a in fixed for b in row) for row in williams_square(len(varied))]


def _block_trials(
    study: "StudyFile", entry: "Entry", cell: "Cell", decks: Decks, strata: Strata, who: Assignment
) -> Iterator[Planned]:
    """The trials of one block, or of its share of one round."""
    trials, within = entry.step.trials, study.cells("within")
    assert trials
    clips = study.clips[trials.clips]
    for item, level, showing in dealing_rules(study, entry, decks, strata).deal(who.turn, len(within)):
        flipped = who.flipped != (clips.alternates and item % 2 == 1)
        if (trials.sample or clips.split) and clips.alternates:
            flipped = (showing + item) % 2 == 1
        if entry.rounds is None or set(within[level]) <= set(cell):
            yield Planned(entry.index, study.combine(*cell, *within[level]), item, flipped, showing)
