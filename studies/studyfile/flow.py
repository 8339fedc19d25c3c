"""The `flow:` key: what a participant goes through, in order."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from studies.kinds.keys import FileName, Line, Name, Only, Part, Path, changed_since, is_stored
from studies.questions import Question
from studies.questions.rules import If
from studies.studyfile import parts as shared
from studies.studyfile.advice_keys import Advice
from studies.studyfile.parts import ASKING, SHOWING, FirstPart, TrialPart
from studies.studyfile.question_types import type_of
from studies.studyfile.surveys import Comprehension, Survey
from studies.tasks import TASKS, Task
from studies.tasks.choosing import OptionTask
from studies.tasks.questions import OnlyQuestions, QuestionsOnPair

KINDS = ("consent", "page", "trials", "survey", "comprehension", "rounds")


class Trials(Part):
    """A block of trials: a task, questions or both, on one clip set."""

    task: str = Field(
        OnlyQuestions.name,
        description=f"What people do: {', '.join(TASKS.known)}. Each adds keys of its own. With `questions` it may be "
        "left out.",
    )
    clips: str = Field(description="The name of a set under `clips`.")
    name: Name | None = Field(None, description="The block's name in the export. Default: the clip set's.")
    ask: Line | None = Field(None, description="The question. Default: the task's own.")
    questions: shared.Questions = ()
    shuffle_options: bool = Field(
        False, description="Whether each person gets each trial's options in an order of their own."
    )
    practice: bool = Field(False, description="Practice is marked so, has feedback, and stays out of the analysis.")
    feedback: bool | None = Field(None, description="Shows the right answer afterwards. Default: in practice only.")
    confidence: shared.ConfidenceKey = False
    reason: shared.ReasonKey = False
    time_limit: shared.TimeLimit = None
    replays: shared.Replays = None
    player: shared.Player = "fixed"
    shuffle: bool = Field(True, description="Whether each person gets the trials in an order of their own.")
    sample: int | None = Field(
        None, ge=1, description="How many of the set's items each person gets. All are seen equally often."
    )
    strata: str | None = Field(
        None, description="With `sample`: takes as many items from each value of this column, such as `group`."
    )
    condition: shared.Condition = None
    reveal: bool = Field(False, description="With `condition`: shows the person's own level after each answer.")
    repeat: bool = Field(
        False,
        description="Allows a moment to be seen under several conditions: under every level of the within factors, "
        "and in other blocks. Otherwise a Latin square shows each moment under one.",
    )
    advice: Advice | None = Field(None, description="Gives people an adviser's answer, which a level may explain.")
    parts: tuple[TrialPart, ...] = Field(
        (), max_length=10, description="Divides each trial. A part's answers are locked before the next part is shown."
    )
    parameters: SkipJsonSchema[dict[str, Any]] = {}  # the task's own keys, which stand beside the others in the file

    @classmethod
    def key_names(cls) -> list[str]:
        own = [key for key in cls.model_fields if key != "parameters"]
        return [*own, *(key for task in TASKS.values() for key in task.model_fields)]

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, value: Any, info: ValidationInfo) -> Any:
        """A key that no task has is left where it is, to be reported. Of a task that is not here, we know no keys."""
        if not isinstance(value, dict):
            return value
        value = _with_task_of_part(value)
        lists = (one.get("questions") for one in (value, *_listed(value.get("parts"))) if isinstance(one, dict))
        if any(kind.paired for asked in lists for kind in map(type_of, _listed(asked)) if kind):
            value = {"task": QuestionsOnPair.name} | value
        others = [key for key in value if key not in cls.model_fields or key == "parameters"]
        if not is_stored(info) and ("task" not in value or str(value["task"]) in TASKS):
            others = [key for key in others if key in cls.key_names() or key == "parameters"]
        parameters = {key: value[key] for key in others}
        return {key: value[key] for key in value if key not in parameters} | {"parameters": parameters}

    @field_validator("task")
    @classmethod
    def _known(cls, name: str, info: ValidationInfo) -> str:
        if not is_stored(info) and name not in TASKS:
            raise ValueError(TASKS.unknown(name))
        return name

    @field_validator("parameters")
    @classmethod
    def _fitting(cls, parameters: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if not is_stored(info) and "task" in info.data:
            task = TASKS[info.data["task"]]
            task.model_validate({key: value for key, value in parameters.items() if key in task.model_fields})
        return parameters

    @cached_property
    def asking(self) -> Task:
        """The task, with this block's parameters."""
        try:
            return TASKS[self.task].model_validate(self.parameters)
        except ValidationError as error:
            raise changed_since(f"task {self.task!r}", error) from None

    @property
    def block(self) -> str:
        return self.name or self.clips

    @property
    def deck(self) -> str:
        """Blocks with the same task and clip set share their items."""
        return f"{self.task}/{self.clips}"

    @cached_property
    def homes(self) -> list[int]:
        """The parts that could ask what the block itself asks: the one with `task`, or those that do nothing else."""
        parts = list(enumerate(self.parts or [TrialPart()]))
        idle = [place for place, part in parts if not (part.asks or part.sequel or part.feedback)]
        if not (self.task_chooses or self.questions or self.confidence or self.reason):
            return []
        return [place for place, part in parts if part.task] or idle

    @property
    def task_chooses(self) -> bool:
        return self.task not in TASKS or TASKS[self.task].chooses

    @cached_property
    def all_parts(self) -> tuple[TrialPart, ...]:
        """As people get them: with the block's keys filled in, and with those that `feedback` and `reveal` add."""
        parts: list[TrialPart] = []
        for place, part in enumerate(self.parts or [TrialPart()]):
            keys = {key: getattr(self, key) for key in SHOWING if key not in part.model_fields_set}
            if part.sequel and parts:  # which needs no stimulus of its own under any level
                keys["condition"] = parts[-1].condition
            if place in self.homes:
                keys |= {key: getattr(part, key) or getattr(self, key) for key in ASKING}
                keys |= {"task": self.task_chooses, "questions": (*self.questions, *part.questions)}
            parts.append(part.changed(**keys | {"player": part.player or self.player}))
        if self.reveal:
            parts.append(TrialPart(player=self.player))
        wanted = self.practice if self.feedback is None else self.feedback
        if wanted and not _tell_answer(parts):
            after = 1 + max((place for place, part in enumerate(parts) if part.asks), default=0)
            if after == len(parts):
                parts.append(self._looking_back(parts[-1]))
            parts[after] = parts[after].changed(feedback=True)
        return tuple(part if part.asks else part.changed(time_limit=None) for part in parts)

    def _looking_back(self, last: TrialPart) -> TrialPart:
        """What stands beside feedback. Practice in predicting plays the sequel, so that people see the move happen."""
        sequel = self.practice and self.task in TASKS and TASKS[self.task].predicted
        kept = {key: getattr(last, key) for key in ("condition", "panels", "player", "replays", "sequel")}
        return TrialPart().changed(**kept | ({"sequel": True, "replays": None} if sequel else {}))

    @property
    def advised_in_parts(self) -> bool:
        """Whether its advice is one of the task's options. A task of another kind gives advice in its own way."""
        return bool(self.advice) and self.task in TASKS and issubclass(TASKS[self.task], OptionTask)

    @cached_property
    def answered_twice(self) -> "Trials":
        return AnsweredTwice.model_construct(**{key: getattr(self, key) for key in Trials.model_fields})

    @property
    def gives_feedback(self) -> bool:
        return _tell_answer(self.all_parts)

    @property
    def needs_sequel(self) -> bool:
        return any(part.sequel for part in self.parts)

    @property
    def shows_sequel(self) -> bool:
        """Where the items have one."""
        return any(part.sequel for part in self.all_parts)

    @cached_property
    def main_place(self) -> int:
        """The part that a trial's own columns are about: the one with the task, or else the last that asks."""
        return max(enumerate(self.all_parts), key=lambda one: (one[1].task, one[1].asks, one[0]))[0]

    @property
    def main(self) -> TrialPart:
        return self.all_parts[self.main_place]

    @property
    def fixed_levels(self) -> frozenset[str]:
        return self.main.fixed_levels

    @property
    def placed_questions(self) -> Iterator[tuple[Path, Question]]:
        """Those that the file writes out, each with its path from the block."""
        yield from ((("questions", place), question) for place, question in enumerate(self.questions))
        for number, part in enumerate(self.parts):
            yield from ((("parts", number, "questions", place), one) for place, one in enumerate(part.questions))

    @cached_property
    def all_questions(self) -> tuple[Question, ...]:
        return tuple(question for part in self.all_parts for question in part.questions)

    @cached_property
    def follow_ups(self) -> dict[str, Question]:
        return {name: question for part in self.all_parts for name, question in part.follow_ups.items()}


