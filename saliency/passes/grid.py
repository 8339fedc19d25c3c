"""The perturbation of Greydanus et al. 2018: I(1 - M) + BM, for a blurred frame B and a grid of masks M."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Perturbed:
    """How the network's outputs change under each mask: perturbed minus original."""

    logits: NDArray[np.floating]  # (rows, columns, actions), or (features, actions)
    values: NDArray[np.floating] | None  # without the last axis; None without a critic


@dataclass(frozen=True)
class Grid:
    """Masks centred at 0, stride, 2 * stride... along both sides of a square input, counted row by row."""

    size: int
    stride: int
    mask_sigma: float
    blur_sigma: float

    @property
    def centres(self) -> range:
        return range(0, self.size, self.stride)

    def __len__(self) -> int:
        return len(self.centres) ** 2

    def masks(self) -> NDArray[np.float32]:
        """(masks, size, size): each a pixel and its four neighbours, smoothed and scaled to a peak of 1."""
        point, neighbours = self._profiles
        masks = np.empty((len(point), len(point), self.size, self.size), np.float32)
        for row, out in enumerate(masks):
            bumps = (point + neighbours)[row, :, None] * point[:, None] + point[row, :, None] * neighbours[:, None]
            out[:] = bumps / bumps.max(axis=(1, 2), keepdims=True)
        return masks.reshape(-1, self.size, self.size)

    def extents(self) -> NDArray[np.bool_]:
        """(centres, size): the stretch of one side outside which a mask is zero."""
        point, neighbours = self._profiles
        return point + neighbours > 0

    def change(self, observation: NDArray[np.float32]) -> NDArray[np.float32]:
        """B - I for every channel of (channels, size, size). It is exactly zero where the input is flat."""
        blurred = self._blur @ observation.astype(np.float64) @ self._blur.T
        change = blurred - observation
        change[np.abs(change) < 1e-13] = 0  # float64's rounding of a flat stretch
        return change.astype(np.float32)

    @cached_property
    def _blur(self) -> NDArray[np.float64]:
        return _gaussian_matrix(self.size, self.blur_sigma)

    @cached_property
    def _profiles(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(centres, size) twice: along one side, the smoothed centre pixel and its two smoothed neighbours."""
        spread = np.pad(_gaussian_matrix(self.size, self.mask_sigma).T, ((1, 1), (0, 0)))
        centres = np.array(self.centres) + 1
        return spread[centres], spread[centres - 1] + spread[centres + 1]


def _gaussian_matrix(size: int, sigma: float) -> NDArray[np.float64]:
    """SciPy's `gaussian_filter1d` with its defaults (reflected borders, cut at 4 sigma) as a matrix (out, in)."""
    radius = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    sources = np.lib.stride_tricks.sliding_window_view(np.pad(np.arange(size), radius, "symmetric"), len(weights))
    return np.stack([np.bincount(row, weights / weights.sum(), size) for row in sources])
