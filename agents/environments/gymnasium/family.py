"""What is known of the environments of one package, beyond what Gymnasium tells of any."""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from agents.environments.frames import Point
from agents.environments.gymnasium.declaration import Declaration, Keywords
from agents.spec import Named

FASTEST = 30  # steps a second, where nothing better is known


class Family:
    """As it stands, this fits any environment. Each `env` is the unwrapped one."""

    package = ""  # that of the environments' classes
    ids = ""  # a pattern for the start of the ids that the package registers
    needs = ""  # the module that an extra installs
    extra = ""
    wrappers: tuple[str, ...] = ()  # used where none is declared
    wrapper_module = "gymnasium.wrappers"
    # Under these wrappers each feature is still the same quantity, of the same moment.
    feature_wrappers: tuple[str, ...] = (
        "ClipReward",
        "DiscretizeAction",
        "FlattenObservation",
        "RepeatAction",
        "RescaleObservation",
        "ReshapeObservation",
        "StickyAction",
        "TimeLimit",
    )
    copyable = False  # whether deepcopy saves all of a game
    plays_unseen = False  # whether a game is quicker, and the same, with no render mode

    def check(self, kwargs: Keywords) -> None:
        """Refuses keyword arguments that name code."""

    def steps_per_second(self, env: Any) -> float:
        return min(env.metadata.get("render_fps") or FASTEST, FASTEST)

    def names_hold(self, declaration: Declaration, kind: Named) -> bool:
        """Whether the names that this family gives, if any, are true of that environment. The declaration alone
        decides, so that a study file can be checked without starting a game."""
        wrappers = {name for name, _ in declaration.wrapping}
        kept = wrappers <= set(self.feature_wrappers) if kind == "feature" else "DiscretizeAction" not in wrappers
        return kept and bool(self.ids and re.match(self.ids, declaration.id, re.IGNORECASE))

    def action_names(self, env: Any) -> Sequence[str]:
        return getattr(env, "get_action_meanings", tuple)()

    def feature_names(self, env: Any, declaration: Declaration) -> Sequence[str]:
        """In the order of the flattened observation."""
        return ()

    def watch_numbered(self, env: Any, note: Callable[[Sequence[Any]], None]) -> None:
        """Has `note` called at each observation, with the objects that `feature_names` calls 1, 2 and so on."""

    def place(self, env: Any, numbered: Any) -> Point:
        """Where one of those lies on the picture that was drawn last, or beyond it."""
        raise NotImplementedError

    def apart(self, env: Any) -> AbstractContextManager[None]:
        """Surrounds each call, where a package's games would otherwise affect each other."""
        return nullcontext()

    def askable(self, env: Any) -> bool:
        """As `Simulator.askable`."""
        return True

    def failed(self, env: Any, ended: bool, reward: float) -> bool:
        """Whether the last step was a failure, where its info has no `crashed`. An end alone may as well be a goal.
        Box2D's games and MuJoCo's walkers keep a flag."""
        return ended and bool(getattr(env, "game_over", False) or not getattr(env, "is_healthy", True))

    def appearance(self, env: Any) -> Hashable:
        """All that decides its picture, where few pictures recur and each is dear to draw. Otherwise None."""
        return None

    def skip_frame(self, env: Any) -> None:
        """Stands for drawing a frame that nobody will see, since drawing may change what later frames show."""
        env.render()

    def frames_per_step(self, env: Any) -> int:
        return 1

    def on_frame_between(self, env: Any, call: Any) -> None:
        """Has `call` called at each frame within a step, but for its last."""


class Steady(Family):
    """Drawing changes nothing, and a copy holds all."""

    copyable = True

    def skip_frame(self, env: Any) -> None:
        pass
