"""What a condition shows, as plain data: the keys of a condition in a study file. Readable without torch."""

from collections.abc import Iterator
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from agents import plugins
from agents.selection import QUESTIONS
from agents.spec import AgentSpec, Frozen
from saliency import stored
from saliency.displays.kinds import FEATURE_BARS
from saliency.displays.legend import LegendEntry, legend_of
from saliency.displays.scoreboard import SCOREBOARDS, UNKNOWN_SCOREBOARDS
from saliency.registry.parameters import Parameter, Value, Values, differing
from saliency.registry.record import Method, Origin, Wrapped
from saliency.registry.table import METHODS, OUR_PARAMETERS, find, is_ours, lookup, owners

if TYPE_CHECKING:
    from saliency.scale import Scale

VERSION = 3  # goes up whenever the same request would give other scores or other pixels
FILLED_IN = ("parameters", "idle_parameters", "described")  # the fields of an Explanation that nobody writes
OURS = [name for name, method in METHODS.items() if method.code and is_ours(name)]
STILLS = 3  # in a trial
STILL_GAP = 0.25  # seconds, in which Ms. Pac-Man moves a little more than her own length


def _colour(text: str) -> str:
    digits = text.strip().lower().removeprefix("#")
    if len(digits) != 6 or digits.strip("0123456789abcdef"):
        raise ValueError(f'{text!r} is not a colour. Write six hexadecimal digits in quotes, such as "#2fb8ff"')
    return f"#{digits}"


Colour = Annotated[str, AfterValidator(_colour)]


def _scored(parameters: list[Parameter], given: dict[str, Any]) -> Values:
    """Those of the values that change the numbers."""
    arguments = {each.name: each.default for each in parameters} | given
    return differing([each for each in parameters if not each.drawn and each.applies(arguments)], given)


