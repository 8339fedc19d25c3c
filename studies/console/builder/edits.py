"""What the builder's fields and buttons do to the files."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from studies.console.builder import blanks, grid_edits
from studies.console.builder.desk import Desk, Edit
from studies.console.builder.renaming import rename
from studies.console.builder.shapes import SINGLE
from studies.console.builder.spots import NOTHING, Spot
from studies.console.builder.switching import switched
from studies.errors import StudyError, sentence
from studies.studyfile.flow import FlowStep

LONGEST_VALUE = 20_000
DESCRIBE = "Describe it here, for people who cannot see it"
DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)")


class Outcome(NamedTuple):
    desk: Desk
    going_on: str  # the address of the spot to go on at, if the last edit leads to one
    refusals: list[str]


def apply_all(edits: Iterable[Edit], desk: Desk) -> Outcome:
    """In turn, to the files that they were made on. One that is refused changes nothing."""
    going_on, refusals = "", []
    for edit in edits:
        try:
            going_on = _apply(edit, changed := desk.copy()) or ""
            desk = changed
        except StudyError as error:
            refusals.append(sentence(error))
    return Outcome(desk.afresh(), going_on, refusals)


def _apply(edit: Edit, desk: Desk) -> str | None:
    if len(edit.value) > LONGEST_VALUE or "\0" in edit.value:
        raise StudyError(f"a field takes plain text of up to {LONGEST_VALUE:,} characters")
    if desk.top is None:
        raise StudyError("the study file cannot be read. Mend it in the text first")
    spot = desk.top.at(edit.address)
    if edit.action in grid_edits.ACTIONS:
        grid_edits.apply(edit, spot, desk)
        return None
    if spot.around is None or not (action := ACTIONS.get(edit.action)) or not action[0](spot):
        raise StudyError("that cannot be done to this part of the study")
    return action[1](spot, edit.value, desk)


def _set(spot: Spot, value: str, desk: Desk) -> None:
    if spot.shape.kind == "number" and DECIMAL_COMMA.fullmatch(value):
        value = value.replace(",", ".")
    usual = spot.shape.kind == "switch" and spot.position is None and value == spot.key.default and not spot.written
    data = spot.replaced("" if usual else value)
    desk.store(switched(spot, data, desk) if spot.position is None and spot.group.around else data)


def _tick(spot: Spot, value: str, desk: Desk) -> None:
    desk.store(spot.replaced([*spot.value, value] if value not in spot.value else spot.value))


def _untick(spot: Spot, value: str, desk: Desk) -> None:
    desk.store(spot.replaced([each for each in spot.value if each != value]))


def _add(spot: Spot, kind: str, desk: Desk) -> str:
    if kind not in blanks.kinds(spot):
        raise StudyError("that cannot be added here")
    place = len(spot.value)
    if spot.shape.kind == "mapping":
        name = blanks.new_name(spot, desk)
        entry = blanks.new_entry(spot, kind, name, desk)
        desk.store(spot.replaced(spot.value | {name: None if entry == {} and spot.shape.entries[0].model else entry}))
        return f"{spot.address}/{place}"
    if spot.shape.entries[0].model is FlowStep and not spot.path[1:]:  # a last page is the debriefing
        place = 0 if kind == "consent" else place - (place > 2 and "page" in (spot.parts[-1].value or ()))
    entries = [*spot.value[:place], blanks.new_entry(spot, kind, "", desk), *spot.value[place:]]
    desk.store(spot.replaced(entries))
    return f"{spot.address}/{place}"


def _remove(spot: Spot, _: str, desk: Desk) -> str:
    assert spot.around
    desk.store(spot.replaced(NOTHING))
    return spot.around.address


def _move(spot: Spot, way: str, desk: Desk) -> str:
    assert spot.around and spot.position is not None
    whole = spot.around.value
    entries = list(whole.items() if isinstance(whole, dict) else whole)
    place = max(0, min(len(entries) - 1, spot.position + (1 if way == "down" else -1)))
    entries.insert(place, entries.pop(spot.position))
    desk.store(spot.around.replaced(dict(entries) if isinstance(whole, dict) else entries))
    return f"{spot.around.address}/{place}"


def _reshape(spot: Spot, number: str, desk: Desk) -> None:
    if number not in map(str, range(len(spot.shapes))):
        raise StudyError("that value cannot be written in such a way")
    desk.store(spot.replaced(blanks.reshaped(spot, spot.shapes[int(number)], desk)))


def _picture(page: Spot, file: str, desk: Desk) -> None:
    """At the end of a page."""
    address = posixpath.relpath(file, posixpath.dirname(page.value) or ".")
    desk.write(page.value, f"{desk.open(page.value).text.rstrip()}\n\n![{DESCRIBE}](<{address}>)\n".lstrip())


# Each with the spots that it suits.
ACTIONS: dict[str, tuple[Callable[[Spot], bool], Callable[[Spot, str, Desk], str | None]]] = {
    "set": (lambda spot: spot.shape.kind in SINGLE, _set),
    "picture": (lambda spot: spot.shape.kind == "text" and bool(spot.value), _picture),
    "tick": (lambda spot: spot.shape.kind == "list", _tick),
    "untick": (lambda spot: spot.shape.kind == "list", _untick),
    "add": (lambda spot: bool(spot.shape.entries) and spot.value is not None, _add),
    "remove": (lambda spot: True, _remove),
    "move": (lambda spot: spot.position is not None, _move),
    "rename": (lambda spot: spot.position is not None and isinstance(spot.name, str), rename),
    "reshape": (lambda spot: spot.value is not None, _reshape),
}
