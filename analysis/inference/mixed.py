"""Two conditions as a mixed model, with every random slope that the design allows."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.design import factor_column
from analysis.inference.crossed import MIXED_VARIANTS
from analysis.inference.finding import Finding
from analysis.inference.sample import Arms
from analysis.phrases import listed, natural
from analysis.stats.intervals import agreeing, exponentiated
from analysis.stats.layout import MIN_ITEMS, Groups, distinct
from analysis.stats.mixed import AT_ZERO, MixedFit, RandomEffect, fit_mixed
from analysis.stats.p_values import tail
from analysis.stats.result import Estimate, Test, Undefined
from analysis.stats.simulation import MASSES, NODES
from analysis.stats.thresholds import MIN_MODELLED_VARIANTS

MAX_WORK = 2_000_000  # 80,000 answers in two groups: under a minute
MAX_TERMS = 30


@dataclass(frozen=True)
class MixedModel:
    values: np.ndarray
    fixed: np.ndarray  # (trials, terms): the intercept, the first condition against the second as ±0.5, and the rest
    random: tuple[RandomEffect, ...]

    @property
    def work(self) -> int:
        """Second derivatives grow with the square of the terms, and each solves for the rarer kind of effects."""
        effects: Counter[int] = Counter()
        for effect in self.random:
            effects[id(effect.group)] += int(effect.group.max()) + 1
        crossed = effects.total() - max(effects.values())
        return len(self.values) * (self.fixed.shape[1] + len(self.random)) ** 2 + crossed**3 // 300

    @property
    def items(self) -> int:
        return next((len(np.unique(effect.group)) for effect in self.random if effect.name == "item"), 0)

    def df(self, fit: MixedFit, participants: int) -> int:
        """Containment degrees of freedom: those of the smallest random term that the difference is tested against,
        less one, since maximum likelihood makes a variance too small. A term without variance does not count."""
        df, in_first = participants - self.fixed.shape[1], self.fixed[:, 1] > 0
        for effect, deviation in zip(self.random, fit.deviations, strict=True):
            rows = np.ones_like(in_first) if effect.slope is None else effect.slope != 0
            sides = [set(effect.group[rows & side]) for side in (in_first, ~in_first)]
            nested = effect.name in ("item", "variant") and not sides[0] & sides[1]
            if deviation >= AT_ZERO and (nested or effect.name.startswith("condition by")):
                df = min(df, len(sides[0] | sides[1]) - (sum(map(bool, sides)) if nested else 1))
        return max(df - 1, 1)


def mixed_model(arms: Arms) -> MixedModel:
    """The one that model.R fits, without correlations. Other factors are coded to sum to zero, so that the difference
    is the mean over their levels."""
    sample, rows = arms.sample, arms.sample.rows
    factors = {"condition": sample.within(arms.names[0])[:, None] - 0.5}
    for factor in sample.design.varied:
        column = rows.get(factor_column(factor.name), pd.Series())
        if factor.name not in (sample.design.locate(arms.names[0]) or {}) and column.nunique(dropna=False) > 1:
            *others, last = (column.isin([level]).to_numpy(float) for level in sorted(column.unique(), key=natural))
            factors[f"“{factor.name}”"] = np.column_stack(others) - last[:, None]
    covariates = sample.covariate_values
    covariates = covariates[:, np.ptp(covariates, axis=0) > 0]
    if np.prod([codes.shape[1] + 1 for codes in factors.values()]) + covariates.shape[1] > MAX_TERMS:
        raise Undefined(f"The mixed model takes up to {MAX_TERMS} fixed effects. The default test has no such limit.")
    terms = [
        np.prod(columns, axis=0)
        for size in range(1, len(factors) + 1)
        for crossed in combinations(factors.values(), size)
        for columns in product(*(codes.T for codes in crossed))
    ]
    fixed = np.column_stack([np.ones(len(rows)), *terms, (covariates - covariates.mean(0)) / covariates.std(0)])
    if np.linalg.matrix_rank(fixed.T @ fixed / len(rows), 1e-9) < fixed.shape[1]:
        raise Undefined("A covariate repeats the condition or another covariate, so their effects cannot be separated.")
    return MixedModel(rows.value.to_numpy(float), fixed, _random_effects(rows, factors))


def _random_effects(rows: pd.DataFrame, factors: dict[str, np.ndarray]) -> tuple[RandomEffect, ...]:
    intercepts, slopes = [], []
    for name in (name for name in ("participant", "item") if name in rows):
        group = Groups(rows[name].cat.codes.to_numpy(int))
        if len(group) == len(rows) or (name == "item" and len(group) < MIN_ITEMS):
            continue
        intercepts.append(RandomEffect(name, group.of))
        for factor, codes in factors.items():
            level = pd.factorize(codes @ np.arange(1, codes.shape[1] + 1))[0]
            if len(group) < len(Groups(group.of, level)) < len(rows):  # it varies within them, and there are repeats
                slopes += [RandomEffect(f"{factor} by {name}", group.of, column) for column in codes.T]
    if not intercepts:
        raise Undefined(
            "A mixed model needs several answers a participant, or items that people share. For one answer a person, "
            "use fisher."
        )
    if "variant" in rows and "item" in rows and (dealt := rows.variant.notna().to_numpy()).any():
        variant = Groups(rows["item"].cat.codes.to_numpy(int), pd.factorize(rows.variant)[0] + 1).of
        if len(np.unique(variant[dealt])) >= MIN_MODELLED_VARIANTS:
            slopes.append(RandomEffect("variant", variant, dealt.astype(float)))
            sides = factors["condition"][:, 0] * dealt
            if set(variant[sides > 0]) & set(variant[sides < 0]):  # one name, but another stimulus in each condition
                slopes.append(RandomEffect("condition by variant", variant, sides))
    return (*intercepts, *slopes)


def logistic_finding(blank: Finding, arms: Arms) -> Finding:
    _need_variants(arms)
    model = mixed_model(arms)
    if any(np.ptp(model.values[model.fixed[:, 1] == side]) == 0 for side in (0.5, -0.5)):
        raise Undefined("All answers in one condition are the same, so the odds ratio has no finite estimate.")
    if model.work > MAX_WORK:
        raise Undefined(
            "This mixed model is too large: the limit is about 80,000 answers, and fewer with more terms or with "
            "hundreds of items. The default test has no such limit."
        )
    fit = fit_mixed(model.values, model.fixed, model.random)
    covariance = fit.covariance()[:2, :2]
    slope, error = fit.coefficients[1], np.sqrt(covariance[1, 1])
    df = model.df(fit, arms.participants)
    critical = stats.t.ppf(0.975, df)
    log_odds = Estimate("log odds ratio", slope, slope - critical * error, slope + critical * error)
    means, difference = _shares(model, fit, covariance, arms.names, critical, log_odds)
    effects = (exponentiated(log_odds, "odds ratio", "ratio"), log_odds, difference)
    p = tail(slope / error, df, blank.question.alternative)
    return replace(
        blank,
        test=Test(effects, "t", slope / error, (df,), p, _random_part(model, fit)),
        means=means,
        averaged="the mixed model's share over all participants and items" + arms.sample.adjustment,
        participants=arms.participants,
        random_items=model.items,
        variants="modelled" if any(effect.name == "variant" for effect in model.random) else None,
    )


def _need_variants(arms: Arms) -> None:
    if arms.mixed_variants:
        raise Undefined(MIXED_VARIANTS)
    if arms.grouped:
        groups, people = np.bincount(arms.grouped.cell), distinct(arms.layout.person, arms.layout.cell)
        if ((groups < MIN_MODELLED_VARIANTS) & (groups < people)).any():
            raise Undefined(
                f"With fewer than {MIN_ITEMS} items, the mixed model needs {MIN_MODELLED_VARIANTS} variants to tell "
                "how much they differ. The default test needs two."
            )


def _shares(
    model: MixedModel,
    fit: MixedFit,
    covariance: np.ndarray,
    names: tuple[str, ...],
    critical: float,
    log_odds: Estimate,
) -> tuple[tuple[Estimate, ...], Estimate]:
    """Each condition's share, averaged over the random effects, and their difference by the delta method."""
    sides = np.array([[1, 0.5], [1, -0.5]])
    logits, covariance = sides @ fit.coefficients[:2], sides @ covariance @ sides.T
    errors = np.sqrt(np.diag(covariance))
    loads = [1.0 if effect.slope is None else np.mean(effect.slope**2) for effect in model.random]
    # The other fixed effects spread people out as the random ones do, and count as a normal spread of the same size.
    spread = np.sqrt(fit.deviations**2 @ loads + np.var(model.fixed[:, 2:] @ fit.coefficients[2:]))
    curves = special.expit(
        (logits[:, None] + critical * np.array([0, -1, 1]) * errors[:, None])[..., None] + spread * NODES
    )
    shares, gradient = curves @ MASSES, (curves * (1 - curves))[:, 0] @ MASSES * [1, -1]
    value, margin = shares[0, 0] - shares[1, 0], critical * np.sqrt(gradient @ covariance @ gradient)
    means = tuple(Estimate(name, *ends, unit="share") for name, ends in zip(names, shares, strict=True))  # type: ignore[misc]

    def difference_at(slope: float) -> float:
        first, second = special.expit(fit.coefficients[0] + slope * sides[:, 1:] + spread * NODES) @ MASSES
        return float(first - second)

    return means, agreeing(
        Estimate("difference", value, value - margin, value + margin, "raw"), log_odds, difference_at
    )


def _random_part(model: MixedModel, fit: MixedFit) -> str:
    spreads = list(zip((effect.name for effect in model.random), fit.deviations, strict=True))
    text = f"Standard deviations in logits: {', '.join(f'{name} {sd:.2f}' for name, sd in spreads)}."
    if none := list(dict.fromkeys(name for name, sd in spreads if sd < AT_ZERO)):
        text += f" The fit is singular: it finds no variance for {listed(none)}."
    return text