class AnsweredTwice(Trials):
    """A block as it is for people who get the advice after a first answer."""

    @cached_property
    def all_parts(self) -> tuple[TrialPart, ...]:
        parts = super().all_parts
        place = next(place for place, part in enumerate(parts) if part.task)
        return (*parts[:place], FirstPart.before(parts[place]), *parts[place:])


def _tell_answer(parts: Sequence[TrialPart]) -> bool:
    """Feedback that comes before the task, or beside it, is about other questions."""
    start = next((place + 1 for place, part in enumerate(parts) if part.task), 0)
    return any(part.feedback for part in parts[start:])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _with_task_of_part(block: dict[str, Any]) -> dict[str, Any]:
    """A task that a part names becomes the block's, together with its keys."""
    for place, part in enumerate(_listed(block.get("parts"))):
        name = part.get("task") if isinstance(part, dict) else None
        if not isinstance(name, str) or name.casefold() in ("true", "false", "yes", "no", "on", "off"):
            continue
        if block.get("task", name) != name:
            raise ValueError(f"a block has one task, and this one names {block['task']} and {name}")
        of_tasks = {*Trials.key_names()} - {*Trials.model_fields, *TrialPart.model_fields}
        own = {key: part[key] for key in part if key in of_tasks}
        rest = {key: part[key] for key in part if key not in own} | {"task": True}
        block = block | own | {"task": name, "parts": [*block["parts"][:place], rest, *block["parts"][place + 1 :]]}
    return block


