"""Makes a YAML text say something else, and changes as few of its lines as possible.

Loading and dumping would lay the whole file out anew, and leave comments behind when steps are moved.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from ruamel.yaml import YAML, events

from studies.errors import InvalidStudy, StudyError
from studies.studyfile import spelling, yamltext


@dataclass
class _Written:
    """A key with its value, or a list's entry, by its lines from 0."""

    key: str | None
    data: Any
    first: int
    column: int
    last: int = 0
    parts: list["_Written"] = field(default_factory=list)  # if each starts a line of its own
    aliased: bool = False  # whether an alias stands somewhere in it


def rewrite(source: str, data: dict[str, Any]) -> str:
    """`data` is as `yamltext.parse` gives it. Comments go where the line below them goes, and are removed only with
    the entry that they stand in."""
    text = _Text(source.removeprefix("\ufeff"))
    for unalias in (False, True):  # an alias stays unless what it stands for has changed
        written = "\n".join(text.rewritten(data, unalias)).rstrip("\n") + "\n"
        with suppress(InvalidStudy):
            if _same(yamltext.parse(written).data, data):
                return written
    raise StudyError("this change cannot be written into the file as it is. Make it in the text")


def _same(one: Any, other: Any) -> bool:
    """The order of keys counts, as that of levels and options does."""
    return repr(one) == repr(other)


class _Text:
    def __init__(self, source: str) -> None:
        self._lines, self._scalars = source.split("\n"), list[tuple[int, int]]()
        self._starts = [0, *(found.end() for found in re.finditer("\n", source))]
        self._source, self._unalias = source, False
        self._root = _Written(None, yamltext.parse(source).data, 0, 0)
        stream = iter(YAML(typ="safe", pure=True).parse(source))
        self._read(next(event for event in stream if isinstance(event, events.NodeEvent)), stream, self._root)
        self._comments = self._find_comments()

    def rewritten(self, data: dict[str, Any], unalias: bool) -> list[str]:
        root, self._unalias = self._root, unalias
        if not root.parts:
            return [*self._comments.values(), *spelling.block(data)]
        start = root.parts[0].first
        return [*self._lines[:start], *self._parts(root, data, start), *self._lines[root.last + 1 :]]

    def _line(self, index: int) -> int:
        return bisect_right(self._starts, index) - 1

    def _read(self, event: Any, stream: Iterator[Any], into: _Written) -> None:
        into.last, into.aliased = into.first, isinstance(event, events.AliasEvent)
        if isinstance(event, events.CollectionStartEvent):
            parts = list(self._read_parts(event, stream, into))
            into.last = max([into.last, *(part.last for part in parts)])
            into.aliased, into.parts = any(part.aliased for part in parts), [] if event.flow_style else parts
        elif into.aliased or event.value or event.style:
            start, end = event.start_mark.index, event.end_mark.index
            self._scalars.append((start, end))
            into.last = self._line(start + len(self._source[start:end].rstrip()) - 1)

    def _read_parts(self, opening: Any, stream: Iterator[Any], whole: _Written) -> Iterator[_Written]:
        keyed, before = isinstance(opening, events.MappingStartEvent), whole.first - 1
        for place, event in enumerate(stream):
            line = self._line(event.start_mark.index)
            if isinstance(event, events.CollectionEndEvent):
                whole.last = line if opening.flow_style else whole.first
                return
            if keyed:
                self._scalars.append((event.start_mark.index, event.end_mark.index))
                part = _Written(event.value, whole.data[event.value], line, event.start_mark.column)
            else:
                column = opening.end_mark.column - (self._source[opening.end_mark.index - 1] == "-")
                dashed = (n for n in range(before + 1, line + 1) if re.match(rf"[ -]{{{column}}}-", self._lines[n]))
                part = _Written(None, whole.data[place], next(dashed, line), column)
            self._read(next(stream) if keyed else event, stream, part)
            before = part.last
            yield part

    def _find_comments(self) -> dict[int, str]:
        """By line, each with the spaces before it."""
        blanked = list(self._source)
        for start, end in self._scalars:
            blanked[start:end] = re.sub(r"[^\n]", "_", self._source[start:end])
        found = ((n, re.search(r"(?:^|(?<!\s)\s)\s*#", line)) for n, line in enumerate("".join(blanked).split("\n")))
        return {n: self._lines[n][at.start() :] for n, at in found if at}

    def _parts(self, whole: _Written, data: Any, start: int) -> list[str]:
        """The lines from `start` to the end of `whole`. Each part takes along the comments above it."""
        olds, column, lines = whole.parts, whole.parts[0].column, list[str]()
        leads = [self._lines[a : old.first] for a, old in zip([start, *(o.last + 1 for o in olds)], olds, strict=False)]
        news = list(data.items()) if isinstance(data, dict) else [(None, each) for each in data]
        origins = _origins(olds, news)
        gone = [place for place in range(len(olds)) if place not in origins]
        for (key, value), origin in zip(news, origins, strict=True):
            while origin is not None and gone and gone[0] < origin:
                lines += filter(str.strip, leads[gone.pop(0)])
            if origin is None:
                lines += [""] * (column == 0 and key is not None and isinstance(value, dict | list))
                lines += spelling.entry(key, value, column)
            else:
                lines += [*leads[origin], *self._part(olds[origin], key, value)]
        return [*lines, *(line for place in gone for line in leads[place] if line.strip())]

    def _part(self, old: _Written, key: str | None, value: Any) -> list[str]:
        """The first line starts with spaces, also where a dash of the list around it stood."""
        own = self._lines[old.first : old.last + 1]
        own[0] = " " * old.column + own[0][old.column :]
        if key == old.key and _same(value, old.data) and not (self._unalias and old.aliased):
            return own
        if old.parts and value and type(value) is type(old.data):
            if old.parts[0].first > old.first:
                renamed = spelling.entry(key, None, old.column)[0] + self._comments.get(old.first, "")
                return [own[0] if key == old.key else renamed, *self._parts(old, value, old.first + 1)]
            lines = self._parts(old, value, old.first)
            top = next(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
            lines[top] = " " * old.column + "-" + lines[top][old.column + 1 :]
            return lines
        lines = spelling.entry(key, value, old.column, spread=bool(old.parts))
        inside = (self._comments[n].strip() for n in range(old.first + 1, old.last + 1) if n in self._comments)
        lines[0] += self._comments.get(old.first, "")
        return [*(" " * old.column + comment for comment in inside), *lines]


def _origins(olds: Sequence[_Written], news: Sequence[tuple[str | None, Any]]) -> list[int | None]:
    """For each new part the place of the old one that it is: of its key, or equal to it, or else most like it."""
    free, origins = dict(enumerate(olds)), list[int | None]()
    for key, value in news:
        same = (place for place, old in free.items() if old.key == key and (key is not None or old.data == value))
        origins.append(origin := next(same, None))
        free.pop(-1 if origin is None else origin, None)
    for place, (_, value) in enumerate(news):
        if origins[place] is None and free:
            likeness = {n: SequenceMatcher(None, repr(free[n].data), repr(value)).quick_ratio() for n in free}
            origins[place] = origin = place if place in free else max(free, key=likeness.__getitem__)
            del free[origin]
    return origins
