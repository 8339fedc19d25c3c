"""A recorded game as plain data. Readable without torch or the emulator."""

import hashlib
import struct
from typing import Annotated

from pydantic import Field, FiniteFloat

from agents.spec import MOST_ACTIONS, Frozen


class Recording(Frozen):
    """The seed and the actions taken. Replaying them gives the same frames on any machine, even where rounding
    would have made the network sample another action."""

    agent: str  # the fingerprint of the agent that played
    seed: int
    actions: tuple[Annotated[int, Field(ge=0, lt=MOST_ACTIONS)] | tuple[FiniteFloat, ...], ...]
    finished: bool = False  # whether the game ended with the last action

    @classmethod
    def of_files(cls, digest: str) -> "Recording":
        """Of a game that was played elsewhere. The hash of its files stands for all that happened."""
        return cls(agent=digest, seed=int(digest[:12], 16), actions=())

    def __len__(self) -> int:
        return len(self.actions)

    def key(self, stop: int) -> str:
        """A hash of all that decides the steps before `stop`. A longer recording of the same game shares it."""
        packed = (struct.pack(f"<{len(a)}d", *a) if isinstance(a, tuple) else bytes([a]) for a in self.actions[:stop])
        return hashlib.sha256(f"{self.agent}:{self.seed}:".encode() + b"".join(packed)).hexdigest()
