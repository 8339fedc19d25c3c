"""The blind rules for a continuous action that people estimate: the same again, and a fixed answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agents.environments.spaces import TOLERANCE, ActionSpace, Continuous
from agents.moments.candidates import CandidateMoment
from agents.moments.cues import Cues
from agents.spec import Action


def last_actions(space: ActionSpace, actions: Sequence[Action]) -> Cues:
    """The last action that a viewer saw and the one that is asked for, as the cues of a moment."""
    assert isinstance(space, Continuous)
    pair = zip(("before", "asked"), map(space.shares, actions), strict=True)
    return {f"{when} {place}": float(share) for when, shares in pair for place, share in enumerate(shares)}


def is_surprise(space: ActionSpace, actions: Sequence[Action], usual: Action) -> bool:
    """Whether the second of two actions is near neither the first nor the usual one."""
    assert isinstance(space, Continuous)
    before, asked = space.shares(actions)
    return all(np.abs(asked - guess).mean() > TOLERANCE for guess in (before, space.shares(usual)))


def blind_hits(candidates: Sequence[CandidateMoment], taken: NDArray[np.intp], tolerance: float) -> NDArray[np.bool_]:
    """(rules, candidates): which of them each rule gets right. The fixed answers are the median of those `taken`, and
    each of their own."""
    places = range(len(candidates[0].cues) // 2)
    before, asked = (
        np.array([[one.cues[f"{when} {place}"] for place in places] for one in candidates])
        for when in ("before", "asked")
    )
    guesses = [before, np.median(asked[taken], axis=0), *asked[taken]]
    return np.array([np.abs(guess - asked).mean(axis=1).round(6) <= tolerance for guess in guesses])
