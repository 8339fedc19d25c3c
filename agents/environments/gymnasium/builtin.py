"""Gymnasium's own environments: classic control, the toy grids and LunarLander."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.family import Family, Steady


class Facts(NamedTuple):
    steps_per_second: float  # slower than the environment's own, at which a game would be over in seconds
    actions: str
    features: str = ""


FACTS = {
    "CartPoleEnv": Facts(25, "Push left, Push right", "Cart position, Cart speed, Pole angle, Pole turning speed"),
    "MountainCarEnv": Facts(15, "Push left, Do not push, Push right", "Position, Speed"),
    "AcrobotEnv": Facts(
        10,
        "Turn clockwise, Do nothing, Turn anticlockwise",
        "Upper link: downward, Upper link: sideways, Lower link: in line, Lower link: bent, "
        "Upper link: turning speed, Lower link: turning speed",
    ),
    "FrozenLakeEnv": Facts(3, "Left, Down, Right, Up"),
    "CliffWalkingEnv": Facts(3, "Up, Right, Down, Left"),
    "TaxiEnv": Facts(3, "Down, Up, Right, Left, Pick up, Drop off"),
    "BlackjackEnv": Facts(1, "Stick, Hit"),
    # The side engines are named for what they do. The one that steers left fires on the right of the picture.
    "LunarLander": Facts(
        25,
        "Do nothing, Steer left, Fire main engine, Steer right",
        "Sideways position, Height, Sideways speed, Vertical speed, Tilt, Turning speed, "
        "Right leg touches, Left leg touches",
    ),
    "CarRacing": Facts(25, "Do nothing, Steer right, Steer left, Accelerate, Brake"),
}


class WithFacts(Family):
    def steps_per_second(self, env: Any) -> float:
        return _facts(env).steps_per_second

    def action_names(self, env: Any) -> Sequence[str]:
        return _facts(env).actions.split(", ")

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        return _facts(env).features.split(", ")


class ClassicControl(WithFacts, Steady):
    package = "gymnasium.envs.classic_control"
    ids = "(CartPole|MountainCar|Acrobot)-v"


class ToyText(WithFacts):
    package = "gymnasium.envs.toy_text"
    ids = "(FrozenLake(8x8)?|CliffWalking(Slippery)?|Taxi|Blackjack)-v"

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        if type(env).__name__ == "BlackjackEnv":
            sums, cards = [f"Own sum is {n}" for n in range(32)], [f"Dealer shows {n}" for n in range(11)]
            return [*sums, *cards, "No usable ace", "Usable ace"]
        if type(env).__name__ == "TaxiEnv":
            stops, states = ("red", "green", "yellow", "blue", "taxi"), map(env.decode, range(500))
            return [f"Row {y + 1}, column {x + 1}: {stops[at]} to {stops[to]}" for y, x, at, to in states]
        rows, columns = (env.nrow, env.ncol) if hasattr(env, "nrow") else getattr(env, "shape", (0, 0))
        return [f"In row {row + 1}, column {column + 1}" for row in range(rows) for column in range(columns)]


class Box2D(WithFacts):
    package, needs, extra = "gymnasium.envs.box2d", "Box2D", "lander"
    ids = "(LunarLander(Continuous)?|CarRacing)-v"


class Lander(Box2D):
    package = "gymnasium.envs.box2d.lunar_lander"
    plays_unseen = True
    # In the world's units: of the craft's middle above the pad, whose flags are 1.7 high, and of the picture.
    clearance, width, height = 2.5, 20, 13

    def askable(self, env: Any) -> bool:
        """In flight, and in the picture."""
        x, y = env.lander.position
        flying = y > env.helipad_y + self.clearance and not any(leg.ground_contact for leg in env.legs)
        return flying and 0 < x < self.width and y < self.height

    def skip_frame(self, env: Any) -> None:
        """Its exhaust fades only as it is drawn. This is that part of `render`, at a fiftieth of the cost."""
        for particle in env.particles:
            particle.ttl -= 0.15
        env._clean_particles(False)


def _facts(env: Any) -> Facts:
    return FACTS.get(type(env).__name__, Facts(25, ""))
