"""Reads the table of a researcher's own videos, pictures and texts."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from unicodedata import normalize

from studies.errors import InvalidStudy, Mistake, StudyError, unknown
from studies.kinds.keys import NAME_PATTERN
from studies.sources.own_files.rows import OwnClip, OwnRow
from studies.texts.tables import Row, read_rows

MAX_ROWS = 5000
MOST_ADVICE = 20  # for one clip
LATEST_FAILURE = 3600  # seconds
LONGEST = {"answer": 1000, "advice": 1000, "panel": 200, "ask": 1000, "options": 5000, "text": 20_000}  # in characters
COLUMNS = (
    "clip",
    "condition",
    "file",
    "after",
    "variant",
    "agent",
    "group",
    "sequel",
    "fails at",
    *LONGEST,
    "right answer",
)


@dataclass
class OwnTable:
    clips: dict[str, OwnClip] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)  # as they were typed
    # Those in optional columns. A stored table opens in spite of them.
    mistakes: list[Mistake] = field(default_factory=list)

    @cached_property
    def in_order(self) -> tuple[OwnClip, ...]:
        return tuple(self.clips.values())

    @cached_property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(file for clip in self.in_order for row in clip.rows for file in row.files))

    @cached_property
    def written(self) -> dict[str, str]:
        """Its files of text and of bars, each with its kind."""
        panels = (row.as_panel() for clip in self.in_order for row in clip.rows)
        return {panel.file: panel.written for panel in panels if panel.written}

    @cached_property
    def filled(self) -> list[str]:
        """The headings of the columns that hold anything."""
        return list(dict.fromkeys(heading for row in self.rows for heading, cell in row.cells.items() if cell))


@lru_cache(maxsize=8)  # checking and rendering ask for each clip in turn
def read_own_table(levels: tuple[str, ...], name: str, text: str) -> OwnTable:
    """Raises with a mistake for each bad row."""
    rows = _rows(text)
    if not 0 < len(rows) <= MAX_ROWS:
        raise StudyError(f"the table has {len(rows):,} rows. List your clips in it, in 1 to {MAX_ROWS:,} rows")
    reader, mistakes = _Reader(levels, posixpath.dirname(name)), []
    try:
        read_rows(text, [heading for heading in rows[0].cells if heading in COLUMNS])
    except StudyError as error:  # of two columns with one name, only the last was read
        reader.table.mistakes += error.mistakes
    for row in rows:
        try:
            reader.add(row)
        except StudyError as error:
            mistakes.append(Mistake(str(error), line=row.line))
    if mistakes:
        raise InvalidStudy([*reader.table.mistakes, *mistakes])
    reader.table.rows = rows
    return reader.table


def _rows(text: str) -> list[Row]:
    try:
        return read_rows(text, ("clip", "file"))
    except StudyError as error:
        try:
            return read_rows(text, ("clip", "text"))
        except StudyError:
            raise error from None


class _Reader:
    def __init__(self, levels: tuple[str, ...], folder: str) -> None:
        self.table, self._levels, self._folder = OwnTable(), levels, folder
        self._spellings: dict[str, dict[str, str]] = defaultdict(dict)
        self._taken: set[tuple[object, ...]] = set()

    def add(self, row: Row) -> None:
        if not row["clip"] or not (row["file"] or row["text"] or row["advice"]):
            raise StudyError(f"the {'file' if row['clip'] else 'clip'} is missing")
        name, variant, agent, panel = (self._spelt(key, row[key]) for key in ("clip", "variant", "agent", "panel"))
        if not re.fullmatch(NAME_PATTERN, name):
            raise StudyError(_no_name(name))
        clip, levels = self.table.clips.setdefault(name, OwnClip(name)), self._named_levels(row)
        advice = self._spelt("answer", row["advice"])
        clip.advice += [advice] if advice and advice not in clip.advice else []
        if (place := (name, levels, variant, agent, panel, advice)) in self._taken:
            raise StudyError(
                f"the clip {name!r} is listed twice for this condition. "
                "To show both rows together, give them different headings in a column `panel`"
            )
        self._taken.add(place)
        if problem := _settle(clip, "answer", self._spelt("answer", row["answer"] or row["right answer"])):
            raise StudyError(problem)
        options = tuple(self._spelt("answer", part.strip()) for part in re.split("[;|\n]", row["options"]))
        mistakes = [
            _settle(clip, "group", self._spelt("group", row["group"])),
            _settle(clip, "sequel", sequel := self._path(row["sequel"])),
            _settle(clip, "ask", row["ask"]),
            _settle_failure(clip, row["fails at"]),
            len(clip.advice) > MOST_ADVICE and f"a clip can have up to {MOST_ADVICE} kinds of advice",
            _settle(clip, "options", tuple(dict.fromkeys(filter(None, options)))),
            *(_no_name(cell) for cell in (variant, agent, clip.group) if cell and not re.fullmatch(NAME_PATTERN, cell)),
            *(f"`{key}` is longer than {most:,} characters" for key, most in LONGEST.items() if len(row[key]) > most),
            row["after"] and not row["file"] and "`after` needs a picture under `file`, to be laid over",
        ]
        self.table.mistakes += [Mistake(text, line=row.line) for text in mistakes if text]
        file, after = (self._path(row[key]) for key in ("file", "after"))
        if file or row["text"]:  # Otherwise it only names advice that shows nothing of its own.
            clip.rows.append(OwnRow(row.line, levels, variant, agent, panel, file, after, row["text"], sequel, advice))

    def _spelt(self, column: str, cell: str) -> str:
        """As the column first had it, whatever its case. Names copied from a Mac's files have their accents apart."""
        whole = normalize("NFC", cell)
        return self._spellings[column].setdefault(whole.casefold(), whole)

    def _path(self, cell: str) -> str:
        return cell and posixpath.normpath(posixpath.join(self._folder, cell.replace("\\", "/")))

    def _named_levels(self, row: Row) -> frozenset[str]:
        known = {level.casefold(): level for level in self._levels}
        parts = [part.strip() for part in row["condition"].split("+") if part.strip()]
        for part in parts:
            if part.casefold() not in known:
                raise StudyError(unknown("level", part, self._levels))
        return frozenset(known[part.casefold()] for part in parts)


def _settle(clip: OwnClip, column: str, value: str | tuple[str, ...]) -> str:
    """Takes what one row says for the whole clip, or returns why it cannot."""
    if not (before := getattr(clip, column)):
        setattr(clip, column, value)
    elif value and value != before:
        said = before if isinstance(before, str) else "; ".join(before)
        return f"the clip {clip.name!r} has the {column} {said[:60]!r} in another row"
    return ""


def _settle_failure(clip: OwnClip, cell: str) -> str:
    seconds = cell.replace(",", ".")
    if cell and not (re.fullmatch(r"[0-9]*\.?[0-9]+", seconds) and 0 < float(seconds) <= LATEST_FAILURE):
        return "`fails_at` is the second at which the clip goes wrong, such as 4.5. Leave it empty for a safe clip"
    return _settle(clip, "fails_at", cell and str(float(seconds)))


def _no_name(name: str) -> str:
    return f"{name[:60]!r} cannot be a name: use up to 50 letters, digits, spaces and - _ ."
