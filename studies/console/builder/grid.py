"""The table of own files as a grid: a row for each clip, and a column for each condition."""

import csv
import io
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from analysis.errors import AnalysisError
from analysis.reading.rows import heading, open_text
from studies.console.builder import choices
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import StudyError
from studies.services import folders
from studies.studyfile.checks.advice import PLACEHOLDER
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.loading import MAX_TEXT_BYTES
from studies.studyfile.page_files import file_name
from studies.texts.folder import MEDIA, VIDEOS, inside
from studies.texts.markup import mentions
from studies.texts.workbooks import is_workbook, workbook_text

Cells = list[str]  # of one row of the table
PARTING = ("clip", "panel", "variant", "agent")  # rows that differ in these are different rows of the grid


@dataclass(frozen=True)
class Square:
    file: str  # as the table names it
    stored: str  # as the study's folder does, if it is there
    note: str
    gap: bool

    @property
    def is_video(self) -> bool:
        return self.stored.lower().endswith(VIDEOS)

    @property
    def is_picture(self) -> bool:
        return self.stored.lower().endswith(MEDIA) and not self.is_video


@lru_cache(maxsize=64)
def _places(header: tuple[str, ...]) -> dict[str, int]:
    """The first place of each heading."""
    return {heading(name): place for place, name in reversed([*enumerate(header)])}


@lru_cache(maxsize=1024)
def _named_levels(condition: str) -> frozenset[str]:
    return frozenset(part.strip().casefold() for part in condition.split("+") if part.strip())