class Scoring(Frozen):
    """All that decides the numbers. Explanations that differ only in how they are drawn have equal scorings."""

    method: str
    like: "Scoring | None" = None  # the method that it wraps, unless that is its default
    parameters: Values = ()  # where they differ from their defaults
    origin: Origin | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_stored(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or not keys.keys() & stored.SCORING.keys():
            return keys
        fields = {key: value for key, value in keys.items() if key not in stored.SCORING and value is not None}
        name = {was: name for name, was in stored.RENAMED.items()}.get(keys["method"], keys["method"])
        if name not in stored.FLAT:
            return fields
        methods = [METHODS[each] for each in (name, not keys.get("like") and METHODS[name].wraps) if each]
        own = [each for method in methods for each in method.parameters]
        return fields | {"method": name, "parameters": _scored(own, stored.flat(stored.SCORING, keys))}

    @model_serializer(mode="wrap")
    def _as_stored(self, handler: SerializerFunctionWrapHandler) -> stored.Json:
        keys, values = handler(self), dict[str, Value]()
        for each in (self.wrapped, self) if self.method in stored.FLAT else ():
            own = METHODS[each.method].parameters if each.method in stored.FLAT else ()
            values |= {
                one.name: each.arguments[one.name] for one in own if not one.drawn and one.applies(each.arguments)
            }
        nested = None if self.method in stored.FLAT else keys.get("parameters") or None
        name = stored.RENAMED.get(self.method, self.method)
        return {**keys, **stored.flat(stored.SCORING, values), "method": name, "parameters": nested}

    @property
    def arguments(self) -> dict[str, Any]:
        """What the method's code is called with. Only a process that has the code can tell."""
        return METHODS[self.method].arguments(dict(self.parameters), drawn=False)

    @property
    def wrapped(self) -> "Scoring":
        """That of the method inside this one, or itself if it wraps none."""
        if self.like or not (self.method in METHODS and (name := METHODS[self.method].wraps)):
            return self.like or self
        inner = METHODS[name]
        return Scoring(method=inner.scored_as, parameters=_scored([*inner.parameters], dict(self.parameters)))


class Explanation(Frozen):
    """One way to show a clip. With no keys it is the plain clip. A method's own parameters are keys too."""

    described: Method | None = None  # a plugin's method, so that this can be drawn where the plugin is missing
    explain: str | None = Field(
        None,
        description=f"The method: {', '.join(OURS)}, or a plugin's. Its own parameters are further keys. "
        "Leave it out for a plain clip.",
    )
    like: str | None = Field(
        None,
        description="The map that the sham imitates: in a study file the name of a level, and elsewhere that of a "
        "method. Default: perturbation.",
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
    at_decision: bool = Field(
        False, exclude_if=not_, description="Plays the lead-up plain, and explains the clip's last frame only."
    )
    show_words: Literal["decision", "every-step"] = Field(
        "decision",
        description="Which of a method's words people read: those of the clip's last step, which stay in view "
        "(decision), or each step's as it plays (every-step).",
    )

    parameters: Values = ()  # those of its methods, where they differ from their defaults
    idle_parameters: Values = Field((), exclude=True)  # the same of our other methods, which `problems` reports

    if TYPE_CHECKING:

        def __init__(self, **keys: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _with_parameters(cls, keys: Any) -> Any:
        """Checks the keys that are a method's own, and gathers them."""
        if not isinstance(keys, dict):
            return keys
        fields = {key: value for key, value in keys.items() if key in cls.model_fields}
        given = {key: value for key, value in keys.items() if key not in fields}
        described = Method.model_validate(keys["described"]) if keys.get("described") else None
        names = [keys.get(key) for key in ("explain", "like") if keys.get("explain") and keys.get(key)]
        found = [described if described and described.name == name else lookup(str(name)) for name in names]
        methods = [method for method in found if method]
        if len(methods) < len(names):
            return fields  # `_known` says which is missing.
        methods += [METHODS[method.wraps] for method in methods if method.wraps and len(names) == 1]
        own = {each.name: each for method in methods for each in method.parameters}
        if (nested := keys.get("parameters")) is not None:  # As stored, a plugin's `depth` lies beside the surrogate's.
            theirs = {key for method in methods if method.name not in stored.FLAT for key in method.keys}
            given = {key: value for key, value in given.items() if key not in theirs} | dict(nested)
            fields = ({"show_words": stored.WORDS} if methods and methods[-1].may_show_words else {}) | fields
        if odd := given.keys() - own.keys() - OUR_PARAMETERS.keys():
            whose = names[-1] if names else "a plain clip"
            raise ValueError(f"{whose} has no key {min(odd)!r}. Its own are: {', '.join(own) or '(none)'}")
        if methods and methods[0].origin and any(each.origin or each.from_files for each in methods[1:]):
            raise ValueError(f"a plugin's method cannot wrap {names[-1]}, only one of Secondguess's that scores a game")
        idle = differing([OUR_PARAMETERS[key] for key in given if key not in own], given)
        fields["described"] = described or next((method for method in methods if method.origin), None)
        return fields | {"parameters": differing(list(own.values()), given), "idle_parameters": idle}

    @model_serializer(mode="wrap")
    def _as_stored(self, handler: SerializerFunctionWrapHandler, info: SerializationInfo) -> stored.Json:
        keys, values, nested = handler(self), dict(self.idle_parameters), None
        for method in self.methods:
            if method.name in stored.FLAT:
                values |= method.arguments(dict(self.parameters))
            else:
                nested = [*(nested or ()), *(pair for pair in keys.get("parameters", ()) if pair[0] in method.keys)]
        keys |= stored.flat(stored.EXPLANATION, values) | {"parameters": nested}
        keys.pop("show_words", None)
        if self.method and self.shown.may_show_words and self.show_words != stored.WORDS:
            keys["show_words"] = self.show_words
        keys |= {"described": keys["described"] | stored.DESCRIBED} if keys.get("described") else {}
        return {key: value for key, value in keys.items() if value is not None or not info.exclude_none}

    @model_validator(mode="after")
    def _described_fits(self) -> "Explanation":
        if self.described and self.described.name not in (self.like, self.explain):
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
    def methods(self) -> list[Method]:
        """Its method, and then the one that this wraps."""
        if (method := self.method) is None:
            return []
        return [method, self._record(inner)] if (inner := self.like or method.wraps) else [method]

    @property
    def shown(self) -> Method:
        """The method whose displays and legend people see: for a sham, the one that it imitates."""
        return self.methods[-1]

    def _record(self, name: str) -> Method:
        return self.described if self.described and self.described.name == name else METHODS[name]

    @property
    def from_files(self) -> bool:
        return any(method.from_files for method in self.methods)

    @property
    def whole_clip(self) -> bool:
        """Whether the scores hold only for the very clip that they were made for."""
        return any(method.whole_clip for method in self.methods)

    @property
    def arguments(self) -> dict[str, Any]:
        """All the parameters of its methods, with their defaults."""
        return {key: value for each in self.methods for key, value in each.arguments(dict(self.parameters)).items()}

    @property
    def plain(self) -> "Explanation":
        """The same layout with no method."""
        return Explanation(**{key: value for key, value in self if key not in ("explain", "like", *FILLED_IN)})

    @property
    def scoring(self) -> Scoring | None:
        def of(methods: list[Method], like: Scoring | None = None) -> Scoring:
            values = _scored([each for method in methods for each in method.parameters], dict(self.parameters))
            return Scoring(method=methods[0].scored_as, like=like, parameters=values, origin=methods[0].origin)

        if not (methods := self.methods):
            return None
        return of(methods[:1], of(methods[1:])) if self.like and methods[0].wraps else of(methods)

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of the displays that are drawn, if its method has `targets`."""
        names = tuple(dict(self.shown.targets)) if self.method else ()
        chosen = self.arguments["target"] if len(names) > 1 else None
        return (chosen,) if chosen in names else names

    @property
    def box_style(self) -> str:
        """How Boxes are drawn: in "colour", or in grey as "sprites" or "boxes". Without Boxes it is empty."""
        if not self.method or "boxes" not in self.shown.displays:
            return ""
        return str(self.arguments["shapes"]) if self.arguments["style"] == "grey" else "colour"

    def colour_of(self, display: str) -> str:
        """A method's second target has the second colour, unless Boxes need that for their negative values."""
        second = display in list(dict(self.shown.targets))[1:2] and not self.box_style
        return self.second_colour if second else self.colour

    def names_features(self, spec: AgentSpec) -> bool:
        """Whether people read the names of that agent's features, and so must see which object is "Car 2"."""
        if not (self.method and spec.features):
            return False
        return "feature" in self.shown.shows_names or FEATURE_BARS in self.shown.displays

    def marks_player(self, game: str) -> bool:
        return (self.mark_player or self.box_style == "sprites") and game in QUESTIONS

    def first_still_at(self, steps_per_second: float, start: int, stop: int, count: int = STILLS) -> int:
        """The step of the first of `count` stills. The last is that before `stop`."""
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
        if "critic" in self.targets and not spec.network.has_critic:
            found.append(
                f"target {self.arguments.get('target', 'critic')} needs a critic, and this agent has only action "
                "values; use actor"
            )
        if len(self.targets) > 1 and (self.box_style or any(legend.negative for _, legend in self.shown.targets)):
            found.append(f"{self.shown.name} needs both colours for one map; its target is {' or '.join(self.targets)}")
        found += self._own_problems(spec)
        changed = (each for method in self.methods for each in method.parameters if each.name in dict(self.parameters))
        if spec.features and (idle := [each.name for each in changed if each.only_if == ("sees", "pixels")]):
            found.append(f"{idle[0]} is in pixels, and this agent sees features")
        if self.hide_score and spec.game in UNKNOWN_SCOREBOARDS:
            found.append(f"hide_score knows where the score is in {', '.join(SCOREBOARDS)}, not in {spec.game}")
        if self.mark_player and spec.game not in QUESTIONS:
            found.append(f"mark_player knows the player of {', '.join(QUESTIONS)}, not of {spec.game}")
        return found

    def _own_problems(self, spec: AgentSpec) -> Iterator[str]:
        """The checks of a plugin that this process cannot import wait until a clip is scored."""
        if self.like and self.method and self.shown.wraps:
            yield f"a {self.explain} cannot be like a {self.like}"
            return
        given = dict(self.parameters)
        for method in self.methods:
            if method.origin and plugins.is_imported(method.origin.module, method.origin.source):
                method = METHODS.get(method.name, method)
            real = [Wrapped(self.shown, self.shown.arguments(given), bool(self.like))] if method.wraps else []
            try:
                yield from method.check(spec, *real, **method.arguments(given, drawn=False)) if method.check else ()
            except Exception as error:  # a researcher's code may raise anything
                yield f"the check of the method {method.name!r} raised {error!r}"

    def idle_keys(self) -> list[str]:
        """A key that the method would ignore is a mistake: two conditions meant to differ would be the same."""
        if self.method is None:
            return []
        idle = dict.fromkeys(dict(self.idle_parameters), self.like or self.explain)
        idle |= {"like": self.explain} if self.like and not self.method.wraps else {}
        found = [f"{key} has no effect on {name}; it belongs to {', '.join(owners(key))}" for key, name in idle.items()]
        if self.show_words != "decision" and is_ours(self.shown.name) and not self.shown.may_show_words:
            found.append(f"show_words has no effect on {self.shown.name}, which has no panel of words")
        return found
