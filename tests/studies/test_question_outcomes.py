"""Answers and scores on trials reach the simulation, the plan, power, bonuses and the console."""

from decimal import Decimal

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import analyze_export
from analysis.coding.scores import with_scores
from analysis.power.scenario import build_scenario
from analysis.reading.export import read_export
from analysis.results.analysing import analyse
from studies.fieldwork import outcomes
from studies.fieldwork.pay.payments import reconcile
from studies.models import Pool, Role
from studies.participant.simulation import Crowd, simulate
from studies.protocols import history
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.analysis.test_commands import run
from tests.studies.console import lab
from tests.studies.test_questions import BLOCK, FORM, OBJECTS, QUESTIONS, block

PAIR = ["saliency", "plain"]


def test_each_kind_of_column_is_simulated_and_tested_as_planned(small, tmp_path):
    planned = ["objects_score", "objects=ball", "order=z", "clear", "trust", "side_correct"]
    compare = [
        {"levels": PAIR, "outcome": planned},
        {"levels": PAIR, "outcome": "objects_score_total", "test": "mann-whitney"},
    ]
    plan = {"compare": compare, "tests": [{"test": "chance", "outcome": "order_correct", "levels": "plain"}]}
    plan["codes"] = {"insight": {"text": "word"}}
    study = small(analysis=plan, **block(shuffle_options=True, confidence={"labels": ["Unsure", "Sure"]}))
    assert simulate(study, 32, Crowd(effect=20)) == 32

    trials = pd.DataFrame(kit.exported(study, out := tmp_path / "out", Pool.SIMULATED)["trials"])
    knowing = trials[trials.condition == "saliency"]
    assert set(knowing.objects_score) == {"0.3", "1"}
    assert set(knowing.filter(like="_correct").stack()) == {"1"}
    run("coding", "sheets", out, "--out", tmp_path / "sheets", "--coders", "ann")
    [sheet] = (tmp_path / "sheets").iterdir()
    pd.read_excel(sheet).assign(insight=lambda table: 1 * (table.text == "blue ghost")).to_excel(sheet, index=False)
    run("coding", "import", out, sheet)

    results = analyse(with_scores(read_export(out))).to_json()
    found = {one["outcome"]: one for one in [*results["exploratory"], *results["comparisons"]] if one["b"]}
    means = {(one["outcome"], one["condition"]): one["mean"] for one in results["conditions"]}
    for name in ("objects_score", "objects=ball", "clear", "trust", "side_correct"):
        values = trials[name].astype(float).groupby(trials.condition).mean()
        assert [means[name, level] for level in PAIR] == approx(list(values[PAIR]))
    totals = trials.objects_score.astype(float).groupby([trials.condition, trials.participant]).sum().round(9)
    assert found["objects_score_total"]["statistic"] == stats.mannwhitneyu(*(totals[one] for one in PAIR)).statistic
    guessing = (trials.order_correct[trials.condition == "plain"] == "1").groupby(trials.participant).mean()
    at_chance = (guessing.mean() * (1 - guessing.mean()) / (1 / 6 * 5 / 6)) ** 0.5  # as in a score test
    assert found["order_correct"]["statistic"] == approx(stats.ttest_1samp(guessing, 1 / 6).statistic * at_chance)
    surer = [one for one in results["exploratory"] if one["test"] == "calibration"]
    assert [one["a"] for one in surer] == ["plain"]  # by side_correct, on which nobody erred with a map
    assert found["insight"]["statistic"] == approx(found["word_correct"]["statistic"])


