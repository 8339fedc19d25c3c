"""What every task provides."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import not_
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, JsonValue, TypeAdapter, ValidationError

from agents.spec import Dimension
from studies.errors import BadAnswer, StudyError
from studies.kinds.columns import RESERVED
from studies.kinds.keys import Part, Problem
from studies.kinds.registry import Registry
from studies.tasks.widget import Widget
from studies.texts.language import gettext

Arrangement = Literal["single", "pair", "match", "board", "game"]
Cells = dict[str, str | float | bool | None]  # of one row of the trial table, by column
SHARED_COLUMNS = frozenset({"response", "correct", "rating"})  # which every trial table has, and any task may fill


class Scene(BaseModel):
    """What a task needs to know about an item. It stays on the server."""

    model_config = ConfigDict(frozen=True)

    label: str = ""  # what `answer:` may call this item: its agent's label, or two joined by "-vs-"
    options: tuple[str, ...] = ()  # the answers that the material itself suggests
    answer: str | None = None  # the right one of them, from the recording or the table
    subject: str = ""  # what the agent steers, such as "the paddle"
    fen: str = ""
    mates: tuple[str, ...] = ()  # other moves that the engine found to mate as soon as `answer` does
    equals: tuple[str, ...] = Field((), exclude_if=not_)  # other moves that it found to be as good
    doubt: str | None = None  # what the engine holds against `answer`: "" for nothing, and None if it was not asked
    # What each of `options` is worth to the agent at the decision, with None for one that is not allowed.
    values: tuple[FiniteFloat | None, ...] = Field((), exclude_if=not_)
    # The second of the clip's time at which it goes wrong, which may lie after its end.
    fails_at: float | None = Field(None, exclude_if=lambda second: second is None)
    seconds: float = Field(0, exclude_if=not_)  # the clip's length, for a task that is `live`
    # For a task that `estimates`: the dimensions of a continuous action, and the agent's at the decision.
    dimensions: tuple[Dimension, ...] = Field((), exclude_if=not_)
    action: tuple[FiniteFloat, ...] = Field((), exclude_if=not_)
    # What a row of the researcher's table says, and left out where none does.
    clip: str = Field("", exclude_if=not_)  # the item's name, where `label` is its agent's. `answer:` may use either
    ask: str = Field("", exclude_if=not_)  # in place of the block's question
    offered: tuple[str, ...] = Field((), exclude_if=not_)  # in place of the block's options


class Task(Part):
    """A kind of question on a trial. Its fields are its keys in a block of trials, and each block has an instance."""

    name: ClassVar[str]
    widget: ClassVar[Widget]
    sends: ClassVar[Any]  # the type of the choice that the widget sends, which pydantic checks
    columns: ClassVar[dict[str, str]]  # those of the trial table that `mark` fills, described for the codebook
    outcomes: ClassVar[tuple[str, ...]] = ()  # those that hold numbers, other than `correct`, for the plan to compare
    chooses: ClassVar[bool] = True  # whether it takes an answer of its own, besides those to the block's `questions`
    activity: ClassVar[str] = "looked at each item and answered"  # for a paper. It completes "participants ..."
    advises: ClassVar[bool] = False  # whether it gives a block's `advice` in its own way, and not in parts
    # What it asks of a source of items.
    arrangement: ClassVar[Arrangement] = "single"
    predicted: ClassVar[bool] = False  # whether clips have to end before a move that is stable under replay
    foresees: ClassVar[bool] = False  # whether they have to end before a failure or a safe ending instead
    estimates: ClassVar[bool] = False  # whether it asks for the numbers of a continuous action
    partial_credit: ClassVar[bool] = False  # whether its `response` is also scored by the agent's values, if any
    # How it shows an item.
    live: ClassVar[bool] = False  # whether it is answered while the clip plays, which that does only once
    titles: ClassVar[tuple[str, ...]] = ()  # of its sides, if it has several
    picture: ClassVar[str] = ""  # what a screen reader calls its pictures, if not by their numbers
    flips: ClassVar[bool] = False  # whether those change places for half of the people

    @property
    def answered_by(self) -> tuple[str, ...]:
        """What a method must not show before the answer: the agent's "action", or the game's "outcome"."""
        return ("action", "outcome") if self.predicted else ()

    @property
    def rules(self) -> object:
        """Those of its keys that make an item another one when an amendment changes them."""
        return None

    def question(self, scene: Scene) -> str:
        raise NotImplementedError

    def context(self, scene: Scene, flipped: bool) -> dict[str, Any]:
        """For the widget's templates. It reaches the browser, so nothing in it may tell the answer."""
        return {}

    def shufflable(self, scene: Scene, flipped: bool) -> Sequence[str]:
        """The values of the options that `shuffle_options` may reorder. The choice is then a position among them."""
        return ()

    def shuffled(self, scene: Scene, flipped: bool, order: Sequence[int]) -> dict[str, Any]:
        """`context`, with the options at these positions of `shufflable` in turn."""
        raise NotImplementedError

    def mark(self, scene: Scene, flipped: bool, choice: Any) -> Cells:
        """A choice as cells of `columns`. Raises `BadAnswer` if it cannot be one for this item."""
        raise NotImplementedError

    def simulate(self, scene: Scene, flipped: bool, knows: bool, rng: random.Random) -> JsonValue:
        """What the widget would send for someone who knows the answer, or who guesses."""
        raise NotImplementedError

    def key(self, scene: Scene) -> str | None:
        """The right answer as the export writes it, if there is one."""
        return None

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        """Follows "Correct." or "Not this time." After a timeout, `cells` has none of the task's columns."""
        return "" if (key := self.key(scene)) is None else gettext("The answer was: {answer}", answer=key)

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        """Why these items cannot be asked about. With `pending`, only rendering will find their answers."""
        return iter(())

    def chance(self, scene: Scene) -> float | None:
        """The share that guessing gets right, if it is the same for all items."""
        return None

    def responses(self, scene: Scene) -> Sequence[str]:
        """What `response` can be, if a plan's `response:` is to be checked."""
        return ()

    def option_labels(self, scene: Scene) -> Sequence[str]:
        """What people choose from, as a paper quotes it."""
        return ()

    def reviewed_answers(self, scene: Scene) -> Sequence[str]:
        """The right answers, as a researcher reads them beside the item."""
        return () if (key := self.key(scene)) is None else (key,)

    def spelling(self, answer: str) -> str:
        """An answer from a table, where letter case may differ."""
        return answer

    def settings(self) -> str:
        """The block's parameters, for the codebook."""
        return "; ".join(f"{key} = {value}" for key, value in self.model_dump(mode="json").items())

    def accepted(self, scene: Scene) -> tuple[str, ...] | None:
        """Each `response` that is right, so that stored answers can be marked by a corrected key. None if `correct`
        does not follow from `response` alone."""
        return None

    def take(self, scene: Scene, flipped: bool, sent: JsonValue) -> Cells:
        """Checks what a browser sent, marks it, and checks that the marks can be stored."""
        try:
            choice = _adapter(type(self)).validate_python(sent)
        except ValidationError:
            choice = None
        if choice is None:
            raise BadAnswer(gettext("Please choose an answer."))
        cells = self.mark(scene, flipped, choice)
        if undeclared := cells.keys() - self.columns.keys():
            raise StudyError(f"the task {self.name} filled the column {min(undeclared)!r}, which it does not declare")
        return {column: self._storable(column, value) for column, value in cells.items()}

    def _storable(self, column: str, value: object) -> str | float | bool | None:
        if isinstance(value, str) and column not in (*self.outcomes, "correct"):
            return value.replace("\0", "")  # Postgres stores no NUL
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float) and column != "correct":
            return value if math.isfinite(value) else None  # nor NaN, and the answer must not be lost over it
        raise StudyError(f"the task {self.name} put a {type(value).__name__} into the column {column!r}")


@cache
def _adapter(task: type[Task]) -> TypeAdapter[Any]:
    return TypeAdapter(task.sends)


TASKS: Registry[type[Task]] = Registry("task")
Kind = TypeVar("Kind", bound=type[Task])


def register(task: Kind) -> Kind:
    """A class decorator. Blocks can then name the task."""
    if missing := [part for part in ("name", "widget", "sends", "columns") if not hasattr(task, part)]:
        raise StudyError(f"the task {task.__name__} has no `{missing[0]}`")
    if taken := task.columns.keys() & RESERVED - SHARED_COLUMNS:
        raise StudyError(f"the task {task.name} cannot fill {min(taken)!r}, which is already a column of the export")
    if unknown := set(task.outcomes) - task.columns.keys():
        raise StudyError(f"the outcome {min(unknown)!r} of the task {task.name} is none of its `columns`")
    TASKS.add(task.name, task)
    return task
