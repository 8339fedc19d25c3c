"""The tables. They know nothing of the services, views and jobs that use them."""

from studies.models.console import Candidate, ConsoleJob, Event, Membership, Role
from studies.models.files import StoredFile
from studies.models.history import HistoryStep
from studies.models.jobs import Job
from studies.models.listings import Listing, ProlificGrant
from studies.models.moves import Move
from studies.models.participation import (
    Identity,
    Invitation,
    Participant,
    Pool,
    Response,
    Slot,
    Stage,
    StartCount,
    Takeover,
)
from studies.models.pay import ErasedIdentity, PayList
from studies.models.protocols import Item, PlayedGame, Protocol, Stimulus, Study

__all__ = [
    "Candidate",
    "ConsoleJob",
    "ErasedIdentity",
    "Event",
    "HistoryStep",
    "Identity",
    "Invitation",
    "Item",
    "Job",
    "Listing",
    "Membership",
    "Move",
    "Participant",
    "PayList",
    "PlayedGame",
    "Pool",
    "ProlificGrant",
    "Protocol",
    "Response",
    "Role",
    "Slot",
    "Stage",
    "StartCount",
    "Stimulus",
    "StoredFile",
    "Study",
    "Takeover",
]
