"""All that shared code knows of a method. Readable without torch."""

import pkgutil
from collections.abc import Callable, Iterable
from operator import not_
from typing import Any, Literal

from pydantic import Field

from agents.spec import Frozen, Named
from saliency.registry.parameters import Parameter

STEP_SECONDS = 60.0


class Origin(Frozen):
    """The plugin that a method comes from."""

    module: str
    version: str
    source: str  # a hash


class Method(Frozen):
    """As JSON it has no code, and is still enough to check a study file, to draw scores and to word a legend."""

    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,49}$")
    citation: str = ""
    # For a paper. They complete "participants saw the clip with ..." and "the board with pieces coloured by ...".
    summary: str = Field("", max_length=500, exclude_if=not_)
    chess_summary: str = Field("", max_length=500, exclude_if=not_)
    legend: str = Field("", max_length=500)  # for participants. {KEY} stands for a parameter's value
    negative_legend: str = Field("", max_length=500)
    parameters: tuple[Parameter, ...] = ()
    displays: tuple[Literal["heat", "boxes", "bars", "text", "picture"], ...] = ()  # empty if it does not say
    gives_away: tuple[Literal["action", "outcome"], ...] = ()  # the agent's next action, or what happens next
    whole_clip: bool = False  # whether a step's displays depend on where the clip starts and stops
    # Whether it shows people the names of the agent's features, where it has any, or those of its actions.
    shows_names: tuple[Named, ...] = Field((), exclude_if=not_)
    from_files: bool = False  # whether its displays are files of a study, so that it can explain no other moment
    run_up: float = 0  # the seconds of play before a step that it needs in order to score that step
    power: float = Field(1, gt=0)  # colour grows with this power of the score
    halo: int = Field(0, ge=0, le=20)  # pixels by which heat is widened when drawn, since sprites hide a fine map
    seconds: float = Field(STEP_SECONDS, gt=0, le=86_400)  # the time limit for one step, in a plugin
    origin: Origin | None = None

    # The methods of the first release have keys, arrays and ways of drawing that stored studies depend on.
    scored_as: str = ""  # methods that share their numbers share this name
    scored_by: tuple[str, ...] = ()  # the fields of an Explanation that change the numbers
    styled_by: tuple[str, ...] = ()  # those that only change what is drawn of them
    array: str | None = None  # the array of the scores that is shown; None where `target` names it
    drawn_as: Literal["yielded", "heat", "objects", "outlines"] = "yielded"  # a module of saliency.drawing

    # (clip, scoring) to arrays with one row a step. None in a method that is only for chess.
    score: Callable[..., Any] | None = Field(None, exclude=True)
    # (explanation, agent's spec) to the reasons why it cannot be shown
    checks: Callable[..., Iterable[str]] | None = Field(None, exclude=True)
    # (agent, scoring, cache, progress): a long fit, which a command shows a bar for
    fit: Callable[..., Any] | None = Field(None, exclude=True)
    # (board, move, depth, progress) to the score of each occupied square
    chess: Callable[..., dict[str, float]] | None = Field(None, exclude=True)
    needs_engine: bool = False

    @property
    def keys(self) -> tuple[str, ...]:
        """Those of a level that belong to this method."""
        return (*self.scored_by, *self.styled_by, *(each.name for each in self.parameters))

    @property
    def for_clips(self) -> bool:
        return bool(self.score or self.origin)

    def may_show(self, *kinds: str) -> bool:
        return not self.displays or bool(set(kinds) & set(self.displays))


def later(target: str, **keywords: Any) -> Callable[..., Any]:
    """`module:function`, which is imported when it is first called, since it loads torch or an engine."""
    return lambda *arguments: pkgutil.resolve_name(target)(*arguments, **keywords)
