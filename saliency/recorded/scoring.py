"""Turns a recorded array into scores, which are then drawn as any method's are. An error's words follow the file's
name."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agents.recorded.game import RecordedGame
from saliency.displays.kinds import OVER_PICTURE, REAL, Arrays, Bars, Display, Heat, Picture, Text, as_arrays
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.recorded.shapes import LABELS, shown_as
from saliency.scores import Scores, stack
from saliency.shams.borrowing import matched
from saliency.shams.maps import motion_glow


def recorded_scores(game: RecordedGame, start: int, stop: int, scoring: Scoring) -> Scores:
    name, rows = scoring.arguments["array"], list[Arrays]()
    try:
        for display in _displays(game, name, range(start, stop)):
            rows.append(as_arrays(display))
    except SaliencyError as error:
        raise SaliencyError(f"cannot show {name!r} at step {start + len(rows)}: it gives {error}") from None
    return Scores(scoring, start, stack(rows))


def sham_scores(game: RecordedGame, real: Scores, lent: Scores, scoring: Scoring, lot: int) -> Scores:
    """Of a map or of bars. `lent` are another moment's scores, or where a set has only one, the real ones again."""
    rng, name = np.random.default_rng([lot, real.start, 2]), OVER_PICTURE if OVER_PICTURE in real.arrays else "bars"
    if scoring.arguments["sham"] == "motion":
        frames = game.frames(range(max(real.start - 1, 0), real.stop))
        shape, rows = real[name].shape[1:], (0, game.frame_size[0])
        glows = [motion_glow(picture, before, rows, shape) for before, picture in pairwise(frames)]
        glow = np.stack(glows[:1] * (len(real) - len(glows)) + glows)
        return Scores(
            scoring,
            real.start,
            {name: glow} | ({REAL + name: real[name]} if scoring.arguments["match_brightness"] else {}),
        )
    # Backwards, so that even a pattern from the same moment does not flare when the real one does.
    pattern = np.abs(lent[name][np.linspace(len(lent) - 1, 0, len(real)).round().astype(int)])
    shifts = [max(1, round(side * rng.uniform(0.25, 0.75))) for side in pattern.shape[1:]]
    moved = np.roll(pattern, shifts, axis=tuple(range(1, pattern.ndim)))
    return Scores(scoring, real.start, {**real.arrays, name: matched(moved, real[name])})


def _displays(game: RecordedGame, name: str, steps: range) -> Iterator[Display]:
    track, rows = game.tracks[name], game.archive.rows(name, steps)
    match shown_as(track):
        case "heat":
            return (Heat(row.reshape(row.shape[:2]), over="picture") for row in rows)
        case "picture":
            return map(Picture, game.pictures(name, steps))
        case "text":
            return (Text(_text(row)) for row in rows)
    labels = _labels(game, name, track.shape)
    if name == "values":  # an action that is not allowed has no bar
        rows = (np.where(np.isneginf(row), 0, row) for row in rows)
    return (Bars(dict(zip(labels, row.ravel(), strict=True))) for row in rows)


def _labels(game: RecordedGame, name: str, shape: tuple[int, ...]) -> list[str]:
    count, header = shape[0] if shape else 1, game.archive.headers.get(LABELS.format(name))
    if header and header.shape == (count,) and header.dtype.kind in "US":
        labels = list(map(_text, game.archive.whole(LABELS.format(name))))
    elif header:
        raise SaliencyError(f"{count} bars, so {LABELS.format(name)!r} must be a list of {count} texts")
    elif name == "values" and game.action_names:
        labels = list(game.action_names)
    else:
        labels = [name] if count == 1 else [str(number + 1) for number in range(count)]
    repeated = len(set(labels)) < count
    return [f"{label[:54]} ({number + 1})" for number, label in enumerate(labels)] if repeated else labels


def _text(cell: NDArray[np.generic]) -> str:
    words = cell.item()
    return words.decode(errors="replace") if isinstance(words, bytes) else str(words)
