"""Writes a table row by row, as CSV and, if asked, as a sheet of a workbook."""

import csv
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from analysis.data.manifest import TableFile
from studies.errors import StudyError

Answer = Literal["option", "free text"]  # what the text in a column of answers is
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r']")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# A number that a spreadsheet gives back as it was written, unlike +1, 007, 1.50 or one of more than 15 digits.
PLAIN_NUMBER = re.compile(r"(?!-0$)-?(?=[0-9.]{1,15}$)(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
SHEET_ROWS = 1_048_575


@lru_cache(maxsize=4096)  # most cells repeat
def inert(text: str, kind: Answer | None = None) -> str:
    """Puts ' before what a spreadsheet would run, before free text that it would take for a number, and before an
    option that it would write as another number."""
    if not NUMBER.fullmatch(text):
        return f"'{text}" if FORMULA.match(text) else text
    return f"'{text}" if kind == "free text" or (kind == "option" and not PLAIN_NUMBER.fullmatch(text)) else text


class Table:
    def __init__(
        self, root: Path, path: str, columns: Sequence[str], answers: Mapping[str, Answer], sheet: Any = None
    ) -> None:
        self._root, self._path, self._columns, self._sheet, self._rows = root, path, list(columns), sheet, 0
        self._kinds = [answers.get(column) for column in columns]
        self._file = (root / path).open("w", encoding="utf-8", newline="")
        self._csv = csv.writer(self._file)
        self._csv.writerow(columns)
        if sheet:
            sheet.write_row(0, 0, columns)
            sheet.freeze_panes(1, 0)

    def add(self, row: Mapping[str, Any]) -> None:
        self._rows += 1
        values = [int(value) if type(value) is bool else value for value in map(row.get, self._columns)]
        cells = zip(values, self._kinds, strict=True)
        self._csv.writerow([inert(value, kind) if isinstance(value, str) else value for value, kind in cells])
        if self._sheet:
            if self._rows > SHEET_ROWS:
                raise StudyError(f"a spreadsheet holds {SHEET_ROWS:,} rows, and there are more. Leave out --xlsx")
            for place, value in enumerate(values):
                if not isinstance(value, str) and value is not None:
                    self._sheet.write_number(self._rows, place, value)
                elif value:  # XlsxWriter would copy text of the form <r>...</r> into the file as XML
                    self._sheet.write_string(self._rows, place, value + " " * value.endswith("</r>"))

    def close(self) -> None:
        self._file.close()

    def finish(self) -> TableFile:
        self.close()
        with (self._root / self._path).open("rb") as file:
            return TableFile(path=self._path, rows=self._rows, sha256=hashlib.file_digest(file, "sha256").hexdigest())
