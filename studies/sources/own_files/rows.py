"""The rows of a researcher's own table, and which of them show a clip under a condition."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from studies.clip_sets import Condition, OwnPanel
from studies.errors import StudyError
from studies.protocols.views import ADVISING, BARE


@dataclass(frozen=True)
class OwnRow:
    """One panel of a clip. Where `levels` or `variant` is empty, it serves all that have no closer row."""

    line: int
    levels: frozenset[str]
    variant: str
    agent: str
    panel: str  # its heading
    file: str  # relative to the study's folder, as is `after`
    after: str  # the picture that a slider lays over `file`
    text: str
    sequel: str = ""  # of its clip
    advice: str = ""  # the advice that it comes with. Without one, it serves all

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.file, self.after, self.sequel)))

    def as_panel(self) -> OwnPanel:
        return OwnPanel(self.file, self.panel, self.text, self.after)


Sides = list[list[OwnPanel]]
Lookup = TypeVar("Lookup", bound=Callable[..., Any])


def _remembered(lookup: Lookup) -> Lookup:
    """Every check asks every clip about every condition, and the forms check again after each edit."""

    @wraps(lookup)
    def remembering(clip: "OwnClip", condition: Condition, *more: object) -> Any:
        key = lookup, condition.levels, condition.variant, condition.advice, condition.covered, condition.view, more
        if key not in clip.looked_up:
            clip.looked_up[key] = lookup(clip, condition, *more)
        return clip.looked_up[key]

    return cast(Lookup, remembering)


@dataclass
class OwnClip:
    """What holds for a clip under every condition, and its rows."""

    name: str
    answer: str = ""
    group: str = ""
    ask: str = ""
    sequel: str = ""
    options: tuple[str, ...] = ()
    fails_at: str = ""
    advice: list[str] = field(default_factory=list)  # each that some row names
    rows: list[OwnRow] = field(default_factory=list)
    looked_up: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def agents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(row.agent for row in self.rows if row.agent))

    @property
    def versions(self) -> list[str]:
        """Its advice, with the right one first."""
        return sorted(self.advice, key=lambda advice: advice != self.answer)

    def advised(self, condition: Condition) -> str:
        """The advice of the condition's view. A study without advice ignores the column."""
        if not condition.advice or not self.advice or condition.view == BARE:
            return ""
        return self.versions[int(condition.view.removeprefix(ADVISING) or 0)]

    def views(self, condition: Condition) -> list[str]:
        """The names of those that the condition needs, its own stimulus first."""
        others = (f"{ADVISING}{number}" for number in range(1, len(self.advice))) if condition.advice else ()
        return ["", *others, *[BARE] * condition.covered]

    @cached_property
    def paired(self) -> bool:
        """Whether agents are shown together, rather than one under each condition or variant."""
        together = {(row.levels, row.variant, row.agent) for row in self.rows if row.agent}
        return len(together) > len({(levels, variant) for levels, variant, _ in together})

    @_remembered
    def stimuli(self, condition: Condition, matching: bool) -> list[Sides]:
        """Each view of each variant."""
        wanted = itertools.product(self.variants(condition), self.views(condition))
        return [self.sides(replace(condition, variant=name, view=view), matching) for name, view in wanted]

    def sides(self, condition: Condition, matching: bool) -> Sides:
        """For `matching`, the first row is the clip, and the others are what it is matched to."""
        rows = self.shown(condition, condition.variant or self.variants(condition)[0])
        if self.paired:
            sides = [[row for row in rows if row.agent == agent] for agent in self.agents]
            sides += filter(None, [[row for row in rows if not row.agent]])
        else:
            sides = [rows[:1], rows[1:]] if matching else [rows]
        return [[row.as_panel() for row in side] for side in sides]

    @_remembered
    def variants(self, condition: Condition) -> tuple[str, ...]:
        """Those that are dealt among the people of this condition, or one empty name."""
        named = dict.fromkeys(row.variant for row in self._fitting(condition) if row.variant)
        return tuple(name for name in named if any(row.variant for row in self.shown(condition, name))) or ("",)

    def shown(self, condition: Condition, variant: str = "") -> list[OwnRow]:
        """For each agent and heading the row that fits most closely, in the order in which the table first has them."""
        places: dict[tuple[str, str], list[OwnRow]] = {self._place(row): [] for row in self.rows}
        for row in self._fitting(condition):
            if row.variant in ("", variant):
                places[self._place(row)].append(row)
        ranked = [sorted(rows, key=_closeness, reverse=True) for rows in places.values() if rows]
        if not ranked or any(len(rows) > 1 and _closeness(rows[0]) == _closeness(rows[1]) for rows in ranked):
            if condition.view == BARE and not ranked:
                raise StudyError(
                    f"the clip {self.name!r} needs a row with no `condition` and no `advice`, which people see until "
                    "they get the advice or the explanation"
                )
            count = "two rows that fit" if ranked else "no row for"
            raise StudyError(f"the clip {self.name!r} has {count} the condition {condition.name!r}")
        return [rows[0] for rows in ranked]

    def _fitting(self, condition: Condition) -> list[OwnRow]:
        levels = set() if condition.view == BARE else {*condition.levels}
        rows = [row for row in self.rows if row.levels <= levels]
        return [row for row in rows if row.advice in ("", self.advised(condition))] if condition.advice else rows

    def _place(self, row: OwnRow) -> tuple[str, str]:
        return (row.agent if self.paired else "", row.panel)


def _closeness(row: OwnRow) -> tuple[int, bool, bool]:
    return len(row.levels), bool(row.advice), bool(row.variant)
