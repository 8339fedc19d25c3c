"""The figures of ROC curves and of confidence against accuracy."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.design import EVERYONE
from analysis.drawing.canvas import FAINT, Drawing, look, wrap
from analysis.inference.detection import confident, votes
from analysis.inference.finding import Finding
from analysis.inference.sample import Sample
from analysis.phrases import rounded

MAX_LEVELS = 11


def roc_curves(sample: Sample, findings: Sequence[Finding]) -> Drawing:
    figure = Figure((4.6, 4.4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=FAINT, linestyle="--", linewidth=1)
    for index, finding in enumerate(findings):
        positives, negatives = votes(sample, finding.a or "")
        cuts = np.append(np.inf, np.unique(np.concatenate([positives, negatives]))[::-1])
        alarms, hits = (1 - np.searchsorted(np.sort(shares), cuts) / len(shares) for shares in (negatives, positives))
        name = "" if finding.a == EVERYONE else f"{wrap(finding.a or '', 20)}: "
        axes.plot(
            alarms,
            hits,
            markersize=3,
            label=f"{name}AUC {rounded(finding.effect.value if finding.effect else 0, '.2f')}",
            **look(index),
        )
    axes.set(xlabel="False alarms (items that do not match)", ylabel="Hits (items that match)", aspect=1)
    axes.legend(frameon=False, loc="lower right")
    return Drawing("roc", "ROC curve of each item's share of “match” votes.", figure)


def calibration(sample: Sample, findings: Sequence[Finding]) -> Drawing:
    figure = Figure((5.2, 3.6))
    axes = figure.subplots()
    for index, finding in enumerate(findings):
        rows = confident(sample, finding.a or "")
        levels = rows.confidence
        if levels.nunique() > MAX_LEVELS:
            levels = levels.groupby((levels.rank(pct=True) * 5).apply(np.ceil)).transform("mean")
        right = rows.right.groupby(levels)
        axes.plot(right.mean(), color=look(index)["color"], linewidth=1)
        sizes = 12 + 300 * right.size() / len(rows)
        axes.scatter(right.mean().index, right.mean(), sizes, label=wrap(finding.a or "", 20), **look(index))
    axes.set(xlabel="Confidence", ylabel="Accuracy", ylim=(-0.04, 1.04))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(findings) > 1:
        axes.legend(frameon=False, loc="lower right", markerscale=0.7)
    return Drawing(
        "calibration", "Accuracy at each level of confidence. A larger point holds more of the answers.", figure
    )
