"""Answers a question from a data set: picks the rows, runs the test, and turns a refusal into a sentence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import isfinite

from analysis.data.baseline import baseline_scores
from analysis.data.dataset import Dataset
from analysis.data.selection import barred_people, take
from analysis.design import value_column
from analysis.errors import AnalysisError
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample, shares_variants
from analysis.phrases import counted
from analysis.plan.questions import baseline_of, covariates, smallest_effect
from analysis.procedures import find_test
from analysis.procedures.registry import blamed_on
from analysis.results.reliance import remarks, why_undefined
from analysis.results.wording import baseline_name
from analysis.stats.result import Estimate, Undefined


def answer(data: Dataset, question: ResearchQuestion) -> list[Finding]:
    question, names = replace(question, labels=data.labels), (*data.plan.outcomes, *data.plan.secondary)
    if data.manifest is None and find_test(question.test).needs.outcome:  # a table's columns have their own names
        return [found for name in names for found in _answer(data, replace(question, outcome=name))]
    return _answer(data, question)


def sample_for(data: Dataset, question: ResearchQuestion) -> Sample:
    names = covariates(data.plan, question)
    if data.people is not None and (baseline := baseline_of(question, data.plan, data.design)):
        # Someone without a baseline counts as average. That biases nothing, since no condition had yet acted on them.
        names.append(name := baseline_name(baseline))
        scores = {value_column(name): baseline_scores(data, baseline).fillna(0)}
        data = replace(data, people=data.people.assign(**scores))
    sample = take(data, question, names)
    if question.against:
        return replace(sample, against=take(data, replace(question, outcome=question.against, response=None)))
    return sample


def _answer(data: Dataset, question: ResearchQuestion) -> list[Finding]:
    test, sample = find_test(question.test), sample_for(data, question)
    bound = smallest_effect(data.plan, data.design, question)
    blank = Finding(question, smallest_effect=bound, alpha=data.plan.alpha, equivalence=test.equivalence)
    if test.covers == "pair":
        a, b = question.levels
        first, second = (data.design.locate(name) or {} for name in question.levels)
        term = " × ".join(name for name in first if first[name] != second.get(name))
        blanks = [replace(blank, term=term, a=a, b=b)]
    elif test.covers == "each":
        blanks = [replace(blank, a=name) for name in question.levels or sample.conditions]
    else:
        blanks = [blank]
    findings = []
    needed = " or ".join(filter(None, [question.measure, *covariates(data.plan, question), question.moderator]))
    follow_ups = test.follow_ups(blank, sample) if test.follow_ups else ()
    for one, rows in chain(((one, sample) for one in blanks), follow_ups):
        if why := why_undefined(data, question, _conditions(one)):
            findings.append(replace(one, note=why))
            continue
        beside = remarks(data, question, _conditions(one))
        findings += [_noted(_with_losses(found, sample, needed), beside) for found in _attempt(one, rows)]
    if barred := barred_people(data, question):
        among = "Only people who could have got each of these conditions are compared."
        return [_noted(replace(found, left_out=(*found.left_out, *barred)), among) for found in findings]
    return findings


def _noted(found: Finding, sentence: str) -> Finding:
    return replace(found, note=f"{found.note} {sentence}".strip()) if sentence else found


def _with_losses(found: Finding, sample: Sample, needed: str) -> Finding:
    if not (lost := sample.missing_in(_conditions(found))):
        return found
    return _noted(found, f"{counted(lost, 'row')} without {needed} {'is' if lost == 1 else 'are'} left out.")


def _attempt(blank: Finding, sample: Sample) -> list[Finding]:
    with blamed_on(blank.question.test):
        try:
            found = find_test(blank.question.test).run(blank, sample)
        except Undefined as why:
            return [replace(blank, note=str(why))]
        made = [found] if isinstance(found, Finding) else found
        return [_with_variants(_shown(one, sample), sample) for one in made]


def _with_variants(found: Finding, sample: Sample) -> Finding:
    """A test that takes people as independent cases says nothing of variants that they did not see."""
    if found.p is None or found.variants or find_test(found.question.test).unit != "participant":
        return found
    names = [name for name in _conditions(found) if sample.design.locate(name)]
    return replace(found, variants="fixed") if shares_variants(sample, names) else found


def _conditions(found: Finding) -> Sequence[str]:
    return [name for name in (found.a, found.b) if name] or found.question.levels


def _shown(found: Finding, sample: Sample) -> Finding:
    """Effects get the outcome's units. A number that is none never reaches a report."""
    if (test := found.test) is None:
        return found
    if not test.effects:
        raise AnalysisError(f"the test {found.question.test} gave no effect. A p-value needs one beside it.")
    ends = [end for effect in (*test.effects, *found.means) for end in (effect.value, effect.low, effect.high)]
    if not all(number is None or isfinite(number) for number in (test.p, test.statistic, *test.df, *ends)):
        return replace(found, test=None, means=(), note="The test gives no finite number for these answers.")
    if test.p is not None and not 0 <= round(test.p, 9) <= 1:
        raise AnalysisError(f"the test {found.question.test} gave {test.p:g} as a p-value, which is no probability.")
    most = 2 if find_test(found.question.test).covers == "all" else 1  # An interaction is a difference of differences.
    effects = tuple(_possible(sample.show(effect, difference=True), most) for effect in test.effects)
    return replace(found, test=replace(test, effects=effects))


def _possible(effect: Estimate, most: float) -> Estimate:
    """With very few people, a t interval reaches further than two shares can differ."""
    if effect.unit != "points" or effect.low is None or effect.high is None or abs(effect.value) > most:
        return effect
    return replace(effect, low=max(effect.low, -most), high=min(effect.high, most))
