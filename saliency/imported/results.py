"""Turns the files that answer a moment into scores, which are then drawn as any method's are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from agents.playing.replaying import pictures, replay
from saliency.clip import Clip
from saliency.displays.kinds import LABELS, OVER_INPUT, OVER_PICTURE, Arrays
from saliency.drawing.beside import DETAIL
from saliency.drawing.geometry import resized
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.imported import formats
from saliency.methods.imported import HEAT
from saliency.scores import Scores
from saliency.shams.maps import imitate
from saliency.shot import Shot


@dataclass(frozen=True)
class ResultFile:
    name: str  # in the study's folder
    path: Path


def imported_scores(
    shot: Shot, scoring: Scoring, files: Sequence[ResultFile], lent: ResultFile | None = None
) -> Scores:
    """For a sham, `files` are those of the real map, and an unrelated one takes its pattern from the map `lent`."""
    real = Scores(scoring.wrapped, shot.start, _arrays(shot, scoring.wrapped, files))
    if not scoring.like:
        return real
    other = real
    if lent:
        ((name, maps),) = real.arrays.items()
        other = Scores(scoring.like, shot.start, {name: _pattern(lent, maps.shape)})
    clip = Clip(shot.agent, shot.recording.seed, shot.start, replay(shot.agent, shot.recording, shot.start, shot.stop))
    return Scores(scoring, shot.start, imitate(clip, (real, other), **scoring.arguments))


def _arrays(shot: Shot, scoring: Scoring, files: Sequence[ResultFile]) -> Arrays:
    steps, screen = len(shot), next(pictures(shot.agent, shot.recording, shot.start, shot.stop)).shape[:2]
    column, arrays = (DETAIL * screen[1], DETAIL * screen[0]), {}
    for file in files:
        suffix, picture = PurePosixPath(file.name).suffix.lower(), "picture.2" if "picture" in arrays else "picture"
        with _named(file):
            if suffix == HEAT:
                maps = formats.maps(file.path, steps)
                over = scoring.arguments["over"] or ("picture" if maps.shape[1:] == screen else "input")
                arrays[OVER_PICTURE if over == "picture" else OVER_INPUT] = maps
            elif suffix == ".md":
                arrays["text"] = np.full(steps, formats.words(file.path))
            else:
                fps = shot.agent.spec.emulator.steps_per_second
                still = suffix == ".png"
                rgb = formats.still(file.path, steps, column) if still else formats.video(file.path, steps, fps, column)
                arrays |= {picture: rgb, LABELS + picture: np.full(steps, "")}
    return arrays


def _pattern(file: ResultFile, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Backwards, so that even where a study has only one moment, its sham does not flare when the real map does."""
    with _named(file):
        maps = formats.maps(file.path, None)
    maps /= np.abs(maps).max() or 1  # resizing has only 32 bits
    chosen = maps[np.linspace(len(maps) - 1, 0, shape[0]).round().astype(int)]
    return np.stack([resized(one, shape[1:]) for one in chosen]).astype(np.float64)


@contextmanager
def _named(file: ResultFile) -> Iterator[None]:
    try:
        yield
    except SaliencyError as error:
        raise SaliencyError(f"{file.name} {error}.") from None
