"""All candidates of a search side by side, as arrays, and which of them cannot be in one set."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist

from agents.moments.candidates import CandidateMoment
from agents.moments.survey import SurveyedStep

Indices = NDArray[np.intp]
Parts = tuple[NDArray[np.float32], NDArray[np.float32]]
TWINS = 0.4  # scenes closer than this look like one and the same; two taken at random lie about 2 apart
CROWDED = 32  # numbers in a scene
ALIKE = 3  # highlights are too alike if this percentage of all pairs is no closer


class MomentPool:
    closeness = TWINS

    def __init__(self, *, diverse: bool = False) -> None:
        self.candidates: list[CandidateMoment] = []
        self._diverse = diverse
        self._too_alike = self.twins = self.closeness
        self._scales: list[float] = []
        self.extend([])

    def __len__(self) -> int:
        return len(self.candidates)

    def extend(self, candidates: Sequence[CandidateMoment]) -> None:
        self.candidates += candidates
        self.seeds, self.starts, self.stops, self.ends = (
            np.array([getattr(candidate, name) for candidate in self.candidates], np.int64)
            for name in ("seed", "start", "stop", "end")
        )
        merits = np.array([candidate.merit for candidate in self.candidates])
        self.ranks = (-merits).argsort(kind="stable").argsort() / max(len(self), 1)  # 0 is the best, 1 the worst
        self._scenes = np.empty((0, 0), np.float32)
        if self.candidates:
            self._describe_scenes()

    def _describe_scenes(self) -> None:
        """The thumbnail and the player's place weigh the same, since pixels alone hardly tell where a paddle is."""
        parts = _parts(self.candidates)
        # The first games set the measure, so that more games do not make old neighbours clash.
        first = not self._scales
        if first:
            self._scales = [float(np.sqrt(part.var(axis=0).sum())) or 1.0 for part in parts]
            # Scenes that a few features describe crowd together, and differ at a smaller distance.
            self._too_alike = self.twins = self.closeness * min(1, np.sqrt(parts[0].shape[1] / CROWDED))
        self._scenes = self._scaled(parts)
        if first and self._diverse and len(self) > 1:
            pairs = pdist(self._scenes[:: len(self) // 300 + 1])
            self._too_alike = max(self.twins, float(np.percentile(pairs, ALIKE)))

    def _scaled(self, parts: Parts) -> NDArray[np.float32]:
        return np.hstack([part / scale for part, scale in zip(parts, self._scales, strict=True)])

    def twins_of(self, scenes: Sequence[SurveyedStep], these: Indices) -> NDArray[np.bool_]:
        """(these,): whether each ends on nearly one of those scenes."""
        if not scenes or not len(these):
            return np.zeros(len(these), bool)
        return (cdist(self._scenes[these], self._scaled(_parts(scenes))) < self.twins).any(axis=1)

    def overlap(self, these: Indices, those: Indices) -> NDArray[np.bool_]:
        """(these, those). The steps that give an answer count as part of its clip: no other clip may show them."""
        these = these[:, None]
        together = (self.starts[these] < self.ends[those]) & (self.starts[those] < self.ends[these])
        return together & (self.seeds[these] == self.seeds[those])

    def clash(self, these: Indices, those: Indices) -> NDArray[np.bool_]:
        return self.overlap(these, those) | (self.distances(these, those) < self._too_alike)

    def distances(self, these: Indices, those: Indices) -> NDArray[np.float64]:
        """(these, those): how unlike the clips' last frames are."""
        return cdist(self._scenes[these], self._scenes[those])


def _parts(scenes: Sequence[CandidateMoment | SurveyedStep]) -> Parts:
    thumbnails, places = [scene.thumbnail for scene in scenes], [scene.player or (0, 0) for scene in scenes]
    return np.array(thumbnails), np.array(places, np.float32)
