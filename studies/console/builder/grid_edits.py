"""What the fields and buttons of the grid do to its table, and to the answers that the study file gives by clip."""

from collections.abc import Callable

from studies.console.builder import own_answers
from studies.console.builder.grid import FileGrid
from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import Edit, WorkingCopy
from studies.errors import StudyError


def apply(edit: Edit, table: Node, working: WorkingCopy) -> None:
    if table.key.name != "table" or not table.value:
        raise StudyError("that cannot be done to this part of the study")
    grid = FileGrid(working, table.value)
    try:
        (OF_QUESTIONS.get(edit.action) or _change_table)(grid, edit, table)
    except IndexError:
        raise StudyError("that clip, condition or question is no longer there") from None


def _change_table(grid: FileGrid, edit: Edit, table: Node) -> None:
    if not grid.editable:
        raise StudyError("only a table in CSV can be changed in the grid")
    before = grid.answers()
    OF_TABLE[edit.action](grid, edit)
    grid.store()
    if gone := before.keys() - grid.answers().keys():
        names = dict.fromkeys(gone, edit.value if edit.action == "grid-rename" else "")
        if (data := own_answers.followed(table, names)) is not table.top.written:
            grid.working.store(data)


def _answer_question(grid: FileGrid, edit: Edit, table: Node) -> None:
    question, clip = own_answers.questions(table)[edit.column], grid.get(grid.clip_in(edit.row)[0], "clip")
    grid.working.store(own_answers.with_answer(question, grid.answers(), clip, edit.value))


def _hand_over(grid: FileGrid, edit: Edit, table: Node) -> None:
    """The answers leave the table, so that they stand in one place."""
    answers = {clip: right for clip, right in grid.answers().items() if right}
    grid.working.store(own_answers.with_answers(own_answers.questions(table)[edit.column], answers))
    if grid.editable and not own_answers.has_task(table):
        for clip in grid.clips().values():
            grid.set_answer(clip, "")
        grid.store()


OF_TABLE: dict[str, Callable[[FileGrid, Edit], object]] = {
    "grid-file": lambda grid, edit: grid.set_file(grid.lines()[edit.row], grid.cells[edit.column], edit.value),
    "grid-answer": lambda grid, edit: grid.set_answer(grid.clip_in(edit.row), edit.value),
    "grid-rename": lambda grid, edit: grid.rename(grid.clip_in(edit.row), edit.value),
    "grid-remove": lambda grid, edit: grid.remove(grid.lines()[edit.row]),
    "grid-add": lambda grid, _: grid.add(),
    "grid-match": lambda grid, edit: grid.match(edit.uploaded),
    "grid-tidy": lambda grid, _: grid.remove(grid.strays),
}
OF_QUESTIONS = {"grid-question": _answer_question, "grid-hand-over": _hand_over}
ACTIONS = {*OF_TABLE, *OF_QUESTIONS}
