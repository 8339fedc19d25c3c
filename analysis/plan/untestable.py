"""Finds, before anyone takes part, the planned tests that could give no valid p-value. Readable without pandas."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from math import gcd

from analysis.design import Block, Design
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed
from analysis.plan.checks import blocks_of
from analysis.plan.questions import is_personal, questions
from analysis.plan.schema import Plan
from analysis.procedures import TESTS
from analysis.stats.thresholds import MIN_ITEMS

# By block and condition, each item's number of variants.
VariantCounts = Mapping[tuple[str, str], list[int]]


def untestable(plan: Plan, design: Design, variants: VariantCounts) -> Iterator[str]:
    if not all(name in TESTS for name in plan.test_names):
        return
    for question in questions(plan, design):
        if (test := TESTS[question.test]).unit == "both" and (why := _reason(question, plan, design, variants)):
            about = f" ({listed(question.levels)})" if question.levels else ""
            yield f"the test {test.name} of {question.measure}{about} will give no p-value: {why}"


def _reason(question: ResearchQuestion, plan: Plan, design: Design, variants: VariantCounts) -> str:
    surveyed = is_personal(question.outcome, plan, design) or question.outcome in design.rounds
    blocks = design.scored_blocks if surveyed else blocks_of(question, plan, design)
    named = {name for block in blocks for name in block.item_names}  # blocks may repeat each other's items
    unnamed = sum(block.sampled_from or block.items for block in blocks if not block.item_names)
    if not surveyed and (len(question.items) or len(named) + unnamed) >= MIN_ITEMS:
        return ""
    for cells in _cells_by_group(question, design, surveyed):
        dealt = [
            (block, count)
            for block in blocks
            for cell in cells
            for name, count in zip(block.item_names or repeat(""), variants.get((block.name, cell), ()), strict=False)
            if count > 1 and (surveyed or not question.items or not name or name in question.items)
        ]
        counts = {count for _, count in dealt}
        sampled = (surveyed or len(question.items) != 1) and any(block.sampled_from for block, _ in dealt)
        if (len(counts) > 1 or sampled) and gcd(*(_separate_samples(block) for block, _ in dealt)) == 1:
            return (
                "people get different mixes of variants, so nothing shows how much the variants matter. Give all "
                "items as many variants and let a `sample` divide its set, or name `t-test`, whose result covers "
                "these variants only"
            )
        if counts and min(counts) < (least := TESTS[question.test].needs.variants):
            return f"with fewer than {MIN_ITEMS} items it needs {least} variants. The default test needs two"
    return ""


def _separate_samples(block: Block) -> int:
    """How many groups of people share no item, and so no variant."""
    sizes = block.strata or (block.sampled_from or block.items,)
    each = block.items // len(sizes)
    return gcd(*(1 if size % each else size // each for size in sizes))


def _cells_by_group(question: ResearchQuestion, design: Design, surveyed: bool) -> Iterator[list[str]]:
    """For each compared group of people, the conditions that bear on their answers. A survey follows them all."""
    between = [factor.name for factor in design.factors if factor.assign == "between"]
    asked = [design.locate(name) or {} for name in question.levels] or [{}]
    if surveyed:
        asked = [{name: level for name, level in place.items() if name in between} for place in asked]
    groups: dict[tuple[str, ...], list[str]] = {}
    for cell in design.cells:
        levels = design.locate(cell) or {}
        if any(place.items() <= levels.items() for place in asked):
            groups.setdefault(tuple(levels[name] for name in between), []).append(cell)
    yield from groups.values()
