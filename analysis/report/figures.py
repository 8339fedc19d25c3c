"""The figures of outcomes: conditions, effects, items, learning and curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, PercentFormatter
from scipy import stats

from analysis.drawing.canvas import FAINT, INK, Drawing, look, wrap
from analysis.inference.finding import Finding
from analysis.inference.question import ResearchQuestion
from analysis.inference.sample import Sample
from analysis.results import wording
from analysis.results.summaries import ConditionSummary, summarise, what_means_are

MAX_POINTS = 1000  # more than this are drawn as an image inside the vector file
MAX_ITEMS = 100
MAX_LINES = 8
BINS = 10


def natural_units(values: pd.Series, sample: Sample) -> pd.Series:
    return np.exp(values) if sample.kind == "time" else values


def conditions(name: str, sample: Sample, summaries: Sequence[ConditionSummary], chance: float | None) -> Drawing:
    figure = Figure((min(max(4.6, 1.5 * len(summaries) + 1.6), 16), 3.6))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for place, summary in enumerate(summaries):
        points = natural_units(sample.without(summary.left_out).by_person(summary.condition), sample).sort_values()
        spread = place - 0.1 + rng.uniform(-0.16, 0.16, len(points))
        axes.scatter(
            spread, points, 20, color=look(place)["color"], alpha=0.5, linewidths=0, rasterized=len(points) > MAX_POINTS
        )
        if mean := summary.mean:
            axes.plot([place + 0.2] * 2, np.array([mean.low, mean.high], float), color=INK, linewidth=1.6)
            axes.plot(place + 0.2, mean.value, "o", color=INK)
    labels = [
        f"{wrap(s.label if s.label != s.condition else s.label.replace('+', ' + '), 16)}\nn = {s.participants:,}"
        for s in summaries
    ]
    axes.set_xticks(range(len(summaries)), labels)
    axes.set_xlim(-0.6, len(summaries) - 0.4)
    _outcome_axis(axes, sample, summaries[0].question, chance)
    over = "participants and items" if any(s.random_items for s in summaries) else "participants"
    mean_name = "geometric mean" if sample.kind == "time" else "mean"
    outcome = wording.outcome_heading(summaries[0].question)
    caption = (
        f"{outcome}. Each point is a participant. In black: the "
        f"{mean_name} and its 95% interval over {over}. {what_means_are(summaries)} Two intervals can overlap although "
        "the conditions differ."
    )
    return Drawing(name, caption, figure)


def effects(name: str, findings: Sequence[Finding]) -> Drawing:
    """The findings share an outcome, and each has a `difference`."""
    figure = Figure((7, 1.25 + 0.45 * len(findings)))
    axes, first = figure.subplots(), findings[0]
    unit = first.difference.unit if first.difference else "raw"
    scale = 100 if unit == "points" else 1
    for place, finding in enumerate(findings):
        if (effect := finding.difference) and effect.low is not None and effect.high is not None:
            axes.plot([effect.low * scale, effect.high * scale], [place] * 2, color=INK, linewidth=1.6)
            axes.plot(effect.value * scale, place, "o", color=INK)
    axes.axvline(int(unit == "ratio"), color=FAINT, linewidth=1)
    caption = f"Effects on {wording.outcome_name(first.question)}, with their intervals."
    if size := first.smallest_effect:
        ends = (1 / (1 + size), 1 + size) if unit == "ratio" else (-size * scale, size * scale)
        axes.axvspan(*ends, color="#e8ecf1", zorder=0)
        caption += f" Inside the grey band an effect is smaller than the smallest of interest ({wording.bound(first)})."
    axes.use_sticky_edges = False
    axes.set_yticks(range(len(findings)), [wrap(wording.subject(finding), 34) for finding in findings])
    axes.set_ylim(len(findings) - 0.4, -0.6)
    label = f"{'Ratio of' if unit == 'ratio' else 'Difference in'} {wording.outcome_name(first.question, scoped=False)}"
    axes.set_xlabel(wrap(label + " (points)" * (unit == "points"), 60))
    return Drawing(name, caption, figure)


def item_means(sample: Sample) -> pd.DataFrame:
    """Items by conditions, the hardest item first."""
    columns = {
        name: natural_units(
            sample.rows.value[chosen].groupby(sample.rows["item"][chosen], observed=True).mean(), sample
        )
        for name in sample.conditions
        if (chosen := sample.within(name)).any()
    }
    table = pd.DataFrame(
        {name: means.set_axis(means.index.astype(str)) for name, means in columns.items()}
    ).sort_index()
    return table.loc[table.mean(axis=1).sort_values(kind="stable").index]


def items(table: pd.DataFrame, sample: Sample, question: ResearchQuestion, chance: float | None) -> Drawing | None:
    if not 2 <= len(table) <= MAX_ITEMS or table.shape[1] > MAX_LINES:
        return None
    figure = Figure((min(max(5.5, 0.19 * len(table) + 1.5), 18), 4))
    axes, places = figure.subplots(), np.arange(len(table))
    axes.vlines(places, table.min(axis=1), table.max(axis=1), color="#c9ced6", linewidth=1)
    for name in table:
        axes.plot(
            places,
            table[name],
            linestyle="",
            markersize=5,
            label=question.label(name),
            **look(sample.conditions.index(name)),
        )
    axes.set_xticks(
        places, [name if len(name) < 22 else name[:20] + "…" for name in table.index], rotation=90, fontsize=8
    )
    _outcome_axis(axes, sample, question, chance)
    _legend(figure, axes)
    return Drawing("items", f"{wording.outcome_heading(question)} for each item, in order of its mean.", figure)


def learning(sample: Sample, question: ResearchQuestion, chance: float | None) -> Drawing | None:
    rows = sample.rows
    position = rows.groupby("participant", observed=True).trial.rank(method="first")
    if not position.max() >= 4 or len(sample.conditions) > MAX_LINES:
        return None
    width = int(-(-position.max() // BINS))
    middle = (position - 1) // width * width + (width + 1) / 2
    figure = Figure((6.5, 3.6))
    axes = figure.subplots()
    for index, name in enumerate(sample.conditions):
        chosen = sample.within(name)
        people = rows.value[chosen].groupby([middle[chosen], rows.participant[chosen]], observed=True).mean()
        bins = people.groupby(level=0)
        mean, margin = bins.mean(), bins.sem() * stats.t.ppf(0.975, np.maximum(bins.size() - 1, 1))
        low, high = (
            natural_units(end.clip(0, 1) if sample.kind == "share" else end, sample)
            for end in (mean - margin, mean + margin)
        )
        axes.fill_between(mean.index, low, high, color=look(index)["color"], alpha=0.12, linewidth=0)
        axes.plot(mean.index, natural_units(mean, sample), markersize=4, label=question.label(name), **look(index))
    axes.set_xlabel("Trial" + f" (in groups of {width})" * (width > 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _outcome_axis(axes, sample, question, chance)
    _legend(figure, axes)
    caption = f"{wording.outcome_heading(question)} over trials, with 95% intervals over participants."
    return Drawing("learning", caption, figure)


def curve(name: str, sample: Sample, question: ResearchQuestion, chance: float | None) -> Drawing | None:
    """The question's blocks are the rounds."""
    if sample.rows.empty or len(sample.conditions) > MAX_LINES:
        return None
    figure = Figure((6.5, 3.8))
    axes, rounds, count = figure.subplots(), np.arange(len(question.blocks)), len(sample.conditions)
    parts, random_items = [sample.only(sample.rows.block == block) for block in question.blocks], True
    for index, condition in enumerate(sample.conditions):
        each = [summarise(part, question, condition) for part in parts]
        random_items &= all(one.random_items for one in each if one.mean)
        ends = [[getattr(one.mean, end, None) for one in each] for end in ("value", "low", "high")]
        (means, low, high), places = np.array(ends, float), rounds + 0.2 / count * (index - (count - 1) / 2)
        axes.vlines(places, low, high, color=look(index)["color"], linewidth=1.2, alpha=0.6)
        axes.plot(places, means, markersize=5, label=question.label(condition), **look(index))
    axes.set_xticks(rounds, [wrap(block, 14) for block in question.blocks])
    axes.set(xlim=(-0.35, len(rounds) - 0.65), xlabel="Round")
    _outcome_axis(axes, sample, question, chance)
    _legend(figure, axes)
    caption = (
        f"{wording.outcome_heading(question, scoped=False)} in each round, without any adjustment, with 95% intervals "
        f"over participants{' and items' * random_items}."
    )
    return Drawing(name, caption, figure)


def _outcome_axis(axes: Axes, sample: Sample, question: ResearchQuestion, chance: float | None) -> None:
    name = wording.outcome_heading(question, scoped=False)
    axes.set_ylabel(wrap(name + " (ms)" * (sample.kind == "time"), 36))
    if sample.kind == "share":
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif sample.kind == "time":
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 6 * low else MaxNLocator(6))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.minorticks_off()
    if chance is not None:
        axes.axhline(chance, color=FAINT, linestyle="--", linewidth=1, zorder=0)
        axes.text(
            1.005, chance, "chance", transform=axes.get_yaxis_transform(), va="center", color="#5a6472", fontsize=8
        )


def _legend(figure: Figure, axes: Axes) -> None:
    lines = [line for line in axes.get_lines() if line.get_marker() != "None"]
    if len(lines) > 1:
        labels = [wrap(str(line.get_label()), 24) for line in lines]
        figure.legend(lines, labels, loc="outside lower center", ncols=min(len(lines), 4), frameon=False)
