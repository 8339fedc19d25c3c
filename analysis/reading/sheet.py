"""Gathers the named columns of one table or several for pandas."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError
from analysis.reading.rows import MAX_ROWS, Line, OpenTable, heading, open_file

STRIDE = 2 * MAX_ROWS  # added to the line numbers of each further file
SAMPLE_CELLS, SAMPLE_TEXT = 5_000_000, 100  # how much of the other columns is looked at, and of each cell


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame  # the columns asked for, as categorical text, indexed by line number
    header: tuple[str, ...]
    skipped: dict[str, int]  # why -> rows
    delimiter: str  # empty for a workbook, and all of them where files differ
    files: tuple[str, ...] = ()
    units: tuple[str, ...] = ("line",)  # what each file's numbers count
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # like `cells`, from a `Sample`
    row_names: pd.Series | None = None  # by line number, where the user knows the rows by other names

    def line(self, index: int) -> str:
        """Where a row of `cells` stands, for a message."""
        if self.row_names is not None:
            return f"{self.name}, row {self.row_names[index]}"
        file, line = divmod(index, STRIDE)
        return f"{self.files[file] if self.files else self.name}, {self.units[file]} {line}"


class Gathering:
    """Each different text is kept once, so a million rows take little memory."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.texts: dict[str, dict[str, int]] = {column: defaultdict(count().__next__) for column in columns}
        self.codes = {column: array("i") for column in columns}
        self.lines, self.skipped = array("q"), Counter[str]()
        self.files: list[str] = []
        self.units: list[str] = []
        self.header: tuple[str, ...] = ()
        self.found: set[str] = set()
        self.delimiters: set[str] = set()

    def add(self, table: OpenTable, rows: Iterator[Line]) -> None:
        """A column that this table lacks is empty in its rows."""
        places = {column: place for column in self.codes if (place := table.place(column)) is not None}
        start = len(self.files) * STRIDE
        while chunk := list(islice(rows, 500)):
            self.lines.extend([start + line for line, _ in chunk])
            for column, place in places.items():
                self.codes[column].extend(map(self.texts[column].__getitem__, [cells[place] for _, cells in chunk]))
            if len(self.lines) > MAX_ROWS:
                raise AnalysisError(f"the files have more than {MAX_ROWS:,} rows, the limit for a table.")
        for column, codes in self.codes.items():
            if lacking := len(self.lines) - len(codes):
                codes.extend(repeat(self.texts[column][""], lacking))
        self.files.append(table.name)
        self.units.append(table.unit)
        self.header = self.header or tuple(table.header)
        self.found |= places.keys()
        self.delimiters.add(table.delimiter)
        self.skipped += table.skipped

    def sheet(self, name: str) -> Sheet:
        columns = {
            column: pd.Categorical.from_codes(np.asarray(codes), pd.Index(list(self.texts[column]), dtype=object))
            for column, codes in self.codes.items()
            if column in self.found
        }
        cells = pd.DataFrame(columns, index=np.asarray(self.lines)).sort_index()
        delimiters = "".join(sorted(self.delimiters))
        return Sheet(name, cells, self.header, dict(self.skipped), delimiters, tuple(self.files), tuple(self.units))


class Sample(Gathering):
    """The first rows of every column but those in `used`."""

    def __init__(self, used: Sequence[str]) -> None:
        super().__init__(())
        self.used = used

    def watch(self, table: OpenTable, rows: Iterator[Line]) -> Iterator[Line]:
        """Passes all the rows on."""
        room, first = SAMPLE_CELLS // max(len(table.header), len(self.codes)) - len(self.lines), []
        for line, cells in islice(rows, max(room, 0)):
            first.append((line, [cell[:SAMPLE_TEXT] for cell in cells]))
            yield line, cells
        yield from rows
        used, seen = set(map(table.place, self.used)), set()
        header = [""] * len(table.header)  # a column without a name of its own could not be named to us either
        for place, name in enumerate(table.header if first else ()):
            if place not in used and heading(name) and heading(name) not in seen:
                seen.add(heading(name))
                header[place] = name
                if name not in self.codes:
                    self.texts[name] = defaultdict(count().__next__)
                    self.codes[name] = array("i", [self.texts[name][""]]) * len(self.lines)
        self.add(replace(table, header=header), iter(first))


def read_sheet(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, sheet: str | None = None, encoding: str = ""
) -> Sheet:
    """Every row of a table that a program of ours wrote. `read_files` reads anyone's."""
    gathering = Gathering([*required, *optional])
    with open_file(path, required, sheet=sheet, encoding=encoding) as table:
        gathering.add(table, table.rows())
    return gathering.sheet(table.name)
