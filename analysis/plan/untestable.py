"""Finds, before anyone takes part, the planned tests that cannot treat variants as random. Readable without pandas."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from math import gcd

from analysis.design import Block, Design
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed
from analysis.plan.questions import blocks_of, is_surveyed, questions
from analysis.plan.schema import Plan
from analysis.procedures import TESTS, find_test
from analysis.stats.thresholds import MIN_ITEMS

# By block and condition, each item's number of variants.
VariantCounts = Mapping[tuple[str, str], list[int]]


def untestable(plan: Plan, design: Design, variants: VariantCounts) -> Iterator[str]:
    if not all(name in TESTS for name in plan.test_names):
        return
    for question in questions(plan, design):
        if (test := find_test(question.test)).unit == "both" and (why := _reason(question, plan, design, variants)):
            about = f" ({listed(question.levels)})" if question.levels else ""
            yield f"the test {test.name} of {question.measure}{about} will give no p-value: {why}"
    for name in _ignoring_variants(plan, design, variants):
        yield (
            f"the test {name} takes the variants as fixed, which makes its p-value too small. Its result will count "
            "only in a comparison of two conditions that the default test confirms. Plan the default test instead"
        )


def _ignoring_variants(plan: Plan, design: Design, variants: VariantCounts) -> list[str]:
    """The names of the planned tests that take people as independent cases, although they are dealt variants."""
    asked = questions(plan, design) if all(name in TESTS for name in plan.test_names) else []
    by_person = [question for question in asked if find_test(question.test).unit == "participant"]
    return list(dict.fromkeys(one.test for one in by_person if any(_dealt(one, plan, design, variants))))


def has_enough_items(question: ResearchQuestion, plan: Plan, design: Design) -> bool:
    """Whether a test could treat the question's items as random."""
    if is_surveyed(question.outcome, plan, design):
        return False
    blocks = blocks_of(question, plan, design)
    named = {name for block in blocks for name in block.item_names}  # blocks may repeat each other's items
    unnamed = sum(block.sampled_from or block.items for block in blocks if not block.item_names)
    return (len(question.items) or len(named) + unnamed) >= MIN_ITEMS


def _dealt(
    question: ResearchQuestion, plan: Plan, design: Design, variants: VariantCounts
) -> Iterator[list[tuple[Block, int]]]:
    """For each compared group of people: the block and the number of variants of each item that has several."""
    surveyed = is_surveyed(question.outcome, plan, design)
    blocks = design.scored_blocks if surveyed else blocks_of(question, plan, design)
    for cells in _cells_by_group(question, design, surveyed):
        yield [
            (block, count)
            for block in blocks
            for cell in cells
            for name, count in zip(block.item_names or repeat(""), variants.get((block.name, cell), ()), strict=False)
            if count > 1 and (surveyed or not question.items or not name or name in question.items)
        ]


def _reason(question: ResearchQuestion, plan: Plan, design: Design, variants: VariantCounts) -> str:
    if has_enough_items(question, plan, design):
        return ""
    surveyed = is_surveyed(question.outcome, plan, design)
    for dealt in _dealt(question, plan, design, variants):
        counts = {count for _, count in dealt}
        sampled = (surveyed or len(question.items) != 1) and any(block.sampled_from for block, _ in dealt)
        if (len(counts) > 1 or sampled) and gcd(*(_separate_samples(block) for block, _ in dealt)) == 1:
            return (
                "people get different mixes of variants, so nothing shows how much the variants matter. Give all "
                "items as many variants and let a `sample` divide its set"
            )
        if counts and min(counts) < (least := find_test(question.test).needs.variants):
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
