"""What a researcher's own table could mean in two ways."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from unicodedata import normalize

from analysis.reading.rows import INVISIBLE
from studies.clip_sets import Deck
from studies.errors import Mistake
from studies.sources.own_files.checks import MAX_TEXT_BYTES
from studies.sources.own_files.table import COLUMNS, OwnTable
from studies.tasks import Scene
from studies.tasks.choosing import ListedOptions
from studies.texts.folder import inside
from studies.texts.markup import NOT_FILLED_IN, placeholders
from studies.texts.tables import Row, read_rows, read_text
from studies.texts.workbooks import is_workbook

NAMING = ("panel", "agent", "group", "variant")  # the columns in which another spelling makes another thing
# Signs and decimal points stay, since -1 is not 1, and 1.5 is not 15.
SLIGHT = re.compile(r"""[\s"'`‘’“”«»…。、]|[.,;:!?](?!\d)|(?<=[^\W\d])[-_–](?=[^\W\d])|(?<=\d)\.0+$""")
TYPO = 0.75  # difflib's likeness of two words of four letters, of which two have changed places


def ambiguities(name: str, table: OwnTable, deck: Deck, scenes: Sequence[Scene]) -> Iterator[Mistake]:
    filled = table.filled
    for heading in (one for one in filled if one not in COLUMNS):
        for meant in get_close_matches(heading, {*COLUMNS} - {*filled}, 1, TYPO):
            text = f"there is no column {heading!r}. Write {meant!r}, or `notes` if it is only for you"
            yield Mistake(text, name, next(row.line for row in table.rows if row[heading]))
    if not is_workbook(name):
        yield from _surplus(name, table.rows)
    for row in table.rows:
        if len({row[key].casefold() for key in ("answer", "right answer") if row[key]}) > 1:
            yield Mistake("the columns `answer` and `right answer` differ. Keep one", name, row.line)
    for column in NAMING:
        yield from _twins(name, column, ((row.line, row[column]) for row in table.rows), "")
    if buttons := _buttons(table, deck, scenes):
        yield from _twins(name, "answer", buttons, ", or list both under `options` if they are two answers")
    yield from _in_files(table, deck)


def typos(name: str, table: OwnTable, deck: Deck, scenes: Sequence[Scene]) -> Iterator[str]:
    """These are warnings, since `likely` is as near to `unlikely` as `rigth` is to `right`."""
    buttons = _buttons(table, deck, scenes)
    counts = Counter(answer for _, answer in buttons)
    usual = [answer for answer, count in counts.items() if count > 1]
    for line, answer in (button for button in buttons if counts[button[1]] == 1):
        for near in get_close_matches(answer, usual, 1, TYPO):
            if _gist(near) != _gist(answer):
                yield f"{name}, line {line}: only this clip has the answer {answer!r}. Did you mean {near!r}?"


def _buttons(table: OwnTable, deck: Deck, scenes: Sequence[Scene]) -> list[tuple[int, str]]:
    """Each clip's answer with its line, if the answers become the options since none are listed."""
    if not isinstance(deck.task, ListedOptions) or deck.task.options or all(scene.offered for scene in scenes):
        return []
    answered = {row.line for row in table.rows if row["answer"] or row["right answer"]}
    clips = (clip for clip in table.clips.values() if clip.answer)
    return [(next(row.line for row in clip.rows if row.line in answered), clip.answer) for clip in clips]


def _twins(name: str, column: str, cells: Iterable[tuple[int, str]], way_out: str) -> Iterator[Mistake]:
    """Cells that differ from a commoner one only in punctuation or spacing."""
    filled = [(line, cell) for line, cell in cells if cell]
    usual: dict[str, str] = {}
    for cell, _ in Counter(sorted((cell for _, cell in filled), key=len)).most_common():  # in a tie, the shorter
        usual.setdefault(_gist(cell), cell)
    for line, cell in filled:
        other = usual[_gist(cell)]
        if len({normalize("NFC", one).casefold() for one in (cell, other)}) > 1:
            text = f"the {column} {cell[:60]!r} is nearly {other[:60]!r} of another row. Spell them alike{way_out}"
            yield Mistake(text, name, line)


def _gist(cell: str) -> str:
    whole = normalize("NFKC", cell).translate(INVISIBLE).casefold()
    return SLIGHT.sub("", whole) or whole


def _surplus(name: str, rows: Iterable[Row]) -> Iterator[Mistake]:
    for row in (row for row in rows if row.surplus):
        text = f"{row.surplus[:60]!r} stands in no column. Put a cell that holds a comma in quotes, or add a heading"
        yield Mistake(text, name, row.line)


def _in_files(table: OwnTable, deck: Deck) -> Iterator[Mistake]:
    """Those of the texts and bars that the table names."""
    for file, kind in table.written.items():
        text = read_text(inside(deck.materials.folder, file), MAX_TEXT_BYTES)
        if kind == "bars":
            yield from _surplus(file, read_rows(text, ("label", "value")))
        yield from (Mistake(NOT_FILLED_IN.format(one.text), file, one.line) for one in placeholders(text))
