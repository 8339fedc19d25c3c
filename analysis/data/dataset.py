"""Answers in memory, from an export or from anyone's table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.data.manifest import Manifest
from analysis.design import Design
from analysis.plan.schema import Plan
from analysis.stats.result import Estimate

RETIRED = "condition removed by an amendment"  # a reason in `Dataset.dropped`


@dataclass(frozen=True)
class CoderAgreement:
    """How well coders agreed on one code."""

    code: str
    coders: int
    texts: int
    alpha: Estimate | None
    note: str = ""


@dataclass(frozen=True)
class Dataset:
    """`trials` has `participant`, a column for each factor and measure, and those of `item`, `block`, `trial`,
    `status`, `response` and `answer_key` that the source has. Practice trials are not in it. `people` is an export's
    participant table, indexed by participant."""

    title: str
    source: Path
    design: Design
    plan: Plan
    trials: pd.DataFrame
    people: pd.DataFrame | None = None
    manifest: Manifest | None = None
    simulated: bool = False
    dropped: dict[str, int] = field(default_factory=dict)  # why -> rows of the file that are not in `trials`
    warnings: tuple[str, ...] = ()
    thumbnails: dict[str, Path] = field(default_factory=dict)  # by item
    clip_sets: dict[str, str] = field(default_factory=dict)  # by item
    agreements: tuple[CoderAgreement, ...] = ()
    # Reads `participant`, `heading` and one measure, as `value`, of every panel in a trial that counts.
    panel_use: Callable[[str], pd.DataFrame] | None = None

    @property
    def labels(self) -> dict[str, str]:
        return self.design.labels | self.plan.labels
