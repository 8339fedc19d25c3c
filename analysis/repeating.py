"""Whether the planned tests come out the same on two exports of one study."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.analyze import analyze_export
from analysis.inference.finding import Finding
from analysis.results import wording

TOLERANCE = 1e-4  # a model that is fitted to rows in another order stops at a slightly different place
COMPARED = ("statistic", "p", "p_adjusted", "df", "effects", "means", "participants")


def differences(full: Path, changed: Path) -> Iterator[str]:
    """A sentence for each planned test that differs."""
    first, second = ({_name(one): one for one in analyze_export(folder).comparisons} for folder in (full, changed))
    for name in first | second:
        was, now = first.get(name), second.get(name)
        if not (was and now and all(_same(was.to_json()[key], now.to_json()[key]) for key in COMPARED)):
            test = was or now
            assert test
            what = f"{test.question.measure}, {test.a} against {test.b}" if test.b else test.question.measure
            yield f"{what}: {_result(now)}, where the full data give {_result(was)}."


def _name(finding: Finding) -> tuple[object, ...]:
    return repr(finding.question), finding.term, finding.a, finding.b, finding.follow_up


def _result(finding: Finding | None) -> str:
    return wording.apa(finding) if finding and finding.test else "no test"


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return _same(list(one.values()), list(other.values()))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=1e-9)
    return bool(one == other)
