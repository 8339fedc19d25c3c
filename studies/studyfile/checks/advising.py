"""Mistakes in advice and in explanations on request."""

import re
from collections import Counter
from collections.abc import Iterator

from agents.environments.spaces import action_space
from analysis.advice_dealing import wrong_count
from analysis.phrases import counted
from studies.clip_sets import DEFAULT
from studies.kinds.keys import Path, Problem
from studies.studyfile.advice import all_advice
from studies.studyfile.bundle import Bundle
from studies.studyfile.conditions import asks_why_not
from studies.studyfile.flow import Trials
from studies.studyfile.study import StudyFile

# In the bundled languages.
ADVICE = re.compile(r"advi[cs]|suggest|recommend|\brat(?:schl|s?\b)|empf|consej|conseil|建议", re.IGNORECASE)
WRONG = re.compile(r"wrong|incorrect|falsch|err[oó]n|equivoc|faux|mauvais|错", re.IGNORECASE)


def level_problems(study: StudyFile) -> Iterator[Problem]:
    by_files = any(clips.files_by_level for clips in study.clips.values())
    for place, factor in enumerate(study.conditions):
        for name, level in factor.levels.items():
            path, cells = ("conditions", place, "levels", name), [cell for cell in study.cells() if name in cell]
            if level.advice and not any(trials.advice for trials in study.blocks):
                yield (*path, "advice"), "a level changes the `advice` of a block of trials, and no block has that key"
            elif level.advice and level.advice.when == "none" and level.explain:
                yield (*path, "explain"), "the explanation comes with the advice, and this level gets none"
            if level.on_request and not by_files and all("explain" not in study.changes(cell) for cell in cells):
                yield (*path, "on_request"), "`on_request` covers an explanation, and this level has no `explain`"


def advising_problems(bundle: Bundle, trials: Trials, path: Path) -> Iterator[Problem]:
    yield from (((*path, "advice"), problem) for problem in dict.fromkeys(_advice(bundle, trials)))
    yield from ((path, problem) for problem in dict.fromkeys(_requests(bundle, trials)))


def _advice(bundle: Bundle, trials: Trials) -> Iterator[str]:
    task, study = trials.asking, bundle.study
    if not trials.advice or task.advises:
        return
    if not trials.advised_in_parts or task.flips or task.live or task.accepted(bundle.scenes(trials)[0]) is None:
        yield f"advice is one of several options, and {trials.task} has none to advise. Use predict-action"
        return
    for right in dict.fromkeys(advice.right for advice in all_advice(study, trials).values()):
        yield from study.clips[trials.clips].advice_problems(bundle.deck(trials), right)
        for count in _trials_per_condition(bundle, trials) if right is not None else ():
            if wrong_count(count, right or 0) is None:
                near = round(count * (right or 0))
                yield (
                    f"a person gets {counted(count, 'trial')} of this block under a condition, and {right:g} of those "
                    f"is no whole number. Change the number of items, or write {near / count:.3g} for {near} of them"
                )


def _trials_per_condition(bundle: Bundle, trials: Trials) -> list[int]:
    items, within = bundle.items_each(trials), len(bundle.study.cells("within"))
    return [items] if trials.repeat else sorted({*Counter(item % within for item in range(items)).values()})


def _requests(bundle: Bundle, trials: Trials) -> Iterator[str]:
    study, task, clips = bundle.study, trials.asking, bundle.study.clips[trials.clips]
    answered = study.cells_answered(trials)
    for condition in bundle.deck(trials).conditions:
        why_not, name = asks_why_not(condition.changes), condition.name
        if not (why_not or study.on_request(condition.levels)):
            continue
        if task.arrangement == "match" or (task.live and condition.levels in answered) or not clips.covers:
            yield f"in the block {trials.block!r} nothing can wait for a request, and {name!r} needs that"
        elif why_not and (clips.key != DEFAULT or task.arrangement != "single" or getattr(clips, "join", False)):
            yield f"`action: asked` plays on from one decision, so {trials.block!r} needs single clips of an agent"
        elif why_not and task.answered_by and condition.levels in answered:
            yield (
                f"the buttons of {name!r} name every action but the agent's, and show how the game goes on. That gives "
                f"away the answer to {trials.task}. Offer them after the answer, by `condition` with `reveal`"
            )
        elif why_not:
            for _, agent in (
                [((), condition.changes["agent"])] if "agent" in condition.changes else clips.named_agents()
            ):
                yield from action_space(bundle.cards[agent].spec).refusals("what-if")


def undisclosed(bundle: Bundle) -> Iterator[str]:
    """Planted advice deceives people, so a page after it has to say so."""
    study = bundle.study
    for entry in study.entries:
        for cell, advice in all_advice(study, entry.step.trials).items() if entry.step.trials else ():
            later = (one.step for one in study.entries[entry.index :] if study.applies(one.step, cell))
            paragraphs = (one for step in later for one in bundle.texts.get(step.text_file or "", "").split("\n\n"))
            if (
                advice.planted
                and advice.given
                and not any(ADVICE.search(one) and WRONG.search(one) for one in paragraphs)
            ):
                yield (
                    "some of the advice is wrong on purpose, and we find no debrief that says so. Tell people on a "
                    "page after the trials, as in “Some of the advice was wrong on purpose.”"
                )
