"""The advice that is in force for one person in one block."""

from studies.studyfile.advice_keys import Advice
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import Trials
from studies.studyfile.study import StudyFile


def advice_in(study: StudyFile, trials: Trials, cell: Cell) -> Advice | None:
    """What someone with these levels gets in a block. Under `when: none` they are dealt it, and do not see it."""
    advice = trials.advice
    for level in study.levels(study.shown(trials, cell)) if advice else ():
        advice = level.advice.over(advice) if advice and level.advice else advice
    return advice


def as_taken(study: StudyFile, trials: Trials, cell: Cell) -> Trials:
    """The block with the parts that someone with these levels goes through."""
    advice = advice_in(study, trials, cell) if trials.advised_in_parts else None
    return trials.answered_twice if advice and advice.when == "after" else trials


def all_advice(study: StudyFile, trials: Trials) -> dict[Cell, Advice]:
    """By each cell that takes the block. Empty for a block without advice."""
    steps = [entry.step for entry in study.entries if entry.step.trials is trials] if trials.advice else []
    cells = (cell for step in steps for cell in study.cells() if study.applies(step, cell))
    return {cell: advice for cell in cells if (advice := advice_in(study, trials, cell))}
