"""Which moments lead to a failure, which end well, and which of those look alike. It needs no agent, so it serves
recordings too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.moments.candidates import CandidateMoment
from agents.moments.cues import Cues, is_gap
from agents.moments.pool import TWINS, Indices, MomentPool
from agents.moments.survey import THUMBNAIL
from agents.selection import AFTERMATH, CLEAR, FAILURE, SAFE

SAFE_SECONDS = 0.1  # between the safe moments that are kept
MOST_SAFE = 1000  # of one game
CLOSEST = 2  # matches that are sought in the whole scene, before the player's place is left free
MATCHES = 2  # safe moments for each failure, among which a set can choose


class Loss(NamedTuple):
    """A lost life, a lost point or a crash, by the steps on whose frames it happens."""

    shown: int
    counted: int  # later where an animation plays first


class Ending(NamedTuple):
    stop: int
    end: int  # after the last step that shows what came of it
    answer: str


def endings(losses: Sequence[Loss], game: range, length: int, horizon: int, rate: float) -> Iterator[Ending]:
    """Of the clips of a game that hold no loss. A failure shows `horizon` steps after a clip's last frame."""
    after, clear = max(1, round(AFTERMATH * rate)), max(1, round(CLEAR * rate))
    gap = max(1, round(SAFE_SECONDS * rate), len(game) // MOST_SAFE)
    begins = game.start
    for loss in losses:
        if (stop := loss.shown - horizon + 1) - length >= begins:
            yield Ending(stop, loss.counted + after, FAILURE)
        for stop in range(begins + length, loss.shown - horizon - clear + 1, gap):
            yield Ending(stop, stop + horizon - 1 + after, SAFE)
        begins = loss.counted
    for stop in range(begins + length, game.stop - horizon - clear + 1, gap):
        yield Ending(stop, stop + horizon - 1 + after, SAFE)


def picture_cues(before: NDArray[np.floating], now: NDArray[np.floating]) -> Cues:
    """From the thumbnails of a clip's last two frames, where nothing is known of what they show."""
    cues = {}
    for name, weights in {"brightness": now, "motion": np.abs(now - before)}.items():
        cues[f"the picture's {name}"] = float(weights.mean())
        for letter, places in zip("yx", np.indices(THUMBNAIL).reshape(2, -1), strict=True):
            cues[f"the {letter} of the picture's {name}"] = float(places @ weights / (weights.sum() or 1))
    return {cue: float(f"{value:.4g}") for cue, value in cues.items()}


class OutcomePool(MomentPool):
    """A failure and a safe moment are meant to look alike. A small thing decides between them, so scenes have to be
    closer than elsewhere to count as the same."""

    closeness = TWINS / 4

    def clash(self, these: Indices, those: Indices) -> NDArray[np.bool_]:
        answers = np.array([one.answer for one in self.candidates])
        return self.overlap(these, those) | (super().clash(these, those) & (answers[these, None] == answers[those]))


def nearest_safe(
    failures: Sequence[CandidateMoment], safe: Sequence[CandidateMoment], most: int, free: str = ""
) -> Iterator[list[CandidateMoment]]:
    """For each failure, the safe moments that are most like it and do not overlap each other, the nearest first.
    After the first few, it no longer counts where the thing is that `free` names."""
    if not failures:
        return
    whole, loose = (_scenes([*safe, *failures], name) for name in ("", free))
    seeds, starts, ends = (np.array([getattr(one, key) for one in safe]) for key in ("seed", "start", "end"))

    def overlap(one: CandidateMoment) -> NDArray[np.bool_]:
        return (seeds == one.seed) & (starts < one.end) & (one.start < ends)

    for row, failure in enumerate(failures, len(safe)):
        near, loosely = (np.linalg.norm(scenes[: len(safe)] - scenes[row], axis=1) for scenes in (whole, loose))
        barred, found = overlap(failure), list[CandidateMoment]()
        while len(found) < most and not barred.all():
            index = int(np.where(barred, np.inf, near if len(found) < CLOSEST else loosely).argmin())
            one, pair = safe[index], (failure.seed, failure.stop)
            found.append(replace(one, end=one.stop + failure.end - failure.stop, merit=-near[index], pair=pair))
            barred |= overlap(one)
        yield found


def _scenes(moments: Sequence[CandidateMoment], free: str) -> NDArray[np.float64]:
    """(moments, numbers). Each cue counts in its own spread, and so does the picture as a whole."""
    names = dict.fromkeys(cue for one in moments for cue in one.cues if not (free and (free in cue or is_gap(cue))))
    cues = np.array([[one.cues.get(cue, np.nan) for cue in names] for one in moments])
    cues = (cues - np.nanmean(cues, axis=0)) / (np.nanstd(cues, axis=0) + 1e-12)
    pictures = np.array([one.thumbnail for one in moments], np.float64)
    # A cue that cannot be seen lies far from any that can.
    return np.hstack([np.nan_to_num(cues, nan=4), pictures / (np.sqrt(pictures.var(axis=0).sum()) + 1e-12)])
