"""What rendering produces."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agents.messages import StoredWords, load
from agents.recording import Recording
from analysis.data.flaws import Flaw
from studies.studyfile.conditions import Cell
from studies.tasks import Scene
from studies.texts.language import translated
from studies.texts.markup import with_labels

SEQUEL: Cell = ("@sequel",)  # stands for the condition of what follows an item's decision. No level has such a name
Change = tuple[float, str | list[tuple[str, float]]]  # from which second, and words or each bar's label and share


def timeline_of(changes: Iterable[Change], word: Callable[[str], object]) -> str:
    """As JSON, with `word` applied to all its words."""
    steps = [
        (second, word(state) if isinstance(state, str) else [(word(label), share) for label, share in state])
        for second, state in changes
    ]
    return json.dumps(steps, separators=(",", ":"), ensure_ascii=False)


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


def _optional(default: Any) -> Any:
    """A key that is left out while it is empty."""
    return Field(default, exclude_if=lambda value: not value)


class Bar(Stored):
    label: StoredWords
    share: float  # of the set's longest bar, from -1 to 1
    value: str = ""  # as it is written beside the bar


class BarChart(Stored):
    bars: tuple[Bar, ...]
    signed: bool = False  # whether zero lies in the middle
    colours: tuple[str, str] = ("#2fb8ff", "#ffd21f")  # above zero and below

    @property
    def drawn(self) -> list[tuple[Bar, str, str, str]]:
        """Each bar with its start and its length, from 0 to 100, and its colour."""
        zero = 50 * self.signed
        spans = [(bar, (100 - zero) * bar.share) for bar in self.bars]
        return [(bar, f"{zero + min(0, end):.2f}", f"{abs(end):.2f}", self.colours[end < 0]) for bar, end in spans]


class Panel(Stored):
    kind: Literal["video", "image", "slider", "text", "bars"]
    file: str = ""  # its name in the storage, which never reaches a participant
    width: int = 0
    height: int = 0
    seconds: float = 0
    heading: StoredWords = _optional("")
    text: StoredWords = _optional("")  # Markdown. In a panel of another kind it stands underneath
    after: str = _optional("")  # the file that a slider lays over `file`
    chart: BarChart | None = _optional(None)
    # For words and bars that follow their side's video. Its `changes` as JSON
    timeline: str = _optional("")

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.file, self.after)))

    @property
    def changes(self) -> list[Change]:
        return [
            (second, [(load(label), share) for label, share in state] if self.chart else load(state))
            for second, state in json.loads(self.timeline)
        ]

    @property
    def translated_timeline(self) -> str:
        return timeline_of(self.changes, translated)

    @property
    def html(self) -> str:
        return with_labels(self.text)

    @property
    def shape(self) -> float:
        """Its width over its height."""
        return self.width / self.height if self.height else 1


class Side(Stored):
    """The panels of one agent. Its videos play in step."""

    panels: tuple[Panel, ...]
    caption: StoredWords = ""

    @property
    def footnote(self) -> str:
        """The caption, unless a panel ends on the same words."""
        return "" if any(panel.kind == "text" for panel in self.panels) else self.caption

    @property
    def stills(self) -> bool:
        """Whether it is a row of pictures in the order of time."""
        return len(self.panels) > 1 and all(panel.kind == "image" and not panel.heading for panel in self.panels)


class Swatch(Stored):
    colour: str
    text: StoredWords
    picture: tuple[tuple[str, str], ...] = ()  # laid on the colour: fills and SVG paths, in a square of 16 by 16


class Content(Stored):
    sides: tuple[Side, ...]
    legend: tuple[Swatch, ...] = ()
    advice: str = _optional("")  # the answer that is advised with it, as `response` spells it
    foil: StoredWords = _optional("")  # the action that it answers "why not?" for
    look: dict[str, Any] = {}  # the explanation and the colour scale that it was drawn with

    @property
    def seconds(self) -> float:
        return max((panel.seconds for side in self.sides for panel in side.panels), default=0)

    @property
    def files(self) -> list[str]:
        return [file for side in self.sides for panel in side.panels for file in panel.files]

    def arranged(self, swapped: bool) -> list[tuple[int, Side]]:
        """The sides from left to right, each with its place here. A third is what a pair has in common."""
        sides = list(enumerate(self.sides))
        return [*sides[1::-1], *sides[2:]] if swapped else sides


class Span(Stored):
    agent: str
    seed: int
    start: int
    stop: int
    key: str  # the moment's, by which it can be rejected
    recording: str = _optional("")  # the hash of a researcher's own, which has no agent with a fingerprint
    paused: bool = _optional(False)  # as a Moment's


class Replaced(Stored):
    """A rejected moment, as far as it is known."""

    was: Span | None = None
    fingerprint: str = ""  # of its agent or recording
    by: str = ""  # the key of the moment that has its place


class Provenance(Stored):
    """Where an item comes from."""

    spans: tuple[Span, ...] = ()
    stability: float | None = None


@dataclass(frozen=True)
class Drawn:
    """The result of a job that draws or converts."""

    side: Side
    thumbnail: str

    @classmethod
    def of(cls, result: dict[str, Any]) -> "Drawn":
        return cls(Side.model_validate(result["side"]), result["thumbnail"])

    def as_result(self) -> dict[str, Any]:
        files = [*(file for panel in self.side.panels for file in panel.files), *filter(None, [self.thumbnail])]
        return {"side": self.side.model_dump(mode="json"), "thumbnail": self.thumbnail, "files": files}


@dataclass
class DraftItem:
    deck: str
    position: int
    name: str
    scene: Scene
    recipe: Provenance = field(default_factory=Provenance)
    thumbnail: str = ""
    stimuli: dict[Cell, Content] = field(default_factory=dict)
    variant: str = ""  # drafts that differ only in it become one item
    games: list[Recording] = field(default_factory=list)  # in which its spans lie, where we played them


@dataclass
class Remarks:
    """What the researcher should hear about the chosen material."""

    blind_scores: dict[str, dict[str, float]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    flaws: dict[str, list[Flaw]] = field(default_factory=dict)  # of clip sets that are kept from an earlier protocol
    replaced: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)  # `Replaced`, by clip set and key
    software: dict[str, str] = field(default_factory=dict)  # the versions that made the stimuli
