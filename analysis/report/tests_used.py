"""The outcomes, comparisons and tests of an analysis, as its findings say that they were run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from analysis.data.dataset import Dataset
from analysis.inference.finding import Finding
from analysis.phrases import counted, listed
from analysis.procedures import find_test
from analysis.results import wording
from analysis.results.outcomes import meaning, size_of_interest

PREDICTED = {"less": "lower", "greater": "higher"}
VARIANTS = {
    "pooled": "In a test that was pooled by variant, participants who saw the same variants formed one unit, so that "
    "variants were treated as random.",
    "modelled": "Variants had random effects of their own in the mixed model.",
    "fixed": "A test that took each participant as an independent case treated the variants as fixed, so its result "
    "counted only if a test that treated them as random confirmed it.",
}


def outcome_sentences(findings: Sequence[Finding], data: Dataset, recorded: Mapping[str, str]) -> Iterator[str]:
    for secondary, kind in enumerate(("primary", "secondary")):
        questions = (found.question for found in findings if found.secondary == secondary)
        defined = dict.fromkeys(
            f"{wording.outcome_name(one, scoped=False)} ({meaning(one, data.design, data.plan, recorded)})"
            for one in questions
        )
        if defined:
            yield f"The {kind} {'outcomes were' if len(defined) > 1 else 'outcome was'} {listed(defined)}."
    sizes = dict.fromkeys(
        f"{size_of_interest(f.question, data.design, size)} for {wording.outcome_name(f.question, scoped=False)}"
        for f in findings
        if (size := f.smallest_effect)
    )
    if sizes:
        yield f"The smallest effect of interest was {listed(sizes)}."


def comparison_sentences(findings: Sequence[Finding], data: Dataset) -> Iterator[str]:
    """Outcomes that had the same comparisons and the same test share a sentence."""
    subjects: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for found in filter(_ran, findings):
        pair = find_test(found.question.test).covers == "pair"
        subject = " with ".join(f"“{found.question.label(one)}”" for one in found.question.levels)
        key = wording.outcome_name(found.question), _test(found, data) + _sided(found, pair), pair
        subjects[key].append(subject if pair else re.sub(r"\bvs\b", "against", wording.subject(found)))
    outcomes: dict[tuple[str, bool, tuple[str, ...]], list[str]] = defaultdict(list)
    for (outcome, test, pair), its in subjects.items():
        outcomes[test, pair, tuple(filter(None, dict.fromkeys(its)))].append(outcome)
    for (test, pair, each), names in outcomes.items():
        if pair:
            yield f"For {listed(names)}, we compared {listed(each)}, by the {test}."
        else:
            yield f"For {listed(names)}, we used the {test}{f' ({listed(each)})' if each else ''}."
    untested: dict[tuple[str, str], list[str]] = defaultdict(list)
    for found in (found for found in findings if not _ran(found)):
        about = ", ".join(filter(None, [wording.outcome_name(found.question), wording.subject(found)]))
        untested[find_test(found.question.test).wording.title, found.notes].append(about)
    for (title, why), abouts in untested.items():
        yield f"We could not run the {title} ({'; '.join(abouts)}). [{why or 'Say why.'}]"


def model_sentences(findings: Sequence[Finding]) -> Iterator[str]:
    made = [(find_test(found.question.test), found) for found in findings if _ran(found)]
    methods = (test.wording.method_with(random_items=bool(found.random_items)) for test, found in made)
    yield from filter(None, dict.fromkeys(methods))
    yield from _averages([found for _, found in made if found.averaged])
    yield from (sentence for kind, sentence in VARIANTS.items() if any(found.variants == kind for _, found in made))
    if any(test.unit != "item" and not found.random_items for test, found in made):
        yield "A test that does not treat items as random supports conclusions about the items shown only."


def correction_sentences(findings: Sequence[Finding], alpha: float) -> Iterator[str]:
    """`findings` include the follow-up tests. One that could not be made still counts in its family."""
    families: dict[str, int] = defaultdict(int)
    tests = [found for found in findings if not find_test(found.question.test).describes]
    for found in sorted(tests, key=lambda found: (found.follow_up, found.secondary)):
        kind = ("secondary " if found.secondary else "primary ") * any(one.secondary for one in tests)
        families[kind + "follow-up " * found.follow_up + "test"] += 1
    if not tests:
        return
    if follow_ups := dict.fromkeys(wording.test_name(found) for found in tests if found.follow_up and _ran(found)):
        yield f"Follow-up tests were made by the {listed(follow_ups, 'and the')}."
    yield f"The significance level was {str(alpha).removeprefix('0')}."
    if corrected := [f"over the {counted(size, name)}" for name, size in families.items() if size > 1]:
        apart = ", each family by itself" * (len(families) > 1)
        yield f"Holm's correction (Holm, 1979) was applied {listed(corrected)}{apart}. Intervals were not corrected."


def _ran(found: Finding) -> bool:
    """An estimate without a p-value is no test, unless the procedure only describes."""
    return found.test is not None and (found.p is not None or find_test(found.question.test).describes)


def _test(found: Finding, data: Dataset) -> str:
    names = wording.adjustments(found.question, data.plan, data.design)
    return wording.test_name(found) + (f", in a model that adjusted for {listed(names)}" if names else "")


def _sided(found: Finding, pair: bool) -> str:
    if found.question.alternative not in PREDICTED or found.equivalence or (found.test and found.test.symbol == "F"):
        return ""
    return (
        f" (one-sided, with the first predicted to be {PREDICTED[found.question.alternative]})"
        if pair
        else " (one-sided)"
    )


def _averages(findings: Iterable[Finding]) -> Iterator[str]:
    outcomes: dict[str, dict[str, None]] = defaultdict(dict)
    for found in findings:
        outcomes[found.averaged][wording.outcome_name(found.question)] = None
    names = [name for its in outcomes.values() for name in its]
    if len(names) > len(set(names)):
        *others, last = outcomes
        yield f"Depending on the comparison, a condition's value is reported as {'; '.join(others)}; or {last}."
        return
    for kind, its in outcomes.items():
        yield f"{f'For {listed(its)}, a' if len(outcomes) > 1 else 'A'} condition's value is reported as {kind}."
