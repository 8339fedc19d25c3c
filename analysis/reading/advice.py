"""Makes the advice columns of anyone's table from its first answers, advice, final answers and keys."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from analysis.data.selection import with_levels_of
from analysis.design import Design, factor_column, value_column
from analysis.errors import AnalysisError
from analysis.phrases import listed, percent
from analysis.plan.request import AnalysisRequest
from analysis.plan.schema import Plan
from analysis.reading import doubts
from analysis.reading.rows import heading
from analysis.reading.sheet import Sheet
from analysis.reading.values import MISSING, NO_LABEL, NUMBER, WORDS, label, labels, numbers
from analysis.reliance import COLUMNS, advice_columns, defined_column, defined_columns

ROLES = ("first", "advice", "final", "answer_key")
B_TAKES = re.compile(r"[Bb]x[ac][1-8][+#]?")  # In chess, Bxc4 is a bishop's move and bxc4 a pawn's.
STRAY = 0.1  # of rows; more of them with advice or a key that nobody ever answers suggest two ways of writing answers


def check_options(request: AnalysisRequest) -> None:
    if not (request.first or request.advice or request.final):
        return
    if lacking := [f"--{role.replace('_', '-')}" for role in ROLES[1:] if not getattr(request, role)]:
        raise AnalysisError(f"the advice columns need {listed(lacking)} too.")
    if not request.outcome:
        raise AnalysisError(f"name an --outcome. From the advice there are {listed(COLUMNS)}.")
    for name in (*request.outcome, *request.secondary, request.against, *request.covariate, *request.condition):
        if name in COLUMNS and COLUMNS[name].needs_first and not request.first:
            raise AnalysisError(f"{name} needs --first, the column of the answers given before the advice.")
    if request.response is not None and COLUMNS.keys() & request.outcome:
        raise AnalysisError("the advice columns are yes or no already, so leave out --response.")
    if request.procedure and "answer_key" in request.procedure.needs.columns:
        raise AnalysisError(f"{request.test_name} reads --answer-key in another way, so it does not go with --final.")


def sources(request: AnalysisRequest) -> dict[str, str]:
    """By role, the table's columns that the advice columns are made from."""
    return {role: name for role in ROLES if request.final and (name := getattr(request, role))}


def with_columns(sheet: Sheet, request: AnalysisRequest, warnings: list[str]) -> tuple[Sheet, pd.DataFrame]:
    """The sheet as if it had the advice columns, and the answers as they are compared, by role."""
    answers = _answers(sheet, request, warnings)
    kind = answers.groupby(list(ROLES), sort=False, dropna=False).ngroup().to_numpy()
    kinds = answers.drop_duplicates().astype(object)
    rows = list(kinds.where(kinds.notna(), None).itertuples(index=False))
    made = pd.DataFrame([advice_columns(*row) for row in rows], dtype=object)
    texts = made.map(lambda value: "" if value is None else str(int(value))).astype("category")
    defined = pd.DataFrame([defined_columns(first, advice, key) for first, advice, _, key in rows])
    texts, defined = (table.iloc[kind].set_axis(answers.index) for table in (texts, defined))
    used = (*request.outcome, *request.secondary, request.against, *request.covariate, *request.condition)
    own = set(map(heading, sheet.header)).difference(map(heading, sources(request).values()))
    for name in (name for name in COLUMNS if name in used and heading(name) in own):
        warnings.append(f"The table's own column {name} is not used: {name} is made from the answers and the key.")
    return replace(sheet, cells=sheet.cells.assign(**texts)), answers.join(defined.rename(columns=defined_column))


def _answers(sheet: Sheet, request: AnalysisRequest, warnings: list[str]) -> pd.DataFrame:
    """One spelling for each answer over all four columns, and missing where there is none."""
    names = sources(request)
    codes = {role: {_plain(code) for code in request.codes_in(name)} for role, name in names.items()}
    seen = {role: set(labels(sheet.cells[name], _plain).cat.categories) - codes[role] for role, name in names.items()}
    # A word such as None, or a dash, is an answer only if it can be the right one.
    absent = NO_LABEL | (MISSING - seen["answer_key"])
    for word in sorted(set().union(*seen.values()) & (MISSING - NO_LABEL)):
        reading = "an empty cell, since it is never the key" if word in absent else "an answer, since it is a key"
        warnings.append(f"Among the answers and the advice, {word!r} is read as {reading}.")
    numeric = all(_are_numbers(texts - absent) for texts in seen.values())
    answers = pd.DataFrame(index=sheet.cells.index, columns=list(ROLES), dtype=object)
    for role, name in names.items():
        if numeric:
            answers[role] = numbers(sheet, name, request.decimal, codes[role])
        else:
            texts = labels(sheet.cells[name], _plain).astype(object)
            answers[role] = texts.mask(texts.isin(absent | codes[role]))
    return answers


