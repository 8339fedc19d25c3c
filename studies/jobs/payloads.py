"""What a job is given. A payload is stored as JSON, and a job's key is the hash of that."""

from typing import Any, ClassVar

from pydantic import BaseModel

from agents.catalog import Card

Json = dict[str, Any]  # A job's result, or a part of one. Payloads pass it on as stored, so that their keys last.


class Payload(BaseModel, frozen=True):
    """Payloads of earlier releases are read again to mend lost files, so a new field needs a default."""

    kind: ClassVar[str]

    @property
    def game_seed(self) -> int | None:
        """Of the one game that the job plays or replays. A worker prefers the games in which it has bookmarks."""
        return None

    def stored(self) -> Json:
        """Only the fields that were given, so that a new one leaves the keys of other jobs as they are."""
        return self.model_dump(mode="json", by_alias=True, include=self.model_fields_set)


class FrozenAgent(BaseModel, frozen=True):
    name: str
    fingerprint: str

    @classmethod
    def of(cls, card: Card) -> "FrozenAgent":
        return cls(name=card.name, fingerprint=card.fingerprint)


class Conversion(Payload, frozen=True):
    """Makes a researcher's video or picture fit for every browser."""

    kind = "convert"
    upload: str
    name: str


class Mending(Payload, frozen=True):
    kind = "mend"
    stem: str
