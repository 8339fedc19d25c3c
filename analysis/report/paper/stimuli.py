"""Figures of one item under every condition. They are laid out by hand, in inches, so that every word has its room."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from analysis.data.description import ItemFigure, StillPanel, label
from analysis.drawing import canvas
from analysis.reading.export import inside

WIDTH, PAGE, GAP = 6.5, 8.0, 0.1  # inches
WIDEST, TALLEST = 3.2, 2.2  # of a panel and its picture
POINTS, LINE, LETTERS = 7, 0.13, 16  # the type's size, a line's height, and how many letters go into an inch
PER_ROW, MOST_PANELS, MOST_BARS, MOST_LINES = 4, 24, 50, 40
LARGEST = (900, 900)


@dataclass(frozen=True)
class StimulusFigure:
    name: str
    caption: str
    pdf: bytes
    png: bytes


class _Sheet:
    """A figure that is filled from the top. Each method draws at a place, and returns how far down it got."""

    def __init__(self, folder: Path, panel_width: float) -> None:
        self.folder, self.width, self.figure = folder, panel_width, Figure()
        self.axes: Axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.axis("off")

    def condition(
        self, x: float, y: float, title: str, panels: Sequence[StillPanel], legend: Sequence[tuple[str, str]], wide: int
    ) -> float:
        room = wide * (self.width + GAP) - GAP
        y = self._words(x, y, title, room * 0.85, fontweight="bold") + GAP / 3
        for start in range(0, min(len(panels), MOST_PANELS), wide):
            row = [(x + place * (self.width + GAP), panel) for place, panel in enumerate(panels[start : start + wide])]
            top = max(self._words(left, y, panel.heading, self.width) for left, panel in row)
            y = max(self._panel(left, top, panel) for left, panel in row) + GAP / 2
        y = self._words(x, y, _more(panels, MOST_PANELS, "panels"), room)
        for colour, words in legend:
            if colour:
                self._box(x, y + 0.015, 0.09, 0.09, colour, canvas.FAINT)
            y = self._words(x + 0.14 * bool(colour), y, words, room - 0.14)
        return y

    def files(self, width: float, height: float) -> tuple[bytes, bytes]:
        self.figure.set_size_inches(width + GAP, height + GAP)
        self.axes.set(xlim=(-GAP / 2, width + GAP / 2), ylim=(height + GAP / 2, -GAP / 2))
        self.figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None}, dpi=300)
        self.figure.savefig(png := io.BytesIO(), format="png", dpi=200)
        return pdf.getvalue(), png.getvalue()

    def _panel(self, x: float, y: float, panel: StillPanel) -> float:
        if panel.picture and (picture := _picture(self.folder, panel.picture)):
            scale = min(self.width / picture.width, TALLEST / picture.height)
            edges = (x, x + scale * picture.width, y + scale * picture.height, y)
            self.axes.imshow(picture, extent=edges, interpolation="none" if picture.width < 400 else "antialiased")
            y = edges[2] + GAP / 3
        elif panel.bars:
            y = self._bars(x, y, panel)
        elif panel.picture or not panel.text:
            y = self._words(x, y, "(The picture is missing.)", self.width)
        return self._words(x, y, panel.text, self.width)

    def _bars(self, x: float, y: float, panel: StillPanel) -> float:
        """Each label stands left of its bar. All bars keep the scale of their clip set."""
        labels = min(max(len(name) for name, _ in panel.bars) / LETTERS + GAP, 0.65 * self.width)
        track, signed = self.width - labels, panel.signed or any(share < 0 for _, share in panel.bars)
        zero, longest = (x + labels + track / 2, track / 2) if signed else (x + labels, track)
        for name, share in panel.bars[:MOST_BARS]:
            self._box(x + labels, y + 0.015, track, 0.09, canvas.INK)
            self._box(zero, y + 0.015, longest * max(-1, min(share, 1)), 0.09, panel.bar_colours[share < 0])
            y = self._words(x, y, name or " ", labels - GAP / 2) + 0.02
        return self._words(x, y, _more(panel.bars, MOST_BARS, "bars"), self.width)

    def _box(self, x: float, y: float, width: float, height: float, colour: str, edge: str = "none") -> None:
        fill = colour if is_color_like(colour) else canvas.FAINT
        self.axes.add_patch(Rectangle((x, y), width, height, facecolor=fill, edgecolor=edge, linewidth=0.4))

    def _words(self, x: float, y: float, text: str, room: float, **look: Any) -> float:
        letters = max(4, int(room * LETTERS))
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, letters) or [""]]
        for line in [*lines[:MOST_LINES], *filter(None, [_more(lines, MOST_LINES, "lines")])]:
            y += LINE
            self.axes.text(x, y - 0.035, line, fontsize=POINTS, color=canvas.INK, **look)
        return y


def figures(items: Sequence[ItemFigure], folder: Path, labels: Mapping[str, str]) -> Iterator[StimulusFigure]:
    """An item with more conditions than a page holds gets further figures."""
    with canvas.style(), matplotlib.rc_context({"figure.constrained_layout.use": False}):
        pages = [(item, place, files) for item in items for place, files in enumerate(_pages(item, folder, labels))]
    for number, (item, place, files) in enumerate(pages, 1):
        yield StimulusFigure(f"stimuli-{number}", "Continued. " * bool(place) + item.caption, *files)


def _pages(item: ItemFigure, folder: Path, labels: Mapping[str, str]) -> Iterator[tuple[bytes, bytes]]:
    """A panel has the same width under every condition, as it had for participants."""
    conditions = [(name, panels) for name, panels in item.conditions.items() if panels]
    if not conditions:
        return
    wordy = any(panel.bars or (panel.text and not panel.picture) for _, panels in conditions for panel in panels)
    most = max(len(panels) for _, panels in conditions)
    per_row = min(max(most, 2), 3) if wordy else PER_ROW
    wide = min(per_row, most)
    abreast = min(len(conditions), per_row // wide)
    width = min(WIDEST, (WIDTH + 2 * GAP) / abreast / wide - GAP - GAP / wide)
    step, sheet, top = wide * (width + GAP) + GAP, _Sheet(folder, width), 0.0
    for start in range(0, len(conditions), abreast):
        bottom = max(
            sheet.condition(
                place * step,
                top,
                label(name, labels) * (len(conditions) > 1),
                panels,
                item.legends.get(name, ()),
                wide,
            )
            for place, (name, panels) in enumerate(conditions[start : start + abreast])
        )
        last, next_bottom = start + abreast >= len(conditions), 2 * bottom - top
        top = bottom + 2 * GAP
        if last or next_bottom > PAGE:
            yield sheet.files(abreast * step - 2 * GAP, bottom)
            sheet, top = _Sheet(folder, width), 0.0


def _more(all_of_them: Sequence[object], shown: int, noun: str) -> str:
    return f"({len(all_of_them) - shown:,} more {noun})" if len(all_of_them) > shown else ""


def _picture(folder: Path, name: str) -> Image.Image | None:
    try:
        with Image.open(inside(folder, name), formats=["PNG"]) as picture:
            picture.thumbnail(LARGEST)
            return picture.convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return None