def _plain(text: str) -> str:
    return plain if B_TAKES.fullmatch(plain := label(text)) else plain.casefold()


def _are_numbers(texts: set[str]) -> bool:
    """Yes and no are 1 and 0, unless two answers would become one, as the keys F and N would."""
    words = texts & WORDS.keys()
    digits = (text.replace("−", "-") for text in texts - words)
    return len({WORDS[word] for word in words}) == len(words) and all(
        any(pattern.fullmatch(text) for pattern in NUMBER.values()) for text in digits
    )


def trial_columns(sheet: Sheet, answers: pd.DataFrame) -> pd.DataFrame:
    """What `Dataset.trials` gets: each advice column, where it is defined, and whether the first answer was kept."""
    kept = (
        (answers["first"] == answers.final)
        .astype(float)
        .where(answers[["first", "advice", "final"]].notna().all(axis=1))
    )
    values = {value_column(name): numbers(sheet, name) for name in COLUMNS}
    return answers.drop(columns=list(ROLES)).assign(**values, kept=kept, seen=1.0)


def about_answers(sheet: Sheet, answers: pd.DataFrame, request: AnalysisRequest) -> Iterator[str]:
    """Stops where the columns cannot be compared, and gives lesser doubts as warnings."""
    names = sources(request)
    for role, name in names.items():
        if answers[role].isna().all():
            raise AnalysisError(f"{sheet.name}, column {name} is empty." + " Leave out --first." * (role == "first"))
    if answers.final.dtype == float:
        keys = tuple(f"{key:g}" for key in answers.answer_key.dropna().unique())
        given = {name: answers[role] for role, name in names.items() if role != "answer_key"}
        doubts.ask_about_codes(sheet, given, replace(request, keep=(*request.keep, *keys)))
    finals = answers.final.dropna()
    for role, name in names.items():
        values = answers[role].dropna()
        if (stray := ~values.isin(finals.unique())).all():
            raise AnalysisError(
                f"the columns {name} and {request.final} never share a value: one has {_examples(values)}, and the "
                f"other {_examples(finals)}. Both must hold answers, written in the same way."
            )
        if stray.mean() > STRAY:
            yield (
                f"In {percent(stray.mean())} of its rows, the column {name} has a value that is never in "
                f"{request.final}, such as {_examples(values[stray])}. Check that both write answers in the same way."
            )
        if role in ("advice", "answer_key") and values.dtype == object and name not in COLUMNS:
            spellings = pd.Series(labels(sheet.cells[name][values.index]).cat.categories)
            if len(alike := spellings[spellings.map(_plain).duplicated()]):
                yield f"In {name}, answers that differ only in letter case are one, such as {_examples(alike)}."


def _examples(values: pd.Series) -> str:
    commonest = values.value_counts().index[:3]
    return listed(repr(value[:30]) if isinstance(value, str) else f"{value:g}" for value in commonest)


def about_trials(trials: pd.DataFrame, design: Design, measures: Sequence[str]) -> Iterator[str]:
    for name in (name for name in measures if name in COLUMNS):
        if not trials[defined_column(name)].any():
            raise AnalysisError(f"{name} is defined where {COLUMNS[name].defined}, and the table has no such row.")
    for factor in (factor for factor in design.varied if factor.name not in COLUMNS):
        kept = trials.kept.groupby(trials[factor_column(factor.name)], observed=True).mean()
        if copied := list(kept.index[kept == 1]):
            yield (
                f"In {listed(copied)}, every final answer equals the first. If people there answered only once, empty "
                "their first answers, or they count as having refused the advice."
            )


def fitted(plan: Plan, trials: pd.DataFrame, design: Design, request: AnalysisRequest) -> Plan:
    """With labels for the advice columns. By default, an outcome is compared among the levels that have it."""
    outcomes = (*plan.outcomes, *plan.secondary)
    names = {name: COLUMNS[name].label for name in (*outcomes, request.against) if name in COLUMNS}
    compare = plan.compare
    if compare and not request.compare:
        entries = []
        for name in outcomes:
            rows = trials[trials[defined_column(name)]] if name in COLUMNS else trials
            factors = with_levels_of(rows, design).varied
            pairs = [(level, factor.levels[0]) for factor in factors for level in factor.levels[1:]]
            entries += [compare[0].model_copy(update={"levels": pair, "outcome": (name,)}) for pair in pairs]
        compare = tuple(entries)
    return plan.model_copy(update={"labels": names | plan.labels, "compare": compare})
