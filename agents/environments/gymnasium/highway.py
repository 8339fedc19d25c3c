"""highway-env's roads. A step lasts a second or so, and has several frames."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from agents.environments.gymnasium.declaration import Declaration, Keywords
from agents.environments.gymnasium.family import Steady
from agents.errors import AgentError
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
    "presence": "present",
    "x": "position east",
    "y": "position south",
    "vx": "speed east",
    "vy": "speed south",
    "heading": "direction",
    "cos_h": "facing east",
    "sin_h": "facing south",
    "cos_d": "destination east",
    "sin_d": "destination south",
    "long_off": "way along its lane",
    "lat_off": "offset within its lane",
    "ang_off": "angle to its lane",
}
RELATIVE_BY_COMPASS = BY_COMPASS | {
    "x": "distance east",
    "y": "distance south",
    "vx": "speed difference east",
    "vy": "speed difference south",
}
EASTWARD = re.compile("highway|merge")  # the roads on which all cars drive along x
ALONG = BY_COMPASS | {"x": "way driven", "y": "lane", "vx": "speed", "vy": "sideways speed"}
RELATIVE_ALONG = ALONG | {"x": "distance ahead", "y": "lane offset", "vx": "speed difference"}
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
        seen = env.observation_type
        if type(seen).__name__ != "KinematicObservation":
            return ()
        own, relative = (ALONG, RELATIVE_ALONG) if EASTWARD.match(declaration.id) else (BY_COMPASS, RELATIVE_BY_COMPASS)
        other = "Car or obstacle" if seen.include_obstacles and env.road.objects else "Car"
        others = [(f"{other} {number}", own if seen.absolute else relative) for number in range(1, seen.vehicles_count)]
        return [f"{car}: {words[feature]}" for car, words in [("Own car", own), *others] for feature in seen.features]

    def frames_per_step(self, env: Any) -> int:
        return int(env.config["simulation_frequency"] // env.config["policy_frequency"])

    def on_frame_between(self, env: Any, call: Any) -> None:
        env._automatic_rendering = call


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
