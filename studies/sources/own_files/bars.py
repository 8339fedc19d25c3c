"""A researcher's own bars: a table of labels and values."""

import math
import re

from studies.errors import StudyError
from studies.texts.tables import read_rows

MOST_BARS, LONGEST_LABEL = 40, 200
NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?) ?%?")


def read_bars(name: str, text: str) -> list[tuple[str, str, float]]:
    """Each label, with its value as it was typed and as a number."""
    try:
        rows = read_rows(text, ("label", "value"))
    except StudyError as error:
        raise StudyError(f"{name} is shown as bars, and {error}") from None
    if not 0 < len(rows) <= MOST_BARS:
        raise StudyError(f"{name} has {len(rows):,} bars, and a panel has from 1 to {MOST_BARS}")
    bars = []
    for row in rows:
        label, typed = row["label"], row["value"]
        if not 0 < len(label) <= LONGEST_LABEL:
            raise StudyError(f"{name}, line {row.line}: a label has from 1 to {LONGEST_LABEL} characters")
        number = NUMBER.fullmatch(typed.replace("\N{MINUS SIGN}", "-"))
        if not number or not math.isfinite(value := float(number[1].replace(",", "."))):
            raise StudyError(f"{name}, line {row.line}: the value {typed[:30]!r} is no number")
        bars.append((label, typed, value))
    return bars
