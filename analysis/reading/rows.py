"""The one reader of tables as people save them: CSV, TSV, xlsx or JSON, with any usual separator, a title above the
header, and empty rows. Readable without pandas."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from analysis.errors import AnalysisError
from analysis.phrases import unknown
from analysis.reading import json_rows

MAX_BYTES = 2**31
MAX_WORKBOOK_BYTES = 2**29  # unpacked
MAX_ROWS = 5_000_000
MAX_TITLE_ROWS = 50
MAX_CELL = 2**24  # characters; jsPsych saves whole pictures and mouse tracks in cells
MAX_TYPED_ROW = 2**17  # in a table that is kept by hand
DELIMITERS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SUFFIXES = (".xls", ".ods", ".numbers", ".sav", ".rds")
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\xad"))
CODE = re.compile(r"(\w+(?:\[\w+])*)(?:\. |---).+", re.DOTALL)  # LimeSurvey's "code. The question's text"

csv.field_size_limit(MAX_CELL)

Line = tuple[int, Sequence[str]]  # a line number and its cells


class NoHeader(AnalysisError):
    """No row names all the required columns."""


@dataclass(frozen=True)
class OpenTable:
    name: str
    header: list[str]
    below: Iterator[Line]
    delimiter: str = ""  # empty for a workbook or JSON
    strict: bool = False  # a cell beyond the last heading is a mistake
    skipped: Counter[str] = field(default_factory=Counter)  # why -> rows, counted as `rows` goes
    unit: str = "line"  # what the numbers of the rows count

    def place(self, column: str) -> int | None:
        """Where a column stands. Its exact spelling goes before any other."""
        exact, loose, coded = self._places
        matches = exact.get(column) or loose.get(heading(column)) or coded.get(heading(column)) or []
        if len(matches) > 1:
            raise AnalysisError(f"{self.name} has {len(matches)} columns named {column!r}. Rename all but one.")
        return matches[0] if matches else None

    def has(self, column: str) -> bool:
        return any(heading(column) in places for places in self._places[1:])

    @cached_property
    def _places(self) -> list[dict[str, list[int]]]:
        found: list[dict[str, list[int]]] = [{}, {}, {}]
        for index, cell in enumerate(self.header):
            for places, name in zip(found, (cell, heading(cell), _code(cell)), strict=True):
                places.setdefault(name, []).append(index)
        return found

    def rows(self) -> Iterator[Line]:
        """The rows that hold data, each at least as wide as the header."""
        header, width = self.header, len(self.header)
        for line, cells in self.below:
            if line > MAX_ROWS:
                raise AnalysisError(f"{self.name} has more than {MAX_ROWS:,} rows, the limit for a table.")
            if len(text := "".join(cells)) > MAX_TYPED_ROW and self.delimiter and not self.strict:
                raise AnalysisError(f"{self.name}, line {line} is too long. A quotation mark may be left open.")
            if not text.strip():
                self.skipped["empty"] += 1
            elif cells == header:
                self.skipped["repeats the header"] += 1
            elif len(cells) == width:
                yield line, cells
            elif self.strict and "".join(cells[width:]).strip():
                raise AnalysisError(
                    f"{self.name}, line {line} has {len(cells)} cells, but the header has {width}. A column may lack "
                    "a name, or a decimal comma may lack quotation marks."
                )
            else:
                yield line, [*cells, *[""] * (width - len(cells))]


def heading(name: str) -> str:
    """A column's name without regard to letter case, spaces or underscores."""
    return " ".join(unicodedata.normalize("NFC", name).translate(INVISIBLE).replace("_", " ").casefold().split())


def _code(name: str) -> str:
    """The heading of a question's code, where the question's text follows it."""
    return heading(match[1]) if (match := CODE.fullmatch(" ".join(name.split()))) else ""


