"""The figures of advice: the team beside its members, and where first answers went."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.data.dataset import Dataset
from analysis.drawing.canvas import COLOURS, INK, Drawing, wrap
from analysis.inference.question import ResearchQuestion
from analysis.phrases import percent
from analysis.results.reliance import by_condition

MAX_CONDITIONS = 12
GREY = "#c9ced6"
MEMBERS = {
    "first_correct": ("Person alone", GREY),
    "advice_correct": ("Adviser alone", COLOURS[4]),
    "correct": ("Team (final answer)", COLOURS[0]),
}
STARTS = {
    "First wrong, advice right": (0, 1),
    "First right, advice wrong": (1, 0),
    "Both right": (1, 1),
    "Both wrong": (0, 0),
}
ENDS = {"Kept the first answer": GREY, "Changed to the advice": COLOURS[0], "Changed to another answer": COLOURS[4]}


def drawings(data: Dataset) -> list[Drawing | None]:
    cells, names = by_condition(data), ResearchQuestion("", "", labels=data.plan.labels)
    if not 0 < len(cells) <= MAX_CONDITIONS:
        return []
    labelled = [(names.label(name), rows) for name, rows in cells.items()]
    return [_team(labelled), _first_answers(labelled)]


def accuracies(rows: pd.DataFrame) -> pd.Series:
    """Of the `MEMBERS` that a condition has, on the same trials. Unadvised, a final answer is the person's own."""
    known = rows[list(MEMBERS)].dropna(axis=1, how="all")
    if "advice_correct" not in known:
        known = rows[["correct"]].rename(columns={"correct": "first_correct"})
    elif not rows.seen.any():
        known = rows[["correct", "advice_correct"]].rename(columns={"correct": "first_correct"})
    return known.dropna().mean().dropna()


def paths(rows: pd.DataFrame) -> np.ndarray:
    """Numbers of trials, as (`STARTS`, `ENDS`)."""
    rows = rows.dropna(subset=["first_correct", "advice_correct", "kept"])
    end = np.select([rows.kept == 1, rows.followed == 1], [0, 1], 2)
    starts = ((rows.first_correct == first) & (rows.advice_correct == advice) for first, advice in STARTS.values())
    return np.array([np.bincount(end[chosen], minlength=len(ENDS)) for chosen in starts])


def _team(cells: list[tuple[str, pd.DataFrame]]) -> Drawing:
    figure = Figure((min(max(5.5, 1.5 * len(cells) + 1.2), 16), 3.6))
    axes = figure.subplots()
    shares = pd.DataFrame([accuracies(rows) for _, rows in cells], columns=list(MEMBERS))
    for index, (column, (label, colour)) in enumerate(MEMBERS.items()):
        if len(known := shares[column].dropna()):
            bars = axes.bar(known.index + 0.28 * (index - 1), known, 0.26, color=colour, label=label)
            axes.bar_label(bars, fmt=percent, fontsize=8, padding=2)
    axes.set_xticks(range(len(cells)), [wrap(name, 16) for name, _ in cells])
    axes.set(ylabel="Right answers", ylim=(0, 1.06), xlim=(-0.6, len(cells) - 0.4))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=len(MEMBERS), frameon=False)
    caption = (
        "The team beside the person alone and the adviser alone, as shares of the same trials in each condition. "
        "The person alone is the first answer, or the only one where no advice was shown. No test is made here."
    )
    return Drawing("reliance-team", caption, figure)


def _first_answers(cells: list[tuple[str, pd.DataFrame]]) -> Drawing | None:
    counted = [(name, counts) for name, rows in cells if (counts := paths(rows)).any()]
    if not counted:
        return None
    figure = Figure((7, 0.9 + len(STARTS) * (0.4 + 0.26 * len(counted))))
    places, panels = np.arange(len(counted)), figure.subplots(len(STARTS), sharex=True)
    for start, (title, axes) in enumerate(zip(STARTS, panels, strict=True)):
        counts = np.array([table[start] for _, table in counted])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        for end, (label, colour) in enumerate(ENDS.items()):
            bars = axes.barh(places, shares[:, end], left=shares[:, :end].sum(axis=1), color=colour, label=label)
            texts = [percent(share) if share >= 0.06 else "" for share in shares[:, end]]
            axes.bar_label(bars, texts, label_type="center", fontsize=8, color="white" if colour == COLOURS[0] else INK)
        totals = zip(counted, counts.sum(axis=1), strict=True)
        axes.set_yticks(places, [f"{name[:30]} ({total:,})" for (name, _), total in totals], fontsize=9)
        axes.set(xlim=(0, 1), ylim=(len(counted) - 0.5, -0.5))
        axes.set_title(title, loc="left", fontsize=10)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(ENDS), frameon=False)
    caption = "Where first answers went after the advice. The numbers of trials are in brackets."
    return Drawing("reliance-first-answers", caption, figure)
