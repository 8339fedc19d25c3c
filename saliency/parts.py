"""A clip in parts, for a page that lays them out itself: the game, and each display that does not lie on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.environments.frames import Screen
from saliency.displays.kinds import LABELS, Arrays, kind_of, named
from saliency.drawing import beside
from saliency.drawing.painting import detail
from saliency.drawing.video import ZOOM, write_video
from saliency.explanation import Explanation
from saliency.rendering import Rendered, pause_frames
from saliency.scale import Scale
from saliency.shot import Drawable, layers

MOST_CHANGES = 3000  # of words or bars in one clip. In a longer one they change less often
State = str | list[tuple[str, float]]  # words, or each bar's label with its share of the set's longest


@dataclass(frozen=True)
class Film:
    file: Path
    made: Rendered
    heading: str = ""


@dataclass(frozen=True)
class Timeline:
    changes: list[tuple[float, State]]  # each with the second from which it holds
    signed: bool


def has_parts(shots: Sequence[Drawable], explanation: Explanation) -> bool:
    return detail(explanation, shots[0].scores) > 1


def render_parts(
    shots: Sequence[Drawable], explanation: Explanation, scale: Scale, folder: Path
) -> list[Film | Timeline]:
    """The game comes first. All films have the same frames as `render` would give."""
    fps, large = shots[0].fps, shots[0].large
    pause, rows = pause_frames(fps), [_rows(shot, explanation) for shot in shots]
    names = beside.among(list(rows[0][0]))
    written = named(names, "bars", "text")

    def film(name: str) -> Film:
        labels = {str(row.get(LABELS + name, "")) for some in rows for row in some}
        heading, file = labels.pop() if len(labels) == 1 else "", folder / f"part-{name}.mp4"
        pictures = _pictures(shots, explanation, scale, name, pause, labelled=not heading)
        zoom = 1 if large else ZOOM // beside.DETAIL if name else ZOOM
        width, height, count = write_video(pictures, fps, file, zoom)
        return Film(file, Rendered(width=width, height=height, frames=count, fps=fps), heading)

    def timeline(name: str) -> Timeline:
        changes: list[tuple[float, State]] = []
        frame = 0
        for some in rows:
            for row in some:
                state = _state(row, name, scale)
                if not changes or changes[-1][1] != state:
                    changes.append((round(frame / fps, 3), state))
                frame += shots[0].frames_per_step
            frame += pause
        kept = changes[:: -(-len(changes) // MOST_CHANGES)]
        return Timeline(kept if kept[-1] is changes[-1] else [*kept, changes[-1]], name in scale.signed)

    return [*map(film, ["", *(name for name in names if name not in written)]), *map(timeline, written)]


def _rows(shot: Drawable, explanation: Explanation) -> list[Arrays]:
    assert shot.scores
    shown = shot.scores.span(shot.start, shot.stop).displayed(explanation)
    return [shown.row(step) for step in range(shot.start, shot.stop)]


def _state(row: Arrays, name: str, scale: Scale) -> State:
    if kind_of(name) == "text":
        return str(row[name])
    shares = np.clip(row[name] / (scale.top(name) or 1), -1, 1)
    return [(str(label), round(float(s), 3)) for label, s in zip(row[LABELS + name], shares, strict=True) if label]


def _pictures(
    shots: Sequence[Drawable], explanation: Explanation, scale: Scale, name: str, pause: int, *, labelled: bool
) -> Iterator[Screen]:
    """Of the display with this name, or without one, of the game."""
    gap: list[Screen] = []
    for shot in shots:
        yield from gap
        for paint, game, row, ring in layers(shot, explanation, scale):
            assert row
            if name:
                shown = row if labelled else row | {LABELS + name: np.array("")}
                view, fineness = shot.preprocessing, shot.fineness(explanation)
                picture = beside.column(game, shown, name, explanation, scale, view, fineness)
            else:
                picture = paint.game(game, row, ring)
            yield picture
        gap = [np.zeros_like(picture)] * pause
