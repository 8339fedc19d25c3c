"""What a condition shows, as plain data: the keys of a condition in a study file. Readable without torch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from agents import plugins
from agents.selection import QUESTIONS
from agents.spec import AgentSpec, Frozen
from saliency.displays.legend import LegendEntry, legend_of
from saliency.displays.scoreboard import SCOREBOARDS, UNKNOWN_SCOREBOARDS
from saliency.registry.parameters import Value, Values, differing
from saliency.registry.record import Method, Origin
from saliency.registry.table import METHODS, RESERVED, find, is_ours, lookup

if TYPE_CHECKING:
    from saliency.scale import Scale

__all__ = ["METHODS", "VERSION", "Explanation", "LegendEntry", "Scoring"]

VERSION = 2  # goes up whenever the same request would give other scores or other pixels
FILLED_IN = ("parameters", "described")  # the fields of an Explanation that nobody writes
OURS = [name for name, method in METHODS.items() if method.score and is_ours(name)]
PASSES = ("stride", "mask_sigma", "blur_sigma")
STILLS = 3  # in a trial
STILL_GAP = 0.25  # seconds, in which Ms. Pac-Man moves a little more than her own length


def _colour(text: str) -> str:
    digits = text.strip().lower().removeprefix("#")
    if len(digits) != 6 or digits.strip("0123456789abcdef"):
        raise ValueError(f'{text!r} is not a colour. Write six hexadecimal digits in quotes, such as "#2fb8ff"')
    return f"#{digits}"


Colour = Annotated[str, AfterValidator(_colour)]


class Scoring(Frozen):
    """All that decides the numbers. Explanations that differ only in how they are drawn have equal scorings."""

    method: str
    stride: int = 5
    mask_sigma: float = 5.0
    blur_sigma: float = 3.0
    depth: int = 6
    predicts: Literal["action", "move"] = "action"
    leaves: int | None = None
    sham: Literal["unrelated", "motion"] = "unrelated"
    match_brightness: bool = False  # of the motion sham
    like: "Scoring | None" = None  # the map that a sham imitates
    parameters: Values | None = None
    origin: Origin | None = None


class Explanation(Frozen):
    """One way to show a clip. With no keys it is the plain clip. A method's own parameters are keys too."""

    described: Method | None = None  # a plugin's method, so that this can be drawn where the plugin is missing
    explain: str | None = Field(
        None,
        description=f"The method: {', '.join(OURS)}, or a plugin's. Its own parameters are further keys. "
        "Leave it out for a plain clip.",
    )
    target: Literal["actor", "critic", "both"] = Field(
        "actor",
        description="What perturbation, object, gradient and sham explain: the choice of action (actor), the expected "
        "reward (critic), or both, in two colours.",
    )
    stride: int = Field(5, ge=1, le=40, description="The distance between perturbations, in the network's pixels.")
    mask_sigma: float = Field(5.0, ge=0.5, le=20, description="The radius of a perturbation, in the network's pixels.")
    blur_sigma: float = Field(3.0, ge=0.5, le=20, description="The radius of the blur, in the network's pixels.")
    depth: int = Field(6, ge=1, le=20, description="The most questions that the surrogate's tree asks in one rule.")
    predicts: Literal["action", "move"] = Field(
        "action",
        description="What the surrogate's tree learns: the action of one step (action), or the move that people are "
        "asked about (move).",
    )
    leaves: int | None = Field(None, ge=2, le=1024, description="The most rules that the surrogate's tree has.")
    sham: Literal["unrelated", "motion"] = Field(
        "unrelated",
        description="The kind of sham: a displaced map of another game (unrelated), or a glow on whatever moves "
        "(motion).",
    )
    like: str | None = Field(
        None,
        description="The map that the sham imitates: in a study file the name of a level, and elsewhere that of a "
        "method. Default: perturbation.",
    )
    match_brightness: bool = Field(True, description="Makes the motion sham as bright as the real map.")
    style: Literal["colour", "grey"] = Field(
        "colour", description="How the object method is drawn: colours on the game, or one shade of grey per object."
    )
    shapes: Literal["sprites", "boxes"] = Field(
        "sprites",
        description="How the grey style draws objects: in their own shapes, with the player marked (sprites), or as "
        "boxes on grey (boxes).",
    )
    layout: Literal["overlay", "beside", "stills"] = Field(
        "overlay", description="The map on the game (overlay), next to it (beside), or on still pictures (stills)."
    )
    still_gap: float | None = Field(
        None,
        gt=0,
        le=3600,
        description="The seconds between stills, which are then numbered. Without it they spread over the whole clip. "
        "In tasks that predict or match, the default is the clip set's `still_gap`.",
    )
    colour: Colour = Field("#2fb8ff", description="The colour of the actor's map, of helpful objects and of outlines.")
    second_colour: Colour = Field("#ffd21f", description="The colour of the critic's map and of harmful objects.")
    hide_score: bool = Field(False, description="Paints over the score and the lives, which tell agents apart.")
    mark_player: bool = Field(False, description="Draws a ring around what the agent steers.")

    parameters: Values | None = None  # the method's own, where they differ from their defaults

    @model_validator(mode="before")
    @classmethod
    def _with_parameters(cls, keys: Any) -> Any:
        """Checks the keys that are the method's own, and gathers them."""
        name = isinstance(keys, dict) and keys.get("explain") and (keys.get("like") or keys["explain"])
        if not isinstance(name, str) or not name:
            return keys
        described = keys.get("described")
        method = Method.model_validate(described) if described else lookup(name)
        if method is None:
            return keys  # `_known` says so
        keys = keys | ({"described": method} if method.origin else {})
        if keys.get("parameters") is not None:
            return keys
        own = [each.name for each in method.parameters]
        if method.drawn_as == "yielded" and (odd := keys.keys() - {*own, *cls.model_fields}):
            raise ValueError(f"{name} has no key {min(odd)!r}. Its own are: {', '.join(own) or '(none)'}")
        values = differing(method.parameters, keys)
        others = {key: value for key, value in keys.items() if key not in own}
        # A parameter may have the name of a field. Even an empty `parameters` tells that the two have been parted.
        return others | ({"parameters": values} if values or method.drawn_as == "yielded" else {})

    @model_validator(mode="after")
    def _described_fits(self) -> "Explanation":
        if self.described and self.described.name != (self.like or self.explain):
            raise ValueError(f"the description is that of {self.described.name}, not of {self.like or self.explain}")
        return self

    @field_validator("explain", "like")
    @classmethod
    def _known(cls, name: str | None, info: ValidationInfo) -> str | None:
        described = info.data.get("described")
        return name if name is None or (described and described.name == name) else find(name).name

    @property
    def method(self) -> Method | None:
        return None if self.explain is None else self._record(self.explain)

    @property
    def shown(self) -> Method:
        """The method whose displays and legend people see: for a sham, the one that it imitates."""
        assert self.explain
        return self._record(self.like or self.explain)

    @property
    def from_files(self) -> bool:
        return bool(self.method and self.shown.from_files)

    def _record(self, name: str) -> Method:
        return self.described if self.described and self.described.name == name else METHODS[name]

    @property
    def arguments(self) -> dict[str, Value]:
        """All the method's parameters, with their defaults."""
        return {each.name: each.default for each in self.shown.parameters} | dict(self.parameters or ())

    @property
    def imitated(self) -> "Explanation":
        """Itself, or for a sham with `like` the real map."""
        return self.model_copy(update={"explain": self.like, "like": None}) if self.like else self

    @property
    def plain(self) -> "Explanation":
        """The same layout with no method."""
        return Explanation.model_validate(self.model_dump(exclude={"explain", "like", *FILLED_IN}))

    @property
    def scoring(self) -> Scoring | None:
        if self.method is None:
            return None
        keys = {key: getattr(self, key) for key in self.method.scored_by}
        if self.sham != "motion":
            keys.pop("match_brightness", None)
        if keys.get("like"):
            keys["like"] = self.imitated.scoring
        else:
            keys |= {"parameters": self.parameters or None, "origin": self.method.origin}
        return Scoring(method=self.method.scored_as, **keys)

    @property
    def arrays(self) -> tuple[str, ...]:
        """The names of the arrays of the scores that are drawn, as far as they are known before scoring."""
        if self.method is None or self.shown.drawn_as == "yielded":
            return ()
        if self.shown.array:
            return (self.shown.array,)
        return ("actor", "critic") if self.target == "both" else (self.target,)

    @property
    def grey_sprites(self) -> bool:
        return bool(self.method) and (self.shown.drawn_as, self.style, self.shapes) == ("objects", "grey", "sprites")

    def marks_player(self, game: str) -> bool:
        return (self.mark_player or self.grey_sprites) and game in QUESTIONS

    def first_still(self, spec: AgentSpec, start: int, stop: int, count: int = STILLS) -> int:
        """The step of the first of `count` stills. The last is that before `stop`."""
        return self.first_still_at(spec.emulator.steps_per_second, start, stop, count)

    def first_still_at(self, steps_per_second: float, start: int, stop: int, count: int = STILLS) -> int:
        if self.still_gap is None:
            return start
        return max(start, stop - 1 - (count - 1) * max(1, round(self.still_gap * steps_per_second)))

    def legend(self, game: str, scale: "Scale | None" = None) -> list[LegendEntry]:
        """What the colours mean, in words for participants. A sham's legend is that of the map it imitates.
        The colour scale tells whether a map has negative values."""
        return legend_of(self, game, scale)

    def problems(self, spec: AgentSpec) -> list[str]:
        """Why this cannot be shown for an agent with that spec, if it cannot."""
        found = self.idle_keys()
        if "critic" in self.arrays and not spec.network.has_critic:
            found.append(f"target {self.target} needs a critic, and this agent has only action values; use actor")
        found += self._own_problems(spec)
        if spec.features and (idle := [key for key in PASSES if getattr(self, key) != getattr(Explanation(), key)]):
            found.append(f"{idle[0]} is in pixels, and this agent sees features")
        if self.hide_score and spec.game in UNKNOWN_SCOREBOARDS:
            found.append(f"hide_score knows where the score is in {', '.join(SCOREBOARDS)}, not in {spec.game}")
        if self.mark_player and spec.game not in QUESTIONS:
            found.append(f"mark_player knows the player of {', '.join(QUESTIONS)}, not of {spec.game}")
        return found

    def _own_problems(self, spec: AgentSpec) -> Iterator[str]:
        """The checks of a plugin that this process cannot import wait until a clip is scored."""
        for each in dict.fromkeys([self, self.imitated]):
            if not (method := each.method):
                continue
            if method.origin and plugins.is_imported(method.origin.module, method.origin.source):
                method = METHODS.get(method.name, method)
            try:
                yield from method.checks(each, spec) if method.checks else ()
            except Exception as error:  # a researcher's code may raise anything
                yield f"the check of the method {method.name!r} raised {error!r}"

    def idle_keys(self) -> list[str]:
        """A key that the method would ignore is a mistake: two conditions meant to differ would be the same."""
        if self.method is None:
            return []
        used = {*self.method.keys, *self.shown.keys}
        if self.like and "like" in self.method.keys:
            used &= {*self.shown.keys, *RESERVED}
        found = []
        for key, field in Explanation.model_fields.items():
            users = [name for name, each in METHODS.items() if is_ours(name) and key in each.scored_by + each.styled_by]
            if users and key not in used and getattr(self, key) != field.default:
                name = self.explain if key == "like" else self.shown.name
                found.append(f"{key} has no effect on {name}; it belongs to {', '.join(users)}")
        return found
