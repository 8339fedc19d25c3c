"""Placebo maps. `unrelated` takes where and when it glows from another game, and how much from the real map.
`motion` glows on what moves, and keeps the real maps only for saliency.drawing.brightness.

`imitate` takes any method's heat. Without `like`, the other two work on the perturbation method's own grid.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.playing import Player, Step
from agents.spec import Preprocessing
from saliency.clip import Clip
from saliency.displays.kinds import BOXES, OVER_PICTURE, REAL, STRIDE, Arrays, heats, kind_of
from saliency.drawing.geometry import resized
from saliency.errors import SaliencyError
from saliency.passes.grid import Grid
from saliency.registry.record import Wrapped
from saliency.scores import Scores
from saliency.shams.borrowing import matched, other_clip, warm_up

Scorer = Callable[[Clip], Scores]
HEADS = ("actor", "critic")


def unrelated_on_grid(clip: Clip, method: Scorer) -> Arrays:
    rng, real = np.random.default_rng([clip.seed, clip.start, 2]), clip.real or method(clip)
    first = warm_up(rng)
    other = method(replace(clip, steps=islice(_endless_play(clip.agent, rng), first, first + len(real))))
    # The paddle is in the same row in every game, so a map left in place would still resemble the real one.
    side = real["actor"].shape[-1]
    shift = tuple(rng.integers(side // 4, side - side // 4 + 1, size=2))
    heads = (name for name in HEADS if name in real.arrays)
    return {name: matched(np.roll(other[name], shift, (1, 2)), real[name]) for name in heads} | {STRIDE: real[STRIDE]}


def motion_on_grid(clip: Clip, method: Wrapped, match_brightness: bool) -> Arrays:
    """A bump of equal height on whatever changed since the step before, or at first since the frame before."""
    view, glows = clip.agent.spec.preprocessing, []
    grid = Grid(view.size, *(method.arguments[key] for key in ("stride", "mask_sigma", "blur_sigma")))
    centres = np.array(grid.centres)

    def noted() -> Iterator[Step]:
        before = None
        for step in clip.steps:
            picture = step.picture
            moved = _moved(*((step.frames.last, step.frames.previous) if before is None else (picture, before)), view)
            distances = np.square(centres[:, None, None] - moved[:, 0]) + np.square(centres[:, None] - moved[:, 1])
            # This is the square of the mask, since a real score is the square of a change.
            glows.append(np.exp(-distances.min(axis=-1, initial=np.inf) / grid.mask_sigma**2))
            before = picture
            yield step

    steps = noted()
    real = (clip.real or method(replace(clip, steps=steps))).arrays if match_brightness else {}
    deque(steps, maxlen=0)
    sham = {name: np.stack(glows) for name in HEADS} | {STRIDE: np.full(len(glows), grid.stride)}
    return sham | {REAL + name: real[name] for name in HEADS if name in real}


def imitate(clip: Clip, method: Scorer | tuple[Scores, Scores], sham: str, match_brightness: bool) -> Arrays:
    """What a method shows besides heat, such as bars, is that of the other game in either sham. A method that cannot
    be run is given as its scores of this clip, and those of another."""
    rng, pictures = np.random.default_rng([clip.seed, clip.start, 2]), list[tuple[Screen, Screen]]()

    def noted() -> Iterator[Step]:
        for step in clip.steps:
            if sham == "motion":
                pictures.append((step.picture, pictures[-1][0] if pictures else step.frames.previous))
            yield step

    steps = noted()
    real = (clip.real or method(replace(clip, steps=steps))) if callable(method) else method[0]
    deque(steps, maxlen=0)
    targets = [name for name, array in real.arrays.items() if array.ndim == 3 and name != BOXES]
    if not (maps := heats(real.arrays) or targets):
        raise SaliencyError(f"a sham imitates a heat map, and the method {real.scoring.method!r} shows none.")
    glowing = [] if sham == "unrelated" else heats(real.arrays)[:1] or targets
    arrays = {STRIDE: real[STRIDE]} if STRIDE in real.arrays else {}
    if real.arrays.keys() - {*glowing, STRIDE}:
        arrays = dict((method(other_clip(clip, len(real), rng)) if callable(method) else method[1]).arrays)
    shares = rng.uniform(0.25, 0.75, size=2)
    for name in maps:
        shape = real[name].shape[1:]
        if name in glowing:
            rows = (0, len(pictures[0][0])) if kind_of(name) == OVER_PICTURE else clip.agent.spec.preprocessing.rows
            arrays[name] = np.stack([motion_glow(*pair, rows, shape) for pair in pictures])
            arrays |= {REAL + name: real[name]} if match_brightness else {}
        else:
            pattern = np.roll(arrays[name], tuple(np.rint(shares * shape).astype(int)), axis=(1, 2))
            arrays[name] = matched(np.abs(pattern), real[name])
    return arrays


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


def _moved(picture: NDArray[np.uint8], before: NDArray[np.uint8], view: Preprocessing) -> NDArray[np.float64]:
    """(pixels, 2): the row and column, in the network's input, of each changed pixel that the agent can see."""
    changed = (picture != before)[slice(*view.rows)].any(axis=2)
    return np.unique(np.argwhere(changed) * view.size // changed.shape, axis=0).astype(np.float64)
