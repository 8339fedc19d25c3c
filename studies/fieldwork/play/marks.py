"""A game's moves as cells of the export."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from analysis.reliance import advice_columns
from studies.errors import BadAnswer
from studies.fieldwork.play.games import Game, game_at
from studies.fieldwork.responses.marking import Marked
from studies.models import Move, Participant, Response, Stage
from studies.studyfile.flow import Trials
from studies.tasks.play import ADVICE_COLUMNS, Play
from studies.texts.language import gettext

MEANS = ("agreement", "value_loss", "asked", *ADVICE_COLUMNS)


def move_cells(game: Game, move: Move) -> dict[str, Any]:
    """Of a move that was made. An action is right if it ties with the agent's own."""
    assert move.action is not None
    first, best = move.first_action, move.losses.index(0)
    cells: dict[str, Any] = advice_columns(first, move.advice, move.action, best)
    if first is not None and move.losses[first] <= game.tie:
        kept = None if cells["advice_correct"] else move.action == first
        cells |= {"first_correct": True, "rair": None, "rsr": kept}
    return cells | {
        "move": move.number + 1,
        "action": move.action,
        "reward": move.reward,
        "agent_action": best,
        "advice": move.advice,
        "value_loss": round(move.losses[move.action], 6),
        "rt_ms": move.rt_ms,
        "agreement": move.losses[move.action] <= game.tie,
        "asked": move.asked if game.when == "asked" else None,
        "first_action": first,
    }


def game_score(trials: Trials, cells: Mapping[str, Any]) -> float | None:
    """From a trial's stored cells. It counts as points."""
    return cells.get("score") if trials.task == Play.name else None


def with_game(marked: Marked, participant: Participant, stage: Stage, part: int) -> Marked:
    """Adds the cells of the game that this part has, if it has one. The stored moves decide, and not the page."""
    if (game := game_at(participant, stage)) is None or part != game.trials.main_place:
        return marked
    rows = list(Move.objects.filter(stage=stage.pk).order_by("number"))
    moves = [move_cells(game, row) for row in rows if row.action is not None]
    cells: dict[str, Any] = {"seed": game.seed, "moves": len(moves)}
    if rows and rows[-1].last:
        cells["score"] = round(sum(move["reward"] for move in moves), 9)
        cells["regret"] = round(sum(move["value_loss"] for move in moves), 6)
        defined = {name: [move[name] for move in moves if move[name] is not None] for name in MEANS}
        cells |= {name: round(fmean(values), 6) for name, values in defined.items() if values}
        return replace(marked, data=marked.data | cells, status=Response.Status.ANSWERED)
    if not (error := rows[-1].error if rows else "") and marked.status != Response.Status.PLAYBACK_FAILURE:
        raise BadAnswer(gettext("Please finish the game first."))
    cells["game_error"] = error or "the browser could not show the game."
    return replace(marked, data=marked.data | cells, status=Response.Status.PLAYBACK_FAILURE, rt_ms=None)
