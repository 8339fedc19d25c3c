"""All that shared code knows of a method. Readable without torch."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import not_
from typing import Any, Literal, NamedTuple

from pydantic import Field, model_validator

from agents.spec import Frozen, Named
from saliency import stored
from saliency.registry.parameters import Parameter, Value

STEP_SECONDS = 60.0
DisplayKind = Literal["heat", "boxes", "outlines", "bars", "featurebars", "text", "picture"]


class Origin(Frozen):
    """The plugin that a method comes from."""

    module: str
    version: str
    source: str  # a hash


class Legend(NamedTuple):
    """What participants read about a display. {KEY} stands for a parameter's value."""

    text: str
    negative: str = ""
    bars: str = ""  # in place of `text`, where the agent sees features
    white: str = ""  # in place of `text` and `negative`, where Boxes are drawn as grey sprites
    black: str = ""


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
    displays: tuple[DisplayKind, ...] = ()  # empty if it does not say. FeatureBars count as Bars too
    gives_away: tuple[Literal["action", "outcome"], ...] = ()  # the agent's next action, or what happens next
    whole_clip: bool = False  # whether a step's displays depend on where the clip starts and stops
    # Whether it shows people the names of the agent's features, where it has any, or those of its actions.
    shows_names: tuple[Named, ...] = Field((), exclude_if=not_)
    from_files: bool = False  # whether its displays are files of a study, so that it can explain no other moment
    run_up: float = 0  # the seconds of play before a step that it needs in order to score that step
    power: float = Field(1, gt=0)  # colour grows with this power of the score
    percent: bool = Field(False, exclude_if=not_)  # whether its bars are chances, which a game shows in per cent
    halo: int = Field(0, ge=0, le=20)  # pixels by which heat is widened when drawn, since sprites hide a fine map
    seconds: float = Field(STEP_SECONDS, gt=0, le=86_400)  # the time limit for one step, in a plugin
    origin: Origin | None = None

    scored_as: str = ""  # Methods that share their code, and so their scores, share this name.
    targets: tuple[tuple[str, Legend], ...] = Field((), exclude_if=not_)  # the named displays that a level can show
    caption: str = Field("", exclude_if=not_)  # the named Text that stands under the clip
    wraps: str = Field("", exclude_if=not_)  # the method whose scores it changes, unless `like` names another
    placebo: bool = Field(False, exclude_if=not_)  # whether it gives away nothing of the method that it wraps

    code: Callable[..., Any] | None = Field(None, exclude=True)  # None in a method that is only for chess
    check: Callable[..., Iterable[str]] | None = Field(None, exclude=True)
    # (board, move, depth, progress) to the score of each occupied square
    chess: Callable[..., dict[str, float]] | None = Field(None, exclude=True)
    needs_engine: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_stored(cls, keys: Any) -> Any:
        return {key: keys[key] for key in keys.keys() - stored.DESCRIBED} if isinstance(keys, dict) else keys

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.parameters)

    def arguments(self, given: Mapping[str, Value], *, drawn: bool = True) -> dict[str, Any]:
        """Each parameter's value or default. Its code is not given those that only change what is `drawn`."""
        return {each.name: given.get(each.name, each.default) for each in self.parameters if drawn or not each.drawn}

    @property
    def for_clips(self) -> bool:
        return bool(self.code or self.origin)

    @property
    def may_show_words(self) -> bool:
        """In a panel. The Text of a method with targets is at most a caption."""
        return self.for_clips and self.may_show("text") and not self.targets

    def may_show(self, *kinds: str) -> bool:
        return not self.displays or bool(set(kinds) & set(self.displays))


@dataclass(frozen=True)
class Wrapped:
    """The method inside a wrapper such as the sham. Calling it with a clip gives its Scores, though not in a check."""

    method: Method
    arguments: Mapping[str, Any]
    named: bool  # whether `like` names it. Otherwise it is the wrapper's default
    score: Callable[[Any], Any] | None = None

    def __call__(self, clip: Any) -> Any:
        assert self.score
        return self.score(clip)


def later(target: str, **keywords: Any) -> Callable[..., Any]:
    """`module:function`, which is imported when it is first called, since it loads torch or an engine."""
    return lambda *arguments: pkgutil.resolve_name(target)(*arguments, **keywords)
