"""The rows that answer one question, and their split into the conditions that are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from analysis.design import EVERYONE, Design, factor_column, value_column
from analysis.phrases import listed
from analysis.stats.crossed import Contrast, contrast
from analysis.stats.intervals import exponentiated, wilson
from analysis.stats.layout import CrossedLayout, Groups, distinct, lay_out
from analysis.stats.result import Estimate, Undefined
from analysis.stats.shares import score_form
from analysis.stats.variants import NONE, by_variant, variant_groups, variants_are_the_unit

Kind = Literal["share", "time", "number"]
MAX_COVARIATE_CELLS = 10_000_000
OF_PARTICIPANTS = "participants' means"


@dataclass(frozen=True)
class Sample:
    rows: pd.DataFrame  # as in Dataset.trials, with the outcome as `value`; a time is the logarithm of milliseconds
    kind: Kind
    design: Design
    covariates: tuple[str, ...] = ()
    missing: int = 0  # rows in scope that lack the outcome or a covariate
    lacking: pd.DataFrame | None = None  # those rows
    against: "Sample | None" = None  # the second measure of a correlation

    def within(self, name: str) -> np.ndarray:
        """Which rows belong to a level or cell."""
        chosen = np.ones(len(self.rows), bool)
        for factor, level in (self.design.locate(name) or {}).items():
            column = self.rows.get(factor_column(factor))
            chosen &= False if column is None else (column == level).to_numpy()
        return chosen

    def missing_in(self, names: Sequence[str]) -> int:
        """How many of the missing rows belong to these conditions, or to any if none is named."""
        if self.lacking is None or not names:
            return self.missing
        lacking = replace(self, rows=self.lacking)
        return int(np.any([lacking.within(name) for name in names], axis=0).sum())

    def only(self, chosen: np.ndarray | pd.Series) -> "Sample":
        return replace(self, rows=self.rows[chosen])

    def without(self, participants: Sequence[str]) -> "Sample":
        return self.only(~self.rows.participant.isin(participants)) if participants else self

    @property
    def covariate_values(self) -> np.ndarray:
        """(rows, k). A covariate in categories has a column for each but one of those that occur."""
        columns = [self.rows[value_column(name)] for name in self.covariates]
        columns = [one.cat.remove_unused_categories() if one.dtype == "category" else one for one in columns]
        parts = [pd.get_dummies(one, drop_first=True) if one.dtype == "category" else one for one in columns]
        if sum(part.size for part in parts) > MAX_COVARIATE_CELLS:
            raise Undefined(f"Answers times covariates and their categories may come to {MAX_COVARIATE_CELLS:,}.")
        return np.column_stack([np.empty((len(self.rows), 0)), *parts])

    @property
    def adjustment(self) -> str:
        return f", adjusted for {listed(self.covariates)}" if self.covariates else ""

    def mean_of(self, what: str) -> str:
        return f"the {'geometric ' * (self.kind == 'time')}mean of {what}"

    def by_person(self, name: str) -> pd.Series:
        rows = self.rows.loc[self.within(name), ["participant", "value"]]
        return rows.groupby("participant", observed=True).value.mean()

    @property
    def conditions(self) -> tuple[str, ...]:
        """The cells of the factors that these rows have."""
        present = [f for f in self.design.varied if self.rows.get(factor_column(f.name), pd.Series()).notna().any()]
        return self.design.model_copy(update={"factors": tuple(present)}).cells

    def show(self, estimate: Estimate, *, difference: bool) -> Estimate:
        """Gives a mean, or a difference of means, the units of the outcome."""
        if estimate.unit != "raw" or self.kind == "number":
            return estimate
        if self.kind == "time":
            return exponentiated(estimate, *(("ratio", "ratio") if difference else (estimate.name, "ms")))
        return replace(estimate, unit="points" if difference else "share")


@dataclass(frozen=True)
class Arms:
    """Conditions laid out for the default test. Each is the unweighted mean of its cells over the other factors."""

    sample: Sample
    names: tuple[str, ...]
    layout: CrossedLayout
    weights: np.ndarray  # (arms, cells)
    grouped: CrossedLayout | None = None  # with variants as the unit, where they are random
    mixed_variants: bool = False  # they would be the unit, but people do not fall into groups by them

    @property
    def participants(self) -> int:
        return int(self.layout.person.max()) + 1

    @property
    def random_items(self) -> int:
        return int(self.layout.item.max()) + 1 if self.layout.random_items else 0

    @property
    def averaged(self) -> str:
        """What `mean` gives, in words."""
        by_item = self.layout.item.max() > 0
        what = "the variants' means" if self.grouped else "items' means" if by_item else OF_PARTICIPANTS
        evenly = ", with each level of the other factors weighted alike" * (self.weights.shape[1] > len(self.names))
        return self.sample.mean_of(what) + evenly + self.sample.adjustment

    def contrast(self, coefficients: Sequence[float]) -> Contrast:
        rows, covariates = self.sample.rows, self.sample.covariate_values
        weights = np.array(coefficients) @ self.weights
        return contrast(
            self.grouped or self.layout, weights, rows[["value"]].to_numpy(), covariates if covariates.size else None
        )

    def under_null(self, result: Contrast, coefficients: Sequence[float], null: float) -> Contrast:
        """The contrast with the standard error that its test uses."""
        if self.sample.kind != "share":
            return result
        weights, values = np.array(coefficients) @ self.weights, self.sample.rows[["value"]].to_numpy()
        return score_form(result, self.layout, weights, values, null)

    def fewest(self, index: int) -> int:
        """An arm's participants, or the items if they are fewer: its size where the answers show no variance."""
        people = len(np.unique(self.layout.person[self.weights[index][self.layout.cell] > 0]))
        return min(people, self.random_items or people)

    def mean(self, index: int) -> Estimate:
        result = self.contrast(np.eye(len(self.names))[index])
        mean, error, margin = result.estimate[0], result.error[0], result.margin()[0]
        ends: tuple[float, ...] = (mean - margin, mean + margin) if error else ()
        if self.sample.kind == "share" and 0 <= round(mean, 9) <= 1:
            # Wilson's interval for as many independent answers as would be this precise, so it stays within 0 and 1.
            mean = float(np.clip(mean, 0, 1))
            if error and 0 < mean < 1:
                ends = wilson(mean, mean * (1 - mean) / error**2, margin / error)
            else:
                ends = wilson(mean, self.fewest(index))
        low, high = ends or (None, None)
        return self.sample.show(Estimate(self.names[index], mean, low, high, "raw"), difference=False)


