"""What each answer to "what will the agent do?" is worth to the agent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def option_values(
    values: NDArray[np.floating], actions: Sequence[str], options: Sequence[str], *, sampled: bool = False
) -> list[float | None]:
    """One for each option, from `values` (actions,) and the option that each action counts as. An option has the best
    of its actions' values. If they are logits that are `sampled` from, it has the log of their summed odds. It has None
    if none of its actions has a finite value."""
    combine, names = np.logaddexp if sampled else np.maximum, np.array(actions)
    groups = (values[(names == option) & np.isfinite(values)].astype(np.float64) for option in options)
    return [float(combine.reduce(group)) if len(group) else None for group in groups]
