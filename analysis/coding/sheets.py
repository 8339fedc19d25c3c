"""Writes the sheets that coders fill in, and reads them back."""

import io
import re
import zlib
from collections.abc import Sequence, Set
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from analysis.coding.scores import Coding
from analysis.coding.texts import texts, withdrawn_ids
from analysis.coding.updating import GREY, NewRow, update_sheet
from analysis.data.manifest import Manifest
from analysis.errors import AnalysisError
from analysis.files import write_bytes
from analysis.plan.entries import Code
from analysis.reading.export import read_manifest
from analysis.reading.sheet import Sheet, read_sheet
from analysis.reading.values import numbers

MAX_CODERS = 50
LAST_ROW = 2**20 - 1  # of a workbook
CODER = re.compile(r"\w[\w -]{0,59}")


def write_sheets(folder: Path, out: Path, coders: Sequence[str], extra: dict[str, Code]) -> tuple[list[Path], int]:
    """One workbook a coder, each in an order of its own, and the number of texts. `extra` adds unplanned codes.
    A workbook that exists keeps its coder's work. It gains the new texts, and loses those of people who withdrew."""
    manifest, coding = read_manifest(folder), Coding.load(folder)
    _check_coders(coders)
    if odd := [name for name in coders if not CODER.fullmatch(name)]:
        raise AnalysisError(f"a coder's name becomes a file name, so {odd[0]!r} must be letters, digits, spaces or -.")
    for name, code in extra.items():
        if name in manifest.plan.codes or (name in coding.scores and coding.codes.get(name) != code):
            raise AnalysisError(f"the code {name} already exists. Leave --code out, or choose another name.")
    codes = coding.codes | extra | manifest.plan.codes
    if not codes:
        raise AnalysisError("the study's plan has no `codes`. Name one, as in --code insight --range 0 3.")
    if problems := manifest.plan.model_copy(update={"codes": codes}).problems(manifest.design):
        raise AnalysisError(problems[0][1])
    rows, erased = _all_texts(folder, manifest, codes), _erased(folder, manifest, codes)
    paths = [out / f"{coder}.xlsx" for coder in coders]
    had = {path: _ids_in(path, codes, erased.union(rows.index)) for path in paths if path.exists()}
    if rows.empty and not had:
        raise AnalysisError("nobody has written any text yet, so there is nothing to code.")
    coding.forget(erased)
    if extra or coding.scores:
        coding.model_copy(update={"codes": coding.codes | extra}).save(folder)
    for coder, path in zip(coders, paths, strict=True):
        order = np.random.default_rng(zlib.crc32(coder.encode())).permutation(len(rows))
        shuffled = rows.sort_index().iloc[order]
        if path in had:
            update_sheet(path, erased, _new_rows(shuffled[~shuffled.index.isin(had[path])], codes))
        else:
            write_bytes(path, _workbook(shuffled, codes))
    return paths, len(rows)


def import_sheets(folder: Path, paths: Sequence[Path], encoding: str = "") -> dict[str, int]:
    """Stores each sheet's scores under its file's name, in place of that coder's earlier ones. Returns their number.
    The rows of people who withdrew are deleted from the sheets."""
    manifest, coding = read_manifest(folder), Coding.load(folder)
    if not (codes := coding.codes | manifest.plan.codes):
        raise AnalysisError(
            "this export has no codes. Run `secondguess coding sheets` on it first, with the same --code."
        )
    _check_coders([path.stem for path in paths])
    known, erased, counts = _all_texts(folder, manifest, codes), _erased(folder, manifest, codes), {}
    for path in paths:
        scores = _read_scores(path, codes, known, erased, encoding)
        counts[path.stem] = sum(map(len, scores.values()))
        if not counts[path.stem]:
            raise AnalysisError(f"{path.name} has no scores in a column named {' or '.join(codes)}.")
        for name, by_id in scores.items():
            coding.scores.setdefault(name, {})[path.stem] = by_id
    coding.forget(erased)
    coding.save(folder)
    for path in paths if erased else ():
        update_sheet(path, erased, encoding=encoding)
    return counts


