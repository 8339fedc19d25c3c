"""A plugin's statistical test is told of each way in which it would mislead a report."""

from dataclasses import replace

import pytest
from pytest import approx

import analysis
from analysis import AnalysisError, Undefined, analyze_export, check_test, participant_test, register_test
from analysis.plan import Plan
from analysis.power.scenario import build_scenario
from analysis.procedures import TESTS
from analysis.procedures.record import Needs, Wording
from analysis.stats.means import welch
from tests.analysis.exports import answers, write_export
from tests.analysis.test_power import design, power

PLAN = {"compare": [{"levels": ["saliency", "plain"], "test": "own"}]}
EFFECT = analysis.Estimate("difference", 1.0, 0.0, 2.0)


@pytest.fixture
def own():
    yield lambda compare, title="own test", **fields: register_test(
        participant_test("own", title, independent=compare, **fields)
    )
    TESTS.pop("own", None)


def changed(**fields):
    return lambda *given: replace(welch(*given), **fields)


def always(p):
    return lambda *given: analysis.Test((EFFECT,), "t", 1.0, (), p)


@pytest.mark.parametrize(
    ("compare", "fields", "fault"),
    [
        (always(None), {}, "must give a p-value"),
        (always(0.9), {}, "misses a very large effect"),
        (always(0.9), {}, "its power for a very large effect is 0%"),
        (always(0.01), {}, "where everyone gave the same answer"),
        (always(0.01), {}, "in 4 of 4 studies in which there is nothing to find"),
        (changed(effects=(replace(EFFECT, low=1.5),)), {}, "its difference lies outside its own interval"),
        (lambda a, b, side: welch(b, a, side), {}, "its first effect must be above 0"),
        (lambda a, b, side: welch(a, b, "two-sided"), {}, "`greater` must mean"),
        (lambda a, b, side: welch(a, b, "greater"), {}, "changes when the conditions are swapped"),
        (welch, {"title": Wording(title="own test", aim="{result} differs")}, "wording cannot be filled in"),
        (welch, {"terms": lambda *_: 2}, "gives 1 findings where its record promises 2"),
    ],
)
def test_the_check_names_a_fault(own, compare, fields, fault):
    with pytest.raises(AnalysisError, match=fault):
        check_test(own(compare, **fields), studies=4)


def test_the_check_notices_a_p_value_that_changes_between_runs(own):
    ps = (0.01 / number for number in range(1, 1000))
    with pytest.raises(AnalysisError, match="from one run to the next"):
        check_test(own(lambda *given: always(next(ps))()), studies=1)


@pytest.mark.parametrize("name", ["tost", "response-times", "interaction", "binomial", "fisher", "chi-square"])
def test_our_tests_of_other_kinds_pass_the_check(name):
    check_test(name, studies=4)


@pytest.mark.parametrize(
    ("compare", "message"),
    [
        (changed(effects=()), "the test own gave no effect"),
        (changed(p=5.0), "gave 5 as a p-value, which is no probability"),
        (lambda *given: 1 / 0, r"the test own failed: ZeroDivisionError: .*test_own_tests\.py, line \d+"),
    ],
)
def test_a_test_that_goes_wrong_is_named(own, tmp_path, compare, message):
    own(compare)
    with pytest.raises(AnalysisError, match=message):
        analyze_export(write_export(tmp_path, answers(), plan=PLAN))


def test_a_study_that_the_test_declines_adds_no_power(own):
    def when_higher(a, b, alternative):
        if a.mean() < b.mean():
            raise Undefined("The first mean is the lower.")
        return always(0.0)()

    own(when_higher)
    assert power(build_scenario(design(), Plan(outcomes="trust", **PLAN), effect=0.0, sd=1.0)) == approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "My Test"}, "small letters, digits and hyphens"),
        ({"name": "welch"}, "already a test named welch"),
        ({"synonyms": ("anova",)}, "already a test named anova"),
        ({"independent": None}, "needs a function"),
        ({"covers": "both"}, "must cover 'pair', 'each' or 'all'"),
        ({"explored": True}, "is run unasked"),
        ({"covers": "each"}, "its power needs a chance level"),
    ],
)
def test_a_record_that_cannot_work_is_refused(fields, message):
    with pytest.raises(AnalysisError, match=message):
        register_test(participant_test(**{"name": "own", "title": "own test", "independent": welch} | fields))


def test_the_check_notices_a_p_value_from_no_answers(own):
    test = participant_test("own", "own test", independent=welch)
    register_test(replace(test, power=None, run=lambda blank, sample: replace(blank, test=always(0.9)())))
    with pytest.raises(AnalysisError, match="it gives a p-value without any answers"):
        check_test("own", studies=1)


def test_the_check_says_when_no_plan_can_meet_a_tests_needs(own):
    register_test(replace(participant_test("own", "own test", independent=welch), needs=Needs(outcome="gaze")))
    with pytest.raises(AnalysisError, match=r"it refuses a plan that meets its needs: .*gaze"):
        check_test("own", studies=1)
