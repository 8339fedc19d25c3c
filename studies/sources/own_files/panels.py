"""Turns a researcher's own files and texts into the panels of a stimulus."""

from collections import defaultdict
from collections.abc import Iterable

from django.core.files.storage import default_storage

from studies.clip_sets import OwnPanel
from studies.errors import StudyError
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.protocols.content import Bar, BarChart, Content, Drawn, Panel, Side
from studies.sources.own_files.bars import read_bars


class OwnPanels:
    def __init__(self, rendering: Rendering, whole_set: Iterable[OwnPanel]) -> None:
        """Bars with one heading get one scale over the whole set, so that a short bar stays short."""
        self._rendering, whole_set = rendering, list(whole_set)
        files = {own.file for own in whole_set if own.written == "bars"}
        self._bars = {file: read_bars(file, self._text(file)) for file in files}
        self._values: dict[str, set[float]] = defaultdict(set)
        for own in whole_set:
            self._values[own.heading].update(value for _, _, value in self._bars.get(own.file, ()))

    def content(self, sides: list[list[OwnPanel]]) -> tuple[Content, str]:
        """With the thumbnail of the first panel that has one."""
        made = each(lambda side: each(self._panel, side), sides)
        files = [file for side in sides for own in side for file in (own.file, own.after) if file]
        content = Content(
            sides=tuple(Side(panels=tuple(panel for panel, _ in side)) for side in made),
            look={"file": files[0]} if len(files) == 1 else {"files": files},
        )
        return content, next((thumbnail for side in made for _, thumbnail in side if thumbnail), "")

    def _panel(self, own: OwnPanel) -> tuple[Panel, str]:
        if own.written == "bars":
            return Panel(kind="bars", heading=own.heading, text=own.text, chart=self._chart(own)), ""
        if own.written or not own.file:
            text = "\n\n".join(filter(None, (own.file and self._text(own.file), own.text)))
            return Panel(kind="text", heading=own.heading, text=text), ""
        drawn = each(lambda file: Drawn.of(self._rendering.converted(file)), filter(None, (own.file, own.after)))
        first, last = (one.side.panels[0] for one in (drawn[0], drawn[-1]))
        panel = first.model_copy(update={"heading": own.heading, "text": own.text})
        if own.after:
            _check_slider(own, first, last)
            panel = panel.model_copy(update={"kind": "slider", "after": last.file})
        return panel, drawn[0].thumbnail

    def _chart(self, own: OwnPanel) -> BarChart:
        values = self._values[own.heading]
        top = max(map(abs, values)) or 1
        bars = (Bar(label=label, value=typed, share=value / top) for label, typed, value in self._bars[own.file])
        return BarChart(bars=tuple(bars), signed=min(values) < 0)

    def _text(self, file: str) -> str:
        with default_storage.open(self._rendering.protocol.uploads[file]) as stored:
            return stored.read().decode("utf-8-sig")


def _check_slider(own: OwnPanel, before: Panel, after: Panel) -> None:
    if before.seconds or after.seconds:
        raise StudyError(f"a slider needs two still pictures, and {own.file if before.seconds else own.after} moves")
    if abs(before.width * after.height / (before.height * after.width) - 1) > 0.01:
        raise StudyError(
            f"a slider needs two pictures of one shape, but {own.file} is {before.width} by {before.height} pixels "
            f"and {own.after} is {after.width} by {after.height}"
        )
