"""An export is analysed by its frozen plan."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis import AnalysisError, analyze_export
from analysis.report.tables import tables
from tests.analysis.exports import BETWEEN, WITHIN, answers, everyone, write_export

TRIALS = answers()


def means(trials):
    return trials.groupby("overlay").correct.mean()


def test_without_a_plan_each_level_meets_the_first(tmp_path):
    results = analyze_export(write_export(tmp_path, TRIALS))
    (found,) = results.to_json()["comparisons"]
    expected = {"outcome": "correct", "term": "overlay", "a": "saliency", "b": "plain", "test": "crossed"}
    assert found.items() >= (expected | {"planned": True, "items_random": True, "p_adjusted": found["p"]}).items()
    assert found["effects"][0]["value"] == approx(means(TRIALS).saliency - means(TRIALS).plain)
    assert {s.condition: s.mean.value for s in results.summaries} == approx(means(TRIALS).to_dict())
    assert {f.question.outcome for f in results.exploratory} == {"confidence", "rt_ms", "correct"}
    assert not any(f.planned for f in results.exploratory)


def test_practice_and_playback_failures_never_count(tmp_path):
    practice = TRIALS.query("trial <= 2").assign(block="warmup", item="warmup-1", practice=1, correct=0)
    failed = TRIALS.query("trial == 1 and overlay == 'saliency'").assign(status="playback_failure", correct=0)
    results = analyze_export(write_export(tmp_path / "a", pd.concat([practice, TRIALS, failed])))
    assert results.comparisons[0].p == approx(analyze_export(write_export(tmp_path / "b", TRIALS)).comparisons[0].p)
    assert results.data.dropped == {"practice": 80, "playback failure": 20}


@pytest.mark.parametrize(("rule", "accuracy"), [("wrong", 11 / 12), ("missing", 1)])
def test_a_timeout_is_wrong_or_missing_and_never_a_response_time(tmp_path, rule, accuracy):
    trials = TRIALS.assign(correct=1.0, rt_ms=1000)
    trials.loc[trials["item"] == "main-01", ["status", "correct", "response", "rt_ms"]] = "timeout", None, None, 30_000
    plan = {"outcomes": ["correct", "rt_ms"], "exclude": {"timeouts": rule}}
    results = analyze_export(write_export(tmp_path, trials, plan=plan))
    assert [s.mean.value for s in results.summaries] == approx([accuracy, accuracy, 1000, 1000])


def test_exclusions_are_counted_by_condition_and_undone_for_comparison(tmp_path):
    people = everyone(TRIALS)
    people.loc[[0, 1, 20], "state"] = "dropped", "withdrawn", "screened_out"
    people.loc[[2, 3], "attention_failed"] = 2, 1
    people.loc[[21, 22], "flags"] = "hidden_tab;too_fast", "paste"
    people.loc[23, "late"], people.loc[24, "duration_s"] = 1, 50
    rules = {"attention_failed": 2, "flags": ["too_fast"], "late": True, "min_duration_s": 60, "min_rt_ms": 400}
    results = analyze_export(write_export(tmp_path, TRIALS, people, plan={"exclude": rules}, pool="real"))
    plain, saliency = results.flow
    assert (plain.started, plain.finished, plain.analysed) == (20, 18, 17)
    assert (plain.left, plain.excluded) == ({"dropped out": 1, "withdrew": 1}, {"failed attention checks": 1})
    assert saliency.excluded == {"answered implausibly fast": 1, "finished late": 1, "took under 60 s": 1}
    assert (results.comparisons[0].participants, results.without_exclusions[0].participants) == (33, 38)
    assert results.data.dropped["faster than 400 ms"] > 0
    assert len(results.data.trials) + sum(results.data.dropped.values()) == len(TRIALS)


def test_unequal_dropout_and_an_early_look_are_warned_about(tmp_path):
    people = everyone(TRIALS)
    people.loc[:9, "state"] = "dropped"
    warnings = " ".join(analyze_export(write_export(tmp_path, TRIALS, people, pool="real")).warnings)
    assert "50% in plain, 0% in saliency" in warnings
    assert "30 of the 40 planned" in warnings


def test_only_a_look_before_the_end_and_only_scored_clips_are_warned_about(tmp_path):
    people = everyone(TRIALS).assign(finished_at=["2026-01-01T10:00:00+00:00"] * 37 + ["2026-01-01T12:00:00+00:00"] * 3)
    items = pd.DataFrame({"item": ["main-01", "warmup-1"], "clips": ["main", "warmup"]})
    known = {
        "items": items,
        "pool": "real",
        "blind_scores": {"warmup": {"keeps going": 1}, "main": {"keeps going": 0.5}},
        "rules_fitted": True,
    }
    late = write_export(tmp_path / "a", TRIALS, people, unblinded_at="2026-01-01T13:00:00Z", **known)
    early = write_export(tmp_path / "b", TRIALS, people, unblinded_at="2026-01-01T11:00:00Z", **known)
    assert analyze_export(late).warnings == ()
    assert "3 participants finished after that" in analyze_export(early).warnings[0]


def test_a_condition_that_an_amendment_removed_is_counted_out(tmp_path):
    trials = answers(levels=("plain", "saliency", "sham"), means=(0.5, 0.6, 0.5))
    results = analyze_export(write_export(tmp_path, trials, protocols=["old", "new"]))
    assert (results.comparisons[0].participants, results.data.dropped) == (
        40,
        {"condition removed by an amendment": 240},
    )
    assert "2 protocols" in results.warnings[0] and sum(flow.analysed for flow in results.flow) == 40


def test_times_are_compared_as_ratios_and_holm_spans_all_outcomes(tmp_path):
    slower = TRIALS.assign(rt_ms=TRIALS.rt_ms * np.where(TRIALS.overlay == "saliency", 2, 1))
    accuracy, time = analyze_export(write_export(tmp_path, slower, plan={"outcomes": ["correct", "rt_ms"]})).comparisons
    logs = np.log(slower.rt_ms).groupby(slower.overlay).mean()
    assert (time.effect.name, time.effect.value) == ("ratio", approx(np.exp(logs.saliency - logs.plain)))
    assert min(accuracy.p_adjusted, time.p_adjusted) == approx(2 * min(accuracy.p, time.p), abs=0)


@pytest.mark.parametrize(
    ("smallest", "verdict"), [(0.05, "inconclusive"), (0.4, "negligible"), (None, "not significant")]
)
def test_a_null_result_is_judged_against_the_smallest_effect(tmp_path, smallest, verdict):
    folder = write_export(tmp_path, answers(means=(0.6, 0.6), seed=1), plan={"smallest_effect": smallest})
    assert analyze_export(folder).comparisons[0].verdict == verdict


def test_a_comparison_can_keep_to_one_block(tmp_path):
    test = answers(seed=4).assign(block="test", item=lambda t: "test" + t["item"])
    plan = {"compare": [{"levels": ["saliency", "plain"], "block": "test"}]}
    (found,) = analyze_export(write_export(tmp_path, pd.concat([TRIALS, test]), plan=plan)).comparisons
    assert (found.effect.value, found.random_items) == (approx(means(test).saliency - means(test).plain), 12)


def test_scales_and_covariates_come_from_the_participant_table(tmp_path):
    rng = np.random.default_rng(0)
    people = everyone(TRIALS).assign(q1=rng.integers(1, 6, 40), age=[None, *rng.integers(18, 70, 39)])
    people = people.assign(q2=6 - people.q1, trust=people.q1)
    scale = {"name": "trust", "items": ["q1", "q2"], "reversed": ["q2"], "low": 1, "high": 5}
    design = {"scales": [scale], "measures": ["age"]}
    results = analyze_export(write_export(tmp_path, TRIALS, people, design=design, plan={"outcomes": ["trust"]}))
    assert results.comparisons[0].p == approx(
        stats.ttest_ind(people.trust[20:], people.trust[:20], equal_var=False).pvalue
    )
    assert results.reliabilities[0].alpha.value == approx(1)
    adjusted = analyze_export(tmp_path, covariate="age").comparisons[1]
    design_matrix = np.column_stack([np.ones(39), people.overlay[1:] == "saliency", people.age[1:].astype(float)])
    assert adjusted.effect.value == approx(np.linalg.lstsq(design_matrix, people.trust[1:])[0][1])
    assert (adjusted.planned, adjusted.participants) == (False, 39)
    assert "1 row without trust or age" in adjusted.note


def test_a_question_asked_in_every_round_is_compared_within_people(tmp_path):
    trials, rng = answers("within"), np.random.default_rng(0)
    people = everyone(trials, WITHIN).assign(trust_plain=rng.integers(1, 6, 20), trust_saliency=rng.integers(2, 6, 20))
    design = {"measures": ["trust_plain", "trust_saliency"]}
    write_export(tmp_path, trials, people, factors=WITHIN, design=design, plan={"outcomes": "trust"})
    (found,) = analyze_export(tmp_path).comparisons
    assert found.p == approx(stats.ttest_rel(people.trust_saliency, people.trust_plain).pvalue)


def test_a_greydanus_replication_stands_beside_the_original(tmp_path):
    factors = [{"name": "overlay", "assign": "within", "levels": ["video", "saliency"]}]
    trials = answers("within", 31, 1, levels=("video", "saliency")).assign(block="robust")
    person = trials.participant.str[1:].astype(int)
    right = np.where(trials.overlay == "video", person < 11, person.between(2, 19))
    trials = trials.assign(response=np.where(right, "control", "overfit"))
    entry = {"levels": ["saliency", "video"], "block": "robust", "response": "control", "test": "mcnemar"}
    plan = {"compare": [entry], "original": "greydanus-2018"}
    results = analyze_export(write_export(tmp_path, trials, factors=factors, plan=plan))
    assert results.comparisons[0].p == approx(0.065429688)  # binom.test(9, 11) in R
    row = tables(results)["original"].rows[5]
    assert (row[2], row[3][:5]) == ("58.1% (18 of 31)", "58.1%")


def test_a_matching_study_has_one_condition(tmp_path):
    trials = answers(levels=("all",), means=(0.75,), items=20)
    trials["answer_key"] = np.where(trials.answer_key == "left", "match", "mismatch")
    trials["response"] = np.where((trials.answer_key == "match") == trials.correct, "match", "mismatch")
    write_export(tmp_path, trials, factors=[], plan={"tests": ["chance", "halves", "roc"]})
    chance, halves, roc = analyze_export(tmp_path).comparisons
    assert chance.effect.value == approx(trials.correct.mean() - 1 / 3)
    by_half = trials.pivot_table("correct", "participant", trials.trial > 10)
    assert halves.p == approx(stats.ttest_rel(by_half[True], by_half[False]).pvalue)
    votes = (trials.response == "match").groupby([trials.answer_key, trials["item"]]).mean()
    assert roc.effect.value == approx(stats.mannwhitneyu(votes.match, votes.mismatch).statistic / 100)


def test_cells_of_a_two_by_two_can_be_compared(tmp_path):
    trials = answers(levels=("a", "b", "c", "d"), means=(0.5, 0.6, 0.7, 0.8), people=8)
    trials["moments"] = np.where(trials.overlay > "b", "highlights", "random")
    trials["overlay"] = np.where(trials.overlay.isin(["b", "d"]), "saliency", "plain")
    factors = [{"name": "moments", "assign": "between", "levels": ["random", "highlights"]}, *BETWEEN]
    pair = {"levels": ["plain+random", "highlights+plain"], "test": "mann-whitney", "alternative": "less"}
    plan = {"compare": [pair], "tests": ["interaction"], "original": "huber-2021"}
    results = analyze_export(write_export(tmp_path, trials, factors=factors, plan=plan))
    scores = trials.groupby(["moments", "overlay", "participant"]).correct.mean().round(9)
    cell = scores.groupby(["moments", "overlay"]).mean()
    expected = stats.mannwhitneyu(scores.random.plain, scores.highlights.plain, alternative="less")
    assert (results.comparisons[0].term, results.comparisons[0].p) == ("moments", approx(expected.pvalue))
    assert results.comparisons[1].effect.value == approx(cell.to_numpy() @ [-1, 1, 1, -1])
    assert "plain+random vs highlights+plain" in tables(results)["original"].rows[0][3]


def test_an_edited_export_is_analysed_with_a_warning(tmp_path):
    path = write_export(tmp_path, TRIALS) / "data" / "trials.csv"
    TRIALS.to_csv(path, index=False, sep=";", decimal=",")
    assert analyze_export(tmp_path).warnings == ("trials.csv has been changed since it was exported.",)
    TRIALS.head(400).to_csv(path, index=False)
    assert "400 rows, but 480 were exported" in analyze_export(tmp_path).warnings[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=2), "format 2. Update"),
        (lambda m: m.pop("design"), "damaged: design"),
        (lambda m: m["files"]["trials"].update(path="../trials.csv"), "lies outside"),
        (lambda m: m["plan"].update(outcomes=["corect"]), "Did you mean 'correct'"),
        (
            lambda m: m["design"]["factors"][0].update(levels=["plain", "map"]),
            "line 242: its condition is not one",
        ),
    ],
)
def test_a_damaged_export_is_refused(tmp_path, change, message):
    path = write_export(tmp_path, TRIALS) / "manifest.json"
    change(manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))
    with pytest.raises(AnalysisError, match=message):
        analyze_export(tmp_path, tmp_path / "report")
    assert not (tmp_path / "report").exists()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"files": {}}, "must list a trial table and a participant table"),
        ({"title": "x" * 2**22}, "larger than 4 MB"),
        ({"plan": {"tests": ["yuen"]}}, "names the test yuen, which is not installed"),
        (
            {"plan": {"exclude": {"panel_use": [{"measure": "used", "at_least": 0.5}]}}},
            "needs the export's table of panels",
        ),
    ],
)
def test_an_export_that_lacks_what_its_analysis_needs_is_refused(tmp_path, fields, message):
    with pytest.raises(AnalysisError, match=message):
        analyze_export(write_export(tmp_path, TRIALS, **fields))


def test_a_report_is_not_written_over_a_file(tmp_path):
    with pytest.raises(AnalysisError, match="The report needs a folder"):
        analyze_export(write_export(tmp_path, TRIALS), tmp_path / "manifest.json")
