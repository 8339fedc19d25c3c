"""The parts of a trial. Each shows panels and asks questions, and its answers are locked before the next is sent."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from studies.kinds.keys import Line, Part
from studies.questions import Question
from studies.questions.first_answer import FIRST
from studies.questions.of_trials import HowSure, Why
from studies.studyfile.question_types import AnyQuestion

CLIP = "clip"  # what `panels` calls those that have no heading
SEQUEL_SECONDS = 2


class Confidence(Part):
    """Your own words for the question of how sure people are."""

    ask: Line | None = Field(None, description="The question. Default: ours.")
    labels: tuple[Line, ...] = Field(
        (), min_length=2, max_length=9, description="The scale's points, from least sure, scored from 1. Default: five."
    )


class Reason(Part):
    """Your own words for the question of why."""

    ask: Line = Field(description="The question.")


Switch = Annotated[bool, Tag("(switch)")]
SWITCH_OR_KEYS = Discriminator(lambda value: "(keys)" if isinstance(value, dict | Part) else "(switch)")
# The keys that a block and a part both have.
Questions = Annotated[
    tuple[AnyQuestion, ...],
    Field(max_length=30, description="Questions as a survey has them, asked on each trial, below the task's."),
]
ConfidenceKey = Annotated[
    Switch | Annotated[Confidence, Tag("(keys)")], SWITCH_OR_KEYS, Field(description="Also asks how sure people are.")
]
ReasonKey = Annotated[
    Switch | Annotated[Reason, Tag("(keys)")], SWITCH_OR_KEYS, Field(description="Also asks why, in free text.")
]
TimeLimit = Annotated[
    float | None,
    Field(ge=1, le=3600, description="Seconds to choose, from the end of the clip, or its start if `player` is free."),
]
Replays = Annotated[int | None, Field(ge=0, le=100, description="How often a clip may be replayed. Default: freely.")]
Player = Annotated[
    Literal["fixed", "free"],
    Field(
        description="With `fixed`, a clip plays to its end before people may answer. With `free` they can pause, "
        "scrub and answer at any time."
    ),
]
Condition = Annotated[
    str | None,
    Field(
        description="Shows this level, or these levels joined by `+`, whatever a person's own are, so as to test "
        "without maps after learning."
    ),
]
ASKING = ("ask", "questions", "confidence", "reason")
SHOWING = ("time_limit", "replays", "condition")


class TrialPart(Part):
    """One part of each trial. It has the block's `time_limit`, `replays`, `player` and `condition`, unless it gives its
    own."""

    task: bool = Field(False, description="Asks the block's task here. The task's name may stand in place of `true`.")
    ask: Line | None = Field(None, description="The heading, or the task's question.")
    questions: Questions = ()
    confidence: ConfidenceKey = False
    reason: ReasonKey = False
    condition: Condition = None
    panels: tuple[Line, ...] = Field(
        (), max_length=50, description=f"Shows only the panels with these headings. `{CLIP}` is those without one."
    )
    sequel: bool = Field(False, description="Plays on from the decision, without any explanation.")
    feedback: bool = Field(False, description="Shows the right answers to the parts before it.")
    time_limit: TimeLimit = Field(None, description="Seconds to choose in this part. Default: the block's.")
    replays: Replays = Field(None, description="How often its clip may be replayed. Default: the block's.")
    player: Player | None = Field(None, description="Whether people can pause and scrub here. Default: the block's.")

    @property
    def asks(self) -> bool:
        return bool(self.task or self.questions or self.confidence or self.reason)

    @property
    def fixed_levels(self) -> frozenset[str]:
        """Those that `condition` names."""
        return frozenset(map(str.strip, self.condition.split("+")) if self.condition else ())

    @property
    def view(self) -> object:
        """A part with the view of the one before it does not play the clip again."""
        return self.sequel or (self.fixed_levels, self.panels)

    @cached_property
    def follow_ups(self) -> dict[str, Question]:
        """The questions that `confidence` and `reason` stand for, by their columns."""
        found: dict[str, Question] = {}
        if self.confidence:
            own = self.confidence if isinstance(self.confidence, Confidence) else Confidence()
            found["confidence"] = HowSure.model_construct(name="confidence", ask=own.ask or "", labels=own.labels)
        if self.reason:
            ask = self.reason.ask if isinstance(self.reason, Reason) else ""
            found["reason"] = Why.model_construct(name="reason", ask=ask, optional=True)
        return found

    def shows(self, heading: str) -> bool:
        return not self.panels or (heading or CLIP).casefold() in map(str.casefold, self.panels)

    def changed(self, **keys: Any) -> "TrialPart":
        return type(self).model_construct(**{key: getattr(self, key) for key in TrialPart.model_fields} | keys)


class FirstPart(TrialPart):
    """Asks the task before the advice is given. No study file writes it."""

    @classmethod
    def before(cls, main: TrialPart) -> "FirstPart":
        kept = {key: getattr(main, key) for key in (*SHOWING, "player", "ask", "confidence")}
        return cls.model_construct(task=True, **kept)

    @cached_property
    def follow_ups(self) -> dict[str, Question]:
        asked = super().follow_ups.items()
        return {FIRST + name: question.model_copy(update={"name": FIRST + name}) for name, question in asked}
