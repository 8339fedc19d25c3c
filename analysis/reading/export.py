"""Reads the folder that `secondguess export` writes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from analysis.data.dataset import RETIRED, Dataset
from analysis.data.manifest import MANIFEST_NAME, Manifest, TableFile
from analysis.design import TRIAL_OUTCOMES, factor_column, value_column
from analysis.errors import AnalysisError
from analysis.reading.defined import ANSWERS, with_defined
from analysis.reading.sheet import Sheet, read_sheet
from analysis.reading.values import labels, numbers

MAX_MANIFEST_BYTES = 2**22
TRIAL_LABELS = ("participant", "block", "item", "status")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise AnalysisError(f"{folder} is no export: it has no {MANIFEST_NAME}. `secondguess export` writes one.")
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise AnalysisError(f"{path} is larger than {MAX_MANIFEST_BYTES // 2**20} MB, which no manifest is.")
    try:
        manifest = Manifest.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise AnalysisError(f"{path} has format {json.dumps(problem['input'])}. Update Secondguess.") from error
        where = ".".join(map(str, problem["loc"]))
        raise AnalysisError(f"{path} is damaged: {where and where + ': '}{problem['msg']}.") from error
    if not {"trials", "participants"} <= manifest.files.keys():
        raise AnalysisError(f"{path} is damaged: it must list a trial table and a participant table.")
    return manifest


def inside(folder: Path, relative: str) -> Path:
    """An export may come from anyone, so it can name only its own files."""
    path = (folder / relative).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise AnalysisError(f"the export names {relative!r}, which lies outside {folder}.")
    return path


def plain(text: str) -> str:
    """Takes off the mark that keeps a spreadsheet from reading text as a formula."""
    return text.removeprefix("'")


def read_export(folder: Path) -> Dataset:
    manifest = read_manifest(folder)
    design, files = manifest.design, manifest.files
    factors = [factor.name for factor in design.factors]
    between = [factor.name for factor in design.factors if factor.assign == "between"]
    measures = list(dict.fromkeys([*design.personal, *(item for scale in design.scales for item in scale.items)]))
    outcomes = [*TRIAL_OUTCOMES, *design.task_outcomes]
    dealt = ["variant"] * any(block.variants for block in design.blocks)  # otherwise a factor may have that name
    dealt += ANSWERS * bool(design.advice_columns)
    trial_sheet = read_sheet(
        inside(folder, files["trials"].path),
        [*TRIAL_LABELS, "practice", "trial", *factors],
        ["response", "answer_key", *dealt, *outcomes],
    )
    people_sheet = read_sheet(
        inside(folder, files["participants"].path),
        ["participant", "condition", "state", *between],
        ["protocol", "flags", "finished_at", "late", "attention_failed", *measures, *design.choices],
    )
    trials = _frame(trial_sheet, [*TRIAL_LABELS, "response", "answer_key", *dealt], ["trial"], factors, outcomes)
    texts = ["participant", "condition", "state", "protocol", "flags", "finished_at"]
    people = _frame(people_sheet, texts, ["late", "attention_failed"], between, measures)
    people["finished"] = (people.state == "completed") | people.participant.isin(manifest.erased_finishers or ())
    for name in design.choices:
        cells = people_sheet.cells
        people[value_column(name)] = labels(cells[name], plain) if name in cells else float("nan")
    _check(trials, people, manifest, trial_sheet.name, people_sheet.name)
    practice = numbers(trial_sheet, "practice") == 1
    retired = _unknown_levels(trials, manifest) & ~practice
    dropped = Counter(trial_sheet.skipped)
    dropped += Counter({"practice": int(practice.sum()), RETIRED: int(retired.sum())})
    sheets = ((files["trials"], trial_sheet), (files["participants"], people_sheet))
    return Dataset(
        title=manifest.title,
        source=folder,
        design=design,
        plan=manifest.plan,
        trials=with_defined(trials[~practice & ~retired], design),
        people=people.assign(line=people.index).set_index(people.participant.astype(object).rename(None)),
        manifest=manifest,
        simulated=manifest.pool == "simulated",
        dropped=dict(dropped),
        warnings=tuple(change for entry, sheet in sheets for change in _changes(folder, entry, sheet)),
        thumbnails={item: inside(folder, name) for item, name in _items(folder, manifest, "thumbnail").items()},
        clip_sets=_items(folder, manifest, "clips"),
        panel_use=partial(_panel_use, inside(folder, manifest.panels.path)) if manifest.panels else None,
    )


def _panel_use(path: Path, measure: str) -> pd.DataFrame:
    texts = ["participant", "status", "heading"]
    sheet = read_sheet(path, [*texts, "practice", measure], [])
    use = _frame(sheet, texts, ["practice", measure], [], []).rename(columns={measure: "value"})
    return use[(use.practice != 1) & (use.status != "playback_failure")]


def _frame(sheet: Sheet, texts: list[str], counts: list[str], factors: list[str], measures: list[str]) -> pd.DataFrame:
    cells = sheet.cells
    decimal = "" if sheet.delimiter == ";" else "."  # a spreadsheet may have saved it again with decimal commas
    columns = {name: labels(cells[name], plain) if name in cells else None for name in texts}
    columns |= {name: numbers(sheet, name, decimal) if name in cells else 0.0 for name in counts}
    columns |= {factor_column(name): labels(cells[name], plain) for name in factors}
    columns |= {value_column(n): numbers(sheet, n, decimal) if n in cells else float("nan") for n in measures}
    return pd.DataFrame(columns, index=cells.index)


def _unknown_levels(trials: pd.DataFrame, manifest: Manifest) -> pd.Series:
    unknown = pd.Series(False, trials.index)
    for factor in manifest.design.factors:
        levels = trials[factor_column(factor.name)]
        before_factor = manifest.amended and len(factor.levels) > 1
        unknown |= (levels.notna() | before_factor) & ~levels.isin(factor.levels)
    return unknown


def _check(trials: pd.DataFrame, people: pd.DataFrame, manifest: Manifest, trial_file: str, people_file: str) -> None:
    faults = [
        (people_file, people.participant.duplicated() | people.participant.isna(), "its participant is not unique"),
        (trial_file, ~trials.participant.isin(people.participant), f"its participant is not in {people_file}"),
        (trial_file, trials.item.isna() | trials.status.isna(), "it has no item or no status"),
    ]
    if not manifest.amended:
        faults.append((trial_file, _unknown_levels(trials, manifest), "its condition is not one of the study's"))
    for name, wrong, why in faults:
        if wrong.any():
            raise AnalysisError(f"{name}, line {wrong.idxmax()}: {why}. Export the study again.")


def _changes(folder: Path, entry: TableFile, sheet: Sheet) -> Iterator[str]:
    with inside(folder, entry.path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if len(sheet.cells) != entry.rows:
        yield f"{sheet.name} has {len(sheet.cells):,} rows, but {entry.rows:,} were exported. It was cut or edited."
    elif digest != entry.sha256:
        yield f"{sheet.name} has been changed since it was exported."


def _items(folder: Path, manifest: Manifest, column: str) -> dict[str, str]:
    if "items" not in manifest.files:
        return {}
    cells = read_sheet(inside(folder, manifest.files["items"].path), ["item"], [column]).cells
    return {plain(item): plain(text) for item, text in zip(cells["item"], cells.get(column, ()), strict=False) if text}
