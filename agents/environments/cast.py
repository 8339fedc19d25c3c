"""The words in which a surrogate's rules tell of a game."""

from agents.messages import Message, Words, _, capitalised
from agents.spec import Frozen


class CastMember(Frozen):
    """A place in the cast. Of several sprites of a kind, it takes the one that is `rank`th nearest to the player."""

    name: Words
    kind: str
    absent: Words  # a whole sentence
    rank: int = 0
    moves: bool = True


class Cast(Frozen):
    parts: tuple[CastMember, ...]  # the player comes first, and then the ball if there is one
    unit: tuple[str, int]  # participants see no pixels, so distances are told in the player's size: its name, pixels
    pronoun: str = "it"
    counted: str | None = None  # a kind that comes in a crowd, whose number and edges matter
    steering: dict[str, str] = {}  # the direction of each action, if its name does not tell it and firing never shows
    idle: str = "stay"  # what doing nothing looks like
    serve: str | None = None  # the action that brings a missing ball into play
    move_steps: int | None = None  # the steps from which moves are learnt, if the usual number is too few


def only(kind: str, name: str | None = None) -> CastMember:
    thing = Message(name or f"the {kind}")
    return CastMember(name=thing, kind=kind, absent=capitalised(_("{thing} is not on the screen.", thing=thing)))


def nearest(kind: str, *, moves: bool = True) -> CastMember:
    noun = kind.replace("-", " ")
    name, absent = Message(f"the nearest {noun}"), Message(f"There is no {noun}.")
    return CastMember(name=name, kind=kind, absent=absent, moves=moves)


def second(kind: str) -> CastMember:
    name, absent = Message(f"the second nearest {kind}"), Message(f"There is no second {kind}.")
    return CastMember(name=name, kind=kind, absent=absent, rank=1)
