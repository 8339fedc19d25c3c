"""Where a recording says that it went wrong. Readable without torch. An error's words follow the file's name."""

import numpy as np
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.recorded.game import NUMBERS, RecordedGame


def failed_steps(game: RecordedGame) -> NDArray[np.bool_]:
    """(steps,): whether the action led to a failure, which the next frame shows."""
    if (name := next((name for name in ("failures", "lives") if name in game.archive.headers), None)) is None:
        raise AgentError("has no array `failures` or `lives`")
    header, steps = game.archive.headers[name], len(game)
    if not header.has_row_for_each(steps) or header.shape[1:] not in ((), (1,)) or header.dtype.kind not in NUMBERS:
        raise AgentError(f"has `{name}` of {header.dtype} and the shape {header.shape}, not one number for each step")
    column = game.archive.whole(name).ravel().astype(np.float64)
    if name == "failures":
        if not np.isin(column, (0, 1)).all():
            raise AgentError("has other values than 0 and 1 in `failures`")
        return column[:steps] == 1
    fewer = np.diff(column, append=column[-1])[:steps] < 0
    # The row after a game's last step belongs to the next game.
    fewer[[one.stop - 1 for one in game.games if one.stop < steps]] = False
    return fewer
