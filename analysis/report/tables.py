"""The report's tables."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from analysis.data import history
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.phrases import counted, percent
from analysis.report.originals import original_table
from analysis.report.table import ReportTable
from analysis.report.waves import returns_table
from analysis.results import wording
from analysis.results.analysing import Results
from analysis.results.counts import CountTable, count_tables
from analysis.results.summaries import SPREADS, what_means_are
from analysis.stats.result import Estimate


def tables(results: Results) -> dict[str, ReportTable]:
    """By name. A table without rows is left out."""
    frozen, found = results.data.manifest is not None, results.comparisons
    main = [f for f in found if f.planned == frozen and not f.follow_up]
    further = [*(f for f in found if f.planned != frozen), *results.exploratory]
    made = [
        _findings("comparisons", "Planned tests." if frozen else "Tests.", [f for f in main if not f.secondary]),
        _findings("secondary", "Secondary outcomes, Holm-adjusted among themselves.", [f for f in main if f.secondary]),
        _findings(
            "follow-ups",
            "Follow-up tests, Holm-adjusted among themselves.",
            [f for f in found if f.follow_up and f.planned == frozen],
        ),
        _findings("exploratory", "Exploratory tests.", further),
        _conditions(results),
        *map(_counts, count_tables(results.data)),
        _sensitivity(results),
        returns_table(results),
        _flow(results),
        _protocols(results),
        _history(results),
        ReportTable(
            "dropped-rows",
            "Rows of the table that are not analysed.",
            ("Reason", "Rows"),
            [(why, str(rows)) for why, rows in results.data.dropped.items()],
        ),
        ReportTable(
            "reliability",
            "Reliability of scales, and agreement between coders.",
            ("Measure", "From", "Estimate"),
            list(_reliability(results)),
        ),
        original_table(results),
    ]
    return {table.name: table for table in made if table and table.rows}


def _counts(table: CountTable) -> ReportTable:
    (first, *header), *rows = table.rows
    return ReportTable(table.name, table.caption, (first.capitalize(), *header), rows, table.records)


def _p(p: float | None) -> str:
    return wording.p_value(p).removeprefix("= ")


def _effect(effect: Estimate | None) -> str:
    if effect is None:
        return ""
    name = "" if effect.name == "difference" else f"{effect.name} "
    level = "" if effect.level == 0.95 else f" ({percent(effect.level)} CI)"
    return f"{name}{wording.amount(effect)} {wording.interval(effect)}{level}".strip()


def _findings(name: str, caption: str, findings: Sequence[Finding]) -> ReportTable:
    adjusted = any(f.p_adjusted not in (None, f.p) for f in findings)
    header = ["Outcome", "Comparison", "Test", "Effect [95% CI]", "Statistic", "p", *["Holm p"] * adjusted]
    rows = [
        [
            wording.outcome_name(f.question),
            wording.subject(f),
            wording.short_test_name(f) + ", one-sided" * (f.question.alternative != "two-sided"),
            _effect(f.effect) or f.note,
            wording.statistic(f),
            _p(f.p),
            *[_p(f.p_adjusted)] * adjusted,
        ]
        for f in findings
    ]
    return ReportTable(name, caption, header, rows, [finding.to_row() for finding in findings])


def _conditions(results: Results) -> ReportTable:
    several = len({s.averaged for s in results.summaries if s.mean}) > 1
    rows = [
        (
            *(wording.outcome_name(s.question), s.label, f"{s.participants:,}", f"{s.answers:,}", _mean(s.mean)),
            *(wording.amount(s.sd), wording.amount(s.median)),
            *[s.averaged.removeprefix("the ")] * several,
        )
        for s in results.summaries
    ]
    records = [
        s.to_json() | {"blocks": ";".join(s.question.blocks), "items": ";".join(s.question.items)}
        for s in results.summaries
    ]
    header = (
        "Outcome",
        "Condition",
        "Participants",
        "Answers",
        "Mean [95% CI]",
        "SD",
        "Median",
        *["Kind of mean"] * several,
    )
    caption = f"Means by condition. {'' if several else what_means_are(results.summaries) + ' '}{SPREADS}"
    return ReportTable("conditions", caption, header, rows, records)


def _mean(mean: Estimate | None) -> str:
    return f"{wording.amount(mean)} {wording.interval(mean)}".strip() if mean else "no answers"


def sensitivity_pairs(results: Results) -> list[tuple[Finding, Finding]]:
    """Each planned test with and without exclusions."""
    loose = {(f.question, f.term, f.a, f.b): f for f in results.without_exclusions}
    planned = [f for f in results.comparisons if f.planned and not f.follow_up]
    return [(f, loose[key]) for f in planned if (key := (f.question, f.term, f.a, f.b)) in loose]


def _sensitivity(results: Results) -> ReportTable:
    labelled = [
        (label, f) for pair in sensitivity_pairs(results) for label, f in zip(("as planned", "none"), pair, strict=True)
    ]
    rows = [
        (
            wording.outcome_name(f.question),
            wording.subject(f),
            label,
            f"{f.participants:,}",
            _effect(f.effect) or f.note,
            _p(f.p_adjusted),
            f.verdict,
        )
        for label, f in labelled
    ]
    p = "Holm p" if any(f.p_adjusted != f.p for _, f in labelled) else "p"
    header = ("Outcome", "Comparison", "Exclusions", "Participants", "Effect [95% CI]", p, "Verdict")
    records = [{"exclusions": label} | f.to_row() for label, f in labelled]
    return ReportTable("exclusions", "Planned tests with and without exclusions.", header, rows, records)


def _flow(results: Results) -> ReportTable:
    flow = results.flow
    reasons = dict.fromkeys(why for part in ("left", "excluded") for f in flow for why in getattr(f, part))
    rows = [
        ("started", *(f.started for f in flow)),
        *((why, *(f.left.get(why, 0) + f.excluded.get(why, 0) for f in flow)) for why in reasons),
        ("analysed", *(f.analysed for f in flow)),
    ]
    names = ResearchQuestion("", "", labels=results.data.plan.labels)
    header = ("Participants", *(names.label(f.condition) for f in flow))
    return ReportTable("participants", "Participants by condition.", header, [[*map(str, row)] for row in rows if flow])


def _protocols(results: Results) -> ReportTable:
    rows = [
        (c.protocol[:12] + " (in force)" * c.in_force, *map(str, (c.started, c.finished, c.analysed)))
        for c in results.cohorts
    ]
    return ReportTable("protocols", "Participants by protocol.", ("Protocol", "Started", "Finished", "Analysed"), rows)


def _history(results: Results) -> ReportTable:
    steps = results.data.manifest.history if results.data.manifest else ()
    rows = [
        (
            f"{step.at:%Y-%m-%d %H:%M}" if step.at else "withheld",
            history.describe(step, before),
            str(step.started),
            str(step.completed),
        )
        for before, step in pairwise([None, *steps])
        if step
    ]
    caption = "All that was done to the study, and how many people had started and finished the main study by then."
    if any(step.inferred for step in steps):
        caption += " The study began under a version that kept no history, so early steps and looks may be missing."
    return ReportTable("history", caption, ("Time (UTC)", "Step", "Started", "Finished"), rows)


def _reliability(results: Results) -> Iterator[tuple[str, str, str]]:
    for scale in results.reliabilities:
        yield scale.scale, counted(scale.participants, "participant"), _effect(scale.alpha) or scale.note
    for code in results.data.agreements:
        yield code.code, f"{code.texts:,} texts, {code.coders} coders", _effect(code.alpha) or code.note
