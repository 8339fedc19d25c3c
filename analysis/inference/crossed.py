"""Fills in a finding from a contrast of the default test."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from analysis.inference.finding import Finding
from analysis.inference.sample import Arms, Sample
from analysis.phrases import listed
from analysis.stats.ceiling import chance_interval, skewed_interval
from analysis.stats.crossed import Contrast
from analysis.stats.layout import MIN_ITEMS, CrossedLayout
from analysis.stats.result import Estimate, Test, Undefined

# With fewer answers of the rarer kind than this in a cell, or in one person's worth of items, the test is cautious
# and its interval rough (docs/evidence/calibration.md).
FEW_IN_A_CELL, FEW_IN_THE_ITEMS = 15, 1.2
AT_CHANCE = "As in a score test, the variance is scaled to what chance implies."
POOLED = "A small condition varies little near floor or ceiling, so its variance is raised toward the pooled one."
NO_VARIANCE_LEFT = "The answers leave no variance to test against, so there is no p-value."
MIXED_VARIANTS = (
    "People saw different mixes of variants, or nearly all the same, so nothing shows how much the variants matter, "
    "and there is no p-value."
)


def guessable(sample: Sample, outcome: str = "correct") -> tuple[Sample, float]:
    """The rows of the blocks that have a chance level, and that level."""
    chances = {b.name: chance for b in sample.design.scored_blocks if (chance := b.chance_of(outcome)) is not None}
    if "block" in sample.rows:
        sample = sample.only(sample.rows.block.isin(chances))
        chances = {name: chances[name] for name in sample.rows.block.unique()} or chances
    if len(set(chances.values())) != 1:
        raise Undefined("These blocks have no single chance level. Name one block.")
    return sample, next(iter(chances.values()))


def effect_of(result: Contrast, null: float = 0.0, level: float = 0.95) -> Estimate:
    value, margin = result.estimate[0] - null, result.margin(level)[0]
    return Estimate("difference", value, value - margin, value + margin, "raw", level)


def tested(blank: Finding, arms: Arms, coefficients: Sequence[float], null: float = 0.0) -> Finding:
    plain = arms.contrast(coefficients)
    result = arms.under_null(plain, coefficients, null)
    means = tuple(arms.mean(index) for index in range(len(arms.names)))
    found = replace(blank, means=means, participants=arms.participants, random_items=arms.random_items)
    found = replace(found, variants="pooled" if arms.grouped else None, averaged=arms.averaged)
    if arms.mixed_variants:
        return replace(found, note=MIXED_VARIANTS)
    if not result.error[0]:
        return replace(found, note=NO_VARIANCE_LEFT)
    effects = [effect := effect_of(result, null)]
    if arms.sample.kind == "share" and null:
        low, high = chance_interval(plain, result, null)
        effects = [replace(effect, low=low[0] - null, high=high[0] - null)]
    elif arms.sample.kind == "share":
        each = [arms.contrast(one) for one in np.eye(len(arms.names)).tolist()]
        counts = np.array([arms.fewest(index) for index in range(len(each))])
        low, high = skewed_interval(result, each, np.array(coefficients, float), counts)
        effects = [replace(effect, low=low[0], high=high[0])]
    else:
        # In standard deviations of a single answer within a cell (Westfall, Kenny and Judd's d).
        values = arms.layout.rows.mean(arms.sample.rows[["value"]].to_numpy())[:, 0]
        cell, sizes = arms.layout.cell, np.bincount(arms.layout.cell)
        sd = np.sqrt(((values - (np.bincount(cell, values) / sizes)[cell]) ** 2).sum() / (len(cell) - len(sizes)))
        effects.append(Estimate("d", *((number or 0) / sd for number in (effect.value, effect.low, effect.high))))
    p = result.p(null, blank.question.alternative)[0]
    test = Test(tuple(effects), "t", effect.value / result.error[0], (result.df[0],), p)
    scored = [] if np.isclose(result.error[0], plain.error[0], rtol=1e-3, atol=0) else [AT_CHANCE if null else POOLED]
    return replace(found, test=test, note=" ".join([*cautions(arms), *scored]))


def cautions(arms: Arms) -> Iterator[str]:
    rows = arms.sample.rows
    if arms.sample.covariates:
        yield f"The means are adjusted for {listed(arms.sample.covariates)}."
    if arms.grouped:
        yield "People who saw the same variants count as one, by the mean of their answers."
    elif not arms.random_items and "item" in rows:
        few = rows["item"].nunique() < MIN_ITEMS
        why = f"There are fewer than {MIN_ITEMS} items" if few else "Too few items are shared by participants"
        yield f"{why}, so the participant is the unit."
    if arms.sample.kind == "share" and near_ceiling(arms.layout, rows.value.mean()):
        yield (
            "Few answers are of the rarer kind (a small study, or accuracy near floor or ceiling). The test is then "
            "cautious, and its interval is rough."
        )


def near_ceiling(layout: CrossedLayout, share: float) -> bool:
    rarer = min(share, 1 - share)
    few_items = layout.random_items and (layout.item.max() + 1) * rarer < FEW_IN_THE_ITEMS
    return bool(few_items or np.bincount(layout.cell).min() * rarer < FEW_IN_A_CELL)
