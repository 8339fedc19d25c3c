"""`reproduce puri-2020`: the ROC curves of the chess methods against the pieces that experts marked."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from agents.files import replacing
from analysis.phrases import counted
from saliency.boards.names import BOARD_METHODS
from studies.errors import StudyError
from studies.management.base import Result, progress

if TYPE_CHECKING:
    import pandas as pd

PUBLISHED_AUC = 0.92
SOURCE = "github.com/nikaashpuri/sarfa-saliency"
LINES = (("#0072b2", "-"), ("#d55e00", "--"), ("#009e73", "-."), ("#6b7280", ":"), ("#000000", "-"))


def reproduce_puri(files: list[Path], out: Path | None) -> Result:
    """With `out`, that folder gets roc.png, roc.csv and pieces.csv."""
    if not files:
        raise StudyError(f"name the paper's chess saliency data set, a JSON file from {SOURCE}.")
    from agents.boards.stockfish import DEPTH, stockfish
    from saliency.boards.experts import agreement, read_marked, score_pieces
    from saliency.boards.pieces import DEEP

    puzzles, left_out = read_marked(files)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with stockfish() as engine, progress("Explaining puzzles") as report:
        pieces = score_pieces(engine, puzzles, report)
    if pieces["marked"].nunique() < 2:
        raise StudyError("a ROC curve needs marked and unmarked pieces, and these puzzles have only one sort.")
    results = {method: agreement(pieces, method) for method in BOARD_METHODS}
    lines = [
        f"Puri et al. 2020: {counted(len(puzzles), 'puzzle')}, {len(pieces):,} pieces, "
        f"{pieces['marked'].sum():,} of them marked by experts. {engine.name} at depth {DEPTH}.",
        "",
        f"{'method':<14}{'ROC AUC':<9}{'95% interval':<16}{'without moved piece':<21}without kings",
    ]
    for method, result in results.items():
        interval = " to ".join(map(_figure, result.interval or [None]))
        lines.append(
            f"{method:<14}{_figure(result.auc):<9}{interval:<16}"
            f"{_figure(result.without_moved_piece):<21}{_figure(result.without_kings)}"
        )
    lines += ["", f"Published for sarfa on all 102 puzzles, as others quote it: {PUBLISHED_AUC}."]
    lines.append(
        f"sarfa-deep is our variant: the same formula on {DEEP.candidates} moves, searched to depth {DEEP.depth}."
    )
    lines += [f"Left out: {line}" for line in left_out]
    if out:
        _write_curves(pieces, {method: _figure(result.auc) for method, result in results.items()}, out)
        with replacing(out / "pieces.csv") as draft:
            pieces.to_csv(draft, index=False)
        lines.append(f"Wrote roc.png, roc.csv and pieces.csv to {out}.")
    data = {
        "name": "puri-2020",
        "engine": engine.name,
        "depth": DEPTH,
        "puzzles": len(puzzles),
        "pieces": len(pieces),
        "left_out": left_out,
        "published_auc": PUBLISHED_AUC,
        "methods": {method: asdict(result) for method, result in results.items()},
    }
    return Result("\n".join(lines), data)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _write_curves(pieces: "pd.DataFrame", areas: dict[str, str], out: Path) -> None:
    from matplotlib.figure import Figure
    from sklearn.metrics import roc_curve

    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), (1, 1), color="#d1d5db", linewidth=1)
    rows = ["method,false_positive_rate,true_positive_rate\n"]
    for (method, area), (colour, dashes) in zip(areas.items(), LINES, strict=True):
        false, true, _ = roc_curve(pieces["marked"], pieces[method])
        axes.plot(false, true, color=colour, linestyle=dashes, label=f"{method}: {area}")
        rows += [f"{method},{x:.6f},{y:.6f}\n" for x, y in zip(false, true, strict=True)]
    axes.set(xlabel="Share of unmarked pieces lit", ylabel="Share of marked pieces lit", xlim=(0, 1), ylim=(0, 1))
    axes.legend(title=f"AUC (sarfa, published: {PUBLISHED_AUC})", loc="lower right")
    with replacing(out / "roc.png") as picture, replacing(out / "roc.csv") as table:
        figure.savefig(picture, dpi=130)
        table.write_text("".join(rows), encoding="utf-8")
