"""Methods and results paragraphs in APA style, to be edited and pasted into a paper."""

import re
from collections.abc import Iterator
from importlib.metadata import version

from markupsafe import Markup, escape

from analysis.data import history
from analysis.data.amendments import cohort_sentences
from analysis.data.changed_keys import key_sentences
from analysis.inference.finding import Finding
from analysis.phrases import counted, listed
from analysis.plan import methods_text
from analysis.procedures import find_test
from analysis.report.tables import sensitivity_pairs
from analysis.results import wording
from analysis.results.analysing import Results

SYMBOL = re.compile(r"(?<![\w“'&#])(t|F|U|V|p|z|d|dz|r|n|N|b|k)(?=\(\d| (=|&lt;|&gt;) )")


def italicised(text: str) -> Markup:
    return Markup(SYMBOL.sub(r"<i>\1</i>", str(escape(text))))


def main_findings(results: Results) -> list[Finding]:
    return [f for f in results.comparisons if f.planned == (results.data.manifest is not None) and not f.follow_up]


def methods(results: Results) -> dict[str, str]:
    data = results.data
    design = list(methods_text.factor_sentences(data.design))
    if data.manifest:
        design += methods_text.block_sentences(data.design)
        design += methods_text.survey_sentences(data.design)
    parts = {"Participants": _participants(results), "Design": design, "Analysis": _analysis(results)}
    return {heading: " ".join(sentences) for heading, sentences in parts.items()}


def _participants(results: Results) -> Iterator[str]:
    data, flow = results.data, results.flow
    if data.simulated:
        yield "The participants are simulated, and the results say nothing about people."
    if data.manifest is None:
        people = counted(data.trials.participant.nunique(), "participant")
        yield f"The table has {counted(len(data.trials), 'row')} from {people}."
        return
    started, finished = sum(f.started for f in flow), sum(f.finished for f in flow)
    yield f"The planned sample was {data.design.participants:,}. Of {started:,} who consented, {finished:,} finished."
    if data.manifest.declined:
        yield f"Another {data.manifest.declined:,} declined to take part."
    yield from history.size_sentences(data.manifest)
    yield from methods_text.exclusion_sentences(data.plan.exclude)
    yield from cohort_sentences(data, results.cohorts)
    shares = (
        f" ({listed(f'{f.analysed:,} in {f.condition}' for f in flow if f.analysed)})"
        if sum(f.analysed > 0 for f in flow) > 1
        else ""
    )
    yield f"That left N = {sum(f.analysed for f in flow):,}{shares}, with {counted(len(data.trials), 'trial')}."
    if data.manifest.amended:
        for found in main_findings(results):
            if found.test and found.participants != sum(f.analysed for f in flow):
                test = f"{wording.outcome_name(found.question)} ({wording.subject(found)})"
                yield f"The test of {test} used {found.participants:,} of them."


def _analysis(results: Results) -> Iterator[str]:
    data, findings = results.data, main_findings(results)
    if manifest := data.manifest:
        changes = list(history.plan_sentences(manifest))
        yield from changes or [f"The analysis plan was frozen with the study's protocol ({manifest.in_force[:12]})."]
        yield from key_sentences(manifest.changed_keys, manifest.plan, manifest.history)
        if manifest.rejected_clips:
            yield f"The researchers replaced {counted(manifest.rejected_clips, 'clip')} before the study opened."
    if tests := dict.fromkeys(wording.test_name(f) for f in findings if f.test):
        yield f"We used the {listed(tests, 'and the').replace(', ', ', the ')}."
    made = [(find_test(f.question.test), f) for f in findings]
    used = [test for test, f in made if (f.random_items if test.unit == "both" else f.test)]
    yield from dict.fromkeys(test.wording.method for test in used if test.wording.method)
    if kinds := dict.fromkeys(f.averaged for f in findings if f.test and f.averaged):
        yield f"A condition's mean is {'; or, by the test, '.join(kinds)}."
    if any(f.random_variants for f in findings):
        yield "Participants who saw the same variants formed one unit, so that variants were treated as random."
    if any(f.test and not f.random_items and not f.random_variants for f in findings):
        yield "Tests with the participant as the unit support conclusions about these clips only."
    if data.manifest and any(f.question.outcome == "rt_ms" for f in findings):
        yield "Times of right and wrong answers were analysed as logarithms, and are given as geometric means."
    yield from methods_text.inference_sentences(data.plan, sum(not test.describes for test, _ in made))
    yield f"Intervals are not adjusted. The analysis was made with Secondguess {version('secondguess')}."


def results_paragraphs(results: Results) -> list[str]:
    paragraphs = []
    for finding in main_findings(results):
        claim, qualification = wording.claim(finding), wording.qualification(finding)
        paragraphs.append(
            f"{claim.removesuffix('.')}, {wording.apa(finding)}. {qualification}" if finding.test else claim
        )
    if sentence := sensitivity(results):
        paragraphs.append(sentence)
    for name, alpha in (
        *((r.scale, r.alpha) for r in results.reliabilities),
        *((a.code, a.alpha) for a in results.data.agreements),
    ):
        paragraphs += [f"For {name}, {alpha.name} was {wording.with_interval(alpha)}."] if alpha else []
    return paragraphs


def sensitivity(results: Results) -> str:
    if not (pairs := sensitivity_pairs(results)):
        return ""
    if changed := sum(strict.verdict != loose.verdict for strict, loose in pairs):
        return f"Without the exclusions, the verdict changes for {changed} of {counted(len(pairs), 'planned test')}."
    return "Without the exclusions, every verdict stays the same."
