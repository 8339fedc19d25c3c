"""Drafts a preregistration from a study's design and plan. What only the researcher knows is left as a gap."""

from collections.abc import Iterator

from analysis.design import Design
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed
from analysis.plan import methods_text
from analysis.plan.questions import questions, smallest_effect
from analysis.plan.schema import Plan
from analysis.procedures import find_test
from analysis.results import wording

MEANINGS = {
    "correct": "whether a trial's response is the right one",
    "rt_ms": "milliseconds from the clip's last frame to the choice, for right and wrong answers, as a logarithm",
    "rating": "the rating given on a trial",
    "confidence": "from 1 (guessing) to 5 (certain), given on a trial",
    "response": "whether a trial's response is this one",
}
# The hypothesis of a test that words none of its own.
AIMS = {
    "pair": "{outcome} in {a} {differs} that in {b}",
    "each": "{outcome} is tested{where}",
    "all": "{outcome} depends on {factors}",
}
DIRECTIONS = {"two-sided": "differs from", "less": "is below", "greater": "is above"}


def preregistration(title: str, design: Design, plan: Plan, *, power: str = "") -> str:
    """Markdown, under the headings that registries ask for."""
    asked = questions(plan, design)
    sections = {
        "Data collection so far": ["[Say whether any data, including a pilot's, have been collected.]"],
        "Hypotheses": [
            *(
                f"{number}. {'Secondary: ' * (question.outcome in plan.secondary)}{_hypothesis(question, design)}"
                for number, question in enumerate(asked, 1)
            ),
            "\n[Say why you expect this.]" if asked else "[The study file plans no test. State your questions.]",
        ],
        "Outcomes": list(dict.fromkeys(_outcome(question, design, plan) for question in asked)),
        "Design": [
            *methods_text.factor_sentences(design),
            *["The server assigns conditions, and keeps them balanced."] * bool(design.varied),
            *methods_text.block_sentences(design),
            *methods_text.survey_sentences(design),
        ],
        "Analysis": list(_analysis(asked, design, plan)),
        "Exclusions": [
            *methods_text.exclusion_sentences(plan.exclude),
            "Results are reported with and without the optional exclusions, and dropout is reported by condition.",
        ],
        "Sample size": [
            f"The study stops when {design.participants:,} participants have finished. Dropouts are replaced, "
            "and people excluded after finishing are not.",
            *([f"\n{power}"] if power else []),
            "\n[Say how participants are recruited and paid.]",
        ],
        "Anything else": [
            "Every analysis that is not listed here will be marked as exploratory.",
            *([f"The study replicates {plan.original}."] if plan.original else []),
            "[Once the study is published, give its protocol's hash here. The report shows the same hash.]",
        ],
    }
    body = "".join(f"\n## {heading}\n\n" + "\n".join(lines) + "\n" for heading, lines in sections.items() if lines)
    return f"# Preregistration: {title}\n\nA draft from the study file. Fill in the parts in square brackets.\n{body}"


def _hypothesis(question: ResearchQuestion, design: Design) -> str:
    outcome, differs = wording.outcome_name(question), DIRECTIONS[question.alternative]
    test = find_test(question.test)
    where = (
        f" in {listed(map(question.label, question.levels))}"
        if question.levels
        else " in each condition" * bool(design.varied)
    )
    factors = listed([*(factor.name for factor in design.varied), *filter(None, [question.by])] or [""])
    a, b = map(question.label, question.levels) if test.covers == "pair" else ("", "")
    against = wording.measure_name(question, question.against)
    aim = test.wording.aim or (test.wording.claim + "{where}" if test.wording.claim else AIMS[test.covers])
    text = aim.format(outcome=outcome, differs=differs, where=where, factors=factors, a=a, b=b, against=against)
    follow = f", with a follow-up test at each {question.by}" if question.by and design.varied else ""
    sided = ", one-sided" * (question.alternative != "two-sided")
    return f"{text[0].upper()}{text[1:]}. Tested by the {test.wording.title}{sided}{follow}."


def _outcome(question: ResearchQuestion, design: Design, plan: Plan) -> str:
    name = question.outcome
    meaning = MEANINGS.get(name, "the answer to the survey question of this name")
    asked = {column.name: column.meaning for block in design.scored_blocks for column in block.columns}
    totalled = [design.totals[one] for one in (name, *design.rounds.get(name, ())) if one in design.totals]
    if name in asked:
        meaning = asked[name]
    elif totalled:
        meaning = f"each person's sum, over their trials, of {asked[totalled[0]]}"
    elif name == "confidence" and (own := [block.confidence for block in design.scored_blocks if block.confidence]):
        meaning = f"from 1 ({own[0][0]}) to {len(own[0])} ({own[0][-1]}), given on a trial"
    elif name in design.task_outcomes:
        meaning = "the number that the task records under this name on each trial"
    elif scale := next((s for s in design.scales if s.name in (name, *design.rounds.get(name, ()))), None):
        reverse = f", with {listed(scale.reversed)} reversed" if scale.reversed else ""
        each = "" if scale.mixed else f", each from {scale.low:g} to {scale.high:g}"
        meaning = f"the {'sum' if scale.summed else 'score'} of {listed(scale.items)}{each}{reverse}"
    elif code := plan.codes.get(name):
        meaning = (
            f"the mean score, from {code.low} to {code.high}, that coders who do not know the condition give to the "
            f"free text “{code.text}”. Their agreement is reported as Krippendorff's alpha"
        )
    size = smallest_effect(plan, design, question)
    unit = " points" if name in design.shares else "%" if name == "rt_ms" else ""
    matters = f" The smallest effect of interest is {size * (100 if unit else 1):g}{unit}." if size else ""
    return f"- **{wording.outcome_name(question, scoped=False)}**: {meaning}.{matters}"


def _analysis(asked: list[ResearchQuestion], design: Design, plan: Plan) -> Iterator[str]:
    worded = [test.wording for question in asked if not (test := find_test(question.test)).describes]
    yield from dict.fromkeys(text for words in worded for text in (words.method, words.caveat) if text)
    if any(block.variants for block in design.scored_blocks) and any(words.title_by_participant for words in worded):
        yield "Where the participant would be the unit, those who saw the same variants count as one."
    yield from methods_text.inference_sentences(plan, None)
    if plan.smallest_effect is not None:
        yield "A null result whose 95% interval includes the smallest effect of interest will be called inconclusive."
    else:
        yield "[Declare `smallest_effect` in the study file, or a null result cannot be interpreted.]"
