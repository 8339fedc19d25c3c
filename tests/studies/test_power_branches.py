"""`power` counts only the people who get a step or a question with `if`."""

import pytest
from pytest import approx
from scipy import stats

from analysis.errors import AnalysisError
from studies import planning
from tests import kit
from tests.studies.test_branches import ELO, PLAYS, flow, survey

IF = {"if": {"plays": "Yes"}}
NUMBER = {"name": "trust", "type": "number", "ask": "How much?"}
ASKED = {"trials": {"clips": "main", "questions": [NUMBER]}}


def power(folder, *steps, plan=None, **options):
    keys = flow(survey(PLAYS, ELO), *steps, items=1, participants=160, analysis={"outcomes": "trust", **(plan or {})})
    file = kit.write_study(folder, **keys)
    return planning.power(file, effect=0.6, sd=1, participants=160, items=1, runs=2000, **options)


def of_t_test(each):
    df = 2 * each - 2
    return stats.nct.sf(stats.t.ppf(0.975, df), df, 0.6 * (each / 2) ** 0.5)


@pytest.mark.parametrize(
    ("step", "plan"),
    [
        (survey(NUMBER, **IF), {}),
        (survey(NUMBER | IF), {}),
        (ASKED | IF, {}),
        ({"trials": {"clips": "main", "questions": [PLAYS | {"name": "other"}, NUMBER | IF]}}, {}),
        (ASKED, {"covariates": ["elo"]}),
    ],
)
def test_a_quarter_on_the_branch_have_the_power_of_a_quarter_of_the_people(tmp_path, step, plan):
    with pytest.raises(AnalysisError, match="--asked"):
        power(tmp_path / "unsaid", step, plan=plan)
    assert power(tmp_path / "said", step, plan=plan, asked=0.25).power == approx(of_t_test(20), abs=0.035)


def test_a_branch_beside_the_outcome_costs_nothing(tmp_path):
    assert power(tmp_path, ASKED).power == approx(of_t_test(80), abs=0.02)


def test_without_a_share_only_the_blocks_that_everyone_gets_count(tmp_path):
    result = power(tmp_path, ASKED, {"trials": ASKED["trials"] | {"name": "extra"}} | IF)
    assert [step.block for step in result.scenario.flow.steps] == ["main"]
    assert "Nobody is counted for extra" in repr(result)
