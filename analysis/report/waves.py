"""Who came back from an earlier wave."""

from analysis.data.description import label
from analysis.phrases import percent
from analysis.report.table import ReportTable
from analysis.results.analysing import Results


def returns_table(results: Results) -> ReportTable | None:
    if not (manifest := results.data.manifest) or not (wave := manifest.earlier_wave):
        return None
    rows = [
        (
            label(one.condition, results.data.plan.labels),
            f"{one.finished_earlier:,}",
            f"{one.came_back:,} ({percent(one.came_back / one.finished_earlier)})",
            f"{one.finished:,} ({percent(one.finished / one.finished_earlier)})",
        )
        for one in wave.returns
        if one.finished_earlier
    ]
    header = ("Condition", f"Finished {wave.slug}", "Came back", "Finished again")
    caption = f"Who came back, by their condition in {wave.slug}."
    return ReportTable("returns", caption, header, rows, [one.model_dump() for one in wave.returns])
