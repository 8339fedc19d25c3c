"""A stimulus as a participant's page gets it. Nothing here may tell the answer, the agent or the condition."""

import itertools
import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from studies.participant.layout import Position, SideLayout, laid_out
from studies.protocols.content import Side
from studies.protocols.frozen import FrozenProtocol
from studies.protocols.parts import ShownPart
from studies.tasks.compare_agents import TITLES
from studies.texts.language import gettext, translated

MEDIA = secrets.token_hex(16)  # stands for the start of a stage's addresses, in HTML that is shared between people


def described(protocol: FrozenProtocol, part: ShownPart, flipped: bool, view: int = 0) -> dict[str, Any]:
    """For stimulus.html. A panel that the part leaves out keeps its room."""
    shown, keys, free = part.views[view], part.keys, part.keys.player == "free"
    laid, numbers = laid_out(protocol, shown), itertools.count(part.file_starts[view])
    layout, titles = laid.layout, (*_titles(protocol, part, flipped), "", "")

    def panels(side: Side) -> Iterator[dict[str, Any] | None]:
        pictures = [panel for panel in side.panels if panel.files and keys.shows(panel.heading)]
        first_video = next((panel for panel in pictures if panel.seconds), None)
        for number, panel in enumerate(side.panels, start=1):
            if not keys.shows(panel.heading):
                yield None
                continue
            addresses = [f"{MEDIA}{next(numbers)}" for _ in panel.files]
            yield {
                "is": panel,
                "number": number,
                "addresses": addresses,
                "transport": free and panel is first_video,
                "last": bool(pictures) and panel is pictures[-1],  # on which a task's overlay lies
            }

    def filled(side: Side, shares: dict[Position, float], room: SideLayout, title: str) -> dict[str, Any]:
        held = dict(zip(shares, panels(side), strict=True))
        return {
            "title": gettext(title),
            "caption": translated(side.footnote) if keys.shows("") else "",
            "count": len(side.panels),
            "stills": side.stills,
            "in_a_row": room.stills,
            "room": json.dumps({"caption": room.caption}),
            "places": [
                {"panel": held.get(position), "share": shares.get(position, 0), "room": json.dumps(asdict(place))}
                for position, place in room.places.items()
            ],
        }

    arranged = shown.content.arranged(part.swapped(flipped))
    sides = [(side, laid.sides[number], layout.sides[number]) for number, side in arranged]
    sides += [(Side(panels=()), {}, room) for room in layout.sides[len(sides) :]]
    return {
        "sides": [filled(*side, title) for side, title in zip(sides, titles, strict=False)],
        "legend": shown.content.legend,
        "room": json.dumps({"legends": layout.legends, "free": free}),
        "picture": gettext(part.trials.asking.picture),
        "moving": part.contents[view].seconds > 0,
        "first_panel": sum(its < view for its, _, _ in part.panels(flipped)),
        "wide": layout.wide,
        "rests": part.rests,
    }


def _titles(protocol: FrozenProtocol, part: ShownPart, flipped: bool) -> tuple[str, ...]:
    if part.trials.asking.titles or len(part.shown.content.sides) > 1:
        return part.trials.asking.titles or TITLES
    return (protocol.study.clips[part.trials.clips].title(part.shown.scene, flipped),)
