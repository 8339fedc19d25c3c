"""What is written when someone adds a part, or gives a value another shape."""

import itertools
from collections.abc import Collection
from typing import Any

from studies.console.builder import choices, labels
from studies.console.builder.nodes import Node
from studies.console.builder.shapes import SINGLE, Shape
from studies.console.builder.working_copy import WorkingCopy
from studies.questions import Question
from studies.questions.likert import AGREEMENT, Likert
from studies.sources import SOURCES, Source
from studies.studyfile.conditions import Factor
from studies.studyfile.flow import KINDS, FlowStep
from studies.studyfile.question_types import type_of
from studies.studyfile.surveys import BUILT_IN


def kinds(holder: Node) -> dict[str, str]:
    """What can be added to a list or a mapping, each with the words of its button."""
    model = holder.shape.entries[0].model
    if model is FlowStep:
        once = {"consent"} if any("consent" in (step.value or ()) for step in holder.top["flow"].parts) else set()
        fitting = (kind for kind in KINDS if kind not in once | ({"consent", "rounds"} if holder.path[1:] else set()))
        return {kind: labels.STEPS.get(kind, kind).lower() for kind in (*fitting, *BUILT_IN)}
    if model is Source:
        return {key: labels.SOURCES.get(key, key) for key in SOURCES}
    return {} if holder.shape.length else {"": labels.label_of(holder).entry}


def new_name(mapping: Node, working: WorkingCopy) -> str:
    free = (name for name in choices.offered_names(mapping, working) if name not in mapping.value)
    stem = labels.label_of(mapping).entry.split()[-1]
    return next(free, None) or _unused(stem, _words(mapping.top))


def new_entry(holder: Node, kind: str, name: str, working: WorkingCopy) -> Any:
    shape, taken = holder.shape.entries[0], _words(holder.top)
    if shape.model is FlowStep:
        return _step(holder, kind, working)
    if shape.model is Source:
        if kind == "table":  # A set that was renamed or removed may have left a table of this name.
            stems = {file.removesuffix(".csv") for file in (*taken, *working.names) if file.endswith(".csv")}
            return {kind: f"{_unused(name, stems) if name in stems else name}.csv"}
        agent = next(iter(choices.agents(holder, working)))
        return {"agent": agent, "select": kind} if kind == "starts" else {kind: agent * (kind == "agent")}
    if shape.model is Factor:
        first = _unused("level", taken)
        return {"name": _unused("factor", taken), "levels": {first: None, _unused("level", {*taken, first}): None}}
    if shape.model is Question:
        return _question(taken)
    if holder.key.name == "compare":
        written = [entry["levels"].value for entry in holder.parts]
        pairs = ([b, a] for factor in choices.factors(holder.top) for a, b in itertools.combinations(factor, 2))
        return next((pair for pair in pairs if pair not in written and pair[::-1] not in written), ["", ""])
    return blank(shape)


def blank(shape: Shape) -> Any:
    return "" if shape.kind in SINGLE else [] if shape.kind == "list" else {}


def completed(group: Node, values: dict[str, Any]) -> dict[str, Any]:
    """A question's values, with what its kind of answer cannot do without."""
    if group.shape.model is Question:
        values |= (type_of(values) or Question).starting_keys(values)
    return values


def stripped(group: Node) -> dict[str, Any]:
    """A group's values, without the scale that `completed` gave to a kind of answer that it no longer has."""
    stale = group.shape.model is Question and type_of(group.value) is not Likert
    return {
        name: each for name, each in group.value.items() if not (stale and each == list(AGREEMENT) and name == "labels")
    }


def reshaped(node: Node, shape: Shape, working: WorkingCopy) -> Any:
    """As much of the value as the other shape can hold."""
    if node.key.name == "smallest_effect" and (names := choices.sharing_an_effect(node, working)):
        # It is in an outcome's units, so it must not pass to another.
        return dict.fromkeys(names, node.value) if shape.kind == "mapping" else node[names[0]].value
    texts = [each.value for each in node.walk() if each.shape.kind in SINGLE and each.value]
    if shape.kind in SINGLE:
        return "true" if shape.kind == "switch" else next(iter(texts), "")
    if shape.kind == "list":
        return list(dict.fromkeys(texts)) or [""]
    if shape.kind == "group":
        return {}
    if node.shape.kind == "list" and shape.entries[0].kind in SINGLE and len(shape.entries) == 1:
        return {text: text for text in texts} or {"option_1": ""}
    if node.shape.kind == "mapping" and shape.entries[0].kind != "mapping":
        return next(iter(node.value.values()), {})
    vocabulary = node.look_up(choices.NAMES) if node.shape.kind in SINGLE else None
    names = list(vocabulary(node, working)) if vocabulary else []
    if vocabulary is choices.conditions:
        return dict.fromkeys(next(iter(choices.factors(node.top)), ["level_1"]), node.value)
    return {next(iter(names), "item_1"): node.value}


def _step(flow: Node, kind: str, working: WorkingCopy) -> dict[str, Any]:
    taken = _words(flow.top)
    if kind in BUILT_IN:
        return {"survey": kind}
    if kind in ("consent", "page"):
        stem = _unused("page", {name.removesuffix(".md") for name in (*taken, *working.names)})
        return {kind: "consent.md" if kind == "consent" else f"{stem}.md"}
    if kind == "trials":
        sets = list(choices.clip_sets(flow, working))
        used = {node.value for node in flow.top["flow"].walk() if node.name == "clips"}
        return {kind: {"clips": next((name for name in (*(n for n in sets if n not in used), *sets)), "")}}
    return {kind: [] if kind == "rounds" else {"questions": [_question(taken)]}}


def _question(taken: Collection[str]) -> dict[str, Any]:
    return {"name": _unused("question", taken), "ask": "", "options": ["", ""]}


def _words(top: Node) -> set[str]:
    """Every name and text in the file."""
    nodes = list(top.walk())
    return {node.value for node in nodes if isinstance(node.value, str)} | {str(p.name) for s in nodes for p in s.parts}


def _unused(stem: str, taken: Collection[str]) -> str:
    return next(name for number in itertools.count(1) if (name := f"{stem}_{number}") not in taken)
