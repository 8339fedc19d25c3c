"""From an export or a table to results and a report."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from analysis.coding.scores import with_scores
from analysis.data.dataset import Dataset
from analysis.data.selection import take
from analysis.design import factor_column, value_column
from analysis.errors import AnalysisError
from analysis.phrases import unknown
from analysis.plan.checks import label_problems
from analysis.plan.request import AnalysisRequest
from analysis.plan.schema import Plan
from analysis.procedures import TESTS
from analysis.reading.conditions import find_pair
from analysis.reading.export import read_export
from analysis.reading.frames import read_frame
from analysis.reading.table import read_table
from analysis.results.analysing import Results, analyse

EXPORT_OPTIONS = (
    "outcome",
    "compare",
    "test",
    "alternative",
    "response",
    "block",
    "by",
    "covariate",
    "smallest_effect",
    "secondary",
    "against",
    "label",
)


def analyze_export(folder: Path | str, out: Path | str | None = None, **options: Any) -> Results:
    """Runs the plan that was frozen with the study, and with `out` writes the report into that folder.

    `options` are those of the `analyze` command, such as `compare=["saliency:plain"], test="mann-whitney"`. They add
    exploratory comparisons.
    """
    request = _request(options)
    for field in fields(request):
        if field.name not in EXPORT_OPTIONS and getattr(request, field.name) != field.default:
            raise AnalysisError(f"--{field.name.replace('_', '-')} describes a table. An export knows its own columns.")
    data = with_scores(read_export(Path(folder)))
    if missing := [name for name in data.plan.test_names if name not in TESTS]:
        raise AnalysisError(
            f"the export's plan names the test {missing[0]}, which is not installed here. Install the plugin that has "
            "it, or name the plugin in SECONDGUESS_PLUGINS. If it is no plugin's, update Secondguess."
        )
    _refuse_problems(data.plan, data, "the export's plan does not fit its design: ")
    data, extra = replace(data, plan=request.labelled(data.plan, data.design)), None
    _refuse_problems(data.plan, data, "")
    if replace(request, label=()) != AnalysisRequest() and request.procedure:
        pairs = [find_pair(text, data.design) for text in request.compare] or [c.levels for c in data.plan.compare]
        extra = request.plan(data.design, list(dict.fromkeys(pairs)), data.plan)
        _refuse_problems(extra, data, "")
    return _reported(analyse(data, extra), out)


def analyze_table(
    path: Path | str | Sequence[Path | str] | pd.DataFrame, out: Path | str | None = None, **options: Any
) -> Results:
    """Analyses a CSV, TSV, xlsx or JSON file, a list or a folder of them, or a DataFrame. `options` are those of the
    `analyze` command, such as `outcome="score", condition="group", participant="id", compare=["b:a"]`."""
    request = _request(options)
    if request.block or request.by == "block":
        raise AnalysisError("blocks belong to an export. For a table, use --where COLUMN=VALUE or --condition.")
    if isinstance(path, pd.DataFrame):
        data = read_frame(path, request)
    else:
        data = read_table(Path(path) if isinstance(path, str | PathLike) else list(map(Path, path)), request)
    test = request.procedure
    if test and test.needs.smallest_effect and request.smallest_effect is None:
        raise AnalysisError(f"{test.wording.noun} needs --smallest-effect, in the outcome's units.")
    if test and test.needs.factors == 2 and len(data.design.varied) < 2:
        raise AnalysisError(f"{test.wording.noun} needs two factors: give --condition twice.")
    if request.covariate and not (test and test.takes_covariates):
        raise AnalysisError(f"{request.test_name} cannot adjust for a covariate. The default test, gee and glmm can.")
    measures = [column.removeprefix(value_column("")) for column in data.trials if column.startswith(value_column(""))]
    for _, problem in label_problems(data.plan, data.design, measures):
        raise AnalysisError(f"--label: {problem}")
    results = analyse(data)
    return _reported(replace(results, data=replace(data, dropped=data.dropped | _unused_rows(results))), out)


def _request(options: dict[str, Any]) -> AnalysisRequest:
    lists = {field.name for field in fields(AnalysisRequest) if field.default == ()}
    if strange := options.keys() - {field.name for field in fields(AnalysisRequest)}:
        raise TypeError(unknown("option", min(strange), (field.name for field in fields(AnalysisRequest))))
    given = {key: value for key, value in options.items() if value is not None}
    if isinstance(order := given.get("order"), str):  # as a row of CSV, so that an answer may hold a comma
        given["order"] = next(csv.reader([" ".join(order.split())], skipinitialspace=True))
    if isinstance(labels := given.get("label"), Mapping):
        given["label"] = [f"{name}={text}" for name, text in labels.items()]
    given.update({k: tuple(map(str, v if is_list_like(v) else [v])) for k, v in given.items() if k in lists})
    given["covariate"] = tuple(dict.fromkeys([*given.get("covariate", ()), *given.get("categorical", ())]))
    return AnalysisRequest(**given)


def _refuse_problems(plan: Plan, data: Dataset, lead: str) -> None:
    if problems := plan.problems(data.design):
        raise AnalysisError(lead + problems[0][1])


def _unused_rows(results: Results) -> dict[str, int]:
    """A table's rows that no test used: those without a value, and those of conditions that were not compared."""
    data, counts = results.data, {}
    for question in dict.fromkeys(summary.question for summary in results.summaries):
        counts[f"no {' or '.join([question.outcome, *data.plan.covariates])}"] = take(
            data, question, data.plan.covariates
        ).missing
    for factor in data.design.factors:
        places = [data.design.locate(name) or {} for entry in data.plan.compare for name in entry.levels]
        if places and all(factor.name in place for place in places):
            levels = data.trials[factor_column(factor.name)]
            counts[f"{factor.name} not compared"] = int((~levels.isin([place[factor.name] for place in places])).sum())
    return {why: rows for why, rows in counts.items() if rows}


def _reported(results: Results, out: Path | str | None) -> Results:
    if out is not None:
        from analysis.report import write_report  # matplotlib is slow to import

        write_report(results, Path(out))
    return results
