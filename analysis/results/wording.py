"""Numbers and findings in words: plain for the first page and the terminal, APA style for a paper."""

import re

from analysis.design import EVERYONE, Design
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed, percent, rounded
from analysis.plan.questions import baseline_of, covariates
from analysis.plan.schema import Plan
from analysis.procedures import find_test
from analysis.stats.result import Estimate, Unit

OUTCOMES = {
    "correct": "accuracy",
    "rt_ms": "response time",
    "duration_s": "duration in seconds",
    "value_loss": "value loss",
}
JOINS = re.compile("( × | − | under | and | at |^half in )")
THESE_CLIPS = "The conclusion covers these clips only."
UNCONFIRMED = (
    "This is inconclusive: the test takes people who saw the same variants as independent, which can make its p-value "
    "too small and its interval too narrow, and no test that treats variants as random confirms it."
)
CONFIRMED = "The default test, which treats variants as random, confirms it."


def number(value: float, unit: Unit = "raw", *, signed: bool = False) -> str:
    sign = "+" if signed else ""
    if unit in ("share", "points"):
        text = rounded(100 * value, f"{sign}z.1f") + "%" * (unit == "share")
    elif unit == "ms" or 1000 <= abs(value) < 1e12:
        text = rounded(value, f"{sign}z,.0f")
    elif unit == "raw" and value and not 0.01 <= abs(value) < 1000:
        text = rounded(value, f"{sign}.3g")
    else:
        text = rounded(value, f"{sign}z.2f")
    return text.replace("-", "−")


