"""One colour scale for a clip or a whole set. Scaling each frame would make noise look decisive."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agents.spec import Frozen
from saliency.displays.kinds import REAL, named
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.scores import Scores

PERCENTILE = 75  # of the frames' peaks, which vary a hundredfold within a clip


class Scale(Frozen):
    tops: dict[str, float]  # for each array of the scores, the value that is drawn at full strength
    power: float = 0.5
    signed: tuple[str, ...] = ()  # the displays that have negative values anywhere in the set

    def top(self, name: str) -> float:
        if name not in self.tops:
            raise SaliencyError(f"this colour scale was made for {', '.join(self.tops) or 'no map'}, not for {name}.")
        return self.tops[name]

    def strength(self, name: str, values: NDArray[np.floating]) -> NDArray[np.float32]:
        """From 0 to 1, by each value's size. A set with no signal at all is not drawn."""
        top = self.top(name)
        return ((np.abs(values, dtype=np.float64).clip(max=top) / (top or 1)) ** self.power).astype(np.float32)


def colour_scale(explanation: Explanation, scores: Iterable[Scores]) -> Scale:
    """The scale for all these clips. It reads them one at a time, so `scores` may load each from disk."""
    if explanation.method is None:
        return Scale(tops={}, power=1)
    peaks: dict[str, list[float]] = {name: [] for name in explanation.targets}
    signed = set()
    for scored in scores:
        scored.check(explanation)
        clip = scored.as_bars(explanation)
        if clip is not scored:
            peaks = {name: found for name, found in peaks.items() if name not in explanation.targets}
        for name in clip.scaled(explanation):
            frames = clip[REAL + name] if REAL + name in clip.arrays else clip[name]
            peaks.setdefault(name, []).extend(peak for frame in frames if (peak := float(np.abs(frame).max(initial=0))))
            if name != clip.objects(explanation) and frames.min() < 0:  # Boxes always have two colours.
                signed.add(name)
    # A bar that was cut short would tell a wrong number.
    tops = {
        name: np.percentile(found or [0], 100 if named([name], "bars") else PERCENTILE) for name, found in peaks.items()
    }
    return Scale(tops=tops, power=explanation.shown.power, signed=tuple(sorted(signed)))
