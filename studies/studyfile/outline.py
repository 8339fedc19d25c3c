"""A study's design, as the analysis needs it. It follows from the study file, before anything is rendered."""

from collections import Counter
from collections.abc import Callable, Iterator

from analysis.design import Block, Citation, DealtAdvice, Design, DesignFactor
from studies.clip_sets import Deck
from studies.questions.picking import Choice
from studies.studyfile.advice import all_advice
from studies.studyfile.branch_columns import branches
from studies.studyfile.conditions import cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.partial_credit import credit_columns, is_valued
from studies.studyfile.question_columns import pages, totals
from studies.studyfile.question_outline import block_columns, named_items, survey_scales
from studies.studyfile.study import StudyFile


def outline(study: StudyFile, deck: Callable[[Trials], Deck]) -> Design:
    blocks, surveys = {trials.block: trials for trials in study.blocks}, list(pages(study))
    kinds = {c.name + page.suffix: c.kind for page in surveys for q in page.questions for c in q.columns}
    scales, summed = survey_scales(surveys), totals(study)
    numbers = [name for name, kind in kinds.items() if kind in ("number", "score", "place")]
    asked = [(one.question, page.suffix) for page in surveys for one in page.questions]
    chosen = [(question.name + suffix, question) for question, suffix in asked if isinstance(question, Choice)]
    options = dict.fromkeys(one for name, its in chosen if name == study.analysis.moderator for one in its.options)
    cited = {(page.survey.title, page.survey.citation): None for page in surveys}
    credited = credit_columns(study, deck)
    design = Design(
        participants=study.participants.count,
        factors=tuple(DesignFactor(name=f.name, assign=f.assign, levels=tuple(f.levels)) for f in study.conditions),
        blocks=tuple(_block(study, trials, deck, credited) for trials in blocks.values()),
        scales=scales,
        measures=tuple(dict.fromkeys([*numbers, *(scale.name for scale in scales), *summed])),
        texts=tuple(name for name, kind in kinds.items() if kind == "text"),
        choices=tuple(dict(chosen)),
        options={study.analysis.moderator or "": tuple(options)} if options else {},
        totals=summed,
        citations=tuple(Citation(survey=title, source=source) for title, source in cited if source),
    )
    branched: dict[str, tuple[str, ...]] = {}
    for entry, _, columns in branches(study, deck, design):
        for column in sorted(columns):
            block = entry.step.trials.block if entry.step.trials and column not in summed else ""
            branched[block] = (*branched.get(block, ()), column)
    return design.model_copy(update={"branched": branched})


def items_each(study: StudyFile, trials: Trials, size: int) -> int:
    """How many items of a set of this size one person gets in a block."""
    return trials.sample or size // (len(study.clips[trials.clips].split) or 1)


def _advice(study: StudyFile, block: str, deck_of: Callable[[Trials], Deck]) -> Iterator[tuple[str, DealtAdvice]]:
    for trials in (trials for trials in study.blocks if trials.block == block and trials.advice):
        clips, deck = study.clips[trials.clips], deck_of(trials)
        for cell, advice in all_advice(study, trials).items():
            wrong = tuple(clips.wrong_advice(deck)) if advice.right is None else ()
            right = 1 - len(wrong) / len(clips.scenes(deck)) if advice.right is None else advice.right
            per_move = not trials.advised_in_parts
            yield cell_name(cell), DealtAdvice(when=advice.when, right=right, wrong_at=wrong, per_move=per_move)


def _variants(study: StudyFile, trials: Trials, deck: Deck, items: int) -> dict[str, int]:
    names = study.clips[trials.clips].variant_names
    most = {one.levels: max(len(names(deck, item, one)) for item in range(items)) for one in deck.conditions}
    counts = {cell_name(cell): most.get(study.shown(trials, cell), 0) for cell in study.cells()}
    return {name: count for name, count in counts.items() if count > 1}


def _block(study: StudyFile, trials: Trials, deck_of: Callable[[Trials], Deck], credited: tuple[str, ...]) -> Block:
    deck = deck_of(trials)
    task, clips = deck.task, study.clips[trials.clips]
    scenes, asked = clips.scenes(deck), block_columns(study, trials.block, deck_of)
    keyed = "correct" in task.columns and (any(map(task.key, scenes)) or clips.finds_answers(deck))
    filled = {"correct": keyed, **dict.fromkeys(task.outcomes, True)}
    filled |= dict.fromkeys(credited if is_valued(study, deck) else (), True)
    filled |= {column.name: column.kind != "text" for column in asked}
    sure = trials.follow_ups.get("confidence")
    filled |= {"confidence": bool(sure), "rt_ms": not task.live, "reason": "reason" in trials.follow_ups}
    advice = dict(_advice(study, trials.block, deck_of))
    filled |= dict.fromkeys((name for dealt in advice.values() for name in dealt.columns), True)
    responses = (response for scene in scenes for response in task.responses(scene))
    return Block(
        name=trials.block,
        task=trials.task,
        practice=trials.practice,
        items=(each := items_each(study, trials, len(scenes))),
        sampled_from=len(scenes) if each < len(scenes) else None,
        split=clips.split,
        advice=advice,
        strata=tuple(Counter(clips.columns(deck)[trials.strata]).values()) if trials.strata else (),
        variants=_variants(study, trials, deck, len(scenes)),
        repeated=trials.repeat and len(study.cells("within")) > 1,
        chance=task.chance(scenes[0]) if keyed else None,
        outcomes=tuple(column for column, present in filled.items() if present),
        responses=tuple(dict.fromkeys(responses)),
        item_names=tuple(name for name, _ in named_items(study, deck)),
        columns=asked,
        confidence=getattr(sure, "labels", ()),
    )