class FlowStep(Part):
    """One entry of the flow. It has exactly one of the first six keys."""

    consent: FileName | None = Field(None, description="A Markdown file that people agree to first, or decline.")
    page: FileName | None = Field(
        None,
        description="A Markdown file, which may show pictures and videos. A line `{{legend}}` in it becomes "
        "the legend of the person's condition, and `{{example}}` a clip in it.",
    )
    trials: Trials | None = Field(None, description="A block of trials.")
    survey: Survey | None = Field(None, description="A page of questions.")
    comprehension: Comprehension | None = Field(None, description="A check that the instructions were understood.")
    rounds: tuple["FlowStep", ...] | None = Field(
        None,
        min_length=1,
        max_length=50,
        description="Steps that are gone through once under each level of the within factors. Outside `rounds`, a "
        "block mixes those levels.",
    )
    only: Only = ()
    if_: If = {}
    suffix: Name | None = Field(
        None, description="Ends the names of a survey's columns, as in `trust_before`, so that it can be asked again."
    )

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError(f"say what kind of step this is, as in `- page: {value[:60]}`")
        return value

    @model_validator(mode="after")
    def _one_kind(self) -> "FlowStep":
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"a step has exactly one of {', '.join(KINDS)}. Each step starts with a dash")
        if self.suffix and not self.questionnaire:
            raise ValueError("`suffix` is for a survey's columns. A block of trials has a `name`")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def questionnaire(self) -> Survey | None:
        return self.survey or self.comprehension

    @property
    def placed_questions(self) -> Iterator[tuple[Path, Question]]:
        """Each with its path from the step's kind."""
        if self.trials:
            return self.trials.placed_questions
        asked = enumerate(self.questionnaire.questions if self.questionnaire else ())
        return ((("questions", place), question) for place, question in asked)

    @property
    def branches(self) -> bool:
        """Whether earlier answers decide on it, or on one of its questions."""
        return bool(self.if_) or any(question.if_ for _, question in self.placed_questions)

    @property
    def text_file(self) -> str | None:
        return self.consent or self.page or (self.questionnaire.text if self.questionnaire else None)
