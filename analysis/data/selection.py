"""Picks the rows that answer one question."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.design import Design, factor_column, value_column
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Kind, Sample
from analysis.plan.questions import is_personal
from analysis.procedures import find_test
from analysis.reliance import defined_column
from analysis.stats.layout import Groups
from analysis.stats.variants import NONE, variant_groups


def take(data: Dataset, question: ResearchQuestion, covariates: Sequence[str] = ()) -> Sample:
    if data.people is not None and is_personal(question.outcome, data.plan, data.design):
        rows = data.people
    elif data.people is not None and (rounds := data.design.rounds.get(question.outcome)):
        rows = pd.concat(
            [
                data.people.assign(**{factor_column(factor): level for factor, level in levels.items()}).assign(
                    **{value_column(question.outcome): data.people[value_column(column)]}
                )
                for column, levels in rounds.items()
            ],
            ignore_index=True,
        )
    else:
        rows = data.trials
        for column, names in (("block", question.blocks), ("item", question.items)):
            if names:
                rows = rows[rows[column].isin(names)]
    if barred := barred_people(data, question):
        rows = rows[~rows.participant.isin(barred)]
    defined = rows.get(defined_column(question.outcome))
    if defined is not None:  # a trial on which the outcome is undefined is not missing it
        rows = rows[defined]
    if question.response is not None and "response" in rows:
        if lacking := data.design.not_offering(question.response):
            rows = rows[~rows.block.isin(lacking)]
        value = (rows.response == question.response).astype(float).where(rows.response.notna())
    else:
        value = rows.get(value_column(question.outcome), pd.Series(np.nan, rows.index))
    if "block" in rows:  # a block that never records this outcome is not missing it
        recorded = rows.block.isin(rows.block[value.notna()].unique())
        rows, value = rows[recorded], value[recorded]
    timed = question.outcome == "rt_ms" and data.manifest is not None
    rows = rows.assign(value=np.log(value.clip(lower=1)) if timed else value)
    columns = [value_column(name) for name in (*covariates, question.moderator) if name]
    if data.people is not None:
        people = data.people.index.get_indexer(rows.participant) if columns else []
        rows = rows.assign(**{column: data.people[column].array[people] for column in columns})
    if "variant" in data.trials and "item" not in rows:
        rows = rows.assign(variant_group=_variant_groups(rows, data))
    complete = rows[["value", *columns]].notna().all(axis=1)
    rated = data.manifest is not None and question.outcome in data.design.amounts
    yes_or_no = bool(value.dropna().isin((0, 1)).all()) and not rated
    kind: Kind = "time" if timed else "share" if yes_or_no else "number"
    design = data.design if defined is None else with_levels_of(rows, data.design)
    return Sample(rows[complete], kind, design, tuple(covariates), int((~complete).sum()), rows[~complete])


def barred_protocols(data: Dataset, question: ResearchQuestion) -> dict[str, list[str]]:
    """Those that lacked some of the levels that a test compares, with these levels. Their people were not assigned by
    chance between all of them, so they would mix a level's effect with that of the time of taking part."""
    lacking = data.manifest and data.manifest.lacking_levels
    if not lacking or not question.test or find_test(question.test).covers == "each":
        return {}
    names = question.levels or [level for factor in data.design.varied for level in factor.levels]
    compared = {level for name in names for level in (data.design.locate(name) or {}).values()}
    return {protocol: its for protocol, levels in lacking.items() if (its := sorted(compared.intersection(levels)))}


def barred_people(data: Dataset, question: ResearchQuestion) -> tuple[str, ...]:
    if data.people is None or not (protocols := barred_protocols(data, question)):
        return ()
    return tuple(data.people.index[data.people.protocol.isin(protocols)])


def with_levels_of(rows: pd.DataFrame, design: Design) -> Design:
    """Without the levels in which no trial can have the outcome. A factor that would have one level left keeps all."""
    factors = []
    for factor in design.factors:
        present = set(rows[factor_column(factor.name)].unique())
        levels = tuple(level for level in factor.levels if level in present)
        factors.append(factor.model_copy(update={"levels": levels}) if len(levels) > 1 else factor)
    return design.model_copy(update={"factors": tuple(factors)})


def _variant_groups(rows: pd.DataFrame, data: Dataset) -> np.ndarray:
    """For each row of a survey, the group of those who saw the same variants as its person."""
    if (trials := data.trials).empty:
        return np.full(len(rows), NONE)
    person, people = pd.factorize(trials.participant.astype(object))
    levels = [pd.factorize(trials[factor_column(factor.name)])[0] + 1 for factor in data.design.varied]
    cell = Groups(*levels).of if levels else None
    groups = variant_groups(person, pd.factorize(trials["item"])[0], pd.factorize(trials.variant)[0], cell)
    return pd.Series(groups, people).reindex(rows.participant.astype(object), fill_value=NONE).to_numpy()
