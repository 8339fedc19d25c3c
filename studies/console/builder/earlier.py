"""The earlier answers that the forms offer under `if`. They are read from the file as it stands, so that they are there
while it still has mistakes."""

from collections.abc import Iterator
from typing import NamedTuple

from studies.console.builder.nodes import Node
from studies.questions import Question
from studies.questions.base import CORRECT, SCORE, TOTAL
from studies.questions.likert import AGREEMENT, Likert
from studies.questions.picking import Ranking
from studies.questions.rules import LIMITS
from studies.studyfile.earlier_answers import ACCURACY
from studies.studyfile.flow import FlowStep
from studies.studyfile.question_types import type_of
from studies.tasks import TASKS

NAMING, ANY = ("one_of", "none_of"), ("answered",)


class Offer(NamedTuple):
    words: str
    keys: tuple[str, ...] = (*LIMITS, *ANY)  # those of a rule that suit it
    values: dict[str, str] | None = None  # each with its words


def options(question: Node) -> dict[str, str]:
    written = question["options"]
    pairs = ((part.value if written.shape.kind == "list" else part.name, part.value) for part in written.parts)
    return {str(value): str(words or value) for value, words in pairs if value}


def offers(rules: Node) -> dict[str, Offer]:
    """For the `if` of a step or a question, the nearest first."""
    owner, found = rules.group, dict[str, Offer]()
    steps = [node for node in rules.top["flow"].walk() if node.shape.model is FlowStep and not node["rounds"].written]
    for step in steps:
        if owner.path[: len(step.path)] == step.path:
            found |= dict(_in_step(step, owner))
            break
        ends = _level_suffixes(rules.top) if step.path[2:] and step.path[:2] != owner.path[:2] else [""]
        found |= {name + end: offer for name, offer in _after(step) for end in ends}
    return {name: found[name] for name in reversed(found) if name}


def offer_of(rule: Node) -> Offer | None:
    assert rule.around
    return offers(rule.around).get(str(rule.name))


def _after(step: Node) -> Iterator[tuple[str, Offer]]:
    suffix = f"_{step['suffix'].value}" if step["suffix"].value else ""
    for survey in (step["survey"], step["comprehension"]):
        for question in survey["questions"].parts:
            yield from ((name + suffix, offer) for name, offer in (*_answers(question), *_marks(question, (SCORE,))))
        yield from ((f"{score.name}{suffix}", Offer("a score")) for score in survey["scores"].parts)
    block = step["trials"]
    if "correct" in _task_columns(block):
        yield (block["name"].value or block["clips"].value) + ACCURACY, Offer("share of right answers, from 0 to 1")
    for question in () if block["practice"].value == "true" else _questions(block):
        marks = _marks(question, (CORRECT, SCORE))
        yield from ((name + TOTAL, Offer("the sum over all trials")) for name, _ in marks)


def _in_step(step: Node, owner: Node) -> Iterator[tuple[str, Offer]]:
    """Those above a question of this step."""
    if owner.path == step.path:
        return
    block = step["trials"]
    if "response" in _task_columns(block):
        yield "response", Offer("the answer to this trial's task", (*NAMING, *ANY), options(block))
    if "correct" in _task_columns(block) and "parts" in owner.path:
        yield "correct", Offer("whether this trial's task was right", NAMING, {"1": "Right", "0": "Wrong"})
    for question in _questions(step):
        if question.path == owner.path:
            return
        yield from _answers(question)
        yield from _marks(question, (CORRECT, SCORE)) if question.group.path != owner.group.path else ()


def _questions(within: Node) -> list[Node]:
    return [node for node in within.walk() if node.shape.model is Question]


def _task_columns(block: Node) -> list[str]:
    return list(TASKS[task].columns) if (task := str(block["task"].value)) in TASKS else []


def _answers(question: Node) -> Iterator[tuple[str, Offer]]:
    kind, name, words = type_of(question.value), str(question["name"].value), _words(question)
    if kind is Likert:
        labels = [str(label.value) for label in question["labels"].parts] or AGREEMENT
        points = {str(point): f"{point}: {label}" for point, label in enumerate(labels, 1)}
        for statement in question["statements"].parts:
            yield str(statement.name), Offer(_words(statement), (*NAMING, *ANY), points)
        yield name, Offer("a score") if question["statements"].parts else Offer(words, (*NAMING, *ANY), points)
    elif kind is None or kind is Ranking or kind.holds == "text":
        yield name, Offer(words, ANY)
    else:
        yield name, Offer(words) if kind.holds == "number" else Offer(words, (*NAMING, *ANY), options(question))


def _marks(question: Node, ends: tuple[str, ...]) -> Iterator[tuple[str, Offer]]:
    if CORRECT in ends and question["answer"].written:
        yield question["name"].value + CORRECT, Offer("whether it was right", NAMING, {"1": "Right", "0": "Wrong"})
    if question["points"].written:
        yield question["name"].value + SCORE, Offer("its points")


def _words(asking: Node) -> str:
    return next((str(node.value) for node in asking["ask"].walk() if isinstance(node.value, str)), "")


def _level_suffixes(top: Node) -> list[str]:
    suffixes = [""]
    for factor in (factor for factor in top["conditions"].parts if factor["assign"].value == "within"):
        suffixes = [f"{start}_{level.name}" for start in suffixes for level in factor["levels"].parts][:64]
    return suffixes
