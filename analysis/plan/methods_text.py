"""Sentences that describe a design and a plan. The report and the preregistration share them. Needs no data."""

from collections.abc import Iterator

from analysis.design import Design
from analysis.phrases import counted, listed
from analysis.plan.entries import Exclusions
from analysis.plan.schema import Plan

FLAGS = {
    "paste": "pasted text",
    "hidden_tab": "left the tab",
    "too_fast": "answered implausibly fast",
    "taken_over": "changed browsers",
}


def factor_sentences(design: Design) -> Iterator[str]:
    if not design.varied:
        yield "There is one condition."
    for factor in design.varied:
        yield f"The factor “{factor.name}” ({', '.join(factor.levels)}) varies {factor.assign} participants."


def block_sentences(design: Design) -> Iterator[str]:
    within = any(factor.assign == "within" for factor in design.varied)
    for block in design.blocks:
        kind = "The practice block" if block.practice else "The block"
        seen = (
            ""
            if not within or block.practice
            else ", each under every level"
            if block.repeated
            else ", each under one level"
        )
        chance = f"; guessing gets {block.chance:.0%} right" if block.chance is not None and not block.practice else ""
        items = counted(block.sampled_from or block.items, "item")
        if block.sampled_from:
            even = f" (as many from each of {len(block.strata)} strata)" if len(block.strata) > 1 else ""
            items += f", of which each person gets {block.items}{even}"
        yield f"{kind} “{block.name}” ({block.task}) has {items}{seen}{chance}."
        if block.variants:
            where = f"In {listed(block.variants)}, its" if len(block.variants) < len(design.cells) else "Its"
            yield f"{where} items have up to {max(block.variants.values())} variants, dealt evenly among people."


def survey_sentences(design: Design) -> Iterator[str]:
    for citation in design.citations:
        yield f"The survey “{citation.survey}” is from {citation.source.removesuffix('.')}."
    for scale in (scale for scale in design.scales if scale.partial):
        yield (
            f"Only some conditions answer {listed(scale.partial)}. Each person's {scale.name} is made of what they "
            "are asked, and its reliability of what everyone is asked."
        )


def exclusion_sentences(rules: Exclusions) -> Iterator[str]:
    who = ["withdraw", "are screened out", "fail a comprehension check", *["do not finish"] * rules.unfinished]
    if rules.attention_failed:
        who.append(f"fail at least {counted(rules.attention_failed, 'attention check')}")
    who += [f"are flagged as having {FLAGS[flag]}" for flag in rules.flags]
    who += ["finish after their time has run out"] * rules.late
    who += [f"take under {rules.min_duration_s:g} s in all"] if rules.min_duration_s else []
    who += [f"have {rule.shortfall}" for rule in rules.panel_use]
    yield f"The plan leaves out people who {listed(who, 'or')}."
    trials = ["practice trials", "trials whose clip failed to play"]
    trials += [f"answers faster than {rules.min_rt_ms:g} ms"] if rules.min_rt_ms else []
    trials += [f"answers slower than {rules.max_rt_ms:g} ms"] if rules.max_rt_ms else []
    yield f"It also leaves out {listed(trials)}."
    yield f"A trial that runs out of time {'counts as wrong' if rules.timeouts == 'wrong' else 'is left out'}."


def inference_sentences(plan: Plan, tests: int | None) -> Iterator[str]:
    holm = f", with Holm's correction over {f'the {tests}' if tests else 'all planned'} tests"
    if plan.secondary:
        secondary = listed(plan.labels.get(name, name) for name in plan.secondary)
        holm, tests = (
            f", with Holm's correction over the primary tests and, apart, over the secondary ones ({secondary})",
            None,
        )
    yield f"The significance level is {str(plan.alpha).removeprefix('0')}{holm if tests is None or tests > 1 else ''}."
    if plan.covariates:
        names = listed(plan.labels.get(name, name) for name in plan.covariates)
        yield f"The crossed test, GEE and the mixed model adjust for {names}, linearly or category by category."
