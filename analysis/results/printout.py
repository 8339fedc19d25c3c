"""Results as text for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from analysis.plan.methods_text import factor_sentences
from analysis.results import wording
from analysis.results.analysing import SIMULATED, Results
from analysis.results.counts import count_tables
from analysis.results.frames import summary_rows
from analysis.results.summaries import SPREADS, in_tables, what_means_are


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def printout(results: Results) -> str:
    return "\n\n".join(_paragraphs(results))


def _paragraphs(results: Results) -> Iterator[str]:
    data = results.data
    yield data.title + (f"\n{SIMULATED}" if data.simulated else "")
    if data.manifest is None and data.design.varied:  # worked out from the rows, so the user should see it
        yield " ".join(factor_sentences(data.design))
    for summaries in in_tables(results.summaries):
        yield f"{columns(summary_rows(summaries))}\n{what_means_are(summaries)} {SPREADS}"
    for table in count_tables(data):
        yield f"{columns(table.rows)}\n{table.caption}"
    several = len({summary.averaged for summary in results.summaries if summary.mean}) > 1
    for found in results.comparisons:
        if not found.follow_up:
            mark = "Exploratory: " if data.manifest and not found.planned else "Secondary: " * found.secondary
            details = (
                (wording.apa(found), wording.coverage(found, explained=several), found.notes) if found.test else ()
            )
            yield "\n  ".join(filter(None, (mark + wording.headline(found), *details)))
    by_outcome = defaultdict(list)
    for found in (found for found in results.comparisons if found.follow_up):
        by_outcome[wording.outcome_name(found.question)].append(found)
    for outcome, follow_ups in by_outcome.items():
        lines = (f"{wording.subject(f)}: {wording.apa(f) or f.note}" for f in follow_ups)
        yield "\n  ".join([f"Follow-ups for {outcome}:", *lines])
    yield from results.remarks
