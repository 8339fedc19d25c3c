"""Reads anyone's table, and works out its design from the rows."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.design import Block, Design, DesignFactor, SurveyScale, factor_column, value_column
from analysis.errors import AnalysisError
from analysis.phrases import unknown
from analysis.plan.request import AnalysisRequest, split_pair
from analysis.plan.schema import Plan
from analysis.reading import advice, doubts, marks, people, words
from analysis.reading.conditions import find_pair, read_factors
from analysis.reading.files import FILE, ROW, read_files, whose
from analysis.reading.sheet import Sheet
from analysis.reading.values import NO_ANSWER, NO_LABEL, WORDS, identifier, label, labels, numbers

EXPORT_COLUMNS = ("protocol", "simulated", "practice", "status")


def read_table(path: Path | Sequence[Path], request: AnalysisRequest, row_names: pd.Series | None = None) -> Dataset:
    """`path` is a file, a folder of files, or several of either. `row_names` are as in `Sheet`."""
    paths = [path] if isinstance(path, Path) else list(path)
    needed_options = request.procedure.needs.columns if request.procedure else ()
    for option in (*needed_options, *([request.by.replace("half", "trial")] if request.by else [])):
        if getattr(request, option, None) in (None, ()):
            raise AnalysisError(f"this test on a table needs --{option.replace('_', '-')}.")
    advice.check_options(request)
    wide = not request.outcome and not request.condition and bool(request.compare)
    if not request.outcome and not wide:
        raise AnalysisError("name the table's columns: --outcome COLUMN --condition COLUMN --compare A:B.")
    measures = [name for text in request.compare for name in split_pair(text)[0]] if wide else list(request.outcome)
    if wide and (request.secondary or request.against):
        raise AnalysisError("--secondary and --against go with --outcome, and not with a column for each condition.")
    for name in (*request.secondary, *filter(None, [request.against])):
        if name in measures:
            raise AnalysisError(f"the column {name} is named for two purposes.")
        measures.append(name)
    doubts.check_keep(request)
    warnings: list[str] = []
    sheet, dropped, answers = _read_rows(paths, request, measures, warnings, row_names)
    trials, factors = read_factors(sheet, request.condition, warnings)
    conditions, trials = trials, trials.assign(**_columns(sheet, request, measures))
    _check_values(sheet, trials, request, measures)
    answered = trials[[value_column(name) for name in measures]].notna().any(axis=1)
    if answers is not None:
        warnings += advice.about_answers(sheet, answers, request)
        made = advice.trial_columns(sheet, answers)
        trials, answered = trials.assign(**made[made.columns.difference(trials.columns)]), answers.final.notna()
    doubts.ask_about_kinds(sheet.cells[answered], conditions[answered], request)
    warnings += doubts.about_unfinished(sheet.cells[answered], request, [*request.condition, *measures])
    trials["participant"] = _participants(sheet, conditions[answered], request, warnings)
    if wide:
        trials, factors = _lengthen(trials, list(dict.fromkeys(measures)))
        request = replace(request, outcome=("score",))
    if request.response is not None:  # the outcomes are yes or no by now, and their names should say so
        names = {name: f"{name}={request.response}" for name in request.outcome}
        trials = trials.rename(columns={value_column(old): value_column(new) for old, new in names.items()})
        request = replace(request, outcome=tuple(names.values()), response=None)
    needed = {"no participant": "participant", "no item": "item"}
    for why, column in (needed | {f"no {name}": factor_column(name) for name in factors}).items():
        if column in trials and (missing := trials[column].isna()).any():
            dropped[why] += int(missing.sum())
            trials = trials[~missing]
    _refuse_if_empty(trials, sheet, dropped)
    design = _design(trials, factors, request, warnings)
    pairs = [find_pair(text, design) for text in request.compare]
    simulated = "simulated" in sheet.cells and bool(sheet.cells.simulated.str.lower().isin(["1", "true"]).any())
    plan = request.plan(design, pairs, Plan())
    if answers is not None:
        warnings += advice.about_trials(trials, design, measures)
        plan = advice.fitted(plan, trials, design, request)
    source = paths[0] if len(paths) == 1 else Path(os.path.commonpath([path.resolve() for path in paths]))
    return Dataset(sheet.name, source, design, plan, trials, None, None, simulated, dict(+dropped), tuple(warnings))


def _refuse_if_empty(rows: pd.DataFrame, sheet: Sheet, dropped: Counter[str]) -> None:
    if not len(rows):
        counts = (f"{why}: {count:,}." for why, count in (+dropped).items())
        raise AnalysisError(" ".join([f"{sheet.name} has no row to analyse.", *counts, *marks.how_to_keep(dropped)]))


def _read_rows(
    paths: list[Path], request: AnalysisRequest, measures: list[str], warnings: list[str], row_names: pd.Series | None
) -> tuple[Sheet, Counter[str], pd.DataFrame | None]:
    """The rows to analyse, why others are left out, and with `--final` the answers and the advice."""
    filters = [tuple(part.strip() for part in text.partition("=")[::2]) for text in request.where]
    if not all("=" in text for text in request.where):
        raise AnalysisError("--where takes a column, an equals sign and a value, as in --where block=main.")
    person = None if request.participant == ROW else request.participant
    roles = [
        *request.condition,
        person,
        request.item,
        None if request.final else request.answer_key,
        request.confidence,
    ]
    named = [name for name in (*dict.fromkeys(measures), *roles, *request.covariate) if name]
    sources = list(advice.sources(request).values())
    if twice := [name for names in (named, sources) for name, times in Counter(names).items() if times > 1]:
        raise AnalysisError(f"the column {twice[0]} is named for two purposes.")
    required = [*named, *(column for column, _ in filters), *([request.trial] if request.trial else [])]
    required = list(dict.fromkeys([*(name for name in required if not request.is_made(name)), *sources]))
    sheet, about_files = read_files(paths, required, [*EXPORT_COLUMNS, *doubts.COLUMNS], request)
    sheet = replace(sheet, row_names=row_names)
    warnings += about_files
    dropped = Counter(sheet.skipped)
    _refuse_if_empty(sheet.cells, sheet, dropped)
    sheet, answers = advice.with_columns(sheet, request, warnings) if sources else (sheet, None)
    cells, rules = sheet.cells, {}
    if all(column in cells for column in EXPORT_COLUMNS):  # our own trial table
        rules = {"practice": numbers(sheet, "practice") != 1, "playback failure": cells.status != "playback_failure"}
    for column, value in filters:
        values = labels(cells[column], lambda text: label(text).casefold())
        if label(value).casefold() not in values.cat.categories:
            raise AnalysisError(f"{sheet.name}, column {column}: {unknown('value', value, values.cat.categories)}")
        rules[f"{column} is not {value}"] = values == label(value).casefold()
    for why, keep in rules.items():
        dropped[why] += len(cells) - len(cells := cells[keep[cells.index]])
    # A note or a total below the table has no condition. It is counted, and its other cells are not read.
    # A level may really be called NA or null. It is if it is compared.
    compared = {name.lower() for text in request.compare for pair in split_pair(text) for name in pair}
    for column in request.condition:
        absent = (NO_LABEL - compared) | {label(code).lower() for code in request.missing_in(column)}
        given = labels(cells[column], lambda text: label(text).lower())
        dropped[f"no {column}"] += len(cells) - len(cells := cells[given.notna() & ~given.isin(absent)])
    _refuse_if_empty(cells, sheet, dropped)
    return replace(sheet, cells=cells), dropped, None if answers is None else answers.loc[cells.index]


def _participants(sheet: Sheet, answered: pd.DataFrame, request: AnalysisRequest, warnings: list[str]) -> pd.Series:
    """`answered` has the conditions of the rows that hold an answer."""
    if request.participant and request.participant != ROW:
        named = labels(sheet.cells[request.participant], identifier)
        warnings += doubts.about_shared_ids(sheet, named)
        return named
    by_file = len(sheet.files) > 1 and bool(request.outcome) and FILE not in request.condition
    if not request.participant and people.unit(sheet.others, answered, by_file) == FILE:
        warnings.append(
            "Each file is taken as one person. If that is wrong, name the column that says who answered with "
            "--participant, or add --participant row if each row is a person."
        )
        return whose(sheet, FILE)
    return pd.Series(pd.Categorical(sheet.cells.index), sheet.cells.index)


def _check_values(sheet: Sheet, trials: pd.DataFrame, request: AnalysisRequest, measures: list[str]) -> None:
    columns = {name: trials[value_column(name)] for name in (*measures, *request.covariate)}
    columns = {name: values for name, values in columns.items() if values.dtype != "category"}
    doubts.ask_about_totals(sheet, columns, request)
    if request.confidence:
        columns[request.confidence] = trials[value_column("confidence")]
    for name in request.outcome if request.response is not None else ():  # a code would count as a no
        texts = labels(sheet.cells[name]).astype(object).where(columns[name].notna())
        columns[name] = pd.to_numeric(texts, errors="coerce").mask(texts == request.response)
    unscored = {name: values for name, values in columns.items() if not words.has_any(sheet, name, request.order)}
    doubts.ask_about_codes(sheet, unscored, request)


def _columns(sheet: Sheet, request: AnalysisRequest, measures: list[str]) -> dict[str, pd.Series]:
    columns = {}
    if request.item:
        columns["item"] = labels(sheet.cells[request.item], identifier)
    ordered = [name for name in (*measures, *request.covariate) if words.has_any(sheet, name, request.order)]
    if request.order and request.response is not None:
        raise AnalysisError("give --order or --response, not both.")
    if request.order and not ordered:
        raise AnalysisError(f"{sheet.name}, column {measures[0]} has none of the answers in --order.")
    for name in (*measures, *request.covariate):
        missing = request.missing_in(name)
        if name in ordered and name not in request.categorical:
            values = words.scored(sheet, name, request.order, missing)
        elif name in request.covariate and (name in request.categorical or words.is_words(sheet, name, missing)):
            values = words.categories(sheet, name, missing)
        elif name in (*request.covariate, *request.secondary, request.against):
            values = numbers(sheet, name, request.decimal, missing)
        else:
            values = _outcome(sheet, name, request)
        columns[value_column(name)] = values
    for role, column in (("trial", request.trial), (value_column("confidence"), request.confidence)):
        columns |= {role: numbers(sheet, column, request.decimal, request.missing_in(column))} if column else {}
    if request.answer_key and not request.final:
        columns["signal"] = _outcome(sheet, request.answer_key, request)
    return columns


def _outcome(sheet: Sheet, column: str, request: AnalysisRequest) -> pd.Series:
    missing = request.missing_in(column)
    if request.response is None and not (request.procedure and request.procedure.takes_categories):
        return numbers(sheet, column, request.decimal, missing)
    absent = NO_ANSWER | {label(code).lower() for code in missing}
    answers = labels(sheet.cells[column], lambda text: "" if label(text).lower() in absent else label(text).lower())
    if request.response is not None:
        if (wanted := label(request.response).lower()) not in answers.cat.categories:
            raise AnalysisError(f"{sheet.name}, column {column}: {unknown('response', wanted, answers.cat.categories)}")
        return (answers == wanted).astype(float).where(answers.notna())
    if all(text in WORDS or re.fullmatch(r"[-+\d.e]+", text) for text in answers.cat.categories):
        return numbers(sheet, column, request.decimal, missing)
    return answers.cat.reorder_categories(sorted(answers.cat.categories)).cat.codes.where(answers.notna()) + 2.0


def _lengthen(trials: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """One row a person with a column for each condition becomes one row for each person and condition."""
    wide = [value_column(name) for name in columns]
    long = trials.melt(trials.columns.difference(wide), wide, factor_column("condition"), value_column("score\0"))
    levels = long.pop(factor_column("condition")).str.removeprefix(value_column(""))
    long[factor_column("condition")] = pd.Categorical(levels, categories=columns)
    return long.rename(columns={value_column("score\0"): value_column("score")}), ["condition"]


def _design(trials: pd.DataFrame, names: list[str], request: AnalysisRequest, warnings: list[str]) -> Design:
    factors = []
    for name in names:
        levels = trials[factor_column(name)].cat.remove_unused_categories()
        several = levels.cat.codes.groupby(trials.participant, observed=True).nunique() > 1
        if 0 < several.mean() < 0.5:
            warnings.append(
                f"{several.sum():,} of {len(several):,} participants have rows in more than one {name}, such as "
                f"{several.idxmax()}. They are taken as the same person in each. If that is a slip, correct the table."
            )
        assign = "within" if several.mean() >= 0.5 else "between"
        factors.append(DesignFactor(name=name, assign=assign, levels=tuple(levels.cat.categories)))
    keys = ["participant", "item", *map(factor_column, names)]
    if request.item and (repeats := int(trials.duplicated(keys).sum())):
        warnings.append(f"{repeats:,} rows repeat an earlier row's participant, item and condition, and are averaged.")
    block = Block(name="table", task="table", items=0, chance=request.chance, outcomes=request.outcome)
    scales = [SurveyScale(name="scale", items=request.outcome, low=0, high=0)] if not request.procedure else []
    return Design(participants=0, factors=tuple(factors), blocks=(block,), scales=tuple(scales))
