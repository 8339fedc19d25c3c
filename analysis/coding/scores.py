"""Coders' scores, kept in the export folder as `coding.json`, and their use as outcomes."""

from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from analysis.coding.texts import texts
from analysis.data.dataset import CoderAgreement, Dataset
from analysis.design import value_column
from analysis.errors import AnalysisError
from analysis.files import write_text
from analysis.phrases import rounded
from analysis.plan.entries import Code
from analysis.stats.reliability import krippendorff
from analysis.stats.result import Undefined

FILE_NAME = "coding.json"
LOW_AGREEMENT = 0.667  # Krippendorff's lowest value for tentative conclusions


class Coding(BaseModel):
    format: Literal[1] = 1
    codes: dict[str, Code] = {}  # those that the plan does not have
    scores: dict[str, dict[str, dict[str, int]]] = {}  # code -> coder -> text's id -> score

    @classmethod
    def load(cls, folder: Path) -> "Coding":
        if not (path := folder / FILE_NAME).exists():
            return cls()
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise AnalysisError(f"{path} is damaged. Delete it, and import the coders' sheets again.") from error

    def forget(self, ids: Set[str]) -> None:
        for by_coder in self.scores.values():
            for coder, by_id in by_coder.items():
                by_coder[coder] = {name: score for name, score in by_id.items() if name not in ids}

    def save(self, folder: Path) -> None:
        write_text(folder / FILE_NAME, self.model_dump_json(indent=1))


def with_scores(data: Dataset) -> Dataset:
    """Adds a column for each code: the mean of the coders who scored the text."""
    assert data.manifest is not None and data.people is not None
    coding = Coding.load(data.source)
    codes = coding.codes | data.plan.codes
    trials, people, agreements, warnings = data.trials, data.people, [], list(data.warnings)
    for name, code in codes.items():
        table = pd.DataFrame(coding.scores.get(name, {}), dtype=float)
        if table.empty:
            warnings.append(f"Nobody has coded {name} yet. `secondguess coding sheets` writes the coders' sheets.")
            continue
        lines = texts(data.source, data.manifest, code.text).line
        table = table.reindex(lines.index)
        means = table.mean(axis=1).set_axis(lines.to_numpy())
        if code.text in data.design.trial_texts:
            trials = trials.assign(**{value_column(name): means})
        else:
            people = people.assign(**{value_column(name): people.line.map(means)})
        agreements.append(agreement := _agreement(name, table))
        if uncoded := int(means.isna().sum()):
            warnings.append(f"{uncoded:,} of {len(means):,} texts have no score for {name} yet.")
        if agreement.alpha and agreement.alpha.value < LOW_AGREEMENT:
            alpha = rounded(agreement.alpha.value, ".2f")
            warnings.append(f"The coders of {name} agree poorly (α = {alpha}), so its scores are noisy.")
    plan = data.plan.model_copy(update={"codes": codes})
    return replace(
        data, plan=plan, trials=trials, people=people, agreements=tuple(agreements), warnings=tuple(warnings)
    )


def _agreement(name: str, table: pd.DataFrame) -> CoderAgreement:
    found = CoderAgreement(name, table.shape[1], int(table.notna().any(axis=1).sum()), None)
    try:
        return replace(found, alpha=krippendorff(table.to_numpy()))
    except Undefined as why:
        return replace(found, note=str(why))
