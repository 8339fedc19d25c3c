"""highway-env's roads. A step lasts a second or so, and has several frames."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from agents.environments.frames import Point
from agents.environments.gymnasium.declaration import Declaration, Keywords
from agents.environments.gymnasium.family import Steady
from agents.errors import AgentError
from agents.messages import _
from agents.spec import Named

ACTIONS = {
    "LANE_LEFT": "Change lane left",
    "IDLE": "Keep going",
    "LANE_RIGHT": "Change lane right",
    "FASTER": "Speed up",
    "SLOWER": "Slow down",
}
# The features lie along the picture's axes, whichever way a car is going. East is right, and south is down.
BY_COMPASS = {
    "presence": _("present"),
    "x": _("position east"),
    "y": _("position south"),
    "vx": _("speed east"),
    "vy": _("speed south"),
    "heading": _("direction"),
    "cos_h": _("facing east"),
    "sin_h": _("facing south"),
    "cos_d": _("destination east"),
    "sin_d": _("destination south"),
    "long_off": _("way along its lane"),
    "lat_off": _("offset within its lane"),
    "ang_off": _("angle to its lane"),
}
RELATIVE_BY_COMPASS = BY_COMPASS | {
    "x": _("distance east"),
    "y": _("distance south"),
    "vx": _("speed difference east"),
    "vy": _("speed difference south"),
}
EASTWARD = re.compile("highway|merge")  # the roads on which all cars drive along x
ALONG = BY_COMPASS | {"x": _("way driven"), "y": _("lane"), "vx": _("speed"), "vy": _("sideways speed")}
RELATIVE_ALONG = ALONG | {"x": _("distance ahead"), "y": _("lane offset"), "vx": _("speed difference")}
# A car park's bays count as lanes and its walls as cars. Of the other two we have checked nothing.
UNNAMED = re.compile("parking|lane-keeping|random-road")
VEHICLES = re.compile(r"highway_env\.vehicle\.(behavior|controller|kinematics)\.\w*Vehicle")


class Highway(Steady):
    package = needs = "highway_env"
    extra = "highway"
    ids = "highway|merge|roundabout|intersection|two-way|u-turn|exit|parking|racetrack|lane-keeping|random-road"

    def check(self, kwargs: Keywords) -> None:
        _usual_manners()  # before any road is made
        config = kwargs.get("config")
        kind = config.get("other_vehicles_type") if isinstance(config, dict) else None
        if kind is not None and not VEHICLES.fullmatch(str(kind)):
            raise AgentError(f"`other_vehicles_type` must be one of highway_env's own vehicles, not {kind!r:.80}.")
        if config is not None and not isinstance(config, dict):
            raise AgentError("`config` must hold keys, such as `config: {lanes_count: 3}`.")

    @contextmanager
    def apart(self, env: Any) -> Iterator[None]:
        """An intersection changes how cars drive by setting attributes of their class, and so for every road."""
        _set(getattr(env, "manners", _usual_manners()))
        yield
        env.manners = {(kind, name): getattr(kind, name) for kind, name in _usual_manners()}

    def steps_per_second(self, env: Any) -> float:
        return env.config["policy_frequency"]

    def names_hold(self, declaration: Declaration, kind: Named) -> bool:
        config: Any = declaration.kwargs.get("config") or {}
        if kind == "action":
            kept = not config.get("manual_control")  # under which an action does nothing
        else:
            kept = config.get("observation", {}).get("order", "sorted") == "sorted"
        return kept and not UNNAMED.match(declaration.id) and super().names_hold(declaration, kind)

    def action_names(self, env: Any) -> Sequence[str]:
        return [ACTIONS.get(name, name) for name in getattr(env.action_type, "actions", {}).values()]

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        if not _lists_cars(seen := env.observation_type):
            return ()
        own, relative = (ALONG, RELATIVE_ALONG) if EASTWARD.match(declaration.id) else (BY_COMPASS, RELATIVE_BY_COMPASS)
        obstacles = seen.include_obstacles and env.road.objects
        other = _("Car or obstacle {number}: {feature}") if obstacles else _("Car {number}: {feature}")
        words, numbers = own if seen.absolute else relative, range(1, seen.vehicles_count)
        names = [_("Own car: {feature}", feature=own[key]) for key in seen.features]
        return names + [other.of(number=n, feature=words[key]) for n in numbers for key in seen.features]

    def watch_numbered(self, env: Any, note: Callable[[Sequence[Any]], None]) -> None:
        """A road makes its info right after it observes. An intersection then adds cars, and takes some away."""
        info = env._info

        def noting(*arguments: Any, **keywords: Any) -> Any:
            note(_observed_cars(env) if _lists_cars(env.observation_type) else ())
            return info(*arguments, **keywords)

        env._info = noting

    def place(self, env: Any, numbered: Any) -> Point:
        column, row = env.viewer.sim_surface.pos2pix(*numbered.position)
        return row, column

    def frames_per_step(self, env: Any) -> int:
        return int(env.config["simulation_frequency"] // env.config["policy_frequency"])

    def on_frame_between(self, env: Any, call: Any) -> None:
        env._automatic_rendering = call


def _lists_cars(observation_type: Any) -> bool:
    return type(observation_type).__name__ == "KinematicObservation"


def _observed_cars(env: Any) -> Sequence[Any]:
    seen = env.observation_type
    keys = {
        "count": seen.vehicles_count - 1,
        "see_behind": seen.see_behind,
        "vehicles_only": not seen.include_obstacles,
    }
    return list(env.road.close_objects_to(seen.observer_vehicle, env.PERCEPTION_DISTANCE, **keys))


@cache
def _usual_manners() -> dict[tuple[type, str], float]:
    from highway_env.vehicle import behavior  # an extra

    kinds = [
        kind for kind in vars(behavior).values() if isinstance(kind, type) and issubclass(kind, behavior.IDMVehicle)
    ]
    names = ("DISTANCE_WANTED", "COMFORT_ACC_MAX", "COMFORT_ACC_MIN")
    return {(kind, name): getattr(kind, name) for kind in kinds for name in names}


def _set(manners: dict[tuple[type, str], float]) -> None:
    for (kind, name), value in manners.items():
        setattr(kind, name, value)
