"""What one person has answered so far, and so which steps and questions they get. Only a study that has an `if` or an
`{{answer: NAME}}` reads anything here from the database."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from studies.fieldwork.forms import forms_at, seed_at, survey_at
from studies.models import Participant, Response, Stage
from studies.protocols.frozen import FrozenProtocol, levels_of
from studies.questions.rules import Given, all_hold, not_asked
from studies.studyfile.branching import QuestionPage
from studies.studyfile.earlier_answers import Answers, EarlierAnswer, level_suffix, of_step, on_page
from studies.studyfile.flow import FlowStep
from studies.studyfile.forms import Form
from studies.studyfile.question_columns import column_suffix

Cells = Mapping[str, Any]


class Recalled(NamedTuple):
    answer: EarlierAnswer
    given: Given
    place: tuple[int, int | None]  # the first stage that it comes from, with the part or the try if that matters


class Memory:
    def __init__(self, protocol: FrozenProtocol, participant: Participant) -> None:
        self.protocol, self.participant = protocol, participant
        self._sources = cache(self._find)

    def note(self, stage: Stage, response: Response) -> None:
        """An answer that is about to be stored."""
        if branches(self.protocol):
            self._cells[stage.position] = response.data | {"correct": response.correct}

    def recall(self, name: str, stage: Stage, part: int = 0) -> Recalled | None:
        """From the parts of a trial before this one, or else from earlier steps. None if nothing there has the name."""
        for place, form in reversed([*enumerate(self.forms(stage)[:part] if part else ())]):
            if answer := on_page(form.questions).get(name):
                return Recalled(answer, answer.given(self._cells.get(stage.position, {})), (stage.position, place))
        return self._of_steps(name, stage)

    def given(self, name: str, stage: Stage, part: int = 0) -> Given:
        return found.given if (found := self.recall(name, stage, part)) else []

    def forms(self, stage: Stage) -> Sequence[Form]:
        return forms_at(self.protocol, stage, seed_at(self.protocol, self.participant, stage))

    def page(self, stage: Stage, part: int = 0) -> QuestionPage:
        step = self._step(stage)
        questions = self.forms(stage)[part].questions if step.trials else survey_at(self.protocol, stage)
        return QuestionPage(questions, step.questionnaire)

    def left_out(self, stage: Stage, part: int = 0) -> frozenset[str]:
        """The questions of a survey, or of one part of a trial, that earlier answers rule out."""
        step = self._step(stage)
        if not any(question.if_ for _, question in step.placed_questions):
            return frozenset()
        return frozenset(self.page(stage, part).left_out(partial(self.given, stage=stage, part=part)))

    def gets(self, stage: Stage) -> bool:
        """By the answers so far. A survey of which no question is left is passed over too."""
        step = self._step(stage)
        if not all_hold(step.if_, partial(self.given, stage=stage)):
            return False
        gone = self.left_out(stage) if step.questionnaire else ()
        return not gone or len(gone) < len(survey_at(self.protocol, stage))

    def next_position(self) -> int:
        """That of the first stage that they get, from their own on. After the last, it is their `length`."""
        position = self.participant.position
        if not branches(self.protocol) or self.participant.part:
            return position
        return next((stage.position for stage in self._stages[position:] if self.gets(stage)), self.participant.length)

    def may_see(self, stage: Stage) -> bool:
        """Whether the answers that a stage's `if` names have been given, and fit."""
        return all(self._verdicts(stage))

    @property
    def done(self) -> int:
        """How many stages they have finished."""
        position = self.participant.position
        return sum(earlier in self._cells for earlier in range(position)) if branches(self.protocol) else position

    @cached_property
    def ahead(self) -> int:
        """How many they may still get, with the current one."""
        if not branches(self.protocol):
            return self.participant.length - self.participant.position
        return sum(False not in self._verdicts(stage) for stage in self._stages[self.participant.position :])

    def not_asked(self) -> list[str]:
        """The pages, blocks and survey questions that `if` has left out so far, as the export names them."""
        study, names = self.protocol.study, []
        for stage in self._stages[: self.participant.position]:
            step, cells = self._step(stage), self._cells.get(stage.position)
            if step.questionnaire:
                suffix = column_suffix(study, study.entries[stage.entry], levels_of(stage.condition))
                whole = (asked.question.name for asked in survey_at(self.protocol, stage))
                names += [name + suffix for name in (whole if cells is None else not_asked(cells))]
            elif cells is None:
                suffix = column_suffix(study, study.entries[stage.entry], levels_of(stage.condition))
                names.append((step.trials.block if step.trials else step.page or "") + suffix)
        return list(dict.fromkeys(names))

    def _verdicts(self, stage: Stage) -> list[bool | None]:
        """On each rule of a stage's `if`, or None while its answer is still to come."""
        verdicts: list[bool | None] = []
        for name, rule in self._step(stage).if_.items():
            sources = self._sources(name, stage.entry, stage.condition)
            to_come = bool(sources) and sources[-1][0].position >= self.participant.position
            verdicts.append(None if to_come else rule.holds(self.given(name, stage)))
        return verdicts

    def _of_steps(self, name: str, at: Stage) -> Recalled | None:
        if not (sources := self._sources(name, at.entry, at.condition)):
            return None
        # A question goes before a block's score of the same name, and a later one before an earlier.
        stage, answer = max(sources, key=lambda one: (not one[1].pooled, one[0].position))
        if not answer.pooled:
            return Recalled(answer, answer.given(self._cells.get(stage.position, {})), (stage.position, None))
        marks = [float(mark) for one, _ in sources for mark in answer.given(self._cells.get(one.position, {}))]
        return Recalled(answer, [answer.pooled(marks)] if marks else [], (sources[0][0].position, 0))

    def _find(self, name: str, entry: int, condition: str) -> list[tuple[Stage, EarlierAnswer]]:
        """The stages that fill the answer which has this name at that entry."""
        offers = ((one, _offered(self.protocol, one.entry, one.condition, entry, condition)) for one in self._stages)
        return [(stage, answers[name]) for stage, answers in offers if name in answers]

    def _step(self, stage: Stage) -> FlowStep:
        return self.protocol.study.entries[stage.entry].step

    @cached_property
    def _stages(self) -> list[Stage]:
        return list(Stage.objects.filter(participant=self.participant).order_by("position"))

    @cached_property
    def _cells(self) -> dict[int, Cells]:
        """By position. Of several tries at a comprehension check, the last stands."""
        responses = Response.objects.filter(stage__participant=self.participant).order_by("attempt")
        stored = responses.values_list("stage__position", "data", "correct")
        return {position: data | {"correct": correct} for position, data, correct in stored}


@lru_cache(maxsize=256)
def branches(protocol: FrozenProtocol) -> bool:
    return any(entry.step.branches for entry in protocol.study.entries)


@lru_cache(maxsize=8192)
def _offered(protocol: FrozenProtocol, index: int, condition: str, asking: int, its_condition: str) -> Answers:
    study, entry = protocol.study, protocol.study.entries[index]
    suffix = level_suffix(study, entry, levels_of(condition), study.entries[asking], levels_of(its_condition))
    if index >= asking or suffix is None:
        return {}
    answers = of_step(study, entry, survey_at(protocol, Stage(entry=index, condition=condition)))
    return {name + suffix: answer for name, answer in answers.items()}
