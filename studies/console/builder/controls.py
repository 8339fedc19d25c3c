"""A part of the study as the fields and buttons that `console/builder/control.html` draws."""

from dataclasses import dataclass, field
from typing import Literal

from studies.console.builder import blanks, choices, extras, labels
from studies.console.builder.desk import Desk
from studies.console.builder.faults import FieldError, title
from studies.console.builder.shapes import SINGLE, SWITCHED
from studies.console.builder.spots import Spot
from studies.studyfile.flow import FlowStep

MOST_TICKS = 24


@dataclass
class Control:
    address: str
    label: str
    kind: Literal["text", "lines", "select", "switch", "ticks", "group", "entries", "closed", "stray"] = "text"
    help: str = ""
    entry_of: str = ""  # the manual's entry, as Model.key
    value: str = ""
    default: str = ""
    numeric: bool = False
    options: list[tuple[str, str, bool]] = field(default_factory=list)  # value, words, whether it is chosen
    errors: list[str] = field(default_factory=list)
    parts: list["Control"] = field(default_factory=list)
    more: list["Control"] = field(default_factory=list)  # behind the fold
    adds: dict[str, str] = field(default_factory=dict)
    reshapes: list[tuple[int, str]] = field(default_factory=list)
    extra: str = ""  # HTML that goes under it
    in_use: bool = False  # whether anything is written there
    troubled: bool = False  # whether a mistake lies anywhere in it
    # Of an entry in a list or a mapping.
    is_entry: bool = False
    name: str | None = None
    names: list[tuple[str, str, bool]] = field(default_factory=list)
    movable: tuple[bool, bool] | None = None  # up, and down. None if it cannot be removed either
    opens: bool = False  # only the step that is being worked on shows its fields

    @property
    def changed(self) -> int:
        return sum(part.in_use for part in self.more)

    @property
    def unfolded(self) -> bool:
        return any(part.troubled for part in self.more)


class Controls:
    def __init__(self, desk: Desk, faults: list[FieldError], at: str) -> None:
        """`at` is the address of what the researcher is working on."""
        self._desk, self._faults, self._at = desk, faults, at

    def section(self, top: Spot, name: str) -> Control:
        if name:
            whole = self.of(top[name])
            if name == "analysis":  # to be weighed against the power
                whole.parts.insert(0, self.of(top["participants"]["count"]))
            return whole
        whole = Control("", labels.SECTIONS[""], "group", errors=[f.text for f in self._faults if not f.address])
        self._fill(whole, [part for part in top.parts if part.name not in labels.SECTIONS])
        return whole

    def of(self, spot: Spot) -> Control:
        label, within = labels.label_of(spot), [fault for fault in self._faults if fault.lies_in(spot)]
        control = Control(spot.address, label.text, in_use=spot.written is not None, troubled=bool(within))
        if spot.position is None:
            control.help = spot.key.about if label.help is None else label.help
            control.entry_of = f"{spot.key.owner}.{spot.key.name}" * spot.key.applies
        else:
            self._as_entry(control, spot)
        if spot.value is None or not (spot.key.applies or spot.key.about):
            control.kind = "stray"
        elif control.opens and not f"{self._at}/".startswith(f"{spot.address}/"):
            control.kind = "closed"
        elif spot.shape.kind in SINGLE:
            self._as_single(control, spot)
        elif spot.shape.model:
            control.kind = "group"
            self._fill(control, spot.parts)
        else:
            self._as_several(control, spot)
        own = control.kind in ("group", "entries")
        control.errors[:0] = [fault.text for fault in within if not own or fault.address == spot.address]
        if control.kind not in ("stray", "closed"):
            control.reshapes, control.extra = self._reshapes(spot), extras.under(spot, self._desk, self._at)
        return control

    def _as_entry(self, control: Control, spot: Spot) -> None:
        assert spot.around and spot.position is not None
        control.is_entry, control.label, control.opens = True, title(spot), spot.shape.model is FlowStep
        if len(spot.around.parts) > spot.around.shape.length:
            control.movable = spot.position > 0, spot.position < len(spot.around.parts) - 1
        if isinstance(spot.name, str):
            control.name = spot.name
            if names := choices.offered_names(spot.around, self._desk):
                control.names = _options(names, [spot.name])

    def _as_single(self, control: Control, spot: Spot) -> None:
        default = spot.key.default if spot.position is None else ""
        value, offered = spot.value or default, choices.offered(spot, self._desk)
        if spot.shape.kind == "switch":
            value, offered = SWITCHED.get(value.lower(), value), {"true": "Yes", "false": "No"}
            if default and value in offered:
                control.kind, control.value = "switch", value
                return
        if not offered:
            control.value, control.default, control.numeric = spot.value, default, spot.shape.kind == "number"
            control.kind = "lines" if "\n" in spot.value else "text"
            return
        needed = spot.key.required or spot.position is not None
        empty = {} if default or (needed and value) else {"": "Choose…" if needed else _nothing(spot)}
        control.kind, control.options = "select", _options(empty | offered, [value])

    def _as_several(self, control: Control, spot: Spot) -> None:
        shape, texts = spot.shape, all(isinstance(part.value, str) for part in spot.parts)
        ordered = spot.key.name in ("answer", "agents")
        if shape.kind == "list" and texts and not shape.length and not ordered and shape.entries[0].kind == "text":
            offered = choices.offered(Spot("", spot.key, spot, 0, 0), self._desk)
            if len(offered) <= MOST_TICKS and (offered or spot.look_up(choices.VALUES) is not None):
                control.kind, control.options = "ticks", _options(offered, [part.value for part in spot.parts])
                return
        control.kind, control.adds = "entries", blanks.kinds(spot)
        control.parts = [self.of(part) for part in spot.parts]

    def _fill(self, control: Control, parts: list[Spot]) -> None:
        for part in sorted(parts, key=lambda part: (labels.rank(part) is None, labels.rank(part))):
            inner = self.of(part)
            if inner.kind == "group" and part.key.owner == FlowStep.__name__:  # the step's heading says what it is
                control.parts += inner.parts
                control.more += inner.more
                control.errors += inner.errors
                control.help = extras.origin(part) or inner.help
            else:
                (control.more if labels.rank(part) is None and part.key.applies else control.parts).append(inner)

    def _reshapes(self, spot: Spot) -> list[tuple[int, str]]:
        if spot.key.name == "ask" and spot.shape.kind == "text" and not choices.factors(spot.top):
            return []
        if spot.shape.kind == "switch" and SWITCHED.get(spot.value.lower()) != "true":
            return []
        others = ((number, shape.kind) for number, shape in enumerate(spot.shapes) if shape != spot.shape)
        worded = ((n, labels.RESHAPING.get(f"{spot.key.name}.{kind}") or labels.RESHAPING[kind]) for n, kind in others)
        return list(worded)


def _options(offered: choices.Offered, chosen: list[str]) -> list[tuple[str, str, bool]]:
    """What is written is among them, though it may be wrong."""
    every = offered | {value: value for value in chosen if value not in offered}
    return [(value, words, value in chosen) for value, words in every.items()]


def _nothing(spot: Spot) -> str:
    return "None" if spot.key.name in ("explain", "attention", "answer") else "Not set"
