"""A stimulus as a participant's page gets it. Nothing here may tell the answer, the agent or the condition."""

import itertools
import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from studies.participant.layout import Position, SideLayout, laid_out
from studies.protocols.content import Side
from studies.protocols.frozen import FrozenProtocol, Shown
from studies.studyfile.flow import Trials
from studies.tasks.compare_agents import TITLES
from studies.texts.language import gettext
from studies.texts.retelling import retold

MEDIA = secrets.token_hex(16)  # stands for the start of a stage's addresses, in HTML that is shared between people


def files(trials: Trials, shown: Shown, flipped: bool) -> list[str]:
    """In the order of their addresses."""
    return [file for side in _sides(trials, shown, flipped) for panel in side.panels for file in panel.files]


def described(protocol: FrozenProtocol, trials: Trials, shown: Shown, flipped: bool, first: int) -> dict[str, Any]:
    """For stimulus.html. The addresses are numbered from `first`."""
    laid, numbers = laid_out(protocol, shown), itertools.count(first)
    layout, titles = laid.layout, (*_titles(protocol, trials, shown, flipped), "", "")

    def panels(side: Side) -> Iterator[dict[str, Any]]:
        first_video = next((panel for panel in side.panels if panel.seconds), None)
        for number, panel in enumerate(side.panels, start=1):
            addresses = [f"{MEDIA}{next(numbers)}" for _ in panel.files]
            transport = trials.player == "free" and panel is first_video
            yield {"is": panel, "number": number, "addresses": addresses, "transport": transport}

    def filled(side: Side, shares: dict[Position, float], room: SideLayout, title: str) -> dict[str, Any]:
        held = dict(zip(shares, panels(side), strict=True))
        return {
            "title": gettext(title),
            "caption": retold(side.footnote),
            "count": len(side.panels),
            "stills": side.stills,
            "in_a_row": room.stills,
            "room": json.dumps({"caption": room.caption}),
            "places": [
                {"panel": held.get(position), "share": shares.get(position, 0), "room": json.dumps(asdict(place))}
                for position, place in room.places.items()
            ],
        }

    arranged = shown.content.arranged(flipped and trials.asking.flips)
    sides = [(side, laid.sides[number], layout.sides[number]) for number, side in arranged]
    sides += [(Side(panels=()), {}, room) for room in layout.sides[len(sides) :]]
    return {
        "sides": [filled(*side, title) for side, title in zip(sides, titles, strict=False)],
        "legend": shown.content.legend,
        "room": json.dumps({"legends": layout.legends, "free": trials.player == "free"}),
        "picture": gettext(trials.asking.picture),
        "moving": shown.content.seconds > 0,
        "wide": layout.wide,
    }


def _titles(protocol: FrozenProtocol, trials: Trials, shown: Shown, flipped: bool) -> tuple[str, ...]:
    if trials.asking.titles or len(shown.content.sides) > 1:
        return trials.asking.titles or TITLES
    return (protocol.study.clips[trials.clips].title(shown.scene, flipped),)


def _sides(trials: Trials, shown: Shown, flipped: bool) -> list[Side]:
    return [side for _, side in shown.content.arranged(flipped and trials.asking.flips)]
