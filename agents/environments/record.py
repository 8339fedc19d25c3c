"""The record of an environment: all that shared code may ask of a game. Readable without torch or an emulator."""

import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, model_validator

from agents.environments.cast import Cast
from agents.environments.court import Court
from agents.environments.frames import Point
from agents.spec import EmulatorSettings, Frozen


def code_name(code: str | Callable[..., Any]) -> str:
    return code if isinstance(code, str) else f"{code.__module__}:{getattr(code, '__qualname__', '')}"


# A function or class, or its name as "package.module:name", which is then imported only when it is needed.
Code = Annotated[str | Callable[..., Any], PlainSerializer(code_name, when_used="json")]
Colour = tuple[int, int, int]


@cache
def resolve(code: Code) -> Callable[..., Any]:
    return pkgutil.resolve_name(code) if isinstance(code, str) else code


class Objects(Frozen):
    """How the objects of a game are found on its screen."""

    kinds: tuple[str, ...] = Field(min_length=1)  # what the agent steers comes first
    find: Code  # (screen) -> Boxes
    paint_over: Code  # (screen, kind's index, rows, columns): puts the background in an object's place
    screen: tuple[int, int] | None = None  # rows and columns, if those two can read no other size


class Moves(Frozen):
    """What counts as the player's move, and what a viewer could go by to foresee it. Lengths are in pixels."""

    controlled: str  # what the agent steers, in words for participants
    directions: tuple[Literal["left", "right", "up", "down"], ...] = Field(min_length=2)
    horizon: float = Field(gt=0)  # the seconds over which a move is read
    clear: float = Field(gt=0)  # the shortest way that a viewer would call a move
    centre: Point
    in_play: Code | None = None  # (ram, boxes) -> whether there is no pause, serve or dying
    watched: dict[str, str] = {}  # the kinds of object that viewers watch, and what they call the nearest one
    unmoving: tuple[str, ...] = ()  # those of them that never move
    rules: dict[str, tuple[str, Literal[1, -1]]] = {}  # blind rules: approach (1) or flee (-1) the nearest of a kind
    court: Court | None = None
    maze: Code | None = None  # (screen, player's place) -> the nearest Crossing
    tunnel: float | None = None  # a longer way across is a trip off one side of the screen and in at the other
    # Where agents repeat one route in every game, a varied game opens with chance at the controls, for seconds in
    # this range.
    opening: tuple[float, float] = (0, 0)

    @property
    def axes(self) -> tuple[int, int]:
        """1 where the player can move: along rows, along columns."""
        ways = self.directions
        return int("up" in ways or "down" in ways), int("left" in ways or "right" in ways)


class Strip(Frozen):
    """Rows of the screen that show the score or the lives."""

    top: int
    bottom: int
    inks: tuple[Colour, ...] = ()  # where sprites cross the strip, only these colours are digits


class Environment(Frozen):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]{0,99}( \{.*\})?$")
    simulator: Code  # a subclass of Simulator
    steps_per_second: float | None = Field(gt=0, le=240)  # None where the agent's settings or the simulator decide
    joystick: tuple[str, ...] = ()  # in an Atari game, the actions that it uses
    title: str = ""  # its name in a sentence, if that differs
    suite: str = ""  # for a paper, what it is part of: completes "The game was Pong in ..."
    own_chance: bool = True  # whether seeds give different games even to an agent that leaves nothing to chance
    restorable: bool = True  # whether a saved state holds all of a game. If not, replays start from its beginning
    max_episode_steps: int | None = Field(None, gt=0)  # the steps after which its simulator ends any game
    flicker: bool = False  # whether some sprites are drawn on alternate frames only
    objects: Objects | None = None
    moves: Moves | None = None
    cast: Cast | None = None
    scoreboard: tuple[Strip, ...] = ()
    lowest_score: float = 0
    penalty_is_loss: bool = False  # whether a negative reward stands for a lost life
    dying_frames: int = 0  # for which an animation plays before a life is counted as lost

    @model_validator(mode="after")
    def _kinds_are_known(self) -> Self:
        if not self.objects:
            if self.moves or self.cast:
                raise ValueError("`moves` and `cast` follow objects on the screen, so they need `objects`")
            return self
        named = {part.kind for part in self.cast.parts} if self.cast else set()
        if self.moves:
            named |= {*self.moves.watched, *self.moves.unmoving, *(kind for kind, _ in self.moves.rules.values())}
        if unknown := named - set(self.objects.kinds):
            raise ValueError(f"`objects` has no kind {', '.join(sorted(unknown))}")
        return self

    @property
    def settings(self) -> EmulatorSettings | None:
        """Those of all its agents, unless each has its own."""
        rate = self.steps_per_second
        return None if rate is None else EmulatorSettings(frame_skip=(1, 1), frames_per_second=rate)