def amount(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    suffix = {"points": " points", "ms": " ms"}.get(estimate.unit, "")
    return number(estimate.value, estimate.unit) + suffix


def interval(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    return f"[{number(estimate.low, estimate.unit)}, {number(estimate.high, estimate.unit)}]"


def with_interval(estimate: Estimate) -> str:
    return amount(estimate) + (f", {percent(estimate.level)} CI {interval(estimate)}" if interval(estimate) else "")


def p_value(p: float | None) -> str:
    """APA style, without the "p": "= .032" or "< .001"."""
    if p is None:
        return ""
    text = rounded(p, ".3f")
    return "< .001" if p < 0.001 else "> .999" if text == "1.000" else f"= {text.removeprefix('0')}"


def measure_name(question: ResearchQuestion, name: str | None) -> str:
    return question.labels.get(name) or OUTCOMES.get(name, name) if name else ""


def outcome_heading(question: ResearchQuestion, *, scoped: bool = True) -> str:
    name = outcome_name(question, scoped=scoped)
    return name[0].upper() + name[1:] if question.outcome in question.labels else capitalised(name)


def outcome_name(question: ResearchQuestion, *, scoped: bool = True) -> str:
    name = measure_name(question, question.outcome)
    if question.response is not None:
        name = f"share answering “{question.response}”"
    return f"{name} ({question.scope})" if scoped and question.scope else name


def baseline_name(baseline: ResearchQuestion) -> str:
    blocks = listed(f"“{name}”" for name in baseline.blocks)
    return f"{outcome_name(baseline, scoped=False)} in the block{'s' * (len(baseline.blocks) > 1)} {blocks}"


def adjustments(question: ResearchQuestion, plan: Plan, design: Design) -> list[str]:
    """All that the question's test adjusts for, as readers know it."""
    baseline = baseline_of(question, plan, design)
    return [*map(question.label, covariates(plan, question)), *([baseline_name(baseline)] if baseline else [])]


def test_name(finding: Finding) -> str:
    words = find_test(finding.question.test).wording
    if finding.variants == "pooled":
        return f"{words.title_by_participant or words.title}, pooled by variant"
    return words.title if finding.random_items else words.title_by_participant or words.title


def short_test_name(finding: Finding) -> str:
    words = find_test(finding.question.test).wording
    if finding.slope:
        return words.short
    if words.title_by_participant and finding.variants == "pooled":
        return "by variant"
    if words.title_by_participant and finding.test and not finding.random_items:
        return "by participant"
    return words.short or finding.question.test


def subject(finding: Finding) -> str:
    """What was looked at, as in "saliency vs plain"."""
    a, b, term = (_labelled(finding, name) for name in (finding.a, finding.b, finding.term))
    a = "" if finding.a == EVERYONE else a
    if finding.a and finding.b:
        lead = f"{term}: " if term and (finding.follow_up or finding.slope or term.startswith("half in")) else ""
        return f"{lead}{a and a + ' '}vs {b}"
    if against := measure_name(finding.question, finding.question.against):
        return f"with {against}{a and ' in ' + a}"
    return term or a


def _labelled(finding: Finding, text: str | None) -> str:
    """A name, or a phrase that a test has made of names, such as "overlay at item 3"."""
    parts = [text] if text in finding.question.labels else JOINS.split(text or "")
    return "".join(finding.question.label(part or "") for part in parts)


def statistic(finding: Finding) -> str:
    if (test := finding.test) is None or test.statistic is None:
        return ""
    df = ", ".join(rounded(value, ".1f").removesuffix(".0") for value in test.df)
    counted = test.symbol in ("U", "V", "k", "b")
    value = rounded(test.statistic, ",.1f").removesuffix(".0") if counted else number(test.statistic, "index")
    return f"{test.symbol}({df}) = {value}" if df else f"{test.symbol} = {value}"


def apa(finding: Finding) -> str:
    """As in "t(41.2) = 2.31, p = .026, difference = 6.0 points, 95% CI [0.8, 11.2]"."""
    if finding.test is None:
        return ""
    sided = ", one-sided" if finding.question.alternative != "two-sided" and finding.test.symbol != "F" else ""
    parts = [statistic(finding), f"p {p_value(finding.p)}{sided}" if finding.p is not None else ""]
    if finding.p_adjusted not in (None, finding.p):
        parts.append(f"Holm-adjusted p {p_value(finding.p_adjusted)}")
    parts += [f"{effect.name} = {with_interval(effect)}" for effect in finding.test.effects]
    return ", ".join(filter(None, parts))


def bound(finding: Finding) -> str:
    size, effect = finding.smallest_effect or 0, finding.difference
    unit = effect.unit if effect else "raw"
    return f"{100 * size:g} points" if unit == "points" else f"{100 * size:g}%" if unit == "ratio" else f"{size:g}"


def headline(finding: Finding) -> str:
    """The answer in plain words."""
    return f"{claim(finding)} {qualification(finding)}".strip()


def claim(finding: Finding) -> str:
    outcome, test, verdict = outcome_name(finding.question), find_test(finding.question.test), finding.verdict
    a, b, term = (_labelled(finding, name) for name in (finding.a, finding.b, finding.term))
    where = "" if finding.a in (None, EVERYONE) else f" in {a}"
    if finding.test is None or finding.effect is None:
        return f"No test of {outcome}{subject(finding) and ', ' + subject(finding)}. {finding.note}"
    if verdict == "described":
        return f"The typical {outcome}{where} was {amount(finding.effect)}."
    if test.wording.claim:
        wrong_way = test.wording.null is not None and finding.effect.value < test.wording.null
        lead = (
            "No clear evidence" if verdict != "difference" else "Evidence against the idea" if wrong_way else "Evidence"
        )
        against = measure_name(finding.question, finding.question.against)
        text = test.wording.claim.format(outcome=outcome, against=against)
        return f"{lead} that {text}{where} ({finding.effect.name} = {amount(finding.effect)})."
    if finding.slope:
        return _slopes(finding, outcome)
    if test.covers == "all":
        kind = "interaction" if "×" in (finding.term or "") else "effect of"
        what = f"{term} interaction" if kind == "interaction" else f"effect of {term}"
        detail = f" ({a} against {b})" if finding.a else ""
        text = f"There was {'a' if verdict == 'difference' else 'no'} clear {what} on {outcome}{detail}."
    elif len(finding.means) < 2:
        text = f"The answers in {outcome} {'differed' if verdict == 'difference' else 'did not clearly differ'}"
        text += f" between {a} and {b}."
    else:
        text = _two_means(finding, outcome)
    return text


def _slopes(finding: Finding, outcome: str) -> str:
    start = "T" + finding.slope.replace("{outcome}", outcome, 1)[1:]
    if len(finding.means) == 2:
        return _two_means(finding, outcome, start)
    clearly = "clearly" if finding.verdict == "difference" else "not clearly"
    return f"{start} ({amount(finding.means[0])}) was {clearly} different from none."


def _two_means(finding: Finding, outcome: str, start: str = "") -> str:
    first, second = finding.means
    effect = finding.effect or first
    lower = (
        effect.value < (1 if effect.unit == "ratio" else 0)
        if effect.name != "Cramér's V"
        else first.value < second.value
    )
    higher = ("shorter" if lower else "longer") if first.unit == "ms" else "lower" if lower else "higher"
    a, b = (f"{_place(finding, mean.name)} ({amount(mean)})".strip() for mean in (first, second))
    term = _labelled(finding, finding.term)
    start = f"In {term[8:]}, {outcome}" if term.startswith("half in ") else start or outcome_heading(finding.question)
    that = b if finding.b == "chance" else f"that {b}"
    if finding.verdict == "difference":
        return (
            f"{start} {a} was {higher} than {b}." if first.name == EVERYONE else f"{start} was {higher} {a} than {b}."
        )
    relation = {"less": "lower than", "greater": "higher than"}.get(finding.question.alternative, "different from")
    return f"{start} {a} was not clearly {relation} {that}."


def _place(finding: Finding, name: str) -> str:
    if name == EVERYONE or name == finding.b == "chance":
        return name.removeprefix(EVERYONE)
    return find_test(finding.question.test).wording.place.format(finding.question.label(name))


def qualification(finding: Finding) -> str:
    """What a result does and does not show."""
    if finding.unconfirmed:
        return UNCONFIRMED
    if finding.variants == "fixed" and finding.verdict == "difference":
        return CONFIRMED
    return _null_reading(finding) if finding.test else ""


def _null_reading(finding: Finding) -> str:
    matters = f"the smallest effect of interest ({bound(finding)})"
    direction = "" if finding.question.alternative == "two-sided" else " in the predicted direction"
    if finding.equivalence:
        shown = finding.verdict == "negligible"
        return (
            f"The difference is smaller than {matters}." if shown else f"This is inconclusive: it may reach {matters}."
        )
    lost = finding.verdict != "difference" and finding.p is not None and finding.p < finding.alpha
    reading = {
        "inconclusive": f"This is inconclusive: the interval includes {matters}.",
        "negligible": f"The interval rules out a difference{direction} as large as {matters}.",
        "not significant": "That does not show that there is no effect.",
    }.get(finding.verdict, "")
    return ("It does not survive the correction for making several tests. " * lost + reading).strip()


def capitalised(text: str) -> str:
    """A user's column name keeps its spelling."""
    ours = text.startswith((*OUTCOMES.values(), "share answering", "rating", "confidence"))
    return text[0].upper() + text[1:] if ours else text


def coverage(finding: Finding, *, explained: bool = False) -> str:
    """Whom and what the conclusion covers, and with `explained` what its means are."""
    if finding.test is None or find_test(finding.question.test).unit == "item":
        return ""
    return f"{_reach(finding)} {f'Each mean is {finding.averaged}.' * bool(explained and finding.averaged)}".strip()


def _reach(finding: Finding) -> str:
    if finding.random_items:
        sizes = f"{finding.participants:,} participants, {finding.random_items:,} items"
        return f"The test generalises over people and clips ({sizes})."
    if finding.random_variants:
        return f"{finding.participants:,} participants. The conclusion covers other variants too, of these items only."
    return f"{finding.participants:,} participants. {THESE_CLIPS}"
