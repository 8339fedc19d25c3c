"""Gymnasium's own environments: classic control, the toy grids and LunarLander."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.family import Family, Steady
from agents.messages import _


class Facts(NamedTuple):
    steps_per_second: float  # slower than the environment's own, at which a game would be over in seconds
    actions: str
    features: tuple[str, ...] = ()


UPPER, LOWER = _("Upper link: {feature}"), _("Lower link: {feature}")
FACTS = {
    "CartPoleEnv": Facts(
        25, "Push left, Push right", (_("Cart position"), _("Cart speed"), _("Pole angle"), _("Pole turning speed"))
    ),
    "MountainCarEnv": Facts(15, "Push left, Do not push, Push right", (_("Position"), _("Speed"))),
    "Continuous_MountainCarEnv": Facts(15, "", (_("Position"), _("Speed"))),
    "PendulumEnv": Facts(15, "", (_("Height"), _("Sideways position"), _("Turning speed"))),
    "AcrobotEnv": Facts(
        10,
        "Turn clockwise, Do nothing, Turn anticlockwise",
        (
            UPPER.of(feature=_("downward")),
            UPPER.of(feature=_("sideways")),
            LOWER.of(feature=_("in line")),
            LOWER.of(feature=_("bent")),
            UPPER.of(feature=_("turning speed")),
            LOWER.of(feature=_("turning speed")),
        ),
    ),
    "FrozenLakeEnv": Facts(3, "Left, Down, Right, Up"),
    "CliffWalkingEnv": Facts(3, "Up, Right, Down, Left"),
    "TaxiEnv": Facts(3, "Down, Up, Right, Left, Pick up, Drop off"),
    "BlackjackEnv": Facts(1, "Stick, Hit"),
    # The side engines are named for what they do. The one that steers left fires on the right of the picture.
    "LunarLander": Facts(
        25,
        "Do nothing, Steer left, Fire main engine, Steer right",
        (
            _("Sideways position"),
            _("Height"),
            _("Sideways speed"),
            _("Vertical speed"),
            _("Tilt"),
            _("Turning speed"),
            _("Right leg touches"),
            _("Left leg touches"),
        ),
    ),
    "CarRacing": Facts(25, "Do nothing, Steer right, Steer left, Accelerate, Brake"),
}


class WithFacts(Family):
    def steps_per_second(self, env: Any) -> float:
        return _facts(env).steps_per_second

    def action_names(self, env: Any) -> Sequence[str]:
        return _facts(env).actions.split(", ")

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        return _facts(env).features


class ClassicControl(WithFacts, Steady):
    package = "gymnasium.envs.classic_control"
    ids = "(CartPole|MountainCar(Continuous)?|Acrobot|Pendulum)-v"

    def failed(self, env: Any, ended: bool, reward: float) -> bool:
        return ended and type(env).__name__ == "CartPoleEnv"


class ToyText(WithFacts):
    package = "gymnasium.envs.toy_text"
    ids = "(FrozenLake(8x8)?|CliffWalking(Slippery)?|Taxi|Blackjack)-v"

    def appearance(self, env: Any) -> Hashable:
        return (
            (env.desc.tobytes(), env.ncol, int(env.s), env.lastaction)
            if type(env).__name__ == "FrozenLakeEnv"
            else None
        )

    def failed(self, env: Any, ended: bool, reward: float) -> bool:
        """A hole, a fall off the cliff, or a lost hand."""
        kinds = {"FrozenLakeEnv": ended and reward <= 0, "CliffWalkingEnv": reward <= -100, "BlackjackEnv": reward < 0}
        return kinds.get(type(env).__name__, False)

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        if type(env).__name__ == "BlackjackEnv":
            sums = [_("Own sum is {number}", number=n) for n in range(32)]
            cards = [_("Dealer shows {number}", number=n) for n in range(11)]
            return [*sums, *cards, _("No usable ace"), _("Usable ace")]
        if type(env).__name__ == "TaxiEnv":
            stops, states = (_("red"), _("green"), _("yellow"), _("blue"), _("taxi")), map(env.decode, range(500))
            return [
                _(
                    "Row {row}, column {column}: {start} to {end}",
                    row=y + 1,
                    column=x + 1,
                    start=stops[at],
                    end=stops[to],
                )
                for y, x, at, to in states
            ]
        rows, columns = (env.nrow, env.ncol) if hasattr(env, "nrow") else getattr(env, "shape", (0, 0))
        return [
            _("In row {row}, column {column}", row=y + 1, column=x + 1) for y in range(rows) for x in range(columns)
        ]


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

    def failed(self, env: Any, ended: bool, reward: float) -> bool:
        """A game also ends when the craft has come to rest. Otherwise it has crashed, or left the picture."""
        return ended and bool(env.game_over or env.lander.awake)

    def skip_frame(self, env: Any) -> None:
        """Its exhaust fades only as it is drawn. This is that part of `render`, at a fiftieth of the cost."""
        for particle in env.particles:
            particle.ttl -= 0.15
        env._clean_particles(False)


def _facts(env: Any) -> Facts:
    return FACTS.get(type(env).__name__, Facts(25, ""))
