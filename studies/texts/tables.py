"""The small text files and CSV tables that researchers give the site."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import AnalysisError
from analysis.reading.rows import NoHeader, heading, open_text
from studies.errors import StudyError


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by heading in lower case
    surplus: str = ""  # the first thing that it holds beyond the header's last column

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "")


def read_text(path: Path, limit: int, *, ascii_matters: bool = False) -> str:
    """The text of a user's file of at most `limit` bytes. With `ascii_matters`, it is a table of which only IDs, codes
    and times are used, so an accent in another column may be lost."""
    table = ascii_matters or path.suffix.lower() in (".csv", ".tsv")
    refusal = f"{path.name} is not UTF-8 text. " + ("In Excel, save it as “CSV UTF-8”" if table else "Save it as UTF-8")
    if path.stat().st_size > limit:
        raise StudyError(f"{path.name} is larger than {limit // 1000:,} kB")
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace" if ascii_matters else "strict")
    except UnicodeDecodeError:
        raise StudyError(refusal) from None
    if "\0" in text:
        raise StudyError(refusal)
    return text


def read_rows(text: str, required: Sequence[str]) -> list[Row]:
    """The rows under the header, which is the first line that has the `required` headings."""
    try:
        table = open_text("the table", text, required)
        header = list(map(heading, table.header))
        if twice := [name for name in required if header.count(name) > 1]:
            raise StudyError(f"there are two columns named {twice[0]}")
        rows = [_row(line, header, [cell.strip() for cell in cells]) for line, cells in table.rows()]
    except NoHeader:
        raise StudyError(f"the table needs a header line with the columns {', '.join(required)}") from None
    except AnalysisError as error:
        raise StudyError(f"this is not a CSV table. In {error}".removesuffix(".")) from None
    return [row for row in rows if any(row.cells.values())]


def _row(line: int, header: list[str], cells: list[str]) -> Row:
    return Row(line, dict(zip(header, cells, strict=False)), next(filter(None, cells[len(header) :]), ""))
