"""All that the rest of the package knows of a statistical test. Readable without pandas."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from analysis.design import Design
from analysis.errors import AnalysisError
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion

if TYPE_CHECKING:
    import numpy as np

    from analysis.drawing.canvas import Drawing
    from analysis.inference.sample import Sample
    from analysis.stats.crossed import Contrast
    from analysis.stats.simulated_studies import SimulatedStudies


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a study or a table must have. A plan that lacks it is refused before anyone takes part."""

    outcome: str = ""  # the task's own column that the test reads, whatever the plan's outcomes are
    people: Literal["any", "same", "different"] = "any"  # in the two conditions
    instead: str = "the default test"  # what to use with the other kind of people
    one_answer: bool = False  # for each person and condition
    yes_or_no: bool = False
    trials: bool = False  # in order, so a survey's answer will not do
    chance: bool = False
    smallest_effect: bool = False
    against: bool = False  # a second measure, whose rows are the sample's `against`
    factors: Literal[0, 1, 2] = 0
    variants: int = 2  # at least, where they are random and items are not. With fewer, `validate` only warns
    columns: tuple[str, ...] = ()  # options of `analyze` that a table must give, such as "participant"


@dataclass(frozen=True, kw_only=True)
class Wording:
    title: str  # follows "We used the"
    short: str = ""  # in tables, if not the test's name
    title_by_participant: str = ""  # for a test that is another one where there are too few items
    noun: str = "this test"  # in messages, before "needs"
    about: str = ""  # in the reference of the study file
    method: str = ""  # sentences for the report's methods, and for the preregistration
    method_by_participant: str | None = None  # in place of those where items were not random, if they then differ
    caveat: str = ""  # a further sentence for the preregistration
    aim: str = ""  # the hypothesis. It may hold {outcome}, {a}, {b}, {against}, {differs}, {where} and {factors}
    claim: str = ""  # follows "Evidence that", for a test that compares no means. It may hold {outcome} and {against}
    null: float | None = 0.0  # an effect below this speaks against `claim`; None if either direction supports it
    place: str = "in the {} condition"  # where a mean was found

    def method_with(self, *, random_items: bool) -> str:
        return self.method if random_items or self.method_by_participant is None else self.method_by_participant


@dataclass(frozen=True)
class WeightedConditions:
    """The conditions that power simulates, of which the first has the effect, and their weights in the contrast."""

    names: tuple[str, ...]
    weights: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class SimulatedSlopes:
    """For a test of whether an effect differs between rows."""

    dose: Callable[[Sample, ResearchQuestion], np.ndarray]  # each row's share of the effect
    assumes: str  # the same in a sentence
    contrast: Callable[[Sample, ResearchQuestion, np.ndarray], Contrast]  # of values as (rows, studies)


@dataclass(frozen=True, kw_only=True)
class Power:
    p_values: Callable[[SimulatedStudies], np.ndarray]  # one for each study
    conditions: Callable[[ResearchQuestion, Design], WeightedConditions] | None = None  # default: those of the question
    stand_in: str = ""  # what is simulated, if not the test itself
    unlimited: bool = False  # `p_values` uses only the contrast, so it also serves for endless participants
    slopes: SimulatedSlopes | None = None


@dataclass(frozen=True, kw_only=True)
class StatisticalTest:
    """`run` gets a blank finding that says what is asked, and the rows that answer it. It returns the finding filled
    in, or several, or raises `Undefined` with a sentence."""

    name: str
    run: Callable[[Finding, Sample], Finding | Sequence[Finding]]
    wording: Wording
    covers: Literal["pair", "each", "all"] = "pair"  # two conditions, each condition alone, or all at once
    unit: Literal["participant", "item", "both"] = "participant"  # what counts as drawn at random
    needs: Needs = field(default_factory=Needs)
    power: Power | None = None
    mixed_model: bool = True  # whether `model.R` fits the mixed model that corresponds to it
    uncorrelated: bool = False  # whether that model's random slopes are independent of its intercepts
    r_line: str = ""  # the test itself in R, on `data`, or on participants' means `a` and `b`
    synonyms: tuple[str, ...] = ()  # for `analyze --test`

    takes_covariates: bool = False
    takes_by: bool = False
    takes_categories: bool = False  # an outcome in words without an order
    equivalence: bool = False  # a small p means that the difference is negligible
    describes: bool = False  # it gives no p-value, so it is no part of Holm's family
    shows_means: bool = True  # whether each condition's mean of the outcome belongs beside it
    explored: bool = False  # it is run on every export that allows it, and marked as exploratory

    # Blank findings, each with its rows, for the tests that their questions name.
    follow_ups: Callable[[Finding, Sample], Iterable[tuple[Finding, Sample]]] | None = None
    terms: Callable[[ResearchQuestion, Design], int] | None = None  # how many findings `run` gives, if not one
    figure: Callable[[Sample, Sequence[Finding]], Drawing] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", self.name):
            raise AnalysisError(f"a test's name is up to 40 small letters, digits and hyphens, not {self.name!r}.")
        if self.covers not in ("pair", "each", "all"):
            raise AnalysisError(f"the test {self.name} must cover 'pair', 'each' or 'all', not {self.covers!r}.")
        if self.explored and (self.covers == "pair" or not self.needs.outcome):
            raise AnalysisError(f"the test {self.name} is run unasked, so it needs an outcome of its own and no pair.")
        if self.power and self.covers == "each" and not self.needs.chance:
            raise AnalysisError(f"the test {self.name} looks at one condition, so its power needs a chance level.")

    def family_size(self, question: ResearchQuestion, design: Design) -> int:
        """How many p-values the question adds to Holm's correction."""
        if self.describes:
            return 0
        runs = len(question.levels or design.cells) if self.covers == "each" else 1
        return runs * (self.terms(question, design) if self.terms else 1)
