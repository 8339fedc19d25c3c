"""What is asked of a game in progress, and what it answers. Readable without torch or an emulator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from saliency.explanation import Explanation
from saliency.scale import Scale

SAMPLE_SEED = 2**43  # The games that set a scale start here, beyond those of studies and of training.
CLEARLY = 5  # An action is clearly worse when it loses this many times as much as a tie may.


@dataclass(frozen=True)
class Adviser:
    """An agent, and how it explains itself."""

    file: Path
    explanation: Explanation
    scale: Scale | None = field(hash=False)
    tie: float  # the most that an action may lose against the best, and still count as equal to it


@dataclass(frozen=True)
class Request:
    """For the state that these actions lead to. It says all about the game, so any process can answer it."""

    game: int  # tells apart the games in memory
    adviser: Adviser
    seed: int
    steps_per_move: int
    most_moves: int
    actions: tuple[int, ...]
    rewards: tuple[float, ...]  # that the first of the actions are known to have brought
    misleading: bool = False  # whether the advice in this state is to be wrong, if it can be
    explained: bool = False
    drawn: bool = True  # A program that plays needs no picture.


@dataclass(frozen=True)
class Chart:
    bars: list[tuple[str, float, float]]  # each one's label, its value, and its share of the scale
    signed: bool


@dataclass(frozen=True)
class Figure:
    heading: str
    png: bytes


@dataclass(frozen=True)
class State:
    picture: bytes  # a PNG, with the map on it if there is one
    panels: list[Figure | Chart | str]  # the displays that stand beside it
    over: bool
    losses: list[float]  # how much less than the best the agent values each action. It is empty once the game is over
    reward: float  # of the last move
    earlier_losses: list[float]  # in the state before that move


def advised(losses: Sequence[float], tie: float, misleading: bool) -> int:
    """The best action or, to mislead, the best among those that are clearly worse, if there are any."""
    worse = [action for action, loss in enumerate(losses) if misleading and loss > CLEARLY * tie]
    return min(worse or range(len(losses)), key=losses.__getitem__)
