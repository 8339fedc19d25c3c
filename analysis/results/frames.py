"""Results as pandas tables, and as a notebook shows them."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from analysis.inference.finding import Finding
from analysis.results import wording
from analysis.results.counts import CountTable
from analysis.results.summaries import SPREADS, ConditionSummary, in_tables, what_means_are


def findings_frame(findings: Sequence[Finding]) -> pd.DataFrame:
    return pd.DataFrame([found.to_row() | {"follow_up": found.follow_up} for found in findings])


def as_html(
    title: str,
    summaries: Sequence[ConditionSummary],
    findings: Sequence[Finding],
    remarks: Sequence[str],
    counts: Sequence[CountTable],
) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    for rows in in_tables(summaries):
        header, *cells = summary_rows(rows)
        parts += [pd.DataFrame(cells, columns=header).to_html(index=False), _text(what_means_are(rows), SPREADS)]
    for table in counts:
        parts += [pd.DataFrame(table.rows[1:], columns=table.rows[0]).to_html(index=False), _text(table.caption)]
    planned = any(found.planned for found in findings)
    tests = [
        {
            "outcome": wording.outcome_name(found.question)
            + " (secondary)" * found.secondary
            + " (exploratory)" * (planned and not found.planned),
            "comparison": "follow-up: " * found.follow_up + wording.subject(found),
            "test": wording.short_test_name(found),
            "effect": f"{found.effect.name} = {wording.with_interval(found.effect)}" if found.effect else "",
            "statistic": wording.statistic(found),
            "p": wording.p_value(found.p).removeprefix("= "),
            "Holm p": wording.p_value(found.p_adjusted).removeprefix("= "),
        }
        for found in findings
    ]
    parts += [pd.DataFrame(tests).to_html(index=False)] if tests else []
    main = (found for found in findings if not found.follow_up)
    parts += [_text(wording.headline(f), wording.coverage(f), f.notes if f.test else "") for f in main]
    return "\n".join([*parts, *map(_text, remarks)])


def summary_rows(rows: Sequence[ConditionSummary]) -> list[tuple[str, ...]]:
    """One table of means, with its header first."""
    header = ("condition", "people", wording.outcome_name(rows[0].question), "95% CI", "SD", "median")
    shown = wording.amount
    return [
        header,
        *(
            (s.label, f"{s.participants:,}", shown(s.mean), wording.interval(s.mean), shown(s.sd), shown(s.median))
            for s in rows
        ),
    ]


def _text(*sentences: str) -> str:
    return f"<p>{escape(' '.join(filter(None, sentences)))}</p>"
