"""The registry for what a study file names, with what to tell a researcher whose plugin is missing."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from agents import plugins, registry
from studies.errors import MissingPlugin, StudyError, unknown

Record = TypeVar("Record")
NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
INSTALL = f"Install it, or name it in {plugins.VARIABLE}"


class Registry(registry.Registry[Record]):
    def __init__(self, kind: str, load: Callable[[], None] = plugins.load_light) -> None:
        super().__init__(kind, StudyError, load)

    def add(self, name: str, record: Record, owner: str = "", description: Any = None) -> None:
        """A running study relies on its records, so not even their own module may replace them."""
        if not NAME.fullmatch(name):
            raise StudyError(f"{name!r} cannot name a {self.kind}: use up to 40 lower-case letters, digits, - and _")
        if self.known.get(name, record) is not record:
            raise self.taken(name)
        super().add(name, record, owner or record.__module__, description)

    def unknown(self, name: str) -> str:
        """For a study file that names what is not here."""
        if obstacle := self._obstacle(name):
            return obstacle
        hint = unknown(self.kind, name, self)
        return " ".join([hint, *(f"It may be because {problem}." for problem in plugins.problems())])

    def missing(self, name: str) -> MissingPlugin:
        """For a stored study that does."""
        why = self._obstacle(name) or f"the {self.kind} {name!r} comes from a plugin that is not here. {INSTALL}"
        return MissingPlugin(". ".join([why, "The study and its answers are safe", *plugins.problems()]))

    def _obstacle(self, name: str) -> str | None:
        for plugin, announced, _ in self.announced():
            if plugin.heavy and announced == name:
                return (
                    f"the {self.kind} {name!r} has to run in the web server, which loads no {plugin.heavy[0]}. "
                    f"Let the plugin {plugin.module} import that inside the functions that use it"
                )
        return None
