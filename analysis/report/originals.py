"""A replication's results beside those of the study that it replicates."""

from analysis.data.selection import take
from analysis.design import Design
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.plan.questions import blocks_for
from analysis.published import greydanus, huber
from analysis.report.table import ReportTable
from analysis.results import wording
from analysis.results.analysing import Results
from analysis.results.summaries import summarise

CAPTIONS = {
    "greydanus-2018": "Greydanus et al. (2018) asked 31 students, in a fixed order, and report no test.",
    "puri-2020": "Puri et al. (2020) gave 15 puzzles to 40 players. Their figures are as others quote them.",
    "huber-2021": "Huber et al. (2021), recomputed from their public data: one-sided Mann-Whitney tests.",
    "iyer-2018": "Iyer et al. (2018): Secondguess holds no confirmed figure of this study, so none is shown.",
}
HUBER_CELLS = {"L": "random+plain", "H": "highlights+plain", "L+S": "random+saliency", "H+S": "highlights+saliency"}


def original_table(results: Results) -> ReportTable | None:
    if (name := results.data.plan.original) is None:
        return None
    rows = {"greydanus-2018": _greydanus, "puri-2020": _puri, "huber-2021": _huber}.get(name, lambda _: [])(results)
    return ReportTable("original", CAPTIONS[name], ("Measure", "Condition", "Original", "This study"), rows)


def _ours(results: Results, question: ResearchQuestion, level: str) -> str:
    if results.data.design.locate(level) is None:
        return f"no level named {level}"
    summary = summarise(take(results.data, question), question, level)
    return f"{wording.with_interval(summary.mean)}, n = {summary.participants:,}" if summary.mean else "no answers"


def _greydanus(results: Results) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for count in greydanus.COUNTS:
        question = ResearchQuestion(
            "", "response", (), count.response, (count.block,), (count.item,) if count.item else ()
        )
        theirs = f"{count.printed}% ({count.people} of {greydanus.PEOPLE})"
        rows.append((wording.outcome_name(question), count.level, theirs, _ours(results, question, count.level)))
    return rows


def _puri(results: Results) -> list[tuple[str, ...]]:
    factors = [factor for factor in results.data.design.factors if "sarfa" in factor.levels]
    question = ResearchQuestion("", "correct", blocks=blocks_for("correct", results.data.plan, results.data.design))
    quoted = ((factors[0].levels[0] if factors else "plain", "56.67% (no map)"), ("sarfa", "72.41%"))
    return [("accuracy", level, theirs, _ours(results, question, level)) for level, theirs in quoted]


def _huber(results: Results) -> list[tuple[str, ...]]:
    design = results.data.design
    rows: list[tuple[str, ...]] = []
    for reference in huber.REFERENCES:
        names = (reference.a, reference.b)
        cells = [design.locate(name) or design.locate(HUBER_CELLS[name]) for name in names]
        ours = [
            f"{wording.outcome_name(f.question)}, {wording.subject(f)}, {_test(f)}: p {wording.p_value(f.p)}"
            for f in results.comparisons
            if f.p is not None
            and len(f.question.levels) == 2
            and all(cells)
            and all(cell in map(design.locate, f.question.levels) for cell in cells)
            and _huber_measure(f.question, design) == reference.outcome
        ]
        theirs = f"U = {reference.u:g}, p {wording.p_value(reference.p)}"
        rows.append((reference.outcome, " < ".join(names), theirs, "; ".join(ours) or "not compared"))
    return rows


def _test(finding: Finding) -> str:
    return (
        wording.short_test_name(finding)
        + (", one" if finding.question.alternative != "two-sided" else ", two")
        + "-sided"
    )


def _huber_measure(question: ResearchQuestion, design: Design) -> str | None:
    """Which of theirs a question's outcome matches: the right choices between two agents, or the score for what single
    agents attend to. Where no question has points, the latter is accuracy. A time or a rating matches neither."""
    column = design.totals.get(question.outcome, question.outcome)
    blocks = [b for b in design.scored_blocks if column in b.outcomes and b.name in (question.blocks or [b.name])]
    paired, marks = {block.task == "compare-agents" for block in blocks}, design.question_columns("correct")
    if question.response is not None or len(paired) != 1:
        return None
    if paired == {True}:
        return "numTrustCorrect" if column == "correct" or column in marks else None
    scores = [
        c.name for b in design.scored_blocks if b.task != "compare-agents" for c in b.columns if c.kind == "score"
    ]
    return "retroScoreTotal" if column in (scores or ["correct", *marks]) else None
