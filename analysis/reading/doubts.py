"""What a table that can be read leaves open: questions that stop the analysis, and lesser doubts that are warnings."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from analysis.errors import AnalysisError
from analysis.phrases import counted, listed, unknown
from analysis.plan.request import AnalysisRequest
from analysis.reading import marks, missing_codes
from analysis.reading.files import FILE, ROW, whose
from analysis.reading.rows import heading
from analysis.reading.sheet import Sheet
from analysis.reading.summary_rows import unlabelled
from analysis.reading.values import NUMBER, label, labels

EVENT_KINDS = ("trial_type", "Zone Type", "Response Type")  # jsPsych's and Gorilla's
FINISHED = "Finished"
COLUMNS = (*EVENT_KINDS, FINISHED)
MIXED, LAST = "mixed", "last"


def check_keep(request: AnalysisRequest) -> None:
    known = (*marks.REASONS, MIXED, LAST)
    for text in request.keep:
        if text not in known and not NUMBER["."].fullmatch(text):
            raise AnalysisError(f"--keep takes a number or a kind of row, and {unknown('kind', text, known)}")


def ask_about_codes(sheet: Sheet, columns: Mapping[str, pd.Series], request: AnalysisRequest) -> None:
    """`columns` are the numbers that would be analysed, by their names in the table."""
    found = {
        name: [code for code in missing_codes.suspects(name, values) if f"{code:g}" not in map(label, request.keep)]
        for name, values in columns.items()
    }
    for name, codes in found.items():
        if not codes:
            continue
        values, texts = columns[name], [f"{code:g}" for code in codes]
        rest = values[~values.isin(codes)].dropna()
        # A plain --missing holds for every column, and the same number may be real in another.
        others = (labels(sheet.cells[other]) for other in (*columns, *request.condition) if not found.get(other))
        start = f" {name}=" if any(other.isin(texts).any() for other in others) else "="
        raise AnalysisError(
            f"{sheet.line(values.isin(codes).idxmax())}: the column {name} has {listed(texts)}"
            + f", though the rest lie between {rest.min():g} and {rest.max():g}" * bool(len(rest))
            + f". If that stands for no answer, add {' '.join(f'--missing{start}{text}' for text in texts)}. "
            f"If it is a real value, add {' '.join(f'--keep={text}' for text in texts)}."
        )


def ask_about_kinds(cells: pd.DataFrame, conditions: pd.DataFrame, request: AnalysisRequest) -> None:
    """Instructions have a response time too, and a fixation cross has a 0 under Correct."""
    for name in EVENT_KINDS:
        if name in cells and MIXED not in request.keep and heading(name) != heading(request.item or ""):
            kinds = labels(cells[name], lambda text: label(text) or "(empty)")
            if len(conditions.assign(kind=kinds).drop_duplicates()) > max(len(conditions.drop_duplicates()), 1):
                names = kinds.value_counts().index
                raise AnalysisError(
                    f"the rows with a value differ in {name}: {listed(names[:5])}. If only one kind holds answers, "
                    f'choose it with --where "{name}=...". If all do, add --keep {MIXED}.'
                )


def about_unfinished(cells: pd.DataFrame, request: AnalysisRequest, used: Sequence[str]) -> Iterator[str]:
    """Where no survey program is recognised, the column may as well say whether a game was finished."""
    free = FINISHED in cells and "unfinished" not in request.keep and heading(FINISHED) not in map(heading, used)
    if free and (rows := int(labels(cells[FINISHED], lambda text: label(text).lower()).isin(marks.FALSE).sum())):
        yield f"The analysis includes {counted(rows, 'row')} where Finished is false. --where can leave them out."


def about_shared_ids(sheet: Sheet, people: pd.Series) -> Iterator[str]:
    """A session that was started twice, an ID that was never changed, or files that each count from 1."""
    if len(sheet.files) > 1:
        files = whose(sheet, FILE)
        if (several := files.cat.codes.groupby(people, observed=True).nunique() > 1).any():
            first, second = files[people == several.idxmax()].unique()[:2]
            yield (
                f"{counted(int(several.sum()), 'ID')} in more than one file, such as {several.idxmax()} in {first} and "
                f"{second}: each is taken as one person. If they are different people, add --participant {FILE} (a "
                f"file a person) or --participant {ROW} (a row a person)."
            )


def ask_about_totals(sheet: Sheet, columns: Mapping[str, pd.Series], request: AnalysisRequest) -> None:
    for name, values in columns.items():
        if LAST not in request.keep and (kind := unlabelled(values)):
            raise AnalysisError(
                f"{sheet.line(values.index[-1])}: its {name} is the {kind} of the rows above. If it is a summary, "
                f"delete it or write Total in its first cell. If it is an answer, add --keep {LAST}."
            )
