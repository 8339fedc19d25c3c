"""`select: failures` for recordings, which say themselves where they went wrong. Errors follow the file's name."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from agents.environments.frames import Screen
from agents.moments.outcomes import Loss, endings, picture_cues
from agents.moments.prospecting import Find
from agents.moments.survey import THUMBNAIL
from agents.recorded.game import RecordedGame
from agents.recorded.losses import failed_steps
from agents.recorded.picking import Picking


def thumbnail(frame: Screen) -> NDArray[np.float64]:
    small = Image.fromarray(frame).convert("F").resize(THUMBNAIL, Image.Resampling.BOX)
    return (np.asarray(small, np.float64).ravel() / 255).round(5)


def outcome_finds(game: RecordedGame, picking: Picking, taken: Sequence[tuple[int, int]]) -> Iterator[Find]:
    """The game's failures and safe moments that overlap nothing `taken`."""
    failed, length, found = failed_steps(game), picking.clip_steps, []
    for steps in game.games:
        losses = [Loss(step + 1, step + 1) for step in steps if failed[step]]
        for stop, end, answer in endings(losses, steps, length, picking.horizon_steps, picking.fps):
            if not any(stop - length < until and start < end for start, until in taken):
                found.append((stop, end, answer))
    wanted = sorted({stop - back for stop, _, _ in found for back in (1, 2)})
    small = dict(zip(wanted, map(thumbnail, game.frames(wanted)), strict=True))
    for stop, end, answer in found:
        keys = {
            "start": stop - length,
            "stop": stop,
            "end": end,
            "answer": answer,
            "thumbnail": small[stop - 1].tolist(),
        }
        yield Find(**keys, merit=0, player=None, blind={}, cues=picture_cues(small[stop - 2], small[stop - 1]))
