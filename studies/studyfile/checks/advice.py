"""Warnings: what is allowed in a study file and probably not meant."""

import itertools
import re
from collections.abc import Iterator

from analysis.plan.questions import uncompared_levels
from studies.recruiters import RECRUITERS
from studies.studyfile import packed_agents
from studies.studyfile.bundle import Bundle
from studies.studyfile.checks.advising import undisclosed
from studies.studyfile.checks.ambiguities import ambiguous_sets, unfilled
from studies.studyfile.checks.branches import branch_warnings
from studies.studyfile.checks.doubts import doubts
from studies.studyfile.checks.leaks import leaks
from studies.studyfile.checks.misleading import misleading
from studies.studyfile.checks.names import unnamed
from studies.studyfile.checks.questions import key_warnings
from studies.studyfile.checks.sameness import same_stimuli
from studies.studyfile.checks.samples import sample_warnings, untestable_warnings
from studies.studyfile.duration import longest_minutes
from studies.studyfile.imported import HOW_TO_GET_MOMENTS
from studies.studyfile.question_outline import named_items
from studies.studyfile.screening import checks_of
from studies.studyfile.wording_file import language_warnings

LONG_MINUTES = 90
PLACEHOLDER = re.compile(r"\[FILL IN[^\]]*\]")


def warnings(bundle: Bundle) -> list[str]:
    study = bundle.study
    recruiter = RECRUITERS[study.participants.recruiter]
    found = [*recruiter.warnings(study.participants), *recruiter.broken_rules(checks_of(bundle))]
    found += map(str, doubts(bundle.source))
    found += packed_agents.warnings(bundle.cards, bundle.folder)
    found += (str(mistake) for check in (unnamed, unfilled, misleading, ambiguous_sets) for _, mistake in check(bundle))
    if not study.entries[0].step.consent:
        found.append("the flow has no consent step")
    for name, text in bundle.texts.items():
        if count := len(PLACEHOLDER.findall(text)):
            found.append(f"{name} still has {count} [FILL IN] placeholder{'s' if count > 1 else ''}")
    if study.participants.count % (groups := len(study.cells("between"))):
        found.append(f"{study.participants.count} participants do not divide evenly into {groups} groups")
    used = {trials.clips for trials in bundle.examples.study.blocks}
    found += [f"no block uses the clip set {name!r}" for name in study.clips if name not in used]
    for folder in bundle.imported_folders if bundle.folder else ():
        if not any(file.rpartition("/")[0] == folder for file in bundle.imported_files):
            found.append(f"the folder {folder} has no results yet. {HOW_TO_GET_MOMENTS}")
    if not any(clips.files_by_level for clips in study.clips.values()):
        paged = {level for entry in study.entries for level in entry.step.only}
        for factor in study.conditions:
            for a, b in itertools.combinations(factor.levels, 2):
                if factor.levels[a].settings() == factor.levels[b].settings() and not {a, b} & paged:
                    found.append(f"the levels {a!r} and {b!r} show the same")
    for level in uncompared_levels(study.analysis, bundle.outline()):
        found.append(f"the level {level!r} is in no comparison of the plan. Add one under `analysis.compare`")
    found += [*untestable_warnings(bundle), *undisclosed(bundle), *branch_warnings(bundle)]
    if (minutes := longest_minutes(bundle)) > LONG_MINUTES:
        found.append(f"a person would need about {minutes / 60:.1f} hours. With `sample`, each gets part of a block")
    return list(dict.fromkeys([*found, *_blocks(bundle), *language_warnings(bundle.wording)]))


def _blocks(bundle: Bundle) -> Iterator[str]:
    study, within = bundle.study, len(bundle.study.cells("within"))
    for trials in study.blocks:
        clips, items = study.clips[trials.clips], bundle.items_each(trials)
        if items % within and not (trials.repeat or trials.practice):
            yield f"the {items} items of {trials.block!r} do not divide evenly into {within} within conditions"
        yield from clips.warnings(bundle.deck(trials))
        yield from sample_warnings(bundle, trials)
        yield from key_warnings(trials, named_items(study, bundle.deck(trials)))
        yield from same_stimuli(bundle, trials)
        yield from leaks(bundle, trials)
