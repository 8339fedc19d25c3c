"""Mistakes in where a plan's baseline, curve and moderator stand in the flow."""

from collections.abc import Iterator

from analysis.plan.questions import baseline_of, questions
from analysis.procedures import TESTS
from studies.kinds.keys import Problem
from studies.studyfile.acting import first_difference
from studies.studyfile.bundle import Bundle
from studies.studyfile.question_columns import pages, scales, totalled, totals
from studies.studyfile.study import Entry, StudyFile

BIAS = "The treatment could change it, and the test would then be biased"


def learning_problems(bundle: Bundle) -> Iterator[Problem]:
    """For a plan that fits its design otherwise."""
    study, plan = bundle.study, bundle.analysis
    if not (plan.baseline or plan.curve or plan.moderator):
        return
    for key, blocks in (("baseline", plan.baseline), ("curve", plan.curve)):
        for block in blocks:
            steps = [entry.step for entry in _entries(study, block)]
            if not all(any(study.applies(step, cell) for step in steps) for cell in study.cells()):
                yield ("analysis", key), f"not every condition takes the block {block!r}, so it cannot be in a {key}"
    if start := first_difference(bundle):
        where = f"the conditions differ, which they do from step {int(start.path[1]) + 1} of the flow on. {BIAS}"
        for block in plan.baseline:
            if any(entry.index >= start.index for entry in _entries(study, block)):
                advice = "Put it earlier, and give it a `condition` that everyone sees"
                yield ("analysis", "baseline"), f"the block {block!r} does not come before {where}. {advice}"
        if plan.moderator and _last_asked(study, plan.moderator) >= start.index:
            yield ("analysis", "moderator"), f"{plan.moderator} is not known before {where}. Ask for it earlier"
    if plan.baseline and all(name in TESTS for name in plan.test_names):
        design = bundle.outline()
        if not any(baseline_of(question, plan, design) for question in questions(plan, design)):
            able = "The default test, `gee` and `glmm` can, on other blocks than the baseline"
            yield ("analysis", "baseline"), f"no planned test adjusts for it. {able}"


def _entries(study: StudyFile, block: str) -> list[Entry]:
    return [entry for entry in study.entries if entry.step.trials and entry.step.trials.block == block]


def _last_asked(study: StudyFile, column: str) -> int:
    """The index of the last entry that bears on a column of the participant table. A duration spans them all."""
    filling = {
        page.path[:-1]
        for page in pages(study)
        for name in (
            *(own.name for asked in page.questions for own in asked.columns),
            *(its.name for its in scales(page)),
        )
        if name + page.suffix == column
    }
    summed = totals(study).get(column)
    found = [
        entry.index
        for entry in study.entries
        if entry.path in filling or (entry.step.trials and summed in totalled(entry.step.trials))
    ]
    return max(found, default=len(study.entries))
