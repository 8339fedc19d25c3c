"""R 4.2 computed the expected values from the made-up tables in data/, by the call beside each.
`means` is aggregate(cbind(score, correct, age) ~ participant + condition, between, mean)."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from analysis import AnalysisError, analyze_export, analyze_table, check_test
from analysis.design import Design
from analysis.plan import Plan
from analysis.power.scenario import build_scenario
from analysis.report import rscript
from analysis.report.tables import tables
from analysis.results.preregistration import preregistration
from analysis.results.printout import printout
from tests.analysis.exports import WITHIN, answers, everyone, write_export
from tests.support import program

DATA = Path(__file__).parent / "data"
BETWEEN = pd.read_csv(DATA / "between.csv")
SITES = BETWEEN.assign(site=(BETWEEN.participant % 3).map({0: "north", 1: "South", 2: "west"}))
FIRST_FOUR = BETWEEN[BETWEEN["item"] <= 4].assign(score=BETWEEN.score.round())
EASE = pd.DataFrame(
    {"condition": [*"aaaabbbb"], "score": ["Hard", "Neutral", "neutral", "Hard", "Easy", "Easy", "Neutral", "Easy"]}
)


def analyse(table, out=None, **options):
    return analyze_table(table, out, **{"participant": "participant", "outcome": "score"} | options)


def test_kruskal_wallis_takes_the_cells_of_all_between_factors():
    # kruskal.test(correct ~ paste(overlay, moments), aggregate(correct ~ participant + overlay + moments, d, mean))
    options = {"outcome": "correct", "condition": ["overlay", "moments"], "test": "kruskal-wallis"}
    main, *pairs = analyse(pd.read_csv(DATA / "factorial.csv"), **options).comparisons
    assert (main.test.statistic, *main.test.df, main.p) == approx((0.1450853, 3, 0.98592561))
    assert main.effect.value == approx(0.1450853 / 19)
    assert [(found.question.test, found.follow_up) for found in pairs] == [("mann-whitney", True)] * 6


def test_friedman_with_ties_and_its_follow_ups():
    # w <- with(subset(between, item <= 4), tapply(round(score), list(participant, item), mean)); friedman.test(w)
    # pairwise.wilcox.test(c(w), c(col(w)), "holm", paired = TRUE, exact = FALSE)
    unfinished = FIRST_FOUR.head(3).assign(participant=99, item=[1, 2, 4])
    results = analyse(pd.concat([FIRST_FOUR, unfinished]), condition="item", test="friedman")
    main, *pairs = results.comparisons
    assert (main.test.statistic, *main.test.df, main.p, main.p_adjusted) == approx((10.62, 3, *[0.013968577] * 2))
    assert (main.effect.value, main.left_out) == (approx(10.62 / 60), ("99",))
    expected = {"21": 0.090512276, "31": 1, "41": 0.029627433, "32": 0.17820487, "42": 0.261867, "43": 0.090512276}
    assert {found.a + found.b: found.p_adjusted for found in pairs} == approx(expected)
    assert [row.participants for row in results.summaries] == [20] * 4


@pytest.mark.parametrize(
    ("test", "options", "cause"),
    [
        ("friedman", {"condition": "condition"}, "Use kruskal-wallis"),
        ("kruskal-wallis", {"condition": "item"}, "Use friedman"),
        ("kruskal-wallis", {"condition": "condition", "alternative": "less"}, "no direction"),
    ],
)
def test_a_rank_test_that_does_not_suit_is_not_made(test, options, cause):
    (found,) = analyse(BETWEEN, test=test, **options).comparisons
    assert found.p is None and cause in found.note


def test_correlations_are_of_participants_means():
    (found,) = analyse(BETWEEN, test="pearson", against="age").comparisons  # with(means, cor.test(score, age))
    assert (found.effect.value, found.test.statistic, found.p) == approx((0.30900003, 1.37843384, 0.18496239))
    assert (found.effect.low, found.effect.high) == approx((-0.15467019, 0.66111997))
    # with(means, cor.test(correct, age, method = "spearman", exact = FALSE, alternative = "less"))
    (found,) = analyse(BETWEEN, outcome="correct", test="spearman", against="age", alternative="less").comparisons
    assert (found.effect.value, found.p) == approx((-0.083633001, 0.362962851))
    # with(subset(means, condition == "b"), cor.test(score, correct))
    _, found = analyse(BETWEEN, condition="condition", test="correlation", against="correct").comparisons
    assert (found.a, found.effect.value, found.p) == ("b", approx(0.056751258), approx(0.87625568))


def test_a_negative_correlation_is_evidence_too():
    results = analyse(BETWEEN.assign(other=BETWEEN.age / 50 - BETWEEN.score), test="pearson", against="other")
    assert "Evidence that score is correlated with other (r = −0.9" in printout(results)


def test_a_plan_correlates_trials_with_a_survey_answer_under_each_level_and_pooled(tmp_path):
    trials = answers("latin")
    people = everyone(trials, WITHIN).assign(trust=lambda rows: rows.index % 7)
    tests = [{"test": "pearson", "against": "trust", "levels": ["saliency", "all"]}]
    write_export(tmp_path, trials, people, factors=WITHIN, plan={"tests": tests}, design={"measures": ["trust"]})
    trust = people.set_index("participant").trust
    expected = [
        rows.groupby("participant").correct.mean().corr(trust)
        for rows in (trials[trials.overlay == "saliency"], trials)
    ]
    assert [found.effect.value for found in analyze_export(tmp_path).comparisons] == approx(expected)


@pytest.mark.parametrize("name", ["kruskal-wallis", "friedman", "spearman"])
def test_they_keep_the_contract(name):
    check_test(name, studies=10)


def test_a_covariate_in_words_has_a_term_for_each_category():
    options = {"condition": "condition", "item": "item"}
    # lmer(score ~ x + site + (1 | participant) + (1 + x | item), d)
    (found,) = analyse(SITES, covariate="site", **options).comparisons
    assert (found.effect.value, found.test.statistic) == (approx(0.73554348), approx(1.55172153, rel=0.03))
    (coded,) = analyse(SITES.assign(site=SITES.participant % 3), categorical="site", **options).comparisons
    assert coded.p == approx(found.p)
    # glmer(correct ~ x + site + (1 | participant) + (1 + x || item), d, binomial)
    (found,) = analyse(SITES, outcome="correct", covariate="site", test="glmm", **options).comparisons
    assert (found.test.effects[1].value, found.test.statistic) == approx((0.657312621, 1.665362176), rel=0.02)


def test_a_choice_in_a_survey_can_be_a_covariate(tmp_path):
    trials = answers()
    people = everyone(trials).assign(
        gender=lambda rows: (rows.index % 5).map({0: "woman", 1: "man", 2: "other", 3: "man"})
    )
    write_export(tmp_path, trials, people, plan={"covariates": "gender"}, design={"choices": ["gender"]})
    results = analyze_export(tmp_path)
    options = {"outcome": "correct", "condition": "overlay", "item": "item", "covariate": "gender"}
    (same,) = analyse(trials.merge(people[["participant", "gender"]]), **options).comparisons
    assert (results.comparisons[0].p, results.comparisons[0].participants) == (approx(same.p), 32)
    assert rscript.context(results, tmp_path)["categories"] == ["gender"]


def test_the_r_script_repeats_the_rank_tests_in_a_mixed_design(tmp_path):
    options = {"condition": ["condition", "item"], "test": "friedman"}
    analyse(FIRST_FOUR, tmp_path, **options)
    other = rscript.context(analyse(FIRST_FOUR, **options | {"test": "kruskal-wallis"}), tmp_path)["calls"]
    script = (tmp_path / "model.R").read_text().replace("suppressPackageStartupMessages(library(lmerTest))", "")
    (tmp_path / "model.R").write_text(script + other[0])
    printed = subprocess.run([program("Rscript"), tmp_path / "model.R"], capture_output=True, text=True).stdout
    h = analyse(FIRST_FOUR, condition="condition", test="kruskal-wallis").comparisons[0].test.statistic
    assert "Friedman chi-squared = 10.62," in printed and f"Kruskal-Wallis chi-squared = {h:.5g}," in printed


@pytest.mark.parametrize(
    "order", ["Hard,Neutral,Easy", 'hard, neutral, easy, "Easy, very"', ["Hard", "Neutral", "Easy"]]
)
def test_answers_in_words_are_scored_from_one(order):
    options = {"participant": None, "condition": "condition", "test": "mann-whitney", "order": order}
    (found,) = analyse(EASE, **options).comparisons  # wilcox.test(c(3, 3, 2, 3), c(1, 2, 2, 1), exact = FALSE)
    assert (found.test.statistic, found.p, found.means[0].value) == approx((15, 0.047057446, 2.75))


def test_none_is_an_answer_where_the_order_has_it():
    table = EASE.replace({"Hard": "None"})
    results = analyse(table, participant=None, condition="condition", order="None,Neutral,Easy")
    assert [row.mean.value for row in results.summaries] == approx([1.5, 2.75])


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (EASE, {}, "give their --order"),
        (EASE, {"order": "Hard,Easy"}, "row 1: 'Neutral' in column score is not in --order"),
        (EASE, {"order": "Hard,Easy,hard"}, "two or more different answers"),
        (EASE, {"order": "Low,High"}, "none of the answers in --order"),
        (SITES.assign(site=SITES.age.astype(str).mask(SITES.index == 5, "4o")), {"covariate": "site"}, "'4o'"),
        (SITES.assign(site=SITES.index), {"categorical": "site"}, "160 categories"),
        (BETWEEN, {"test": "pearson"}, "needs --against"),
        (BETWEEN, {"against": "age"}, "belongs to a correlation"),
        (BETWEEN, {"secondary": "score"}, "two purposes"),
        (BETWEEN, {"label": "scor=Points"}, "Did you mean 'score'"),
        (BETWEEN, {"label": "a=b"}, "a and b would both be called"),
    ],
)
def test_what_cannot_be_meant_is_refused(table, options, cause):
    with pytest.raises(AnalysisError, match=cause):
        analyse(table, participant="row", condition="condition", **options)


def test_secondary_outcomes_are_a_family_of_their_own(tmp_path):
    plan = {"outcomes": "correct", "secondary": ["rt_ms", "confidence"]}
    results = analyze_export(write_export(tmp_path, answers(), plan=plan))
    main, *others = results.comparisons
    low, high = sorted(found.p for found in others)
    assert main.p_adjusted == main.p
    assert sorted(found.p_adjusted for found in others) == approx([2 * low, max(2 * low, high)])
    assert [row["family"] for row in results.to_json()["comparisons"]] == ["primary", "secondary", "secondary"]
    assert len(tables(results)["secondary"].rows) == 2
    design, plan = results.data.design, results.data.plan
    assert [build_scenario(design, plan, number=number).alpha for number in (1, 2)] == [0.05, 0.025]
    assert "2. Secondary: Response time in saliency differs" in preregistration("", design, plan)
    assert "cannot be secondary too" in Plan(secondary="correct").problems(design)[0][1]


def test_sds_and_medians_are_of_participants_means():
    # aggregate(score ~ condition, means, function(v) c(sd(v), median(v)))
    rows = analyse(BETWEEN, condition="condition", item="item").to_json()["conditions"]
    assert [row[key] for row in rows for key in ("sd", "median")] == approx([0.89021576, -0.17875, 0.90121524, 0.81125])


def test_labels_replace_names_for_readers_and_not_for_programs(tmp_path):
    plan = {"labels": {"correct": "prediction skill", "saliency": "Heat <b> $x_$"}}
    write_export(tmp_path, answers(), plan=plan)
    results = analyze_export(tmp_path, tmp_path / "report", label={"plain": "Video only"})
    assert "Prediction skill was higher in the Heat <b> $x_$ condition" in printout(results)
    assert [(row["outcome"], row["b"]) for row in results.to_json()["comparisons"]] == [("correct", "plain")]
    assert "Heat &lt;b&gt; $x_$ vs Video only" in (tmp_path / "report" / "report.html").read_text()
    for figure in ("conditions-1", "effects-1", "items", "learning", "participants"):
        assert "Video only" in (tmp_path / "report" / "figures" / f"{figure}.svg").read_text()


def test_a_cell_is_called_by_the_labels_of_its_levels():
    options = {"condition": ["condition", "site"], "compare": "b+north:a+north", "label": {"b": "Maps"}}
    assert "in the Maps + north condition" in printout(analyse(SITES, **options))


def test_a_plan_without_the_new_keys_is_stored_without_them():
    assert not {"secondary", "labels"} & Plan(tests=["chance"]).model_dump().keys()
    assert "against" not in Plan(tests=["chance"]).model_dump()["tests"][0]
    assert "choices" not in Design(participants=1).model_dump()
