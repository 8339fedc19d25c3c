"""Trials in JSON as rows of cells: jsPsych's list of trials, and JATOS's file with one such list on each line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from analysis.errors import AnalysisError

SUFFIXES = (".json", ".jsonl", ".ndjson")
START = re.compile(r'[\s\[\]]*\{\s*"')  # JATOS calls its files .txt
MAX_BYTES = 2**28
MAX_KEYS = 10_000
RESULT = "result_number"  # the column that says which of a file's several lists a trial is from
SPACE = re.compile(r"\s*")


def read_trials(name: str, text: str) -> list[dict[str, Any]]:
    """The objects of all the JSON documents that follow each other in the text."""
    trials, lists = [], []
    for document in _documents(name, text):
        if (listed := _listed(document)) is not None:
            lists.append(listed)
            trials += listed
        elif isinstance(document, dict):
            trials.append(document)
        else:
            raise AnalysisError(f"{name} holds {cell(document)[:40]!r}, where a list of trials should be.")
    for number, listed in enumerate(lists if len(lists) > 1 else (), 1):
        for trial in listed:
            trial.setdefault(RESULT, f"{name} {number}")
    return trials


def cell(value: Any) -> str:
    """As jsPsych writes it into a CSV file."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _documents(name: str, text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (start := SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise AnalysisError(
                f"{name}, line {error.lineno} is not JSON at character {error.colno:,} ({error.msg}). A result may "
                "have been cut off: complete it or remove it."
            ) from error
        except (RecursionError, ValueError) as error:
            raise AnalysisError(f"{name} is nested too deeply, or has a number that is too long.") from error
        yield document


def _listed(document: Any) -> list[dict[str, Any]] | None:
    """The trials of a list. Where an object wraps the list, each trial gets the object's other values too."""
    shared = {}
    if isinstance(document, dict) and "trial_type" not in document:
        shared = dict(document)
        document = shared.pop("trials" if "trials" in shared else "data", None)
    if isinstance(document, list) and all(isinstance(trial, dict) for trial in document):
        return [shared | trial for trial in document]
    return None
