"""Methods and results paragraphs in APA style, to be edited and pasted into a paper."""

import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version

from markupsafe import Markup, escape

from analysis.data import history
from analysis.data.amendments import cohort_sentences
from analysis.data.changed_keys import key_sentences
from analysis.data.waves import return_sentences
from analysis.inference.finding import Finding
from analysis.phrases import counted
from analysis.plan import methods_text
from analysis.report import sample_sizes, tests_used
from analysis.report.tables import sensitivity_pairs
from analysis.results import wording
from analysis.results.analysing import Results
from analysis.results.reliance import definitions

SYMBOL = re.compile(r"(?<![\w“'&#])(t|F|U|V|p|z|d|dz|r|n|N|b|k)(?=\(\d| (=|&lt;|&gt;) )")


def italicised(text: str) -> Markup:
    return Markup(SYMBOL.sub(r"<i>\1</i>", str(escape(text))))


def main_findings(results: Results) -> list[Finding]:
    return [f for f in results.comparisons if f.planned == (results.data.manifest is not None) and not f.follow_up]


def methods(results: Results, recorded: Mapping[str, str] | None = None) -> dict[str, str]:
    """What the tables and the manifest tell. `recorded` says by column what surveys and tasks record."""
    data = results.data
    parts = {
        "Participants": _participants(results),
        "Design": methods_text.factor_sentences(data.design, data.plan.labels, past=True),
        "Analysis": _analysis(results, recorded or {}),
    }
    return {heading: " ".join(sentences) for heading, sentences in parts.items()}


def _participants(results: Results) -> Iterator[str]:
    data = results.data
    if data.manifest is None:
        people = counted(data.trials.participant.nunique(), "participant")
        yield f"We read {counted(len(data.trials), 'row')} from {people}. [Say who was left out beforehand.]"
        return
    yield from return_sentences(data.manifest.earlier_wave, data.plan.labels)
    yield history.target_sentence(data.manifest)
    yield from history.size_sentences(data.manifest)
    yield from sample_sizes.loss_sentences(results)
    yield from cohort_sentences(data, results.cohorts)
    yield from sample_sizes.remainder_sentences(results, main_findings(results))


def _analysis(results: Results, recorded: Mapping[str, str]) -> Iterator[str]:
    data, findings = results.data, main_findings(results)
    if manifest := data.manifest:
        protocol = manifest.in_force[:12]
        fixed = f"The analysis plan was fixed before the first participant started (protocol {protocol})."
        yield from list(history.plan_sentences(manifest)) or [fixed]
        yield from key_sentences(manifest.changed_keys, manifest.plan, manifest.history)
        yield from tests_used.outcome_sentences(findings, data, recorded)
        yield from ["The plan had no test."] * (not findings)
    yield from definitions(data)
    yield from tests_used.comparison_sentences(findings, data)
    yield from [methods_text.BASELINE] * bool(data.plan.baseline)
    yield from tests_used.model_sentences(findings)
    with_follow_ups = [found for found in results.comparisons if found.planned == bool(manifest)]
    yield from tests_used.correction_sentences(with_follow_ups, data.plan.alpha)
    yield from ["Any other test was exploratory."] * bool(manifest and findings)
    yield f"The analysis was made with Secondguess {version('secondguess')}."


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
