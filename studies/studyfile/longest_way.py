"""The most that one person can get of steps which have an `if`. Steps for different answers exclude each other."""

import itertools
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

from studies.questions.picking import Multiple
from studies.questions.rules import Given, Rule, all_hold
from studies.studyfile.flow import FlowStep
from studies.studyfile.study import StudyFile

MOST_WAYS = 4096  # With more, every step counts.


def longest_way(study: StudyFile, steps: Iterable[tuple[FlowStep, float]]) -> float:
    """The largest sum of the steps' amounts, over all the answers that their rules tell apart."""
    amounts: dict[int, tuple[FlowStep, float]] = {}
    for step, amount in steps:
        amounts[id(step)] = step, amounts.get(id(step), (step, 0))[1] + amount
    rules: dict[str, list[Rule]] = {}
    for name, rule in (pair for step, _ in amounts.values() for pair in step.if_.items()):
        rules.setdefault(name, []).append(rule)
    answers = [_answers(study, name, its) for name, its in rules.items()]
    if math.prod(map(len, answers)) > MOST_WAYS:
        return sum(amount for _, amount in amounts.values())
    ways = (dict(zip(rules, way, strict=True)) for way in itertools.product(*answers))
    return max(sum(amount for step, amount in amounts.values() if all_hold(step.if_, way.__getitem__)) for way in ways)


def _answers(study: StudyFile, name: str, rules: Sequence[Rule]) -> list[Given]:
    """One for each combination of these rules that can hold."""
    named = list(dict.fromkeys(value for rule in rules for value in rule.named))
    answers: list[Given] = [[]]
    if limits := [limit for rule in rules for limit in rule.limits.values()]:
        with suppress(ValueError):  # The checks report a word in place of a number.
            answers += ([edge + step] for edge in (*limits, *map(float, named)) for step in (-1e-6, 0, 1e-6))
    else:
        answers += ([value] for value in ("", *named))
        questions = (question for entry in study.entries for _, question in entry.step.placed_questions)
        if any(isinstance(question, Multiple) and name.startswith(question.name) for question in questions):
            answers += ([value for value in named if value not in rule.none_of] for rule in rules)
    return list({tuple(rule.holds(given) for rule in rules): given for given in answers}.values())