def _check_coders(names: Sequence[str]) -> None:
    if len({name.casefold() for name in names}) < len(names) or len(names) > MAX_CODERS:
        raise AnalysisError(
            f"each coder needs a name of their own (their sheet's file name), and {MAX_CODERS} is the most."
        )


def _all_texts(folder: Path, manifest: Manifest, codes: dict[str, Code]) -> pd.DataFrame:
    columns = dict.fromkeys(code.text for code in codes.values())
    return pd.concat(texts(folder, manifest, column).assign(question=column) for column in columns)


def _erased(folder: Path, manifest: Manifest, codes: dict[str, Code]) -> set[str]:
    return withdrawn_ids(folder, manifest, {code.text for code in codes.values()})


def _ids(sheet: Sheet) -> pd.Series:
    return sheet.cells["id"].astype(str).str.strip().str.lower()


def _ids_in(path: Path, codes: dict[str, Code], known: Set[str]) -> set[str]:
    """Raises unless the workbook was written for these texts and codes."""
    sheet = read_sheet(path, ["id"], columns := ["question", "text", *codes])
    if (ids := set(_ids(sheet)) - {""}) - known or not all(column in sheet.cells for column in columns):
        raise AnalysisError(
            f"{path} has other texts or codes than this export, and may hold a coder's work. Choose another folder."
        )
    return ids


def _new_rows(rows: pd.DataFrame, codes: dict[str, Code]) -> list[NewRow]:
    return [
        {"id": name, "question": question, "text": text}
        | dict.fromkeys(column for column, code in codes.items() if code.text != question)
        for name, question, text in zip(rows.index, rows.question, rows.text, strict=True)
    ]


def _workbook(rows: pd.DataFrame, codes: dict[str, Code]) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(
        buffer, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        unused = book.add_format({"bg_color": f"#{GREY}"})
        sheet, guide = book.add_worksheet("Texts"), book.add_worksheet("Guide")
        sheet.write_row(0, 0, ["id", "question", "text", *codes], bold)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(codes) + 2, 18, wrapped)
        sheet.set_column(2, 2, 90, wrapped)
        for line, (name, row) in enumerate(rows.iterrows(), 1):
            for column, text in enumerate((name, row.question, row.text)):
                sheet.write_string(line, column, text)
            for column, code in enumerate(codes.values(), 3):
                if code.text != row.question:
                    sheet.write_blank(line, column, None, unused)
        guide.write_row(0, 0, ["code", "scores", "how to score"], bold)
        guide.set_column(0, 1, 18, wrapped)
        guide.set_column(2, 2, 90, wrapped)
        for index, (name, code) in enumerate(codes.items()):
            limits = {"validate": "integer", "criteria": "between", "minimum": code.low, "maximum": code.high}
            sheet.data_validation(1, index + 3, LAST_ROW, index + 3, limits)
            for column, text in enumerate((name, f"{code.low} to {code.high}", code.guide)):
                guide.write_string(index + 1, column, text)
    return buffer.getvalue()


def _read_scores(
    path: Path, codes: dict[str, Code], known: pd.DataFrame, erased: Set[str], encoding: str
) -> dict[str, dict[str, int]]:
    sheet = read_sheet(path, ["id"], list(codes), encoding=encoding)
    ids, scores = _ids(sheet), {}
    for name, code in codes.items():
        if name not in sheet.cells:
            continue
        values = numbers(sheet, name)[~ids.isin(erased)].dropna()
        named = ids[values.index]
        for wrong, why in (
            (~named.isin(known.index), "its id is not in this export, which may be older than the sheet"),
            (named.map(known.question) != code.text, f"{name} is a code for the question {code.text} only"),
            (named.duplicated(), "its id is on an earlier line too"),
            (
                ~values.isin(range(code.low, code.high + 1)),
                f"{name} must be a whole number from {code.low} to {code.high}",
            ),
        ):
            if wrong.any():
                raise AnalysisError(f"{path.name}, line {wrong.idxmax()}: {why}.")
        if len(values):
            scores[name] = dict(zip(named, map(int, values), strict=True))
    return scores
