"""What stands under some fields: a page's text, the grid of own files, the power, and the trying of a method."""

import re
from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.template.loader import render_to_string

from studies.console.builder import earlier, own_answers
from studies.console.builder.grid import PARTING, FileGrid
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import Included, WorkingCopy
from studies.errors import StudyError, sentence
from studies.questions.picking import Choice
from studies.studyfile.conditions import asks_why_not, cell_name
from studies.studyfile.question_types import type_of

GRID_ROWS = 20  # on one page
MOST_OFFERED = 400  # files in a menu. Of more, the name is typed and completed


def under(node: Node, working: WorkingCopy, at: str) -> str:
    """`at` is the address of what the researcher is working on. After a table's, it may give a page of its grid."""
    if not (extra := node.look_up(EXTRAS)) or not isinstance(node.value, str):
        return ""
    try:
        context = extra(node, working, at)
    except StudyError as error:
        return render_to_string("console/builder/refused.html", {"text": sentence(error)})
    template = f"console/builder/{extra.__name__.strip('_')}.html"
    return render_to_string(template, context | {"address": node.address, "study": working.study}) if context else ""


def origin(survey: Node) -> str:
    if isinstance(survey.written, Included):
        return f"These questions are kept in {survey.written.file}."
    return "This survey is built in. A change makes it your own copy." if isinstance(survey.written, str) else ""


def _page(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    return {"name": node.value, "file": working.open(node.value)} if node.value else {}


def _grid(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    if not node.value:
        return {}
    grid = FileGrid(working, node.value)
    clips, rows, gaps, questions = grid.clips(), [], [], own_answers.questions(node)
    for number, line in enumerate(grid.lines()):
        name, *rest = (grid.get(line[0], column) for column in PARTING)
        clip = clips[name.casefold()]
        squares = [(cell_name(cell), grid.square(line, clip, cell)) for cell in grid.cells]
        part = ", ".join(filter(None, rest))
        rows.append({"number": number, "name": name, "part": part, "answer": grid.answer(clip), "squares": squares})
        rows[-1]["questions"] = [_answering(question, grid.get(clip[0], "clip")) for question in questions]
        gaps += [number for _, square in squares if square.gap]
    asked = re.fullmatch(re.escape(node.address) + r"/(\d+)", at)
    return {
        "grid": grid,
        "conditions": [cell_name(cell) for cell in grid.cells],
        "rows": Paginator(rows, GRID_ROWS).get_page(asked and asked[1]),
        "marking": own_answers.has_task(node) or any(grid.answers().values()),
        "questions": [question["name"].value for question in questions],
        "takers": _takers(node, grid),
        "gaps": len(gaps),
        "first_gap": gaps and gaps[0] // GRID_ROWS + 1,
        "files": grid.files,
        "typed": len(grid.files) > MOST_OFFERED,
    }


def _answering(question: Node, clip: str) -> tuple[str, str, list[tuple[str, str]]]:
    """A question's name, its right answer for a clip, and the options to choose that from, if it is one of them."""
    right, single = own_answers.answer(question, clip), type_of(question.value) is Choice
    options = {"": "None"} | earlier.options(question)
    options.setdefault(right, right)
    return question["name"].value, right, list(options.items()) if single else []


def _takers(table: Node, grid: FileGrid) -> list[tuple[int, str]]:
    """The questions that could take over the table's answers, where those mark nothing."""
    idle = not own_answers.has_task(table) and any(grid.answers().values())
    questions = enumerate(own_answers.questions(table) if idle else ())
    return [(column, question["name"].value) for column, question in questions if not question["answer"].written]


def _hand_over(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    if node.position is not None or not (table := node.top["clips"][node.group.group["clips"].value]["table"]).value:
        return {}
    addresses = [question.address for question in own_answers.questions(table)]
    takers = [one for one in _takers(table, FileGrid(working, table.value)) if addresses[one[0]] == node.group.address]
    return {"table": table.address, "takers": takers} if takers else {}


def _upload(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    return {"offered": True}


def _power(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    return {"offered": True}


def _trying(node: Node, working: WorkingCopy, at: str) -> dict[str, Any]:
    played = any(clips["agent"].key.owner == "AgentClips" for clips in node.top["clips"].parts)
    return {"offered": True} if node.value and played and not asks_why_not(node.group.value) else {}


EXTRAS: dict[str, Callable[[Node, WorkingCopy, str], dict[str, Any]]] = {
    "FlowStep.consent": _page,
    "FlowStep.page": _page,
    "Survey.text": _page,
    "Comprehension.text": _page,
    "OwnClips.table": _grid,
    "Question.answer": _hand_over,
    "puzzles": _upload,
    "Participants.count": _power,
    "Level.explain": _trying,
}
