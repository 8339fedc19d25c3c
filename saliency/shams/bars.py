"""Placebo bars. They have the real bars' lengths, dealt out among the features and the steps by something else:
by another game's bars with their labels shuffled (`unrelated`), or by how fast each feature changes (`motion`)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agents.playing import Step
from agents.playing.typical import typical
from saliency.clip import Clip
from saliency.displays.kinds import FEATURE_NAMES, LABELS, Arrays, named
from saliency.errors import SaliencyError
from saliency.registry.record import Wrapped
from saliency.shams.borrowing import matched, other_clip


def imitate(clip: Clip, method: Wrapped, sham: str) -> Arrays:
    rng, steps = np.random.default_rng([clip.seed, clip.start, 2]), list(clip.steps)  # Features take little memory.
    real = clip.real or method(replace(clip, steps=iter(steps)))
    names = [name for name, array in real.arrays.items() if FEATURE_NAMES in real.arrays and array.dtype.kind == "f"]
    features = clip.agent.feature_names
    names += [name for name in named(real.arrays, "bars") if tuple(real[LABELS + name][0]) == features]
    if not names:
        raise SaliencyError(
            f"a sham imitates the scores of features, and the method {method.method.name!r} gives none."
        )
    borrowed = method(other_clip(clip, len(steps), rng))
    # A feature that never changes has no real bar, and one on it would give the sham away.
    order, varying = np.arange(len(features)), np.flatnonzero(typical(clip.agent).spread)
    shuffled = rng.permutation(varying)
    order[shuffled] = np.roll(shuffled, 1)
    changes = np.array(list(_changes(clip, steps)))
    patterns = {name: changes if sham == "motion" else np.abs(borrowed[name])[:, order] for name in names}
    return {**borrowed.arrays, **{name: matched(patterns[name].astype(np.float64), real[name]) for name in names}}


def _changes(clip: Clip, steps: list[Step]) -> Iterator[NDArray[np.float32]]:
    """Since the step before, in spreads. The first step takes those of the second."""
    unusual = [typical(clip.agent).unusual(step.observation) for step in steps]
    for index in range(len(steps)):
        later = min(max(index, 1), len(steps) - 1)
        yield np.abs(unusual[later] - unusual[later - 1])
