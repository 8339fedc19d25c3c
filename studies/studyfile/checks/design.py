"""Mistakes between the parts of a study file, as far as they show without opening any other file."""

import math
from collections.abc import Iterator

from studies.errors import unknown
from studies.kinds.columns import RESERVED
from studies.kinds.keys import Path, Problem
from studies.recruiters import RECRUITERS
from studies.studyfile.checks.columns import column_problems
from studies.studyfile.checks.parts import part_problems
from studies.studyfile.checks.questions import question_problems, scale_problems
from studies.studyfile.checks.splits import split_problems
from studies.studyfile.flow import Trials
from studies.studyfile.study import Entry, StudyFile
from studies.tasks import TASKS

MAX_CELLS = 64


def design_problems(study: StudyFile) -> list[Problem]:
    recruiter = RECRUITERS[study.participants.recruiter]
    found: list[Problem] = [(("participants",), problem) for problem in recruiter.problems(study.participants)]
    if study.participants.exits and not recruiter.takes_exits:
        found.append((("participants", "exits"), "`exits` is for `recruiter: general`"))
    for name, clips in study.clips.items():
        if clips.first_named and [*study.first_names.values()].count(clips.first_named) > 1:
            text = f"another clip set is or was named {clips.first_named!r}, and would get the same moments. Rename it"
            found.append((("clips", name, "first_named"), text))
    if factors := list(_factors(study)):
        return found + factors
    steps = [problem for entry in study.entries for problem in _step(study, entry)]
    for place, step in enumerate(study.flow):
        if step.rounds and len(study.cells("within")) < 2:
            steps.append((("flow", place), "`rounds` needs a factor with `assign: within` and two levels or more"))
        if step.rounds and step.only:
            steps.append((("flow", place, "only"), "put `only` on the steps inside `rounds`"))
    if all(entry.step.consent for entry in study.entries):
        steps.append((("flow",), "the flow needs a step after consent"))
    return found + (steps or [*_blocks(study), *split_problems(study), *column_problems(study), *scale_problems(study)])


def _factors(study: StudyFile) -> Iterator[Problem]:
    if (cells := math.prod(len(factor.levels) for factor in study.conditions)) > MAX_CELLS:
        yield ("conditions",), f"the factors cross into {cells:,} conditions, and the limit is {MAX_CELLS}"
    several = len(study.conditions) > 1
    levels: set[str] = set()
    keys: dict[str, str] = {}
    for place, factor in enumerate(study.conditions):
        path: Path = ("conditions", place)
        if several and factor.name in ("condition", *(other.name for other in study.conditions[:place])):
            yield path, "each of several factors needs a `name` of its own"
        elif factor.name in RESERVED - {"condition"}:
            yield (*path, "name"), f"{factor.name!r} is already a column of the export"
        for name, level in factor.levels.items():
            if name.casefold() in levels:
                yield (*path, "levels", name), f"there is already a level {name!r}. Names are unique over all factors"
            levels.add(name.casefold())
            for key in level.settings():
                if keys.setdefault(key, factor.name) != factor.name:
                    yield (*path, "levels", name, key), f"the factor {keys[key]!r} sets `{key}` too"


def _step(study: StudyFile, entry: Entry) -> Iterator[Problem]:
    step, path = entry.step, entry.path
    if step.consent and (entry.index or entry.rounds is not None or step.only):
        yield path, "consent is the first step, and the same for everyone"
    if step.rounds:
        yield path, "`rounds` cannot stand inside `rounds`"
    for level in step.only:
        if level not in study.factor_of:
            yield (*path, "only"), unknown("level", level, study.factor_of)
        elif study.factor_of[level].assign == "within" and entry.rounds is None:
            yield (*path, "only"), f"everyone gets {level!r}, so `only` can name it only inside `rounds`"
    if all(level in study.factor_of for level in step.only):
        yield from question_problems(study, entry)
    if trials := step.trials:
        path = (*path, "trials")
        for key in sorted(trials.parameters.keys() - TASKS[trials.task].model_fields.keys()):
            yield (*path, key), f"`{key}` has no meaning for {trials.task}"
        if trials.clips not in study.clips:
            yield (*path, "clips"), unknown("clip set", trials.clips, study.clips)
        yield from (((*path, *where), problem) for where, problem in dict.fromkeys(part_problems(study, trials)))


def _blocks(study: StudyFile) -> Iterator[Problem]:
    earlier: list[tuple[Trials, set[tuple[str, ...]]]] = []
    for entry in study.entries:
        if not (trials := entry.step.trials):
            continue
        path, cells = (*entry.path, "trials"), {cell for cell in study.cells() if study.applies(entry.step, cell)}
        for other, theirs in earlier:
            if other.block == trials.block and (cells & theirs or other.task != trials.task):
                yield path, f"there is already a block {trials.block!r}. Give this one a `name`"
            again = cells & theirs and other.clips == trials.clips and not study.clips[trials.clips].split
            if again and other.fixed_levels != trials.fixed_levels and not trials.repeat:
                yield path, f"people would see {trials.clips!r} under two conditions. If so meant, add `repeat: true`"
        earlier.append((trials, cells))
