"""One test of one outcome, with every default filled in. Readable without pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from analysis.phrases import listed

Alternative = Literal["two-sided", "less", "greater"]


@dataclass(frozen=True)
class ResearchQuestion:
    test: str
    outcome: str
    levels: tuple[str, ...] = ()
    response: str | None = None
    blocks: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    alternative: Alternative = "two-sided"
    by: str | None = None
    against: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # for readers, by name
    moderator: str | None = None  # a column of the participant table

    def label(self, name: str) -> str:
        """What readers see for an outcome, a factor, a level or a cell."""
        parts = name.split("+")
        if name not in self.labels and self.labels.keys() & parts:
            return " + ".join(self.labels.get(part, part) for part in parts)
        return self.labels.get(name, name)

    @property
    def measure(self) -> str:
        """The outcome's name in results."""
        return self.outcome if self.response is None else f"response={self.response}"

    @property
    def scope(self) -> str:
        """Such as "block cue, item overfit"; empty for all answers."""
        named = (("block", self.blocks), ("item", self.items))
        return ", ".join(f"{word} {listed(names)}" for word, names in named if names)
