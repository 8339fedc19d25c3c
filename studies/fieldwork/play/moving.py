"""Takes a move. What a move leads to is shown only once the move is stored, so nobody can try one and take it back."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from django.db import connection
from pydantic import Field

from saliency.live.hosts import GameFailed
from saliency.live.states import State
from studies.database import writing
from studies.errors import BadAnswer
from studies.fieldwork import access
from studies.fieldwork.play.games import Game, game_at
from studies.fieldwork.play.processes import state_of
from studies.fieldwork.responses.answers import Milliseconds, Sent
from studies.fieldwork.statements import stages_from
from studies.models import Move, Participant
from studies.texts.language import activate, gettext

log = logging.getLogger(__name__)


class Turn(Sent):
    """What a game's page sends. All kinds are safe to repeat, since each names the move that it is about."""

    position: int = Field(ge=0, le=10**6)
    kind: Literal["look", "ask", "first", "move"] = "look"
    number: int = Field(0, ge=0, le=10**6)  # the moves that the page has seen made
    action: int = Field(0, ge=0)
    rt_ms: Milliseconds | None = None


class Progress(NamedTuple):
    """What the stored rows say of a game."""

    actions: tuple[int, ...] = ()
    rewards: tuple[float, ...] = ()
    asked: bool = False  # about the move that is to come
    first_action: int | None = None
    over: bool = False
    failed: bool = False

    @classmethod
    def of(cls, game: Game) -> "Progress":
        if not (found := _rows(game, 0)):
            return cls()
        made = [(action, reward) for action, reward, *_ in found if action is not None]
        action, _, asked, first, last, error = found[-1]
        asked, first = (bool(asked), first) if action is None else (False, None)
        return cls(tuple(one[0] for one in made), tuple(one[1] for one in made), asked, first, bool(last), bool(error))


@dataclass(frozen=True)
class Standing:
    """What a person may see now. A game that has failed has no state."""

    game: Game
    progress: Progress
    state: State | None
    stored: bool = True  # False if the page's action is not the one that stands, as when another tab came first

    @property
    def advice(self) -> int | None:
        game, state = self.game, self.state
        if state is None or state.over or not game.is_open(self.progress.asked):
            return None
        return game.advised(state.losses, len(self.progress.actions))


def take(token: str, sent: Turn) -> Standing | None:
    """None if the person is at no such game any more."""
    participant = access.by_link(token)
    stage = stages_from(participant, sent.position, 1).get(sent.position)
    if not (stage and (game := game_at(participant, stage)) and _is_at(participant, game)):
        return None
    activate(game.protocol.bundle.wording)
    if sent.action >= len(game.shown.scene.options):
        raise BadAnswer(gettext("Please choose an answer."))
    progress = Progress.of(game)
    try:
        if sent.kind != "look" and sent.number == len(progress.actions) and not (progress.over or progress.failed):
            if standing := _act(token, game, progress, sent):
                return standing
            progress = Progress.of(game)
        stored = sent.kind != "move" or progress.actions[sent.number : sent.number + 1] == (sent.action,)
        if progress.failed:
            return Standing(game, progress, None)
        explained = game.is_open(progress.asked)
        return Standing(game, progress, state_of(game, progress.actions, progress.rewards, explained=explained), stored)
    except GameFailed as error:
        log.warning("the game %s of %s failed: %s", game.shown.item, game.protocol.study.slug, error)
        if progress.over:
            return Standing(game, progress, None)
        if not _write(token, game, len(progress.actions), error=str(error) or "unknown"):
            with suppress(GameFailed):  # Another tab has moved meanwhile, or the person has left.
                progress = Progress.of(game)
                return Standing(
                    game, progress, state_of(game, progress.actions, progress.rewards, explained=False), False
                )
        return Standing(game, Progress.of(game)._replace(failed=True), None)


def _act(token: str, game: Game, progress: Progress, sent: Turn) -> Standing | None:
    """Returns what follows a move that is now stored."""
    if sent.kind == "move" and (game.when != "after" or progress.asked):
        actions = (*progress.actions, sent.action)
        state = state_of(game, actions, progress.rewards, explained=game.is_open(False))
        if _write(token, game, sent.number, **move_fields(game, sent.number, sent.action, sent.rt_ms, state)):
            return Standing(game, Progress(actions, (*progress.rewards, state.reward), over=state.over), state)
    elif (sent.kind, game.when) in (("ask", "asked"), ("first", "after")):
        _write(token, game, sent.number, asked=True, first_action=sent.action if sent.kind == "first" else None)
    return None


def move_fields(game: Game, number: int, action: int, rt_ms: float | None, after: State) -> dict[str, Any]:
    fields = {"action": action, "reward": after.reward, "losses": after.earlier_losses, "last": after.over}
    advice = game.advised(after.earlier_losses, number)
    return fields | {"advice": advice, "rt_ms": None if rt_ms is None else round(rt_ms, 1)}


def _write(token: str, game: Game, number: int, **fields: Any) -> bool:
    """Fills in the row of that move, unless it is settled. The person's row is locked, so tabs take turns."""
    with writing():
        participant = access.by_link(token, lock=True)
        if not _is_at(participant, game):
            return False
        match _rows(game, number):
            case []:
                Move.objects.create(stage_id=game.stage.pk, number=number, **fields)
            case [(None, *_, "")] if "asked" not in fields:
                Move.objects.filter(stage=game.stage.pk, number=number).update(**fields)
            case _:
                return False
        access.note_answer(participant)
    return True


def _rows(game: Game, start: int) -> list[tuple[Any, ...]]:
    """From that move on. It is written out for the reason that `statements` gives."""
    with connection.cursor() as cursor:
        columns = 'action, reward, asked, first_action, "last", error'
        where = "stage_id = %s AND number >= %s ORDER BY number"
        cursor.execute(f"SELECT {columns} FROM studies_move WHERE {where}", [game.stage.pk, start])
        return list(cursor.fetchall())


def _is_at(participant: Participant, game: Game) -> bool:
    return participant.under_way and (participant.position, participant.part) == (
        game.stage.position,
        game.trials.main_place,
    )
