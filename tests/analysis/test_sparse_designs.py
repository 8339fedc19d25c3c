"""The default test and its power, where a person sees a sample of the items or one of several variants."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis import analyze_export
from analysis.plan import Plan
from analysis.plan.methods_text import block_sentences
from analysis.power.advice import assumptions
from analysis.power.flow import TrialFlow
from analysis.power.scenario import build_scenario
from analysis.stats.simulation import Spread
from tests.analysis.exports import WITHIN, answers, everyone, write_export
from tests.analysis.test_power import design, power


def with_variants(folder, count, outcome="correct"):
    """24 people a level. Those of `plain` share `count` variants, and the others have none."""
    trials = answers(people=24, items=3)
    number = trials.participant.str[1:].astype(int)
    trials["variant"] = np.where(trials.overlay == "plain", (number % count).astype(str), "")
    people = everyone(trials).assign(trust=np.random.default_rng(0).normal(size=48))
    block = {"name": "main", "task": "x", "items": 3, "outcomes": ["correct"], "variants": {"plain": count}}
    keys = {"design": {"blocks": [block], "measures": ["trust"]}, "plan": {"outcomes": outcome}}
    (found,) = analyze_export(write_export(folder, trials, people, **keys)).comparisons
    trials = trials.merge(people[["participant", "trust"]])
    return found, trials[trials.overlay == "saliency"], trials[trials.overlay == "plain"]


@pytest.mark.parametrize("outcome", ["correct", "trust"])
def test_with_few_items_those_who_saw_one_variant_are_one_case_of_welch_s_test(tmp_path, outcome):
    found, alone, sharing = with_variants(tmp_path, 8, outcome)
    means = alone.groupby("participant")[outcome].mean(), sharing.groupby("variant")[outcome].mean()
    welch = stats.ttest_ind(*means, equal_var=False)
    assert (found.p, *found.test.df) == approx((welch.pvalue, welch.df))
    assert (found.participants, found.random_variants) == (48, True)


def test_variants_bound_the_power_as_the_cases_of_a_t_test_do():
    study = design(participants=400, items=1, variants={"plain": 10, "saliency": 10})
    scenario = build_scenario(study, Plan(outcomes="rating"), effect=1.0, sd=1.0)
    scenario = replace(scenario, spread=Spread(0, 0, 0, residual=1.0, variant=1.0))
    # A variant's mean over its 20 people has the variance 1 + 1/20, and variants of one name are paired.
    assert power(scenario) == approx(stats.nct.sf(stats.t.ppf(0.975, 9), 9, (10 / 2.1) ** 0.5), abs=0.035)


def test_a_sample_has_the_power_of_its_answers_and_not_of_the_whole_set():
    scenario = build_scenario(design(120, 4, sampled_from=24), Plan(outcomes="rating"), effect=0.2, sd=1.0)
    scenario = replace(scenario, spread=Spread(0, 0, 0, residual=1.0))
    assert scenario.items == 24
    # A z test on 240 answers a level is a little stronger, since it has no variances to estimate.
    assert -0.1 < power(scenario) - stats.norm.sf(1.96 - 0.2 * 120**0.5) < 0.02


@pytest.mark.parametrize("spread", [Spread(), Spread(1, 0.4, 0, 0, residual=0.5)])
def test_a_sample_within_people_keeps_the_error_rate_however_much_they_differ(spread):
    study = design(30, 6, WITHIN, sampled_from=24, strata=(8, 8, 8))
    plan = Plan(outcomes="rating" if spread.residual else "correct")
    assert 0.03 < power(replace(build_scenario(study, plan, effect=0.0, sd=1.0), spread=spread)) < 0.07


def test_simulated_people_get_a_sample_beside_the_items_that_all_answer():
    study = design(8, 2, WITHIN, sampled_from=8, strata=(4, 4))
    study = study.model_copy(update={"blocks": (*study.blocks, *design(items=2, name="other").blocks)})
    seen = Counter((trial.item, trial.condition) for trial in TrialFlow.outlined(study).deal(study, 8))
    assert sorted(seen.values()) == [1] * 16 + [4] * 4


def test_the_methods_say_what_each_person_got_and_an_anova_by_item_is_refused():
    study = design(items=16, sampled_from=80, strata=(20,) * 4, variants={"plain": 10})
    sampled, varied = block_sentences(study)
    assert "has 80 items, of which each person gets 16 (as many from each of 4 strata)" in sampled
    assert varied.startswith("In plain, its items have up to 10 variants")
    assert "with `sample` or `split` nobody does" in Plan(tests=[{"test": "anova", "by": "item"}]).problems(study)[0][1]


@pytest.mark.parametrize("test", ["crossed", "t-test"])
@pytest.mark.parametrize("variants", [{}, {"plain": 3}])
def test_power_names_a_variance_of_variants_only_where_it_simulates_one(test, variants):
    plan = Plan(compare=[{"levels": ["saliency", "plain"], "test": test}])
    text = " ".join(assumptions(build_scenario(design(items=3, variants=variants), plan), 1))
    assert ("variant 0.5" in text) == bool(variants) and "the same for each" in text
    assert f"({'crossed' if variants else test})" in text  # with variants, the default test has the last word
