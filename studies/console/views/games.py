"""Replays of the games that people have played. A game tells its player's condition and success, so those of the main
study stay hidden for as long as its outcomes do."""

from django.core.paginator import Paginator
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from saliency.live.hosts import GameFailed, Unavailable
from saliency.live.states import State
from studies.console.access import Visit, member
from studies.fieldwork import outcomes
from studies.fieldwork.play.games import Game, game_at
from studies.fieldwork.play.marks import move_cells
from studies.fieldwork.play.processes import state_of
from studies.models import Move, Pool, Role, Stage
from studies.participant import playing
from studies.tasks.play import label

PAGE_GAMES = 100
NAMED = {"person": "participant__pseudonym", "item": "stimulus__item__name"}


@member(Role.ANALYST)
def games(visit: Visit) -> HttpResponse:
    asked = {key: text for key in NAMED if (text := visit.request.GET.get(key, "").replace("\0", "").strip())}
    stages = _played(visit).filter(**{NAMED[key]: text for key, text in asked.items()})
    made = Count("moves", filter=Q(moves__action__isnull=False))
    stages = stages.annotate(made=made, score=Sum("moves__reward"), error=Max("moves__error"))
    stages = stages.annotate(ended=Count("moves", filter=Q(moves__last=True))).select_related("stimulus__item")
    pages = Paginator(stages.order_by("-participant", "position"), PAGE_GAMES).get_page(visit.request.GET.get("page"))
    return visit.page("games", pages=pages, asked=asked, hidden=outcomes.hidden(visit.study))


@member(Role.ANALYST)
def replay(visit: Visit, pk: int, made: int) -> HttpResponse:
    """The game after `made` moves, as its player saw it. With `?picture=` it is one of that state's pictures."""
    stage = get_object_or_404(_played(visit), pk=pk)
    moves = list(stage.moves.exclude(action=None).order_by("number"))
    if (game := game_at(stage.participant, stage)) is None or made > len(moves):
        raise Http404
    state, trouble = _state(game, moves, made)
    if (place := visit.request.GET.get("picture")) is not None:
        pictures = {str(at): picture for at, picture in enumerate(playing.pictures(state) if state else ())}
        if place not in pictures:
            raise Http404
        return HttpResponse(pictures[place], "image/png")
    names = dict(enumerate(map(label, game.shown.scene.options)))
    rows = [move_cells(game, move) for move in moves]
    rows = [row | {key: names.get(row[key], "") for key in ("action", "agent_action", "advice")} for row in rows]
    shown = state and not state.over and _was_open(game, moves, made)
    return visit.page(
        "replay",
        game=game,
        made=made,
        rows=rows,
        now=rows[made] if made < len(rows) else None,
        trouble=trouble,
        aside=playing.aside(game, state, "?picture=") if state and shown else "",
        error=stage.moves.exclude(error="").values_list("error", flat=True).first(),
    )


def _played(visit: Visit) -> QuerySet[Stage]:
    begun = Move.objects.filter(stage__participant__study=visit.study).values("stage")
    stages = Stage.objects.filter(pk__in=begun).select_related("participant")
    return stages.exclude(participant__pool=Pool.REAL) if outcomes.hidden(visit.study) else stages


def _was_open(game: Game, moves: list[Move], made: int) -> bool:
    return game.is_open(made < len(moves) and moves[made].asked)


def _state(game: Game, moves: list[Move], made: int) -> tuple[State | None, str]:
    actions, rewards = [move.action or 0 for move in moves[:made]], [move.reward for move in moves[:made]]
    try:
        return state_of(game, actions, rewards, explained=_was_open(game, moves, made), key=-game.stage.pk), ""
    except GameFailed as error:
        return None, f"This state cannot be shown: {error}"
    except Unavailable:
        return None, "The processes that hold games are starting or busy. Please reload in a moment."
