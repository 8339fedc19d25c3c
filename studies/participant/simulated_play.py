"""How a simulated participant plays a game. Its first move goes through the real view. The others are stored at once
and never drawn, since a crowd makes a hundred thousand of them."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from saliency.live.hosts import GameFailed, Unavailable
from studies.errors import StudyError
from studies.fieldwork.play.games import Game, game_at
from studies.fieldwork.play.moving import move_fields
from studies.fieldwork.play.processes import state_of
from studies.models import Move, Stage

AGREEING = {True: 0.95, False: 0.7}  # the chance of the agent's own action, for someone who knows and for others
FOLLOWING, ASKING = 0.6, 0.5  # the chances of taking advice in sight, and of asking for it
PATIENCE_SECONDS = 120
T = TypeVar("T")


def play_out(post: Callable[[dict[str, Any]], dict[str, Any]], stage: Stage, knows: bool, rng: random.Random) -> None:
    """Does nothing if the stage has no game. `post` sends to the person's address for moves."""
    if (game := game_at(stage.participant, stage)) is None:
        return

    def send(**keys: Any) -> None:
        if "busy" in post({"position": stage.position, **keys}):
            raise Unavailable

    moves: list[Move] = []
    failing: list[Move] = []
    with suppress(GameFailed):
        state = _patiently(partial(state_of, game, (), (), explained=False, drawn=False))
        while not state.over:
            failing = [move := _choice(game, state.losses, len(moves), knows, rng)]
            actions = [one.action or 0 for one in (*moves, move)]
            state = _patiently(partial(state_of, game, actions, (), explained=False, drawn=False))
            vars(move).update(move_fields(game, move.number, actions[-1], move.rt_ms, state))
            moves, failing = [*moves, move], []

    def take(move: Move) -> None:
        turn = {"number": move.number, "action": move.action, "rt_ms": move.rt_ms}
        if move.asked:
            opening = {"kind": "ask"} if move.first_action is None else {"kind": "first", "action": move.first_action}
            _patiently(partial(send, **turn | opening))
        _patiently(partial(send, kind="move", **turn))

    for move in moves[:1]:
        take(move)
    if not stage.moves.exclude(error="").exists():
        Move.objects.bulk_create(moves[1:])
    for move in failing:  # The view then meets the same fault, and stores it.
        take(move)
    if not (moves or failing):
        _patiently(send)


def _choice(game: Game, losses: list[float], number: int, knows: bool, rng: random.Random) -> Move:
    own = losses.index(0) if rng.random() < AGREEING[knows] else rng.randrange(len(losses))
    asked = game.when == "after" or (game.when == "asked" and rng.random() < ASKING)
    advice = game.advised(losses, number) if game.is_open(asked) and rng.random() < FOLLOWING else None
    move = Move(stage_id=game.stage.pk, number=number, asked=asked, action=own if advice is None else advice)
    move.first_action, move.rt_ms = own if game.when == "after" else None, rng.lognormvariate(6.6, 0.4)
    return move


def _patiently(ask: Callable[[], T]) -> T:
    """The processes that hold games take some seconds to start."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            return ask()
        time.sleep(0.2)
    raise StudyError("the games cannot be played here. The messages above say why")