def test_power_and_the_preregistration_know_what_each_column_is(tmp_path):
    def scenario(plan, **assumed):
        bundle = load(kit.write_study(tmp_path, analysis=plan, **block()))
        made = build_scenario(bundle.outline(), bundle.analysis, **assumed)
        return made.question.outcome, made.kind, made.baseline, made.items

    assert scenario({}, effect=0.5, sd=1) == ("objects_score", "number", 0, 2)
    assert scenario({"outcomes": "side_correct"}, accuracy=0.7) == ("side_correct", "share", 0.7, 2)
    assert scenario({"tests": ["chance"]}) == ("side_correct", "share", 0.5, 2)
    assert scenario({"outcomes": "objects_score_total"}, effect=1, sd=2) == ("objects_score_total", "number", 0, 1)
    draft = run("preregister", tmp_path / "study.yaml")
    assert "each person's sum, over their trials, of the points for the answer to “Which objects?”" in draft


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"compare": [{"levels": PAIR, "outcome": "objects"}]}, "such as objects_score, objects=ball"),
        ({"compare": [{"levels": PAIR, "outcome": "clear", "test": "fisher", "item": "c0"}]}, "a yes-or-no outcome"),
        ({"tests": [{"test": "chance", "outcome": "word_correct"}]}, "word_correct has no chance level"),
        ({"smallest_effect": {"side_correct": 10}}, "a share below 1"),
    ],
)
def test_a_plan_that_misreads_a_column_is_refused(tmp_path, plan, message):
    with pytest.raises(InvalidStudy, match=message):
        load(kit.write_study(tmp_path, analysis=plan, **block()))


def test_within_people_each_level_has_a_total_of_its_own(small, tmp_path):
    conditions = kit.STUDY["conditions"] | {"assign": "within"}
    useful = QUESTIONS[3] | {"only": ["saliency"]}
    keys = block(questions=[useful, OBJECTS | {"points": {"ball": 2, "wall": 5}}])
    study = small(conditions=conditions, analysis={"outcomes": "objects_score_total"}, **keys)
    person = kit.Person(study).start()
    while person.stage["kind"] != "end":
        person.answer(fields={"q0": ["0"], "q1": ["1"]})  # which is the wall only where the rating comes first
    [row] = kit.exported(study, tmp_path / "out")["participants"]
    assert (row["objects_score_total_plain"], row["objects_score_total_saliency"]) == ("2", "5")


def test_right_answers_and_points_earn_a_bonus_and_show_in_the_console(small):
    rates = {"count": 2, "recruiter": "prolific", "bonus_per_correct": 0.1, "bonus_per_point": 0.5}
    keys = kit.TRIALS | BLOCK | {"questions": QUESTIONS[:2]}
    study = small(
        items=2, participants=rates, flow=[{"trials": keys | {"name": "try", "practice": True}}, {"trials": keys}]
    )
    kit.Person(study, "?PROLIFIC_PID=ann").start().finish(fields=FORM)  # left and l once each, and 0.3 points
    kit.Person(study, "?PROLIFIC_PID=bob").start().finish(fields=FORM | {"q0": ["2"]})  # -7.25 and 1 points
    paid = reconcile(study, "Participant id,Status\nann,APPROVED\nbob,APPROVED\n").bonuses
    assert [bonus.amount for bonus in paid] == [Decimal("0.35"), Decimal("0.20")]

    history.look(study, history.Look.MONITOR, "ann")
    shares = sorted((one.column, one.share) for one in outcomes.by_condition(study))
    assert (
        shares == [("", 0.5)] * 2 + [("objects_score", -3.125), ("objects_score", 0.15)] + [("side_correct", 0.5)] * 2
    )
    analyst = lab.Researcher("eve", study, Role.ANALYST)
    assert "objects_score: a mean of 0.15 over 2 answers" in lab.words(analyst.get("monitor"))
    assert "Which objects? Points: paddle 1 Which side? Answer: Right" in lab.words(analyst.get("review"))


def test_the_share_of_a_response_is_of_the_blocks_that_offer_it(small, tmp_path):
    flow = [{"trials": kit.TRIALS}, {"trials": {"task": "rate-clip", "clips": "main", "name": "ratings"}}]
    study = small(items=2, flow=flow, analysis={"compare": [{"levels": PAIR, "response": "left"}]})
    for _ in range(4):
        kit.Person(study).start().finish(choice=0)
    kit.exported(study, tmp_path / "out")
    [found] = analyze_export(tmp_path / "out").comparisons
    assert [mean.value for mean in found.means] == [1, 1]
