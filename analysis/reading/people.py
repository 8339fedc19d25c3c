"""Who gave each row, where the user has not said. One person's trials must never be counted as several people."""

import re
from collections.abc import Sequence

import pandas as pd

from analysis.errors import AnalysisError
from analysis.phrases import counted, listed
from analysis.reading.files import FILE, ROW
from analysis.reading.repeats import like_people
from analysis.reading.rows import heading
from analysis.reading.sheet import STRIDE
from analysis.reading.values import identifier, labels

# What a column's name says, without its spaces and marks.
PERSON = re.compile(
    r"(participant|subject|subj|person|respondent|worker|vp)(private)?(id|code|number|nr)?|(prolific)?pid|prolificid",
    re.IGNORECASE,
)
RESPONSE = re.compile(r"(?i:responseid)|CASE")  # Qualtrics' and SoSci's name for one run through a survey
OTHER_ID = re.compile(r"id|user(id)?|resultnumber", re.IGNORECASE)  # which, if it never repeats, may number trials
TRAIT = re.compile(r"\b(age|country|nationality)\b")  # a sample may be sorted by these, or have quotas of them


def unit(others: pd.DataFrame, conditions: pd.DataFrame, by_file: bool) -> str:
    """FILE or ROW: what is one person. Stops with a question where a column suggests that it is neither.

    `others` has the columns without a purpose, and `conditions` the factors of the rows that hold an answer. `by_file`
    is whether each file may be a person.
    """
    others = others[others.index.isin(conditions.index)]
    columns = {name: labels(others[name], identifier) for name in others if not TRAIT.search(heading(name))}
    columns = {name: values for name, values in columns.items() if values.notna().any()}
    people, responses, ids = (
        [name for name in columns if kind.fullmatch(re.sub(r"[\W_]", "", name))]
        for kind in (PERSON, RESPONSE, OTHER_ID)
    )
    files = pd.Series(others.index // STRIDE, others.index)
    by_file = by_file and (conditions.index // STRIDE).has_duplicates
    by_file = by_file and not any(_varies(columns[name], files) for name in (*people, *responses))

    def contradicts(values: pd.Series) -> bool:
        return _varies(values, files) or _varies(files, values) if by_file else values.dropna().duplicated().any()

    found = [name for name in (*people, *responses, *ids) if contradicts(columns[name])][:1]
    if not found and columns and not any(columns[name].notna().mean() > 0.5 for name in people):
        if by_file:  # clips and blocks come again in every file, and people do not
            columns = {
                n: values for n, values in columns.items() if _varies(values, files) and not _varies(files, values)
            }
        cells = conditions.loc[others.index].assign(all=0).groupby([*conditions, "all"], observed=True).ngroup()
        found = like_people(columns, cells, rows_have_ids=bool(responses or ids))
    if found:
        raise AnalysisError(_question(found, columns[found[0]].dropna(), by_file))
    return FILE if by_file else ROW


def _varies(values: pd.Series, groups: pd.Series) -> bool:
    return bool((values.groupby(groups, observed=True).nunique() > 1).any())


def _question(names: Sequence[str], values: pd.Series, by_file: bool) -> str:
    name, *further = names[:4]
    option = name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'
    perhaps = f", perhaps {listed(further, 'or')}" if further else ""
    return (
        f"say who gave each row. The column {name} may name people: it has {counted(values.nunique(), 'value')} in "
        f"{counted(len(values), 'row')}, such as {values.value_counts().idxmax()!r}. If it does, add --participant "
        f"{option}. Or name another column{perhaps}. If each row is a different person, add --participant {ROW}."
        + f" If each file is, add --participant {FILE}."
        * by_file
    )
