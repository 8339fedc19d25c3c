"""Stores what a method shows beside the game as panels of their own, which a page plays in step."""

from collections.abc import Callable, Sequence

from agents.environments.actions import action_labels, action_message
from agents.environments.naming import features_of
from agents.messages import dump
from saliency.displays.kinds import messages_in
from saliency.explanation import Explanation
from saliency.parts import Film, Timeline
from saliency.rendering import caption
from saliency.shot import Drawable, Shot
from studies.jobs.rendering.pictures import store_thumbnail
from studies.protocols.content import Bar, BarChart, Drawn, Panel, Side, timeline_of
from studies.storage.files import store


def as_messages(shots: Sequence[Drawable]) -> Callable[[str], str]:
    """Scores hold English. The function gives the message for words of ours in them, and any others as they are."""
    if not isinstance(first := shots[0], Shot):
        return action_message  # a researcher's recording has none but the actions, which have to read as their buttons
    ours = [message for shot in shots if shot.scores for message in messages_in(shot.scores.arrays)]
    if first.scores:
        ours += [*features_of(first.agent.spec), *action_labels(first.agent.spec)]
    known = {str(message): message for message in ours}
    return lambda text: known.get(text, text)


def captioned(panels: tuple[Panel, ...], shots: Sequence[Drawable], explanation: Explanation) -> Side:
    return Side(panels=panels, caption=as_messages(shots[-1:])(caption(shots[-1], explanation)))


def store_parts(
    name: str, parts: Sequence[Film | Timeline], shots: Sequence[Drawable], explanation: Explanation
) -> Drawn:
    message = as_messages(shots)
    panels = tuple(
        store_video(f"{name}-{number}", part, message(part.heading))
        if isinstance(part, Film)
        else _written(part, explanation, message)
        for number, part in enumerate(parts)
    )
    game = next(part for part in parts if isinstance(part, Film))
    return Drawn(captioned(panels, shots, explanation), store_thumbnail(name, game.file))


def store_video(name: str, film: Film, heading: str = "") -> Panel:
    size = {"width": film.made.width, "height": film.made.height, "seconds": film.made.frames / film.made.fps}
    return Panel(kind="video", file=store(f"{name}.mp4", film.file), heading=heading, **size)


def _written(part: Timeline, explanation: Explanation, message: Callable[[str], str]) -> Panel:
    """At rest it shows its last step."""
    timeline, last = timeline_of(part.changes, lambda text: dump(message(text))), part.changes[-1][1]
    if isinstance(last, str):
        markdown_file = explanation.from_files and explanation.shown.whole_clip and len(part.changes) == 1
        return Panel(kind="text", text=message(last), timeline="" if markdown_file else timeline)
    bars, colours = (
        tuple(Bar(label=message(label), share=share) for label, share in last),
        (explanation.colour, explanation.second_colour),
    )
    return Panel(kind="bars", chart=BarChart(bars=bars, signed=part.signed, colours=colours), timeline=timeline)
