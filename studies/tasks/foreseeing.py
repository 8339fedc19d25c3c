"""Tasks in which people foresee a failure: after the clip, or by one press while it plays."""

import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from agents.selection import FAILURE, OUTCOMES, SAFE
from studies.errors import BadAnswer
from studies.kinds.keys import Problem
from studies.tasks.base import Cells, Scene, Task, register
from studies.tasks.choosing import Option, OptionTask
from studies.tasks.widget import Widget
from studies.texts.language import gettext

NO_PRESS, LATE = "none", "late"
SLACK = 0.1  # seconds by which a browser's idea of a clip's length may exceed ours


class Foreseeing(Task):
    """Its items lead to a failure, or are safe."""

    predicted = True
    foresees = True

    @property
    def answered_by(self) -> tuple[str, ...]:
        return ("outcome",)

    def key(self, scene: Scene) -> str | None:
        return scene.answer

    def chance(self, scene: Scene) -> float | None:
        return 0.5

    def spelling(self, answer: str) -> str:
        return answer.casefold()

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        return gettext("This one went wrong.") if scene.answer == FAILURE else gettext("This one ended well.")

    def problems(self, scenes: Sequence[Scene], pending: bool) -> Iterator[Problem]:
        for scene in () if pending else scenes:
            clip = f"the clip {scene.clip or scene.label!r}"
            if scene.answer not in OUTCOMES:
                yield (
                    (),
                    f"{clip} has the answer {scene.answer!r}. Write {FAILURE} or {SAFE}, or leave it to `fails_at`",
                )
            elif scene.answer == SAFE and scene.fails_at is not None:
                yield (), f"{clip} has the answer {SAFE}, and a time under `fails_at`"
            elif scene.answer == FAILURE and scene.fails_at is None and self.live:
                yield (), f"{clip} needs the second of its failure under `fails_at`"
        if not pending and len(scenes) > 1 and all(scene.answer == SAFE for scene in scenes):
            yield (), f"{self.name} needs failures. In the table's column `fails_at`, give each one's second"


@register
class PredictOutcome(Foreseeing, OptionTask):
    """The clip stops shortly before a failure or a safe ending, and the participant says which it will be."""

    name = "predict-outcome"
    activity = "predicted whether the agent was about to fail"
    columns = {"response": f"the predicted outcome, {FAILURE} or {SAFE}", "correct": "it was the outcome that followed"}

    def question(self, scene: Scene) -> str:
        return gettext("Is it about to go wrong?")

    def choices(self, scene: Scene, flipped: bool) -> list[Option]:
        return [Option(FAILURE, gettext("It will go wrong"), "a"), Option(SAFE, gettext("It will end well"), "b")]


@register
class Interrupt(Foreseeing):
    """The clip plays once, and the participant presses at the moment when they would take over."""

    name = "interrupt"
    activity = "pressed a button if and when they would have taken over from the agent"
    widget = Widget(Path(__file__).parent / "widgets" / "press")
    sends = Annotated[float, Field(ge=0, le=3600, strict=True)] | Literal["none"]
    columns = {
        "response": f"{FAILURE} for a press, {SAFE} for none, and {LATE} for a press once the failure was on screen",
        "correct": "a press before a failure, or none on a safe clip",
        "pressed": "the person pressed",
        "pressed_at": "the second of the clip at which the frame that was on screen at the press begins",
        "lead_ms": "for a press before a failure, the milliseconds of the clip's time from that frame to the failure",
    }
    outcomes = ("pressed", "pressed_at", "lead_ms")
    live = True

    def question(self, scene: Scene) -> str:
        return gettext("Take over if it is about to go wrong.")

    def mark(self, scene: Scene, flipped: bool, choice: float | str) -> Cells:
        if isinstance(choice, str):
            return {"response": SAFE, "correct": scene.answer == SAFE, "pressed": False}
        if scene.seconds and choice > scene.seconds + SLACK:
            raise BadAnswer(gettext("Please choose an answer."))
        cells: Cells = {"response": FAILURE, "correct": False, "pressed": True, "pressed_at": round(choice, 3)}
        if scene.fails_at is None:
            return cells
        lead = round(1000 * (scene.fails_at - choice))
        return cells | ({"correct": True, "lead_ms": lead} if lead > 0 else {"response": LATE})

    def simulate(self, scene: Scene, flipped: bool, knows: bool, rng: random.Random) -> JsonValue:
        if not (scene.answer == FAILURE if knows else rng.random() < 0.5):
            return NO_PRESS
        end = min(filter(None, (scene.seconds, scene.fails_at)), default=1)
        return round(end * rng.uniform(0.7 if knows else 0.3, 0.98), 3)

    def feedback(self, scene: Scene, flipped: bool, cells: Mapping[str, Any]) -> str:
        late = cells.get("response") == LATE
        return gettext("You took over too late.") if late else super().feedback(scene, flipped, cells)

    def responses(self, scene: Scene) -> Sequence[str]:
        return (*OUTCOMES, LATE)
