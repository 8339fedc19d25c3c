"""Questions as one person gets them. The page, the marking, the feedback and the codebook all get them here."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from studies.questions import AskedQuestion, Question
from studies.questions.base import Situation
from studies.questions.first_answer import FirstAnswer
from studies.questions.keys import labels_of
from studies.questions.of_trials import TaskQuestion
from studies.studyfile.advice import as_taken
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.parts import FirstPart
from studies.studyfile.study import StudyFile
from studies.tasks import Scene

CHOICE = "choice"  # the field of a task's question. The others are q0, q1, ..., confidence and reason


@dataclass(frozen=True)
class Form:
    """What one part of a trial asks."""

    task: AskedQuestion | None
    written: list[AskedQuestion]  # those under `questions`
    follow_ups: list[AskedQuestion]

    @property
    def questions(self) -> list[AskedQuestion]:
        return [*filter(None, [self.task]), *self.written, *self.follow_ups]

    @property
    def timed(self) -> list[str]:
        """The fields that the clock is on: the task's, or else the questions', apart from free text beside others."""
        closed = [asked for asked in self.written if asked.question.holds != "text"]
        return [asked.field for asked in ([self.task] if self.task else closed or self.written or self.follow_ups)]


def pose(study: StudyFile, questions: Sequence[Question], levels: Cell) -> list[AskedQuestion]:
    """Those of a survey."""
    return _posed(questions, Situation(levels, lambda part: study.applies(part, levels)))


def trial_forms(
    study: StudyFile, trials: Trials, levels: Cell, item: str, scene: Scene, flipped: bool = False, seed: str = ""
) -> list[Form]:
    """One for each part that this person goes through. Without a `seed` nothing is shuffled."""
    situation, forms = _on_trial(study, levels, item, scene, flipped, seed), []
    posed = None  # once, so that both answers have their options in one order
    for part in as_taken(study, trials, levels).all_parts:
        written = _posed(part.questions, situation)
        if part.task:
            kind = FirstAnswer if isinstance(part, FirstPart) else TaskQuestion
            task = kind.model_construct(name=CHOICE, ask=part.ask or "", task=trials.asking)
            posed = replace(posed, question=task) if posed else task.pose(situation, CHOICE)
        follow_ups = (question.pose(situation, name) for name, question in part.follow_ups.items())
        forms.append(Form(posed if part.task else None, written, [*filter(None, follow_ups)]))
    return forms


def written_questions(
    study: StudyFile, trials: Trials, levels: Cell, item: str, scene: Scene, seed: str = ""
) -> Iterator[AskedQuestion]:
    """Those under `questions`, of all parts."""
    situation = _on_trial(study, levels, item, scene, False, seed)
    return (asked for part in trials.all_parts for asked in _posed(part.questions, situation))


def option_seed(study: StudyFile, trials: Trials, slot: int, position: int) -> str:
    """One for each person and trial: an order kept over trials would keep the right answer in one place."""
    return f"{study.participants.seed}:options:{slot}:{position}" if trials.shuffle_options else ""


def _on_trial(study: StudyFile, levels: Cell, item: str, scene: Scene, flipped: bool, seed: str) -> Situation:
    rng = random.Random(seed) if seed else None
    return Situation(levels, lambda part: study.applies(part, levels), scene, labels_of(item, scene), flipped, rng)


def _posed(questions: Sequence[Question], situation: Situation) -> list[AskedQuestion]:
    posed: list[AskedQuestion] = []
    for question in filter(situation.applies, questions):
        posed += filter(None, [question.pose(situation, f"q{len(posed)}")])
    return posed
