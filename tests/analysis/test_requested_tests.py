"""R 4.2 computed the expected values by the call beside each, with effectsize, pROC, geepack, afex and psych."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import analyze_table
from analysis.data.selection import take
from analysis.procedures import find_test
from analysis.results.printout import printout
from analysis.stats import counts, means, ranks
from analysis.stats.intervals import noncentrality, wilson
from analysis.stats.p_values import holm
from analysis.stats.reliability import krippendorff

DATA = Path(__file__).parent / "data"
BETWEEN = pd.read_csv(DATA / "between.csv")
# R's `sleep` data (Student 1908): x <- sleep$extra[11:20]; y <- sleep$extra[1:10]
X = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
Y = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])


def yes(count, of):
    return (np.arange(of) < count).astype(float)


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


@pytest.fixture
def analyse(tmp_path):
    def run(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return analyze_table(tmp_path / "table.csv", **{"participant": "participant", "outcome": "score"} | options)

    return run


def test_welch():
    test = means.welch(X, Y[:8])  # t.test(x, y[1:8]); cohens_d(x, y[1:8])
    assert (test.statistic, *test.df, test.p) == approx((1.7541325, 15.310758, 0.099396218))
    assert ends(test.effects[0]) == approx((1.6425, -0.34978228, 3.6347823))
    assert ends(test.effects[1]) == approx((0.8295233, -0.15466139, 1.7901799), abs=1e-5)
    assert means.welch(X, Y[:8], "less").p == approx(0.95030189)  # t.test(x, y[1:8], alternative = "less")


def test_paired_t():
    test = means.paired(X, Y)  # t.test(x, y, paired = TRUE); cohens_d(x, y, paired = TRUE)
    assert (test.statistic, *test.df, test.p) == approx((4.0621277, 9, 0.0028328902))
    assert ends(test.effects[0]) == approx((1.58, 0.70011424, 2.4598858))
    assert ends(test.effects[1]) == approx((1.2845576, 0.41462767, 2.1180165), abs=1e-5)


def test_the_t_test_pairs_people_by_name_and_not_by_row(analyse):
    table = pd.DataFrame(
        {"participant": [*range(10), *range(10)[::-1]], "drug": np.repeat(["x", "y"], 10), "score": [*X, *Y[::-1]]}
    )
    (found,) = analyse(table, condition="drug", compare="x:y", test="t-test").comparisons
    assert (found.test.statistic, *found.test.df, found.p) == approx((4.0621277, 9, 0.0028328902))


def test_a_huge_noncentrality_gets_the_normal_interval():
    shift, error = 20_000, 2 * 20_000**0.5
    found = noncentrality(lambda nc: stats.ncx2.cdf(shift, 1, nc), shift, error, 0)
    assert stats.ncx2.cdf(shift, 1, found) == approx([0.975, 0.025], abs=0.002)


def test_mann_whitney():
    test = ranks.mann_whitney(X, Y)  # wilcox.test(x, y, exact = FALSE)
    assert (test.statistic, test.p, test.effects[0].value) == approx((74.5, 0.069327575, 0.49))
    test = ranks.mann_whitney(X[5:], Y[:5], "greater")  # one order in choose(10, 5) is this extreme
    assert (test.statistic, test.p, test.effects[0].high) == approx((25, 1 / 252, 1))
    assert 0 < test.effects[0].low < 0.5


def test_area_under_the_curve():
    # r <- roc(cases = x, controls = y); A <- auc(r)
    # plogis(qlogis(A) + c(-1, 1) * qnorm(.975) * sqrt(var(r)) / A / (1 - A))
    assert ends(ranks.area_under_curve(X, Y).effects[0]) == approx((0.745, 0.47341175, 0.90471045))


@pytest.mark.parametrize(("condition", "labels"), [(None, ["AUC 0.83"]), ("group", ["a: AUC 0.83", "b: AUC 0.83"])])
def test_the_roc_curve_steps_through_the_items_votes(analyse, condition, labels):
    """Of four people, 4, 3 and 1 take the matches for one, and 2, 1 and 0 the others: 7.5 of 9 pairs are in order."""
    rows = [
        {"participant": f"{group}{person}", "group": group, "item": item, "key": item < 3, "score": person < count}
        for group in "ab"
        for person in range(4)
        for item, count in enumerate([4, 3, 1, 2, 1, 0])
    ]
    results = analyse(pd.DataFrame(rows), item="item", answer_key="key", condition=condition, test="roc")
    sample = take(results.data, results.comparisons[0].question)
    _, *curves = find_test("roc").figure(sample, results.comparisons).figure.axes[0].lines
    assert [curve.get_label() for curve in curves] == labels
    assert 3 * curves[-1].get_xydata() == approx(np.array([[0, 0], [0, 1], [0, 2], [1, 2], [2, 3], [3, 3]]))


def test_wilcoxon_ties_differences_that_only_rounding_tells_apart():
    test = ranks.wilcoxon(X - 1, Y)  # d <- round(x - y - 1, 1); wilcox.test(d, exact = FALSE); rank_biserial(d)
    assert (test.statistic, test.p) == approx((36.5, 0.10912129))
    assert ends(test.effects[0]) == approx((0.62222222, -0.0066657483, 0.89840971), abs=1e-6)
    test = ranks.wilcoxon(np.array([1.5, -0.4, 2.2, 3.1, -0.9, 0.7, 1.9]), np.zeros(7))  # wilcox.test(c(1.5, ...))
    assert (test.statistic, test.p) == approx((24, 0.109375))


def test_binomial():
    test = counts.binomial(yes(18, 31), 1 / 3)  # binom.test(18, 31, 1 / 3)
    assert (test.p, *np.add(ends(test.effects[0]), 1 / 3)) == approx((0.0064611936, 18 / 31, 0.39075922, 0.75452405))
    assert wilson(18 / 31, 31) == approx((0.40766262, 0.73584457))  # prop.test(18, 31, correct = FALSE)


def test_the_binomial_test_of_a_table(analyse):
    table = pd.DataFrame({"participant": range(31), "score": yes(18, 31)})
    results = analyse(table, test="binomial", chance=1 / 3)
    assert (results.comparisons[0].p, results.comparisons[0].participants) == (approx(0.0064611936), 31)
    assert "(58.1%) was higher than chance (33.3%)" in printout(results)


def test_mcnemar():
    test = counts.mcnemar(np.repeat([1, 1, 0, 0], [9, 9, 2, 11]), np.repeat([1, 0, 1, 0], [9, 9, 2, 11]))
    assert test.p == approx(0.065429688)  # binom.test(9, 11)
    margin = 1.959964 * ((13 / 33 - (7 / 33) ** 2) / 33) ** 0.5  # Bonett and Price add one to each discordant count
    assert ends(test.effects[0]) == approx((7 / 31, 7 / 33 - margin, 7 / 33 + margin), abs=1e-6)


def test_fisher_and_chi_square():
    a, b = yes(18, 31), yes(11, 33)  # T <- matrix(c(18, 11, 13, 22), 2)
    test = counts.fisher(a, b)  # fisher.test(T), which finds its roots to about four digits
    assert (test.p, *ends(test.effects[1])) == approx((0.077915777, 2.7235893, 0.89655916, 8.6705976), rel=3e-4)
    test = counts.chi_square(a, b)  # chisq.test(T); cramers_v(T, adjust = FALSE, alternative = "two.sided")
    assert (test.statistic, test.p) == approx((3.0103906, 0.082732354))
    assert ends(test.effects[1]) == approx((0.24828454, 0, 0.49328005), abs=0.01)
    assert counts.chi_square(a, b, "greater").p == approx(0.041366177)  # prop.test(T, alternative = "greater")


def test_the_difference_of_shares_is_newcombes_example():
    effect = counts.fisher(yes(56, 70), yes(48, 80)).effects[0]
    assert ends(effect) == approx((0.2, 0.0524, 0.3339), abs=5e-5)


@pytest.mark.parametrize(("count", "rough"), [(5, True), (6, False)])
def test_chi_square_warns_of_an_expected_count_below_five(count, rough):
    assert ("below 5" in counts.chi_square(yes(count, 20), yes(4, 20)).note) == rough


def test_chi_square_takes_answers_in_words(analyse):
    answers = np.repeat(["cant-tell", "overfit", "control"] * 2, [5, 15, 11, 5, 8, 18])
    table = pd.DataFrame({"participant": range(62), "group": np.repeat(["a", "b"], 31), "score": answers})
    (found,) = (results := analyse(table, condition="group", test="chi-square")).comparisons
    assert "The answers in score did not clearly differ between b and a." in printout(results)
    # chisq.test(rbind(c(5, 15, 11), c(5, 8, 18)))
    assert (found.test.statistic, *found.test.df, found.p) == approx((3.82009, 2, 0.14807373))


@pytest.mark.parametrize(
    ("name", "slope", "p"), [("between", 0.47378435, 0.069843615), ("within", 0.76782795, 0.00060413681)]
)
def test_gee_is_geepacks_fit_with_the_t_tests_degrees_of_freedom(analyse, name, slope, p):
    # geeglm(correct ~ I(condition == "b"), binomial, d[order(d$participant), ], id = participant,
    #        corstr = "exchangeable")
    table = pd.read_csv(DATA / f"{name}.csv")
    (found,) = analyse(table, outcome="correct", condition="condition", test="gee").comparisons
    a, b = (rows.groupby("participant").correct.mean() for _, rows in table.groupby("condition"))
    df = (stats.ttest_rel(a, b) if name == "within" else stats.ttest_ind(a, b, equal_var=False)).df
    t = stats.norm.isf(p / 2) * np.sqrt(df / (df + 2))
    assert (np.log(found.effect.value), *found.test.df, found.p) == approx((slope, df, 2 * stats.t.sf(t, df)), rel=1e-5)
    assert found.difference.value == approx(found.means[0].value - found.means[1].value)


def terms(results):
    return {
        f.term: (f.test.statistic, *f.test.df, f.p, *ends(f.effect)) for f in results.comparisons if not f.follow_up
    }


def test_mixed_anova_with_unequal_groups(analyse):
    # m <- aov_ez("participant", "score", subset(d, participant > 2), between = "condition", within = "item")
    # eta_squared(m, alternative = "two.sided")
    results = analyse(BETWEEN.query("participant > 2"), condition="condition", item="item", test="anova", by="item")
    assert terms(results) == {
        "condition": approx((2.4530624, 1, 16, 0.13685778, 0.13293524, 0, 0.44423108), rel=1e-4),
        "item": approx((19.7488597, 4.0562458, 64.899933, 9.5114539e-11, 0.55243328, 0.41665448, 0.63659683), rel=1e-4),
        "condition × item": approx(
            (6.1247238, 4.0562458, 64.899933, 2.8491743e-4, 0.27682713, 0.11308893, 0.37945952), rel=1e-4
        ),
    }
    follow_ups = [found for found in results.comparisons if found.follow_up]
    assert [found.term for found in follow_ups] == [f"condition at item {item}" for item in range(1, 9)]
    assert min(f.p_adjusted for f in follow_ups) == approx(8 * min(f.p for f in follow_ups))


def test_an_anova_by_half_is_the_t_test_of_peoples_gains(analyse):
    results = analyse(BETWEEN, condition="condition", trial="item", test="anova", by="half")
    halves = BETWEEN.pivot_table("score", ["condition", "participant"], BETWEEN["item"] > 4)
    gain = halves[True] - halves[False]
    assert terms(results)["condition × half"][3] == approx(stats.ttest_ind(gain["a"], gain["b"]).pvalue)
    late = stats.ttest_ind(halves[True]["b"], halves[True]["a"], equal_var=False)
    line = f"condition at half 2: b vs a: t({late.df:.1f}) = {late.statistic:.2f}"
    assert line in printout(results).partition("Follow-ups for score:")[2]


def test_an_anova_by_trial_counts_each_persons_trials_from_one(analyse):
    table = BETWEEN.query("participant > 2").assign(place=lambda rows: 2 * rows["item"] + rows.participant)
    found = terms(analyse(table, condition="condition", trial="place", test="anova", by="trial"))
    assert found["condition × trial"][:4] == approx((6.1247238, 4.0562458, 64.899933, 2.8491743e-4), rel=1e-4)


def test_repeated_measures_anova(analyse):
    # aov_ez("participant", "score", d, within = c("condition", "item"))
    found = terms(
        analyse(pd.read_csv(DATA / "within.csv"), condition="condition", item="item", test="anova", by="item")
    )
    assert found["condition"][:4] == approx((6.2100329, 1, 7, 0.04147535))
    assert found["condition × item"][:4] == approx((4.9209602, 2.7403685, 19.182579, 0.012173277))


def test_factorial_anova_uses_type_three_sums_of_squares(analyse):
    # aov_ez("participant", "score", subset(d, participant > 1), between = c("overlay", "moments"),
    #        fun_aggregate = mean)
    table = pd.read_csv(DATA / "factorial.csv").query("participant > 1")
    found = terms(analyse(table, condition=["overlay", "moments"], test="anova"))
    assert {term: values[0] for term, values in found.items()} == approx(
        {"overlay": 1.0492863, "moments": 2.2138646, "overlay × moments": 1.4502099}
    )


def test_halves(analyse):
    # h <- aggregate(score ~ participant + I(item > 4), d, mean); t.test(h$score[21:40], h$score[1:20], paired = TRUE)
    (found,) = analyse(BETWEEN, test="halves", trial="item").comparisons
    assert (found.test.statistic, found.p, found.effect.value) == approx((-5.4142594, 3.1784874e-05, -0.446125))


def test_signal_detection(analyse):
    # z <- aggregate(correct ~ participant + I(item %% 2), d, \(v) qnorm((sum(v) + .5) / (length(v) + 1)))$correct
    # t.test(z[21:40] - z[1:20]); t.test(-(z[21:40] + z[1:20]) / 2)
    table = BETWEEN.assign(key=BETWEEN["item"] % 2)
    (found,) = analyse(table, outcome="correct", answer_key="key", test="signal-detection").comparisons
    assert (found.p, *ends(found.effect)) == approx((0.00047261004, -0.68452328, -1.024706, -0.3443406))
    assert ends(found.test.effects[1]) == approx((-0.25196404, -0.42219245, -0.081735624))


def test_calibration(analyse):
    # t.test(sapply(split(d, d$participant), function(p) auc(p$correct, round(p$score), direction = "<")), mu = 0.5)
    table = BETWEEN.assign(sure=BETWEEN.score.round())
    (found,) = analyse(table, outcome="correct", confidence="sure", test="calibration").comparisons
    assert (found.p, *ends(found.effect)) == approx((0.0076833963, 0.355625, 0.25424502, 0.45700498))


def test_response_times_are_geometric_means(analyse):
    table = BETWEEN.assign(score=np.exp(BETWEEN.score))
    found = analyse(table, condition="condition", item="item", test="response-times").comparisons[1]
    # lmer(score ~ 1 + (1 | participant) + (1 | item), subset(d, condition == "b")): 0.669125, SE 0.37647, df 14.80
    assert np.log(ends(found.effect)) == approx(0.669125 + np.array([0, -1, 1]) * 2.13393 * 0.37647, abs=1e-3)


def test_times_are_described_and_not_tested(analyse):
    table = pd.DataFrame({"participant": range(4), "score": [1, 4, 16, 64]})
    assert "The typical score was 8.00." in printout(analyse(table, test="response-times"))


@pytest.mark.parametrize(
    ("bound", "sentence"), [(2.0, "The difference is smaller than"), (1.0, "This is inconclusive: it may reach")]
)
def test_equivalence_is_claimed_only_where_both_tests_reject(analyse, bound, sentence):
    table = pd.DataFrame({"participant": range(20), "drug": np.repeat(["x", "y"], 10), "score": [*X - 1.5, *Y]})
    results = analyse(table, condition="drug", compare="x:y", test="tost", smallest_effect=bound)
    p = stats.ttest_ind(X - 1.5 - bound, Y, equal_var=False, alternative="less").pvalue
    assert results.comparisons[0].p == approx(p)
    assert f"{sentence} the smallest effect of interest ({bound:g})." in printout(results)


def test_cronbachs_alpha(analyse):
    # a <- alpha(as.data.frame.matrix(xtabs(score ~ participant + item, d)))$total$raw_alpha; alpha.ci(a, 20, 8)
    table = BETWEEN.pivot(index="participant", columns="item", values="score").add_prefix("q")
    (found,) = analyse(table.reset_index(), outcome=list(table), test="reliability").reliabilities
    assert ends(found.alpha) == approx((0.92824659, 0.86845633, 0.9673332))


def test_krippendorffs_alpha_on_his_own_example():
    # Krippendorff 2011, "Computing Krippendorff's alpha-reliability": four coders, twelve units, ordinal 0.815.
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    scores = np.array([[np.nan if mark == "." else float(mark) for mark in row] for row in coders]).T
    alpha = krippendorff(scores)
    assert alpha.value == approx(0.815, abs=5e-4)
    assert alpha.low < alpha.value < alpha.high <= 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])  # p.adjust(p, "holm")
    assert holm([0.01, None]) == [0.02, None]  # p.adjust(0.01, "holm", n = 2)
