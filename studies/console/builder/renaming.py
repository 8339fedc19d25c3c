"""Gives a level, a clip set or another entry a new name, together with all that names it."""

from typing import Any

from studies.console.builder import choices, grid
from studies.console.builder.nodes import NOTHING, Node
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import StudyError
from studies.models import Protocol
from studies.protocols.published import published
from studies.services import drafts
from studies.studyfile import read

Data = dict[str, Any]
NAMED_BY: dict[str, tuple[choices.Vocabulary, ...]] = {
    "Factor.levels": (choices.levels, choices.conditions, choices.reported),
    "StudyFile.clips": (choices.clip_sets,),
    "Question.statements": (choices.VALUES["Question.reversed"],),
}


def rename(node: Node, new: str, working: WorkingCopy) -> None:
    assert node.around
    mapping, old = node.around, str(node.name)
    if new == old:
        return
    if not new or new in mapping.value:
        raise StudyError(f"there is already one named {new!r}" if new else "it needs a name")
    data = mapping.replaced({new if name == old else name: each for name, each in mapping.value.items()})
    naming = NAMED_BY.get(f"{mapping.key.owner}.{mapping.key.name}", ())
    if choices.clip_sets in naming:
        data = _keep_items(data, node.address, old, working)
        data = _keep_blocks(data, old, new, working) if published(working.study) else _rename_blocks(data, old, new)
    if choices.levels in naming:
        grid.rename_level(working, old, new)
    within = node.group.address if node.key.name == "statements" else ""
    working.store(_followed(data, old, new, naming, within))


def _followed(data: Data, old: str, new: str, naming: tuple[choices.Vocabulary, ...], within: str = "") -> Data:
    """With the new name wherever one of these vocabularies offers the old one."""

    def swapped(text: str) -> str:
        return "+".join(new if part.strip() == old else part for part in text.split("+"))

    for other in Node(data).at(within).walk() if naming else ():
        if isinstance(other.value, str):
            if other.look_up(choices.VALUES) in naming and swapped(other.value) != other.value:
                data = Node(data).at(other.address).replaced(swapped(other.value))
        elif other.shape.kind == "mapping" and other.value and other.look_up(choices.NAMES) in naming:
            data = Node(data).at(other.address).replaced({swapped(name): each for name, each in other.value.items()})
    return data


def _keep_items(data: Data, address: str, old: str, working: WorkingCopy) -> Data:
    """A set that has been rendered keeps its first name in the file. So does one that takes another's first name,
    since the two would otherwise have the same games."""
    clips = Node(data).at(address)
    if clips.value is None or not clips.around:
        return data
    if first := clips["first_named"].value:
        return clips["first_named"].replaced(NOTHING) if first == clips.name else data
    rendered = _first_names(drafts.candidate(working.study)) | _first_names(published(working.study))
    taken = any(other["first_named"].value == clips.name for other in clips.around.parts)
    return clips["first_named"].replaced(old) if old in rendered or taken else data


def _keep_blocks(data: Data, old: str, new: str, working: WorkingCopy) -> Data:
    """A block goes by its clip set's name. Once there may be answers under that name, the block has to keep it."""
    if (Node(data)["clips"][new]["first_named"].value or new) not in _first_names(published(working.study)):
        return _rename_blocks(data, old, new)
    for block in choices.blocks_on(Node(data), old):
        name = block["name"].value or old
        data = Node(data).at(block["name"].address).replaced("" if name == new else name)
    return data


def _rename_blocks(data: Data, old: str, new: str) -> Data:
    """In the plan and in `split`, where they go by their clip set's name."""
    unnamed = any(not block["name"].value for block in choices.blocks_on(Node(data), old))
    return _followed(data, old, new, (choices.VALUES["block"], choices.VALUES["split"])) if unnamed else data


def _first_names(protocol: Protocol | None) -> set[str]:
    return set(read(protocol.source, protocol.texts).first_names.values()) if protocol else set()