class FileGrid:
    """Columns that it does not show, and any notes above the header, stay as they are."""

    def __init__(self, working: WorkingCopy, name: str) -> None:
        assert working.top
        self.working, self.name, self.cells = working, name, choices.cells(working.top)
        self.editable = not is_workbook(name)
        if self.editable:
            text = working.open(name).text.strip("\n") or "clip,condition,file,answer"
        else:
            text = workbook_text(inside(folders.folder_of(working.study).resolve(), name), ["clip"], MAX_TEXT_BYTES)
        try:
            table = open_text(name, text, ["clip"])
            self._rows = [list(cells) for _, cells in table.rows()]
        except AnalysisError as error:
            raise StudyError(str(error)) from None
        self._header, self._delimiter, lines = list(table.header), table.delimiter, text.split("\n")
        split = (next(csv.reader([line], delimiter=table.delimiter, skipinitialspace=True), []) for line in lines)
        self._notes = lines[: next((n for n, row in enumerate(split) if [*map(str.strip, row)] == table.header), 0)]
        self._folder, self._stored = posixpath.dirname(name), set(working.names)

    @cached_property
    def files(self) -> list[str]:
        """The study's videos and pictures, as the table would name them."""
        return self._media(self.working.names)

    @property
    def used(self) -> set[str]:
        """By their names in the study's folder."""
        return {self._place(self.get(row, column)) for row in self._rows for column in ("file", "after")}

    @cached_property
    def unused(self) -> list[str]:
        """The videos and pictures that no clip set and no page shows."""
        used = {*_on_pages(self.working), *(file for grid in _grids(self.working) for file in grid.used)}
        return self._media(name for name in self.working.names if name not in used)

    @property
    def strays(self) -> list[Cells]:
        """The rows of levels that the study does not have."""
        known = {level.casefold() for cell in self.cells for level in cell}
        return [row for row in self._rows if not self._levels(row) <= known]

    def lines(self) -> list[list[Cells]]:
        """The grid's rows, each with the table's rows that it is made of."""
        found: dict[tuple[str, ...], list[Cells]] = {}
        for row in self._rows:
            found.setdefault(tuple(self.get(row, column).casefold() for column in PARTING), []).append(row)
        return list(found.values())

    def clips(self) -> dict[str, list[Cells]]:
        found: dict[str, list[Cells]] = {}
        for row in self._rows:
            found.setdefault(self.get(row, "clip").casefold(), []).append(row)
        return found

    def square(self, line: list[Cells], clip: list[Cells], cell: Cell) -> Square:
        fitting = sorted(self._fitting(line, cell), key=lambda row: len(self._levels(row)))
        if not fitting:
            return Square("", "", *(("Not shown", False) if self._fitting(clip, cell) else ("Missing", True)))
        file, shared = self.get(fitting[-1], "file"), len(self._levels(fitting[-1])) < len(cell)
        if file and self._place(file) not in self._stored:
            return Square(file, "", "Not uploaded", True)
        return Square(file, self._place(file), "A text" if not file else "Shared with other conditions" * shared, False)

    def get(self, row: Cells, column: str) -> str:
        place = _places(tuple(self._header)).get(column, len(row))
        return row[place].strip() if place < len(row) else ""

    def answer(self, clip: list[Cells]) -> str:
        return next(filter(None, (self.get(row, self._answers) for row in clip)), "")

    def answers(self) -> dict[str, str]:
        """By the name of each clip."""
        return {self.get(clip[0], "clip"): self.answer(clip) for clip in self.clips().values()}

    def clip_in(self, line: int) -> list[Cells]:
        return self.clips()[self.get(self.lines()[line][0], "clip").casefold()]

    def set_file(self, line: list[Cells], cell: Cell, file: str) -> None:
        own = [row for row in line if self._levels(row) == {level.casefold() for level in cell}]
        if (row := next(iter([*own, *filter(self._is_empty, line)]), None)) is None:
            row = self._new_row(line[0])
            self._rows.insert(next(n for n, other in enumerate(self._rows) if other is line[-1]) + 1, row)
            line.append(row)
        self._put(row, "condition", cell_name(cell) if cell else "")
        self._put(row, "file", file)
        if self._stands_in(row):
            self._put(row, "text", "")
        if self._is_empty(row) and len(line) > 1:
            self.set_answer(line, self.answer(line))
            if row is line[0]:  # The next row takes its place, so that the clips keep their order.
                row[:], row = line[1], line[1]
            self.remove([row])

    def set_answer(self, clip: list[Cells], answer: str) -> None:
        for row in clip if answer or self.answer(clip) else ():
            self._put(row, self._answers, answer)

    def rename(self, clip: list[Cells], name: str) -> None:
        if not name or self.clips().get(name.casefold(), clip) != clip:
            raise StudyError(f"there is already a clip named {name!r}" if name else "a clip needs a name")
        for row in clip:
            self._put(row, "clip", name)

    def add(self, name: str = "") -> list[Cells]:
        taken = self.clips()
        row: Cells = []
        self._rows.append(row)
        self._put(row, "clip", name or next(f"clip_{n}" for n in range(1, len(taken) + 2) if f"clip_{n}" not in taken))
        return [row]

    def remove(self, rows: list[Cells]) -> None:
        gone = set(map(id, rows))
        self._rows = [row for row in self._rows if id(row) not in gone]

    def match(self, uploaded: Sequence[str] = ()) -> None:
        """Fills gaps with files whose names say a condition, as left-plain.png and plain/left.png do. These are the
        `uploaded` files, or else the unused ones. An upload also takes the place of a file of its name."""
        clips = self.clips()
        before = len(clips)
        for file in sorted(self._media(uploaded)) if uploaded else self.unused:
            for cell in sorted(self.cells, key=lambda cell: -len("".join(cell))):
                if name := _clip_name(file, cell):
                    line = clips.get(name.casefold()) or clips.setdefault(name.casefold(), self.add(name))
                    square = self.square(line, line, cell)
                    if square.gap or (uploaded and posixpath.basename(square.file) == posixpath.basename(file)):
                        self.set_file(line, cell, file)
                    break
        if len(clips) > before:  # The researcher's clips have other names than the template's.
            self.remove([row for clip in clips.values() if all(map(self._stands_in, clip)) for row in clip])

    def rename_level(self, old: str, new: str) -> bool:
        rows = [row for row in self._rows if old.casefold() in self._levels(row)]
        for row in rows:
            parts = map(str.strip, self.get(row, "condition").split("+"))
            self._put(row, "condition", "+".join(new if part.casefold() == old.casefold() else part for part in parts))
        return bool(rows)

    def store(self) -> None:
        text, width = io.StringIO(), len(self._header)
        rows = ([*row, *[""] * (width - len(row))] for row in self._rows)
        csv.writer(text, delimiter=self._delimiter, lineterminator="\n").writerows([self._header, *rows])
        self.working.write(self.name, "\n".join([*self._notes, text.getvalue()]))

    @property
    def _answers(self) -> str:
        return "right answer" if "right answer" in map(heading, self._header) else "answer"

    def _put(self, row: Cells, column: str, value: str) -> None:
        if column not in map(heading, self._header):
            if not value:
                return
            self._header += [""] * (max(map(len, self._rows)) - len(self._header)) + [column]
        row += [""] * (len(self._header) - len(row))
        row[[*map(heading, self._header)].index(column)] = value

    def _new_row(self, like: Cells) -> Cells:
        row: Cells = []
        for column in (*PARTING, self._answers):
            self._put(row, column, self.get(like, column))
        return row

    def _is_empty(self, row: Cells) -> bool:
        return not self.get(row, "file") and (not self.get(row, "text") or self._stands_in(row))

    def _stands_in(self, row: Cells) -> bool:
        """Whether it holds a template's placeholder, until there is a file."""
        return bool(PLACEHOLDER.fullmatch(self.get(row, "text")))

    def _media(self, names: Iterable[str]) -> list[str]:
        media, start = (name for name in names if name.lower().endswith(MEDIA)), posixpath.join(self._folder, "")
        return [one[len(start) :] if one.startswith(start) else posixpath.relpath(one, start) for one in media]

    def _levels(self, row: Cells) -> frozenset[str]:
        return _named_levels(self.get(row, "condition"))

    def _fitting(self, rows: list[Cells], cell: Cell) -> list[Cells]:
        levels = {level.casefold() for level in cell}
        return [row for row in rows if self._levels(row) <= levels and not self._is_empty(row)]

    def _place(self, file: str) -> str:
        return file and posixpath.normpath(posixpath.join(self._folder, file.replace("\\", "/")))


def _clip_name(file: str, cell: Cell) -> str:
    rest = posixpath.splitext(file)[0]
    for level in cell:
        words = r"[\W_]*".join(map(re.escape, re.split(r"[\W_]+", level)))
        rest, found = re.subn(rf"(?i)(?<![^\W_]){words}(?![^\W_])[ _.-]?", "", rest, count=1)
        if not found:
            return ""
    return re.sub(r"[^\w .-]", "", rest.rstrip("/").rpartition("/")[2]).strip(" _.-")[:50]


def rename_level(working: WorkingCopy, old: str, new: str) -> None:
    for grid in _grids(working):
        if grid.editable and grid.rename_level(old, new):
            grid.store()


def _grids(working: WorkingCopy) -> Iterator[FileGrid]:
    for clips in working.top["clips"].parts if working.top else ():
        with suppress(StudyError):  # the check reports a table that cannot be read
            if name := clips["table"].value:
                yield FileGrid(working, name)


def _on_pages(working: WorkingCopy) -> Iterator[str]:
    for node in working.top["flow"].walk() if working.top else ():
        if isinstance(page := node.value, str) and page.lower().endswith(".md") and page in working.names:
            with suppress(StudyError):  # the check reports a page that cannot be read
                yield from (file_name(page, mention.address) for mention in mentions(working.open(page).text))