def split(sample: Sample, names: Sequence[str]) -> Arms:
    arm = np.full(len(sample.rows), -1)
    for index, name in enumerate(names):
        arm[sample.within(name)] = index
    sample, arm = sample.only(arm >= 0), arm[arm >= 0]
    rows, fixed = sample.rows, sample.design.locate(names[0]) or {}
    cell, levels = arm, [list(names)]
    for factor in sample.design.varied:
        if factor.name not in fixed and factor_column(factor.name) in rows and len(rows):
            codes, present = pd.factorize(rows[factor_column(factor.name)], use_na_sentinel=False)
            cell, levels = cell * len(present) + codes, [*levels, [str(level) for level in present]]
    cells = ["+".join(parts) for parts in product(*levels)]
    person = rows.participant.cat.codes.to_numpy(int)
    counts = pd.Series(person).groupby(cell).nunique().reindex(range(len(cells)), fill_value=0)
    need_two({name: int(count) for name, count in zip(cells, counts, strict=True)})
    item = rows["item"].cat.codes.to_numpy(int) if "item" in rows else None
    each = len(cells) // len(names)
    layout = lay_out(person, item, cell)
    group = _variant_groups(rows, person, cell)
    grouped = by_variant(layout, person, group, cell)
    mixed = grouped is None and variants_are_the_unit(layout, group)
    return Arms(sample, tuple(names), layout, np.kron(np.eye(len(names)), np.ones(each) / each), grouped, mixed)


def shares_variants(sample: Sample, names: Sequence[str]) -> bool:
    """Whether some people of these conditions, or of any if none is named, were dealt the same variant."""
    rows = sample.rows[np.any([sample.within(name) for name in names], axis=0)] if names else sample.rows
    if rows.empty or not {"variant", "variant_group"} & set(rows):
        return False
    person = rows.participant.cat.codes.to_numpy(int)
    columns = (rows[column] for factor in sample.design.varied if (column := factor_column(factor.name)) in rows)
    cell = Groups(np.zeros_like(person), *(pd.factorize(column)[0] + 1 for column in columns)).of
    group = _variant_groups(rows, person, cell)
    return bool((dealt := group != NONE).any() and distinct(person[dealt], group[dealt]).max() > 1)


def _variant_groups(rows: pd.DataFrame, person: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Trials are grouped by the variants among them, and a survey's answers by all that their people saw."""
    if "variant" in rows and "item" in rows:
        return variant_groups(person, pd.factorize(rows["item"])[0], pd.factorize(rows.variant)[0], cell)[person]
    return rows.variant_group.to_numpy() if "variant_group" in rows else np.full(len(rows), NONE)


def need_two(people: dict[str, int]) -> None:
    for name, count in people.items():
        where = "" if name == EVERYONE else f" in {name}"
        if count == 0:
            raise Undefined(f"There are no answers{where}, so there is nothing to test.")
        if count == 1:
            raise Undefined(f"Only one participant answered{where}, and a test needs at least two.")
