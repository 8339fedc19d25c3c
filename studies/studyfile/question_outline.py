"""What the analysis is told of questions: their columns on trials, and the scales of surveys."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from analysis.design import QuestionColumn, SurveyScale
from studies.clip_sets import Deck
from studies.questions import AskedQuestion, Column
from studies.questions.likert import Composite
from studies.studyfile.flow import Trials
from studies.studyfile.forms import written_questions
from studies.studyfile.question_columns import AskedSurvey, cells_at, scales
from studies.studyfile.study import StudyFile
from studies.tasks import Scene

MEANINGS = {
    "correct": "whether the answer to “{ask}” on a trial is the right one",
    "score": "the points for the answer to “{ask}” on a trial",
    "number": "the answer to “{ask}” on a trial",
    "text": "the answer to “{ask}” on a trial",
    "chosen": "whether “{part}” is chosen in answer to “{ask}” on a trial",
    "place": "the place, from 1, that “{part}” gets in answer to “{ask}” on a trial",
}


def named_items(study: StudyFile, deck: Deck) -> list[tuple[str, Scene]]:
    clips = study.clips[deck.name]
    scenes = clips.scenes(deck)
    named = (pair for one in deck.conditions for pair in zip(clips.item_names(deck, one), scenes, strict=True))
    return list(dict(named).items())


def block_columns(study: StudyFile, block: str, deck: Callable[[Trials], Deck]) -> tuple[QuestionColumn, ...]:
    found: dict[str, tuple[Column, AskedQuestion]] = {}
    chances = defaultdict(set)
    for asked in _asked(study, block, deck):
        for column in asked.columns:
            found.setdefault(column.name, (column, asked))
            if column.kind == "correct" and asked.answer:
                chances[column.name].add(asked.question.chance(asked))
    return tuple(
        QuestionColumn.model_validate(
            {
                "name": name,
                "kind": column.kind,
                "meaning": MEANINGS[column.kind].format(ask=asked.statements.get(name, asked.ask), part=column.part),
                "chance": next(iter(chances[name])) if len(chances[name]) == 1 else None,
            }
        )
        for name, (column, asked) in found.items()
        if column.kind in MEANINGS
    )


def _asked(study: StudyFile, block: str, deck: Callable[[Trials], Deck]) -> Iterator[AskedQuestion]:
    """Under each condition for one item, and for each item under the conditions that differ in their questions."""
    for entry in study.entries:
        if (trials := entry.step.trials) and trials.block == block and trials.all_questions:
            items, cells = named_items(study, deck(trials)), cells_at(study, entry)
            kinds = {tuple(study.applies(question, cell) for question in trials.all_questions): cell for cell in cells}
            for cell in cells:
                for item in items if cell in kinds.values() else items[:1]:
                    yield from written_questions(study, trials, cell, *item)


def survey_scales(pages: Sequence[AskedSurvey]) -> tuple[SurveyScale, ...]:
    """A scale is one over all conditions, whatever its words and statements in each."""
    versions: dict[tuple[str, str], list[Composite]] = defaultdict(list)
    for page in pages:
        for scale in scales(page):
            versions[scale.name, page.suffix].append(scale)
    return tuple(_united(name, end, each) for (name, end), each in versions.items())


def _united(name: str, end: str, versions: list[Composite]) -> SurveyScale:
    bounds = {part: ends for version in versions for part, ends in version.bounds.items()}
    lows, highs = zip(*bounds.values(), strict=True)
    return SurveyScale(
        name=name + end,
        items=tuple(part + end for part in bounds),
        reversed=tuple(dict.fromkeys(part + end for version in versions for part in version.reversed)),
        low=min(lows),
        high=max(highs),
        summed=versions[0].summed,
        partial=tuple(part + end for part in bounds if any(part not in version.bounds for version in versions)),
        mixed=len(set(bounds.values())) > 1 or max(highs) - min(lows) >= 1e11,
    )
