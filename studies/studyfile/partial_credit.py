"""Which blocks give partial credit, and under which columns."""

from collections.abc import Callable, Iterator

from studies.clip_sets import Deck
from studies.studyfile.flow import Trials
from studies.studyfile.question_columns import pages, scales
from studies.studyfile.question_outline import block_columns
from studies.studyfile.study import StudyFile
from studies.tasks.partial_credit import MEANINGS


def is_valued(study: StudyFile, deck: Deck) -> bool:
    """A protocol that is ready goes by its items, since those of an earlier release have no values."""
    if not deck.task.partial_credit:
        return False
    stored = deck.materials.valued
    return study.clips[deck.name].has_values(deck) if stored is None else deck.name in stored


def credit_columns(study: StudyFile, deck_of: Callable[[Trials], Deck]) -> tuple[str, ...]:
    """Nobody asks for these columns, so each yields to a researcher's own use of its name."""
    if not any(trials.asking.partial_credit and is_valued(study, deck_of(trials)) for trials in study.blocks):
        return ()
    taken = set(_own_names(study, deck_of))
    return tuple(column for column in MEANINGS if column not in taken)


def _own_names(study: StudyFile, deck_of: Callable[[Trials], Deck]) -> Iterator[str]:
    yield from (factor.name for factor in study.conditions)
    yield from study.analysis.codes
    for trials in study.blocks:
        yield from trials.asking.columns
        yield from (question.name for question in trials.all_questions)
        yield from (column.name for column in block_columns(study, trials.block, deck_of))
    for page in pages(study):
        names = [column.name for asked in page.questions for column in asked.columns]
        for name in (*names, *(scale.name for scale in scales(page))):
            yield from (name, name + page.suffix)
