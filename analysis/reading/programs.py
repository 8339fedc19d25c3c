"""What Qualtrics, SoSci, PsychoPy, Gorilla and jsPsych put into a table besides the answers."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from analysis.errors import AnalysisError
from analysis.phrases import unknown
from analysis.reading.rows import Line, OpenTable, heading
from analysis.reading.sheet import Sheet

QUALTRICS_DATES = ("startdate", "enddate", "recordeddate")
QUALTRICS_OWN = (*QUALTRICS_DATES, "responseid", "progress", "finished", "duration(inseconds)")


def answers(table: OpenTable) -> Iterator[Line]:
    """The rows without further header rows, Gorilla's last row, and the notes that PsychoPy puts under its summary."""
    rows = table.rows()
    top = list(islice(rows, 2))
    headers = _further_headers(table.header, [cells for _, cells in top])
    table.skipped["part of the header"] += headers
    for row in chain(top[headers:], rows):
        if row[1][0] == "END OF FILE":
            table.skipped["end of file"] += 1
        elif row[1][0] == "extraInfo":
            table.skipped["notes below the table"] += 1 + sum(1 for _ in rows)
        else:
            yield row


def _further_headers(header: Sequence[str], top: Sequence[Sequence[str]]) -> int:
    """Qualtrics writes each question's text under its name, and in a CSV file its ImportId under that. SoSci
    writes a label under each name, so that words stand where the case's number should be."""
    for index, cells in enumerate(top):
        if any(re.match(r"\{.ImportId.:", cell) for cell in cells):
            return index + 1
    for name, cell in zip(header, top[0] if top else (), strict=False):
        name, cell = (heading(text).replace(" ", "") for text in (name, cell))
        if name in QUALTRICS_OWN and name == cell:
            return 1
        if name in QUALTRICS_DATES and re.fullmatch(r"[^\d/]{5,}", cell) and cell != "missing":  # in another language
            return 1
    if len(top) == 2 and "case" in (names := [*map(heading, header)]):
        first, second = (cells[names.index("case")].strip() for cells in top)
        return int(bool(first) and second.isdecimal() and not any(cell.strip().isdecimal() for cell in top[0]))
    return 0


def holder(column: str) -> str:
    """The column of the file in which this one is found. jsPsych keeps a page's answers together in `response`."""
    match = re.fullmatch(r"(responses?)\[.+]", column)
    return match[1] if match else column


def answers_in(sheet: Sheet, column: str) -> pd.Series:
    """The answers to one question, for a column such as `response[trust]`."""
    key = column.partition("[")[2][:-1]
    known: dict[str, str] = {}

    def answer(text: str) -> str:
        try:
            page = json.loads(text) if text.startswith("{") else {}
        except (ValueError, RecursionError):
            page = {}
        known.update(page)
        return "" if page.get(key) is None else str(page[key])

    cells = sheet.cells[holder(column)]
    found = cells.map({text: answer(text) for text in cells.cat.categories}).astype(object).astype("category")
    if key not in known:
        raise AnalysisError(f"{sheet.name}, column {holder(column)}: {unknown('question', key, known)}")
    return found
