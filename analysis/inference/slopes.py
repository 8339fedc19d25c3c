"""Findings about slopes: of an outcome over the rounds of a curve, and over a moderator."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.design import DesignFactor, factor_column, value_column
from analysis.inference.crossed import MIXED_VARIANTS, NO_VARIANCE_LEFT, cautions, effect_of, tested
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Arms, Sample, split
from analysis.stats.crossed import Contrast, contrast
from analysis.stats.result import Estimate, Test, Undefined
from analysis.stats.shares import score_form
from analysis.stats.slopes import slopes

ROUND = "round #"  # No factor or level of a study can have such a name.
PAIR = np.array([1, -1])


def round_numbers(sample: Sample, question: ResearchQuestion) -> np.ndarray:
    """For each row, from 0."""
    return pd.Index(question.blocks).get_indexer(sample.rows.block)


def _by_round(sample: Sample, question: ResearchQuestion) -> tuple[Arms, np.ndarray]:
    """Each condition in each round, and the coefficients that give the slope, or the difference of the two slopes."""
    levels = tuple(f"{ROUND}{number}" for number in range(1, len(question.blocks) + 1))
    factor = DesignFactor(name=ROUND, assign="within", levels=levels)
    rounds = pd.Categorical.from_codes(round_numbers(sample, question), pd.Index(levels))
    sample = replace(
        sample,
        rows=sample.rows.assign(**{factor_column(ROUND): rounds}),
        design=sample.design.model_copy(update={"factors": (*sample.design.factors, factor)}),
    )
    names = [f"{name}+{level}" for name in question.levels for level in levels] or levels
    return split(sample, names), np.kron(PAIR if question.levels else 1, _line(len(levels)))


def _line(rounds: int) -> np.ndarray:
    steps = np.arange(rounds) - (rounds - 1) / 2
    return steps / (steps @ steps)


def curve_finding(blank: Finding, sample: Sample) -> Finding:
    question = blank.question
    blank = _about(blank, sample, "round", "the change in {outcome} per round")
    try:
        arms, coefficients = _by_round(sample, question)
    except Undefined as why:
        return replace(blank, note=str(why))
    found = tested(blank, arms, coefficients.tolist())
    means = np.array([arms.contrast(one).estimate[0] for one in np.eye(len(arms.names)).tolist()])
    each = means.reshape(-1, len(question.blocks)) @ _line(len(question.blocks))
    return _in_slopes(found, sample, each)


def curve_contrast(sample: Sample, question: ResearchQuestion, values: np.ndarray) -> Contrast:
    """For each study. `values` is (rows, studies), and all rows are of the question's conditions."""
    arms, coefficients = _by_round(sample, question)
    result = contrast(arms.grouped or arms.layout, weights := coefficients @ arms.weights, values)
    return score_form(result, arms.layout, weights, values) if sample.kind == "share" else result


def moderator_findings(blank: Finding, sample: Sample) -> Iterator[Finding]:
    """One for a number. For a choice, one for each option against the first."""
    for term, words, chosen, measure in _measures(sample, blank.question):
        found = _about(blank, sample, term, words)
        try:
            arms = split(sample.only(chosen), blank.question.levels)
            result, each = _moderation(arms, measure, arms.sample.rows[["value"]].to_numpy())
        except Undefined as why:
            yield replace(found, note=str(why))
            continue
        t = result.estimate[0] / result.error[0] if result.error[0] else None
        found = replace(
            found,
            test=None if t is None else Test((effect_of(result),), "t", t, (result.df[0],), result.p()[0]),
            note=NO_VARIANCE_LEFT if t is None else " ".join(cautions(arms)),
            participants=arms.participants,
            random_items=arms.random_items,
            variants="pooled" if arms.grouped else None,
        )
        yield _in_slopes(found, sample, arms.weights @ each[:, 0])


def first_moderation(sample: Sample, question: ResearchQuestion, values: np.ndarray) -> Contrast:
    """As `curve_contrast`, for the first finding."""
    _, _, chosen, measure = next(_measures(sample, question))
    return _moderation(split(sample.only(chosen), question.levels), measure, values[chosen])[0]


def _measures(sample: Sample, question: ResearchQuestion) -> Iterator[tuple[str, str, np.ndarray, pd.Series]]:
    """For each test: its term, its slope in words, its rows, and each person's value."""
    name, rows = question.moderator or "", sample.rows
    answers = rows[value_column(name)]
    people = answers.groupby(rows.participant, observed=True).first()
    if options := sample.design.options.get(name):
        for option in options[1:]:
            words = f"the gap in {{outcome}} between “{option}” and “{options[0]}” on {question.label(name)}"
            chosen = answers.isin([options[0], option]).to_numpy()
            yield f"{name} at {option} − {options[0]}", words, chosen, (people == option).astype(float)
    else:
        sd = people.std() if people.nunique() > 1 else 1.0
        words = f"the slope of {{outcome}} per standard deviation of {question.label(name)} (SD = {sd:,.4g})"
        yield name, words, np.ones(len(rows), bool), (people - people.mean()) / sd


def _moderation(arms: Arms, measure: pd.Series, values: np.ndarray) -> tuple[Contrast, np.ndarray]:
    if arms.mixed_variants:
        raise Undefined(MIXED_VARIANTS)
    own = measure.reindex(arms.sample.rows.participant).to_numpy(float)
    return slopes(arms.layout, PAIR @ arms.weights, own, values, arms.sample.covariate_values, arms.grouped)


def _about(blank: Finding, sample: Sample, term: str, slope: str) -> Finding:
    """The smallest effect of interest is one of means, and says nothing of slopes."""
    blank = replace(blank, term=term, slope=slope, smallest_effect=None)
    if not blank.question.levels:
        return blank
    a, b = blank.question.levels
    first, second = (sample.design.locate(name) or {} for name in (a, b))
    factors = [name for name in first if first[name] != second.get(name)]
    return replace(blank, term=" × ".join([*factors, term]), a=a, b=b)


def _in_slopes(found: Finding, sample: Sample, each: np.ndarray) -> Finding:
    def shown(estimate: Estimate, name: str) -> Estimate:
        return replace(sample.show(estimate, difference=True), name=name)

    names = found.question.levels or sample.design.cells
    means = tuple(shown(Estimate("", value, unit="raw"), name) for name, value in zip(names, each, strict=True))
    name = "interaction" if found.question.levels else "change per round"
    test = found.test and replace(found.test, effects=(shown(found.test.effects[0], name),))
    return replace(found, test=test, means=means, averaged="")
