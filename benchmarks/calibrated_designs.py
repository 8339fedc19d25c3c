"""The made-up designs on which error rates are measured, and who answers what in each."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.design import Design, DesignFactor, factor_column
from analysis.inference.sample import Sample
from analysis.reliance import defined_columns
from analysis.sampling import hand, nth_variant
from analysis.stats.layout import MIN_ITEMS
from analysis.stats.simulation import Assignment, SimulatedTrials, Spread, arrange, logit_for
from analysis.stats.variants import NONE

USUAL = Spread(participant=0.6, item=1.0, item_by_condition=0.5)
SLOPES = replace(USUAL, participant_by_condition=0.3)
TIMES = Spread(0.5, 0.4, 0.22, 0.22, residual=0.7)  # one answer's standard deviation is 1


@dataclass(frozen=True)
class SimulatedDesign:
    assignment: Assignment
    people: int
    items: int
    note: str = ""
    spread: Spread = USUAL
    baseline: float = 0.6
    effect: float = 0.15
    weights: tuple[float, ...] = (1, -1)
    dropout: tuple[float, ...] = ()  # the share of each cell's people who stop at a random trial
    missing: float = 0.0
    fewer: int = 0  # people in the second condition, if not as many as in the first
    own_items: bool = False
    rounded: bool = False
    covariate: bool = False
    sample: int = 0  # of the items, for each person
    strata: int = 1
    variants: tuple[int, ...] = ()  # in each cell
    reliance: str = ""  # an advice column, which only some trials have
    first_right: tuple[float, float] = (0.6, 0.6)  # in each cell

    @property
    def name(self) -> str:
        kind = {"between": "between", "within": "within, repeated", "latin": "within, Latin square"}[self.assignment]
        return f"{kind}{self.note and ', ' + self.note}"

    @property
    def label(self) -> str:
        """The first cells of its row."""
        return f"{self.name} | {self.people} | {self.items}"

    @property
    def at_ceiling(self) -> bool:
        return self.spread.residual is None and self.baseline >= 0.9

    def generator(self, *keys: int) -> np.random.Generator:
        """Seeded by the design itself, so that its figures do not depend on which others are run."""
        return np.random.default_rng([zlib.crc32(self.label.encode()), *keys])


def continuous(
    assignment: Assignment, people: int, items: int, note: str = "continuous", **more: bool
) -> SimulatedDesign:
    return SimulatedDesign(assignment, people, items, note, TIMES, baseline=0.0, effect=0.4, **more)


def sampled(
    assignment: Assignment, people: int, sample: int, items: int, note: str = "", **more: Any
) -> SimulatedDesign:
    keys = {"spread": USUAL if assignment == "between" else SLOPES} | more
    return SimulatedDesign(assignment, people, items, f"a sample of {sample}{note}", sample=sample, **keys)


def dealt(
    assignment: Assignment, people: int, items: int, counts: tuple[int, int], note: str = "", **more: Any
) -> SimulatedDesign:
    """Few items are not random, so the effect is stated for them. Variants differ as much as items do elsewhere."""
    spread = replace(USUAL if assignment == "between" else SLOPES, variant=1.0)
    keys = {"spread": spread if items >= MIN_ITEMS else replace(spread, item=0, item_by_condition=0)} | more
    other = "each" if counts[0] == counts[1] else f"against {counts[1] or 'none'}"
    note = f"{counts[0]} variants {other}{note}"
    return SimulatedDesign(assignment, people, items, note, variants=counts, **keys)


def advised(
    assignment: Assignment, people: int, items: int, outcome: str, note: str = "", **more: Any
) -> SimulatedDesign:
    spread = USUAL if assignment == "between" else SLOPES
    return SimulatedDesign(assignment, people, items, f"advice, `{outcome}`{note}", spread, reliance=outcome, **more)


def against_chance(people: int, items: int, options: int, **more: Any) -> SimulatedDesign:
    note = f"one condition against a chance of 1/{options}"
    return SimulatedDesign("between", people, items, note, baseline=1 / options, weights=(1,), **more)


THESE_CLIPS = replace(USUAL, item=0, item_by_condition=0)  # too few to be random, so the effect is stated for them
RATED = Spread(0.5, 0, 0, 0, residual=0.7, variant=0.5)
UNEVEN = ", which does not divide the set"
SENSITIVE = {"baseline": 0.0, "effect": 0.4, "spread": Spread(1, 0.4, 0.4, 0, residual=0.5)}
FOUR = {"note": " in 4 strata, four levels", "strata": 4, "weights": (1, -1, 0, 0)}
NUMBERS = {"note": ", continuous", "baseline": 0.0, "effect": 0.4}
UNLIKE = NUMBERS | {"note": ", people differ much", "effect": 0.25, "spread": Spread(1, 0.4, 0, 0, residual=0.5)}
CEILING = {"note": "95% right", "baseline": 0.95, "effect": 0.03}
FULL = [
    *(SimulatedDesign("between", people, items) for items in (6, 12, 40) for people in (10, 30, 100)),
    SimulatedDesign("between", 60, 40),
    *(
        SimulatedDesign("latin", people, items, spread=SLOPES)
        for people, items in ((10, 6), (30, 12), (100, 6), (10, 40), (100, 40))
    ),
    *(
        SimulatedDesign("within", people, items, spread=SLOPES)
        for people, items in ((10, 6), (30, 12), (100, 6), (30, 40))
    ),
    *(
        SimulatedDesign("between", people, items, **CEILING)
        for people, items in ((10, 6), (10, 40), (30, 12), (100, 6), (100, 40))
    ),
    *(SimulatedDesign("latin", people, items, spread=SLOPES, **CEILING) for people, items in ((30, 12), (60, 40))),
    SimulatedDesign("between", 30, 12, "clips equally sensitive", replace(USUAL, item_by_condition=0)),
    SimulatedDesign("between", 30, 6, "clips and people all alike", Spread(0, 0, 0)),
    SimulatedDesign("between", 10, 12, "10% and 50% drop out", dropout=(0.1, 0.5)),
    SimulatedDesign("between", 30, 12, "10% and 50% drop out", dropout=(0.1, 0.5)),
    SimulatedDesign("between", 100, 40, "10% and 50% drop out", dropout=(0.1, 0.5)),
    SimulatedDesign("latin", 30, 12, "20% of trials missing", SLOPES, missing=0.2),
    SimulatedDesign("between", 60, 40, "each person sees a fifth of the clips", missing=0.8),
    SimulatedDesign("between", 30, 12, "each condition has its own clips", own_items=True),
    SimulatedDesign("between", 15, 12, "2 by 2, main effect", weights=(0.5, 0.5, -0.5, -0.5)),
    SimulatedDesign("between", 30, 12, "2 by 2, interaction", weights=(1, -1, -1, 1)),
    SimulatedDesign("latin", 40, 16, "four levels, two compared", SLOPES, weights=(1, -1, 0, 0)),
    SimulatedDesign("between", 30, 20, "one condition against chance", baseline=0.5, weights=(1,)),
    against_chance(30, 12, 3),
    against_chance(100, 6, 4),
    SimulatedDesign(
        "between", 30, 12, "95% right, 10% and 50% drop out", baseline=0.95, effect=0.03, dropout=(0.1, 0.5)
    ),
    SimulatedDesign("between", 60, 20, "against 15 people", fewer=15),
    SimulatedDesign("between", 60, 20, "against 15 people, 90% right", baseline=0.9, effect=0.05, fewer=15),
    SimulatedDesign("between", 100, 40, "against 10 people, 95% right", baseline=0.95, effect=0.03, fewer=10),
    continuous("between", 10, 6),
    continuous("between", 30, 12),
    continuous("latin", 30, 12),
    continuous("within", 100, 40),
    continuous("between", 30, 12, "five-point rating", rounded=True),
    continuous("between", 15, 12, "continuous, with a covariate", covariate=True),
    SimulatedDesign("between", 60, 12, "against 3 people", fewer=3),
    SimulatedDesign("between", 100, 12, "against 8 people, 95% right", baseline=0.95, effect=0.03, fewer=8),
    SimulatedDesign("between", 100, 3, "against 10 people, 80% right", THESE_CLIPS, baseline=0.8, fewer=10),
    SimulatedDesign("between", 100, 1, "against 15 people, 90% right", THESE_CLIPS, 0.9, 0.05, fewer=15),
    SimulatedDesign("between", 30, 3, spread=THESE_CLIPS),
    against_chance(10, 6, 2),
    against_chance(100, 6, 2),
    against_chance(10, 6, 4),
    against_chance(100, 6, 9),
    against_chance(100, 12, 9),
    against_chance(100, 6, 18),
    against_chance(30, 20, 18),
    against_chance(30, 3, 4, spread=THESE_CLIPS),
]
SAMPLED = [
    *(sampled("latin", people, 16, 80, **FOUR) for people in (20, 32, 40, 100)),
    sampled("latin", 40, 16, 80, **FOUR | NUMBERS | {"note": " in 4 strata, four levels, continuous"}, spread=TIMES),
    sampled("latin", 30, 6, 24),
    sampled("latin", 30, 6, 20, UNEVEN),
    sampled("latin", 30, 8, 24, ", 20% of trials missing", missing=0.2),
    sampled("latin", 30, 6, 24, **UNLIKE),
    sampled("latin", 30, 6, 20, **UNLIKE | {"note": UNEVEN + ", people differ much"}),
    sampled("latin", 60, 6, 20, UNEVEN + ", people and clips differ much", **SENSITIVE),
    sampled("latin", 40, 4, 30, **UNLIKE | {"note": UNEVEN + ", people differ much"}),
    sampled("latin", 60, 2, 13, UNEVEN),
    sampled("latin", 60, 2, 13, UNEVEN + ", people and clips differ much", **SENSITIVE),
    sampled("within", 30, 4, 30),
    *(sampled("between", people, 8, 40) for people in (8, 10, 30)),
    sampled("between", 30, 7, 20),
    sampled("between", 60, 2, 12),
    sampled("between", 60, 1, 12),
    sampled("between", 15, 8, 40, ", 10% and 50% drop out", dropout=(0.1, 0.5)),
    sampled("between", 30, 8, 40, ", against chance", baseline=0.5, weights=(1,)),
    sampled("between", 10, 8, 40, ", against chance", baseline=0.5, weights=(1,)),
]
VARIED = [
    *(dealt("between", people, 3, (10, 0)) for people in (30, 100)),
    dealt("between", 33, 3, (10, 10)),
    dealt("between", 60, 1, (6, 0), **NUMBERS, spread=RATED),
    dealt("latin", 60, 4, (10, 0)),
    dealt("between", 30, 12, (3, 0)),
    dealt("between", 100, 6, (10, 10)),
    *(dealt("between", 60, 3, counts) for counts in ((3, 0), (2, 0), (5, 0), (2, 2), (3, 3), (3, 10))),
    *(dealt("between", 60, 1, (count, 0), **NUMBERS, spread=RATED) for count in (2, 3)),
    dealt("between", 60, 1, (3, 0), **NUMBERS | {"note": ", continuous, all alike"}, spread=replace(RATED, variant=0)),
    dealt("latin", 60, 4, (3, 0)),
    dealt("latin", 60, 4, (2, 3)),
]
ADVISED = [
    *(advised("between", people, items, "over_reliance") for people, items in ((10, 12), (30, 12), (100, 40))),
    advised("between", 30, 12, "under_reliance", baseline=0.15),
    advised("between", 30, 12, "switched"),
    *(advised("between", people, items, "rair") for people, items in ((10, 12), (30, 12), (100, 40))),
    advised("between", 30, 20, "rair", ", first answers 50% and 75% right", first_right=(0.5, 0.75)),
    *(advised("between", people, items, "rsr") for people, items in ((15, 12), (30, 12), (100, 20))),
    advised("latin", 40, 16, "over_reliance"),
    advised("latin", 40, 24, "rair"),
    advised("latin", 40, 24, "rsr"),
]


def pattern(case: SimulatedDesign, rng: np.random.Generator) -> SimulatedTrials:
    dealing = case.sample or case.variants
    trials = _deal(case, rng) if dealing else arrange(case.assignment, case.people, case.items, len(case.weights))
    keep = rng.random(len(trials.cell)) >= case.missing
    if case.reliance:
        keep &= _defined(case, trials, rng)
    if case.fewer:
        keep &= trials.person < case.people + case.fewer
    if case.dropout:
        people = trials.person.max() + 1
        stops = rng.random(people)[trials.person] < np.array(case.dropout)[trials.cell]
        keep &= ~stops | (trials.item < rng.integers(0, case.items, people)[trials.person])  # all in one order
    return replace(trials, item=trials.item + case.own_items * case.items * trials.cell).keep(keep)


def _defined(case: SimulatedDesign, trials: SimulatedTrials, rng: np.random.Generator) -> np.ndarray:
    """The trials that have the outcome. There are two answers, and the key is True. A quarter of each person's advice
    is wrong, on items that rotate, and first answers depend on the person and the item."""
    turn = trials.person // 2 if case.assignment == "latin" else trials.person % case.people
    place = trials.item // 2 if case.assignment == "latin" else trials.item
    advice = (turn + place) % 4 > 0
    spread = replace(USUAL, item_by_condition=0)
    logits = np.array([logit_for(share, spread) for share in case.first_right])[trials.cell]
    for who, sd in ((trials.person, spread.participant), (trials.item, spread.item)):
        logits += rng.normal(0, sd, who.max() + 1)[who]
    first = rng.random(len(logits)) < special.expit(logits)
    return np.array(
        [defined_columns(*given, True)[case.reliance] for given in zip(first.tolist(), advice.tolist(), strict=True)]
    )


def _deal(case: SimulatedDesign, rng: np.random.Generator) -> SimulatedTrials:
    """Samples and variants as a study deals them. The people of one Latin square get the same."""
    cells, seed, rows = len(case.weights), str(rng.random()), []
    strata = [str(item * case.strata // case.items) for item in range(case.items)]
    for turn in range(case.people):
        square = turn // cells if case.assignment == "latin" else turn
        held = dict.fromkeys(range(case.items), square)
        if case.sample:
            held = hand(strata, [""] * case.items, case.sample, square, seed)
        for rank, (item, showing) in enumerate(held.items()):
            for cell in [(turn + rank) % cells] if case.assignment == "latin" else range(cells):
                count = case.variants[cell] if case.variants else 0
                variant = nth_variant(count, showing, f"{seed}:{item if case.sample else ''}") if count else NONE
                rows.append((turn + case.people * cell * (case.assignment == "between"), item, cell, variant))
    return SimulatedTrials(*np.array(rows).T)


def as_sample(case: SimulatedDesign, trials: SimulatedTrials, values: np.ndarray) -> Sample:
    """One study as a test gets it. Each cell is a level of one factor, named by its number."""
    levels = tuple(map(str, range(len(case.weights))))
    factor = DesignFactor(name="x", assign="between" if case.assignment == "between" else "within", levels=levels)
    rows = pd.DataFrame({"participant": trials.person, "item": trials.item}).astype("category")
    rows = rows.assign(value=values, **{factor_column("x"): pd.Categorical.from_codes(trials.cell, levels)})
    if case.variants:
        rows["variant"] = pd.Categorical.from_codes(trials.variant, range(max(case.variants)))
    return Sample(rows, "number" if case.spread.residual else "share", Design(participants=0, factors=(factor,)))
