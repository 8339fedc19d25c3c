"""YAML to plain data, with the line of every value.

Every scalar stays text until the schema asks for a number, so levels named `on` or `no` and codes like `007` survive.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, YAMLError, events

from studies.errors import InvalidStudy, Mistake
from studies.kinds.keys import Path

MAX_CHARACTERS = 200_000
MAX_DEPTH = 16
MAX_VALUES = 20_000  # with aliases written out


@dataclass
class Document:
    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict)

    def line_of(self, path: Path) -> int:
        """The line of the value at `path`, or of the nearest thing around it."""
        return next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 1)


def parse(text: str, *, may_be_empty: bool = False) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise _refusal(1, f"a study file has at most {MAX_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff")
    builder = _Builder(YAML(typ="safe", pure=True).parse(text))
    try:
        document = builder.document()
    except YAMLError as error:
        raise _syntax_error(error, text) from None
    if document.data is None and not may_be_empty:
        raise _refusal(1, "the file is empty. `secondguess new` writes one to start from")
    return document


def _refusal(line: int, text: str) -> InvalidStudy:
    return InvalidStudy([Mistake(text, line=line)])


def _syntax_error(error: YAMLError, text: str) -> InvalidStudy:
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    problem = getattr(error, "problem", None) or "it holds a control character"
    if "\\t" in problem:
        return _refusal(line, "this line has a tab. YAML is indented with spaces")
    if "mapping values" in problem:
        return _refusal(line, "a colon is out of place. Check the indentation, and put text with a colon in quotes")
    opened = getattr(error, "context_mark", None)
    since = f" (in the part that starts on line {opened.line + 1})" if opened and opened.line + 1 != line else ""
    return _refusal(line, f"this is not valid YAML: {problem}{since}")


class _Builder:
    def __init__(self, stream: Iterator[events.Event]) -> None:
        self._stream = stream
        self._lines: dict[Path, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Document:
        starts = (event for event in self._stream if isinstance(event, events.DocumentStartEvent))
        data = self._value(next(self._stream), ()) if next(starts, None) else None
        for start in starts:
            if self._value(next(self._stream), ()) is not None:
                raise _refusal(start.start_mark.line + 1, "a second document starts here. Remove the `---`")
        return Document(data, self._lines)

    def _value(self, event: Any, path: Path) -> Any:
        line, before = event.start_mark.line + 1, self._values
        self._lines.setdefault(path, line)
        if len(path) > MAX_DEPTH:
            raise _refusal(line, f"this is nested more than {MAX_DEPTH} deep")
        value: Any
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _refusal(line, f"*{event.anchor} refers to nothing above. Put text that starts with * in quotes")
            value, size = self._anchors[event.anchor]
            self._count(size, line)
            return value
        self._count(1, line)
        if isinstance(event, events.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else _text(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(child, (*path, index)) for index, child in enumerate(self._children())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _mapping(self, path: Path) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            line = event.start_mark.line + 1
            if not isinstance(event, events.ScalarEvent):
                raise _refusal(line, "a key must be a plain word. Put text that starts with { or [ in quotes")
            key = _text(event)
            if key in mapping:
                raise _refusal(line, f"{key!r} is already given on line {self._lines[*path, key]}")
            self._lines[*path, key] = line
            mapping[key] = self._value(next(self._stream), (*path, key))
        return mapping

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _count(self, values: int, line: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise _refusal(line, f"a study file holds at most {MAX_VALUES:,} values, with its aliases written out")


def _text(event: Any) -> str:
    # Escapes such as "\0" and "\ud800" give characters that no database stores.
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in event.value):
        raise _refusal(event.start_mark.line + 1, "this text holds an escape that stands for no character")
    return event.value
