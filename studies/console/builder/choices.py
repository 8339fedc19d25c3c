"""What a field offers: the names that the study, the site and its plugins have."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from agents import catalog
from agents.environments.actions import actions_of
from agents.errors import AgentError
from analysis.inference.question import ResearchQuestion
from analysis.plan import Plan
from analysis.plan.checks import known_outcomes
from analysis.plan.questions import outcomes, smallest_effect
from analysis.procedures import TESTS
from studies.console.builder import earlier, labels
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import methods
from studies.console.builder.working_copy import WorkingCopy
from studies.recruiters import RECRUITERS
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Trials
from studies.tasks import TASKS
from studies.texts.workbooks import WORKBOOKS

Offered = dict[str, str]  # values, each with its words
Vocabulary = Callable[[Node, WorkingCopy], Offered]
MOST_CELLS = 64


def offered(node: Node, working: WorkingCopy) -> Offered:
    """For a single value. With none, anything may be typed."""
    if vocabulary := node.look_up(VALUES):
        return vocabulary(node, working)
    return _worded(node, node.shape.choices)


def offered_names(mapping: Node, working: WorkingCopy) -> Offered:
    """For the names in a mapping."""
    vocabulary = mapping.look_up(NAMES) if all(entry.kind != "mapping" for entry in mapping.shape.entries) else None
    return vocabulary(mapping, working) if vocabulary else _worded(mapping, mapping.shape.choices)


def factors(top: Node) -> list[list[str]]:
    return [[str(level.name) for level in factor["levels"].parts] for factor in top["conditions"].parts]


def cells(top: Node) -> list[Cell]:
    return list(itertools.islice(itertools.product(*filter(None, factors(top))), MOST_CELLS))


def blocks_on(top: Node, clips: str) -> list[Node]:
    return [node for node in top["flow"].walk() if node.shape.model is Trials and node["clips"].value == clips]


def levels(node: Node, working: WorkingCopy) -> Offered:
    return _named(level for factor in factors(node.top) for level in factor)


def conditions(node: Node, working: WorkingCopy) -> Offered:
    return levels(node, working) | _named(cell_name(cell) for cell in cells(node.top) if cell)


def clip_sets(node: Node, working: WorkingCopy) -> Offered:
    return _named(str(part.name) for part in node.top["clips"].parts)


def reported(node: Node, working: WorkingCopy) -> Offered:
    """All that a report can call by another name."""
    named = _named(factor.name for factor in working.design.factors) if working.design else {}
    return conditions(node, working) | named | _outcomes(node, working)


def sharing_an_effect(effect: Node, working: WorkingCopy) -> list[str]:
    """The planned outcomes that a single `smallest_effect` is for, the first outcome first. Empty if unknown."""
    plan, design = _plan(effect.replaced("0.1")), working.design
    if not (plan and design):
        return []
    planned = (*outcomes(plan, design), *plan.secondary)
    return [name for name in planned if smallest_effect(plan, design, ResearchQuestion("", name))]


def agents(node: Node, working: WorkingCopy) -> Offered:
    with suppress(AgentError):
        return _named(card.name for card in catalog.cards(settings.AGENTS_FOLDER))
    return {}


def _named(names: Iterable[str]) -> Offered:
    return {name: name for name in names if name}


def _worded(node: Node, values: Iterable[str]) -> Offered:
    return {value: labels.value_words(node.key.name, value) for value in values}


def _files(*endings: str) -> Vocabulary:
    return lambda node, working: _named(name for name in working.names if name.lower().endswith(endings))


def _options(node: Node, working: WorkingCopy) -> Offered:
    return earlier.options(node.group)


def _earlier(rules: Node, working: WorkingCopy) -> Offered:
    return {name: f"{name}: {offer.words[:80]}".removesuffix(": ") for name, offer in earlier.offers(rules).items()}


def _earlier_values(node: Node, working: WorkingCopy) -> Offered:
    return ((offer := earlier.offer_of(node.group)) and offer.values) or {}


def _statements(node: Node, working: WorkingCopy) -> Offered:
    return _named(str(part.name) for part in node.group["statements"].parts)


def _numbers(node: Node, working: WorkingCopy) -> Offered:
    """Those of the survey that a score stands in."""
    questions = node.group.group["questions"].parts
    return _named(name for q in questions for name in (q["name"].value, *(str(s.name) for s in q["statements"].parts)))


def _plan(data: dict[str, Any]) -> Plan | None:
    with suppress(ValidationError):
        return Plan.model_validate(data.get("analysis") or {})
    return None


def _outcomes(node: Node, working: WorkingCopy) -> Offered:
    known = known_outcomes(_plan(node.top.value) or Plan(), working.design) if working.design else ()
    return {name: labels.VALUES.get(name, name) for name in known}


def _tests(node: Node, working: WorkingCopy) -> Offered:
    """Those with which the entry has no mistake, or else the fewest."""
    entry, design = node.group, working.design
    paired = entry.key.name == "compare"

    def mistakes(name: str) -> int:
        plan = _plan(node.replaced(name))
        return sum(path == entry.path[1:] for path, _ in plan.problems(design)) if plan and design else 0

    counts = {name: mistakes(name) for name, test in TESTS.items() if (test.covers == "pair") == paired}
    fewest = min(counts.values())
    return {name: labels.plain(TESTS[name].wording.title) for name, count in counts.items() if count == fewest}


def _blocks(node: Node, working: WorkingCopy) -> Offered:
    return _named(block.name for block in working.design.scored_blocks) if working.design else {}


def _other_actions(node: Node, working: WorkingCopy) -> Offered:
    """Those of the agents that the study names."""
    named, found = (
        {one.value for one in node.top.walk() if one.look_up(VALUES) is agents and isinstance(one.value, str)},
        ["asked"],
    )
    with suppress(AgentError):
        for card in (card for card in catalog.cards(settings.AGENTS_FOLDER) if card.name in named):
            found += (name.lower() for name in actions_of(card.spec))
    return _worded(node, found)


def _sharing(node: Node, working: WorkingCopy) -> Offered:
    """The blocks that show the clip set which this key stands in."""
    return _named(block["name"].value or block["clips"].value for block in blocks_on(node.top, str(node.group.name)))


def _moderators(node: Node, working: WorkingCopy) -> Offered:
    names = (*working.design.personal, *working.design.choices) if working.design else ()
    return _named(name for name in names if name != "duration_s")


def _responses(node: Node, working: WorkingCopy) -> Offered:
    return _named(name for block in working.design.scored_blocks for name in block.responses) if working.design else {}


VALUES: dict[str, Vocabulary] = {
    "recruiter": lambda node, working: _worded(node, RECRUITERS),
    "Trials.task": lambda node, working: _worded(node, TASKS),
    "explain": lambda node, working: _named(methods()),
    "AgentClips.agent": agents,
    "AgentClips.agents": agents,
    "Starts.agent": agents,
    "Level.agent": agents,
    "what-if.action": _other_actions,
    "Level.like": levels,
    "only": levels,
    "Trials.condition": conditions,
    "TrialPart.condition": conditions,
    "Trials.clips": clip_sets,
    "Comparison.levels": conditions,
    "Procedure.levels": conditions,
    "FlowStep.consent": _files(".md", ".txt"),
    "FlowStep.page": _files(".md", ".txt"),
    "table": _files(".csv", ".tsv", *WORKBOOKS),
    "puzzles": _files(".csv", ".tsv", *WORKBOOKS),
    "attention": _options,
    "screen_out": _options,
    "answer": _options,
    "Question.reversed": _statements,
    "one_of": _earlier_values,
    "none_of": _earlier_values,
    "Score.mean": _numbers,
    "Score.sum": _numbers,
    "Score.reversed": _numbers,
    "outcomes": _outcomes,
    "outcome": _outcomes,
    "secondary": _outcomes,
    "covariates": lambda node, working: _named(working.design.personal if working.design else ()),
    "block": _blocks,
    "Plan.baseline": _blocks,
    "Plan.curve": _blocks,
    "Plan.moderator": _moderators,
    "split": _sharing,
    "response": _responses,
    "Comparison.test": _tests,
    "Procedure.test": _tests,
}
NAMES: dict[str, Vocabulary] = {
    "ask": conditions,
    "points": _options,
    "if": _earlier,
    "smallest_effect": _outcomes,
    "Plan.labels": reported,
}
