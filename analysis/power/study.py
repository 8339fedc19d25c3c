"""A study of one size before anyone answers. The analysis itself picks the rows that the planned test looks at."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.dealing import group_of
from analysis.design import factor_column, value_column
from analysis.inference.finding import Finding
from analysis.inference.sample import Arms, Sample, split
from analysis.power.defined import have_outcome
from analysis.power.flow import DealtTrial, conditions_by_group
from analysis.power.scenario import Scenario
from analysis.results.answering import answer, sample_for
from analysis.stats.layout import CrossedLayout, Groups, lay_out
from analysis.stats.simulated_studies import SimulatedStudies
from analysis.stats.simulation import SimulatedTrials, Spread, draw
from analysis.stats.thresholds import MIN_ITEMS
from analysis.stats.variants import NONE


@dataclass(frozen=True)
class DealtStudy:
    """Arrays of `values` are (rows, studies): those of `sample`, and after them those of `before`."""

    scenario: Scenario
    participants: int
    items: int

    @cached_property
    def sample(self) -> Sample:
        """The rows of the simulated conditions. A row's `value` is its place among the study's answers."""
        sample = sample_for(self._dataset(np.arange(self._answers, dtype=float)), self.scenario.question)
        sample = replace(sample, kind=self.scenario.kind)
        return sample.only(np.any([sample.within(name) for name in self.scenario.arms], axis=0))

    @cached_property
    def before(self) -> pd.DataFrame:
        """The rows of the baseline, if the test adjusts for one."""
        return self.trial_table[self.trial_table.block.isin(self.scenario.flow.baseline)]

    @cached_property
    def arm(self) -> np.ndarray:
        return np.argmax([self.sample.within(name) for name in self.scenario.arms], axis=0)

    @cached_property
    def trials(self) -> SimulatedTrials:
        """A trial's cell is the condition that bears on its answer."""
        rows, cells = self.sample.rows, pd.Index(self.scenario.design.cells)
        person = rows.participant.cat.codes.to_numpy(int)
        if "item" in rows:
            item, variant = pd.factorize(rows["item"])[0], rows.get("variant")
            dealt = None if variant is None else pd.factorize(variant)[0]
            return SimulatedTrials(person, item, cells.get_indexer(rows.acting), dealt)
        # A survey's answer follows from all the variants that a person saw. Levels that it lacks count as the first.
        columns = [(rows.get(factor_column(f.name)), f.levels) for f in self.scenario.design.factors]
        levels = [np.zeros_like(person) if own is None else pd.Index(names).get_indexer(own) for own, names in columns]
        cell = np.ravel_multi_index([0 * person, *levels], [1, *(len(names) for _, names in columns)])
        groups = rows.variant_group.to_numpy() if "variant_group" in rows else None
        return SimulatedTrials(person, np.zeros_like(person), np.asarray(cell), groups)

    @cached_property
    def stimulus(self) -> np.ndarray:
        """A number that rows share if they have the same item, variant and acting condition."""
        variant = [] if self.trials.variant is None else [self.trials.variant - NONE]
        return Groups(self.trials.item, self.trials.cell, *variant).of

    @cached_property
    def treated(self) -> np.ndarray:
        """For each of the design's cells, whether it has the effect."""
        design = self.scenario.design
        first = (design.locate(self.scenario.arms[0]) or {}).items()
        return np.array([first <= (design.locate(cell) or {}).items() for cell in design.cells])

    @cached_property
    def _arms(self) -> Arms | None:
        """None for a test of participants' means. Raises `Undefined` where the rows allow no test."""
        return split(self.sample, self.scenario.arms) if self.scenario.test.unit == "both" else None

    @cached_property
    def layout(self) -> CrossedLayout:
        arms = self._arms
        return (arms.grouped or arms.layout) if arms else lay_out(self.trials.person, None, self.arm)

    @property
    def unit(self) -> Literal["participant", "variant", "both"]:
        """What the test takes as drawn at random. Both are participants and items."""
        if self._arms and self._arms.grouped:
            return "variant"
        return "both" if self.layout.random_items else "participant"

    def draw(self, studies: int, rng: np.random.Generator) -> np.ndarray:
        """Someone who meets an item again under the same condition answers as before."""
        trials, stimulus, scenario = self.trials, self.stimulus, self.scenario
        dose = self.treated[trials.cell].astype(float)
        if slopes := scenario.power.slopes:
            dose *= slopes.dose(self.sample, scenario.question)
        if len(self.before):
            trials, stimulus = self._with_baseline
            dose = np.append(dose, np.zeros(len(self.before)))
        different = Groups(trials.person, stimulus)
        doses, which = np.unique(dose[different.first], return_inverse=True)
        means = scenario.baseline + scenario.shift * doses
        return draw(trials.keep(different.first), means, self._spread, studies, rng, which)[different.of]

    @cached_property
    def _with_baseline(self) -> tuple[SimulatedTrials, np.ndarray]:
        """`trials` and `stimulus`, followed by the baseline's. Its items count as others, whose difficulty cancels."""
        own, rows = self.trials, self.before
        item = pd.factorize(rows["item"])[0]
        trials = SimulatedTrials(
            np.append(own.person, rows.participant.cat.codes),
            np.append(own.item, own.item.max() + 1 + item),
            np.append(own.cell, pd.Index(self.scenario.design.cells).get_indexer(rows.acting)),
            None if own.variant is None else np.append(own.variant, np.full(len(rows), NONE)),
        )
        return trials, np.append(self.stimulus, self.stimulus.max() + 1 + item)

    def _baseline(self, values: np.ndarray) -> np.ndarray:
        """From the baseline's rows to those of `sample`, as `baseline_scores` has it."""
        items = Groups(self.before["item"].cat.codes.to_numpy(int))
        people = Groups(person := self.before.participant.cat.codes.to_numpy(int))
        scores = np.zeros((self.participants, values.shape[1]))
        scores[person[people.first]] = people.mean(values - items.mean(values)[items.of])
        return scores[self.trials.person]

    def studies(self, values: np.ndarray) -> SimulatedStudies:
        """As the test's record takes them, to test them all at once."""
        scenario, coefficients = self.scenario, np.array(self.scenario.coefficients)
        (values, before), slopes = np.split(values, [len(self.arm)]), scenario.power.slopes
        return SimulatedStudies(
            test=scenario.test.name,
            trials=self.trials,
            condition=self.arm,
            values=values,
            layout=self.layout,
            weights=coefficients @ self._arms.weights if self._arms else coefficients,
            alternative=scenario.question.alternative,
            null=scenario.baseline * sum(scenario.coefficients),
            bound=scenario.bound,
            baseline=self._baseline(before) if len(before) else None,
            of_slopes=slopes.contrast(self.sample, scenario.question, values) if slopes else None,
        )

    def analyse(self, values: np.ndarray) -> Finding:
        """What `analyze` finds in one study."""
        answers = np.full(self._answers, np.nan)
        answers[np.append(self.sample.rows.value.to_numpy(int), self.before.index)] = values
        return answer(self._dataset(answers), self.scenario.question)[0]

    @cached_property
    def _spread(self) -> Spread:
        spread, trials = self.scenario.spread, self.trials
        if self.items < MIN_ITEMS or self.scenario.test.unit != "both":
            # Such a test asks about these items, so the effect is stated for them.
            shared = len(Groups(trials.item, self.arm)) == len(Groups(trials.item)) * len(self.scenario.arms)
            spread = replace(spread, item_by_condition=0.0, item=spread.item * (shared and self.items >= MIN_ITEMS))
            if spread.residual is not None and self.items == 1:  # a single answer keeps its whole standard deviation
                lost = np.hypot(self.scenario.spread.item, self.scenario.spread.item_by_condition)
                spread = replace(spread, residual=float(np.hypot(spread.residual, lost)))
        return replace(spread, variant=None) if self.unit == "participant" else spread

    @cached_property
    def trial_table(self) -> pd.DataFrame:
        scenario = self.scenario
        dealt = scenario.flow_with(self.items).deal(scenario.design, self.participants, scenario.column)
        rows = pd.DataFrame([one for one in dealt if scenario.column not in one.lacks], columns=DealtTrial._fields)
        rows = rows[have_outcome(rows, scenario)]
        behind_if = rows.block.isin(scenario.branched) | ("" in scenario.branched)
        rows = rows[~behind_if | self._asked[rows.person.to_numpy(int)]].reset_index(drop=True)
        # As in an export, the first deck keeps a name that several have.
        decks = rows.deck.map({step.deck: place for place, step in reversed([*enumerate(scenario.flow.steps)])})
        first = decks == decks.groupby(rows["item"]).transform("min")
        table = self._with_levels(rows.person, rows.condition).assign(
            acting=rows.acting.astype("category"),
            block=rows.block.astype("category"),
            item=rows["item"].where(first, rows["item"] + "@" + decks.astype(str)).astype("category"),
        )
        variant = rows.variant.where(rows.variant != "").astype("category")
        return table.assign(variant=variant) if variant.notna().any() else table

    @cached_property
    def _conditions(self) -> list[str]:
        """One of each person's."""
        groups, seed = conditions_by_group(self.scenario.design), self.scenario.flow.seed
        return [groups[group_of(person, len(groups), seed)][0] for person in range(self.participants)]

    @cached_property
    def _asked(self) -> np.ndarray:
        """For each person, whether they get what has an `if`. Each group has the same share of such people."""
        turns = pd.Series(np.random.default_rng(1).permutation(self.participants))
        return turns.groupby(self._conditions).rank(pct=True).to_numpy() <= self.scenario.asked

    @cached_property
    def _people_table(self) -> pd.DataFrame:
        design, people, conditions = self.scenario.design, range(self.participants), self._conditions
        within = [factor_column(factor.name) for factor in design.factors if factor.assign == "within"]
        table = self._with_levels(pd.Series(people), pd.Series(conditions)).drop(columns=within)
        if name := self.scenario.question.moderator:
            # The answers come in turn, but in no order that the dealing has.
            options, turns = design.options.get(name, (0.0, 1.0)), np.random.default_rng(0).permutation(len(table))
            rank = pd.Series(turns).groupby(conditions).rank().to_numpy(int)
            table[value_column(name)] = np.array(options)[rank % len(options)]
        return table

    def _with_levels(self, people: pd.Series, conditions: pd.Series) -> pd.DataFrame:
        design = self.scenario.design
        table = pd.DataFrame({"participant": pd.Categorical(people, range(self.participants))})
        for factor in design.factors:
            levels = {cell: (design.locate(cell) or {})[factor.name] for cell in design.cells}
            table[factor_column(factor.name)] = conditions.map(levels).astype("category")
        return table

    @property
    def _answers(self) -> int:
        return self.participants * len(self.scenario.survey_columns) or len(self.trial_table)

    def _dataset(self, answers: np.ndarray) -> Dataset:
        scenario, trials, people = self.scenario, self.trial_table, self._people_table
        if columns := scenario.survey_columns:
            each = np.where(self._asked | ("" not in scenario.branched), answers.reshape(len(columns), -1), np.nan)
            people = people.assign(**{value_column(name): own for name, own in zip(columns, each, strict=True)})
        else:
            trials = trials.assign(**{value_column(scenario.question.outcome): answers})
        return Dataset("simulated", Path(), scenario.design, scenario.plan, trials, people, simulated=True)
