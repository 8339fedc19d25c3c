"""The tables of counts that some kinds of study get beside their tests."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from analysis.data.dataset import Dataset
from analysis.results import detection, reliance


@dataclass(frozen=True)
class CountTable:
    name: str
    caption: str
    rows: list[tuple[str, ...]]  # for readers, with the header first
    records: list[dict[str, Any]]


def count_tables(data: Dataset) -> Iterator[CountTable]:
    if advised := reliance.reliance_counts(data):
        yield CountTable("reliance", reliance.CAPTION, reliance.count_rows(advised, data), [*map(asdict, advised)])
    if judged := detection.detection_counts(data):
        yield CountTable("detection", detection.CAPTION, detection.count_rows(judged, data), [*map(asdict, judged)])
