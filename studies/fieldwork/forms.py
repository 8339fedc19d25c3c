"""The questions of one person's stage. The page, the marking and the feedback all get them here, and so agree."""

from collections.abc import Sequence
from dataclasses import replace

from studies.models import Participant, Stage
from studies.protocols.frozen import FrozenProtocol, levels_of
from studies.questions import AskedQuestion
from studies.studyfile.branching import QuestionPage
from studies.studyfile.forms import Form, option_seed, pose, trial_forms
from studies.texts.language import gettext


def survey_at(protocol: FrozenProtocol, stage: Stage) -> list[AskedQuestion]:
    survey = protocol.study.entries[stage.entry].step.questionnaire
    questions = pose(protocol.study, survey.questions if survey else (), levels_of(stage.condition))
    return list(map(_translated, questions)) if survey and survey.built_in else questions


def _translated(asked: AskedQuestion) -> AskedQuestion:
    options = {value: gettext(label) for value, label in asked.options.items()}
    return replace(asked, ask=gettext(asked.ask), options=options)


def seed_at(protocol: FrozenProtocol, participant: Participant, stage: Stage) -> str:
    trials = protocol.study.entries[stage.entry].step.trials
    return option_seed(protocol.study, trials, participant.slot_number, stage.position) if trials else ""


def forms_at(protocol: FrozenProtocol, stage: Stage, seed: str, left_out: frozenset[str] | None = None) -> list[Form]:
    """One for each part of a trial. `left_out` names the questions that a person's earlier answers rule out."""
    study, shown = protocol.study, protocol.stimuli[stage.stimulus_id or 0]
    trials = study.entries[stage.entry].step.trials
    assert trials
    forms = trial_forms(study, trials, levels_of(stage.condition), shown.item, shown.scene, stage.flipped, seed)
    return (
        forms if left_out is None else [narrowed(form, QuestionPage(form.questions).sent(left_out)) for form in forms]
    )


def narrowed(form: Form, questions: Sequence[AskedQuestion]) -> Form:
    """With only those of its written questions that are among these."""
    written = {asked.field for asked in form.written}
    return replace(form, written=[asked for asked in questions if asked.field in written])


def attempt_at(protocol: FrozenProtocol, participant: Participant, stage: Stage) -> int:
    """How often the person has answered their current stage: a comprehension check's tries, or a trial's parts."""
    return stage.responses.count() if protocol.study.entries[stage.entry].step.comprehension else participant.part
