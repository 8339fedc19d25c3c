"""Clips and stills for participants."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from agents.environments.frames import Screen
from agents.spec import Frozen
from saliency.drawing.video import write_video
from saliency.errors import SaliencyError
from saliency.explanation import STILLS, Explanation
from saliency.scale import Scale, colour_scale
from saliency.shot import Drawable, frames

PAUSE_SECONDS = 0.4  # of black between the shots of a summary, so that a cut is not taken for a jump in the game
BAND = 80  # pixels below a numbered still


class Rendered(Frozen):
    width: int
    height: int
    frames: int
    fps: float
    caption: str = ""  # the surrogate's rule at the last step, with its outcome withheld


def render(shots: Sequence[Drawable], explanation: Explanation, scale: Scale | None, out: Path) -> Rendered:
    """Writes an MP4 with every frame of the steps, at the game's speed. Several shots are joined into a summary. With
    no scale, these shots get one of their own."""
    rates = {shot.fps for shot in shots}
    if len(rates) != 1:
        raise SaliencyError("a video needs at least one shot, and all its shots need the same steps per second.")
    fps = rates.pop()
    scale = scale or colour_scale(explanation, (s.scores.span(s.start, s.stop) for s in shots if s.scores))
    pictures = _joined(shots, explanation, scale, pause_frames(fps))
    zoom = shots[0].zoom(explanation)
    width, height, count = write_video(pictures, fps, Path(out), zoom)
    return Rendered(width=width, height=height, frames=count, fps=fps, caption=caption(shots[-1], explanation))


def pause_frames(fps: float) -> int:
    return max(1, round(PAUSE_SECONDS * fps))


def render_stills(
    shot: Drawable, explanation: Explanation, scale: Scale | None, count: int = STILLS
) -> list[Image.Image]:
    """Evenly spaced pictures, as large as the clip. The last is the clip's last frame. With `still_gap`, each has
    its number on a band below it."""
    steps = still_steps(shot, count, explanation)
    drawn = dict(zip(sorted(set(steps)), frames(shot, explanation, scale, steps), strict=True))
    stills = [enlarge(drawn[step], shot.zoom(explanation)) for step in steps]
    if explanation.still_gap is None:
        return stills
    return [_numbered(still, number) for number, still in enumerate(stills, start=1)]


def still_steps(shot: Drawable, count: int, explanation: Explanation | None = None) -> list[int]:
    if count < 1:
        raise SaliencyError(f"the number of stills is at least 1, not {count}.")
    first = (
        explanation.first_still_at(shot.steps_per_second, shot.start, shot.stop, count) if explanation else shot.start
    )
    return sorted(np.linspace(shot.stop - 1, first, count).round().astype(int).tolist())


def caption(shot: Drawable, explanation: Explanation) -> str:
    return shot.scores.caption(shot.stop - 1, explanation) if explanation.method and shot.scores else ""


def enlarge(picture: Screen, zoom: int) -> Image.Image:
    return Image.fromarray(picture).resize((zoom * picture.shape[1], zoom * picture.shape[0]), Image.Resampling.NEAREST)


def _numbered(still: Image.Image, number: int) -> Image.Image:
    """A digit needs no translating, and points in no direction that could be taken for an answer."""
    banded = ImageOps.expand(still, (0, 0, 0, BAND), "black")
    middle = (still.width // 2, still.height + BAND // 2)
    ImageDraw.Draw(banded).text(middle, str(number), "white", ImageFont.load_default(68), "mm", stroke_width=1)
    return banded


def _joined(shots: Sequence[Drawable], explanation: Explanation, scale: Scale, pause: int) -> Iterator[Screen]:
    gap: list[Screen] = []
    for shot in shots:
        yield from gap
        for picture in frames(shot, explanation, scale):
            yield picture
        gap = [np.zeros_like(picture)] * pause
