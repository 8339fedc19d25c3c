"""Tells what `if` left out from what a person left open. The cells of both are empty."""

from typing import Any

from studies.fieldwork.memory import Memory, branches
from studies.models import Participant
from studies.protocols.frozen import FrozenProtocol
from studies.questions.rules import NOT_ASKED


def not_asked_cells(person: Participant, protocol: FrozenProtocol) -> dict[str, Any]:
    """Of the participant table."""
    if not branches(protocol) or person.state == Participant.State.WITHDRAWN:  # whose answers are erased
        return {}
    memory = Memory(protocol, person)
    return {NOT_ASKED: ";".join(memory.not_asked()), "stages_done": memory.done}
