"""A changed reward: a weighted sum of terms, each declared as `TERM=WEIGHT`."""

import difflib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from agents.environments import Simulator, environment, start_game
from agents.environments.actions import actions_of
from agents.environments.naming import features_of
from agents.environments.spaces import action_space
from agents.errors import AgentError
from agents.spec import Action, AgentSpec

TERMS = "points, points:LOW..HIGH, life, step, end, action:NAME, feature:NAME, size:NAME, near:KIND and info:KEY"
NEAR = 40  # pixels


@dataclass(frozen=True)
class Transition:
    """One step of training."""

    action: Action
    points: float  # as the game counts them
    lost_life: bool
    after: Simulator


Term = Callable[[Transition], float]


class Reward:
    """`scale` turns the game's points into the trainer's units, in which all weights are given."""

    def __init__(self, spec: AgentSpec, changes: Sequence[str], scale: Callable[[float], float]) -> None:
        self._spec, self._game, self._scale = spec, spec.game, scale
        weights = {"points": 1.0} | dict(map(_weighted, changes))
        self._terms = [(self._term(name), weight) for name, weight in weights.items()]

    def __call__(self, step: Transition) -> float:
        return sum(weight * term(step) for term, weight in self._terms)

    def _term(self, text: str) -> Term:
        kind, _, detail = text.partition(":")
        match kind, detail:
            case "points", "":
                return lambda step: self._scale(step.points)
            case "points", _ if bounds := re.fullmatch(r"(-?\d+(?:\.\d+)?)(?:\.\.(-?\d+(?:\.\d+)?))?", detail):
                low, high = sorted((float(bounds[1]), float(bounds[2] or bounds[1])))
                return lambda step: self._scale(step.points) * (low <= step.points <= high)
            case "life", "":
                if not start_game(self._game).lives:
                    raise AgentError(f"{self._game} counts no lives. The term `end` stands for the end of a game.")
                return lambda step: step.lost_life
            case "step", "":
                return lambda step: 1.0
            case "end", "":
                return lambda step: step.after.over and not step.after.cut_off
            case "action", _:
                for refusal in action_space(self._spec).refusals("the term `action`"):
                    raise AgentError(f"{refusal}.")
                action = _index(detail, actions_of(self._spec), "action")
                return lambda step: step.action == action
            case "feature" | "size", _:
                feature, read = _index(detail, features_of(self._spec), "feature"), abs if kind == "size" else float
                return lambda step: read(float(np.asarray(step.after.observe()).flat[feature]))
            case "near", _:
                record = environment(self._game)
                if not (record.objects and record.moves):
                    raise AgentError(f"the player and objects of {self._game} are not known, so nothing can be near.")
                kinds = [_index(name, record.objects.kinds, "kind of object") for name in detail.split(",")]
                return lambda step: _nearness(step.after, kinds)
            case "info", _:
                [tried] = action_space(self._spec).random(np.random.default_rng(0), 1)
                (sample := start_game(self._game)).step(tried)
                keys = list(_numbers(sample.info))
                key = keys[_index(detail, keys, "number in `info` called")]
                return lambda step: _numbers(step.after.info).get(key, 0.0)
        raise AgentError(f"a reward has no term {text!r}. The terms are {TERMS}.")


def _weighted(change: str) -> tuple[str, float]:
    term, _, weight = change.rpartition("=")
    try:
        if term and math.isfinite(float(weight)):
            return term.strip().lower(), float(weight)
    except ValueError:
        pass
    raise AgentError(f"write a change of the reward as TERM=WEIGHT, such as life=-10, not {change!r}.")


def _index(name: str, names: Sequence[str], what: str) -> int:
    keys = [re.sub(r"\W+|_", "", each.lower()) for each in (name, *names)]
    if keys[0] in keys[1:]:
        return keys[1:].index(keys[0])
    near = difflib.get_close_matches(name, names, n=5, cutoff=0) if len(names) > 30 else names
    raise AgentError(f"this game has no {what} {name!r}. It has {', '.join(near) or 'none'}.")


def _nearness(game: Simulator, kinds: Sequence[int]) -> float:
    from agents.moments.tracking import centres, sight  # most rewards can do without the detector's imports

    seen = sight(game.game, game.frames, game.ram)
    if seen.player is None:
        return 0.0
    gaps = [math.dist(seen.player, centre) for kind in kinds for centre in centres(seen.boxes, kind).tolist()]
    return 1 - min([NEAR, *gaps]) / NEAR


def _numbers(info: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """Nested keys are joined by dots."""
    found: dict[str, float] = {}
    for key, value in info.items():
        if isinstance(value, Mapping):
            found |= _numbers(value, f"{prefix}{key}.")
        elif isinstance(value, Real | np.bool_):
            found[f"{prefix}{key}"] = float(value)
    return found
