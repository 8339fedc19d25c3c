"""A part of the study as the fields and buttons that `console/builder/control.html` draws."""

from dataclasses import dataclass, field
from typing import Literal

from studies.console.builder import blanks, choices, earlier, extras, labels
from studies.console.builder.faults import FieldError, title
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import SINGLE, SWITCHED, Shape
from studies.console.builder.working_copy import WorkingCopy
from studies.questions.rules import Rule
from studies.studyfile.flow import FlowStep
from studies.studyfile.parts import SHOWING, TrialPart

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
    button: tuple[str, str] | None = None  # a further action, with its words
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
    def __init__(self, working: WorkingCopy, faults: list[FieldError], at: str) -> None:
        """`at` is the address of what the researcher is working on."""
        self._working, self._faults, self._at = working, faults, at

    def section(self, top: Node, name: str) -> Control:
        if name:
            whole = self.of(top[name])
            if name == "analysis":  # to be weighed against the power
                whole.parts.insert(0, self.of(top["participants"]["count"]))
            return whole
        whole = Control("", labels.SECTIONS[""], "group", errors=[f.text for f in self._faults if not f.address])
        self._fill(whole, [part for part in top.parts if part.name not in labels.SECTIONS])
        return whole

    def of(self, node: Node) -> Control:
        label, within = labels.label_of(node), [fault for fault in self._faults if fault.lies_in(node)]
        control = Control(node.address, label.text, in_use=node.written is not None, troubled=bool(within))
        if node.position is None:
            control.help = node.key.about if label.help is None else label.help
            control.entry_of = f"{node.key.owner}.{node.key.name}" * node.key.applies
        else:
            self._as_entry(control, node)
        if node.value is None or not (node.key.applies or node.key.about):
            control.kind = "stray"
        elif control.opens and not f"{self._at}/".startswith(f"{node.address}/"):
            control.kind = "closed"
        elif node.shape.kind in SINGLE:
            self._as_single(control, node)
            _offer_to_clear(control, node)
        elif node.shape.model:
            control.kind = "group"
            self._fill(control, [part for part in node.parts if part.written is not None or _has_use(part)])
        else:
            self._as_several(control, node)
        if node.shape.model is Rule and not control.parts:  # Only `answered` suits a text.
            control.parts, control.more = control.more, []
        own = control.kind in ("group", "entries")
        control.errors[:0] = [fault.text for fault in within if not own or fault.address == node.address]
        if control.kind not in ("stray", "closed"):
            control.reshapes, control.extra = self._reshapes(node), extras.under(node, self._working, self._at)
        return control

    def _as_entry(self, control: Control, node: Node) -> None:
        assert node.around and node.position is not None
        control.is_entry, control.label, control.opens = True, title(node), node.shape.model is FlowStep
        if len(node.around.parts) > node.around.shape.length:
            control.movable = node.position > 0, node.position < len(node.around.parts) - 1
        if isinstance(node.name, str):
            control.name = node.name
            if names := choices.offered_names(node.around, self._working):
                control.names = _options(names, [node.name])

    def _as_single(self, control: Control, node: Node) -> None:
        off = node.look_up(labels.SWITCHED_OFF)
        default = node.key.default if node.position is None and not (off and node.group.written is None) else ""
        value, offered = node.value or default, choices.offered(node, self._working)
        if node.shape.kind == "switch":
            value, offered = SWITCHED.get(value.lower(), value), {"true": "Yes", "false": "No"}
            if default and value in offered:
                control.kind, control.value = "switch", value
                return
        if not offered:
            control.value, control.default, control.numeric = node.value, default, node.shape.kind == "number"
            control.kind = "lines" if "\n" in node.value else "text"
            return
        needed = node.key.required or node.position is not None
        empty = {} if default or (needed and value) else {"": "Choose…" if needed else _nothing(node)}
        empty = {"": off} if off else empty
        control.kind, control.options = "select", _options(empty | offered, [value])

    def _as_several(self, control: Control, node: Node) -> None:
        shape, texts = node.shape, all(isinstance(part.value, str) for part in node.parts)
        ordered = node.key.name in ("answer", "agents")
        if shape.kind == "list" and texts and not shape.length and not ordered and shape.entries[0].kind == "text":
            offered = choices.offered(Node("", node.key, node, 0, 0), self._working)
            known = node.look_up(choices.VALUES) is not None and node.key.owner != Rule.__name__
            if len(offered) <= MOST_TICKS and (offered or known):
                control.kind, control.options = "ticks", _options(offered, [part.value for part in node.parts])
                return
        control.kind, control.adds = "entries", blanks.kinds(node)
        control.parts = [self.of(part) for part in node.parts]

    def _fill(self, control: Control, parts: list[Node]) -> None:
        for part in sorted(parts, key=lambda part: (labels.rank(part) is None, labels.rank(part))):
            inner = self.of(part)
            if inner.kind == "group" and part.key.owner == FlowStep.__name__:  # the step's heading says what it is
                control.parts += inner.parts
                control.more += inner.more
                control.errors += inner.errors
                control.help = extras.origin(part) or inner.help
            else:
                (control.more if labels.rank(part) is None and part.key.applies else control.parts).append(inner)

    def _reshapes(self, node: Node) -> list[tuple[int, str]]:
        if node.key.name == "ask" and node.shape.kind == "text" and not choices.factors(node.top):
            return []
        if node.shape.kind == "switch" and SWITCHED.get(node.value.lower()) != "true":
            return []
        return [(number, _reshaping(node, shape)) for number, shape in enumerate(node.shapes) if shape != node.shape]


