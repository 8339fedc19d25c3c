"""The advice and the explanations on request of a block, in the past tense."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from analysis.data.description import named
from analysis.phrases import listed
from studies.studyfile import StudyFile
from studies.studyfile.advice import all_advice
from studies.studyfile.conditions import Cell, asks_why_not, cell_name
from studies.studyfile.flow import Trials

WHEN = {
    "after": "people gave a first answer, which was locked, and then saw the advice and gave a final answer",
    "with": "the advice was in sight from the start",
    "asked": "the advice was behind a button",
    "none": "people were dealt advice and never saw it",
}


def advice(study: StudyFile, trials: Trials) -> Iterator[str]:
    if not trials.advised_in_parts:
        return
    given = all_advice(study, trials)
    yield from _by_condition(given, lambda cell: WHEN[given[cell].when])
    yield "Any explanation came with the advice, and not before."
    shares = {cell: f"{100 * one.right:.3g}%" for cell, one in given.items() if one.right is not None}
    right = {cell: f"the advice was right on {share} of each person's trials" for cell, share in shares.items()}
    yield from _by_condition(given, lambda cell: right.get(cell, ""))
    if any(one.planted for one in given.values()):
        yield "We planted the wrong advice, and the items that had it rotated among people."


def requests(study: StudyFile, trials: Trials) -> Iterator[str]:
    def offered(cell: Cell) -> str:
        if asks_why_not(study.changes(cell)):
            return (
                "each action that the agent did not take had a button, which showed what happened after the decision "
                "beside what that action would have led to"
            )
        explains = "explain" in study.changes(cell) or study.clips[trials.clips].files_by_level
        return "the explanation stayed covered until a person asked for it" * (study.on_request(cell) and explains)

    shown = (study.shown(part, cell) for cell in study.cells() for part in trials.all_parts)
    yield from _by_condition(dict.fromkeys(shown), offered, always_named=True)


def _by_condition(cells: Iterable[Cell], clause: Callable[[Cell], str], always_named: bool = False) -> Iterator[str]:
    groups = defaultdict(list)
    for cell in cells:
        groups[clause(cell)].append(named(cell_name(cell)))
    for words, names in groups.items():
        if words and (len(groups) > 1 or always_named):
            yield f"Under {listed(names)}, {words}."
        elif words:
            yield f"{words[0].upper()}{words[1:]}."
