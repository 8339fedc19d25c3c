"""An R script that reads the same data, applies the same exclusions, and fits lme4's mixed model."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.exclusions import ALWAYS_OUT
from analysis.data.selection import barred_protocols, take
from analysis.design import factor_column, value_column
from analysis.inference.question import ResearchQuestion
from analysis.plan.questions import baseline_of, is_personal
from analysis.procedures import CURVE, MODERATOR, find_test
from analysis.report.table import guarded
from analysis.results import wording
from analysis.results.analysing import Results


def literal(value: Any) -> str:
    """A value as R code. JSON's escapes for text are R's too, so a user's name can never become code."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, dict):
        return f"setNames({literal(list(value.values()))}, {literal(list(value))})" if value else "NULL"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(literal, value))})"
    return json.dumps(value.replace("\0", "") if isinstance(value, str) else value, ensure_ascii=False)


def context(results: Results, out: Path) -> dict[str, Any]:
    data, design = results.data, results.data.design
    owner = data.trials if data.people is None else data.people
    asked = {f.question: f.test for f in results.comparisons if f.test and not f.follow_up}
    calls = [call for question, made in asked.items() for call in _calls(data, question, made.df)]
    return {
        "manifest": data.manifest,
        "export": Path(os.path.relpath(data.source.resolve(), out.resolve())).as_posix(),
        "rules": data.plan.exclude,
        "always_out": list(ALWAYS_OUT),
        "factors": [_column(data, factor_column(factor.name)) for factor in data.design.varied],
        "covariates": [_column(data, value_column(name)) for name in data.plan.covariates],
        "plan": data.plan,
        "personal": list(dict.fromkeys(filter(None, [*data.plan.covariates, data.plan.moderator]))),
        "categories": [
            _column(data, value_column(name))
            for name in data.plan.covariates
            if owner[value_column(name)].dtype == "category"
        ],
        "within": [_column(data, factor_column(f.name)) for f in data.design.varied if f.assign == "within"],
        "totals": [(total, column, design.levels_of(total)) for total, column in design.totals.items()],
        "coded": [name for name in data.plan.codes if any(a.code == name for a in data.agreements)],
        "calls": list(dict.fromkeys(calls)),
    }


def data_files(data: Dataset) -> dict[str, str]:
    """What the script needs besides the export: a table as it was read, or the coders' mean scores."""
    if data.people is None:
        table = data.trials[[c for c in data.trials if c in ("participant", "item") or ":" in c]]
        return {"tables/data.csv": _csv(table)}
    files = {}
    for name, table, keys in (
        ("trials", data.trials, ["participant", "trial"]),
        ("people", data.people, ["participant"]),
    ):
        if scores := {value_column(code): code for code in data.plan.codes if value_column(code) in table}:
            files[f"tables/coded-{name}.csv"] = _csv(table[[*keys, *scores]].rename(columns=scores))
    return files


def _csv(table: pd.DataFrame) -> str:
    texts = {name: table[name].cat.rename_categories(guarded) for name in table.select_dtypes("category")}
    return table.assign(**texts).rename(columns=guarded).to_csv(index=False)


def _column(data: Dataset, column: str) -> str:
    return column.partition(":")[2] if data.manifest else column


def _calls(data: Dataset, question: ResearchQuestion, df: tuple[float, ...]) -> Iterable[str]:
    design, test = data.design, find_test(question.test)
    if not (test.mixed_model or test.r_line) or question.outcome in design.rounds:
        return
    sample = take(data, question)
    if test.takes_categories and sample.kind != "share":
        return
    personal = data.manifest is not None and is_personal(question.outcome, data.plan, design)
    rows = "people" if personal else "trials"
    for column, names in (("block", question.blocks), ("item", question.items)):
        rows = f"subset({rows}, {column} %in% {literal(names)})" if names and not personal else rows
    if barred := barred_protocols(data, question):
        rows = f"subset({rows}, !protocol %in% {literal(list(barred))})"
    by_response = question.response is not None and data.manifest is not None
    if by_response and (lacking := design.not_offering(question.response)):
        rows = f"subset({rows}, !block %in% {literal(lacking)})"
    outcome = "response" if by_response else _column(data, value_column(question.outcome))
    options = f"{literal(outcome)}, {literal(sample.kind)}" + f", response = {literal(question.response)}" * by_response
    if baseline := baseline_of(question, data.plan, design):
        rows = f"with_baseline({rows}, {literal(baseline.outcome)}, {literal(take(data, baseline).kind)})"
    if test.name in (CURVE, MODERATOR):
        yield from _slope_calls(data, question, rows, options)
        return
    if test.covers == "each":
        arms: list[tuple[str, ...]] = [(name,) for name in question.levels or sample.conditions]
    else:
        arms = [question.levels if test.covers == "pair" else ()]
    for names in arms:
        title = f"{wording.outcome_name(question)}: {' vs '.join(names) or 'all factors'}"
        title += " (test the intercept against the log odds of chance, not against 0)" * (
            len(names) == 1 and test.needs.chance
        )
        call = f"{literal(title)}, {rows}, {options}, {_arms(data, names)}"
        if test.mixed_model and test.uncorrelated:
            own = f"df = {literal(df[0] if df else None)}, alternative = {literal(question.alternative)}"
            yield f"fit({call}, {own}, correlated = FALSE)"
        elif test.mixed_model:
            yield f"fit({call})"
        if test.r_line:
            yield f"repeat_test({call}, alternative = {literal(question.alternative)}, test = {{\n  {test.r_line}\n}})"


def _arms(data: Dataset, names: Iterable[str]) -> str:
    places = [{_column(data, factor_column(f)): v for f, v in (data.design.locate(n) or {}).items()} for n in names]
    return f"arms = list({', '.join(map(literal, places))})"


def _slope_calls(data: Dataset, question: ResearchQuestion, rows: str, options: str) -> Iterable[str]:
    each = {"round": f"with_rounds({rows})"}
    if name := question.moderator:
        choices = data.design.options.get(name, ())
        pairs = {f"{name}, {one} against {choices[0]}": (choices[0], one) for one in choices[1:]}
        each = {term: f"with_moderator({rows}, {literal(pair)})" for term, pair in pairs.items()}
        each = each or {name: f"with_moderator({rows})"}
    for term, table in each.items():
        title = f"{wording.outcome_name(question)}: {' vs '.join(question.levels) or 'everyone'}, by {term}"
        yield f"fit({literal(title)}, {table}, {options}, {_arms(data, question.levels)})"
