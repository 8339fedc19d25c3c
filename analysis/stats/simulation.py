"""Made-up studies with known truth, for power and for checking error rates. Nothing here describes people."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import optimize, special

from analysis.stats.layout import Groups

Assignment = Literal["between", "within", "latin"]

NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(61)  # for means over a standard normal variable
MASSES = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Spread:
    """Standard deviations: in logits for right-or-wrong answers, otherwise in the outcome's units."""

    participant: float = 0.6
    item: float = 1.0
    item_by_condition: float = 0.5
    participant_by_condition: float = 0.0
    residual: float | None = None  # None makes the outcome right-or-wrong
    variant: float | None = None  # of an item's variants, in the cells that have any

    @property
    def latent(self) -> float:
        parts = (self.participant, self.item, self.item_by_condition, self.participant_by_condition)
        return float(np.linalg.norm(parts))


@dataclass(frozen=True)
class SimulatedTrials:
    """Whole numbers from 0, one a trial."""

    person: np.ndarray
    item: np.ndarray
    cell: np.ndarray
    variant: np.ndarray | None = None  # below 0 where the item has none

    def keep(self, mask: np.ndarray) -> "SimulatedTrials":
        variant = None if self.variant is None else self.variant[mask]
        return SimulatedTrials(self.person[mask], self.item[mask], self.cell[mask], variant)


def arrange(assignment: Assignment, people: int, items: int, cells: int = 2) -> SimulatedTrials:
    """`people` answer in each cell. `within` shows everyone each item in every cell, `latin` in one cell."""
    person, item, cell = (axis.ravel() for axis in np.indices((people, items, cells)))
    if assignment == "between":
        return SimulatedTrials(person + people * cell, item, cell)
    trials = SimulatedTrials(person, item, cell)
    return trials.keep((person + item) % cells == cell) if assignment == "latin" else trials


def accuracy(logit: float, spread: Spread) -> float:
    """The share right over all people and items."""
    return float(special.expit(logit + spread.latent * NODES) @ MASSES)


def logit_for(share: float, spread: Spread) -> float:
    return optimize.brentq(lambda logit: accuracy(logit, spread) - share, -100, 100)


def draw(
    trials: SimulatedTrials,
    means: np.ndarray,
    spread: Spread,
    studies: int,
    rng: np.random.Generator,
    which: np.ndarray | None = None,
) -> np.ndarray:
    """Outcomes as (trials, studies), with new people and items for each study. `means` are the cells' true means,
    unless `which` says for each trial which of them it has."""
    binary = spread.residual is None
    which, cells = (trials.cell, len(means)) if which is None else (which, trials.cell.max() + 1)
    centres = np.array([logit_for(mean, spread) for mean in means]) if binary else np.asarray(means, float)
    latent = np.repeat(centres[which, None], studies, axis=1)
    if spread.variant and trials.variant is not None and (dealt := trials.variant >= 0).any():
        stimuli = Groups(trials.item[dealt], trials.variant[dealt], trials.cell[dealt])
        if binary:  # more variance would pull these cells' accuracy toward a half
            wider = replace(spread, item=float(np.hypot(spread.item, spread.variant)))
            latent[dealt] = np.array([logit_for(mean, wider) for mean in means])[which[dealt], None]
        latent[dealt] += rng.normal(0, spread.variant, (len(stimuli), studies))[stimuli.of]
    for who, overall, by_cell in (
        (trials.person, spread.participant, spread.participant_by_condition),
        (trials.item, spread.item, spread.item_by_condition),
    ):
        count = who.max() + 1
        effects = rng.normal(0, overall, (count, 1, studies)) + rng.normal(0, by_cell, (count, cells, studies))
        latent += effects[who, trials.cell]
    if spread.residual is None:
        return (rng.random(latent.shape) * (1 + np.exp(-latent)) < 1).astype(float)
    return latent + rng.normal(0, spread.residual, latent.shape)
