"""What is known of the environments of one package, beyond what Gymnasium tells of any."""

from collections.abc import Sequence
from typing import Any

from agents.environments.gymnasium.declaration import Keywords

FASTEST = 30  # steps a second, where nothing better is known


class Family:
    """As it stands, this fits any environment. Each `env` is the unwrapped one."""

    package = ""  # that of the environments' classes
    needs = ""  # the module that an extra installs
    extra = ""
    wrappers: tuple[str, ...] = ()  # used where none is declared
    wrapper_module = "gymnasium.wrappers"
    copyable = False  # whether deepcopy saves all of a game
    plays_unseen = False  # whether a game is quicker, and the same, with no render mode

    def check(self, kwargs: Keywords) -> None:
        """Refuses keyword arguments that name code."""

    def steps_per_second(self, env: Any) -> float:
        return min(env.metadata.get("render_fps") or FASTEST, FASTEST)

    def action_names(self, env: Any) -> Sequence[str]:
        return getattr(env, "get_action_meanings", tuple)()

    def feature_names(self, env: Any, count: int) -> Sequence[str]:
        return ()

    def settling(self, env: Any) -> bool:
        """As `Simulator.settling`."""
        return False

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
