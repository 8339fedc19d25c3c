"""Mistakes in how a block's task, clips, agents and conditions fit together, and a consent page that says nothing."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from studies.clip_sets import SOURCES
from studies.kinds.keys import Path, Problem
from studies.studyfile.bundle import Bundle
from studies.studyfile.checks.advising import advising_problems, level_problems
from studies.studyfile.checks.playing import play_problems
from studies.studyfile.checks.questions import key_problems
from studies.studyfile.checks.samples import sample_problems, variant_problems
from studies.studyfile.flow import Trials
from studies.studyfile.question_outline import named_items

MAX_STIMULI = 5000
MAX_TRIALS = 2000  # for one person


def consent_problems(bundle: Bundle) -> Iterator[Problem]:
    for entry in bundle.study.entries:
        if (page := entry.step.consent) in bundle.texts and not _has_words(bundle.texts[page]):
            yield entry.path, f"the consent page {page} is empty. Write in it what people agree to"


def _has_words(page: str) -> bool:
    blocks = MarkdownIt("js-default").parse(re.sub(r"<!--.*?(-->|\Z)", "", page, flags=re.DOTALL))
    return any(re.search(r"[^\W_]", part.content) for block in blocks for part in block.children or [block])


def material_problems(bundle: Bundle) -> Iterator[Problem]:
    study, stimuli, trial_count = bundle.study, {}, 0
    yield from level_problems(study)
    for entry in study.entries:
        if not (trials := entry.step.trials):
            continue
        path, deck, clips = (*entry.path, "trials"), bundle.deck(trials), study.clips[trials.clips]
        if deck.task.arrangement not in clips.arrangements:
            fitting = (source.words for source in SOURCES.values() if deck.task.arrangement in source.arrangements)
            yield path, f"{trials.task} needs {' or '.join(fitting)}"
            continue
        if unfit := [((*path, *where), problem) for where, problem in clips.block_problems(deck)]:
            yield from unfit
            continue
        yield from _answers(bundle, trials, path)
        yield from sample_problems(bundle, trials, path)
        if unfit := [problem for condition in deck.conditions for problem in clips.condition_problems(deck, condition)]:
            yield from unfit
            continue
        if trials.needs_sequel and not clips.has_sequels(deck):
            needs = "an agent's games, recordings, or a table of single clips in which each has a file under `sequel`"
            yield (*path, "parts"), f"`sequel` needs {needs}"
        yield from variant_problems(bundle, trials, path)
        yield from (((*path, *where), problem) for where, problem in play_problems(study, trials))
        yield from advising_problems(bundle, trials, path)
        stimuli[trials.deck] = sum(map(len, bundle.variants(trials).values()))
        trial_count += bundle.items_each(trials) * (len(study.cells("within")) if trials.repeat else 1)
    if sum(stimuli.values()) > MAX_STIMULI:
        yield ("clips",), f"this makes {sum(stimuli.values()):,} stimuli, and the limit is {MAX_STIMULI:,}"
    if trial_count > MAX_TRIALS:
        yield ("flow",), f"this makes {trial_count:,} trials a person, and the limit is {MAX_TRIALS:,}"


def _answers(bundle: Bundle, trials: Trials, path: Path) -> Iterator[Problem]:
    task, scenes = trials.asking, bundle.scenes(trials)
    pending = bundle.study.clips[trials.clips].finds_answers(bundle.deck(trials))
    told = trials.feedback or any(part.feedback for part in trials.parts)
    keyed = any(any(question.keys) for question in trials.all_questions)
    found = list(task.problems(scenes, pending)) or list(
        key_problems(trials, named_items(bundle.study, bundle.deck(trials)))
    )
    if found:
        yield from (((*path, *where), problem) for where, problem in found)
    elif told and not pending and not keyed and not all(task.feedback(scene, False, {}) for scene in scenes):
        yield (*path, "feedback"), "`feedback` needs a right answer"
