"""Drafts a preregistration from a study's design and plan. What only the researcher knows is left as a gap."""

from collections.abc import Iterator, Mapping, Sequence

from analysis.data.description import labelled
from analysis.design import Design
from analysis.inference.question import ResearchQuestion
from analysis.phrases import listed
from analysis.plan import methods_text
from analysis.plan.questions import covariates, questions, smallest_effect
from analysis.plan.schema import Plan
from analysis.plan.untestable import has_enough_items
from analysis.procedures import crossed, find_test
from analysis.results import wording
from analysis.results.outcomes import meaning, size_of_interest

# The hypothesis of a test that words none of its own.
AIMS = {
    "pair": "{outcome} in {a} {differs} that in {b}",
    "each": "{outcome} is tested{where}",
    "all": "{outcome} depends on {factors}",
}
DIRECTIONS = {"two-sided": "differs from", "less": "is below", "greater": "is above"}
ASSIGNMENT = "Participants are assigned to groups in randomly permuted blocks."


def preregistration(
    title: str,
    design: Design,
    plan: Plan,
    *,
    power: str = "",
    dealing: Sequence[str] = (),
    recorded: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
) -> str:
    """Markdown, under the headings that registries ask for. `dealing` are sentences on how items meet the conditions
    within participants, and `recorded` says by column what surveys and tasks record. `warnings` are about the plan."""
    asked = questions(plan, design)
    sections = {
        "Data collection so far": ["[Say whether any data, including a pilot's, have been collected.]"],
        "Hypotheses": [
            *(
                f"{number}. {'Secondary: ' * (question.outcome in plan.secondary)}{_hypothesis(question, design, plan)}"
                for number, question in enumerate(asked, 1)
            ),
            "\n[Say why you expect this.]" if asked else "[The study file plans no test. State your questions.]",
        ],
        "Outcomes": list(dict.fromkeys(_outcome(question, design, plan, recorded or {}) for question in asked)),
        "Design": [
            *methods_text.factor_sentences(design, plan.labels),
            *[ASSIGNMENT] * any(factor.assign == "between" for factor in design.varied),
            *methods_text.block_sentences(design),
            *(labelled(sentence, plan.labels) for sentence in dealing),
            *methods_text.survey_sentences(design),
        ],
        "Analysis": [*_analysis(asked, design, plan), *(f"[Change the plan, or say that {one}.]" for one in warnings)],
        "Exclusions": [
            *methods_text.exclusion_sentences(plan.exclude),
            "Results are reported with and without the optional exclusions, and dropout is reported by condition.",
        ],
        "Sample size": [
            f"Recruitment stops when {design.participants:,} participants have finished. The place of someone who "
            "drops out or withdraws goes to a newcomer, and that of someone who is excluded after finishing does not. "
            "A dropout who comes back may still finish, so the sample may end up a little larger.",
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


def _hypothesis(question: ResearchQuestion, design: Design, plan: Plan) -> str:
    outcome, differs = wording.outcome_name(question), DIRECTIONS[question.alternative]
    test = find_test(question.test)
    where = (
        f" in {listed(map(question.label, question.levels))}"
        if question.levels
        else " in each condition" * bool(design.varied)
    )
    factors = listed([*(question.label(factor.name) for factor in design.varied), *filter(None, [question.by])] or [""])
    a, b = map(question.label, question.levels) if test.covers == "pair" else ("", "")
    against = wording.measure_name(question, question.against)
    aim = test.wording.aim or (test.wording.claim + "{where}" if test.wording.claim else AIMS[test.covers])
    between = f"between {listed(map(question.label, question.levels))}" if question.levels else "from zero"
    words = {"against": against, "between": between, "moderator": question.label(question.moderator or "")}
    text = aim.format(outcome=outcome, differs=differs, where=where, factors=factors, a=a, b=b, **words)
    follow = f", with a follow-up test at each {question.by}" if question.by and design.varied else ""
    sided = ", one-sided" * (question.alternative != "two-sided")
    names = wording.adjustments(question, plan, design)
    adjusted = f", in a model that adjusts for {listed(names)}" if names else ""
    verb = "Described" if test.describes else "Tested"
    few = not has_enough_items(question, plan, design)
    title = (few and test.wording.title_by_participant) or test.wording.title
    return f"{text[0].upper()}{text[1:]}. {verb} by the {title}{sided}{adjusted}{follow}."


def _outcome(question: ResearchQuestion, design: Design, plan: Plan, recorded: Mapping[str, str]) -> str:
    size = smallest_effect(plan, design, question)
    matters = f" The smallest effect of interest is {size_of_interest(question, design, size)}." if size else ""
    return (
        f"- **{wording.outcome_name(question, scoped=False)}**: {meaning(question, design, plan, recorded)}.{matters}"
    )


def _analysis(asked: list[ResearchQuestion], design: Design, plan: Plan) -> Iterator[str]:
    tested = [question for question in asked if not find_test(question.test).describes]
    worded = [(find_test(one.test).wording, has_enough_items(one, plan, design)) for one in tested]
    told = (text for words, enough in worded for text in (words.method_with(random_items=enough), words.caveat))
    yield from filter(None, dict.fromkeys(told))
    pooling = any(words.caveat == crossed.WORDING.caveat for words, _ in worded)
    if pooling and any(block.variants for block in design.scored_blocks):
        yield "Where too few items make the participant the unit, those who saw the same variants count as one."
    if any(covariates(plan, question) for question in asked):
        yield "A numeric covariate is entered linearly, and any other category by category."
    yield from [methods_text.BASELINE] * bool(plan.baseline)
    if any(question.outcome in plan.codes for question in asked):
        yield "Where two coders or more score a text, their agreement is reported as Krippendorff's alpha."
    yield from _correction(tested, design, plan)
    if any(smallest_effect(plan, design, question) for question in tested):
        yield "A null result whose 95% interval includes the smallest effect of interest will be called inconclusive."
    lacking = [wording.outcome_name(q, scoped=False) for q in tested if not smallest_effect(plan, design, q)]
    if names := lacking and listed(dict.fromkeys(lacking)):
        yield f"[Declare `smallest_effect` for {names}, or a null result cannot be interpreted.]"


def _correction(tested: list[ResearchQuestion], design: Design, plan: Plan) -> Iterator[str]:
    if not tested:
        return
    yield f"The significance level is {str(plan.alpha).removeprefix('0')}."
    if len({question.outcome in plan.secondary for question in tested}) > 1:
        yield "Holm's correction is applied over the primary tests and, apart, over the secondary ones."
    elif sum(find_test(question.test).family_size(question, design) for question in tested) > 1:
        yield "Holm's correction is applied over all planned tests."
    if any(find_test(question.test).follow_ups for question in tested):
        yield "Follow-up tests, if there are any, are corrected as a family of their own."