def _reshaping(node: Node, shape: Shape) -> str:
    """The words of the button that gives a value this shape."""
    nested = shape.kind == "mapping" and shape.entries[0].kind == "mapping"
    own = None if nested else labels.RESHAPING.get(f"{node.key.name}.{shape.kind}")
    return own or labels.RESHAPING[shape.kind]


def _has_use(node: Node) -> bool:
    """Whether a key that is not written could mean anything here."""
    if node.key.owner == "Advice" and node.name != "when":
        return node.group.written is not None
    if node.key.owner == FlowStep.__name__ and node.name == "suffix":
        return any(kind in node.group.value for kind in ("survey", "comprehension"))
    if node.name == "if":
        return not node.group["rounds"].written and bool(earlier.offers(node))
    offer = earlier.offer_of(node.group) if node.group.shape.model is Rule else None
    return offer is None or node.name in offer.keys


def _offer_to_clear(control: Control, node: Node) -> None:
    """A part has its block's time limit, replays and condition, unless it gives its own or says that it has none."""
    if node.key.owner != TrialPart.__name__ or node.name not in SHOWING:
        return
    cleared, inherited = node.written is None and node.name in node.group.value, node.group.group[node.name].value
    words, control.in_use = labels.CLEARED[node.key.name], control.in_use or cleared
    if control.kind == "select":
        control.options[0] = (
            "",
            words if cleared else f"As in the block: {inherited or words.lower()}",
            not node.value,
        )
    else:
        control.default = "none" if cleared else inherited
    if cleared:
        control.help, control.button = f"{words} in this part.", ("remove", "Use the block's")
    elif inherited:
        control.button = "clear", f"{words} in this part"


def _options(offered: choices.Offered, chosen: list[str]) -> list[tuple[str, str, bool]]:
    """What is written is among them, though it may be wrong."""
    every = offered | {value: value for value in chosen if value not in offered}
    return [(value, words, value in chosen) for value, words in every.items()]


def _nothing(node: Node) -> str:
    if node.key.owner == Rule.__name__:
        return "It does not matter"
    return "None" if node.key.name in ("explain", "attention", "answer") else "Not set"
