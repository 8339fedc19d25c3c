"""The baseline, the curve and the moderator, on exports of made-up answers."""

import re
import subprocess
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_export
from analysis.data.baseline import baseline_scores
from analysis.data.selection import take
from analysis.inference.question import ResearchQuestion
from analysis.power.scenario import build_scenario
from analysis.power.study import DealtStudy
from analysis.reading.export import read_export
from analysis.report import figures
from analysis.results import wording
from tests.analysis.exports import BETWEEN, everyone, write_export
from tests.support import program

ROUNDS = ["pre", "test1", "test2"]
DESIGN = {"measures": ["elo", "trust"], "choices": ["plays"], "options": {"plays": ["No", "Yes"]}}


def study(people=60, items=8):
    """Ratings in three rounds, over which 3 shares of items rotate. Saliency adds 0.4 a round."""
    rng = np.random.default_rng(1)
    person, turn, place = (axis.ravel() for axis in np.indices((people, 3, items)))
    treated, item = person % 2, (person // 2 + turn) % 3 * items + place
    level, pace, elo = rng.normal(0, [[0.8], [0.3], [1]], (3, people))
    by_item = rng.normal(0, [[0.7], [0.3], [0.3], [0.3], [0.2], [0.3]], (6, 3 * items))[:, item]
    x, z = treated - 0.5, elo[person]
    rating = level[person] + (pace[person] + 0.4 * treated) * turn + 0.5 * z * treated * (turn > 0)
    rating += (by_item * [x**0, x, turn - 1, x * (turn - 1), z, x * z]).sum(axis=0) + rng.normal(0, 0.7, len(x))
    names = {"participant": [f"p{one:02}" for one in person], "item": [f"c{one}" for one in item]}
    trials = pd.DataFrame(names | {"overlay": np.array(["plain", "saliency"])[treated], "rating": rating.round(3)})
    trials = trials.assign(block=np.array(ROUNDS)[turn], practice=0, status="answered", trial=turn * items + place + 1)
    trials = trials.assign(correct=None, answer_key=None, rt_ms=900)
    answers = {"elo": (1500 + 200 * elo).round(), "plays": np.where(elo > 0.3, "Yes", "No")}
    return trials, everyone(trials).assign(**answers, trust=(level + elo * (np.arange(people) % 2)).round(2))


def analysed(folder, plan, change=lambda trials, people: (trials, people), out=None, factors=BETWEEN):
    plan = {"outcomes": "rating"} | plan
    return analyze_export(write_export(folder, *change(*study()), plan=plan, design=DESIGN, factors=factors), out)


def found_by(results, test):
    return [found for found in results.comparisons if found.question.test == test and not found.follow_up]


def in_r(report):
    """The estimate and the standard error in each model's table, by the row's name."""
    printed = subprocess.run([program("Rscript"), report / "model.R"], capture_output=True, text=True, check=True)
    rows = defaultdict(list)
    for name, *numbers in re.findall(r"^(difference\S*) +(\S+) +(\S+)", printed.stdout, re.MULTILINE):
        rows[name].append(numbers)
    return {name: [tuple(map(float, one)) for one in its] for name, its in rows.items()}


def estimated(found):
    return found.effect.value, found.effect.value / found.test.statistic


def test_all_three_agree_with_lmer(tmp_path):
    plan = {"baseline": "pre", "curve": ROUNDS, "moderator": "elo", "block": "test2"}
    results = analysed(tmp_path / "export", plan, out=tmp_path / "report")
    (adjusted,), (curve,), (moderated,) = (found_by(results, name) for name in ("crossed", "curve", "moderator"))
    ours = [estimated(found) for found in (adjusted, curve, moderated)]
    rows = in_r(tmp_path / "report")
    # y ~ difference + baseline + (1 | participant) + (1 + difference | item)
    assert ours[0] == approx((0.6146054, 0.1710825), rel=0.01) == rows["difference"][0]
    # y ~ difference * round + (1 + round | participant) + (1 + difference * round | item)
    assert ours[1] == approx((0.3099542, 0.0994093), rel=0.02) == rows["difference:slope"][0]
    # lm(y ~ interaction(item, overlay) + baseline + elo + elo:overlay), with elo in standard deviations
    assert ours[2][0] == approx(0.28233258)
    # lmer also compares people who had different shares, and gives everyone the same variance.
    assert ours[2] == approx((0.3130183, 0.1657161), rel=0.12) == rows["difference:slope"][1]
    assert (tmp_path / "report/figures/curve-1.svg").exists()
    method = (tmp_path / "report/method/method.md").read_text(encoding="utf-8")
    assert "adjusted for rating in the block “pre”" in method and "change per round" in method and "leverage" in method


def test_a_baseline_is_centred_by_item_and_someone_without_one_stays(tmp_path):
    trials, people = study(4, 1)
    trials.loc[trials.block == "pre", "rating"] = [9, 7, 2, 1]  # The first two had an easy item, the others a hard one.
    data = read_export(write_export(tmp_path / "few", trials, people))
    assert list(baseline_scores(data, ResearchQuestion("", "rating", blocks=("pre",)))) == [1, -1, 0.5, -0.5]

    def lost(trials, people):
        return trials[(trials.participant != "p00") | (trials.block != "pre")], people

    results = analysed(tmp_path / "lost", {"baseline": "pre"}, lost)
    assert results.comparisons[0].participants == 60 and results.comparisons[0].question.blocks == ("test1", "test2")
    assert "The baseline has no “rating” from 1 participant." in " ".join(results.warnings)


def test_the_baseline_narrows_comparisons_and_leaves_the_curve_alone(tmp_path):
    plain = analysed(tmp_path / "plain", {"curve": ROUNDS, "block": "test1"})
    adjusted = analysed(tmp_path / "adjusted", {"curve": ROUNDS, "block": "test1", "baseline": "pre"})
    assert estimated(adjusted.comparisons[0])[1] < 0.8 * estimated(plain.comparisons[0])[1]
    (curve,) = found_by(adjusted, "curve")
    assert curve.test == found_by(plain, "curve")[0].test and curve.term == "overlay × round"
    means = study()[0].pivot_table("rating", "block", "overlay")
    gains = (means.loc["test2"] - means.loc["pre"]) / 2
    assert {mean.name: mean.value for mean in curve.means} == approx(dict(gains))
    assert wording.claim(curve).startswith(
        "The change in rating (block pre, test1 and test2) per round was higher in the saliency"
    )
    rounds = [found.effect.value for found in adjusted.comparisons if found.follow_up]
    assert rounds == approx(list(means.saliency - means.plain))


def test_one_condition_has_a_curve_of_its_own(tmp_path):
    (curve,) = found_by(analysed(tmp_path, {"curve": ROUNDS}, factors=[]), "curve")
    means = study()[0].groupby("block").rating.mean()
    assert curve.effect.value == approx(
        (means.test2 - means.pre) / 2
    ) and "clearly different from none" in wording.claim(curve)


def test_with_one_answer_a_person_a_choice_has_welchs_variance(tmp_path):
    results = analysed(tmp_path / "export", {"outcomes": "trust", "moderator": "plays"}, out=tmp_path / "report")
    (found,), cells = found_by(results, "moderator"), study()[1].groupby(["overlay", "plays"]).trust
    assert estimated(found) == approx((cells.mean() @ [1, -1, -1, 1], np.sqrt((cells.var() / cells.size()).sum())))
    parts = 1 / cells.size()  # Bell and McCaffrey's degrees of freedom take the cells' variances as equal.
    assert found.test.df[0] <= parts.sum() ** 2 / (parts**2 / (cells.size() - 1)).sum() + 1e-9
    assert in_r(tmp_path / "report")["difference:slope"][0][0] == approx(found.effect.value, rel=1e-4)
    within = [found.effect.value for found in results.comparisons if found.follow_up]
    assert within == approx(list(cells.mean()["saliency"] - cells.mean()["plain"]))


def test_with_one_answer_a_person_a_number_has_the_hc2_variance(tmp_path):
    import statsmodels.formula.api as smf

    (found,) = found_by(analysed(tmp_path, {"outcomes": "trust", "moderator": "elo"}), "moderator")
    people = study()[1].assign(z=lambda table: stats.zscore(table.elo, ddof=1))
    fit = smf.ols("trust ~ overlay * z", people).fit(cov_type="HC2")
    assert estimated(found) == approx((fit.params.iloc[-1], fit.bse.iloc[-1]), rel=1e-3)


@pytest.mark.parametrize(
    ("plays", "why"), [(["No"] * 60, "does not vary"), (["Yes"] * 2 + ["No"] * 58, "rests on one participant")]
)
def test_a_moderator_that_hardly_varies_gets_no_p_value(tmp_path, plays, why):
    results = analysed(tmp_path, {"moderator": "plays"}, lambda trials, people: (trials, people.assign(plays=plays)))
    (found,) = found_by(results, "moderator")
    assert found.p is None and why in found.note


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"baseline": "pro"}, "Did you mean 'pre'"),
        ({"baseline": ROUNDS}, "none is left to compare"),
        ({"curve": ["test1", "pre"]}, "in the order in which"),
        ({"curve": "pre"}, "two blocks or more"),
        ({"curve": ROUNDS, "outcomes": "trust"}, "no planned outcome is recorded"),
        ({"moderator": "rating"}, "no survey question or scale"),
        ({"moderator": "trust", "outcomes": "trust"}, "cannot be the moderator too"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused(tmp_path, plan, message):
    with pytest.raises(AnalysisError, match=message):
        analysed(tmp_path, plan)


@pytest.mark.parametrize(("number", "moderator"), [(1, "elo"), (2, "elo"), (3, "elo"), (3, "plays")])
def test_power_runs_the_tests_that_analyze_runs(tmp_path, number, moderator):
    plan = {"outcomes": "rating", "baseline": "pre", "curve": ROUNDS, "moderator": moderator}
    data = read_export(write_export(tmp_path, *study(), plan=plan, design=DESIGN))
    scenario = build_scenario(data.design, data.plan, number=number, effect=0.5, sd=1)
    dealt = DealtStudy(replace(scenario, spread=replace(scenario.spread, item_by_condition=0)), 60, scenario.items)
    values = dealt.draw(400, np.random.default_rng(0))
    simulated = dealt.studies(values).under_null()
    assert [dealt.analyse(values[:, run]).p for run in range(3)] == approx(simulated.p()[:3])
    # The difference is whole after two rounds, and a number has it at two standard deviations from having none.
    halved = number == 2 or (number == 3 and moderator == "elo")
    assert simulated.estimate.mean() == approx(0.25 if halved else 0.5, rel=0.08)


@pytest.mark.parametrize(
    ("kept", "why"),
    [
        ("block != 'test2' or overlay == 'plain'", "There are no answers in saliency"),
        ("block != 'test2' or overlay == 'plain' or participant == 'p01'", "Only one participant answered in saliency"),
    ],
)
def test_a_curve_with_a_round_that_a_condition_hardly_reached_says_so(tmp_path, kept, why):
    results = analysed(tmp_path, {"curve": ROUNDS}, lambda trials, people: (trials.query(kept), people))
    (found,) = found_by(results, "curve")
    assert found.p is None and why in found.note


def test_a_moderator_gets_no_p_value_where_nearly_all_saw_the_same_variant(tmp_path):
    trials, people = study(items=1)
    trials = trials.assign(block="main", variant=np.where(trials.participant.isin(["p00", "p01"]), "rare", "usual"))
    block = {"name": "main", "task": "x", "items": 3, "outcomes": ["rating"], "variants": {"plain": 2, "saliency": 2}}
    keys = {"plan": {"outcomes": "rating", "moderator": "elo"}, "design": DESIGN | {"blocks": [block]}}
    (found,) = found_by(analyze_export(write_export(tmp_path, trials, people, **keys)), "moderator")
    assert found.p is None and "nothing shows how much the variants matter" in found.note


@pytest.mark.parametrize(("conditions", "drawn"), [(8, True), (9, False)])
def test_a_curve_is_drawn_for_up_to_eight_conditions(tmp_path, conditions, drawn):
    trials, _ = study(people=2 * conditions, items=1)
    trials["overlay"] = "v" + (trials.participant.str[1:].astype(int) % conditions).astype(str)
    factors = [BETWEEN[0] | {"levels": sorted(set(trials.overlay))}]
    question = ResearchQuestion("curve", "rating", blocks=tuple(ROUNDS))
    sample = take(read_export(write_export(tmp_path, trials, factors=factors, plan={"outcomes": "rating"})), question)
    assert (figures.curve("curve", sample, question, None) is not None) == drawn
