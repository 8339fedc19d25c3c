"""An export's free text, each piece under a name that tells a coder nothing."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from analysis.data.manifest import Manifest
from analysis.reading.export import inside, plain
from analysis.reading.sheet import read_sheet
from analysis.reading.values import numbers


def texts(folder: Path, manifest: Manifest, column: str) -> pd.DataFrame:
    """`text` and its `line` in the export's table, indexed by id. An id is the same in every export of the study."""
    if column in manifest.design.trial_texts:
        keys = ["participant", "trial"]
        sheet = read_sheet(inside(folder, manifest.files["trials"].path), [*keys, "practice", column])
        cells = sheet.cells[numbers(sheet, "practice") != 1]
    else:
        keys = ["participant"]
        cells = read_sheet(inside(folder, manifest.files["participants"].path), [*keys, column]).cells
    cells = cells[cells[column].astype(str).str.strip() != ""]
    ids = [_id(manifest.slug, column, *parts) for parts in zip(*(cells[key] for key in keys), strict=True)]
    return pd.DataFrame({"text": [plain(text) for text in cells[column]], "line": cells.index}, index=ids)


def withdrawn_ids(folder: Path, manifest: Manifest, columns: Iterable[str]) -> set[str]:
    """Every id that a text of someone who has withdrawn may have had. That an export lacks an id proves nothing, since
    it may be an older export, or a pilot's."""
    people = read_sheet(inside(folder, manifest.files["participants"].path), ["participant", "state"], ["stages_done"])
    if (gone := people.cells.participant[people.cells.state == "withdrawn"]).empty:
        return set()
    trials = [(str(trial),) for trial in range(1, int(numbers(people, "stages_done").max()) + 2)]
    return {
        _id(manifest.slug, column, person, *trial)
        for column in columns
        for person in gone
        for trial in (trials if column in manifest.design.trial_texts else [()])
    }


def _id(*parts: str) -> str:
    """The letter keeps a spreadsheet from reading an id such as 12e345 as a number."""
    return "t" + hashlib.sha256("\0".join(parts).encode()).hexdigest()[:14]
