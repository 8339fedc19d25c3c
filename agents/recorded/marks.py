"""Where the games of one file start and end. An error's words follow the file's name."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from agents.errors import AgentError
from agents.recorded.archive import ArrayArchive

Meaning = Literal["first", "last", "number", "none"]
Marks = Mapping[str, Meaning]  # by the array's name
FIRST = ("episode_starts", "is_first")
LAST = ("terminals", "timeouts", "terminations", "truncations", "terminated", "truncated", "is_last", "is_terminal")
EITHER = ("dones", "done")  # Stable-Baselines3 marks a game's last step so, and CleanRL the next game's first
SUGGESTIVE = re.compile("episode|eps_id|done|termina|trunc|time_?out|reset|is_first|is_last|step_type", re.IGNORECASE)


def games_in(archive: ArrayArchive, steps: int, marks: Marks) -> list[range]:
    """The steps of each game. A single step is no game, since no clip is so short."""
    starts = {0, steps}
    for name, meaning in meanings(archive, steps, marks).items():
        column = archive.whole(name).ravel()[:steps]
        marked = np.flatnonzero(column[1:] != column[:-1] if meaning == "number" else column)
        for shift in {"first": (0,), "last": (1,), "number": (1,), "either": (0, 1)}[meaning]:
            starts.update((marked + shift).tolist())
    return [range(start, stop) for start, stop in pairwise(sorted(starts)) if stop - start > 1]


def unread_marks(archive: ArrayArchive, steps: int, marks: Marks) -> Iterator[str]:
    """In a file where nothing that we read marks a game, the arrays that may tell of several games."""
    for name, header in () if meanings(archive, steps, marks) else archive.headers.items():
        suggestive = name not in marks and SUGGESTIVE.search(name) and header.shape[1:] in ((), (1,))
        if suggestive and header.size < 10**7 and len(np.unique(archive.whole(name))) > 1:
            yield name


def meanings(archive: ArrayArchive, steps: int, marks: Marks) -> dict[str, str]:
    """The arrays that part the games. A step that may be "either" a first or a last one belongs to no game."""
    found: dict[str, str] = {name: meaning for name, meaning in marks.items() if meaning != "none"}
    for name, meaning in found.items():
        if (column := _column(archive, name, steps)) is None:
            raise AgentError(f"has no array {name[:60]!r} with one value for each step, which `marks` names")
        if meaning != "number" and not _flags(column):
            raise AgentError(f"has other values than 0 and 1 in {name!r}. For games' numbers, `marks` takes `number`")
    for name in (name for name in (*FIRST, *LAST, *EITHER) if name not in marks):
        if (column := _column(archive, name, steps)) is not None and _flags(column) and column.any():
            found[name] = "first" if name in FIRST else "last" if name in LAST else _by_its_ends(column)
    return found


def _by_its_ends(column: NDArray[Any]) -> str:
    """A file starts with a game's first step, and often ends with a last one. So a mark there tells which are meant."""
    return "either" if column[0] == column[-1] else "first" if column[0] else "last"


def _column(archive: ArrayArchive, name: str, steps: int) -> NDArray[Any] | None:
    header = archive.headers.get(name)
    fits = header and header.has_row_for_each(steps) and header.shape[1:] in ((), (1,))
    return archive.whole(name).ravel()[:steps] if fits else None


def _flags(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "biuf" and bool(np.isin(column, (0, 1)).all())
