"""Reads anyone's answers from one file, several, or a folder, as one table."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import AnalysisError
from analysis.phrases import counted, listed, natural
from analysis.plan.request import AnalysisRequest
from analysis.reading import json_rows, marks, programs
from analysis.reading.rows import MAX_BYTES, OTHER_SUFFIXES, WORKBOOK_SUFFIXES, NoHeader, open_file
from analysis.reading.sheet import STRIDE, Gathering, Sample, Sheet
from analysis.reading.summary_rows import without_summaries

MAX_FILES = 50_000
SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES, *OTHER_SUFFIXES, *json_rows.SUFFIXES)
FILE, ROW = "file", "row"  # columns that several files have in addition to their own


def read_files(
    sources: Sequence[Path], required: Sequence[str], optional: Sequence[str], request: AnalysisRequest
) -> tuple[Sheet, list[str]]:
    """The sheet, and warnings. A file that was named must have the required columns. One in a folder may lack them."""
    paths = _paths(sources)
    added = [name for name in (FILE, ROW) if name in required and (paths != [*sources] or len(paths) > 1)]
    needed = list(dict.fromkeys(programs.holder(name) for name in required if name not in added))
    gathering = Gathering([*needed, *added, *optional])
    sample = Sample(needed)
    named, unfit = set(sources), {}
    for path, name in zip(paths, _names(paths), strict=True):
        try:
            with open_file(path, needed, sheet=request.sheet, encoding=request.encoding) as table:
                table = replace(table, name=name)
                rows = without_summaries(table, programs.answers(table), request, needed)
                rows = marks.unmarked(table, rows, request.keep, needed)
                gathering.add(table, rows if request.participant else sample.watch(table, rows))
        except NoHeader as error:
            if path in named:
                raise
            unfit[name] = error
    if not gathering.files:
        raise next(iter(unfit.values()))
    sheet = gathering.sheet(sources[0].resolve().name if len(sources) == 1 else counted(len(sources), "file"))
    columns = {name: programs.answers_in(sheet, name) for name in required if programs.holder(name) != name}
    columns |= {name: whose(sheet, name) for name in added if name not in sheet.cells}
    warnings = [
        f"{counted(len(unfit), 'file')} without the columns, left out: {_some(list(unfit))}. In {error}"
        for error in list(unfit.values())[:1]
    ]
    sheet = replace(sheet, cells=sheet.cells.assign(**columns), others=sample.sheet("").cells)
    return sheet, warnings + _copies(paths) + marks.how_to_keep(sheet.skipped)


def whose(sheet: Sheet, unit: str) -> pd.Series:
    """For each row, its file's name without the suffix, or a number of its own."""
    index = sheet.cells.index
    if unit == ROW:
        return pd.Series(pd.Categorical(index.astype(str).astype(object)), index)
    stems = pd.Index([name.rpartition(".")[0] or name for name in sheet.files], dtype=object)
    return pd.Series(pd.Categorical.from_codes(np.asarray(index // STRIDE), stems), index)


def _paths(sources: Sequence[Path]) -> list[Path]:
    paths: list[Path] = []
    for source in sources:
        if not source.exists():
            raise AnalysisError(f"there is no folder or file {source}.")
        if not source.is_dir():
            paths.append(source)
        elif found := [p for p in source.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] not in ".~"]:
            # JSON beside a table of the same name is its description, or the same trials again.
            tables = {path.stem for path in found if path.suffix.lower() not in json_rows.SUFFIXES}
            found = [path for path in found if path.suffix.lower() not in json_rows.SUFFIXES or path.stem not in tables]
            paths += sorted(filter(Path.is_file, found), key=lambda path: natural(path.name))
        else:
            raise AnalysisError(f"{source} holds no CSV, TSV, xlsx or JSON file. Folders inside it are not searched.")
    if not 0 < len(paths) <= MAX_FILES:
        raise AnalysisError(f"there are {len(paths):,} files. A table is made of 1 to {MAX_FILES:,}.")
    if len(paths) > 1 and sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise AnalysisError(f"the files are larger than {MAX_BYTES // 2**30} GB in all, the limit for a table.")
    stems: dict[Path, Path] = {}
    for path in paths:
        if (stem := path.resolve().with_suffix("")) in stems:
            raise AnalysisError(f"{stems[stem].name} and {path.name} seem to be one table given twice. Keep one.")
        stems[stem] = path
    return paths


def _names(paths: Sequence[Path]) -> list[str]:
    """With their folders, where two have the same name."""
    distinct = len({path.stem for path in paths}) == len(paths)
    return [path.name if distinct else str(path) for path in paths]


def _copies(paths: Sequence[Path]) -> list[str]:
    """A file that was downloaded twice would count as two people. Two short files may be alike by chance."""
    first: dict[bytes, Path] = {}
    copies = []
    for path in paths if len(paths) > 1 else ():
        with path.open("rb") as file:
            original = first.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
        if original != path and path.stat().st_size:
            copies.append(f"{path.name} as {original.name}")
    return [f"Files with the same contents are all counted: {_some(copies)}. Remove any copy."] if copies else []


def _some(names: list[str]) -> str:
    return listed([*names[:5], f"{len(names) - 5:,} more"] if len(names) > 6 else names)
