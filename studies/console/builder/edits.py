"""What the builder's fields and buttons do to the files."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from studies.console.builder import blanks, choices, grid_edits, labels
from studies.console.builder.nodes import NOTHING, Node
from studies.console.builder.renaming import rename
from studies.console.builder.shapes import SINGLE
from studies.console.builder.switching import switched
from studies.console.builder.working_copy import Edit, WorkingCopy
from studies.errors import StudyError, sentence
from studies.studyfile.flow import FlowStep

LONGEST_VALUE = 20_000
DESCRIBE = "Describe it here, for people who cannot see it"
DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)")


class Outcome(NamedTuple):
    working: WorkingCopy
    going_on: str  # the address of the node to go on at, if the last edit leads to one
    refusals: list[str]


def apply_all(edits: Iterable[Edit], working: WorkingCopy) -> Outcome:
    """In turn, to the files that they were made on. One that is refused changes nothing."""
    going_on, refusals = "", []
    for edit in edits:
        try:
            going_on = _apply(edit, changed := working.copy()) or ""
            working = changed
        except StudyError as error:
            refusals.append(sentence(error))
    return Outcome(working.afresh(), going_on, refusals)


def _apply(edit: Edit, working: WorkingCopy) -> str | None:
    if len(edit.value) > LONGEST_VALUE or "\0" in edit.value:
        raise StudyError(f"a field takes plain text of up to {LONGEST_VALUE:,} characters")
    if working.top is None:
        raise StudyError("the study file cannot be read. Mend it in the text first")
    node = working.top.at(edit.address)
    if edit.action in grid_edits.ACTIONS:
        grid_edits.apply(edit, node, working)
        return None
    if node.around is None or not (action := ACTIONS.get(edit.action)) or not action[0](node):
        raise StudyError("that cannot be done to this part of the study")
    return action[1](node, edit.value, working)


def _set(node: Node, value: str, working: WorkingCopy) -> None:
    if not value and node.look_up(labels.SWITCHED_OFF) is not None:
        working.store(node.group.replaced(NOTHING))
        return
    if node.shape.kind == "number" and DECIMAL_COMMA.fullmatch(value):
        value = value.replace(",", ".")
    usual = node.shape.kind == "switch" and node.position is None and value == node.key.default and not node.written
    data = node.replaced("" if usual else value)
    working.store(switched(node, data, working) if node.position is None and node.group.around else data)


def _clear(node: Node, _: str, working: WorkingCopy) -> None:
    """Writes the key without a value, which differs from leaving it out where it would be inherited."""
    working.store(node.replaced(None))


def _tick(node: Node, value: str, working: WorkingCopy) -> None:
    ticked = [*node.value, value] if value not in node.value else node.value
    if node.key.name == "curve":  # Its rounds count in the order of the flow, whichever was ticked first.
        order = list(choices.offered(node, working))
        ticked = sorted(ticked, key=lambda name: order.index(name) if name in order else len(order))
    working.store(node.replaced(ticked))


def _untick(node: Node, value: str, working: WorkingCopy) -> None:
    working.store(node.replaced([each for each in node.value if each != value]))


def _add(node: Node, kind: str, working: WorkingCopy) -> str:
    if kind not in blanks.kinds(node):
        raise StudyError("that cannot be added here")
    place = len(node.value)
    if node.shape.kind == "mapping":
        name = blanks.new_name(node, working)
        entry = blanks.new_entry(node, kind, name, working)
        working.store(
            node.replaced(node.value | {name: None if entry == {} and node.shape.entries[0].model else entry})
        )
        return f"{node.address}/{place}"
    if node.shape.entries[0].model is FlowStep and not node.path[1:]:  # a last page is the debriefing
        place = 0 if kind == "consent" else place - (place > 2 and "page" in (node.parts[-1].value or ()))
    entries = [*node.value[:place], blanks.new_entry(node, kind, "", working), *node.value[place:]]
    working.store(node.replaced(entries))
    return f"{node.address}/{place}"


def _remove(node: Node, _: str, working: WorkingCopy) -> str:
    assert node.around
    working.store(node.replaced(NOTHING))
    return node.around.address


def _move(node: Node, way: str, working: WorkingCopy) -> str:
    assert node.around and node.position is not None
    whole = node.around.value
    entries = list(whole.items() if isinstance(whole, dict) else whole)
    place = max(0, min(len(entries) - 1, node.position + (1 if way == "down" else -1)))
    entries.insert(place, entries.pop(node.position))
    working.store(node.around.replaced(dict(entries) if isinstance(whole, dict) else entries))
    return f"{node.around.address}/{place}"


def _reshape(node: Node, number: str, working: WorkingCopy) -> None:
    if number not in map(str, range(len(node.shapes))):
        raise StudyError("that value cannot be written in such a way")
    working.store(node.replaced(blanks.reshaped(node, node.shapes[int(number)], working)))


def _picture(page: Node, file: str, working: WorkingCopy) -> None:
    """At the end of a page."""
    address = posixpath.relpath(file, posixpath.dirname(page.value) or ".")
    working.write(page.value, f"{working.open(page.value).text.rstrip()}\n\n![{DESCRIBE}](<{address}>)\n".lstrip())


# Each with the nodes that it suits.
ACTIONS: dict[str, tuple[Callable[[Node], bool], Callable[[Node, str, WorkingCopy], str | None]]] = {
    "set": (lambda node: node.shape.kind in SINGLE, _set),
    "clear": (lambda node: node.shape.kind in SINGLE and node.position is None, _clear),
    "picture": (lambda node: node.shape.kind == "text" and bool(node.value), _picture),
    "tick": (lambda node: node.shape.kind == "list", _tick),
    "untick": (lambda node: node.shape.kind == "list", _untick),
    "add": (lambda node: bool(node.shape.entries) and node.value is not None, _add),
    "remove": (lambda node: True, _remove),
    "move": (lambda node: node.position is not None, _move),
    "rename": (lambda node: node.position is not None and isinstance(node.name, str), rename),
    "reshape": (lambda node: node.value is not None, _reshape),
}
