"""Sentences that describe a design and a plan. The report and the preregistration share them. Needs no data."""

from collections.abc import Iterator, Mapping

from analysis.design import Design
from analysis.phrases import counted, listed, percent
from analysis.plan.entries import Exclusions

FLAGS = {
    "paste": "pasted text",
    "hidden_tab": "left the tab",
    "too_fast": "answered implausibly fast",
    "taken_over": "changed browsers",
}
BASELINE = (
    "A participant's baseline is the mean of their answers there, each less the mean of all baseline answers to that "
    "item. It is entered linearly, and someone without one counts as average."
)


def factor_sentences(design: Design, labels: Mapping[str, str] | None = None, *, past: bool = False) -> Iterator[str]:
    called = labels or {}
    if not design.varied:
        yield f"There {'was' if past else 'is'} one condition."
    for factor in design.varied:
        name, *levels = (f"“{called.get(one, one)}”" for one in (factor.name, *factor.levels))
        varies = "varied" if past else "varies"
        yield f"The factor {name}, with the levels {listed(levels)}, {varies} {factor.assign} participants."


def block_sentences(design: Design) -> Iterator[str]:
    for block in design.blocks:
        kind = "The practice block" if block.practice else "The block"
        chance = (
            f"; chance is taken as {percent(block.chance)}" if block.chance is not None and not block.practice else ""
        )
        items = counted(block.sampled_from or block.items, "item")
        if block.sampled_from:
            even = f" (as many from each of {len(block.strata)} strata)" if len(block.strata) > 1 else ""
            items += f", of which each person gets {block.items}{even}"
        yield f"{kind} “{block.name}” ({block.task}) has {items}{chance}."
        if block.variants:
            where = f"In {listed(block.variants)}, its" if len(block.variants) < len(design.cells) else "Its"
            yield f"{where} items have up to {max(block.variants.values())} variants, dealt evenly among people."


def survey_sentences(design: Design) -> Iterator[str]:
    for citation in design.citations:
        yield f"Source of the survey “{citation.survey}”: {citation.source.removesuffix('.')}."
    for scale in (scale for scale in design.scales if scale.partial):
        yield (
            f"Only some conditions answer {listed(scale.partial)}. Each person's {scale.name} is made of what they "
            "are asked, and its reliability of what everyone is asked."
        )


def optional_exclusions(rules: Exclusions) -> list[str]:
    """Each completes "anyone who ..."."""
    who = [f"failed at least {counted(rules.attention_failed, 'attention check')}"] if rules.attention_failed else []
    who += [FLAGS[flag] for flag in rules.flags]
    who += ["finished after their time had run out"] * rules.late
    who += [f"took under {rules.min_duration_s:g} s in all"] if rules.min_duration_s else []
    return who + [f"had {rule.shortfall}" for rule in rules.panel_use]


def exclusion_sentences(rules: Exclusions) -> Iterator[str]:
    who = ["withdrew", "was screened out", "failed a comprehension check", *["did not finish"] * rules.unfinished]
    yield f"The plan leaves out anyone who {listed([*who, *optional_exclusions(rules)], 'or')}."
    trials = ["practice trials", "trials whose clip failed to play"]
    trials += [f"answers faster than {rules.min_rt_ms:g} ms"] if rules.min_rt_ms else []
    trials += [f"answers slower than {rules.max_rt_ms:g} ms"] if rules.max_rt_ms else []
    yield f"It also leaves out {listed(trials)}."
    yield f"A trial that runs out of time {'counts as wrong' if rules.timeouts == 'wrong' else 'is left out'}."
