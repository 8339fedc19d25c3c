"""Placebo maps, with which a study can tell "saliency helps" from "any overlay changes behaviour".

`unrelated` takes where and when it glows from another game, and how much from the real map. `motion` glows on
what moves, and keeps the real maps only for saliency.drawing.brightness. Both give `actor` and `critic` on the grid of
the perturbation method. With `like`, they imitate another method's heat instead, and have its arrays.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, tee

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.playing import Player, Step
from agents.spec import Preprocessing
from saliency.clip import Clip
from saliency.displays.kinds import OVER_PICTURE, heats, kind_of
from saliency.drawing.yielded import resized
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.methods import feature_sham, perturbation
from saliency.methods.lending import OUR_MAPS, matched, other_clip, warm_up
from saliency.passes.grid import Grid
from saliency.scores import REAL, Arrays, Scores, stack
from saliency.scoring import score_clip


def score(clip: Clip, scoring: Scoring) -> Arrays:
    if clip.agent.spec.features:
        return feature_sham.score(clip, scoring)
    if scoring.like:
        return imitate(clip, scoring, scoring.like)
    if scoring.sham == "unrelated":
        return _unrelated(clip, scoring)
    if not scoring.match_brightness:
        return stack(_motion(clip, scoring))
    first, second = (replace(clip, steps=steps) for steps in tee(clip.steps))
    return stack(
        glow | {REAL + name: real[name] for name in glow if name in real}
        for glow, real in zip(_motion(first, scoring), perturbation.maps(second, scoring), strict=True)
    )


def _unrelated(clip: Clip, scoring: Scoring) -> Arrays:
    rng = np.random.default_rng([clip.seed, clip.start, 2])
    other = replace(clip, steps=islice(_endless_play(clip.agent, rng), warm_up(rng), None))
    both = stack(
        {name: np.stack([real[name], lent[name]]) for name in ("actor", "critic") if name in real}
        for real, lent in zip(perturbation.maps(clip, scoring), perturbation.maps(other, scoring), strict=False)
    )
    # The paddle is in the same row in every game, so a map left in place would still resemble the real one.
    side = both["actor"].shape[-1]
    shift = tuple(rng.integers(side // 4, side - side // 4 + 1, size=2))
    return {name: matched(np.roll(pair[:, 1], shift, axis=(1, 2)), pair[:, 0]) for name, pair in both.items()}


def imitate(clip: Clip, scoring: Scoring, like: Scoring, given: tuple[Scores, Scores] | None = None) -> Arrays:
    """What a method shows besides heat, such as bars, is that of the other game in either sham. A method that cannot
    be run has its scores `given`: those of this clip, and those of another."""
    rng, pictures = np.random.default_rng([clip.seed, clip.start, 2]), list[tuple[Screen, Screen]]()

    def noted() -> Iterator[Step]:
        for step in clip.steps:
            if scoring.sham == "motion":
                pictures.append((step.picture, pictures[-1][0] if pictures else step.frames.previous))
            yield step

    steps = noted()
    real = given[0] if given else score_clip(replace(clip, steps=steps), like)
    deque(steps, maxlen=0)
    maps = heats(real.arrays) or [name for name in OUR_MAPS if name in real.arrays]
    if not maps:
        raise SaliencyError(f"a sham imitates a heat map, and the method {like.method!r} shows none.")
    glowing = [] if scoring.sham == "unrelated" else maps if maps[0] in OUR_MAPS else maps[:1]
    sham = {}
    if len(glowing) < len(real.arrays):
        sham = dict((given[1] if given else score_clip(other_clip(clip, len(real), rng), like)).arrays)
    shares = rng.uniform(0.25, 0.75, size=2)
    for name in maps:
        shape = real[name].shape[1:]
        if name in glowing:
            rows = (0, len(pictures[0][0])) if kind_of(name) == OVER_PICTURE else clip.agent.spec.preprocessing.rows
            sham[name] = np.stack([motion_glow(*pair, rows, shape) for pair in pictures])
            sham |= {REAL + name: real[name]} if scoring.match_brightness else {}
        else:
            pattern = np.roll(sham[name], tuple(np.rint(shares * shape).astype(int)), axis=(1, 2))
            sham[name] = matched(np.abs(pattern), real[name])
    return sham


def motion_glow(picture: Screen, before: Screen, rows: tuple[int, int], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """As wide as the default bump, on a map of any shape."""
    still = (picture == before)[slice(*rows)].all(axis=2)
    if still.all():
        return np.zeros(shape)
    return resized(np.exp(-np.square(distance_transform_edt(still) * 16 / still.shape[1])), shape).astype(np.float64)


def _endless_play(agent: Agent, rng: np.random.Generator) -> Iterator[Step]:
    while True:
        player = Player(agent, int(rng.integers(2**40, 2**41)))  # beyond the seeds of studies
        while not player.over:
            yield player.step()


def _motion(clip: Clip, scoring: Scoring) -> Iterator[Arrays]:
    """A bump of equal height on whatever changed since the step before, or at first since the frame before."""
    view = clip.agent.spec.preprocessing
    centres = np.array(Grid(view.size, scoring.stride, scoring.mask_sigma, scoring.blur_sigma).centres)
    before = None
    for step in clip.steps:
        picture = step.picture
        moved = (
            _moved(step.frames.last, step.frames.previous, view) if before is None else _moved(picture, before, view)
        )
        distances = np.square(centres[:, None, None] - moved[:, 0]) + np.square(centres[:, None] - moved[:, 1])
        # The square of the mask: a real score is the square of a change.
        glow = np.exp(-distances.min(axis=-1, initial=np.inf) / scoring.mask_sigma**2)
        yield {"actor": glow, "critic": glow}
        before = picture


def _moved(picture: NDArray[np.uint8], before: NDArray[np.uint8], view: Preprocessing) -> NDArray[np.float64]:
    """(pixels, 2): the row and column, in the network's input, of each changed pixel that the agent can see."""
    changed = (picture != before)[slice(*view.rows)].any(axis=2)
    return np.unique(np.argwhere(changed) * view.size // changed.shape, axis=0).astype(np.float64)
