"""A batch of made-up studies of one size, as a test's power sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import AnalysisError
from analysis.stats.crossed import Contrast, contrast
from analysis.stats.layout import CrossedLayout, Groups
from analysis.stats.shares import score_form
from analysis.stats.simulation import SimulatedTrials


@dataclass(frozen=True)
class SimulatedStudies:
    test: str
    trials: SimulatedTrials
    condition: np.ndarray  # (trials,): which of the simulated conditions, from 0
    values: np.ndarray  # (trials, studies)
    layout: CrossedLayout
    weights: np.ndarray  # (cells,)
    alternative: str
    null: float  # the contrast where there is no effect: 0, or the chance level
    bound: float  # the smallest effect of interest
    least_error: float = 0.0
    baseline: np.ndarray | None = None  # (trials, studies): that of each trial's person, where the test adjusts for it
    of_slopes: Contrast | None = None  # for a test of slopes, in place of the contrast of the cells' means

    def contrast(self) -> Contrast:
        """The default test's estimate, standard error and degrees of freedom."""
        covariate = None if self.baseline is None else self.baseline[:, None]
        result = contrast(self.layout, self.weights, self.values, covariate)
        return replace(result, error=np.maximum(result.error, self.least_error))

    def under_null(self) -> Contrast:
        """The same with the standard error that the test of `null` uses."""
        if self.of_slopes:
            return self.of_slopes
        if not self.null and not ((self.values == 0) | (self.values == 1)).all():
            return self.contrast()
        return score_form(self.contrast(), self.layout, self.weights, self.values, self.null)

    def by_participant(self) -> list[np.ndarray]:
        """For each condition, its participants' means as (people, studies)."""
        sides = (self.condition == index for index in range(self.condition.max() + 1))
        return [Groups(self.trials.person[side]).mean(self.values[side]) for side in sides]

    @property
    def share_people(self) -> bool:
        return bool(np.isin(self.trials.person[self.condition == 0], self.trials.person[self.condition == 1]).any())

    def pairs(self) -> list[np.ndarray]:
        """As `by_participant`, for two conditions with the same people."""
        first, second = (np.unique(self.trials.person[self.condition == index]) for index in (0, 1))
        if not np.array_equal(first, second):
            raise AnalysisError(
                f"{self.test} needs each person under both conditions, and there are too few items for that."
            )
        return self.by_participant()


def for_each_count(p_value: Callable[..., float], *counts: np.ndarray) -> np.ndarray:
    """A test on counts for every study. Few different counts occur, and each is worked out once."""
    different, which = np.unique(np.column_stack(counts).astype(int), axis=0, return_inverse=True)
    return np.array([p_value(*map(int, row)) for row in different])[which]
