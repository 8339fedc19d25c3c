"""Rows that a survey program itself marks as no real answer."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from analysis.phrases import counted
from analysis.reading.rows import Line, OpenTable
from analysis.reading.values import NO, NO_LABEL, YES, label

# By the word that --keep takes, the reason under which the rows are counted.
REASONS = {
    "unvisited": "a place that nobody visited",
    "preview": "a preview of the survey",
    "spam": "spam",
    "unfinished": "an unfinished response",
}
TRUE, FALSE = ("1", *YES), ("0", *NO)


@dataclass(frozen=True)
class Mark:
    kind: str  # a key of REASONS
    columns: tuple[str, ...]
    applies: Callable[..., object]  # to a row's cells in those columns, in lower case
    beside: tuple[str, ...] = ()  # for a column that anyone might have, others that show which program wrote it


def _short_of_the_last_page(visited: str, page: str, last: str) -> bool:
    return visited not in FALSE and page.isdecimal() and last.isdecimal() and float(page) < float(last)


QUALTRICS = ("ResponseId", "RecordedDate", "DistributionChannel")
SOSCI = ("QUESTNNR", "CASE")
OTREE_PROGRESS = ("participant.visited", "participant._index_in_pages", "participant._max_page_index")
MARKS = (
    Mark("unvisited", ("participant.visited",), FALSE.__contains__),
    Mark("preview", ("participant._is_bot",), TRUE.__contains__),
    Mark("preview", ("session.is_demo",), TRUE.__contains__),
    # Qualtrics writes a status as a number or in words. The words may be translated, but the channel is not.
    Mark("preview", ("Status",), re.compile(r"1|2|9|17|256|.*survey (preview|test).*|synthetic").fullmatch, QUALTRICS),
    Mark("preview", ("DistributionChannel",), ("preview", "test").__contains__),
    Mark("preview", ("MODE",), ("pretest", "orgtest", "admin", "debug").__contains__, SOSCI),
    Mark("spam", ("Status",), re.compile(r"8|9|12|40|.*spam").fullmatch, QUALTRICS),
    Mark("unfinished", OTREE_PROGRESS, _short_of_the_last_page),
    Mark("unfinished", ("Finished",), FALSE.__contains__, (*QUALTRICS, *SOSCI)),
    # LimeSurvey heads its columns with codes or with texts.
    Mark("unfinished", ("submitdate",), NO_LABEL.__contains__),
    Mark("unfinished", ("Date submitted",), NO_LABEL.__contains__, ("Last page",)),
)


def unmarked(table: OpenTable, rows: Iterator[Line], keep: Sequence[str], used: Sequence[str]) -> Iterator[Line]:
    """A column that the user gave a purpose marks nothing, so that dropping out can be an outcome."""
    named = {table.place(name) for name in used}
    first, marks = list(islice(rows, 1)), []

    def shows_the_program(column: str) -> bool:
        # Others use two of these names as well, but hardly in capitals or for such IDs.
        if column == "ResponseId" and (place := table.place(column)) is not None:
            return any(cells[place].startswith("R_") for _, cells in first)
        return column in table.header if column == "CASE" else table.has(column)

    for mark in MARKS:
        if mark.kind not in keep and (not mark.beside or any(map(shows_the_program, mark.beside))):
            places = [place for name in mark.columns if (place := table.place(name)) is not None]
            if len(places) == len(mark.columns) and not named.issuperset(places):
                marks.append((mark, places))
    for row in chain(first, rows):
        for mark, places in marks:
            if mark.applies(*(label(row[1][place]).lower() for place in places)):
                table.skipped[REASONS[mark.kind]] += 1
                break
        else:
            yield row


def how_to_keep(skipped: Mapping[str, int]) -> list[str]:
    return [
        f"Left out: {counted(skipped[why], 'row')} that the table marks as {kind}. --keep {kind} keeps them."
        for kind, why in REASONS.items()
        if skipped.get(why)
    ]
