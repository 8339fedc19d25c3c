"""Who started, who left, who was excluded, and why, for each condition."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.data.exclusions import Flow
from analysis.design import EVERYONE
from analysis.drawing.canvas import FAINT, INK, Drawing, wrap

PER_ROW = 3
MAX_CONDITIONS = 12


def flowchart(flow: tuple[Flow, ...]) -> Drawing | None:
    if not 0 < len(flow) <= MAX_CONDITIONS:
        return None
    columns = 2 if len(flow) == 4 else min(len(flow), PER_ROW)
    rows = -(-len(flow) // columns)
    gap = 2.6 + max(2, *(len(part) + 1 for f in flow for part in (f.left, f.excluded)))  # in lines of text
    figure = Figure((max(3.2 * columns, 4.6), rows * 0.165 * (2 * gap + 4) + 0.4))
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels:
        axes.set(xlim=(0, 1), ylim=(2 * gap + 1.2, -1.2))
        axes.axis("off")
    for axes, condition in zip(panels, flow, strict=False):
        _panel(axes, condition, gap)
    return Drawing("participants", "What became of everyone who started.", figure)


def _panel(axes: Axes, flow: Flow, gap: float) -> None:
    if flow.condition != EVERYONE:
        axes.set_title(wrap(flow.condition, 28), loc="left", fontweight="bold", fontsize=10)
    stayed = flow.started - sum(flow.left.values())
    steps = (
        ("Started", flow.started),
        ("Finished" if stayed == flow.finished else "Remained", stayed),
        ("Analysed", flow.analysed),
    )
    box = {"boxstyle": "round,pad=0.4", "facecolor": "#eef4fa", "edgecolor": FAINT}
    arrow = {"arrowstyle": "->", "color": FAINT, "shrinkA": 0, "shrinkB": 0}
    for index, (name, count) in enumerate(steps):
        axes.text(0.03, index * gap, f"{name}: {count:,}", va="center", color=INK, bbox=box)
    for index, (name, reasons) in enumerate((("Did not finish", flow.left), ("Excluded", flow.excluded))):
        middle = (index + 0.5) * gap
        axes.annotate("", (0.1, (index + 1) * gap - 0.9), (0.1, index * gap + 0.9), arrowprops=arrow)
        axes.annotate("", (0.2, middle), (0.1, middle), arrowprops=arrow)
        lines = [f"{name}: {sum(reasons.values()):,}", *(f"– {why}: {count:,}" for why, count in reasons.items())]
        axes.text(0.22, middle, "\n".join(lines), va="center", color=INK, fontsize=9)
