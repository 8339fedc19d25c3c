"""The columns that an `if` leaves empty for some people."""

from collections.abc import Callable, Iterator, Sequence

from analysis.design import Design
from studies.clip_sets import Deck
from studies.kinds.keys import Path
from studies.questions import Question
from studies.studyfile.earlier_answers import on_page
from studies.studyfile.flow import Trials
from studies.studyfile.forms import written_questions
from studies.studyfile.question_columns import AskedSurvey, cells_at, pages
from studies.studyfile.question_outline import named_items
from studies.studyfile.study import Entry, StudyFile

DeckOf = Callable[[Trials], Deck]


def branches(study: StudyFile, deck: DeckOf, design: Design) -> Iterator[tuple[Entry, Question | None, set[str]]]:
    """Each step or question that has an `if`, with its columns."""
    found = [
        (entry, question) for entry in study.entries for _, question in places(entry) if (question or entry.step).if_
    ]
    surveys = list(pages(study)) if found else []
    return ((*one, _columns(study, deck, design, surveys, *one)) for one in found)


def places(entry: Entry) -> list[tuple[Path, Question | None]]:
    """The step and its questions."""
    start = (*entry.path, entry.step.kind)
    return [(entry.path, None), *(((*start, *where), question) for where, question in entry.step.placed_questions)]


def _columns(
    study: StudyFile,
    deck: DeckOf,
    design: Design,
    surveys: Sequence[AskedSurvey],
    entry: Entry,
    question: Question | None,
) -> set[str]:
    """Those that a question fills, or that a whole step does, with the scores that they are part of."""
    trials, columns = entry.step.trials, set[str]()
    for page in (page for page in surveys if page.path[:-1] == entry.path):
        fields = {asked.field for asked in page.questions if question is None or asked.question is question}
        answers = on_page(page.questions, page.survey).values()
        columns |= {one.column + page.suffix for one in answers if one.asked_in & fields}
    if trials and not trials.practice:
        [block] = (block for block in design.blocks if block.name == trials.block)
        item, cells = named_items(study, deck(trials))[0], cells_at(study, entry)
        asked = (one for cell in cells for one in written_questions(study, trials, cell, *item))
        columns |= {
            column.name for one in asked if question is None or one.question is question for column in one.columns
        }
        columns |= {*block.outcomes, "response", "reason"} if question is None else set()
        columns |= {total for total, column in design.totals.items() if column in columns}
    return columns
