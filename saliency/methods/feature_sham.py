"""Placebo bars. They have the real bars' lengths, dealt out among the features and the steps by something else:
by another game's bars with their labels shuffled (`unrelated`), or by how fast each feature changes (`motion`)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agents.environments.naming import features_of
from agents.playing import Step
from agents.playing.typical import typical
from saliency.clip import Clip
from saliency.displays.kinds import LABELS, Arrays, named
from saliency.errors import SaliencyError
from saliency.explanation import Scoring
from saliency.methods.lending import OUR_MAPS, matched, other_clip
from saliency.scoring import score_clip


def score(clip: Clip, scoring: Scoring) -> Arrays:
    like, rng = scoring.like or Scoring(method="perturbation"), np.random.default_rng([clip.seed, clip.start, 2])
    steps = list(clip.steps)  # features take little memory
    real = score_clip(replace(clip, steps=iter(steps)), like)
    names = [name for name in OUR_MAPS if name in real.arrays]
    features = features_of(clip.agent.spec)
    names += [name for name in named(real.arrays, "bars") if tuple(real[LABELS + name][0]) == features]
    if not names:
        raise SaliencyError(f"a sham imitates the scores of features, and the method {like.method!r} gives none.")
    lent = score_clip(other_clip(clip, len(steps), rng), like)
    # A feature that never changes has no real bar, and one on it would give the sham away.
    order, varying = np.arange(len(features)), np.flatnonzero(typical(clip.agent).spread)
    shuffled = rng.permutation(varying)
    order[shuffled] = np.roll(shuffled, 1)
    changes = np.array(list(_changes(clip, steps)))
    patterns = {name: changes if scoring.sham == "motion" else np.abs(lent[name])[:, order] for name in names}
    return {**lent.arrays, **{name: matched(patterns[name].astype(np.float64), real[name]) for name in names}}


def _changes(clip: Clip, steps: list[Step]) -> Iterator[NDArray[np.float32]]:
    """Since the step before, in spreads. The first step takes those of the second."""
    unusual = [typical(clip.agent).unusual(step.observation) for step in steps]
    for index in range(len(steps)):
        later = min(max(index, 1), len(steps) - 1)
        yield np.abs(unusual[later] - unusual[later - 1])
