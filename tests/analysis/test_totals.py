"""A person's total follows the plan's exclusions of trials."""

import re
import subprocess

import pandas as pd
from pytest import approx
from scipy import stats

from analysis import analyze_export
from analysis.design import value_column
from tests.analysis.exports import BETWEEN, WITHIN, answers, everyone, write_export
from tests.support import program

COMPARE = [{"levels": ["saliency", "plain"], "outcome": "side_score_total", "test": "t-test"}]


def analysed(folder, trials, factors, totals):
    people = everyone(trials, factors).join(pd.DataFrame(totals), on="participant")
    block = {"name": "main", "task": "x", "items": 4, "outcomes": ["side_score", "rt_ms"]}
    design = {"blocks": [block], "measures": list(totals), "totals": dict.fromkeys(totals, "side_score")}
    plan = {"compare": COMPARE, "exclude": {"min_rt_ms": 200}}
    write_export(folder / "data", trials, people, factors=factors, design=design, plan=plan)
    return analyze_export(folder / "data", folder / "report" if factors == BETWEEN else None)


def test_an_excluded_trial_counts_as_the_mean_of_the_others(tmp_path):
    trials = answers(people=4, items=4)
    trials = trials.assign(side_score=trials.trial * (1 + trials.index // 4), rt_ms=500)  # person n has n, 2n, 3n, 4n
    trials.loc[[3, *range(28, 32)], "rt_ms"] = 50  # the first person's last trial, and all of the last person's
    results = analysed(tmp_path, trials, BETWEEN, {"side_score_total": trials.groupby("participant").side_score.sum()})
    people = results.data.people.dropna(subset=value_column("side_score_total"))
    assert list(people[value_column("side_score_total")]) == [(1 + 2 + 3) / 3 * 4, 20, 30, 40, 50, 60, 70]
    a, b = (people[value_column("side_score_total")][people.condition == level] for level in ("saliency", "plain"))
    assert results.comparisons[0].p == approx(p := stats.ttest_ind(a, b, equal_var=False).pvalue)
    assert results.without_exclusions[0].participants == 8
    done = subprocess.run([program("Rscript"), tmp_path / "report/model.R"], capture_output=True, text=True)
    assert float(re.findall(r"p-value = (\S+)", done.stdout)[-1]) == approx(p, rel=1e-3)


def test_within_people_only_the_total_of_that_level_changes(tmp_path):
    trials = answers("latin", people=4, items=4)
    trials = trials.sort_values(["participant", "overlay"], ignore_index=True)
    trials = trials.assign(side_score=trials.index % 4 + 1, rt_ms=500)  # plain has 1 and 2, and saliency 3 and 4
    trials.loc[0, "rt_ms"] = 50
    totals = trials.pivot_table("side_score", "participant", "overlay", "sum").add_prefix("side_score_total_")
    first = analysed(tmp_path, trials, WITHIN, totals).data.people.iloc[0]
    assert [first[value_column(name)] for name in totals] == [2 + 2, 3 + 4]
