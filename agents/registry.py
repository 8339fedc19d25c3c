"""The table in which the records of one kind, ours and those of plugins, are found by name."""

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from agents import plugins
from agents.errors import AgentError

Record = TypeVar("Record")
_loading = threading.RLock()  # Without it, a second request would take a half imported plugin for a missing one.


class Registry(Mapping[str, Record]):
    """A name that is not known yet makes it `load` the plugins."""

    def __init__(
        self, kind: str, error: type[Exception] = AgentError, load: Callable[[], None] = plugins.load_light
    ) -> None:
        self.kind, self._error, self._load = kind, error, load  # A kind is a word such as "task".
        self.known: dict[str, Record] = {}  # so far, without loading any plugin
        self.owners: dict[str, str] = {}  # the module that registered each

    def add(self, name: str, record: Record, owner: str, description: Any = None) -> None:
        """A module may register a name again, as a notebook does when a cell is run twice. Processes that cannot
        import the module get the `description`, as JSON."""
        if name in self.known and self.owners.get(name) != owner:
            raise self.taken(name)
        self.known[name], self.owners[name] = record, owner
        plugins.announce(self.kind, name, description, owner)

    def taken(self, name: str) -> Exception:
        article = "an" if self.kind[0] in "aeiou" else "a"
        return self._error(f"there is already {article} {self.kind} {name!r}. Choose another name.")

    def announced(self) -> Iterator[tuple[plugins.PluginDescription, str, Any]]:
        """Each name and description that a plugin gives, as its source now stands. None is imported for this."""
        for plugin in plugins.described():
            yield from ((plugin, *entry) for entry in plugin.announced.get(self.kind, {}).items())

    def missing(self, name: str) -> KeyError:
        return KeyError(name)

    def __getitem__(self, name: str) -> Record:
        if name not in self:
            raise self.missing(name)
        return self.known[name]

    def __contains__(self, name: object) -> bool:
        return name in self.known or name in self._all()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._all()))

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, Record]:
        with _loading:
            self._load()
        return self.known
