"""One recorded game, or several in a row: the arrays, and perhaps a video in place of the frames. An error's words
follow the file's name."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import not_
from typing import IO, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from agents.environments.frames import Screen
from agents.environments.spaces import space_of
from agents.errors import AgentError
from agents.recorded import marks, stacks, videos
from agents.recorded.archive import ArrayArchive
from agents.recorded.marks import Meaning
from agents.spec import Action, Dimension, Frozen

MOST_STEPS = 108_000
LONGEST_SIDE = 2048
FIRST_STEPS = 100  # in which a stack of frames shows itself
NUMBERS = "biuf"  # NumPy's kinds
ONE_EACH = "Frame t is what the agent saw before action t, and only the file's last action may have one more after it"
Dimensions = Annotated[
    tuple[Dimension, ...],
    Field(
        max_length=64,
        exclude_if=not_,
        description="In place of `actions`, where those are continuous: what each number of an action is.",
    ),
]


class Track(Frozen):
    """An array with a row for each step."""

    kind: Literal["numbers", "text"]
    shape: tuple[int, ...]  # of one row


class Reading(Frozen):
    """What the files do not say of themselves: further keys of their clip set."""

    stack: int | None = Field(
        None,
        ge=1,
        le=16,
        description="How many frames each step of `frames` holds, as in an agent's input. People see the last. "
        "`validate` asks for it where frames may be stacked.",
    )
    marks: dict[str, Meaning] = Field(
        {},
        max_length=8,
        description="For a file of several games: whether an array marks each game's `first` step or its `last`, "
        "holds the game's `number`, or says `none` of these. The usual names, such as `terminals`, need no entry.",
    )
    dimensions: Dimensions = ()


class RecordedGame:
    """Opening it reads no more than a video's first frame."""

    def __init__(
        self, arrays: IO[bytes], video: IO[bytes] | None, action_names: Sequence[str], reading: Reading | None = None
    ) -> None:
        self.archive, self.action_names = ArrayArchive(arrays), tuple(action_names)
        self._reading = reading or Reading()
        self._space = space_of(action_names, self._reading.dimensions)
        self._video = None if "frames" in self.archive.headers else video
        self._steps = self._count_steps()
        self.frame_size = videos.frame_size(self._video) if self._video else self._frame_size()  # rows and columns
        if not 2 <= min(self.frame_size) <= max(self.frame_size) <= LONGEST_SIDE:
            rows, columns = self.frame_size
            raise AgentError(f"has frames of {columns} by {rows} pixels, and a side has 2 to {LONGEST_SIDE:,}")

    def __len__(self) -> int:
        return self._steps

    @cached_property
    def games(self) -> list[range]:
        """The steps of each game that the file holds."""
        return marks.games_in(self.archive, len(self), self._reading.marks)

    @cached_property
    def actions(self) -> list[Action]:
        """Only a set that goes by the actions reads them, so others take any."""
        header, (numbers, meaning) = self.archive.headers["actions"], self._space.stored_as
        if math.prod(header.shape[1:]) != numbers or header.dtype.kind not in NUMBERS:
            raise AgentError(f"has `actions` of {header.dtype} and the shape {header.shape}. An action is {meaning}")
        return self._space.recorded(self.archive.whole("actions"))

    @cached_property
    def values(self) -> NDArray[np.float64] | None:
        """(steps, actions). Minus infinity stands for an action that is not allowed, and becomes NaN."""
        if (header := self.archive.headers.get("values")) is None or any(self._space.refusals("`values`")):
            return None
        if not self.action_names and (len(header.shape) != 2 or header.shape[1] < 2):
            return None  # a critic's, say, which can still be shown
        wanted = len(self), len(self.action_names) or header.shape[1]
        if not header.has_row_for_each(len(self)) or header.shape[1:] != wanted[1:] or header.dtype.kind not in NUMBERS:
            raise AgentError(
                f"has `values` of {header.dtype} and the shape {header.shape}, not numbers of the shape {wanted}: one "
                "for each step and each of the set's `actions`"
            )
        values = self.archive.whole("values")[: len(self)].astype(np.float64)
        if len(faulty := np.flatnonzero(~np.isfinite(values.max(axis=1)))):
            raise AgentError(f"has NaN or an infinite number in `values`, first at step {faulty[0]}")
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def tracks(self) -> dict[str, Track]:
        return {
            name: Track(kind="numbers" if header.dtype.kind in NUMBERS else "text", shape=header.shape[1:])
            for name, header in sorted(self.archive.headers.items())
            if header.has_row_for_each(len(self)) and header.size and header.dtype.kind in NUMBERS + "US"
        }

    @property
    def parted_by(self) -> dict[str, str]:
        """The arrays that mark its games, each with its meaning."""
        return marks.meanings(self.archive, len(self), self._reading.marks)

    def ambiguities(self) -> Iterator[str]:
        """What the file leaves open, and its clip set does not settle."""
        frames = self.archive.headers.get("frames")
        channels = frames.shape[3] if frames and not self._reading.stack and frames.shape[3:] else 1
        if channels > 1 and stacks.may_be_stacked(self.archive.rows("frames", range(min(len(self), FIRST_STEPS)))):
            yield (
                f"has {channels} channels in `frames`, which may be {channels} grey frames a step. If so, write "
                f"`stack: {channels}` in the clip set, and people see the newest. If they are colours, write `stack: 1`"
            )
        for name in marks.unread_marks(self.archive, len(self), self._reading.marks):
            yield (
                f"has the array {name[:60]!r}, which may part several games. Say in the clip set what it marks, as in "
                f"`marks: {{{name[:60]}: last}}`: a game's `first` or `last` step, its `number`, or `none` of these"
            )

    def verify(self) -> None:
        """Reads all of it."""
        self.archive.verify()
        if self._video and (count := videos.count_frames(self._video, len(self) + 2)) - len(self) not in (0, 1):
            found = f"more than {count - 1:,}" if count > len(self) else f"{count:,}"
            raise AgentError(f"has {len(self):,} actions, and its video has {found} frames. {ONE_EACH}")

    def frames(self, steps: Sequence[int]) -> Iterator[Screen]:
        """`steps` are in rising order."""
        if self._video:
            return videos.frames(self._video, steps)
        return self.pictures("frames", steps)

    def pictures(self, name: str, steps: Sequence[int]) -> Iterator[Screen]:
        """Whole numbers go from 0 to 255, and fractions from 0 to 1. Grey becomes colour, and alpha is dropped."""
        for step, saved in zip(steps, self.archive.rows(name, steps), strict=True):
            row = self._frame(saved) if name == "frames" else saved
            top = 1 if row.dtype.kind in "fb" else 255
            if not 0 <= row.min() <= row.max() <= top + 1e-3:
                raise AgentError(
                    f"has {row.dtype} outside 0 to {top} in `{name}`, at step {step}. Save it as uint8, from 0 to 255"
                )
            colours = np.atleast_3d(row if top == 255 else np.rint(row * 255.0)).astype(np.uint8)
            yield np.ascontiguousarray(colours[..., [0, 1, 2] if colours.shape[2] > 1 else [0, 0, 0]])

    def _count_steps(self) -> int:
        if (header := self.archive.headers.get("actions")) is None:
            raise AgentError(f"has no array `actions`. It has: {listed(self.archive.headers)}")
        if not header.shape or not header.size:
            raise AgentError(f"has `actions` of the shape {header.shape}, and they need a row for each step")
        if header.shape[0] > MOST_STEPS:
            raise AgentError(f"has {header.shape[0]:,} steps, and the limit is {MOST_STEPS:,}")
        return header.shape[0]

    def _frame(self, row: NDArray[Any]) -> NDArray[Any]:
        """The one that people see, of a step's `frames`."""
        if (stack := self._reading.stack or 1) == 1:
            return row
        if (frame := stacks.newest(row, stack)) is None:
            raise AgentError(f"has `frames` of the shape {row.shape} a step, which does not fit `stack: {stack}`")
        return frame

    def _frame_size(self) -> tuple[int, int]:
        if (header := self.archive.headers.get("frames")) is None:
            raise AgentError("has no array `frames`, and no video of the same name lies beside it")
        shape = self._frame(np.broadcast_to(0, header.shape[1:])).shape if header.size else ()
        if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or header.dtype.kind not in NUMBERS:
            advice = ". Put the colours last, with transpose(0, 2, 3, 1)" if shape[:1] == (3,) else ""
            advice += ". If a step holds several frames, say how many, as in `stack: 4`" if len(shape) > 2 else ""
            raise AgentError(
                f"has `frames` of {header.dtype} and the shape {header.shape}, not (steps, rows, columns, 3){advice}"
            )
        if not header.has_row_for_each(len(self)):
            raise AgentError(f"has {header.shape[0]:,} frames and {len(self):,} actions. {ONE_EACH}")
        return shape[0], shape[1]


def listed(names: Iterable[Any]) -> str:
    return ", ".join(repr(name[:40]) for name in names) or "nothing"
