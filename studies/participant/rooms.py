"""The room that panels need on a page, as numbers. They go to every browser, so they hold none of a panel's words."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

from studies.protocols.content import Panel
from studies.texts.language import translated

Lines = tuple[int, ...]  # the length of each line of a text, longest first
ROUNDED_TO = 5  # letters


@dataclass(frozen=True)
class Room:
    """Enough for any of some panels of one kind."""

    shape: float  # of the picture: its width over its height, or 0 without one
    heading: int  # letters
    words: Lines
    labels: Lines  # of bars
    moves: bool
    wipes: bool


def room_for(panels: list[Panel], shape: float) -> Room:
    written = [_written(panel) for panel in panels]
    return Room(
        shape=shape if panels[0].file else 0,
        heading=max(_letters(translated(panel.heading)) for panel in panels),
        words=longest(lines(words.splitlines()) for words, _ in written),
        labels=longest(lines(labels) for _, labels in written),
        moves=any(panel.seconds or panel.timeline for panel in panels),
        wipes=bool(panels[0].after),
    )


def lines(texts: Iterable[str]) -> Lines:
    return tuple(sorted(map(_letters, texts), reverse=True))


def longest(texts: Iterable[Lines]) -> Lines:
    """Lines that take at least as much room as any of these, at any width."""
    return tuple(map(max, zip_longest(*texts, fillvalue=0)))


def _written(panel: Panel) -> tuple[str, list[str]]:
    """Its words and the labels of its bars. If they follow a video, the longest of them."""
    if not panel.timeline:
        return panel.text, [translated(bar.label) + bar.value for bar in panel.chart.bars] if panel.chart else []
    states = [state for _, state in panel.changes]
    if texts := [state for state in states if isinstance(state, str)]:
        return translated(max(texts, key=len)), []
    charts = [state for state in states if not isinstance(state, str)]
    return "", [translated(label) for label, _ in max(charts, key=lambda bars: (len(bars), len(str(bars))))]


def _letters(text: str) -> int:
    """A Chinese character is as wide as two."""
    count = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
    return -(-count // ROUNDED_TO) * ROUNDED_TO
