"""A step in words, for the console, the commands and the audit log."""

from studies.models import HistoryStep, Pool
from studies.protocols.frozen import frozen
from studies.protocols.history.rules import Kind, Look, State


def describe(step: HistoryStep) -> str:
    what, protocol = "pilot" if step.pool == Pool.PILOT else "study", f"protocol {step.protocol.hash[:12]}"
    match step.kind:
        case Kind.PILOT:
            return f"Launched a pilot of {step.pilot_places:,} with {protocol}."
        case Kind.LAUNCH:
            return f"Launched the study with {protocol}. {_places(step)}"
        case Kind.AMEND:
            shut = "" if step.state == State.OPEN else f" It stays {step.state}."
            return f"Amended the study with {protocol}. {_places(step)}{shut}"
        case Kind.RESIZE:
            return f"Set the number of participants to {step.places:,}."
        case Kind.PAUSE:
            return f"Paused the {what}."
        case Kind.RESUME:
            return f"Opened the {what} again."
        case Kind.CLOSE:
            return f"Closed the {what}."
    return f"Looked at the results {Look(step.look).label}." if step.look else "Looked at the results."


def _places(step: HistoryStep) -> str:
    count = frozen(step.protocol_id).study.participants.count
    resized = "" if count == step.places else f", as it was resized, although the study file says {count:,}"
    return f"It has {step.places:,} place{'' if step.places == 1 else 's'}{resized}."
