"""Another kind of answer, task or method has other keys. Those that it lacks are set aside in the draft, and come back
with a choice that has them."""

from contextlib import suppress
from typing import Any

from studies.console.builder import blanks
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import InvalidStudy
from studies.studyfile import spelling, yamltext


def switched(choice: Node, data: dict[str, Any], working: WorkingCopy) -> dict[str, Any]:
    """`choice` is the key as it was, and `data` the file with its new value."""
    before, after = choice.group, Node(data).nearest(choice.group.path)
    had, has = ({part.name for part in group.parts if part.key.applies} for group in (before, after))
    if had == has or after.path != before.path:
        return data
    # The names make sure that nothing comes back into another part that has moved to this address.
    owner = repr((before.address, before.name, before["name"].written, before["clips"].written))
    earlier = _aside(working, owner)
    known = {name: each for name, each in earlier.items() if name not in had or name in before.value}
    known |= {name: each for name, each in before.value.items() if name != choice.name or not earlier}
    working.aside[owner] = "\n".join(spelling.block(known)) if known else ""

    values = {name: each for name, each in known.items() if name in has - had}
    values |= {name: each for name, each in blanks.stripped(after).items() if name not in had - has}
    if choice.name not in known and values.get(str(choice.name)) == choice.key.default:
        del values[str(choice.name)]
    in_order = {name: values[name] for name in (*known, *values) if name in values}
    return after.replaced(blanks.completed(after, in_order))


def _aside(working: WorkingCopy, owner: str) -> dict[str, Any]:
    with suppress(InvalidStudy):
        if isinstance(values := yamltext.parse(working.aside.get(owner, "")).data, dict):
            return values
    return {}
