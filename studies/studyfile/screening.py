"""Where a study's flow tests people, for the rules of their recruiter."""

from studies.recruiters import Checks
from studies.studyfile.bundle import Bundle
from studies.studyfile.duration import longest_minutes
from studies.studyfile.study import StudyFile


def checks_of(bundle: Bundle) -> Checks:
    settings, tries, late_screening = bundle.study.participants, [], []
    at_work = counting = late_comprehension = False
    for step in (entry.step for entry in bundle.study.entries):
        screening = [question.name for _, question in step.placed_questions if question.screens]
        # Pages and further screening may come first. Anything else is work for which the person would go unpaid.
        at_work |= bool(step.trials or (step.questionnaire and not screening))
        late_screening += screening if at_work else []
        counting |= bool(step.trials and not step.trials.practice)
        if step.comprehension:
            tries.append(step.comprehension.tries)
            late_comprehension |= counting
    return Checks(
        settings.minutes or 1 + longest_minutes(bundle),  # with a minute for consent
        settings.attention_failures,
        min(tries, default=None),
        late_comprehension,
        tuple(late_screening),
    )


def screens(study: StudyFile) -> bool:
    """Whether an answer can screen someone out."""
    return any(question.screens for entry in study.entries for _, question in entry.step.placed_questions)
