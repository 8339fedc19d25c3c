"""A study file's data, joined to the shapes that it should have."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

from studies.console.builder.shapes import SINGLE, Key, Shape, keys_of, spelt_out
from studies.errors import StudyError
from studies.kinds.keys import Path
from studies.studyfile.study import StudyFile

Found = TypeVar("Found")
NOTHING: Any = object()  # in place of a value, to remove it
TOP = Key("", "", (Shape("group", model=StudyFile),))


@dataclass(frozen=True, eq=False)
class Node:
    """Where one value stands or could stand. It is never changed: `replaced` gives new data."""

    written: Any
    key: Key = TOP  # the nearest above it
    around: "Node | None" = None
    name: str | int = ""  # in what is around it
    position: int | None = None  # of an entry in a list or a mapping

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        return self.around.shape.entries if self.around and self.position is not None else self.key.shapes

    @cached_property
    def shape(self) -> Shape:
        fitting = (shape for shape in self.shapes if shape.fits(self.written))
        similar = (shape for shape in self.shapes if shape.fits(type(self.written)()))
        return next(fitting, None) or next(similar, self.shapes[0])

    @cached_property
    def value(self) -> Any:
        """With any short form spelt out. None if what is written cannot have this shape."""
        shape, written = self.shape, self.written
        if shape.model:
            return spelt_out(shape.model, written)
        if shape.kind == "list":
            entries = written if isinstance(written, list) else [] if written is None else [written]
            return entries + [""] * (shape.length - len(entries))
        empty: Any = "" if shape.kind in SINGLE else {}
        return empty if written is None else written if isinstance(written, type(empty)) else None

    @cached_property
    def parts(self) -> list["Node"]:
        """Of a group: each key that applies, and any other that is written."""
        if self.value is None or self.shape.kind in SINGLE:
            return []
        if model := self.shape.model:
            keys = {key.name: key for key in keys_of(model, self.value) if key.applies or key.name in self.value}
            keys |= {name: Key(model.__name__, name, applies=False) for name in self.value if name not in keys}
            return [Node(self.value.get(name), key, self, name) for name, key in keys.items()]
        named = enumerate(self.value) if self.shape.kind == "list" else self.value.items()
        return [Node(each, self.key, self, name, place) for place, (name, each) in enumerate(named)]

    @cached_property
    def path(self) -> Path:
        return (*self.around.path, self.name) if self.around else ()

    @cached_property
    def address(self) -> str:
        """Such as flow/2/survey/title. Entries go by their position, so that renaming one moves nothing."""
        own = quote(str(self.name), safe="") if self.position is None else str(self.position)
        return f"{self.around.address}/{own}".lstrip("/") if self.around else ""

    @property
    def top(self) -> "Node":
        return self.around.top if self.around else self

    @property
    def group(self) -> "Node":
        """The one whose key this is, or stands under."""
        assert self.around
        return self.around if self.position is None else self.around.group

    def __getitem__(self, name: str | int) -> "Node":
        """A key that is not there is empty."""
        return next((part for part in self.parts if part.name == name), None) or Node(None, Key("", str(name)), self)

    def at(self, address: str) -> "Node":
        if address == self.address:
            return self
        for part in self.parts:
            if f"{address}/".startswith(f"{part.address}/"):
                return part.at(address)
        raise StudyError("that part of the study is no longer there")

    def nearest(self, path: Path) -> "Node":
        """The deepest on a path into the file, in which one factor may stand without its list."""
        if path and self.shape.kind == "list" and isinstance(path[0], str):
            path = (0, *path)
        inner = next((part for part in self.parts if path and part.name == path[0]), None)
        return inner.nearest(path[1:]) if inner else self

    def walk(self) -> Iterator["Node"]:
        """All that is written, in and under it."""
        yield self
        yield from (node for part in self.parts if part.written is not None for node in part.walk())

    def look_up(self, table: Mapping[str, Found]) -> Found | None:
        """In a table by `Model.key`, or by `key` for any model."""
        return table.get(f"{self.key.owner}.{self.key.name}", table.get(self.key.name))

    def replaced(self, value: Any) -> dict[str, Any]:
        """The whole file's data, with this value here. What was written short stays so if it can."""
        if (around := self.around) is None:
            return dict(value)
        whole = copy.copy(around.value)
        if (value := self._tidied(value)) is not NOTHING:
            whole[self.name] = value
        elif self.position is not None or self.name in whole:
            del whole[self.name]
        return around.replaced(around._shortened(whole))

    def _tidied(self, value: Any) -> Any:
        if self.position is not None:
            return None if value == {} and self.shape.model and isinstance(self.name, str) else value
        bare_switch = value == {} and self.shapes[0].kind == "switch"
        return NOTHING if value in ("", [], {}) and not (self.key.required or bare_switch) else value

    def _shortened(self, whole: Any) -> Any:
        if len(whole) != 1 or self.written is None or isinstance(self.written, type(self.value)):
            return whole
        [only] = whole.values() if isinstance(whole, dict) else whole
        short = only != "" and not (self.shape.model and isinstance(only, dict))
        return only if short and (not self.shape.model or spelt_out(self.shape.model, only) == whole) else whole
