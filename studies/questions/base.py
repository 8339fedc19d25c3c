"""What every type of question provides."""

import dataclasses
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Discriminator, Field, Tag

from studies.errors import BadAnswer, StudyError
from studies.kinds.keys import Line, Name, Only, Part
from studies.kinds.registry import Registry
from studies.questions.keys import Keys
from studies.questions.rules import If, in_words
from studies.tasks import Cells, Scene
from studies.tasks.widget import render
from studies.texts.language import gettext

CONTROLS = Path(__file__).parent / "controls"
SCORE, CORRECT, ORDER, TOTAL = "_score", "_correct", "_order", "_total"  # what follows a question's name
ANY_NUMBER = -1e12, 1e12  # the bounds of a number that has none of its own
Fields = Mapping[str, list[str]]  # a form as the page sends it
# The same words for everyone, or words for each level.
Worded = Annotated[
    Annotated[Line, Tag("(one)")] | Annotated[dict[str, Line], Field(min_length=1, max_length=64), Tag("(each)")],
    Discriminator(lambda value: "(each)" if isinstance(value, dict) else "(one)"),
]


class Column(NamedTuple):
    name: str
    kind: str  # a kind of analysis.design.QuestionColumn, or else "options" or "order"
    meaning: str  # for the codebook
    part: str = ""  # the statement or the option that it is about


class Verdict(NamedTuple):
    """What feedback says of one answer."""

    ask: str
    correct: bool | None
    lines: list[tuple[str, str]]  # each with its start, which is set in bold


@dataclass(frozen=True)
class Situation:
    """Who is asked, and about what."""

    levels: tuple[str, ...]
    applies: Callable[[Any], bool]  # whether the `only` of a question or a statement lets it through
    scene: Scene | None = None  # on a trial
    labels: Sequence[str] = ()  # by which keys may call the item
    flipped: bool = False
    rng: random.Random | None = None  # if options are shuffled


@dataclass(frozen=True)
class AskedQuestion:
    """A question as one person gets it: in their condition's words, with their item's keys and their own order."""

    question: "Question"
    situation: Situation = dataclasses.field(compare=False)
    field: str  # its name in the page's form
    ask: str
    answer: tuple[str, ...] | None = None
    points: Mapping[str, float] | None = None
    options: dict[str, str] = dataclasses.field(default_factory=dict)  # as shown. The page sends positions in it
    statements: dict[str, str] = dataclasses.field(default_factory=dict)
    shuffled: bool = False
    hint: str = ""  # in small print after `ask`
    # The rules that the page's script applies, as JSON. None in a supplement or a preview, which is nobody's page.
    shown_if: str | None = None

    @property
    def note(self) -> str:
        """For researchers, on a page that shows every question."""
        return f"Asked only if {in_words(self.question.if_)}." if self.question.if_ and self.shown_if is None else ""

    @property
    def on_trial(self) -> bool:
        return self.situation.scene is not None

    @property
    def controls(self) -> str:
        shared = {"field": self.field, "optional": self.question.optional, "question": self.question}
        return render(self.question.controls, shared | self.question.context(self))

    @property
    def columns(self) -> list[Column]:
        return list(self.question.columns(self))

    def sent(self, fields: Fields, row: int | None = None) -> list[str]:
        """What the page sent for it, or for one of its rows, whose fields are named q2-0, q2-1, ..."""
        return [text for text in fields.get(self.field if row is None else f"{self.field}-{row}", ()) if text]

    def position(self, text: str, count: int) -> int:
        if text not in map(str, range(count)):
            raise BadAnswer(gettext("Please choose from the answers given: {question}", question=self.ask))
        return int(text)


