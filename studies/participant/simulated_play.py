"""How a simulated participant plays a game, through the real view."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from saliency.live.hosts import GameFailed, Unavailable
from studies.errors import StudyError
from studies.fieldwork.play.games import game_at
from studies.fieldwork.play.moving import Progress
from studies.fieldwork.play.processes import state_of
from studies.models import Stage

AGREEING = {True: 0.95, False: 0.7}  # the chance of the agent's own action, for someone who knows and for others
FOLLOWING, ASKING = 0.6, 0.5  # the chances of taking advice in sight, and of asking for it
PATIENCE_SECONDS = 120


def play_out(post: Callable[[dict[str, Any]], dict[str, Any]], stage: Stage, knows: bool, rng: random.Random) -> None:
    """Does nothing if the stage has no game. `post` sends to the person's address for moves."""
    if (game := game_at(stage.participant, stage)) is None:
        return

    def send(**keys: Any) -> dict[str, Any]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "busy" in (reply := post({"position": stage.position, **keys})):
            if time.monotonic() > deadline:
                raise StudyError("the games cannot be played here. The messages above say why")
            time.sleep(0.2)
        return dict(reply["game"])

    now = send()
    while not now["over"]:
        progress, action, lot = Progress.of(game), rng.randrange(len(game.shown.scene.options)), rng.random()
        if lot < AGREEING[knows]:
            with suppress(GameFailed, Unavailable):
                action = state_of(game, progress.actions, progress.rewards, explained=False).losses.index(0)
        if now["awaited"] == "first" or (now["awaited"] and rng.random() < ASKING):
            now = send(kind=now["awaited"], number=now["number"], action=action)
        if now["advice"] is not None and rng.random() < FOLLOWING:
            action = now["advice"]
        now = send(kind="move", number=now["number"], action=action, rt_ms=rng.lognormvariate(6.6, 0.4))
