"""The grid's right answers to a researcher's own questions. They stand in the study file, under the question's
`answer`, by the clip's name. The table's own column marks only a task."""

from collections.abc import Iterable, Mapping
from typing import Any

from studies.console.builder import choices, earlier
from studies.console.builder.nodes import Node
from studies.questions.keys import by_item
from studies.tasks import TASKS

Data = dict[str, Any]


def questions(table: Node) -> list[Node]:
    """Those that are asked about the table's clips, and can have a right answer."""
    holders = (holder for block in _blocks(table) for holder in (block, *block["parts"].parts))
    asked = (question for holder in holders for question in holder["questions"].parts)
    return [question for question in asked if question["answer"].key.owner and question["answer"].key.applies]


def has_task(table: Node) -> bool:
    """Whether the table's answers may mark anything. Before any block shows its clips, they may."""
    tasks = [block["task"].value or block["task"].key.default for block in _blocks(table)]
    return not tasks or any(task not in TASKS or TASKS[task].chooses for task in tasks)


def answer(question: Node, clip: str) -> str:
    written = question["answer"].written
    right = written.get(clip) if isinstance(written, dict) else written
    return "; ".join(map(str, right)) if isinstance(right, list) else str(right or "")


def with_answer(question: Node, clips: Iterable[str], clip: str, right: str) -> Data:
    """An answer that held for all clips goes on holding for the others."""
    written = question["answer"].written
    answers = written if isinstance(written, dict) else dict.fromkeys(clips, written)
    answers = answers | {clip: _listed(right)}
    return question["answer"].replaced({name: each for name, each in answers.items() if each})


def with_answers(question: Node, answers: Mapping[str, str]) -> Data:
    """From a table, whose spelling may differ from the options'. A question without options gets these."""
    options, values = earlier.options(question), dict(question.value)
    if not options and question["options"].key.owner:
        values["options"] = sorted(set(answers.values()))
    spelt = {text.casefold(): option for option, words in options.items() for text in (words, option)}
    values["answer"] = {clip: spelt.get(right.casefold()) or _listed(right) for clip, right in answers.items()}
    return question.replaced(values)


def followed(table: Node, names: Mapping[str, str]) -> Data:
    """With answers and points under the clips' new names. A clip whose new name is empty has gone."""
    data: Data = table.top.written
    for node in (node for block in _blocks(table) for node in block.walk() if node.name in ("answer", "points")):
        keyed = isinstance(node.written, dict) and (node.name == "answer" or by_item(node.written))
        if keyed and node.written.keys() & names.keys():
            renamed = {names.get(name, name): each for name, each in node.written.items()}
            data = Node(data).at(node.address).replaced({name: each for name, each in renamed.items() if name})
    return data


def _blocks(table: Node) -> list[Node]:
    return choices.blocks_on(table.top, str(table.group.name))


def _listed(right: str) -> str | list[str]:
    parts = [part.strip() for part in right.split(";") if part.strip()]
    return parts if len(parts) > 1 else "".join(parts)
