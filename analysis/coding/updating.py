"""Changes a sheet that a coder has worked in. Its other rows, columns and pages stay as the coder left them."""

import io
from collections.abc import Mapping, Sequence, Set
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, PatternFill
from openpyxl.workbook import Workbook

from analysis.errors import AnalysisError
from analysis.files import write_bytes
from analysis.reading.rows import MAX_TITLE_ROWS, WORKBOOK_SUFFIXES, heading, open_file

GREY = "dddddd"
NewRow = Mapping[str, str | None]  # by column. None is a cell that is not to be filled in


def update_sheet(path: Path, erased: Set[str], added: Sequence[NewRow] = (), encoding: str = "") -> None:
    """Deletes the rows with the `erased` ids. Only a workbook can have rows `added`."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        _delete_lines(path, erased, encoding)
        return
    # Formulas become their values. Otherwise they would be saved without any, and a score would be lost.
    book = openpyxl.load_workbook(path, data_only=True, rich_text=True, keep_vba=path.suffix.lower() == ".xlsm")
    rows = [(page, line) for page in book for line, cells in enumerate(page.values, 1) if _names(cells, erased)]
    for page, line in reversed(rows):
        page.delete_rows(line)
    if added:
        _append(book, added)
    if rows or added:
        book.save(buffer := io.BytesIO())
        write_bytes(path, buffer.getvalue())


def _names(cells: Sequence[object], ids: Set[str]) -> bool:
    return any(str(cell).strip().lower() in ids for cell in cells)


def _append(book: Workbook, rows: Sequence[NewRow]) -> None:
    tops = ((page, cells) for page in book for cells in page.iter_rows(max_row=min(page.max_row, MAX_TITLE_ROWS)))
    headed = ((page, {heading(str(cell.value)): place for place, cell in enumerate(top, 1)}) for page, top in tops)
    page, places = next((page, places) for page, places in headed if "id" in places)
    last = max(line for line, cells in enumerate(page.values, 1) if any(cell is not None for cell in cells))
    for line, row in enumerate(rows, last + 1):
        for column, text in row.items():
            cell = page.cell(line, places[heading(column)])
            if text is None:
                cell.fill = PatternFill("solid", GREY)
            else:
                cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", text)
                cell.data_type, cell.alignment = "s", Alignment(wrap_text=True, vertical="top")  # never a formula


def _delete_lines(path: Path, erased: Set[str], encoding: str) -> None:
    with open_file(path, ["id"], encoding=encoding) as table:
        starts = {line: _names(cells, erased) for line, cells in table.below}
    if not any(starts.values()):
        return
    if not table.delimiter:
        raise AnalysisError(
            f"{path.name} has texts of someone who withdrew. Save it as xlsx or CSV to have them deleted."
        )
    kept, deleting = [], False
    with path.open(encoding=encoding or "utf-8", newline="") as file:
        for line, text in enumerate(file, 1):
            if not (deleting := starts.get(line, deleting)):  # A row goes on until the next one starts.
                kept.append(text)
    write_bytes(path, "".join(kept).encode(encoding or "utf-8"))
