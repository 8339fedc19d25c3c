"""The fast path: only changes are computed, and only where they can be other than zero or other than a step ago.

Three things leave work out, and none is an approximation. A mask ends at 4 sigma, so it reaches few positions of a
layer. Blurring changes nothing where the screen is flat. And a position that sees what it saw in the last call has
the changes that it had then.
"""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from agents.incremental.encoder import MOVED, Encoder, Pass, aligned, by_pixel, moved
from agents.incremental.lanes import LANES, Matrix
from saliency.passes import kernels
from saliency.passes.grid import Grid
from saliency.passes.layers import Stack
from saliency.passes.receptive_fields import Reach, count_rows, lay_out


def memory_needed(stack: Stack, grid: Grid) -> int:
    """Bytes, whatever the clip's length."""
    rows = count_rows(grid, stack.windows)
    changes = sum(count * len(layer.weight) for count, layer in zip(rows, stack.layers, strict=True))
    return 4 * (changes + rows[0] * stack.windows[0].kernel ** 2)


class SparsePasses:
    def __init__(self, stack: Stack, grid: Grid) -> None:
        self._stack, self._grid = stack, grid
        layout = lay_out(grid, stack.windows)
        self._patches = layout.patches
        self._original = Encoder(stack.layers, grid.size)
        self._layers = list(map(_prepare, self._original.passes, layout.layers))
        self._sums = aligned(len(grid) + 1, LANES)
        self._change: Matrix | None = None

    def __call__(self, observation: NDArray[np.float32], state: torch.Tensor) -> Matrix:
        """(masks, outputs): the change in the logits, followed by that in the value if there is one."""
        self._propagate(observation, by_pixel(self._grid.change(observation)))
        dense, count = self._layers[-1], len(self._grid)
        outputs = np.zeros((count + 1, self._stack.readout.shape[1]), np.float32)
        if dense.flags[0] & kernels.LIVE:
            outputs[dense.masks] = self._stack.head(dense.z[0], dense.rows, state[0].numpy()) @ self._stack.readout
        return outputs[:count]

    def _propagate(self, observation: NDArray[np.float32], change: Matrix) -> None:
        before, self._change = self._change, None  # an interrupted call must leave nothing to be reused
        flags = change.any(axis=1) * kernels.LIVE | (MOVED if before is None else moved(change, before))
        self._original(observation, np.asarray(flags, np.uint8))
        self._sums.fill(0)
        kernels.first_layer(change, self._patches, self._layers[0], self._sums)
        for earlier, work in pairwise(self._layers):
            kernels.next_layer(earlier, work, self._sums)
        self._change = change


def _prepare(plain: Pass, reach: Reach) -> kernels.LayerWork:
    rows = aligned(len(reach.masks), plain.z.shape[1])
    return kernels.LayerWork(plain.activation, plain.weights, plain.sources, plain.flags, plain.z, *reach, rows)
