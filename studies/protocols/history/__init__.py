"""A study's history: the steps that may be taken, and all that follows from those that were.

Nothing else works out a study's state, protocol or places. `Study.state` and `Study.protocol` repeat the newest step's,
for lists and joins, and only `steps` writes them."""

from studies.protocols.history.reading import begun, looks, now, protocols, record, unblinded_at
from studies.protocols.history.rules import Kind, Look, allowed
from studies.protocols.history.steps import (
    check_change,
    close,
    launch,
    look,
    open_up,
    pause,
    places_with,
    resize,
    resume,
)
from studies.protocols.history.wording import describe

__all__ = [
    "Kind",
    "Look",
    "allowed",
    "begun",
    "check_change",
    "close",
    "describe",
    "launch",
    "look",
    "looks",
    "now",
    "open_up",
    "pause",
    "places_with",
    "protocols",
    "record",
    "resize",
    "resume",
    "unblinded_at",
]
