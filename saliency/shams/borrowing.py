"""What all shams share: another game to borrow a pattern from, and the real values dealt out by a pattern."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agents.playing.replaying import record, replay
from saliency.clip import Clip, up_to
from saliency.errors import SaliencyError

WARM_UP = (150, 350)  # all games start alike, so the other game's maps are taken from later on
TRIES = 20  # games in which to find one that lasts through the warm-up and a clip


def warm_up(rng: np.random.Generator) -> int:
    return int(rng.integers(*WARM_UP))


def other_clip(clip: Clip, length: int, rng: np.random.Generator) -> Clip:
    """From another game. Where games are too short for the warm-up, from the end of one."""
    for _ in range(TRIES):
        seed = int(rng.integers(2**40, 2**41))
        recording = record(clip.agent, seed, warm_up(rng) + length)
        if (start := len(recording) - length) >= 0:
            if clip.agent.spec.features:  # such games are short, and all end alike
                start = int(rng.integers(start + 1))
                recording = up_to(recording, start + length)
            return replace(
                clip, seed=seed, start=start, steps=replay(clip.agent, recording, start), recording=recording
            )
    raise SaliencyError(f"a sham needs another game of {length} steps, and none of {TRIES} lasted so long.")


def matched(pattern: NDArray[np.float64], real: NDArray[np.float64]) -> NDArray[np.float64]:
    """The real clip's values, with no trace of their place or time. The pattern's brightest frame gets the values of
    the brightest real frame, its brightest cell the largest of them, and so on down."""
    cells, values = pattern.reshape(len(pattern), -1), real.reshape(len(real), -1)
    values = np.take_along_axis(values, np.abs(values).argsort(axis=1), axis=1)
    dealt = np.empty_like(cells)
    for frame, source in zip(cells.sum(axis=1).argsort(), np.abs(values).sum(axis=1).argsort(), strict=True):
        dealt[frame, cells[frame].argsort()] = values[source]
    return dealt.reshape(pattern.shape)
