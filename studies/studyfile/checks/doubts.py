"""Lines that are valid YAML and probably mean something else than their writer thinks."""

import re
from collections.abc import Iterator

from studies.errors import Mistake
from studies.studyfile.slips import KEYED, bare, quoted, slip_at

LISTED = re.compile(r"\b(?:options|labels): +\[([^][{}]*)\]")


def doubts(source: str) -> Iterator[Mistake]:
    """They are warnings, since a study that was published with one has to stay as it is."""
    for number, line in enumerate(source.split("\n"), 1):
        if len(line) < 1000:
            yield from (slip_at(number, cause, fix) for cause, fix in (*_cut_short(line), *_split(line)))


def _cut_short(line: str) -> Iterator[tuple[str, str]]:
    own = bare(line)
    start = KEYED.match(own) or re.match(r" *- +", own)
    if start and re.match(r" #(?:[^\s#]| \d+\b)", line[len(own) :]):
        text = line[start.end() : len(own)]
        if text and text[0] not in "\"'{[|>" and not re.fullmatch(r"[\d.]+|true|false|\S+\.\w+|.*:", text):
            whole = line[: start.end()] + quoted(line[start.end() :].rstrip())
            yield f"a # starts a comment, so this reads only {text!r}", whole


def _split(line: str) -> Iterator[tuple[str, str]]:
    if not (listed := LISTED.search(bare(line))) or listed[1] != line[listed.start(1) : listed.end(1)]:
        return  # who quotes some of them knows the rule
    parts, meant = listed[1].split(","), list[str]()
    for part in parts:
        goes_on = meant and meant[-1][:1].isupper() and part.strip()[:1].islower()
        decimals = meant and ", " in listed[1] and meant[-1][-1:].isdigit() and part[:1].isdigit()
        meant.append(meant.pop() + "," + part if goes_on or decimals else part.strip())
    if 1 < len(meant) < len(parts):
        whole = ", ".join(quoted(text) if "," in text else text for text in meant)
        cause = f"every comma starts a new entry, so these are {len(parts)} and not {len(meant)}"
        yield cause, line[: listed.start(1)] + whole + line[listed.end(1) :]
