"""The one call that a game's page makes. No reply tells the seed, a later state, or advice that is not yet open."""

import base64
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from saliency.live.hosts import Unavailable
from saliency.live.states import Chart, Figure, State
from studies.fieldwork.play import moving
from studies.fieldwork.play.games import Game
from studies.fieldwork.play.processes import adviser_of, hosts
from studies.participant.taking_part import call
from studies.protocols.content import Bar, BarChart, Panel
from studies.tasks.play import label
from studies.texts.language import gettext, number


@call
def play(request: HttpRequest, token: str) -> HttpResponse:
    try:
        with hosts.admitted():
            standing = moving.take(token, moving.Turn.parse(request.body))
            return JsonResponse({"game": standing and _described(standing)})
    except Unavailable:
        return JsonResponse({"busy": True})


def _described(standing: moving.Standing) -> dict[str, Any]:
    game, progress, state, advice = standing.game, standing.progress, standing.state, standing.advice
    ended = progress.over or progress.failed
    awaited = "" if ended or progress.asked else {"asked": "ask", "after": "first"}.get(game.when, "")
    if progress.failed:
        words = gettext("This game cannot go on. That is not your fault.")
    elif ended:
        words = gettext("The game is over.")
    elif advice is not None:
        words = gettext("The agent advises: {action}", action=label(game.shown.scene.options[advice]))
    else:
        words = gettext("Choose first. Then you see the agent's advice.") if awaited == "first" else ""
    return {
        "number": len(progress.actions),
        "left": game.task.moves - len(progress.actions),
        "score": number(round(sum(progress.rewards), 2)),
        "over": ended,
        "stored": standing.stored,
        "awaited": awaited,
        "first": progress.first_action,
        "advice": advice,
        "words": words,
        "pictures": [base64.b64encode(picture).decode() for picture in pictures(state)] if state else [],
        "aside": aside(game, state) if state and not ended and game.is_open(progress.asked) else "",
    }


def pictures(state: State) -> list[bytes]:
    return [state.picture, *(panel.png for panel in state.panels if isinstance(panel, Figure))]


def aside(game: Game, state: State, address: str = "") -> str:
    """The panels beside the game, with the legend. A picture's place among `pictures` ends its `address`."""
    content, places, panels = game.shown.content, iter(range(1, 100)), list[dict[str, Any]]()
    if not (state.panels or content.legend):
        return ""
    for panel in state.panels:
        if isinstance(panel, Figure):
            panels.append({"heading": panel.heading, "picture": next(places)})
        elif isinstance(panel, Chart):
            panels.append({"bars": Panel(kind="bars", chart=_chart(game, panel))})
        else:
            panels.append({"words": panel})
    return render_to_string("participant/aside.html", {"panels": panels, "legend": content.legend, "address": address})


def _chart(game: Game, chart: Chart) -> BarChart:
    explanation = adviser_of(game).explanation
    bars = (
        Bar(label=name, share=share, value=f"{value:.0%}" * explanation.shown.percent)
        for name, value, share in chart.bars
    )
    return BarChart(bars=tuple(bars), signed=chart.signed, colours=(explanation.colour, explanation.second_colour))