class Question(Part):
    """One question. Its name is its column in the export. Each type adds keys of its own."""

    kind: ClassVar[str]  # what `type:` calls it
    controls: ClassVar[Path | str]  # a Django template, as a file or as text
    holds: ClassVar[Literal["number", "text", "options"]]
    joiner: ClassVar[str] = " or "  # between the parts of a right answer, as researchers read it
    in_order: ClassVar[bool] = False  # whether the order of those parts matters
    rule: ClassVar[str] = "the answer matched the key"  # for a paper. It completes "The mark was 1 if ..."
    paired: ClassVar[bool] = False  # whether it needs a trial that shows two agents

    name: Name = Field(description="The column's name. For a grid it holds the scale's score.")
    ask: Worded = Field(description="The question as people read it, or `level: question` for each level of a factor.")
    type: str = Field(
        "choice",
        description="`choice`, `multiple`, `ranking`, `likert`, `slider`, `number`, `text`, `agent`, or a plugin's.",
    )
    optional: bool = Field(False, description="Whether people may leave it open.")
    only: Only = ()
    if_: If = {}

    @classmethod
    def kinds(cls) -> Sequence[Any]:
        return list(QUESTION_TYPES.values())

    @classmethod
    def starting_keys(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """What the builder adds to these keys when a question gets this type."""
        return {}

    # A type has to give these three.

    def value(self, asked: AskedQuestion, text: str) -> str | float:
        """What to store for the text that the page sent. Raises `BadAnswer` if that is no answer."""
        raise NotImplementedError

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        """The fields of someone who knows a trial's answer, or who guesses. On a survey, `knows` is None."""
        raise NotImplementedError

    def describe(self) -> str:
        """The kind of answer, for a paper: "a slider from 0 to 100"."""
        raise NotImplementedError

    # What the study file says.

    @property
    def keys(self) -> Keys:
        """A type gets right answers or points by declaring the field."""
        return Keys(getattr(self, "answer", None), getattr(self, "points", None))

    @property
    def rows(self) -> Mapping[str, Any]:
        """The statements of a grid."""
        return {}

    @property
    def bounds(self) -> tuple[float, float]:
        """Of a number."""
        return ANY_NUMBER

    @property
    def seconds(self) -> float:
        """A round guess of how long an answer takes."""
        return 7

    @property
    def screens(self) -> bool:
        """Whether an answer can screen someone out."""
        return False

    @property
    def checks_attention(self) -> bool:
        return False

    @property
    def extent(self) -> str:
        """For a paper: "from 0 to 100", if its numbers have ends that people see."""
        return ""

    @property
    def value_labels(self) -> Mapping[str, str]:
        """What people read for each value that can be stored, if there is a list of them."""
        return {}

    @property
    def form(self) -> object:
        """What makes it the same question in two protocols, besides its words: all but its keys and its checks."""
        words = {"name", "ask", "only", "if_", "optional", "options", "statements", "reversed", "score"}
        words |= {"answer", "points"}
        checks = {key for key in type(self).model_fields if key.startswith(("attention", "screen_out", "min", "max"))}
        return self.model_dump(exclude=words | checks), self.bounds

    def right_answer(self, labels: Sequence[str]) -> tuple[str, ...] | None:
        return (right,) if isinstance(right := self.keys.answer_for(labels), str) else right

    # One person's question.

    def pose(self, situation: Situation, field: str) -> AskedQuestion | None:
        """None if nothing of it is left for this person."""
        keys = self.right_answer(situation.labels), self.keys.points_for(situation.labels)
        hint = gettext("(optional)") * self.optional
        return AskedQuestion(self, situation, field, wordings(self.ask, situation.levels)[0], *keys, hint=hint)

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        """Further values for `controls`. They reach the browser, so nothing in them may tell the answer."""
        return {}

    def columns(self, asked: AskedQuestion) -> Iterator[Column]:
        yield Column(self.name, self.holds, f'"{asked.ask}" {self.meaning(asked)}')
        if self.name + CORRECT not in self._unmarked(asked):
            right = self._by_label("answer", lambda labels: self.joiner.join(self.right_answer(labels) or ()))
            meaning = f"1 if {self.name} is right, and 0 if it is wrong or was left open. Right: {right}."
            yield Column(self.name + CORRECT, "correct", meaning)
        if self.name + SCORE not in self._unmarked(asked):
            worth = self._by_label("points", lambda labels: points_text(self.keys.points_for(labels) or {}))
            meaning = f"The sum of the points for {self.name}, or 0 if it was left open. Points: {worth}."
            yield Column(self.name + SCORE, "score", meaning)

    def meaning(self, asked: AskedQuestion) -> str:
        """What its own column holds, for the codebook."""
        return f"{(words := self.describe())[:1].upper()}{words[1:]}."

    def chance(self, asked: AskedQuestion) -> float | None:
        """The share that guessing gets right, if there is one such share."""
        return None

    # One person's answer.

    def read(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        """A cell for each of its columns that is no mark. Its own is None if it was left open."""
        sent = asked.sent(fields)
        return {self.name: self.value(asked, sent[0]) if sent else None}

    def mark(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        """All its cells. A `late` page ran out of time: what it holds is kept, and what is half done is left open."""
        try:
            cells = self.read(asked, fields, late)
        except BadAnswer:
            if not late:
                raise
            cells = self.read(asked, {}, late)
        if cells[self.name] is None and not (self.optional or late):
            raise BadAnswer(self.reminder(asked))
        marks, unmarked = self.marks(asked, cells[self.name]), self._unmarked(asked)
        return cells | {column: mark for column, mark in marks.items() if column not in unmarked}

    def marks(self, asked: AskedQuestion, value: Any) -> Cells:
        """What the keys make of a stored value."""
        right = None if asked.answer is None else value is not None and self.is_right(asked.answer, value)
        return {self.name + CORRECT: right}

    def is_right(self, answer: tuple[str, ...], value: Any) -> bool:
        return value in answer

    def reminder(self, asked: AskedQuestion) -> str:
        return gettext("Please answer: {question}", question=asked.ask)

    def fails_attention(self, value: Any, late: bool) -> bool:
        return False

    def screens_out(self, value: Any) -> bool:
        return False

    def feedback(self, asked: AskedQuestion, cells: Mapping[str, Any]) -> Verdict | None:
        if asked.answer is None:
            return None
        correct = bool(cells.get(self.name + CORRECT))
        opening = gettext("Correct.") if correct else gettext("Not this time.")
        return Verdict(asked.ask, correct, [(opening, self.tell(asked, asked.answer))])

    def tell(self, asked: AskedQuestion, answer: tuple[str, ...]) -> str:
        """The sentence that gives the right answer."""
        words = ", ".join(asked.options.get(one, one) for one in answer)
        if len(answer) > 1 and self.joiner == Question.joiner:
            return gettext("Any of these was right: {answer}", answer=words)
        return gettext("The answer was: {answer}", answer=words)

    def _unmarked(self, asked: AskedQuestion) -> list[str]:
        """The marks that get no column, since no item has a key for them."""
        keyed = {CORRECT: asked.on_trial and self.keys.answer is not None, SCORE: self.keys.points is not None}
        return [self.name + ending for ending in keyed if not keyed[ending]]

    def _by_label(self, key: str, text: Callable[[Sequence[str]], str]) -> str:
        labels = self.keys.labels.get(key)
        return "; ".join(f"for {label}, {text([label])}" for label in labels) if labels else text([])


def wordings(ask: Worded, levels: Sequence[str]) -> list[str]:
    """Those that fit these levels. In a study that has been checked, it is one."""
    if isinstance(ask, str):
        return [ask]
    return [text for named, text in ask.items() if {part.strip() for part in named.split("+")} <= set(levels)]


def points_text(points: Mapping[str, float]) -> str:
    return ", ".join(f"{option} {worth:g}" for option, worth in points.items())


def mood(rng: random.Random, knows: bool | None) -> float:
    """Where on a scale from 0 to 1 a simulated person answers: higher if they know the trial's answer."""
    return min(1, max(0, rng.gauss({None: 0.5, True: 0.65, False: 0.4}[knows], 0.2)))


def tidy(number: float) -> float:
    """So that 0.1 + 0.2 ties with 0.3 in a test of ranks."""
    number = round(float(number), 9)
    return int(number) if number.is_integer() else number


QUESTION_TYPES: Registry[type[Question]] = Registry("question type")
Kind = TypeVar("Kind", bound=type[Question])


def register(question: Kind) -> Kind:
    """A class decorator. Questions can then name the type."""
    if missing := [part for part in ("kind", "controls", "holds") if not hasattr(question, part)]:
        raise StudyError(f"the question type {question.__name__} has no `{missing[0]}`")
    QUESTION_TYPES.add(question.kind, question)
    return question