@contextmanager
def open_file(
    path: Path, required: Sequence[str], *, sheet: str | None = None, encoding: str = ""
) -> Iterator[OpenTable]:
    """A table of answers. A shifted cell would be a wrong number, so a stray cell or quotation mark is refused."""
    if path.stat().st_size > MAX_BYTES:
        raise AnalysisError(f"{path.name} is larger than {MAX_BYTES // 2**30} GB, the limit for a table.")
    if path.suffix.lower() in OTHER_SUFFIXES:
        raise AnalysisError(f"{path.name}: {path.suffix} files are not read. Save the table as xlsx or CSV.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        with _workbook(path, required, sheet) as table:
            yield table
        return
    try:
        file = path.open(encoding=encoding or "utf-8-sig", newline="")
    except LookupError as error:
        raise AnalysisError(f"there is no text encoding named {encoding!r}.") from error
    try:
        with file:
            is_json = path.suffix.lower() in json_rows.SUFFIXES or json_rows.START.match(file.read(1000))
            file.seek(0)
            if is_json:
                yield _json(path, file, required)
            else:
                yield _delimited(path.name, file, required, MAX_TITLE_ROWS, strict=True)
    except UnicodeError as error:
        raise AnalysisError(
            f"{path.name} is not {encoding or 'UTF-8'} text. In Excel, save it as “CSV UTF-8” or as xlsx. Or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error


def open_text(name: str, text: str, required: Sequence[str]) -> OpenTable:
    """A small table that someone keeps by hand, with any number of notes above it and beside it."""
    return _delimited(name, io.StringIO(text, newline=""), required, None, strict=False)


def _json(path: Path, file: TextIO, required: Sequence[str]) -> OpenTable:
    if path.stat().st_size > json_rows.MAX_BYTES:
        raise AnalysisError(f"{path.name} is larger than {json_rows.MAX_BYTES // 2**20} MB, the limit for JSON.")
    trials = json_rows.read_trials(path.name, file.read())
    header = list(dict.fromkeys(chain.from_iterable(trials)))
    if len(header) > json_rows.MAX_KEYS:
        raise AnalysisError(f"{path.name} has more than {json_rows.MAX_KEYS:,} different keys, the limit for JSON.")
    next(_headers(path.name, [""], lambda _: iter([(1, header)]), required))
    rows = ([json_rows.cell(trial.get(key)) for key in header] for trial in trials)
    return OpenTable(path.name, header, enumerate(rows, 1), unit="trial")


def _delimited(name: str, file: TextIO, required: Sequence[str], titles: int | None, *, strict: bool) -> OpenTable:
    def head(delimiter: str) -> Iterator[Line]:
        with suppress(AnalysisError):  # the delimiter may be the wrong one
            yield from islice(_lines(name, file, delimiter, 1, strict=False), titles)

    top = file.readline(MAX_CELL), file.readline(MAX_CELL)
    spaced = strict and (re.match(r'"[^"]*" "', top[0]) or not set(top[0] + top[1]) & set(DELIMITERS))  # as R writes
    delimiter, line = next(_headers(name, DELIMITERS + " " * bool(spaced), head, required))
    lines = _lines(name, file, delimiter, line, strict=strict)
    header = [cell.strip() for cell in next(lines)[1]]
    first = list(islice(lines, MAX_TITLE_ROWS))
    quoted = all(text.startswith('"') for text in top)
    if strict and line == 1 and _has_row_names(header, [cells for _, cells in first if cells], quoted, delimiter):
        header = ["", *header]
    return OpenTable(name, header, chain(first, lines), delimiter, strict)


def _has_row_names(header: list[str], rows: list[Sequence[str]], quoted: bool, delimiter: str) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading. Among commas, a cell too many
    may as well come from a decimal comma, so there the names must be quoted."""
    if not rows or any(len(cells) != len(header) + 1 for cells in rows) or not any(cells[-1] for cells in rows):
        return False
    names = {cells[0] for cells in rows}
    return len(names) == len(rows) and (quoted or (delimiter != "," and all(map(str.isdigit, names))))


def _lines(name: str, file: TextIO, delimiter: str, start: int, *, strict: bool) -> Iterator[Line]:
    file.seek(0)
    reader = csv.reader(islice(file, start - 1, None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        message = f"{name}, line {line}: {error}. A quotation mark may be left open or out of place."
        raise AnalysisError(message) from error


@contextmanager
def _workbook(path: Path, required: Sequence[str], sheet: str | None) -> Iterator[OpenTable]:
    import openpyxl  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise AnalysisError(f"{path.name} unpacks to over {MAX_WORKBOOK_BYTES // 2**20} MB. Save it as CSV.")
        with path.open("rb") as file:
            pages = {page.title: page for page in openpyxl.load_workbook(file, True, data_only=True).worksheets}
            if sheet is not None and sheet not in pages:
                raise AnalysisError(f"{path.name}: {unknown('sheet', sheet, pages)}")

            def lines(title: str) -> Iterator[Line]:
                pages[title].reset_dimensions()  # some programs record a wrong size
                for line, values in enumerate(pages[title].iter_rows(values_only=True), 1):
                    yield line, ["" if value is None else str(value) for value in values]

            titles = [sheet] if sheet else list(pages)
            found = dict(_headers(path.name, titles, lambda title: islice(lines(title), MAX_TITLE_ROWS), required))
            if len(found) > 1:
                raise AnalysisError(
                    f"{path.name} has several sheets with these columns ({', '.join(found)}). Choose with --sheet."
                )
            title, line = found.popitem()
            below = islice(lines(title), line - 1, None)
            yield OpenTable(path.name, [cell.strip() for cell in next(below)[1]], below)
    except AnalysisError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError) as error:
        raise AnalysisError(f"{path.name} cannot be read as an xlsx workbook ({error}).") from error


def _headers(
    name: str, ways: Iterable[str], head: Callable[[str], Iterator[Line]], required: Sequence[str]
) -> Iterator[tuple[str, int]]:
    """Each way of reading the file (a delimiter, or a sheet) that has a header, with the header's line. The header is
    the first row that names every required column."""
    wanted, found = set(map(heading, required)), False

    def names(cells: Sequence[str]) -> set[str]:
        return {*map(heading, cells), *map(_code, cells)}

    for way in ways:
        if line := next((line for line, cells in head(way) if wanted <= names(cells)), None):
            found = True
            yield way, line
    if found:
        return
    rows = (cells for way in ways for _, cells in islice(head(way), MAX_TITLE_ROWS))
    candidates = [[cell.strip() for cell in cells if cell.strip()] for cells in rows]
    if not any(candidates):
        raise NoHeader(f"{name} is empty.")
    nearest = max(candidates, key=lambda cells: (len(wanted & names(cells)), len(cells)))
    missing = next(column for column in required if heading(column) not in names(nearest))
    raise NoHeader(f"{name}: {unknown('column', missing, (cell[:40] for cell in nearest))}")
