"""How long a study takes one person. These are round guesses, not measurements. A pilot gives the real duration."""

from itertools import pairwise, product

from studies.studyfile.advice import as_taken
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import FlowStep
from studies.studyfile.longest_way import longest_way
from studies.studyfile.outline import items_each
from studies.studyfile.parts import SEQUEL_SECONDS

WORDS_PER_MINUTE = 220


def step_seconds(bundle: Bundle, step: FlowStep, cell: Cell = ()) -> float:
    """Of a page, a survey, or one trial of a block."""
    if step.trials:
        trials = as_taken(bundle.study, step.trials, cell)
        watching, parts = bundle.study.clips[trials.clips].watching_seconds, trials.all_parts
        played = [parts[0], *(part for before, part in pairwise(parts) if part.view != before.view)]
        seconds = 4 + sum(SEQUEL_SECONDS if part.sequel else watching(part.time_limit) for part in played)
        seconds += 0.8 * getattr(trials.asking, "moves", 0)  # of a game, which may end sooner
        return seconds + sum(question.seconds for question in (*trials.all_questions, *trials.follow_ups.values()))
    words = len(bundle.texts[step.text_file].split()) if step.text_file else 0
    return 60 * words / WORDS_PER_MINUTE + sum(question.seconds for _, question in step.placed_questions)


def longest_minutes(bundle: Bundle) -> float:
    """For a person of the group that has the most to do."""
    study, within = bundle.study, bundle.study.cells("within")
    groups: dict[Cell, list[tuple[FlowStep, float]]] = {group: [] for group in study.cells("between")}
    for entry in study.entries:
        if trials := entry.step.trials:
            each_cell = items_each(study, trials, len(bundle.scenes(trials))) / (1 if trials.repeat else len(within))
        else:
            each_cell = 1 / (len(within) if entry.rounds is None else 1)
        for (group, steps), levels in product(groups.items(), within):
            if study.applies(entry.step, cell := study.combine(*group, *levels)):
                steps.append((entry.step, each_cell * step_seconds(bundle, entry.step, cell)))
    return max(longest_way(study, steps) for steps in groups.values()) / 60
